// The printf of clang's -mprintf-kind=buffered, which the host reads when the kernel has ended.
#pragma once

#include "base/bits.h"

#include <map>
#include <span>
#include <string>

namespace emu::hip {

// By their hashes.
using PrintfFormats = std::map<u64, std::string>;

PrintfFormats read_printf_formats(std::span<const u8> code_object);

u8* empty_printf_buffer();
void print_buffered(const PrintfFormats& formats);

} // namespace emu::hip
