#pragma once

#include "ir/function.h"

namespace swell {} // namespace swell
