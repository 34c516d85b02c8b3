// From the CDNA3 ISA manual's tables "Required Software-inserted Wait States" and "VOP3P-Matrix Opcodes Required
// NOPs". Where LLVM waits longer than the manual asks, as before a carry is read, so do these.
#include "finalize/wait_state_rules.h"

#include "finalize/physical.h"
#include "support/bits.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace swell {
namespace {

enum Kind : uint32_t {
    salu = 1U << 0,
    valu = 1U << 1, // other than matrix instructions
    dot = 1U << 2,
    trans = 1U << 3,
    not_trans = 1U << 4,
    partial_write = 1U << 5, // puts its result in other than the low bits
    dpp = 1U << 6,
    lane_read = 1U << 7,
    lane_access = 1U << 8,
    div_fmas = 1U << 9,
    vector_memory = 1U << 10,
    lds = 1U << 11,
    wide_store = 1U << 12,
    reads_m0_early = 1U << 13,
    set_register = 1U << 14,
    get_register = 1U << 15,
    xdl = 1U << 16, // matrix instructions on narrow types
    sgemm = 1U << 17,
    small_dgemm = 1U << 18,
    large_dgemm = 1U << 19,

    memory = vector_memory | lds,
    dgemm = small_dgemm | large_dgemm,
    matrix = xdl | sgemm | dgemm,
};

// Some of an instruction's registers.
enum Part : uint8_t {
    always, // no registers: the rule holds whichever they are
    vector_results,
    scalar_results,
    sources,
    operands,
    lane_select,
    store_data,
    factors, // of a product: all sources but the addend
    addend,
    exec,
    vcc,
    m0,
};

enum Exception : uint8_t {
    none,
    same_opcode,
    accumulating, // the addend is exactly the result of a like instruction, and is forwarded
};

struct Rule {
    uint32_t first;
    Part first_part;
    uint32_t second;
    Part second_part;
    int8_t wait_states;
    bool plus_passes = false; // of the first instruction
    Exception unless = none;
};

constexpr bool plus_passes = true;
constexpr Rule rules[] = {
    {set_register, always, set_register | get_register, always, 2},
    {salu, scalar_results, reads_m0_early, m0, 1},
    {wide_store, store_data, valu | matrix, vector_results, 2},
    {wide_store, store_data, memory, vector_results, 1},

    {valu, scalar_results, valu, sources, 2},
    {valu, scalar_results, vector_memory, sources, 5},
    {valu, scalar_results, lane_access, lane_select, 4},
    {valu, scalar_results, div_fmas, vcc, 4},
    {valu, scalar_results, dpp | vector_memory, exec, 5},
    {valu, scalar_results, lane_read | lane_access | matrix, exec, 4},

    {valu, vector_results, dpp | matrix, sources, 2},
    {valu, vector_results, lane_read, sources, 1},
    {partial_write, vector_results, valu, operands, 1},
    {trans, vector_results, not_trans, sources, 1},
    {dot, vector_results, dot, factors, 3},
    {dot, vector_results, valu | matrix | memory, operands, 3, false, same_opcode},

    {xdl, vector_results, matrix, addend, 1, plus_passes, accumulating},
    {xdl, vector_results, matrix, factors, 3, plus_passes},
    {xdl, vector_results, valu | memory, operands, 3, plus_passes},
    {xdl, addend, valu | memory, vector_results, -1, plus_passes},
    {sgemm, vector_results, matrix, addend, 0, plus_passes, accumulating},
    {sgemm, vector_results, matrix, factors, 2, plus_passes},
    {sgemm, vector_results, valu | memory, operands, 2, plus_passes},
    {large_dgemm, vector_results, sgemm | dgemm, addend, 9, false, accumulating},
    {large_dgemm, vector_results, matrix, factors, 11},
    {large_dgemm, vector_results, valu | memory, operands, 11},
    {large_dgemm, vector_results, memory, sources, 18},
    {small_dgemm, vector_results, sgemm | dgemm, addend, 4},
    {small_dgemm, vector_results, matrix, factors, 6},
    {small_dgemm, vector_results, valu | memory, operands, 6},
    {small_dgemm, vector_results, memory, sources, 9},
};

// Sets of rules, as bit masks, by the kind of each instruction.
struct RuleIndex {
    uint32_t as_first[32] = {}, as_second[32] = {};
    uint32_t on_scalar_results = 0;
};
constexpr RuleIndex rule_index = [] {
    static_assert(std::size(rules) <= 32);
    RuleIndex index;
    for (unsigned rule = 0; rule < std::size(rules); ++rule) {
        for (unsigned kind = 0; kind < 32; ++kind) {
            index.as_first[kind] |= (rules[rule].first >> kind & 1) << rule;
            index.as_second[kind] |= (rules[rule].second >> kind & 1) << rule;
        }
        index.on_scalar_results |= uint32_t{rules[rule].first_part == scalar_results} << rule;
    }
    return index;
}();

uint32_t rules_for(uint32_t kinds, const uint32_t (&by_kind)[32]) {
    uint32_t found = 0;
    for (; kinds != 0; kinds &= kinds - 1) found |= by_kind[std::countr_zero(kinds)];
    return found;
}

unsigned wait_states_of(const Rule& rule, const Instr& first) {
    return rule.wait_states + (rule.plus_passes ? first.info().cycles : 0);
}

const Operand& addend_of(const Instr& instr) {
    return instr.use(instr.num_uses == 4 && instr.info().has(trait::matrix) ? 3 : 2);
}

const Operand& store_data_of(const Instr& instr) {
    return instr.use(instr.info().format >= Format::mubuf ? 0 : 1);
}

// Whether `test` holds for any operand in the part.
template <typename Test>
bool any_in(const Instr& instr, Part part, Test test) {
    auto any_of = [&](std::span<const Operand> list) { return std::ranges::any_of(list, test); };
    switch (part) {
    case always: return true;
    case vector_results:
    case scalar_results:
        return std::ranges::any_of(instr.defs(), [&](const Operand& def) {
            return is_scalar_reg(def.reg) == (part == scalar_results) && test(def);
        });
    case sources: return any_of(instr.uses());
    case operands: return any_of(instr.uses()) || any_of(instr.defs());
    case lane_select: return test(instr.use(1));
    case store_data: return test(store_data_of(instr));
    case factors: return any_of(instr.uses().first(&addend_of(instr) - instr.uses().data()));
    case addend: return test(addend_of(instr));
    case exec: return test(Operand::physical(reg::exec, 2));
    case vcc: return test(Operand::physical(reg::vcc, 2));
    case m0: return test(Operand::physical(reg::m0));
    }
    return false;
}

unsigned apply_rule(const Rule& rule, const Instr& first, const Instr& second) {
    bool is_dependent = any_in(first, rule.first_part, [&](const Operand& a) {
        return any_in(second, rule.second_part, [&](const Operand& b) { return overlap(a, b); });
    });
    if (!is_dependent || (rule.unless == same_opcode && first.op == second.op)) return 0;
    unsigned passes = first.info().cycles;
    if (rule.unless == accumulating && passes == second.info().cycles && addend_of(second).same_source(first.def()))
        return passes == 2 ? 2 : 0;
    return wait_states_of(rule, first);
}

uint32_t matrix_kind(const OpInfo& info) {
    if (info.defs[0].type == Type::f64) return info.defs[0].dwords > 2 ? large_dgemm : small_dgemm;
    return info.defs[0].type == Type::f32 && info.uses[0].dwords == 1 ? sgemm : xdl;
}

uint32_t valu_kinds(const Instr& instr) {
    const OpInfo& info = instr.info();
    if (info.has(trait::matrix)) return matrix_kind(info);
    uint32_t kinds = valu | (info.has(trait::transcendental) ? trans : not_trans);
    if (instr.op >= Op::v_dot2_f32_f16 && instr.op <= Op::v_dot8c_i32_i4) kinds |= dot;
    if (instr.has(flag::dpp)) kinds |= dpp;
    if (instr.num_defs != 0 && (instr.def().select != SdwaSelect::dword || (instr.def().mods & mod::high) != 0))
        kinds |= partial_write;
    switch (instr.op) {
    case Op::v_readfirstlane_b32: return kinds | lane_read;
    case Op::v_readlane_b32: return kinds | lane_read | lane_access;
    case Op::v_writelane_b32: return kinds | lane_access;
    case Op::v_div_fmas_f32:
    case Op::v_div_fmas_f64: return kinds | div_fmas;
    case Op::v_fma_mixhi_f16:
    case Op::v_cvt_sr_fp8_f32:
    case Op::v_cvt_sr_bf8_f32: return kinds | partial_write;
    default: return kinds;
    }
}

uint32_t vector_memory_kinds(const Instr& instr) {
    if (loads_into_lds(instr)) return vector_memory | reads_m0_early;
    if (!instr.info().has(trait::stores) || store_data_of(instr).size <= 2) return vector_memory;
    bool has_offset_register = instr.info().format >= Format::mubuf && instr.use(3).is_reg();
    return has_offset_register ? vector_memory : vector_memory | wide_store;
}

// Assembly may hold any vector instruction. Those that need longer than others are the author's to look after.
uint32_t assembly_kinds(const std::string& text) {
    uint32_t kinds = valu | trans | not_trans | partial_write | vector_memory | lane_read | reads_m0_early;
    for (const char* control : {"row_", "quad_perm", "wave_"})
        if (text.find(control) != std::string::npos) kinds |= dpp;
    return text.empty() ? 0 : kinds;
}

uint32_t kinds_of(const Function& fn, const Instr& instr) {
    const OpInfo& info = instr.info();
    if (info.is_valu()) return valu_kinds(instr);
    if (info.is_vector_memory()) return vector_memory_kinds(instr);
    if (info.format == Format::ds) return lds;
    switch (instr.op) {
    case Op::inline_asm: return assembly_kinds(fn.inline_asm[instr.aux].text);
    case Op::s_setreg_b32:
    case Op::s_setreg_imm32_b32: return set_register;
    case Op::s_getreg_b32: return get_register;
    case Op::s_sendmsg:
    case Op::s_sendmsghalt:
    case Op::s_ttracedata:
    case Op::s_movrels_b32:
    case Op::s_movreld_b32: return reads_m0_early;
    default: return instr.num_defs != 0 && instr.def().reg == reg::m0 ? uint32_t{salu} : 0;
    }
}

Format clause_format(const OpInfo& info) {
    return info.is_vector_memory() ? Format::global : info.format == Format::smem ? Format::smem : Format::generic;
}

uint64_t register_bits(const Operand& operand) {
    return operand.is_reg() ? std::rotl(low_bits(operand.size), operand.reg % 64) : 0;
}

} // namespace

