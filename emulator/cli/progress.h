// Shows how far a long launch has come, if the standard error is a terminal.
#pragma once

#include "base/bits.h"

#include <chrono>
#include <functional>
#include <string>

namespace emu {

class Progress {
public:
    explicit Progress(std::string_view kernel) : kernel_(kernel) {}
    Progress(const Progress&) = delete;
    ~Progress();

    // For RunOptions::on_progress. Empty if there is no terminal.
    std::function<void(u64, u64)> reporter();

private:
    using Clock = std::chrono::steady_clock;

    void show(u64 done, u64 total);

    std::string_view kernel_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_ = start_ + std::chrono::seconds(1);
};

// For whoever is about to print during a launch.
void erase_progress();

} // namespace emu
