// Loads and stores of the lanes of a vector that a mask picks, each under its own branch.

#include "import/importer.h"

namespace swell {
namespace {

// The operands are: the data of a store, one pointer or one for each lane, the mask, and a load's other lanes.
template <typename Access, typename Skip>
Emitter::Values access_lane(Importer& im, const llvm::CallInst& call, const Shape& shape, unsigned lane, Access access,
                            Skip skip) {
    if (shape.bits % 8 != 0) refuse_intrinsic(call);
    unsigned position = call.getType()->isVoidTy() ? 1 : 0;
    const llvm::Value* address = call.getArgOperand(position);
    Pointer pointer = pointer_to(im, address, call.getParamAlign(position).valueOrOne(), false, lane);
    uint32_t offset = address->getType()->isVectorTy() ? 0 : lane * shape.bits / 8;
    return im.e.choose(
        im.lane(call.getArgOperand(position + 1), lane).value, [&] { return access(pointer, offset); }, skip);
}

void import_masked_load(Importer& im, const llvm::CallInst& call) {
    Shape shape = shape_of(&call), element{1, shape.bits};
    im.define_lanes(&call, [&](unsigned lane) {
        Number other = im.lane(call.getArgOperand(2), lane);
        auto load = [&](const Pointer& pointer, uint32_t offset) {
            Parts parts = im.from_dwords(element, load_bytes(im, pointer, offset, shape.bits / 8));
            return Emitter::Values(parts.begin(), parts.end());
        };
        auto skip = [&] { return Emitter::Values(other.parts().begin(), other.parts().end()); };
        return Number::from_parts(shape.bits, access_lane(im, call, shape, lane, load, skip));
    });
}

void import_masked_store(Importer& im, const llvm::CallInst& call) {
    Shape shape = shape_of(call.getArgOperand(0));
    for (unsigned lane = 0; lane < shape.lanes; ++lane) {
        Number data = im.lane(call.getArgOperand(0), lane);
        auto store = [&](const Pointer& pointer, uint32_t offset) {
            Parts dwords = im.to_dwords({1, shape.bits}, PartsRef(data.parts().data(), data.parts().size()));
            store_bytes(im, pointer, offset, shape.bits / 8, dwords);
            return Emitter::Values{};
        };
        access_lane(im, call, shape, lane, store, [] { return Emitter::Values{}; });
    }
}

} // namespace

bool import_masked_access(Importer& im, const llvm::CallInst& call) {
    switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::masked_load:
    case llvm::Intrinsic::masked_gather: import_masked_load(im, call); return true;
    case llvm::Intrinsic::masked_store:
    case llvm::Intrinsic::masked_scatter: import_masked_store(im, call); return true;
    default: return false;
    }
}

} // namespace swell
