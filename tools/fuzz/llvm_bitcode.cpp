// libFuzzer target: the reader of LLVM's bitcode.
#include "read/bit_cursor.h"
#include "round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    constexpr int not_worth_keeping = -1;
    const std::string_view bytes(data, size);
    const bool is_bitcode =
        bytes.starts_with(swell::read::bitcode_mark) || bytes.starts_with(swell::read::wrapper_mark);
    return is_bitcode ? swell::check_round_trip(bytes) : not_worth_keeping;
}
