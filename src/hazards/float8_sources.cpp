// The plain form of a conversion from the first byte becomes the SDWA form.
#include "finalize/physical.h"
#include "hazards/passes.h"
#include "target/op_groups.h"

namespace swell {

void select_float8_bytes(Function& fn) {
    if (!fn.may_have({Op::v_cvt_f32_fp8, Op::v_cvt_f32_bf8})) return;
    std::vector<Insertion> list;
    for (Block& block : fn.blocks) {
        list.clear();
        for (uint32_t i = 0; i < block.instrs.size(); ++i) {
            Instr& instr = *block.instrs[i];
            if (!unpacks_float8(instr.op) || instr.def().size != 1 || instr.has(flag::sdwa)) continue;
            // That form has no room for a literal.
            if (instr.use(0).is_constant()) {
                const Operand result = instr.def().part(0);
                list.push_back({.position = i, .whole = fn.create(Op::v_mov_b32, {&result, 1}, instr.uses())});
                instr.use(0) = result;
            }
            instr.flags |= flag::sdwa;
            instr.use(0).select = SdwaSelect::byte0;
        }
        insert_all(fn, block, list);
    }
}

} // namespace swell
