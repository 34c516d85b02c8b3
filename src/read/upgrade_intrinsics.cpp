// Calls of the intrinsics that other LLVMs have and LLVM 22 lacks, or declares differently.

#include "hir/signatures.h"
#include "read/upgrade_parts.h"
#include "support/error.h"

#include <array>
#include <bit>

namespace swell::upgrades {

// How the old call becomes new instructions, and what Replacement::number then says.
enum class Recipe : uint8_t {
    same_arguments,
    without_suffix,  // a newer LLVM has overloaded it
    zeros_appended,  // how many arguments there are now
    alignment_moved, // where the alignment was; it becomes an attribute of the pointers
    lifetime,
    atomic,  // the Update
    bfloats, // every i16 was one
    record_count,
    vector_descriptor,
    all_stages,
    high_product, // 1 if signed
};

struct Replacement {
    char name[40];      // after "llvm."
    char signature[32]; // the old one
    Recipe recipe;
    uint8_t number = 0;
    char new_name[24] = ""; // if it differs
};

namespace {

constexpr std::string_view prefix = "llvm.";

constexpr uint8_t number_of(Update update) {
    return static_cast<uint8_t>(update);
}

// Some of these had operands for their ordering, their scope and whether they were volatile.
#define ATOMIC(name, update)                                                                                           \
    {"amdgcn." name, "any(ptr $0)", Recipe::atomic, number_of(Update::update)}, {                                      \
        "amdgcn." name, "any(ptr $0 i32 i32 i1)", Recipe::atomic, number_of(Update::update)                            \
    }

constexpr Replacement table[] = {
    // ---- Older.
    ATOMIC("atomic.inc", uinc_wrap),
    ATOMIC("atomic.dec", udec_wrap),
    ATOMIC("atomic.cond.sub", usub_cond),
    ATOMIC("atomic.csub", usub_sat),
    ATOMIC("global.atomic.csub", usub_sat),
    ATOMIC("ds.fadd", fadd),
    ATOMIC("ds.fmin", fmin),
    ATOMIC("ds.fmax", fmax),
    ATOMIC("global.atomic.fadd", fadd),
    ATOMIC("global.atomic.fmin", fmin),
    ATOMIC("global.atomic.fmax", fmax),
    ATOMIC("flat.atomic.fadd", fadd),
    ATOMIC("flat.atomic.fmin", fmin),
    ATOMIC("flat.atomic.fmax", fmax),
    {"amdgcn.alignbit", "i32(i32 i32 i32)", Recipe::same_arguments, 0, "fshr"},
    {"amdgcn.ldexp", "float($0 i32)", Recipe::same_arguments, 0, "ldexp"},
    {"amdgcn.fdot2.bf16.bf16", "i16(v2i16 v2i16 i16)", Recipe::bfloats},
    {"amdgcn.fdot2.f32.bf16", "f32(v2i16 v2i16 f32 i1)", Recipe::bfloats},
    {"lifetime.start", "(i64 ptr)", Recipe::lifetime},
    {"lifetime.end", "(i64 ptr)", Recipe::lifetime},
    {"masked.load", "vector(ptr i32 i1$0 $0)", Recipe::alignment_moved, 1},
    {"masked.gather", "vector(ptrs$0 i32 i1$0 $0)", Recipe::alignment_moved, 1},
    {"masked.store", "(vector ptr i32 i1$0)", Recipe::alignment_moved, 2},
    {"masked.scatter", "(vector ptrs$0 i32 i1$0)", Recipe::alignment_moved, 2},
    {"memcpy", "(ptr ptr int i32 i1)", Recipe::alignment_moved, 3},
    {"memmove", "(ptr ptr int i32 i1)", Recipe::alignment_moved, 3},
    {"memset", "(ptr i8 int i32 i1)", Recipe::alignment_moved, 3},
    {"ctlz", "int($0)", Recipe::zeros_appended, 2},
    {"cttz", "int($0)", Recipe::zeros_appended, 2},
    {"objectsize", "int(ptr i1)", Recipe::zeros_appended, 4},
    {"objectsize", "int(ptr i1 i1)", Recipe::zeros_appended, 4},
    {"ptr.annotation", "ptr($0 ptr $1 i32)", Recipe::zeros_appended, 5},
    {"var.annotation", "(ptr ptr $1 i32)", Recipe::zeros_appended, 5},
    {"invariant.group.barrier", "ptr($0)", Recipe::same_arguments, 0, "launder.invariant.group"},
    {"experimental.vector.extract", "vector(vector i64)", Recipe::same_arguments, 0, "vector.extract"},
    {"experimental.vector.insert", "vector($0 vector i64)", Recipe::same_arguments, 0, "vector.insert"},
    {"experimental.vector.reduce.v2.fadd", "e$0(e$0 vector)", Recipe::same_arguments, 0, "vector.reduce.fadd"},
    {"experimental.vector.reduce.v2.fmul", "e$0(e$0 vector)", Recipe::same_arguments, 0, "vector.reduce.fmul"},
#define REDUCTION(name)                                                                                                \
    {"experimental.vector.reduce." name, "e$0(vector)", Recipe::same_arguments, 0, "vector.reduce." name}
    REDUCTION("add"),
    REDUCTION("mul"),
    REDUCTION("and"),
    REDUCTION("or"),
    REDUCTION("xor"),
    REDUCTION("smin"),
    REDUCTION("smax"),
    REDUCTION("umin"),
    REDUCTION("umax"),
    REDUCTION("fmin"),
    REDUCTION("fmax"),

    // ---- Older and newer.
    {"amdgcn.make.buffer.rsrc", "ptr(ptr i16 int i32)", Recipe::record_count},

    // ---- Newer.
    {"amdgcn.asyncmark", "(i32)", Recipe::all_stages},
    {"amdgcn.wait.asyncmark", "(i16 i32)", Recipe::all_stages},
    {"amdgcn.ptr.s.buffer.load", "any(p8 i32 i32)", Recipe::vector_descriptor, 0, "amdgcn.s.buffer.load"},
    {"smulh", "int($0 $0)", Recipe::high_product, 1},
    {"umulh", "int($0 $0)", Recipe::high_product, 0},
};
#undef REDUCTION
#undef ATOMIC

constexpr Replacement overloaded_later = {"", "", Recipe::without_suffix};

// The intrinsic whose name is this one's without the names of its own types, if that has the same signature.
IntrinsicName name_without_suffix(const Global& function) {
    constexpr size_t max_types = 16;
    if (function.type->count > max_types || function.type->is_variadic) return {};
    std::string_view name = function.name;
    for (size_t i = 0; i < function.type->members.size(); ++i) {
        const size_t dot = name.rfind('.');
        auto is_named = [&](const Type* type) { return type->bits != 0 && mangled(*type) == name.substr(dot + 1); };
        if (dot < prefix.size() || !std::ranges::any_of(function.type->members, is_named)) break;
        name = name.substr(0, dot);
        const IntrinsicName found = find_intrinsic(name);
        if (found.intrinsic > Intrinsic::unknown && match_signature(signature_of(found), *function.type)) return found;
    }
    return {};
}

class CallReplacer {
public:
    CallReplacer(Rewriter& out, const Replacement& row, Ref call)
        : out(out), module(out.module), types(module.types), row(row), call(call),
          arguments(call.operands().begin(), call.operands().begin() + call.argument_count()),
          name(std::string(prefix) + (row.new_name[0] != '\0' ? row.new_name : row.name)) {}

