#include "read/read.h"

#include "support/error.h"

namespace swell {

void read_module(std::string_view bytes, hir::Module& module) {
    constexpr std::string_view bitcode_mark = "BC\xC0\xDE", wrapper_mark = "\xDE\xC0\x17\x0B";
    if (bytes.size() > INT32_MAX) fail_invalid("the input may have at most 2 GiB");
    if (bytes.starts_with(bitcode_mark) || bytes.starts_with(wrapper_mark))
        read_bitcode(bytes, module);
    else
        read_text(bytes, module);
    upgrade(module);
}

} // namespace swell
