// The state of one function's translation, and the parts that it is split into.
#pragma once

#include "import/module_facts.h"
#include "lower/floats.h"
#include "support/address_map.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

namespace swell {

using Parts = llvm::SmallVector<Operand, 8>;
using PartsRef = llvm::ArrayRef<Operand>;

// How a scalar or a vector is held. Vectors of bytes or 16-bit numbers are packed in dwords. Others have the parts of
// each lane's Number in turn, and an aggregate has those of each member.
struct Shape {
    unsigned lanes = 1;
    unsigned bits = 0;        // of one lane
    Type number = Type::none; // if it is floating point

    bool is_packed() const { return lanes > 1 && (bits == 8 || bits == 16); }
    bool has_part_per_lane() const { return bits <= 64 && !is_packed(); }
    unsigned dwords() const { return divide_up(lanes * bits, 32); }
    unsigned part_count() const { return is_packed() ? dwords() : lanes * Number::part_count(bits); }
    Width part_width() const { return Number::part_width(bits); }
};

Shape shape_of(const llvm::Type* type);
inline Shape shape_of(const llvm::Value* value) {
    return shape_of(value->getType());
}

// A scalar or vector inside any type.
struct Leaf {
    Shape shape;
    uint32_t offset_bytes;
};
using Leaves = llvm::SmallVector<Leaf, 2>;

// What a pointer is known to point into.
struct Origin {
    uint16_t object = 0; // as MemoryAccess::object
    bool is_invariant = false;
    bool is_global = false; // for a flat pointer
};

// What a kernel's arguments can point to, unless they are noalias: global variables and dynamic LDS among it.
constexpr Origin launch_origin = {.object = 1};

// An address with all that an access through it needs.
struct Pointer {
    Operand address;
    Operand descriptor; // if the space is `buffer`, when the address is an offset
    MemoryAccess access;
};

class Importer {
public:
    Importer(ModuleFacts& facts, const llvm::Function& function, Definition& definition);

    ModuleFacts& module;
    const llvm::Function& source;
    const FunctionFacts& facts;
    const llvm::DataLayout& layout;
    Function& fn;
    KernelInfo& kernel;
    Emitter e;
    Integers integers;

    // Set on entry.
    Operand inputs[std::bit_width(uint32_t{input::all})]; // by bit number; all work-item ids share the first's
    Operand separate_workitem_ids[3];                     // of a kernel, where the hardware does not pack them
    Operand return_address, result_address, variadic_arguments, buffer_table;
    Operand entering_lanes;               // where musttail calls or the stack need them
    std::optional<Pointer> own_stack_top; // once the function has a dynamic stack
    // A function with musttail calls has one exit, which jumps to a callee or to the return address. Each block that
    // goes there has that address, and then the sources with their registers.
    std::vector<std::pair<BlockId, Parts>> exits;

    // ---- Reading values. A constant is built where it is read.
    PartsRef parts(const llvm::Value* value);
    // A scalar is the same in every lane.
    Number lane(const llvm::Value* value, unsigned index = 0);
    // For a scalar of up to 64 bits.
    Operand scalar(const llvm::Value* value);
    // The bits of a scalar or vector as they are in memory.
    Parts dwords(const llvm::Value* value) { return to_dwords(shape_of(value), parts(value)); }
    // One source for an instruction: the value if it has one part, else a tuple of its dwords.
    Operand whole(const llvm::Value* value);
    Origin origin(const llvm::Value* pointer);

    // ---- Defining values.
    void define(const llvm::Value* value, PartsRef parts, Origin origin = {});
    void define(const llvm::Value* value, const Operand& part, Origin origin = {});
    void define(const llvm::Value* value, const Number& number);
    // The same bits in the same shape.
    void define_alias(const llvm::Value* value, const llvm::Value* original);
    // The first operand of an insertelement or insertvalue, with `changed` in place of its parts from `first` on.
    void define_insertion(const llvm::User& insert, size_t first, PartsRef changed);
    void define_from_dwords(const llvm::Value* value, PartsRef dwords);
    // From the one result of an instruction: a part, or a run of dwords.
    void define_from_result(const llvm::Value* value, Operand result);
    // `compute` takes a lane's index and returns its Number.
    template <typename Compute>
    void define_lanes(const llvm::Value* value, Compute compute) {
        Shape shape = shape_of(value);
        if (shape.lanes == 1) return define(value, compute(0));
        Parts lanes;
        for (unsigned i = 0; i < shape.lanes; ++i) {
            Number number = compute(i);
            lanes.append(number.parts().begin(), number.parts().end());
        }
        define_unpacked(value, shape, lanes);
    }
    void set_origin(const llvm::Value* value, Origin origin) { entries[value].origin = origin; }
    Origin new_origin(bool is_invariant = false);

