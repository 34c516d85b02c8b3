// libFuzzer target: any file is refused, or loads and has kernels that run or fault.
#include "run/compare.h"

extern "C" int LLVMFuzzerTestOneInput(const emu::u8* data, size_t size) {
    try {
        emu::LoadedObject loaded(emu::load_code_object({data, size}));
        for (const emu::KernelInfo& kernel : loaded.object().kernels)
            emu::run_case(loaded, emu::generate_cases(kernel, 0).front(), {.timing = true, .max_instructions = 200});
    } catch (const emu::InputError&) {
        return 0;
    } catch (const emu::RunFailure&) {
        return 0;
    }
    return 0;
}
