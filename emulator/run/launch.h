// Runs cases on a code object.
#pragma once

#include "run/cases.h"
#include "run/executor.h"

namespace emu {

// A code object, with the instructions decoded so far.
class LoadedObject {
public:
    explicit LoadedObject(CodeObject object) : object_(std::move(object)) {}
    LoadedObject(const LoadedObject&) = delete;
    LoadedObject& operator=(const LoadedObject&) = delete;

    const CodeObject& object() const { return object_; }
    Program& program(unsigned lanes) { return programs_.try_emplace(lanes, object_, lanes).first->second; }
    // A device whose memory holds a fresh copy of the object.
    Device new_device(u64 seed) const;

private:
    CodeObject object_;
    std::map<unsigned, Program> programs_;
};

struct LaunchResult {
    std::vector<std::vector<u8>> buffers; // one for each argument; empty unless it is a buffer
    Statistics statistics;
};

// Throws RunFailure if the code faults, and InputError if the case does not fit the kernel.
LaunchResult launch_kernel(LoadedObject& loaded, const Case& launch, const RunOptions& options);

} // namespace emu
