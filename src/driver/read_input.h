#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace swell {

// An LLVM module, in a context of its own.
class Input {
public:
    // Text and bitcode are told apart by content. A non-empty `triple` replaces the module's.
    Input(std::string_view bytes, const std::string& triple);
    ~Input();
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;

    // Broken debug information is dropped; anything else is an error.
    void verify();
    uint64_t count_instructions() const;
    const llvm::Module& module() const { return *source; }

private:
    std::unique_ptr<llvm::LLVMContext> context;
    std::unique_ptr<llvm::Module> source;
};

} // namespace swell
