// Shows how far a launch has come, once the run has taken a second, if the standard error is a terminal.
#pragma once

#include "base/bits.h"

#include <functional>
#include <string>

namespace emu {

class Progress {
public:
    explicit Progress(std::string_view kernel);
    Progress(const Progress&) = delete;
    ~Progress();

    // For RunOptions::on_progress. Empty if there is no terminal.
    std::function<void(u64, u64)> reporter();

private:
    void show(u64 done, u64 total);

    std::string_view kernel_;
};

// For whoever is about to print during a launch.
void erase_progress();

} // namespace emu
