#include "hip/call.h"

#include "cli/progress.h"
#include "hip/loading/soname.h"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <utility>

namespace emu::hip {
namespace {

constexpr unsigned newest_abi = 7;

std::mutex runtime_lock;
std::atomic<unsigned> linked_abi;
bool quiet = false;
std::atomic<bool> has_unseen_fault;

thread_local Error last_result = Error::success;
thread_local Error last_failure = Error::success;

// It is not destroyed, since destructors at exit make calls too.
std::string& last_message() {
    thread_local auto* message = new std::string;
    return *message;
}

Error record(const Failure& failure) {
    // A program that ignores errors may repeat one without end.
    const bool is_news = failure.code == Error::launch_failure || failure.message != last_message();
    if (!quiet && is_news && !failure.message.empty()) tell_user("error", failure.message);
    last_message() = failure.message;
    return last_result = last_failure = failure.code;
}

// Before HIP 7, a call that succeeds clears the error.
Error& last_error() {
    return abi_version() < 7 ? last_result : last_failure;
}

Error take(Error& error) {
    if (error == Error::launch_failure) has_unseen_fault = false;
    return std::exchange(error, Error::success);
}

} // namespace

void fail(Error code, std::string message) {
    throw Failure{code, std::move(message)};
}

void require(bool condition, Error code) {
    if (!condition) fail(code);
}

Error call(llvm::function_ref<void()> body) {
    const std::lock_guard guard(runtime_lock);
    try {
        body();
        return last_result = Error::success;
    } catch (const Failure& failure) {
        return record(failure);
    } catch (const InputError& error) {
        return record({Error::invalid_image, error.message});
    } catch (const std::bad_alloc&) {
        return record({Error::out_of_memory});
    }
}

void call_back(llvm::function_ref<void()> body) {
    struct Unlocked {
        Unlocked() { runtime_lock.unlock(); }
        ~Unlocked() { runtime_lock.lock(); }
    } const unlocked;
    body();
}

void note_unseen_fault() {
    has_unseen_fault = true;
}

void fail_for_unseen_fault() {
    if (has_unseen_fault.exchange(false)) fail(Error::launch_failure);
}

unsigned abi_version() {
    return linked_abi != 0 ? linked_abi.load() : newest_abi;
}

void tell_user(const char* severity, const std::string& message) {
    erase_progress();
    std::fflush(stdout);
    std::fprintf(stderr, "swell-run: %s: %s\n", severity, message.c_str());
}

void keep_failures_quiet() {
    quiet = true;
}

bool are_failures_quiet() {
    return quiet;
}

// In the loader's order, the program's own choice comes before any that is opened later.
void swellUseAbi(unsigned version) {
    unsigned unset = 0;
    linked_abi.compare_exchange_strong(unset, version);
}

unsigned swellMissingCall(const char* name) {
    return static_cast<unsigned>(call([&] { fail(Error::not_supported, format("the emulator has no %s", name)); }));
}

extern "C" {

const char* swellErrorMessage() {
    return last_message().c_str();
}

Error hipPeekAtLastError() {
    return last_error();
}

Error hipGetLastError() {
    return take(last_error());
}

Error hipExtGetLastError() {
    return take(last_result);
}

} // extern "C"

} // namespace emu::hip
