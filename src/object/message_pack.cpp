#include "object/message_pack.h"

#include "support/error.h"

namespace swell {

void MessagePackWriter::write_tagged(uint8_t tag, uint64_t number, unsigned size_bytes) {
    bytes += static_cast<char>(tag);
    while (size_bytes-- > 0) bytes += static_cast<char>(number >> (8 * size_bytes));
}

void MessagePackWriter::write(uint64_t number) {
    if (number <= INT8_MAX) return write_tagged(static_cast<uint8_t>(number), 0, 0);
    if (number <= UINT8_MAX) return write_tagged(0xcc, number, 1);
    if (number <= UINT16_MAX) return write_tagged(0xcd, number, 2);
    number <= UINT32_MAX ? write_tagged(0xce, number, 4) : write_tagged(0xcf, number, 8);
}

void MessagePackWriter::write(std::string_view text) {
    const size_t size = text.size();
    if (size < 32)
        write_tagged(static_cast<uint8_t>(0xa0 | size), 0, 0);
    else if (size <= UINT8_MAX)
        write_tagged(0xd9, size, 1);
    else
        size <= UINT16_MAX ? write_tagged(0xda, size, 2) : write_tagged(0xdb, size, 4);
    bytes += text;
}

void MessagePackWriter::begin_array(size_t count) {
    if (count < 16) return write_tagged(static_cast<uint8_t>(0x90 | count), 0, 0);
    count <= UINT16_MAX ? write_tagged(0xdc, count, 2) : write_tagged(0xdd, count, 4);
}

size_t MessagePackWriter::begin_map() {
    bytes += '\0';
    return bytes.size() - 1;
}

void MessagePackWriter::end_map(size_t start, size_t count) {
    SWELL_CHECK(count <= UINT8_MAX);
    if (count < 16)
        bytes[start] = static_cast<char>(0x80 | count);
    else
        bytes.replace(start, 1, {'\xde', '\0', static_cast<char>(count)});
}

} // namespace swell