    // ---- Changing forms.
    Leaves leaves(llvm::Type* type) const;
    Number lane(const Shape& shape, PartsRef parts, unsigned index);
    // From the parts of each lane in turn.
    Parts pack(const Shape& shape, PartsRef lanes);
    Parts to_dwords(const Shape& shape, PartsRef parts);
    Parts from_dwords(const Shape& shape, PartsRef dwords);
    Operand tuple(PartsRef dwords) { return fn.tuple(std::span(dwords.data(), dwords.size())); }

    // Has `emit` put straight-line code at the function's start.
    void at_entry(llvm::function_ref<void()> emit);
    // A register that never changes, read once at the function's entry.
    Operand fixed_register(Reg first, Width width);
    // The high half of the flat addresses of LDS or scratch.
    Operand aperture(AddressSpace space);
    // The flags that the function's attributes and the options add to every floating-point instruction.
    uint32_t float_flags = 0;
    // The attributes' modes, which say more than the hardware's: for float, and for the other types.
    llvm::DenormalMode f32_denormals = source.getDenormalMode(llvm::APFloat::IEEEsingle());
    llvm::DenormalMode other_denormals = source.getDenormalMode(llvm::APFloat::IEEEdouble());

private:
    // A packed vector that is made lane by lane keeps its lanes, and is packed when first needed.
    struct Entry {
        const Operand* parts = nullptr;
        const Operand* lanes = nullptr;
        uint32_t part_count = 0;
        Origin origin;
    };

    const Operand* keep(PartsRef parts);
    void define_unpacked(const llvm::Value* value, const Shape& shape, PartsRef lanes);
    PartsRef constant_parts(const llvm::Constant& constant);
    PartsRef evaluate(const llvm::ConstantExpr& expression);
    Number constant_lane(const llvm::Constant& constant, unsigned index);
    Operand address_of(const llvm::GlobalValue& global);
    Origin origin_of_global(const llvm::GlobalValue& global);

    AddressMap<Entry> entries;
    Arena storage;
    uint16_t object_count = launch_origin.object;
    llvm::SmallDenseMap<unsigned, Operand> fixed_registers;
    llvm::DenseMap<const llvm::ConstantExpr*, BlockId> evaluated_in;
    unsigned expression_depth = 0;
};

inline Predicate predicate_of(llvm::CmpInst::Predicate predicate) {
    unsigned gap = llvm::CmpInst::ICMP_EQ - static_cast<unsigned>(Predicate::eq);
    return static_cast<Predicate>(llvm::CmpInst::isIntPredicate(predicate) ? predicate - gap : unsigned{predicate});
}

// The value of an operand that must be a constant integer.
inline uint64_t immediate(const llvm::CallBase& call, unsigned index) {
    const auto* value = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(index));
    if (!value) fail_unsupported("a variable in place of a constant in " + call.getCalledOperand()->getName().str());
    return value->getLimitedValue();
}

// ---- operators.cpp
// Arithmetic, comparisons, casts and vector operations, as instructions or constant expressions.
void import_operator(Importer& im, const llvm::Operator& op);
// bit_and and the like, a shift, a minimum or maximum, or saturating arithmetic, on the first two operands.
void import_integer_binary(Importer& im, const llvm::User& user, Op op, uint32_t flags = 0);

// ---- float_operators.cpp
FloatRules float_rules(const Importer& im, const llvm::User& user);
// A number as a floating-point operation must read it, where the hardware's denormal mode does not see to that.
Operand float_input(Importer& im, Type type, Operand a);
void import_float_operator(Importer& im, const llvm::Operator& op);
// Each of these returns whether the intrinsic is one of its own.
bool import_float_intrinsic(Importer& im, const llvm::CallInst& call);

// ---- intrinsics.cpp and its kin
void import_intrinsic(Importer& im, const llvm::CallInst& call);
[[noreturn]] void refuse_intrinsic(const llvm::CallInst& call);
// Refuses the intrinsic if the chip lacks the instruction.
Op require(const Importer& im, const llvm::CallInst& call, Op op);
// Emits the instruction, whose result is the call's.
Instr* emit_for_call(Importer& im, const llvm::CallInst& call, Op op, PartsRef sources);
// Each of the first `count` operands as one source.
Parts first_sources(Importer& im, const llvm::CallInst& call, unsigned count);
// For the operands: whether a is signed, a, whether b is signed, b, c.
Parts mixed_sign_sources(Importer& im, const llvm::CallInst& call);
void end_wave(Importer& im);
void emit_trap(Importer& im);
bool import_target_intrinsic(Importer& im, const llvm::CallInst& call);
bool import_matrix_intrinsic(Importer& im, const llvm::CallInst& call);
bool import_conversion_intrinsic(Importer& im, const llvm::CallInst& call);
bool import_wave_intrinsic(Importer& im, const llvm::CallInst& call);
bool import_buffer_intrinsic(Importer& im, const llvm::CallInst& call);
bool import_graphics_intrinsic(Importer& im, const llvm::CallInst& call);
// Applies an integer operation over the active lanes.
Number reduce_over_wave(Importer& im, Op op, const Number& value);
// Sets the cache bits and the volatile flag from an intrinsic's last operand.
void apply_cache_policy(const Target& target, Instr& instr, uint64_t policy);

