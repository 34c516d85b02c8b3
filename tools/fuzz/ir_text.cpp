// libFuzzer target: any text is a clear error, or swell's IR that prints as text which reads back the same.
#include "ir/parse.h"
#include "ir/print.h"

#include <cstdio>
#include <cstdlib>

namespace swell {
namespace {

std::string reprint(std::string_view text) {
    Module module;
    parse_module(text, module);
    std::string printed;
    for (const Definition& definition : module.definitions) printed += print_function(*definition.function);
    return printed;
}

// Returns what is wrong, if anything.
std::string check(std::string_view text) {
    std::string printed;
    try {
        printed = reprint(text);
        return reprint(printed) == printed ? "" : "this reads back as something else:\n" + printed;
    } catch (const Error& error) {
        return printed.empty() && error.status != Status::internal ? "" : error.message + "\n" + printed;
    }
}

} // namespace
} // namespace swell

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    const std::string problem = swell::check({data, size});
    if (problem.empty()) return 0;
    std::fprintf(stderr, "error: %s\n", problem.c_str());
    std::abort();
}
