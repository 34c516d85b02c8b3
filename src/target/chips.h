#pragma once

#include "target/target.h"

#include <span>

namespace swell {

// Every chip and generic target, with its default options.
std::span<const Target> all_chips();

} // namespace swell