RuleSubject classify(const Function& fn, const Instr& instr) {
    RuleSubject subject = {&instr, kinds_of(fn, instr)};
    if (subject.kinds == 0) return subject;
    bool has_scalar_result = false;
    for (const Operand& def : instr.defs()) {
        subject.first_registers |= register_bits(def);
        has_scalar_result |= is_scalar_reg(def.reg);
    }
    subject.second_registers = subject.first_registers;
    for (const Operand& use : instr.uses()) subject.second_registers |= register_bits(use);
    if ((subject.kinds & (wide_store | xdl)) != 0) subject.first_registers = subject.second_registers;
    // Some rules are about registers that the second instruction does not name, or about none.
    if (has_scalar_result || (subject.kinds & set_register) != 0) subject.first_registers = UINT64_MAX;
    subject.second_registers |= subject.second_registers == 0 ? 1 : 0;

    uint32_t candidates =
        rules_for(subject.kinds, rule_index.as_first) & (has_scalar_result ? ~0U : ~rule_index.on_scalar_results);
    for (; candidates != 0; candidates &= candidates - 1)
        subject.reach = std::max<uint8_t>(subject.reach, wait_states_of(rules[std::countr_zero(candidates)], instr));
    return subject;
}

unsigned wait_states_between(const RuleSubject& first, const RuleSubject& second) {
    if ((first.first_registers & second.second_registers) == 0) return 0;
    unsigned most = 0;
    uint32_t candidates = rules_for(first.kinds, rule_index.as_first) & rules_for(second.kinds, rule_index.as_second);
    for (; candidates != 0; candidates &= candidates - 1)
        most = std::max(most, apply_rule(rules[std::countr_zero(candidates)], *first.instr, *second.instr));
    return most;
}

