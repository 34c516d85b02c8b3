#include "hip/kernel_call.h"

#include "cli/progress.h"
#include "hip/device.h"
#include "hip/host_calls.h"
#include "hip/module.h"
#include "run/gpu.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Demangle/Demangle.h>

#include <atomic>
#include <cfenv>
#include <cinttypes>

namespace emu::hip {
namespace {

constexpr size_t heap_state_bytes = 128 << 10;

std::atomic<bool> is_interrupted = false;

// What the device library reads for a cooperative launch.
struct GridInfo {
    u64 barrier_of_all_grids = 0;
    u32 grid_index = 0;
    u32 grid_count = 1;
    u64 items_in_earlier_grids = 0;
    u64 items_in_all_grids;
    u64 barrier = 0;
    u32 workgroups;
};

// Few programs look at the result of a launch, so the reason is given in words.
[[noreturn]] void refuse(const Function& function, Error code, const std::string& reason) {
    fail(code, "cannot launch " + llvm::demangle(function.info.name) + ": " + reason);
}

void check_shape(const Function& function, const LaunchShape& shape) {
    // An empty launch is a common and harmless way to do nothing.
    require(volume(shape.items) != 0 && volume(shape.workgroup) != 0,
            abi_version() < 6 ? Error::invalid_value : Error::invalid_configuration);
    const u64 size = volume(shape.workgroup);
    const u64 most = std::min<u64>(function.info.max_workgroup_size, max_workgroup_size);
    if (size > most)
        refuse(function,
               size <= max_workgroup_size ? Error::launch_failure
               : abi_version() < 7        ? Error::invalid_value
                                          : Error::invalid_configuration,
               format("the block has %" PRIu64 " threads, and the kernel allows %" PRIu64, size, most));
    if (shape.lds_bytes > chip().lds_bytes || shape.lds_bytes + function.info.lds_bytes > chip().lds_bytes)
        refuse(function, Error::invalid_value,
               format("it needs %" PRIu64 " + %zu bytes of LDS, and %s has %u", function.info.lds_bytes,
                      shape.lds_bytes, chip().name, chip().lds_bytes));
}

std::span<const u8> buffer_in(void** extra) {
    const auto key = [&](unsigned index) { return reinterpret_cast<uintptr_t>(extra[index]); };
    require(key(0) == buffer_pointer_key && key(2) == buffer_size_key && key(4) == end_key);
    const size_t size = deref(static_cast<size_t*>(extra[3]));
    require(extra[1] || size == 0);
    return {static_cast<u8*>(extra[1]), size};
}

u8* grid_info(const LaunchShape& shape) {
    // Unlike the other services, it is checked: the order of the waves is learnt from its atomics.
    static u8* memory = gpu().allocate("the grid's barrier", sizeof(GridInfo));
    require(memory != nullptr, Error::out_of_memory);
    new (memory)
        GridInfo{.items_in_all_grids = volume(shape.items), .workgroups = static_cast<u32>(volume(shape.workgroups()))};
    return memory;
}

u8* heap_state() {
    static u8* memory = allocate_service_memory("the state of the device's malloc", heap_state_bytes);
    return memory;
}

void launch_with_host(Function& function, const KernelLaunch& launch) {
    // The program may have set its own rounding, or have been linked to flush denormals.
    std::fenv_t environment;
    std::fegetenv(&environment);
    std::fesetenv(FE_DFL_ENV);
    Progress progress(function.info.name);
    RunOptions& options = gpu().options();
    options.on_interrupt = serve_host_calls;
    options.on_progress = [show = progress.reporter()](u64 done, u64 total) {
        if (is_interrupted) throw RunFailure{"the launch was interrupted"};
        if (show) show(done, total);
    };
    const llvm::scope_exit restore([&] {
        options.on_progress = nullptr;
        std::fesetenv(&environment);
        if (function.takes("hidden_printf_buffer")) print_buffered(function.module.printf_formats());
    });
    gpu().launch(function.module.loaded(), function.info, launch);
}

} // namespace

Dim3 LaunchShape::workgroups() const {
    const auto count = [](u32 all, u32 each) { return (all - 1) / each + 1; };
    return {count(items.x, workgroup.x), count(items.y, workgroup.y), count(items.z, workgroup.z)};
}

LaunchShape shape_in_workgroups(Dim3 workgroups, Dim3 workgroup, size_t lds_bytes) {
    const auto items = [](u64 count, u32 each) {
        if (count * each > UINT32_MAX)
            fail(Error::invalid_configuration, "cannot launch a grid with 2^32 or more threads along one axis");
        return static_cast<u32>(count * each);
    };
    return {{items(workgroups.x, workgroup.x), items(workgroups.y, workgroup.y), items(workgroups.z, workgroup.z)},
            workgroup,
            lds_bytes};
}

KernelCall make_kernel_call(Function& function, const LaunchShape& shape, void** arguments, void** extra) {
    require(!arguments || !extra);
    check_shape(function, shape);
    KernelCall kernel{&function, shape, std::vector<u8>(function.info.kernarg_bytes)};
    const std::span<const u8> buffer = extra ? buffer_in(extra) : std::span<const u8>();
    size_t index = 0;
    for (const ArgumentInfo& info : function.info.arguments) {
        if (info.offset + info.size > kernel.arguments.size())
            bad_input("the metadata puts an argument outside the segment");
        if (info.is_hidden() || info.size == 0) {
            index += !info.is_hidden();
            continue;
        }
        require(extra ? info.offset + info.size <= buffer.size() : arguments && arguments[index]);
        std::memcpy(&kernel.arguments[info.offset], extra ? &buffer[info.offset] : arguments[index++], info.size);
    }
    return kernel;
}

std::vector<void*> argument_pointers(KernelCall& kernel) {
    std::vector<void*> pointers;
    for (const ArgumentInfo& info : kernel.function->info.arguments)
        if (!info.is_hidden()) pointers.push_back(kernel.arguments.data() + info.offset);
    return pointers;
}

void run_kernel(const KernelCall& kernel) {
    Function& function = Function::checked(kernel.function, Error::invalid_device_function);
    const auto& [items, workgroup, lds_bytes] = kernel.shape;
    KernelLaunch launch{.grid = {.size = {items.x, items.y, items.z},
                                 .workgroup = {std::min(workgroup.x, items.x), std::min(workgroup.y, items.y),
                                               std::min(workgroup.z, items.z)},
                                 .dimensions = 3},
                        .dynamic_lds_bytes = lds_bytes,
                        .arguments = kernel.arguments,
                        .stack_bytes = static_cast<u32>(limits().stack_bytes)};
    const auto offer = [&](const char* kind, auto make) {
        if (function.takes(kind)) launch.services[kind] = reinterpret_cast<uintptr_t>(make());
    };
    offer("hidden_hostcall_buffer", host_call_buffer);
    offer("hidden_printf_buffer", empty_printf_buffer);
    offer("hidden_heap_v1", heap_state);
    if (kernel.is_cooperative) offer("hidden_multigrid_sync_arg", [&] { return grid_info(kernel.shape); });
    choose_rules(function.module.is_from_swell());
    try {
        launch_with_host(function, launch);
        end_host_calls(false);
    } catch (const RunFailure& failure) {
        // A caller that reports faults itself wants the words of a failed assertion with them.
        const std::string complaints = end_host_calls(true);
        report_fault((are_failures_quiet() ? complaints : "") + failure.message);
    }
}

// It takes no lock, since the launch holds that.
extern "C" void swellInterrupt(int is_on) {
    is_interrupted = is_on != 0;
}

} // namespace emu::hip
