// A node is a constant, an argument or an instruction. All have LLVM's meaning.
#pragma once

#include "hir/attributes.h"
#include "support/predicate.h"

#include <variant>

namespace swell::hir {

using NodeId = Id<struct NodeTag>;
using BlockId = Id<struct BlockTag>;
using GlobalId = Id<struct GlobalTag>;
using MetadataId = Id<struct MetadataTag>;

enum class Op : uint8_t {
#define OP(name, text) name,
#include "hir/ops.def"
#undef OP
};

constexpr bool is_operator(Op op) {
    return op >= Op::add && op <= Op::insertvalue;
}
constexpr bool is_cast(Op op) {
    return op >= Op::trunc && op <= Op::addrspacecast;
}
constexpr bool is_terminator(Op op) {
    return op >= Op::ret;
}

// An operand: a node of the same function, one of the module's constants, a block or metadata.
class Value {
public:
    enum class Kind : uint8_t { local, constant, block, metadata };
    static constexpr uint32_t max_index = (1 << 30) - 2;

    constexpr Value() = default;
    static constexpr Value local(NodeId node) { return {Kind::local, node.index}; }
    static constexpr Value constant(NodeId node) { return {Kind::constant, node.index}; }
    static constexpr Value of(BlockId block) { return {Kind::block, block.index}; }
    static constexpr Value of(MetadataId metadata) { return {Kind::metadata, metadata.index}; }

    constexpr explicit operator bool() const { return word != UINT32_MAX; }
    constexpr bool operator==(const Value&) const = default;
    constexpr Kind kind() const { return static_cast<Kind>(word >> 30); }
    constexpr bool is_local() const { return kind() == Kind::local; }
    constexpr bool is_constant() const { return kind() == Kind::constant; }
    constexpr bool is_node() const { return kind() <= Kind::constant; }
    constexpr NodeId node() const { return NodeId(index()); }
    constexpr BlockId block() const { return BlockId(index()); }
    constexpr MetadataId metadata() const { return MetadataId(index()); }
    constexpr uint32_t bits() const { return word; }

private:
    constexpr Value(Kind kind, uint32_t index) : word(static_cast<uint32_t>(kind) << 30 | index) {}
    constexpr uint32_t index() const { return word & ((1 << 30) - 1); }

    uint32_t word = UINT32_MAX;
};

namespace flag {
enum : uint16_t {
    nuw = 1 << 0,
    nsw = 1 << 1,
    exact = 1 << 2,
    disjoint = 1 << 3,
    nneg = 1 << 4,
    samesign = 1 << 5,
    inbounds = 1 << 6, // comes with nusw
    nusw = 1 << 7,
    reassoc = 1 << 8,
    nnan = 1 << 9,
    ninf = 1 << 10,
    nsz = 1 << 11,
    arcp = 1 << 12,
    contract = 1 << 13,
    afn = 1 << 14,
    fast = reassoc | nnan | ninf | nsz | arcp | contract | afn,
};
} // namespace flag

// These three have the numbers of LLVM's bitcode.
enum class Ordering : uint8_t { none, unordered, monotonic, acquire, release, acq_rel, seq_cst };
enum class Update : uint8_t {
    xchg,
    add,
    sub,
    bit_and,
    nand,
    bit_or,
    bit_xor,
    max,
    min,
    umax,
    umin,
    fadd,
    fsub,
    fmax,
    fmin,
    uinc_wrap,
    udec_wrap,
    usub_cond,
    usub_sat,
    fmaximum,
    fminimum,
};
// Any other number up to 1023 is a convention too.
enum class Convention : uint16_t {
    c = 0,
    fast = 8,
    cold = 9,
    spir_func = 75,
    spir_kernel = 76,
    amdgpu_vs = 87,
    amdgpu_gs = 88,
    amdgpu_ps = 89,
    amdgpu_cs = 90,
    amdgpu_kernel = 91,
    amdgpu_hs = 93,
    amdgpu_ls = 95,
    amdgpu_es = 96,
    amdgpu_gfx = 100,
    amdgpu_cs_chain = 104,
    amdgpu_cs_chain_preserve = 105,
    amdgpu_gfx_whole_wave = 124,
};

enum class Tail : uint8_t { none, tail, musttail, notail };
using ScopeId = Id<struct ScopeTag>;
constexpr ScopeId system_scope(0);

// ---- Payloads: ops.def says which one each opcode has.
struct Bits {
    uint64_t value;
    bool operator==(const Bits&) const = default;
};
using Bytes = std::string_view; // little-endian; a wide number has a whole count of 64-bit words, zero-extended

struct Indices {
    std::span<const int32_t> list;
    bool operator==(const Indices& other) const { return std::ranges::equal(list, other.list); }
};

struct Pointee {
    const Type* type = nullptr;
    uint8_t align_log2 = 0; // of an alloca
    bool operator==(const Pointee&) const = default;
};

struct Access {
    uint8_t align_log2 = 0;
    bool is_volatile = false;
    bool is_weak = false;
    Ordering ordering = Ordering::none;
    Ordering failure_ordering = Ordering::none; // of a cmpxchg
    Update update = Update::xchg;               // of an atomicrmw
    ScopeId scope = system_scope;

    bool is_atomic() const { return ordering != Ordering::none; }
    bool is_simple() const { return !is_atomic() && !is_volatile; }
    bool operator==(const Access&) const = default;
};

struct Call {
    const Type* signature = nullptr;
    AttributeListId attributes = no_attribute_list;
    Convention convention = Convention::c;
    Tail tail = Tail::none;
    uint8_t bundle_count = 0;
    bool operator==(const Call&) const = default;
};

struct InlineAssembly {
    std::string_view text, constraints;
    bool has_side_effects = false, aligns_stack = false, is_intel = false, may_unwind = false;
};

using Payload = std::variant<std::monostate, Bits, Bytes, Indices, Predicate, Pointee, Access, Call, GlobalId,
                             const InlineAssembly*>;

// Metadata on an instruction or a global, under a name such as "tbaa". Never "dbg".
struct Attachment {
    std::string_view kind;
    MetadataId node;
};

struct Node {
    const Type* type = nullptr;
    Op op = Op::undef;
    uint8_t attachment_count = 0;
    uint16_t flags = 0;
    uint32_t first_operand = 0, operand_count = 0; // in Graph::operands
    uint32_t first_attachment = 0;                 // in Graph::attachments
    MetadataId location;
    BlockId block;
    Payload payload;
};

} // namespace swell::hir
