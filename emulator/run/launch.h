// Runs cases on a code object.
#pragma once

#include "run/dispatch.h"
#include "run/kernel_arguments.h"

#include <functional>

namespace emu {

// A code object, with the instructions decoded so far.
class LoadedObject {
public:
    explicit LoadedObject(CodeObject object) : object_(std::move(object)) {}
    LoadedObject(const LoadedObject&) = delete;
    LoadedObject& operator=(const LoadedObject&) = delete;

    const CodeObject& object() const { return object_; }
    Program& program(unsigned lanes) { return programs_.try_emplace(lanes, object_, lanes).first->second; }

private:
    CodeObject object_;
    std::map<unsigned, Program> programs_;
};

struct LaunchResult {
    // `addresses` has one entry for each argument: zero unless it has memory.
    void collect_memory(const GlobalMemory& memory, std::span<const u64> addresses);

    std::vector<std::vector<u8>> buffers; // one for each argument
    std::vector<u64> buffer_addresses;
    std::vector<std::vector<u8>> targets; // one for each render target
    std::vector<u8> image;                // the code object, with its variables
    Statistics statistics;
};

// These throw RunFailure if the code faults, and InputError if the case does not fit the code.
LaunchResult run_case(LoadedObject& loaded, const Case& launch, const RunOptions& options);
LaunchResult launch_kernel(LoadedObject& loaded, const Case& launch, const RunOptions& options);
LaunchResult launch_shader(LoadedObject& loaded, const Case& launch, const RunOptions& options);

Statistics dispatch_kernel(LoadedObject& loaded, const KernelInfo& kernel, const KernelLaunch& launch,
                           GlobalMemory& memory, Garbage& garbage, const RunOptions& options);

struct WavePlace {
    Triple workgroup_id;
    unsigned index;
    unsigned workgroup_waves;
};

using ScalarInputs = std::function<void(Wave&, const WavePlace&)>;

// Sets what COMPUTE_PGM_RSRC2 enables, from the SGPR `first` on.
void set_system_sgprs(Wave& wave, const WavePlace& place, unsigned first, u32 rsrc2);

// Runs every workgroup of the grid. Lanes get the first `item_id_axes` of their work-item IDs.
Statistics run_grid(Dispatch& dispatch, unsigned item_id_axes, const ScalarInputs& inputs);

} // namespace emu