// ---- addresses.cpp
void import_element_pointer(Importer& im, const llvm::GEPOperator& gep);
void import_alloca(Importer& im, const llvm::AllocaInst& alloca);
// Objects with the same nonzero `slot` share memory.
Operand allocate_in_frame(Importer& im, uint64_t size_bytes, uint64_t align_bytes, uint32_t slot = 0);
Operand frame_address(Importer& im, const FrameObject& object);
// The stack pointer as a private address, whatever units its register counts in.
Operand stack_pointer(Importer& im);
Operand save_stack(Importer& im);
void restore_stack(Importer& im, Operand top);
Number cast_pointer(Importer& im, const Number& pointer, unsigned from, unsigned to, bool may_be_null = true);
Operand points_into(Importer& im, Operand flat_address, AddressSpace space);

// ---- stack_slots.cpp
// Gives allocas that are never alive together the same origin, before they are imported.
void share_stack_slots(Importer& im);

// ---- memory.cpp
Pointer pointer_to(Importer& im, const llvm::Value* address, llvm::Align alignment, bool is_volatile = false,
                   unsigned lane = 0);
Pointer scratch_pointer(Operand address, llvm::Align alignment);
// Emits a load, store or atomic in the form that the pointer's space needs.
Instr* emit_access(Importer& im, Op op, const Pointer& pointer, uint32_t offset, unsigned bytes, Operand result,
                   PartsRef data = {});
// Moves `bytes` bytes that start up to 3 bytes into the dwords down to their start.
Parts skip_bytes(Importer& im, Parts dwords, uint32_t skipped, uint32_t bytes);
// The source for a store of `bytes` bytes from the middle of some data.
Operand dwords_at(Importer& im, PartsRef dwords, uint32_t offset, uint32_t bytes);
Parts load_bytes(Importer& im, const Pointer& pointer, uint32_t offset, uint32_t bytes);
void store_bytes(Importer& im, const Pointer& pointer, uint32_t offset, uint32_t bytes, PartsRef dwords);
Parts load_value(Importer& im, const Pointer& pointer, llvm::Type* type);
void store_value(Importer& im, const Pointer& pointer, const llvm::Value* value, uint32_t offset = 0);
void import_load(Importer& im, const llvm::LoadInst& load);
void import_store(Importer& im, const llvm::StoreInst& store);

// ---- masked_memory.cpp
bool import_masked_access(Importer& im, const llvm::CallInst& call);

// ---- memory_blocks.cpp
void copy_bytes(Importer& im, const Pointer& to, const Pointer& from, Operand size);
bool import_memory_intrinsic(Importer& im, const llvm::CallInst& call);

// ---- atomics.cpp
void set_ordering(MemoryAccess& access, const llvm::Instruction& instruction, llvm::AtomicOrdering ordering,
                  llvm::SyncScope::ID scope);
// The type of an atomic operation's data, and whether the chip has the operation in that space.
Type atomic_type(const Shape& shape, AtomicOp op);
bool has_atomic(const Target& target, AddressSpace space, AtomicOp op, Type type, bool returns);
// llvm.amdgcn.{global,flat}.atomic.*, which ask for one instruction whatever the memory.
void import_hardware_atomic(Importer& im, const llvm::CallInst& call, AtomicOp op);
void import_atomic_update(Importer& im, const llvm::AtomicRMWInst& update);
void import_compare_exchange(Importer& im, const llvm::AtomicCmpXchgInst& exchange);
void import_fence(Importer& im, const llvm::FenceInst& fence);

// ---- entry_points.cpp
void enter_kernel(Importer& im);
void enter_shader(Importer& im);
void return_from_shader(Importer& im, const llvm::Value* result);
// Those of these inputs that arrive in ordinary registers, and that callers pass on.
uint32_t inputs_in_registers(const Target& target, uint32_t inputs);
// One of input::, or undef if the function is not given it.
Operand read_input(Importer& im, uint32_t input);

// ---- calls.cpp
// The dwords in which every convention passes a value, one to a register.
unsigned register_count(const Shape& shape);
unsigned register_count(const Importer& im, llvm::Type* type);
Parts to_registers(Importer& im, const llvm::Value* value, llvm::AttributeSet attributes);
Parts from_registers(Importer& im, llvm::Type* type, PartsRef registers);
void enter_function(Importer& im);
void return_from_function(Importer& im, const llvm::Value* result);
void join_exits(Importer& im);
// Returns whether it became a tail call, which ends the block.
bool import_call(Importer& im, const llvm::CallInst& call, bool is_in_only_exit);

// ---- inline_asm.cpp
void import_inline_asm(Importer& im, const llvm::CallInst& call);
// "v7", "s[4:5]", "vcc" and so on, or none.
Operand parse_register(llvm::StringRef name, const Target& target);

} // namespace swell
