// How LLVM's values and constants map to operands.

#include "import/importer.h"

#include <llvm/Support/raw_ostream.h>

namespace swell {
namespace {

constexpr unsigned max_value_bits = 1 << 20, max_number_bits = 1 << 12, max_leaves = 1 << 16;
constexpr unsigned max_expression_depth = 200, max_origin_steps = 8;

[[noreturn]] void refuse_type(const llvm::Type* type) {
    std::string name;
    llvm::raw_string_ostream(name) << *type;
    fail_unsupported("values of type " + name.substr(0, 200));
}

unsigned pointer_bits(unsigned space) {
    constexpr unsigned bits[] = {64, 64, 32, 32, 64, 32, 32, 160, 128, 192};
    return space < std::size(bits) ? bits[space] : 64;
}

Number number_from(const llvm::APInt& value) {
    unsigned bits = value.getBitWidth();
    if (bits <= 64) return {bits, Operand::constant(value.getZExtValue(), Number::part_width(bits))};
    Number result{bits};
    for (unsigned i = 0; i < value.getNumWords(); ++i) result.limbs.push_back(imm64(value.getRawData()[i]));
    return result;
}

Number undefined_number(unsigned bits) {
    Operand part = Operand::undef(Number::part_width(bits));
    return bits > 64 ? Number{bits, {}, std::vector(Number::part_count(bits), part)} : Number{bits, part};
}

bool is_used_in_another_block(const llvm::Value* value) {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    return !instruction || llvm::any_of(value->users(), [&](const llvm::User* user) {
        return llvm::isa<llvm::PHINode>(user) ||
               llvm::cast<llvm::Instruction>(user)->getParent() != instruction->getParent();
    });
}

// What a pointer was stepped from, a few steps back.
const llvm::Value* strip_steps(const llvm::Value* pointer) {
    for (unsigned i = 0; i < max_origin_steps && llvm::isa<llvm::GEPOperator>(pointer); ++i)
        pointer = llvm::cast<llvm::GEPOperator>(pointer)->getPointerOperand();
    return pointer;
}

} // namespace

Shape shape_of(const llvm::Type* type) {
    switch (type->getTypeID()) {
    case llvm::Type::HalfTyID: return {1, 16, Type::f16};
    case llvm::Type::BFloatTyID: return {1, 16, Type::bf16};
    case llvm::Type::FloatTyID: return {1, 32, Type::f32};
    case llvm::Type::DoubleTyID: return {1, 64, Type::f64};
    case llvm::Type::PointerTyID: return {1, pointer_bits(type->getPointerAddressSpace())};
    case llvm::Type::IntegerTyID:
        if (type->getIntegerBitWidth() > max_number_bits) break;
        return {1, type->getIntegerBitWidth()};
    case llvm::Type::FixedVectorTyID: {
        Shape shape = shape_of(type->getScalarType());
        shape.lanes = llvm::cast<llvm::FixedVectorType>(type)->getNumElements();
        if (uint64_t{shape.lanes} * shape.bits > max_value_bits) break;
        return shape;
    }
    default: break;
    }
    refuse_type(type);
}

Importer::Importer(ModuleFacts& facts, const llvm::Function& function, Definition& definition)
    : module(facts), source(function), facts(facts.facts_of(function)), layout(facts.layout), fn(*definition.function),
      kernel(definition.kernel), e(fn), integers(e), entries(this->facts.instruction_count + function.arg_size()) {
    fn.values.reserve(2 * (this->facts.instruction_count + function.arg_size()));
}

Leaves Importer::leaves(llvm::Type* type) const {
    if (type->isVoidTy()) return {};
    if (!type->isAggregateType()) return {{shape_of(type), 0}};
    if (type->isScalableTy() || layout.getTypeAllocSize(type) > max_leaves) refuse_type(type);
    Leaves result;
    llvm::SmallVector<std::pair<llvm::Type*, uint32_t>> pending = {{type, 0}};
    while (!pending.empty()) {
        auto [next, offset] = pending.pop_back_val();
        if (layout.getTypeAllocSize(next) == 0) continue;
        if (auto* record = llvm::dyn_cast<llvm::StructType>(next)) {
            const llvm::StructLayout* members = layout.getStructLayout(record);
            for (unsigned i = record->getNumElements(); i-- > 0;)
                pending.emplace_back(record->getElementType(i), offset + members->getElementOffset(i));
        } else if (auto* array = llvm::dyn_cast<llvm::ArrayType>(next)) {
            uint64_t stride = layout.getTypeAllocSize(array->getElementType());
            for (uint64_t i = array->getNumElements(); i-- > 0;)
                pending.emplace_back(array->getElementType(), offset + i * stride);
        } else {
            result.push_back({shape_of(next), offset});
        }
    }
    return result;
}

const Operand* Importer::keep(PartsRef parts) {
    auto* copy = static_cast<Operand*>(storage.allocate(parts.size() * sizeof(Operand)));
    std::uninitialized_copy(parts.begin(), parts.end(), copy);
    return copy;
}

void Importer::define(const llvm::Value* value, PartsRef parts, Origin origin) {
    entries[value] = {keep(parts), nullptr, static_cast<uint32_t>(parts.size()), origin};
}

void Importer::define(const llvm::Value* value, const Operand& part, Origin origin) {
    entries[value] = {new (storage.allocate(sizeof part)) Operand(part), nullptr, 1, origin};
}

void Importer::define(const llvm::Value* value, const Number& number) {
    if (!number.is_wide()) return define(value, number.value);
    define(value, PartsRef(number.parts().data(), number.parts().size()));
}

void Importer::define_alias(const llvm::Value* value, const llvm::Value* original) {
    Entry* found = entries.find(original);
    if (llvm::isa<llvm::Constant>(original) || (!found->parts && is_used_in_another_block(value)))
        return define(value, parts(original), origin(original));
    Entry entry = *found;
    entries[value] = entry;
}

void Importer::define_insertion(const llvm::User& insert, size_t first, PartsRef changed) {
    const PartsRef earlier = parts(insert.getOperand(0));
    const Operand* result = continues_insertions(insert) ? earlier.data() : keep(earlier);
    llvm::copy(changed, const_cast<Operand*>(result) + first); // no other value will read these
    entries[&insert] = {result, nullptr, static_cast<uint32_t>(earlier.size())};
}

void Importer::define_from_dwords(const llvm::Value* value, PartsRef dwords) {
    define(value, from_dwords(shape_of(value), dwords));
}

void Importer::define_from_result(const llvm::Value* value, Operand result) {
    Shape shape = shape_of(value);
    if (result.size == 1 && shape.part_count() == 1 && result.width == shape.part_width()) return define(value, result);
    if (result.width == Width::b64) return define_from_dwords(value, {e.low(result), e.high(result)});
    Parts run;
    for (unsigned i = 0; i < result.size; ++i) run.push_back(result.part(i));
    define_from_dwords(value, run);
}

void Importer::define_unpacked(const llvm::Value* value, const Shape& shape, PartsRef lanes) {
    if (!shape.is_packed()) return define(value, lanes);
    if (is_used_in_another_block(value)) return define(value, pack(shape, lanes));
    entries[value] = {nullptr, keep(lanes), shape.part_count()};
}

PartsRef Importer::parts(const llvm::Value* value) {
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return constant_parts(*constant);
    Entry* found = entries.find(value);
    if (!found) refuse_type(value->getType());
    Entry& entry = *found;
    if (!entry.parts && entry.lanes) {
        Shape shape = shape_of(value);
        entry.parts = keep(pack(shape, {entry.lanes, shape.lanes}));
    }
    return {entry.parts, entry.part_count};
}

Operand Importer::scalar(const llvm::Value* value) {
    if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value); integer && integer->getBitWidth() <= 64)
        return Operand::constant(integer->getZExtValue(), Number::part_width(integer->getBitWidth()));
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return constant_lane(*constant, 0).value;
    Entry* found = entries.find(value);
    SWELL_CHECK(found != nullptr);
    return found->parts[0];
}

