// LLVM 22's conventions for callable functions, from the side of the caller and of the callee.

#include "import/importer.h"

namespace swell {
namespace {

constexpr Reg workitem_ids_register = vgpr(31), mask_result_register = sgpr(4);
constexpr unsigned first_input_sgpr = 4, input_sgpr_count = 12, argument_sgpr_end = 30;
constexpr unsigned c_result_vgprs = 32, gfx_result_vgprs = 136, first_callee_saved_vgpr = 40;
constexpr llvm::Align slot_alignment = llvm::Align::Constant<4>();

struct InputPlace {
    uint32_t inputs; // wanted if any of these is; the lowest holds the value
    Reg reg;
    Width width;
};
constexpr InputPlace input_places[] = {
    {input::dispatch_pointer, sgpr(4), Width::b64},
    {input::queue_pointer, sgpr(6), Width::b64},
    {input::implicit_arguments, sgpr(8), Width::b64},
    {input::dispatch_id, sgpr(10), Width::b64},
    {input::workgroup_id_x, sgpr(12), Width::b32},
    {input::workgroup_id_y, sgpr(13), Width::b32},
    {input::workgroup_id_z, sgpr(14), Width::b32},
    {input::lds_kernel_id, sgpr(15), Width::b32},
    {input::workitem_id_x | input::workitem_id_y | input::workitem_id_z, workitem_ids_register, Width::b32},
};

// A register, or if that is none, an offset from the caller's stack pointer.
struct Place {
    Reg reg = reg::none;
    uint32_t offset_bytes = 0;
};

enum class ResultKind : uint8_t { registers, mask, memory };

// Hands out the places of a function's arguments, in order.
class Assigner {
public:
    // The private convention differs in passing an i1 as a mask, and in using the SGPRs of inputs it is not given.
    Assigner(const Target& target, Convention kind, bool is_private, uint32_t inputs)
        : convention(kind), passes_masks(is_private && kind == Convention::c), mask_dwords(target.mask_dwords()),
          free_sgprs(RegSet::range(sgpr(0), argument_sgpr_end)) {
        if (kind == Convention::c && !is_private) {
            free_sgprs -= RegSet::range(sgpr(first_input_sgpr), input_sgpr_count);
            if (target.has_buffer_scratch) free_sgprs -= RegSet::range(sgpr(0), first_input_sgpr); // the descriptor
            return;
        }
        free_sgprs -= RegSet::range(sgpr(0), first_input_sgpr);
        for (const InputPlace& place : input_places)
            if ((inputs_in_registers(target, inputs) & place.inputs) != 0)
                free_sgprs -= RegSet::range(place.reg, bit_count(place.width) / 32);
    }

    ResultKind result_kind(const Importer& im, llvm::Type* type, bool is_inreg) const {
        // That convention has no SGPRs for results.
        if (is_inreg && convention == Convention::gfx) return ResultKind::memory;
        if (passes_masks && type->isIntegerTy(1)) return ResultKind::mask;
        unsigned count = register_count(im, type);
        if (count > (convention == Convention::c ? c_result_vgprs : gfx_result_vgprs)) return ResultKind::memory;
        if (count > first_callee_saved_vgpr) fail_unsupported("amdgpu_gfx results in callee-saved registers");
        return ResultKind::registers;
    }

    // The SGPRs for an argument that is passed as a mask, or none.
    Reg mask(const llvm::Type* type, bool wants_sgpr) {
        if (!passes_masks || !type->isIntegerTy(1) || wants_sgpr) return reg::none;
        for (Reg first : free_sgprs) {
            if (first % mask_dwords != 0 || !free_sgprs.contains(first + mask_dwords - 1)) continue;
            free_sgprs -= RegSet::range(first, mask_dwords);
            return first;
        }
        return reg::none;
    }

    Place dword(const llvm::Type* type = nullptr, bool wants_sgpr = false) {
        if (convention == Convention::gfx && type && type->isIntegerTy(1)) return stack(4, slot_alignment);
        if (Reg first = free_sgprs.first(); wants_sgpr && first != reg::none) {
            free_sgprs.erase(first);
            return {first};
        }
        bool has_vgpr = convention == Convention::c ? next_vgpr < workitem_ids_register
                                                    : !wants_sgpr && next_vgpr <= workitem_ids_register;
        return has_vgpr ? Place{next_vgpr++} : stack(4, slot_alignment);
    }

