#include "run/gpu.h"

#include <sys/mman.h>

namespace emu {
namespace {

constexpr u64 page_bytes = 4096;
constexpr u64 alignment = 256;
// Allocations ask for addresses here, far from where hosts put anything, each across a 4 GiB boundary of its own.
constexpr u64 first_boundary = u64{1} << 44;
constexpr u64 boundary_count = 4096;
// Beyond it, garbage would cost time and memory that a program which leaves most of a large buffer alone never spends.
constexpr u64 max_garbage_bytes = u64{64} << 20;

} // namespace

void Gpu::Unmap::operator()(u8* pages) const {
    munmap(pages, size_bytes);
}

u8* Gpu::reserve(u64 size_bytes) {
    if (size_bytes > first_boundary) return nullptr;
    const u64 before = align_up(size_bytes / 2, alignment);
    const u64 lead = align_up(before, page_bytes) - before;
    const u64 length = align_up(lead + size_bytes + 1, page_bytes);
    const u64 wish = first_boundary + (next_boundary_++ % boundary_count << 32) - before - lead;
    void* pages = mmap(std::bit_cast<void*>(wish), length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    u8* bytes = static_cast<u8*>(pages) + lead;
    mappings_.emplace(bytes, Mapping(static_cast<u8*>(pages), {length}));
    return bytes;
}

u8* Gpu::allocate(std::string name, u64 size_bytes, Sharing sharing) {
    u8* bytes = reserve(size_bytes);
    if (!bytes) return nullptr;
    garbage_.fill(bytes, std::min(size_bytes, max_garbage_bytes));
    if (memory_.map(std::move(name), {bytes, size_bytes}, {0, size_bytes}, sharing)) return bytes;
    mappings_.erase(bytes);
    return nullptr;
}

bool Gpu::share(std::string name, u8* bytes, u64 size_bytes, Sharing sharing, bool is_writable) {
    return memory_.map(std::move(name), {bytes, size_bytes}, {0, is_writable ? size_bytes : 0}, sharing);
}

void Gpu::release(const u8* bytes) {
    memory_.remove(std::bit_cast<u64>(bytes));
    mappings_.erase(bytes);
}

const Region* Gpu::region_at(const void* address) const {
    return memory_.region_at(std::bit_cast<u64>(address));
}

LoadedObject& Gpu::load(std::span<const u8> file) {
    u8* image = nullptr;
    try {
        CodeObject object = load_code_object(file, [&](u64 size_bytes) {
            image = reserve(align_up(size_bytes, 2 * page_bytes));
            if (!image) bad_input("there is no memory for it");
            return std::bit_cast<u64>(image);
        });
        std::ranges::copy(object.image, image);
        memory_.map("the code object", {image, object.image.size()}, object.writable, Sharing::checked);
        return objects_.emplace_back(std::move(object));
    } catch (const InputError&) {
        mappings_.erase(image);
        throw;
    }
}

void Gpu::unload(const LoadedObject& loaded) {
    release(std::bit_cast<const u8*>(loaded.object().base));
    objects_.remove_if([&](const LoadedObject& other) { return &other == &loaded; });
}

Statistics Gpu::launch(LoadedObject& loaded, const KernelInfo& kernel, const KernelLaunch& launch) {
    return dispatch_kernel(loaded, kernel, launch, memory_, garbage_, options_);
}

} // namespace emu
