// The many ways to launch a kernel.
#include "hip/device.h"
#include "hip/module.h"
#include "hip/occupancy.h"
#include "hip/registration.h"
#include "hip/stream.h"

#include <algorithm>
#include <cinttypes>

namespace emu::hip {
namespace {

// What stands between <<< and >>>.
struct Configuration {
    LaunchShape shape() const { return shape_in_workgroups(workgroups, workgroup, lds_bytes); }

    Dim3 workgroups;
    Dim3 workgroup;
    size_t lds_bytes;
    Stream* stream;
};

struct LaunchAttribute {
    u32 id;
    alignas(8) int value[16];
};

// hipLaunchConfig_t and HIP_LAUNCH_CONFIG
template <class Size>
struct ExtendedConfiguration {
    Dim3 workgroups;
    Dim3 workgroup;
    Size lds_bytes;
    Stream* stream;
    const LaunchAttribute* attributes;
    u32 attribute_count;
};

struct PendingLaunch {
    Configuration configuration;
    std::vector<u8> arguments; // from hipSetupArgument
};

// A stack, since an argument may itself launch a kernel. It is not destroyed: destructors at exit launch kernels too.
std::vector<PendingLaunch>& pending() {
    thread_local auto* launches = new std::vector<PendingLaunch>;
    return *launches;
}

PendingLaunch pop_pending() {
    require(!pending().empty(), Error::missing_configuration);
    PendingLaunch launch = std::move(pending().back());
    pending().pop_back();
    return launch;
}

void submit_between(Event* start, const KernelCall& kernel, Event* stop, Stream* stream) {
    if (start) record_event(start, stream);
    submit(stream, kernel);
    if (stop) record_event(stop, stream);
}

KernelCall cooperative(KernelCall kernel) {
    const u64 wanted = volume(kernel.shape.workgroups());
    const u64 most = u64{device().compute_units} *
                     workgroups_per_unit(*kernel.function, volume(kernel.shape.workgroup), kernel.shape.lds_bytes);
    if (wanted > most)
        fail(Error::cooperative_launch_too_large,
             format("a cooperative launch has %" PRIu64 " blocks, and %" PRIu64 " fit: see --compute-units", wanted,
                    most));
    kernel.is_cooperative = true;
    return kernel;
}

// The other attributes are hints.
template <class Size>
void launch_extended(const ExtendedConfiguration<Size>& how, Function& function, void** arguments, void** extra) {
    require(how.attributes || how.attribute_count == 0);
    const auto asks_to_cooperate = [](const LaunchAttribute& attribute) {
        return attribute.id == 2 && attribute.value[0] != 0;
    };
    const KernelCall kernel =
        make_kernel_call(function, shape_in_workgroups(how.workgroups, how.workgroup, how.lds_bytes), arguments, extra);
    submit(how.stream, std::any_of(how.attributes, how.attributes + how.attribute_count, asks_to_cooperate)
                           ? cooperative(kernel)
                           : kernel);
}

} // namespace

extern "C" {

Error __hipPushCallConfiguration(Dim3 workgroups, Dim3 workgroup, size_t lds_bytes, Stream* stream) {
    return call([&] { pending().push_back({{workgroups, workgroup, lds_bytes, stream}}); });
}

Error __hipPopCallConfiguration(Dim3* workgroups, Dim3* workgroup, size_t* lds_bytes, Stream** stream) {
    return call([&] {
        const Configuration top = pop_pending().configuration;
        *workgroups = top.workgroups;
        *workgroup = top.workgroup;
        *lds_bytes = top.lds_bytes;
        *stream = top.stream;
    });
}

Error hipConfigureCall(Dim3 workgroups, Dim3 workgroup, size_t lds_bytes, Stream* stream) {
    return __hipPushCallConfiguration(workgroups, workgroup, lds_bytes, stream);
}

Error hipSetupArgument(const void* argument, size_t size, size_t offset) {
    return call([&] {
        require(!pending().empty(), Error::missing_configuration);
        require(argument && size <= UINT32_MAX && offset <= UINT32_MAX);
        std::vector<u8>& bytes = pending().back().arguments;
        bytes.resize(std::max(bytes.size(), offset + size));
        std::memcpy(bytes.data() + offset, argument, size);
    });
}

Error hipLaunchByPtr(const void* kernel) {
    return call([&] {
        auto [how, bytes] = pop_pending();
        size_t size = bytes.size();
        const auto key = [](uintptr_t number) { return std::bit_cast<void*>(number); };
        void* extra[] = {key(buffer_pointer_key), bytes.data(), key(buffer_size_key), &size, key(end_key)};
        submit(how.stream, make_kernel_call(registered_function(kernel), how.shape(), nullptr, extra));
    });
}

Error hipExtLaunchKernel(const void* kernel, Dim3 workgroups, Dim3 workgroup, void** arguments, size_t lds_bytes,
                         Stream* stream, Event* start, Event* stop, int) {
    return call([&] {
        const LaunchShape shape = shape_in_workgroups(workgroups, workgroup, lds_bytes);
        submit_between(start, make_kernel_call(registered_function(kernel), shape, arguments, nullptr), stop, stream);
    });
}

Error hipLaunchKernel(const void* kernel, Dim3 workgroups, Dim3 workgroup, void** arguments, size_t lds_bytes,
                      Stream* stream) {
    return hipExtLaunchKernel(kernel, workgroups, workgroup, arguments, lds_bytes, stream, nullptr, nullptr, 0);
}

Error hipLaunchKernel_spt(const void* kernel, Dim3 workgroups, Dim3 workgroup, void** arguments, size_t lds_bytes,
                          Stream* stream) {
    return hipLaunchKernel(kernel, workgroups, workgroup, arguments, lds_bytes, per_thread(stream));
}

Error hipLaunchCooperativeKernel(const void* kernel, Dim3 workgroups, Dim3 workgroup, void** arguments, u32 lds_bytes,
                                 Stream* stream) {
    return call([&] {
        const LaunchShape shape = shape_in_workgroups(workgroups, workgroup, lds_bytes);
        submit(stream, cooperative(make_kernel_call(registered_function(kernel), shape, arguments, nullptr)));
    });
}

Error hipLaunchCooperativeKernel_spt(const void* kernel, Dim3 workgroups, Dim3 workgroup, void** arguments,
                                     u32 lds_bytes, Stream* stream) {
    return hipLaunchCooperativeKernel(kernel, workgroups, workgroup, arguments, lds_bytes, per_thread(stream));
}

Error hipLaunchKernelExC(const ExtendedConfiguration<size_t>* how, const void* kernel, void** arguments) {
    return call([&] { launch_extended(deref(how), registered_function(kernel), arguments, nullptr); });
}

Error hipDrvLaunchKernelEx(const ExtendedConfiguration<u32>* how, Function* function, void** arguments, void** extra) {
    return call(
        [&] { launch_extended(deref(how), Function::checked(function, Error::invalid_handle), arguments, extra); });
}

Error hipModuleLaunchKernel(Function* function, u32 count_x, u32 count_y, u32 count_z, u32 size_x, u32 size_y,
                            u32 size_z, u32 lds_bytes, Stream* stream, void** arguments, void** extra) {
    const ExtendedConfiguration<u32> how{{count_x, count_y, count_z}, {size_x, size_y, size_z}, lds_bytes, stream};
    return hipDrvLaunchKernelEx(&how, function, arguments, extra);
}

Error hipModuleLaunchCooperativeKernel(Function* function, u32 count_x, u32 count_y, u32 count_z, u32 size_x,
                                       u32 size_y, u32 size_z, u32 lds_bytes, Stream* stream, void** arguments) {
    return call([&] {
        const LaunchShape shape = shape_in_workgroups({count_x, count_y, count_z}, {size_x, size_y, size_z}, lds_bytes);
        submit(stream, cooperative(make_kernel_call(Function::checked(function, Error::invalid_handle), shape,
                                                    arguments, nullptr)));
    });
}

// Its grid is in work-items.
Error hipExtModuleLaunchKernel(Function* function, u32 items_x, u32 items_y, u32 items_z, u32 size_x, u32 size_y,
                               u32 size_z, size_t lds_bytes, Stream* stream, void** arguments, void** extra,
                               Event* start, Event* stop) {
    return call([&] {
        const LaunchShape shape{{items_x, items_y, items_z}, {size_x, size_y, size_z}, lds_bytes};
        submit_between(start,
                       make_kernel_call(Function::checked(function, Error::invalid_handle), shape, arguments, extra),
                       stop, stream);
    });
}

// Its older name, and the names that the two have in headers that declare them as C++.
#define SAME_CALL(name) [[gnu::alias("hipExtModuleLaunchKernel")]] decltype(hipExtModuleLaunchKernel) name
SAME_CALL(hipHccModuleLaunchKernel);
SAME_CALL(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j);
SAME_CALL(_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_);

} // extern "C"

} // namespace emu::hip