    Place stack(uint64_t bytes, llvm::Align alignment) {
        uint64_t offset = llvm::alignTo(stack_bytes, std::max(alignment, slot_alignment));
        stack_bytes = offset + llvm::alignTo(std::max<uint64_t>(bytes, 1), slot_alignment);
        if (stack_bytes > INT32_MAX) fail_invalid("the stack frame is too large");
        return {reg::none, static_cast<uint32_t>(offset)};
    }

    uint64_t stack_bytes = 0;

private:
    Convention convention;
    bool passes_masks;
    unsigned mask_dwords;
    RegSet free_sgprs;
    Reg next_vgpr = vgpr(0);
};

Assigner own_assigner(const Importer& im) {
    return {im.fn.target, im.fn.convention, im.facts.has_private_convention, im.facts.inputs};
}

ResultKind own_result_kind(const Importer& im) {
    return own_assigner(im).result_kind(im, im.source.getReturnType(),
                                        im.source.hasRetAttribute(llvm::Attribute::InReg));
}

llvm::Align byval_alignment(const Importer& im, llvm::AttributeSet attributes) {
    return im.layout.getValueOrABITypeAlignment(attributes.getAlignment(), attributes.getByValType());
}

class FunctionEntry {
public:
    explicit FunctionEntry(Importer& importer) : im(importer), assigner(own_assigner(im)) {}

    void run() {
        im.return_address = receive(Width::b64, reg::return_address);
        uint32_t inputs = inputs_in_registers(im.fn.target, im.facts.inputs);
        for (const InputPlace& place : input_places)
            if (im.fn.convention == Convention::c && (inputs & place.inputs) != 0)
                im.inputs[std::countr_zero(place.inputs)] = receive(place.width, place.reg);
        if (own_result_kind(im) == ResultKind::memory) im.result_address = receive(assigner.dword());
        for (const llvm::Argument& argument : im.source.args()) define_argument(argument);
        if (im.source.isVarArg()) {
            Operand low = receive(assigner.dword());
            im.variadic_arguments = im.e.pair(low, receive(assigner.dword()));
        }
        // The entry instruction could not be made until all its results were known.
        im.e.emit(Op::entry, registers, {});
        std::vector<Instr*>& code = *im.e.builder.out;
        std::rotate(code.begin(), code.end() - 1, code.end());
    }

private:
    Operand receive(Width width, Reg reg) {
        Operand value = im.fn.new_value(width);
        registers.push_back(value.fixed(reg));
        return value;
    }

    Operand receive(Place place) {
        if (place.reg != reg::none) return receive(Width::b32, place.reg);
        Pointer slot = scratch_pointer(frame_address(im, {4, 4, place.offset_bytes, true}), slot_alignment);
        slot.access.object = im.new_origin().object;
        return load_bytes(im, slot, 0, 4)[0];
    }

    void define_argument(const llvm::Argument& argument) {
        llvm::AttributeSet attributes = argument.getAttributes();
        llvm::Type* type = argument.getType();
        if (llvm::Type* copied = attributes.getByValType()) {
            uint32_t bytes = im.layout.getTypeAllocSize(copied);
            Place place = assigner.stack(bytes, byval_alignment(im, attributes));
            Number address{32, frame_address(im, {bytes, 4, place.offset_bytes, true})};
            address = cast_pointer(im, address, unsigned(AddressSpace::scratch), type->getPointerAddressSpace(), false);
            return im.define(&argument, address.value, im.new_origin());
        }
        bool wants_sgpr = argument.hasInRegAttr() || im.facts.is_uniform_parameter(argument.getArgNo());
        if (Reg mask = assigner.mask(type, wants_sgpr); mask != reg::none)
            return im.define(&argument, receive(Width::b1, mask));
        Parts dwords;
        for (unsigned i = register_count(im, type); i > 0; --i)
            dwords.push_back(receive(assigner.dword(type, wants_sgpr)));
        im.define(&argument, from_registers(im, type, dwords), argument.hasNoAliasAttr() ? im.new_origin() : Origin{});
    }

