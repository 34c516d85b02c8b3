// Loads and stores of the lanes of a vector that a mask picks, each under its own branch.

#include "lower/lowerer.h"

namespace swell {
namespace {

// The operands are: the data of a store, one pointer or one for each lane, the mask, and a load's other lanes.
template <typename Access, typename Skip>
GenericBuilder::Values access_lane(Lowerer& lw, Ref call, const Shape& shape, unsigned lane, Access access, Skip skip) {
    if (shape.bits % 8 != 0) refuse_intrinsic(call);
    unsigned position = call.type()->is_void() ? 1 : 0;
    Ref address = call.operand(position);
    Pointer pointer = pointer_to(lw, address, alignment_in(call.argument_attributes(position)), false, lane);
    uint32_t offset = address.type()->is_vector() ? 0 : lane * shape.bits / 8;
    return lw.e.choose(lw.lane(call.operand(position + 1), lane).value, [&] { return access(pointer, offset); }, skip);
}

void lower_masked_load(Lowerer& lw, Ref call) {
    Shape shape = shape_of(call), element{1, shape.bits};
    lw.define_lanes(call, [&](unsigned lane) {
        Number other = lw.lane(call.operand(2), lane);
        auto load = [&](const Pointer& pointer, uint32_t offset) {
            Parts parts = lw.from_dwords(element, load_bytes(lw, pointer, offset, shape.bits / 8));
            return GenericBuilder::Values(parts.begin(), parts.end());
        };
        auto skip = [&] { return GenericBuilder::Values(other.parts().begin(), other.parts().end()); };
        return Number::from_parts(shape.bits, access_lane(lw, call, shape, lane, load, skip));
    });
}

void lower_masked_store(Lowerer& lw, Ref call) {
    Shape shape = shape_of(call.operand(0));
    for (unsigned lane = 0; lane < shape.lanes; ++lane) {
        Number data = lw.lane(call.operand(0), lane);
        auto store = [&](const Pointer& pointer, uint32_t offset) {
            Parts dwords = lw.to_dwords({1, shape.bits}, PartsRef(data.parts().data(), data.parts().size()));
            store_bytes(lw, pointer, offset, shape.bits / 8, dwords);
            return GenericBuilder::Values{};
        };
        access_lane(lw, call, shape, lane, store, [] { return GenericBuilder::Values{}; });
    }
}

} // namespace

bool lower_masked_access(Lowerer& lw, Ref call) {
    switch (call.intrinsic()) {
    case Intrinsic::masked_load:
    case Intrinsic::masked_gather: lower_masked_load(lw, call); return true;
    case Intrinsic::masked_store:
    case Intrinsic::masked_scatter: lower_masked_store(lw, call); return true;
    default: return false;
    }
}

} // namespace swell