Number Importer::lane(const llvm::Value* value, unsigned index) {
    if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return constant_lane(*constant, index);
    Shape shape = shape_of(value);
    Entry* found = entries.find(value);
    SWELL_CHECK(found != nullptr);
    const Entry& entry = *found;
    if (shape.has_part_per_lane()) return {shape.bits, entry.parts[shape.lanes == 1 ? 0 : index]};
    if (entry.lanes) return {shape.bits, entry.lanes[index]};
    return lane(shape, {entry.parts, entry.part_count}, index);
}

Number Importer::lane(const Shape& shape, PartsRef parts, unsigned index) {
    if (shape.is_packed()) return {shape.bits, e.unpack(parts[index * shape.bits / 32], index * shape.bits % 32)};
    size_t count = Number::part_count(shape.bits);
    return Number::from_parts(shape.bits, {&parts[shape.lanes == 1 ? 0 : index * count], count});
}

Operand Importer::whole(const llvm::Value* value) {
    PartsRef all = parts(value);
    if (all.size() == 1) return all[0];
    Parts run = to_dwords(shape_of(value), all);
    if (run.size() > UINT8_MAX) refuse_type(value->getType());
    return tuple(run);
}

Parts Importer::pack(const Shape& shape, PartsRef lanes) {
    if (!shape.is_packed()) return Parts(lanes);
    auto at = [&](unsigned index) { return index < shape.lanes ? lanes[index] : Operand::undef(); };
    Parts result;
    for (unsigned i = 0; i < shape.lanes; i += 32 / shape.bits) {
        const Operand bytes[] = {at(i), at(i + 1), at(i + 2), at(i + 3)};
        result.push_back(shape.bits == 16 ? e.pack16(bytes[0], bytes[1]) : e.pack8(bytes));
    }
    return result;
}