    Importer& im;
    Assigner assigner;
    Parts registers;
};

void emit_tail_call(Importer& im, Parts sources) {
    sources.push_back(im.return_address.fixed(reg::return_address));
    im.e.emit(Op::tail_call, {}, sources)->aux = static_cast<uint32_t>(im.fn.convention);
}

class CallSite {
public:
    CallSite(Importer& importer, const llvm::CallInst& instruction)
        : im(importer), e(im.e), call(instruction), callee(direct_callee(call)),
          convention(convention_of(call.getCallingConv())), inputs(inputs_of_call(im.module, call)),
          assigner(im.fn.target, convention, callee && im.module.facts_of(*callee).has_private_convention, inputs),
          result_kind(assigner.result_kind(im, call.getType(), call.hasRetAttr(llvm::Attribute::InReg))) {
        if (is_entry_point(convention) || (callee && is_entry_point(convention_of(callee->getCallingConv()))))
            fail_unsupported("a call of a kernel or a shader");
    }

    bool run(bool is_in_only_exit) {
        pass_arguments();
        const bool may_jump =
            call.isMustTailCall() || im.source.getFnAttribute("disable-tail-calls").getValueAsString() != "true";
        if (is_in_only_exit && callee && can_be_tail_call() && may_jump) {
            emit_tail_call(im, sources);
            return true;
        }
        if (call.isMustTailCall()) leave_if_all_lanes_agree();
        im.fn.frame.has_calls = true;
        emit_call();
        return false;
    }

private:
    void pass_arguments() {
        sources.push_back(callee ? Operand::of(im.module.symbol_of(*callee)) : im.scalar(call.getCalledOperand()));
        if (!callee && sources[0].width != Width::b64)
            fail_unsupported("a call through a pointer that is not 64 bits wide");
        for (const InputPlace& place : input_places) {
            Operand value = im.inputs[std::countr_zero(place.inputs)];
            if ((inputs & place.inputs) != 0 && !value.is_none()) sources.push_back(value.fixed(place.reg));
        }
        if (result_kind == ResultKind::memory) {
            result_address = allocate_in_frame(im, im.layout.getTypeAllocSize(call.getType()), slot_alignment.value());
            pass(result_address, assigner.dword());
        }
        unsigned fixed_count = call.getFunctionType()->getNumParams();
        for (unsigned i = 0; i < fixed_count; ++i) pass_argument(i);
        if (call.getFunctionType()->isVarArg()) pass_variadic_arguments(fixed_count);
    }

    Pointer outgoing(Place place) {
        if (stack.is_none()) stack = stack_pointer(im);
        return scratch_pointer(e.add(stack, imm(place.offset_bytes), flag::in_bounds | flag::no_unsigned_wrap),
                               slot_alignment);
    }

    void pass(Operand value, Place place) {
        if (value.is_undef()) return;
        if (place.reg == reg::none) return store_bytes(im, outgoing(place), 0, 4, value);
        if (is_sgpr(place.reg)) value = e.read_first_lane(value);
        sources.push_back(value.fixed(place.reg));
    }

    void pass_argument(unsigned index) {
        const llvm::Value* value = call.getArgOperand(index);
        llvm::AttributeSet attributes = call.getParamAttributes(index);
        bool wants_sgpr = call.paramHasAttr(index, llvm::Attribute::InReg) ||
                          (callee && im.module.facts_of(*callee).is_uniform_parameter(index));
        if (llvm::Type* copied = attributes.getByValType()) {
            uint64_t bytes = im.layout.getTypeAllocSize(copied);
            llvm::Align alignment = byval_alignment(im, attributes);
            Pointer slot = outgoing(assigner.stack(bytes, alignment));
            return copy_bytes(im, slot, pointer_to(im, value, alignment), imm(bytes));
        }
        if (Reg mask = assigner.mask(value->getType(), wants_sgpr); mask != reg::none)
            return sources.push_back(im.scalar(value).fixed(mask));
        for (Operand dword : to_registers(im, value, attributes))
            pass(dword, assigner.dword(value->getType(), wants_sgpr));
    }

