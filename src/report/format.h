#pragma once

#include <cstdint>

namespace swell {

enum class ReportFormat : uint8_t { text, json, html, none };

} // namespace swell
