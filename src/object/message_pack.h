#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace swell {

// Appends MessagePack values to a string, each in its shortest form.
class MessagePackWriter {
public:
    void write(bool value) { bytes += value ? '\xc3' : '\xc2'; }
    void write(uint64_t number);
    void write(std::string_view text);
    // The items follow.
    void begin_array(size_t count);

    // Keys and values follow in turn. Returns what end_map needs.
    size_t begin_map();
    void end_map(size_t start, size_t count);

    std::string bytes;

private:
    void write_tagged(uint8_t tag, uint64_t number, unsigned size_bytes);
};

} // namespace swell