unsigned RecentInstrs::shortfall(const RuleSubject& next) const {
    // The code on the other side of a call or return may be anything, and starts one wait state later.
    bool leaves = leaves_function(*next.instr);
    unsigned most = owed;
    for (const Entry& entry : entries) {
        unsigned needed = leaves ? entry.subject.reach - 1 : wait_states_between(entry.subject, next);
        if (needed > entry.age) most = std::max(most, needed - entry.age);
    }
    return most;
}

void RecentInstrs::pass(unsigned wait_states) {
    owed -= std::min(owed, wait_states);
    auto kept = entries.begin();
    for (Entry& entry : entries)
        if ((entry.age += wait_states) < entry.subject.reach) *kept++ = entry;
    entries.erase(kept, entries.end());
}

void RecentInstrs::issue(const RuleSubject& subject) {
    const Instr& instr = *subject.instr;
    if (instr.op == Op::s_nop) return pass((instr.offset & 15) + 1);
    if (instr.op == Op::symbol_address) return pass(3);
    if (instr.info().is_machine()) pass(1);
    if (subject.reach != 0) entries.push_back({subject});
}

bool RecentInstrs::merge(const RecentInstrs& other) {
    unsigned owed_before = owed;
    owed = std::max(owed, other.owed);
    bool changed = false;
    for (const Entry& entry : other.entries) {
        auto own = std::ranges::find(entries, entry.subject.instr, [](const Entry& e) { return e.subject.instr; });
        if (own != entries.end() && own->age <= entry.age) continue;
        if (own == entries.end() && entries.size() >= most_merged_entries) {
            owed = std::max(owed, entry.subject.reach - entry.age);
            continue;
        }
        (own == entries.end() ? entries.emplace_back() : *own) = entry;
        changed = true;
    }
    return changed || owed != owed_before;
}

bool ReplayedClause::must_end_before(const Instr& instr) const {
    if (format == Format::generic || clause_format(instr.info()) != format || written.empty()) return false;
    ReplayedClause longer = *this;
    longer.add(instr, false);
    return instr.info().has(trait::stores) || !(longer.read & longer.written).empty();
}

void ReplayedClause::add(const Instr& instr, bool follows_gap) {
    if (fn.target.xnack != TargetSetting::any && fn.target.xnack != TargetSetting::on) return;
    if (!instr.info().is_machine() && instr.op != Op::symbol_address) return;
    Format previous = std::exchange(format, clause_format(instr.info()));
    if (format == Format::generic) return;
    if (follows_gap || format != previous) read = written = {};
    for_each_read(fn, instr, [&](Reg first, unsigned size) { read.insert(first, size); });
    for_each_write(fn, instr, [&](Reg first, unsigned size) { written.insert(first, size); });
}

} // namespace swell
