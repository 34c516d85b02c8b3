#include "target/waits.h"

#include "support/bits.h"

#include <span>

namespace swell {
namespace {

// Part of a wait's immediate. A counter can have more bits further up.
struct WaitField {
    Counter counter = counter_count;
    uint8_t position = 0, width = 0;
    uint8_t high_position = 0, high_width = 0;

    constexpr unsigned limit() const { return static_cast<unsigned>(low_bits(width + high_width)); }
    constexpr uint32_t pack(unsigned count) const {
        count = std::min(count, limit());
        return static_cast<uint32_t>((count & low_bits(width)) << position | count >> width << high_position);
    }
    constexpr unsigned unpack(uint32_t immediate) const {
        return static_cast<unsigned>((immediate >> position & low_bits(width)) |
                                     (immediate >> high_position & low_bits(high_width)) << width);
    }
};

struct WaitForm {
    Op op;
    uint8_t least_counters; // it is chosen when this many of its counters are waited for
    WaitField all_fields[3];

    constexpr std::span<const WaitField> fields() const {
        return {all_fields, std::ranges::find(all_fields, counter_count, &WaitField::counter)};
    }
};

constexpr WaitForm gfx9_forms[] = {
    {Op::s_waitcnt, 1, {{vector_counter, 0, 4, 14, 2}, {export_counter, 4, 3}, {lgkm_counter, 8, 4}}},
};
constexpr WaitForm gfx10_forms[] = {
    {Op::s_waitcnt_vscnt, 1, {{store_counter, 0, 6}}},
    {Op::s_waitcnt, 1, {{vector_counter, 0, 4, 14, 2}, {export_counter, 4, 3}, {lgkm_counter, 8, 6}}},
};
constexpr WaitForm gfx11_forms[] = {
    {Op::s_waitcnt_vscnt, 1, {{store_counter, 0, 6}}},
    {Op::s_waitcnt, 1, {{export_counter, 0, 3}, {lgkm_counter, 4, 6}, {vector_counter, 10, 6}}},
};
constexpr WaitForm gfx12_forms[] = {
    {Op::s_wait_loadcnt_dscnt, 2, {{lgkm_counter, 0, 6}, {vector_counter, 8, 6}}},
    {Op::s_wait_storecnt_dscnt, 2, {{lgkm_counter, 0, 6}, {store_counter, 8, 6}}},
    {Op::s_wait_loadcnt, 1, {{vector_counter, 0, 6}}},
    {Op::s_wait_storecnt, 1, {{store_counter, 0, 6}}},
    {Op::s_wait_dscnt, 1, {{lgkm_counter, 0, 6}}},
    {Op::s_wait_expcnt, 1, {{export_counter, 0, 3}}},
    {Op::s_wait_samplecnt, 1, {{sample_counter, 0, 6}}},
    {Op::s_wait_kmcnt, 1, {{scalar_counter, 0, 5}}},
};

struct FamilyWaits {
    std::span<const WaitForm> forms;
    uint8_t limits[counter_count] = {};

    constexpr FamilyWaits(std::span<const WaitForm> forms) : forms(forms) {
        for (const WaitForm& form : forms)
            for (WaitField field : form.fields()) limits[field.counter] = static_cast<uint8_t>(field.limit());
    }
};

constexpr FamilyWaits family_waits[] = {{gfx9_forms}, {gfx10_forms}, {gfx11_forms}, {gfx12_forms}};
static_assert(std::size(family_waits) == static_cast<size_t>(Family::count));

const FamilyWaits& waits_of(const Target& target) {
    return family_waits[static_cast<size_t>(target.family)];
}

} // namespace

unsigned counter_limit(const Target& target, Counter counter) {
    return waits_of(target).limits[counter];
}

WaitInstrs::WaitInstrs(const Target& target, Wait wait) {
    for (const WaitForm& form : waits_of(target).forms) {
        uint32_t immediate = 0;
        unsigned awaited = 0;
        for (WaitField field : form.fields()) {
            immediate |= field.pack(wait.counts[field.counter]);
            awaited += wait.counts[field.counter] != Wait::any ? 1 : 0;
        }
        if (awaited < form.least_counters) continue;
        instrs[size++] = {form.op, static_cast<int32_t>(immediate)};
        for (WaitField field : form.fields()) wait.counts[field.counter] = Wait::any;
    }
}

Wait decode_wait(const Target& target, Op op, uint32_t immediate) {
    Wait wait;
    for (const WaitForm& form : waits_of(target).forms) {
        if (form.op != op) continue;
        for (WaitField field : form.fields())
            if (unsigned count = field.unpack(immediate); count != field.limit()) wait.limit(field.counter, count);
    }
    return wait;
}

} // namespace swell
