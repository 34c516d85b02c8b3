// The flat, global and scratch instructions. Their sources are the vector address, any data, and the scalar address.
#include "isa/transfer.h"

namespace emu {
namespace {

struct Location {
    enum Space : u8 { global, lds, scratch };

    Space space;
    u64 address;
};

using Addressing = Location (*)(Wave&, const Instruction&, unsigned lane);

const Operand& scalar_address(const Instruction& inst) {
    return inst.src[inst.has(stores) ? 2 : 1];
}

u64 vector_address(Wave& wave, const Instruction& inst, unsigned lane) {
    return inst.src[0].is_vector() ? wave.read_lane(inst.src[0], lane) : 0;
}

// The 32-bit parts are unsigned, and their sum does not wrap.
u64 sum_of_parts(Wave& wave, const Instruction& inst, unsigned lane) {
    return vector_address(wave, inst, lane) + wave.read(scalar_address(inst)) + inst.modifiers.offset;
}

Location in_global_memory(Wave& wave, const Instruction& inst, unsigned lane) {
    return {Location::global, sum_of_parts(wave, inst, lane)};
}

Location in_scratch(Wave& wave, const Instruction& inst, unsigned lane) {
    const u64 sum = sum_of_parts(wave, inst, lane);
    if (wave.chip().isa == Isa::rdna3 && inst.src[0].is_vector() && scalar_address(inst).is_scalar() &&
        sum % 4 < vector_address(wave, inst, lane) % 4)
        lane_fault(lane, "hazard: this chip loses the carry out of the low two bits of a scratch address");
    return {Location::scratch, wave.chip().has(Feature::signed_scratch_offsets) ? sign_extend(sum, 32) : sum};
}

// The aperture is chosen before the offset is added.
Location by_aperture(Wave& wave, const Instruction& inst, unsigned lane) {
    const u64 base = vector_address(wave, inst, lane);
    const u64 inside = static_cast<u32>(base) + i64{inst.modifiers.offset};
    if (base >> 32 == shared_aperture) return {Location::lds, inside};
    if (base >> 32 == private_aperture) return {Location::scratch, inside};
    return {Location::global, base + inst.modifiers.offset};
}

Location by_lane_number(Wave& wave, const Instruction& inst, unsigned lane) {
    return {Location::global, wave.read(inst.src.back()) + inst.modifiers.offset + 4 * lane};
}

u8* writable(Wave& wave, Location location, unsigned size_bytes, unsigned lane) {
    switch (location.space) {
    case Location::lds: return wave.lds.at(location.address, size_bytes, lane);
    case Location::scratch: return wave.private_memory(location.address, size_bytes, lane);
    default: return wave.writable(location.address, size_bytes, lane);
    }
}

LaneData read(Wave& wave, Location location, Shape shape, unsigned lane) {
    LaneData data{};
    if (location.space == Location::global)
        wave.device.memory.load(location.address, data.data(), shape.bytes, static_cast<int>(lane));
    else if (location.space == Location::lds)
        wave.lds.load(location.address, data.data(), shape.bytes, lane);
    else
        std::memcpy(data.data(), writable(wave, location, shape.bytes, lane), shape.bytes);
    return data;
}

struct Segment {
    const char* prefix;
    Unit unit;
    Addressing locate;
    u32 traits = 0;
};

Opcode load(Segment segment, Shape shape) {
    const auto run = [locate = segment.locate, shape](Wave& wave, const Instruction& inst) {
        for (unsigned lane : LanesOf{wave.exec()}) {
            const LaneData data = read(wave, locate(wave, inst, lane), shape, lane);
            if (inst.has(loads_to_lds))
                write_to_lds(wave, inst, lane, shape, data);
            else
                write_loaded(wave, inst.dst[0], lane, shape, data);
        }
    };
    return {.run = run, .unit = segment.unit, .traits = segment.traits, .prepare = prepare_load};
}

Opcode load_to_lds(Segment segment, Shape shape) {
    Opcode opcode = load(segment, shape);
    opcode.results = 0;
    opcode.traits |= loads_to_lds | reads_m0;
    return opcode;
}

Opcode store(Segment segment, Shape shape, unsigned data_index = 1) {
    const auto run = [locate = segment.locate, shape](Wave& wave, const Instruction& inst) {
        for (unsigned lane : LanesOf{wave.exec()})
            std::memcpy(writable(wave, locate(wave, inst, lane), shape.bytes, lane),
                        read_stored(wave, inst.store_data, lane, shape).data(), shape.bytes);
    };
    const auto prepare = [data_index](Instruction& inst, const Syntax&, const Chip&) {
        inst.store_data = inst.src[data_index];
    };
    return {.run = run, .unit = segment.unit, .results = 0, .traits = segment.traits | stores, .prepare = prepare};
}

Opcode atomic_update(Segment segment, const Atomic& atomic) {
    const auto run = [locate = segment.locate, &atomic](Wave& wave, const Instruction& inst) {
        for (unsigned lane : LanesOf{wave.exec()}) {
            const Location location = locate(wave, inst, lane);
            if (location.space == Location::scratch && atomic.bytes > 4)
                lane_fault(lane, "64-bit atomic operations do not work on scratch");
            apply_atomic(wave, inst, atomic, lane, location.address, writable(wave, location, atomic.bytes, lane),
                         atomic_operands(wave, inst, atomic, lane));
        }
    };
    const auto prepare = [](Instruction& inst, const Syntax& syntax, const Chip&) {
        if (returns_old_value(syntax)) {
            inst.dst.push_back(inst.src.front());
            inst.src.erase(inst.src.begin());
        }
        inst.store_data = inst.src[1];
    };
    return {.run = run, .unit = segment.unit, .results = 0, .traits = atomic.traits(), .prepare = prepare};
}

constexpr Segment segments[] = {
    {"flat", Unit::flat, by_aperture},
    {"global", Unit::vmem, in_global_memory},
    {"scratch", Unit::vmem, in_scratch, private_segment},
};

} // namespace

void add_flat_opcodes(OpcodeTable& table) {
    for (const Segment& segment : segments) {
        const std::string prefix = segment.prefix;
        for (const auto& [names, shape] : load_shapes()) {
            table.add(prefix + "_load_", names, "", load(segment, shape));
            if (shape.placement == Shape::whole)
                table.add(prefix + "_load_lds_", names, "", load_to_lds(segment, shape));
        }
        for (const auto& [names, shape] : store_shapes())
            table.add(prefix + "_store_", names, "", store(segment, shape));
        for (const Atomic& atomic : atomics())
            table.add(prefix + "_atomic_", atomic.memory_names, "", atomic_update(segment, atomic));
    }
    constexpr Segment consecutive{"global", Unit::vmem, by_lane_number};
    table.add("global_load_dword_addtid global_load_addtid_b32", load(consecutive, {4}));
    table.add("global_store_dword_addtid global_store_addtid_b32", store(consecutive, {4}, 0));
}

} // namespace emu
