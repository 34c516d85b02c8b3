#include "hip/registration.h"

#include "hip/fat_binary.h"
#include "hip/module.h"

#include <list>
#include <unordered_map>

namespace emu::hip {
namespace {

// What clang passes to __hipRegisterFatBinary.
struct Wrapper {
    u32 magic;
    u32 version;
    const void* image;
};

struct FatBinary {
    Module& load() {
        if (module) return *module;
        module = std::make_unique<Module>(of_unknown_size(image));
        for (const auto& [name, storage] : managed_variables) module->move_managed_variable(name, storage->base);
        module->initialise();
        return *module;
    }

    const void* image;
    std::unique_ptr<Module> module;
    std::map<std::string, std::shared_ptr<Allocation>> managed_variables;
    std::vector<const void*> host_addresses;
};

// The name is the program's own string, which lasts as long as the binary does.
struct Registered {
    FatBinary* binary;
    const char* name;
};

// An inline kernel or variable is registered by every file that has it, and the first counts.
using Registry = std::unordered_map<const void*, std::vector<Registered>>;

std::list<FatBinary> binaries;
Registry kernels;
Registry variables;

const Registered& look_up(const Registry& registry, const void* host_address, Error otherwise) {
    const auto found = registry.find(host_address);
    require(found != registry.end(), otherwise);
    return found->second.front();
}

void enter(Registry& registry, const void* host_address, FatBinary* binary, const char* name) {
    registry[host_address].push_back({binary, name});
    binary->host_addresses.push_back(host_address);
}

void remove(Registry& registry, const void* host_address, const FatBinary* binary) {
    const auto found = registry.find(host_address);
    if (found == registry.end()) return;
    std::erase_if(found->second, [&](const Registered& entry) { return entry.binary == binary; });
    if (found->second.empty()) registry.erase(found);
}

std::shared_ptr<Allocation> managed_storage(void** pointer, const void* initial, const char* name, size_t size) {
    if (const auto found = variables.find(pointer); found != variables.end())
        return found->second.front().binary->managed_variables.at(found->second.front().name);
    auto storage = allocate(MemoryKind::managed, size, name);
    std::memcpy(storage->base, initial, size);
    return storage;
}

} // namespace

Function& registered_function(const void* host_address) {
    if (!kernels.contains(host_address))
        fail(Error::invalid_device_function, "the address is not a kernel's, or the kernel's code has been unloaded");
    const auto [binary, name] = look_up(kernels, host_address, Error::invalid_device_function);
    Module& module = binary->load();
    if (!module.has_function(name))
        fail(Error::invalid_device_function, format("the program's device code has no kernel %s", name));
    Function& function = module.function(name);
    function.host_address = host_address;
    return function;
}

std::span<u8> registered_variable(const void* host_address) {
    const auto [binary, name] = look_up(variables, host_address, Error::invalid_symbol);
    const auto managed = binary->managed_variables.find(name);
    if (managed != binary->managed_variables.end()) return {managed->second->base, managed->second->size};
    return binary->load().variable(name);
}

Function& function_named_by(const void* handle) {
    auto* function = static_cast<Function*>(const_cast<void*>(handle));
    return Function::exists(function) ? *function : registered_function(handle);
}

void unload_registered_modules() {
    for (FatBinary& binary : binaries) binary.module.reset();
}

extern "C" {

FatBinary* __hipRegisterFatBinary(const Wrapper* wrapper) {
    FatBinary* binary = nullptr;
    call([&] { binary = &binaries.emplace_back(wrapper->image); });
    return binary;
}

void __hipUnregisterFatBinary(FatBinary* binary) {
    call([&] {
        if (binary->module) binary->module->finalise();
    });
    call([&] {
        for (const void* host_address : binary->host_addresses) {
            remove(kernels, host_address, binary);
            remove(variables, host_address, binary);
        }
        // The destructors of the program's objects may run later, and still read them.
        for (const auto& [name, storage] : binary->managed_variables) hand_over(storage);
        binaries.remove_if([&](const FatBinary& other) { return &other == binary; });
    });
}

void __hipRegisterFunction(FatBinary* binary, const void* host_address, const char*, const char* name) {
    call([&] { enter(kernels, host_address, binary, name); });
}

void __hipRegisterVar(FatBinary* binary, const void* host_address, const char*, const char* name) {
    call([&] { enter(variables, host_address, binary, name); });
}

// The host may use it before any call, so it cannot wait for the module.
void __hipRegisterManagedVar(FatBinary* binary, void** pointer, const void* initial, const char* name, size_t size) {
    call([&] {
        *pointer = (binary->managed_variables[name] = managed_storage(pointer, initial, name, size))->base;
        enter(variables, pointer, binary, name);
        enter(variables, *pointer, binary, name);
    });
}

// A program may declare them. It is the calls that would bind them to memory that are missing.
void __hipRegisterTexture() {}
void __hipRegisterSurface() {}

Error hipGetSymbolAddress(void** address, const void* symbol) {
    return call([&] { deref(address) = registered_variable(symbol).data(); });
}

Error hipGetSymbolSize(size_t* size, const void* symbol) {
    return call([&] { deref(size) = registered_variable(symbol).size(); });
}

Error hipGetFuncBySymbol(Function** function, const void* host_address) {
    return call([&] { deref(function) = &registered_function(host_address); });
}

const char* hipKernelNameRefByPtr(const void* host_address, void*) {
    const char* name = nullptr;
    call([&] { name = look_up(kernels, host_address, Error::invalid_device_function).name; });
    return name;
}

} // extern "C"

} // namespace emu::hip
