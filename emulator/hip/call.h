// What every call of the runtime shares: one lock, and the way it fails.
#pragma once

#include "base/error.h"
#include "hip/abi.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <unordered_set>

namespace emu::hip {

struct Failure {
    Error code;
    std::string message; // for the user, if the code does not say enough
};

[[noreturn]] void fail(Error code, std::string message = "");
void require(bool condition, Error code = Error::invalid_value);

// Runs the body under the runtime's lock, and makes the thread's last error of what it throws.
Error call(llvm::function_ref<void()> body);
// Within a call, runs code of the program, which may wait for a thread that is itself calling the runtime.
void call_back(llvm::function_ref<void()> body);

// <<<>>> returns nothing, so unless the program asks for the last error, its next wait tells it of a kernel's fault.
void note_unseen_fault();
void fail_for_unseen_fault();

// The major version of HIP that the program was linked with.
unsigned abi_version();

// Writes a line to the standard error, after what the program has printed.
void tell_user(const char* severity, const std::string& message);
// From now on, failures are left to the caller to report.
void keep_failures_quiet();
bool are_failures_quiet();

// What a pointer that must not be null points to.
template <class T>
T& deref(T* pointer) {
    require(pointer != nullptr);
    return *pointer;
}

template <class T, class Value>
void store_if_wanted(T* destination, Value value) {
    if (destination) *destination = value;
}

// A call that only gives a value.
template <class T, class Value>
Error answer(T* destination, Value value) {
    return call([&] { deref(destination) = value; });
}

// The base of an object to which the program holds a pointer, which may be stale.
template <class T>
class Handle {
public:
    static T& checked(T* object, Error otherwise = Error::invalid_value) {
        require(exists(object), otherwise);
        return *object;
    }
    static bool exists(const T* object) { return living().contains(object); }

protected:
    Handle() { living().insert(this); }
    Handle(const Handle&) : Handle() {}
    Handle& operator=(const Handle&) = delete;
    ~Handle() { living().erase(this); }

private:
    static std::unordered_set<const Handle*>& living() {
        static std::unordered_set<const Handle*> objects;
        return objects;
    }
};

} // namespace emu::hip