Parts Importer::to_dwords(const Shape& shape, PartsRef parts) {
    if (shape.is_packed() || shape.bits == 32) return Parts(parts);
    Parts result(shape.dwords(), imm(0));
    for (unsigned i = 0; i < shape.lanes; ++i) {
        Number number = lane(shape, parts, i);
        for (unsigned done = 0; done < shape.bits; done += 32) {
            unsigned first = i * shape.bits + done, count = std::min(32U, shape.bits - done);
            Operand piece = integers.dword(number, done / 32);
            if (shape.lanes == 1 || shape.bits % 32 == 0) {
                result[first / 32] = piece;
                continue;
            }
            if (shape.bits != 1) piece = e.extract(piece, 0, count);
            result[first / 32] = e.binary(Op::bit_or, result[first / 32], e.shl(piece, first % 32), flag::disjoint);
            if (first % 32 + count > 32) result[first / 32 + 1] = e.lshr(piece, 32 - first % 32);
        }
    }
    return result;
}

Parts Importer::from_dwords(const Shape& shape, PartsRef dwords) {
    if (shape.is_packed() || shape.bits == 32) return Parts(dwords.take_front(shape.dwords()));
    Parts result, pieces;
    if (shape.bits == 64) {
        for (size_t i = 0; i < shape.lanes; ++i) result.push_back(e.pair(dwords[2 * i], dwords[2 * i + 1]));
        return result;
    }
    for (unsigned i = 0; i < shape.lanes; ++i) {
        pieces.clear();
        for (unsigned done = 0; done < shape.bits; done += 32) {
            unsigned first = i * shape.bits + done, count = std::min(32U, shape.bits - done);
            pieces.push_back(first % 32 + count > 32
                                 ? e.fshr(dwords[first / 32 + 1], dwords[first / 32], imm(first % 32))
                                 : e.unpack(dwords[first / 32], first % 32));
        }
        Number number = integers.from_dwords(shape.bits, pieces);
        result.append(number.parts().begin(), number.parts().end());
    }
    return result;
}

PartsRef Importer::evaluate(const llvm::ConstantExpr& expression) {
    if (++expression_depth > max_expression_depth) fail_unsupported("constant expressions nested this deeply");
    if (std::exchange(evaluated_in[&expression], e.current_block()) != e.current_block())
        import_operator(*this, llvm::cast<llvm::Operator>(expression));
    --expression_depth;
    const Entry& entry = entries[&expression];
    return {entry.parts, entry.part_count};
}

PartsRef Importer::constant_parts(const llvm::Constant& constant) {
    if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant)) return evaluate(*expression);
    Parts result;
    llvm::SmallVector<const llvm::Constant*> pending = {&constant};
    if (constant.getType()->isAggregateType() && leaves(constant.getType()).empty()) return {};
    while (!pending.empty()) {
        const llvm::Constant* next = pending.pop_back_val();
        if (llvm::Type* type = next->getType(); type->isAggregateType()) {
            if (layout.getTypeAllocSize(type) == 0) continue;
            for (unsigned i = type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements(); i-- > 0;)
                pending.push_back(next->getAggregateElement(i));
            continue;
        }
        Shape shape = shape_of(next);
        Parts lanes;
        for (unsigned i = 0; i < shape.lanes; ++i) {
            Number number = constant_lane(*next, i);
            lanes.append(number.parts().begin(), number.parts().end());
        }
        result.append(pack(shape, lanes));
    }
    return {keep(result), result.size()};
}

