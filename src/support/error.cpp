#include "support/error.h"

#include <utility>

namespace swell {

void fail_invalid(std::string message) {
    throw Error{Status::invalid_input, std::move(message)};
}

void fail_unsupported(const std::string& construct) {
    throw Error{Status::unsupported, "swell does not support " + construct};
}

void fail_internal(std::string message) {
    throw Error{Status::internal, std::move(message)};
}

void fail_check(const char* condition, const char* file, int line) {
    fail_internal(std::string("check `") + condition + "` failed at " + file + ":" + std::to_string(line));
}

} // namespace swell
