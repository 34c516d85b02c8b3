#include "opt/byte_sources.h"

namespace swell {
namespace {

constexpr unsigned max_depth = 6;

// Where one step back finds a byte: in which source, and where in it.
struct Step {
    unsigned source = 0;
    unsigned byte = 0;
};

uint8_t byte_of(uint64_t bits, unsigned byte) {
    return static_cast<uint8_t>(bits >> (8 * byte));
}

bool is_merge(Op op) {
    return op == Op::bit_or || op == Op::bit_xor || op == Op::pack16 || op == Op::fshr || op == Op::v_perm_b32;
}

class Tracer {
public:
    Tracer(const Rewriter& rw, Reach reach) : rw(rw), reach(reach) {}

    ByteShuffle trace(const Instr& root) {
        ByteShuffle shuffle;
        for (unsigned byte = 0; byte < 4; ++byte) shuffle.bytes[byte] = trace_byte(root, byte);
        // A permute stands for at least two.
        for (unsigned i = 0; i < passed_count; ++i) shuffle.instructions += passed[i]->op == Op::v_perm_b32 ? 2 : 1;
        return shuffle;
    }

private:
    bool is_zero(const Operand& operand, unsigned byte) const { return byte_of(rw.known(operand).zeros, byte) == 0xff; }

    static bool is_whole_bytes(const Operand& count) { return count.is_constant() && count.bits % 8 == 0; }

    bool step_back(const Instr& instr, unsigned byte, Step& step) const {
        if (instr.type != Type::i32 && instr.op != Op::pack16) return false;
        auto found = [&](unsigned source, unsigned position) {
            step = {source, position};
            return position < 4 && instr.use(source).is_value();
        };
        auto count = [&](unsigned source) { return static_cast<unsigned>(instr.use(source).bits % 32 / 8); };
        switch (instr.op) {
        case Op::bit_or:
        case Op::bit_xor:
            return is_zero(instr.use(1), byte) ? found(0, byte) : is_zero(instr.use(0), byte) && found(1, byte);
        case Op::bit_and: return byte_of(rw.known(instr.use(1)).ones, byte) == 0xff && found(0, byte);
        case Op::shl: return is_whole_bytes(instr.use(1)) && found(0, byte - count(1));
        case Op::lshr:
        case Op::ashr: return is_whole_bytes(instr.use(1)) && found(0, byte + count(1));
        case Op::uextract:
        case Op::sextract:
            return is_whole_bytes(instr.use(1)) && 8 * (byte + 1) <= instr.use(2).bits && found(0, byte + count(1));
        case Op::fshr: return is_whole_bytes(instr.use(2)) && found(byte + count(2) < 4 ? 1 : 0, (byte + count(2)) % 4);
        case Op::v_perm_b32: {
            unsigned choice = byte_of(instr.use(2).bits, byte);
            return instr.use(2).is_constant() && choice < 8 && found(choice < 4 ? 1 : 0, choice % 4);
        }
        case Op::pack16: return found(byte / 2, byte % 2);
        case Op::byte_swap: return found(0, 3 - byte);
        default: return false;
        }
    }

    void count_passed(const Instr& instr) {
        for (unsigned i = 0; i < passed_count; ++i)
            if (passed[i] == &instr) return;
        passed[passed_count++] = &instr;
    }

    ByteSource trace_byte(const Instr& root, unsigned byte) {
        Operand current = root.def();
        if (is_zero(current, byte)) return {};
        bool is_only_for_root = true;
        const Instr* instr = &root;
        Step step;
        for (unsigned depth = 0; instr != nullptr && depth < max_depth && step_back(*instr, byte, step); ++depth) {
            if (is_only_for_root) count_passed(*instr);
            current = instr->use(step.source);
            byte = step.byte;
            is_only_for_root &= rw.has_one_use(current);
            instr = rw.def(current);
            if (reach == Reach::to_merges && instr != nullptr && is_merge(instr->op)) break;
        }
        return {current.value(), static_cast<uint8_t>(byte)};
    }

    const Rewriter& rw;
    Reach reach;
    const Instr* passed[4 * max_depth];
    unsigned passed_count = 0;
};

} // namespace

ByteShuffle trace_bytes(const Rewriter& rw, const Instr& instr, Reach reach) {
    return Tracer(rw, reach).trace(instr);
}

} // namespace swell
