// The files that swell-run reads and writes. All failures are InputErrors that name the file.
#pragma once

#include "run/launch.h"

namespace emu {

CodeObject read_code_object(const std::string& path);
std::vector<Case> read_cases(const std::string& path);

struct CaseRecord {
    std::string object;
    std::string name;
    bool passed;
    Statistics statistics;
};

void write_statistics(const std::string& path, std::span<const CaseRecord> records);

struct Picture {
    u32 width;
    u32 height;
    u32 pixel_bytes; // 16 for four floats, 8 for four halves
    std::vector<u8> pixels;
};

void write_png(const std::string& path, const Picture& picture);

} // namespace emu