Number Importer::constant_lane(const llvm::Constant& constant, unsigned index) {
    const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant);
    if (integer && integer->getBitWidth() <= max_number_bits) return number_from(integer->getValue());
    Shape shape = shape_of(&constant);
    if (const auto* number = llvm::dyn_cast<llvm::ConstantFP>(&constant))
        return number_from(number->getValue().bitcastToAPInt());
    if (llvm::isa<llvm::UndefValue>(constant)) return undefined_number(shape.bits);
    if (constant.isNullValue()) return Number::constant(shape.bits, 0);
    if (const auto* data = llvm::dyn_cast<llvm::ConstantDataVector>(&constant))
        return number_from(shape.number == Type::none ? data->getElementAsAPInt(index)
                                                      : data->getElementAsAPFloat(index).bitcastToAPInt());
    if (const auto* vector = llvm::dyn_cast<llvm::ConstantVector>(&constant))
        return constant_lane(*vector->getOperand(index), 0);
    if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant))
        return lane(shape, evaluate(*expression), index);
    const auto* global = llvm::dyn_cast<llvm::GlobalValue>(&constant);
    if (!global || shape.bits > 64) fail_unsupported("block addresses and other constants that are not data");
    return {shape.bits, address_of(*global)};
}

Operand Importer::address_of(const llvm::GlobalValue& global) {
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
    if (variable && is_space(global.getAddressSpace(), AddressSpace::lds)) {
        std::string name = global.getName().str();
        if (variable->hasInitializer() && !llvm::isa<llvm::UndefValue>(variable->getInitializer()))
            fail_unsupported("an initial value for the LDS variable '" + name + "'");
        // No kernel of the module calls this function, so none has made room.
        if (!facts.is_reached && !variable->isAbsoluteSymbolRef()) {
            emit_trap(*this);
            return imm(0);
        }
        for (const LdsAddresses* addresses : {&facts.lds_addresses, &std::as_const(module.shared_lds_addresses)})
            if (auto found = addresses->find(variable); found != addresses->end()) return imm(found->second);
    }
    Operand address = e.compute(Op::symbol_address, Type::i64, {Operand::of(module.symbol_of(global))});
    return global.getAddressSpace() == llvm_space::constant32 ? e.low(address) : address;
}

Origin Importer::new_origin(bool is_invariant) {
    return {object_count == UINT16_MAX ? uint16_t{0} : ++object_count, is_invariant};
}

Origin Importer::origin_of_global(const llvm::GlobalValue& global) {
    const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global);
    if (!variable || variable->isAbsoluteSymbolRef()) return {};
    bool is_lds = is_space(variable->getAddressSpace(), AddressSpace::lds);
    if (is_lds ? variable->getValueType()->isEmptyTy() : !variable->isConstant()) return launch_origin;
    Origin& known = entries[variable].origin;
    if (known.object == 0) known = new_origin(!is_lds);
    return known;
}

Origin Importer::origin(const llvm::Value* pointer) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer); phi && !entries.find(phi)) {
        // A pointer that a loop steps along stays in the object that it started in.
        if (phi->getNumIncomingValues() != 2) return {};
        const llvm::Value* first = strip_steps(phi->getIncomingValue(0));
        const llvm::Value* second = strip_steps(phi->getIncomingValue(1));
        const llvm::Value* start = first == phi ? second : second == phi || second == first ? first : nullptr;
        return start && (llvm::isa<llvm::Constant>(start) || entries.find(start)) ? origin(start) : Origin{};
    }
    if (!llvm::isa<llvm::Constant>(pointer)) {
        const Entry* found = entries.find(pointer);
        return found ? found->origin : Origin{};
    }
    const auto* global = llvm::dyn_cast<llvm::GlobalValue>(strip_steps(pointer));
    return global ? origin_of_global(*global) : Origin{};
}

void Importer::at_entry(llvm::function_ref<void()> emit) {
    std::vector<Instr*> code;
    const Builder resumed = e.builder;
    e.builder.out = &code;
    e.builder.block = BlockId(0);
    e.builder.location = 0;
    emit();
    e.continue_in(resumed.block);
    e.builder.location = resumed.location;
    std::vector<Instr*>& entry = fn.blocks[BlockId(0)].instrs;
    entry.insert(entry.begin() + (entry.empty() || entry[0]->op != Op::entry ? 0 : 1), code.begin(), code.end());
}

Operand Importer::fixed_register(Reg first, Width width) {
    Operand& known = fixed_registers[first];
    if (!known.is_none()) return known;
    const Operand source = Operand::physical(first, bit_count(width) / 32);
    at_entry([&] { known = e.compute(Op::read_register, integer_type(width), {source}); });
    return known;
}

Operand Importer::aperture(AddressSpace space) {
    return e.high(fixed_register(space == AddressSpace::lds ? reg::shared_base : reg::private_base, Width::b64));
}

} // namespace swell
