// libFuzzer target: any arguments, one on each line, are a clear error or settings with which a kernel compiles.
#include "driver/command_line.h"
#include "support/text.h"

#include <cstdio>
#include <cstdlib>

namespace swell {
namespace {

constexpr const char* kernel = R"(
define amdgpu_kernel void @copy(ptr addrspace(1) %to, i32 %value) {
  store i32 %value, ptr addrspace(1) %to
  ret void
})";

template <typename Parse>
Error compile_with(Parse parse) {
    try {
        return compile(kernel, parse()).error;
    } catch (const Error& error) {
        return error;
    }
}

void expect_no_bug(const Error& error) {
    if (error.status == Status::ok || (error.status != Status::internal && !error.message.empty())) return;
    std::fputs(describe_error(error, "swell").c_str(), stderr);
    std::abort();
}

void check(std::string_view text) {
    std::vector<std::string> words;
    while (!text.empty()) words.emplace_back(take_item(text, '\n'));
    std::vector<const char*> arguments;
    arguments.reserve(words.size());
    for (const std::string& word : words) arguments.push_back(word.c_str());
    expect_no_bug(compile_with([&] { return parse_command_line(arguments).settings; }));
    expect_no_bug(compile_with([&] { return parse_settings(arguments); }));
}

} // namespace
} // namespace swell

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    swell::check({data, size});
    return 0;
}