    Value run() {
        switch (row.recipe) {
        case Recipe::same_arguments: break;
        case Recipe::without_suffix: name = name_without_suffix(*call.called_function()).base; break;
        case Recipe::zeros_appended: append_zeros(); break;
        case Recipe::alignment_moved: move_alignment(); break;
        case Recipe::lifetime: return mark_lifetime();
        case Recipe::atomic: return update_atomically();
        case Recipe::bfloats:
            for (Value& argument : arguments) argument = bitcast(argument, with_bfloats(out.type_of(argument)));
            return bitcast(out.call(name, with_bfloats(call.type()), arguments, call), call.type());
        case Recipe::record_count:
            arguments[2] =
                out.emit(call.operand(2).type()->bits < 64 ? Op::zext : Op::trunc, types.integer(64), {arguments[2]});
            break;
        case Recipe::vector_descriptor:
            arguments[0] =
                bitcast(out.emit(Op::ptrtoint, types.integer(128), {arguments[0]}), types.vector(types.integer(32), 4));
            break;
        case Recipe::all_stages:
            if (!call.operand(arguments.size() - 1).is_zero())
                fail_unsupported(name + " for only some kinds of access");
            arguments.pop_back();
            break;
        case Recipe::high_product: return multiply_high(row.number != 0 ? Op::sext : Op::zext);
        }
        return out.call(name, call.type(), arguments, call, attributes);
    }

private:
    Value bitcast(Value value, const Type* type) {
        return out.type_of(value) == type ? value : out.emit(Op::bitcast, type, {value});
    }

    const Type* with_bfloats(const Type* type) {
        return type->scalar()->is_integer(16) ? types.shaped_like(type, types.simple(TypeKind::bfloat)) : type;
    }

    // An annotation gains a pointer, the others flags.
    void append_zeros() {
        const Type* type = name.ends_with("annotation") ? call.operand(1).type() : types.integer(1);
        arguments.resize(row.number, module.zero(type));
    }

