// A wave takes a packet from the free stack, fills in a slot for each lane, pushes it on the ready stack, rings the
// doorbell and waits for its control word to be cleared.
#include "hip/host_calls.h"

#include "cli/progress.h"
#include "hip/memory.h"
#include "hip/printf_format.h"

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <utility>

namespace emu::hip {
namespace {

// A wave holds one at most, and the library does not expect them to run out.
constexpr u64 packet_count = 2048;

enum Service : u32 { function_call = 1, print = 2, device_memory = 3 };

using Slot = std::array<u64, 8>;
using Payload = std::array<Slot, max_lanes>;

struct Header {
    u64 next;
    u64 active_lanes;
    Service service;
    std::atomic<u32> control;
};

// amd_signal_t. It interrupts the host only if it has a mailbox.
struct alignas(64) Signal {
    u64 kind;
    u64 value;
    u64* mailbox;
    u32 event;
};

// The stacks link packets by their indices, with a tag in the higher bits. Zero ends a stack.
struct Buffer {
    Header* headers_address;
    Payload* payloads_address;
    Signal* doorbell_address;
    u64 free_stack;
    std::atomic<u64> ready_stack;
    u64 index_mask;

    Signal doorbell;
    u64 mailbox;
    Header headers[packet_count];
    Payload payloads[packet_count];
};

Buffer* buffer = nullptr;
std::map<u64, std::vector<u64>> unfinished_messages;
u64 message_count = 0;
std::string complaints;
bool has_printed = false;

void reset_stacks() {
    constexpr u64 tag = packet_count;
    for (u64 index = 0; index < packet_count; ++index) buffer->headers[index].next = index == 0 ? 0 : tag | (index - 1);
    buffer->free_stack = tag | (packet_count - 1);
    buffer->ready_stack = 0;
}

// The first word chooses the stream.
u64 print_message(std::span<const u64> words) {
    if (words.empty()) return -1;
    const std::string text = format_printf(words.subspan(1));
    const bool is_complaint = bit(words[0], 0);
    if (is_complaint) complaints += text;
    erase_progress();
    std::fwrite(text.data(), 1, text.size(), is_complaint ? stderr : stdout);
    has_printed = true;
    return text.size();
}

// A message comes seven words at a time, after a word that says how many there are and to which message they belong.
void continue_message(Slot& slot) {
    constexpr unsigned begins = 0, ends = 1, id_shift = 8;
    if (bit(slot[0], begins))
        slot[0] = (slot[0] & low_bits(id_shift) & ~(u64{1} << begins)) | ++message_count << id_shift;
    const u64 id = slot[0] >> id_shift;
    std::vector<u64>& words = unfinished_messages[id];
    words.insert(words.end(), slot.begin() + 1, slot.begin() + 1 + field(slot[0], 5, 3));
    if (!bit(slot[0], ends)) return;
    slot[0] = print_message(words);
    unfinished_messages.erase(id);
}

// It gives either an address to free or a size to allocate.
void manage_memory(Slot& slot) {
    if (slot[0] == 0) {
        const auto allocation = allocate_heap(slot[1]);
        slot[0] = allocation ? reinterpret_cast<uintptr_t>(hand_over(allocation)) : 0;
        return;
    }
    const auto* base = std::bit_cast<const u8*>(slot[0]);
    const Allocation* allocation = find_allocation(base);
    if (!allocation || allocation->kind != MemoryKind::heap || allocation->base != base)
        fault(format("free of 0x%" PRIx64 ", which malloc did not give", slot[0]));
    free_allocation(base);
}

void call_function(Slot& slot) {
    u64 results[2] = {};
    std::bit_cast<void (*)(u64*, const u64*)>(slot[0])(results, &slot[1]);
    slot = {results[0], results[1]};
}

void serve(Service service, Slot& slot) {
    switch (service) {
    case function_call: return call_function(slot);
    case print: return continue_message(slot);
    case device_memory: return manage_memory(slot);
    }
    fault(format("the host has no service number %u", service));
}

} // namespace

u8* host_call_buffer() {
    if (!buffer) {
        buffer = reinterpret_cast<Buffer*>(allocate_service_memory("the buffer for host calls", sizeof(Buffer)));
        buffer->headers_address = buffer->headers;
        buffer->payloads_address = buffer->payloads;
        buffer->doorbell_address = &buffer->doorbell;
        buffer->doorbell.mailbox = &buffer->mailbox;
        buffer->index_mask = packet_count - 1;
        reset_stacks();
    }
    return reinterpret_cast<u8*>(buffer);
}

void serve_host_calls() {
    if (!buffer) return;
    for (u64 link = buffer->ready_stack.exchange(0); link != 0;) {
        Header& header = buffer->headers[link % packet_count];
        Payload& payload = buffer->payloads[link % packet_count];
        link = header.next;
        for (unsigned lane = 0; lane < max_lanes; ++lane)
            if (bit(header.active_lanes, lane)) serve(header.service, payload[lane]);
        header.control = 0;
    }
}

std::string end_host_calls(bool has_faulted) {
    if (std::exchange(has_printed, false)) std::fflush(stdout);
    // Its waves were stopped with packets in their hands.
    if (has_faulted && buffer) reset_stacks();
    unfinished_messages.clear();
    return std::exchange(complaints, "");
}

} // namespace emu::hip
