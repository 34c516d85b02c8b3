#pragma once

#include <string>

namespace emu {

// A file cannot be used: nothing was learnt about the code in it.
struct InputError {
    std::string message;
};

// The running code broke a rule. The executor adds the function, instruction and wave.
struct Fault {
    static constexpr int whole_wave = -1;

    std::string message;
    int lane = whole_wave;
};

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

[[noreturn]] void bad_input(std::string message);
[[noreturn]] void fault(std::string message);
[[noreturn]] void lane_fault(unsigned lane, std::string message);

} // namespace emu
