// libFuzzer target: the reader of LLVM's text.
#include "round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    return swell::check_round_trip({data, size});
}
