#include "ir/dead_code.h"
#include "opt/folds.h"
#include "opt/offset_splitter.h"
#include "opt/passes.h"

namespace swell {

void simplify(Function& fn) {
    Rewriter rw(fn);
    OffsetSplitter splitter(rw);
    rw.sweep([&](Instr& instr) {
        if (instr.op == Op::load || instr.op == Op::store || instr.op == Op::atomic) splitter.rewrite_access(instr);
        Operand replacement = fold(rw, instr);
        if (replacement.is_none()) splitter.note_constants(instr);
        return replacement;
    });
    remove_dead_code(fn);
}

} // namespace swell