    // They are packed at dword alignment in the caller's frame, and their flat address is one more argument.
    void pass_variadic_arguments(unsigned first) {
        auto pointee = [&](unsigned i) {
            return call.isByValArgument(i) ? call.getParamByValType(i) : call.getParamByRefType(i);
        };
        llvm::SmallVector<uint64_t> offsets = {0};
        for (unsigned i = first; i < call.arg_size(); ++i) {
            llvm::Type* type = pointee(i) ? pointee(i) : call.getArgOperand(i)->getType();
            offsets.push_back(llvm::alignTo(offsets.back() + im.layout.getTypeAllocSize(type), slot_alignment));
        }
        Operand list = allocate_in_frame(im, offsets.back(), slot_alignment.value());
        for (unsigned i = first; i < call.arg_size(); ++i) {
            Pointer slot = scratch_pointer(e.add(list, imm(offsets[i - first]), flag::in_bounds), slot_alignment);
            if (llvm::Type* type = pointee(i))
                copy_bytes(im, slot, pointer_to(im, call.getArgOperand(i), {}), imm(im.layout.getTypeAllocSize(type)));
            else
                store_value(im, slot, call.getArgOperand(i));
        }
        pass(list, assigner.dword());
        pass(im.aperture(AddressSpace::scratch), assigner.dword());
    }

    bool can_be_tail_call() const {
        const auto* ret = llvm::dyn_cast<llvm::ReturnInst>(call.getNextNode());
        if (!ret || !call.isTailCall() || convention != Convention::c || im.fn.convention != convention) return false;
        if (assigner.stack_bytes != 0 || call.getFunctionType()->isVarArg() || result_kind == ResultKind::memory)
            return false;
        if (!ret->getReturnValue()) return true;
        auto extends_alike = [&](llvm::Attribute::AttrKind kind) {
            return !im.source.hasRetAttribute(kind) || call.hasRetAttr(kind);
        };
        return ret->getReturnValue() == &call && own_result_kind(im) == result_kind &&
               extends_alike(llvm::Attribute::ZExt) && extends_alike(llvm::Attribute::SExt);
    }

    // The wave can jump away only with all the lanes that entered the function. Otherwise it makes an ordinary
    // call, which has fewer lanes, so the stack grows at most once for each.
    void leave_if_all_lanes_agree() {
        if (!can_be_tail_call()) fail_unsupported("a musttail call that is amdgpu_gfx or uses the stack");
        Parts exit = sources;
        if (callee) exit[0] = im.scalar(call.getCalledOperand());
        Operand agrees = callee ? imm_bool(true) : e.icmp(Predicate::eq, exit[0], e.read_first_lane(exit[0]));
        BlockId jumps = e.new_block(), calls = e.new_block();
        e.branch(e.icmp(Predicate::eq, e.ballot(agrees), im.entering_lanes), jumps, calls);
        e.continue_in(jumps);
        im.exits.emplace_back(jumps, exit);
        e.continue_in(calls);
    }

    void emit_call() {
        Parts values, registers;
        if (result_kind == ResultKind::mask) values.push_back(im.fn.new_value(Width::b1));
        if (result_kind == ResultKind::registers)
            for (unsigned i = register_count(im, call.getType()); i > 0; --i)
                values.push_back(im.fn.new_value(Width::b32));
        for (const Operand& value : values)
            registers.push_back(
                value.fixed(result_kind == ResultKind::mask ? mask_result_register : vgpr(registers.size())));
        e.emit(Op::call, registers, sources)->aux = static_cast<uint32_t>(convention);
        if (result_kind == ResultKind::memory)
            im.define(&call, load_value(im, scratch_pointer(result_address, slot_alignment), call.getType()));
        else
            im.define(&call, result_kind == ResultKind::mask ? values : from_registers(im, call.getType(), values));
    }

