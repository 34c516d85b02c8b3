// Loads that transpose. The lanes of a group read, one after another, a matrix row by row, and each gets one column.
// The manuals (CDNA4 11.4, RDNA4 11.6) leave the lanes to diagrams; those for 16 and 8 bits are the ones that Triton's
// and AMD's code assume, and the narrower elements follow the same rule.
#include "isa/elements.h"
#include "isa/transfer.h"

namespace emu {
namespace {

struct Transposition {
    const char* name;
    Unit unit;
    const Element& element;
    u8 bytes;         // that a lane reads
    u8 columns;       // and so lanes in a group
    u8 reading_lanes; // in a wider wave, the other lanes get the second half of each column
    u32 traits = 0;
};

constexpr Transposition transpositions[] = {
    {"ds_read_b64_tr_b16", Unit::lds, f16_element, 8, 16, 64},
    {"ds_read_b64_tr_b8", Unit::lds, fp8_element, 8, 16, 64},
    {"ds_read_b64_tr_b4", Unit::lds, fp4_element, 8, 16, 64},
    {"ds_read_b96_tr_b6", Unit::lds, fp6_element, 12, 16, 64, any_alignment},
    {"global_load_tr_b128", Unit::vmem, f16_element, 16, 8, 32},
    {"global_load_tr_b64", Unit::vmem, fp8_element, 8, 8, 32},
};

LaneData read_lane_data(const Transposition& form, Wave& wave, const Instruction& inst, unsigned lane) {
    LaneData data{};
    const u64 address = wave.read_lane(inst.src[0], lane) + inst.modifiers.offset;
    if (form.unit == Unit::vmem) {
        wave.memory.load(Space::global, address + wave.read(inst.src[1]), data.data(), form.bytes,
                         static_cast<int>(lane));
    } else {
        if (address % (form.bytes == 8 ? 8 : 4) != 0)
            lane_fault(lane, "the address of a transposing load is not aligned");
        wave.memory.load(Space::lds, static_cast<u32>(address), data.data(), form.bytes, static_cast<int>(lane));
    }
    return data;
}

u64 element_of(const LaneData& data, unsigned item, unsigned bits) {
    const unsigned first = item * bits;
    return load_bytes(&data[first / 8], (first % 8 + bits + 7) / 8) >> first % 8;
}

void load_transposed(const Transposition& form, Wave& wave, const Instruction& inst) {
    if (wave.exec() == 0) return;
    if (wave.exec() != wave.all_lanes()) fault("a transposing load needs all lanes active");
    std::array<LaneData, max_lanes> loaded{};
    for (unsigned lane = 0; lane < form.reading_lanes; ++lane) loaded[lane] = read_lane_data(form, wave, inst, lane);

    const unsigned items_read = 8 * form.bytes / form.element.bits;
    const unsigned items_written = 32 * inst.dst[0].count / form.element.bits;
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        const unsigned group = lane % form.reading_lanes / form.columns * form.columns;
        for (unsigned item = 0; item < items_written; ++item) {
            const unsigned row = lane / form.reading_lanes * items_written + item;
            const unsigned index = row * form.columns + lane % form.columns;
            write_item(wave, inst.dst[0], lane, item, form.element,
                       element_of(loaded[group + index / items_read], index % items_read, form.element.bits));
        }
    }
}

} // namespace

void add_transposing_load_opcodes(OpcodeTable& table) {
    for (const Transposition& form : transpositions) {
        const auto run = [&form](Wave& wave, const Instruction& inst) { load_transposed(form, wave, inst); };
        table.add(form.name, {.run = run, .unit = form.unit, .traits = form.traits});
    }
}

} // namespace emu
