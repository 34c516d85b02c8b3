// Choosing, configuring and resetting the device, and its one context.
#include "hip/device.h"
#include "hip/memory.h"
#include "hip/registration.h"
#include "hip/stream.h"

#include <dlfcn.h>

namespace emu::hip {
namespace {

struct Context {
    u32 flags = 0;
    u32 cache_preference = 0;
} context;

thread_local unsigned pushed_count = 0;

// Of the last release of each series whose behaviour this follows: 5.7, 6.4 and 7.2.
int runtime_version() {
    const int minor_versions[] = {7, 4, 2};
    return static_cast<int>(abi_version()) * 10'000'000 + minor_versions[abi_version() - 5] * 100'000;
}

size_t& limit(u32 which) {
    size_t* const known[] = {&limits().stack_bytes, &limits().printf_buffer_bytes, &limits().heap_bytes};
    require(which < std::size(known), Error::unsupported_limit);
    return *known[which];
}

template <class T, class Value>
Error answer_for(int ordinal, T* destination, Value value) {
    return call([&] {
        check_ordinal(ordinal);
        deref(destination) = value;
    });
}

// What a call does that needs a second device.
Error refuse_peer() {
    return call([] { fail(Error::invalid_device); });
}

// Null unless the runtime implements it.
void* find_call(const std::string& name) {
    Dl_info self;
    if (!dladdr(&context, &self) || !name.starts_with("hip")) return nullptr;
    return dlsym(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name.c_str());
}

} // namespace

extern "C" {

Error hipInit(u32 flags) {
    return call([&] {
        require(flags == 0);
        device();
    });
}

Error hipRuntimeGetVersion(int* version) {
    return answer(version, runtime_version());
}
Error hipDriverGetVersion(int* version) {
    return answer(version, runtime_version());
}

Error hipGetProcAddress(const char* name, void** address, int version, u64 flags, u32* status) {
    return call([&] {
        constexpr u64 per_thread_stream = 2;
        std::string wanted = &deref(name);
        if (wanted == "hipGetDeviceProperties" || wanted == "hipChooseDevice")
            wanted += version >= 600 ? "R0600" : "R0000";
        deref(address) = flags == per_thread_stream ? find_call(wanted + "_spt") : nullptr;
        if (!*address) *address = find_call(wanted);
        store_if_wanted(status, *address ? 0 : 1);
        if (!*address) fail(Error::invalid_value, "the emulator has no " + wanted);
    });
}

Error hipGetDriverEntryPoint(const char* name, void** address, u64 flags, u32* status) {
    return hipGetProcAddress(name, address, 700, flags, status);
}

Error hipGetDeviceCount(int* count) {
    store_if_wanted(count, 0);
    return answer_for(0, count, 1);
}

Error hipGetDevice(int* ordinal) {
    return answer_for(0, ordinal, 0);
}
Error hipDeviceGet(int* handle, int ordinal) {
    return answer_for(ordinal, handle, 0);
}
Error hipChooseDevice(int* ordinal, const void*) {
    return hipGetDevice(ordinal);
}
Error hipChooseDeviceR0000(int* ordinal, const void*) {
    return hipGetDevice(ordinal);
}
Error hipChooseDeviceR0600(int* ordinal, const void*) {
    return hipGetDevice(ordinal);
}

Error hipSetDevice(int ordinal) {
    return call([&] { check_ordinal(ordinal); });
}

Error hipSetValidDevices(const int* ordinals, int count) {
    return call([&] {
        require(count == 0 || count == 1);
        if (count == 1) check_ordinal(deref(ordinals));
    });
}

Error hipDeviceSynchronize() {
    return call([] {
        device();
        forbid_during_capture();
        fail_for_unseen_fault();
    });
}

Error hipDeviceReset() {
    return call([] {
        unload_registered_modules();
        release_program_memory();
        limits() = {};
        context = {};
    });
}

Error hipDeviceGetLimit(size_t* value, u32 which) {
    return call([&] { deref(value) = limit(which); });
}

Error hipDeviceSetLimit(u32 which, size_t value) {
    return call([&] {
        constexpr size_t max_stack_bytes = 128 << 10;
        require(&limit(which) != &limits().stack_bytes || value < max_stack_bytes);
        limit(which) = value;
    });
}

Error hipSetDeviceFlags(u32 flags) {
    return call([&] {
        require(flags < 0x20);
        context.flags = flags;
    });
}

Error hipGetDeviceFlags(u32* flags) {
    return call([&] { deref(flags) = context.flags; });
}

// AMD's chips have no cache or bank size to choose, so these are hints there too.
Error hipDeviceSetCacheConfig(u32 preference) {
    return call([&] {
        require(preference < 4);
        context.cache_preference = preference;
    });
}

Error hipDeviceGetCacheConfig(u32* preference) {
    return call([&] { deref(preference) = context.cache_preference; });
}

Error hipDeviceSetSharedMemConfig(u32 bank_size) {
    return call([&] { require(bank_size < 3); });
}

Error hipDeviceGetSharedMemConfig(u32* bank_size) {
    constexpr u32 four_bytes = 1;
    return answer(bank_size, four_bytes);
}

Error hipDeviceCanAccessPeer(int* can, int ordinal, int peer) {
    return answer_for(ordinal | peer, can, 0);
}
Error hipDeviceEnablePeerAccess(int, u32) {
    return refuse_peer();
}
Error hipDeviceDisablePeerAccess(int) {
    return refuse_peer();
}
Error hipDeviceGetP2PAttribute(int*, u32, int, int) {
    return refuse_peer();
}

Error hipCtxPushCurrent(Context* pushed) {
    return call([&] {
        require(pushed == &context, Error::invalid_context);
        ++pushed_count;
    });
}

Error hipCtxPopCurrent(Context** popped) {
    return call([&] {
        require(pushed_count != 0, Error::invalid_context);
        store_if_wanted(popped, &context);
        --pushed_count;
    });
}

Error hipCtxSetCurrent(Context* current) {
    return call([&] {
        require(!current || current == &context, Error::invalid_context);
        if (pushed_count != 0) --pushed_count;
        if (current) ++pushed_count;
    });
}

Error hipCtxCreate(Context** created, u32, int ordinal) {
    const Error error = answer_for(ordinal, created, &context);
    return error == Error::success ? hipCtxPushCurrent(&context) : error;
}

Error hipCtxDestroy(Context* destroyed) {
    return destroyed == &context ? hipCtxSetCurrent(nullptr) : call([] { fail(Error::invalid_value); });
}

Error hipCtxGetCurrent(Context** current) {
    return answer_for(0, current, &context);
}
Error hipCtxGetDevice(int* ordinal) {
    return hipGetDevice(ordinal);
}
Error hipCtxSynchronize() {
    return hipDeviceSynchronize();
}
Error hipDevicePrimaryCtxRetain(Context** primary, int ordinal) {
    return answer_for(ordinal, primary, &context);
}
Error hipDevicePrimaryCtxRelease(int ordinal) {
    return hipSetDevice(ordinal);
}

Error hipDevicePrimaryCtxGetState(int ordinal, u32* flags, int* active) {
    return call([&] {
        check_ordinal(ordinal);
        store_if_wanted(flags, context.flags);
        store_if_wanted(active, 1);
    });
}

} // extern "C"

} // namespace emu::hip