    Importer& im;
    Emitter& e;
    const llvm::CallInst& call;
    const llvm::Function* callee;
    Convention convention;
    uint32_t inputs;
    Assigner assigner;
    ResultKind result_kind;
    Parts sources;
    Operand stack, result_address;
};

// Only 16-bit lanes share a register.
bool shares_registers(const Shape& shape) {
    return shape.is_packed() && shape.bits == 16;
}

} // namespace

unsigned register_count(const Shape& shape) {
    return shares_registers(shape) ? shape.dwords() : shape.lanes * divide_up(shape.bits, 32);
}

unsigned register_count(const Importer& im, llvm::Type* type) {
    unsigned count = 0;
    for (const Leaf& leaf : im.leaves(type)) count += register_count(leaf.shape);
    return count;
}

Parts to_registers(Importer& im, const llvm::Value* value, llvm::AttributeSet attributes) {
    bool is_signed = attributes.hasAttribute(llvm::Attribute::SExt);
    bool extends = is_signed || attributes.hasAttribute(llvm::Attribute::ZExt);
    PartsRef parts = im.parts(value);
    Parts registers;
    for (const auto& [shape, offset] : im.leaves(value->getType())) {
        PartsRef own = parts.take_front(shape.part_count());
        parts = parts.drop_front(own.size());
        if (shares_registers(shape)) registers.append(own.begin(), own.end());
        for (unsigned lane = 0; lane < shape.lanes && !shares_registers(shape); ++lane) {
            Number number = im.lane(shape, own, lane);
            if (extends) number = im.integers.resize(number, align_up(shape.bits, 32), is_signed);
            for (unsigned i = 0; i * 32 < shape.bits; ++i) registers.push_back(im.integers.dword(number, i));
        }
    }
    return registers;
}

Parts from_registers(Importer& im, llvm::Type* type, PartsRef registers) {
    Parts parts;
    for (const auto& [shape, offset] : im.leaves(type)) {
        PartsRef own = registers.take_front(register_count(shape));
        registers = registers.drop_front(own.size());
        if (shares_registers(shape)) {
            parts.append(own.begin(), own.end());
            continue;
        }
        Parts lanes;
        for (size_t first = 0, count = own.size() / shape.lanes; first < own.size(); first += count) {
            Number number = im.integers.from_dwords(shape.bits, {&own[first], count});
            lanes.append(number.parts().begin(), number.parts().end());
        }
        parts.append(im.pack(shape, lanes));
    }
    return parts;
}

void enter_function(Importer& im) {
    FunctionEntry(im).run();
    if (im.facts.has_required_tail_calls) im.entering_lanes = im.e.ballot(imm_bool(true));
}

void return_from_function(Importer& im, const llvm::Value* result) {
    Parts sources = {im.return_address.fixed(reg::return_address)};
    ResultKind kind = own_result_kind(im);
    if (kind == ResultKind::memory) {
        store_value(im, scratch_pointer(im.result_address, slot_alignment), result);
    } else if (kind == ResultKind::mask) {
        sources.push_back(im.scalar(result).fixed(mask_result_register));
    } else if (result) {
        for (Operand dword : to_registers(im, result, im.source.getAttributes().getRetAttrs()))
            sources.push_back(dword.fixed(vgpr(sources.size() - 1)));
    }
    if (im.facts.has_required_tail_calls)
        im.exits.emplace_back(im.e.current_block(), sources);
    else
        im.e.builder.emit(Op::ret, {}, sources);
}

void join_exits(Importer& im) {
    Emitter& e = im.e;
    BlockId exit = e.new_block();
    RegSet registers;
    for (auto& [block, sources] : im.exits) {
        e.continue_in(block);
        e.jump(exit);
        for (const Operand& source : PartsRef(sources).drop_front()) registers.insert(source.reg);
    }
    e.continue_in(exit);
    auto join = [&](auto source_in) {
        Parts incoming;
        for (const auto& [block, sources] : im.exits) incoming.push_back(source_in(sources).fixed(reg::none));
        Width width = std::ranges::max(incoming, {}, [](const Operand& each) { return each.width; }).width;
        for (Operand& each : incoming) each.width = width;
        Operand result = im.fn.new_value(width);
        e.builder.emit(Op::phi, std::span(&result, 1), incoming);
        return result;
    };
    Parts joined = {join([](PartsRef sources) { return sources[0]; })};
    for (Reg reg : registers) {
        joined.push_back(join([&](PartsRef sources) {
                             const Operand* found =
                                 llvm::find_if(sources, [&](const Operand& source) { return source.reg == reg; });
                             return found != sources.end() ? *found : Operand::undef();
                         }).fixed(reg));
    }
    for (Operand& source : joined)
        if (!is_vgpr(source.reg)) source = e.read_first_lane(source.part(0)).fixed(source.reg);
    emit_tail_call(im, joined);
}

bool import_call(Importer& im, const llvm::CallInst& call, bool is_in_only_exit) {
    return CallSite(im, call).run(is_in_only_exit);
}

} // namespace swell
