#include "machine/wave.h"

#include "base/error.h"

#include <cinttypes>

namespace emu {

void Lds::reset(u32 size_bytes, bool needs_alignment, Garbage& garbage) {
    needs_alignment_ = needs_alignment;
    bytes_.resize(size_bytes);
    garbage.fill(bytes_.data(), size_bytes);
    transfers_.clear();
}

void Lds::out_of_bounds(u64 address, unsigned size_bytes, unsigned lane) const {
    lane_fault(lane, format("out-of-bounds access of %u bytes at offset %" PRId64 " of LDS, which has %zu bytes",
                            size_bytes, static_cast<i64>(address), bytes_.size()));
}

u8* Lds::bounded(u64 address, unsigned size_bytes, unsigned lane) {
    if (address > bytes_.size() || address + size_bytes > bytes_.size()) out_of_bounds(address, size_bytes, lane);
    if (log) log->push_back({address, size_bytes, static_cast<int>(lane), &bytes_[address]});
    return &bytes_[address];
}

void Lds::check_transfers(u64 address, unsigned size_bytes, unsigned lane) const {
    for (u64 dword = address / 4; dword < transfers_.size() && dword * 4 < address + size_bytes; ++dword)
        if (const Transfer& transfer = transfers_[dword];
            transfer.owner && !transfer.owner->is_finished(transfer.ticket))
            lane_fault(lane, format("missing wait: a load into offset %" PRIu64 " of LDS may be in flight", dword * 4));
}

void Lds::check_alignment(u64 address, unsigned size_bytes, unsigned lane) const {
    if (needs_alignment_ && size_bytes > 4 && address % std::bit_ceil(size_bytes) != 0)
        lane_fault(lane, format("hazard: in WGP mode, this chip cannot access %u bytes at offset %" PRIu64
                                " of LDS, which is not aligned",
                                size_bytes, address));
}

u8* Lds::at(u64 address, unsigned size_bytes, unsigned lane) {
    check_transfers(address, size_bytes, lane);
    check_alignment(address, size_bytes, lane);
    return bounded(address, size_bytes, lane);
}

void Lds::load(u64 address, void* destination, unsigned size_bytes, unsigned lane) const {
    check_transfers(address, size_bytes, lane);
    check_alignment(address, size_bytes, lane);
    if (log) log->push_back({address, size_bytes, static_cast<int>(lane)});
    if (!load_with_padding(bytes_, address, destination, size_bytes, natural_alignment(address, size_bytes)))
        out_of_bounds(address, size_bytes, lane);
}

u8* Lds::begin_transfer(u64 address, unsigned size_bytes, unsigned lane, const WaitCounters& owner) {
    u8* bytes = bounded(address, size_bytes, lane);
    transfers_.resize(align_up(bytes_.size(), 4) / 4);
    for (u64 dword = address / 4; dword * 4 < address + size_bytes; ++dword)
        transfers_[dword] = {&owner, owner.latest(Stream::vmem)};
    return bytes;
}

Wave::Wave(Device& device, Workgroup& workgroup, unsigned index, unsigned lanes, RegisterLimits limits)
    : device(device), workgroup(workgroup), lds(workgroup.lds), index(index), lanes(lanes), limits(limits),
      vectors(limits.vgprs + limits.agprs), scratch(lanes, index), counters(*device.target.chip) {}

void Wave::reset(u64 entry, Mode initial_mode, u32 scratch_bytes) {
    state = State::running;
    pc = entry;
    mode = initial_mode;
    mode.has_ieee_bits = !chip().has(Feature::no_ieee_mode);
    trap_status = 0;
    flat_scratch = {};
    barriers_signalled = barriers_awaited = 0;
    scc = bit(device.garbage.next(), 0);
    device.garbage.fill(s.data(), sizeof s);
    device.garbage.fill(vectors.data(), vectors.size() * sizeof(VectorRegister));
    s[reg::exec + 1] = 0;
    scratch.reset(scratch_bytes);
    counters.reset();
}

u64 Wave::read(const Operand& operand, Type type) const {
    const bool is_float = type.kind == Type::floating || type.kind == Type::float_bits;
    switch (operand.kind) {
    case Operand::scalar: return operand.count > 1 ? pair(operand.first) : s[operand.first];
    case Operand::inline_constant:
        if (type.bits == 64) return operand.as_64;
        if (type.kind == Type::half_pair || (is_float && type.bits == 16))
            // Integer constants fill all 32 bits; float constants leave the upper half zero.
            return operand.as_half == field(operand.as_32, 0, 16) ? operand.as_32 : operand.as_half;
        return operand.as_32;
    case Operand::literal:
        if (type.bits == 64 && is_float) return join(0, operand.as_32);
        return type.bits == 64 && type.kind == Type::signed_int ? sign_extend(operand.as_32, 32) : operand.as_32;
    case Operand::scc: return scc;
    case Operand::vccz: return vcc() == 0;
    case Operand::execz: return exec() == 0;
    case Operand::vector: fault("a vector register is not allowed as this operand");
    default: return 0;
    }
}

u8* Wave::writable(u64 address, unsigned size_bytes, unsigned lane) {
    if (bit(helper_lanes, lane)) lane_fault(lane, "a helper lane stores to memory");
    return device.memory.writable(address, size_bytes, static_cast<int>(lane));
}

u8* Wave::private_memory(u64 offset, unsigned size_bytes, unsigned lane) {
    if (!chip().has(Feature::architected_scratch)) {
        const u64 base = chip().is_cdna() ? pair(reg::flat_scratch) : join(flat_scratch[0], flat_scratch[1]);
        if (base != scratch.base()) lane_fault(lane, "FLAT_SCRATCH does not hold the address of this wave's scratch");
    }
    return scratch.at(lane, offset, size_bytes, device.garbage);
}

void Wave::write(const Operand& operand, u64 value) {
    if (operand.kind == Operand::null) return;
    if (!operand.is_scalar()) fault("the destination must be a scalar register");
    s[operand.first] = static_cast<u32>(value);
    if (operand.count > 1) s[operand.first + 1] = static_cast<u32>(value >> 32);
}

} // namespace emu
