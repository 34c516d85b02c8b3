// A GPU that outlives its launches and shares the process's addresses, for running whole programs.
#pragma once

#include "run/launch.h"

#include <list>

namespace emu {

// Launches are synchronous, and one thread at a time may use it. `RunOptions::on_interrupt` may allocate and release.
class Gpu {
public:
    explicit Gpu(RunOptions options) : options_(std::move(options)), garbage_(options_.seed) {}

    // Memory full of garbage, which the host can reach at the same address. Null if there is none left.
    u8* allocate(std::string name, u64 size_bytes, Sharing sharing = Sharing::checked);
    // Lets kernels reach memory that the host already has. False if it overlaps a region.
    bool share(std::string name, u8* bytes, u64 size_bytes, Sharing sharing = Sharing::checked,
               bool is_writable = true);
    // Takes the first address of what either of the two above gave.
    void release(const u8* bytes);
    // The region that holds the address, or null.
    const Region* region_at(const void* address) const;

    // A symbol's address is the object's `base` plus its offset. Throws InputError.
    LoadedObject& load(std::span<const u8> file);
    void unload(const LoadedObject& loaded);

    // Throws RunFailure if the code faults, and InputError if the launch does not fit the kernel.
    Statistics launch(LoadedObject& loaded, const KernelInfo& kernel, const KernelLaunch& launch);

    RunOptions& options() { return options_; }

private:
    struct Unmap {
        void operator()(u8* pages) const;

        u64 size_bytes;
    };
    using Mapping = std::unique_ptr<u8, Unmap>;

    u8* reserve(u64 size_bytes);

    RunOptions options_;
    Garbage garbage_;
    std::map<const u8*, Mapping> mappings_;
    u64 next_boundary_ = 0;
    GlobalMemory memory_;
    std::list<LoadedObject> objects_;
};

} // namespace emu
