// libFuzzer target: any text is a case file or a clear error.
#include "base/error.h"
#include "run/cases.h"

extern "C" int LLVMFuzzerTestOneInput(const emu::u8* data, size_t size) {
    try {
        emu::parse_cases({reinterpret_cast<const char*>(data), size});
    } catch (const emu::InputError&) {
        return 0;
    }
    return 0;
}