    void move_alignment() {
        const std::optional<uint64_t> given = call.operand(row.number).integer();
        if (!given || (*given != 0 && !std::has_single_bit(*given)))
            fail_invalid("the IR is not valid: an alignment must be a constant power of two: @" + name);
        arguments.erase(arguments.begin() + row.number);
        const bool is_masked = name.find("masked") != std::string::npos, is_store = row.number == 2;
        const Type& element = *(is_store ? call.operand(0).type() : call.type())->scalar();
        const Attribute alignment = {Attr::align, *given != 0 ? *given : is_masked ? element.align_bytes() : 1};
        const AttributeSetId set = module.attribute_sets.add(AttributeSet(module.storage, {&alignment, 1}));
        std::vector<AttributeSetId> sets(row.number, no_attributes);
        for (size_t i = is_store ? 1 : 0; i < sets.size(); ++i)
            if (call.operand(i).type()->scalar()->is_pointer()) sets[i] = set;
        attributes = module.attribute_lists.add({.parameters = module.storage.keep(sets)});
    }

    static bool keeps_address(Ref pointer) {
        if (pointer.is(Op::bitcast) || pointer.is(Op::addrspacecast)) return true;
        constexpr unsigned max_indices = 64;
        if (!pointer.is(Op::getelementptr) || pointer.operand_count() > max_indices) return false;
        for (unsigned i = 1; i < pointer.operand_count(); ++i)
            if (!pointer.operand(i).is_zero()) return false;
        return true;
    }

    // A marker now names the alloca itself. One that does not lead to it says nothing.
    Value mark_lifetime() {
        constexpr unsigned max_steps = 64;
        Ref pointer = call.operand(1);
        for (unsigned i = 0; i < max_steps && keeps_address(pointer); ++i) pointer = pointer.operand(0);
        return pointer.is(Op::alloca) ? out.call(name, call.type(), {pointer.value()}, Ref()) : Value();
    }

    // The operand has the numbers of LLVM's AtomicOrdering.
    Ordering ordering() const {
        switch (arguments.size() > 2 ? call.operand(2).integer().value_or(0) : 0) {
        case 2: return Ordering::monotonic;
        case 4: return Ordering::acquire;
        case 5: return Ordering::release;
        case 6: return Ordering::acq_rel;
        default: return Ordering::seq_cst;
        }
    }

    // The metadata says what the one instruction that these stood for took for granted. Their scope never had an
    // effect.
    Value update_atomically() {
        constexpr int32_t flat = 0, lds = 3, scratch = 5;
        const Type* type = call.type()->is_vector() ? with_bfloats(call.type()) : call.type();
        const Access access = {.align_log2 = static_cast<uint8_t>(std::bit_width(type->stored_bytes() / 2)),
                               .is_volatile = arguments.size() > 2 && !call.operand(4).is_zero(),
                               .ordering = ordering(),
                               .update = static_cast<Update>(row.number),
                               .scope = module.scope_named("agent")};
        const Value result = out.emit({.type = type, .op = Op::atomicrmw, .payload = access},
                                      std::array{arguments[0], bitcast(arguments[1], type)});
        const unsigned space = call.operand(0).type()->space;
        if (space != lds) out.attach("amdgpu.no.fine.grained.memory", out.tuple_of({}));
        if (space != lds && access.update == Update::fadd && type->kind == TypeKind::f32)
            out.attach("amdgpu.ignore.denormal.mode", out.tuple_of({}));
        if (space == flat) out.attach("noalias.addrspace", out.tuple_of({scratch, scratch + 1}));
        return bitcast(result, call.type());
    }

    Value multiply_high(Op extension) {
        const uint64_t bits = call.type()->scalar()->bits;
        const Type* wide = types.shaped_like(call.type(), types.integer(2 * bits));
        Value shift = module.integer(wide->scalar(), static_cast<int64_t>(bits));
        if (wide->is_vector()) shift = module.constant({.type = wide, .op = Op::splat}, std::array{shift});
        const Value product = out.emit(
            Op::mul, wide, {out.emit(extension, wide, {arguments[0]}), out.emit(extension, wide, {arguments[1]})});
        return out.emit(Op::trunc, call.type(), {out.emit(Op::lshr, wide, {product, shift})});
    }

    Rewriter& out;
    Module& module;
    Types& types;
    const Replacement& row;
    Ref call;
    std::vector<Value> arguments;
    std::string name;
    AttributeListId attributes = no_attribute_list;
};

} // namespace

const Replacement* find_replacement(const Global& function) {
    const bool is_known = function.intrinsic != Intrinsic::unknown;
    if (function.body || !function.type->is_function()) return nullptr;
    const std::string_view name = function.intrinsic_name.substr(prefix.size());
    for (const Replacement& row : table) {
        if (name.empty() || row.name[0] != name[0]) continue;
        const std::string_view start = row.name;
        if (name != start && (is_known || !name.starts_with(start) || name[start.size()] != '.')) continue;
        if (is_known && match_signature(signature_of({function.intrinsic, function.intrinsic_name}), *function.type))
            return nullptr;
        if (match_signature(row.signature, *function.type)) return &row;
    }
    return !is_known && name_without_suffix(function).intrinsic != Intrinsic::none ? &overloaded_later : nullptr;
}

Value replace_call(Rewriter& out, const Replacement& replacement, Ref call) {
    return CallReplacer(out, replacement, call).run();
}

} // namespace swell::upgrades
