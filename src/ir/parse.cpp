#include "ir/parse.h"

#include "ir/scanner.h"
#include "ir/syntax.h"
#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <optional>

namespace swell {
namespace {

constexpr uint64_t id_limit = 1 << 22;
constexpr uint64_t size_limit = 33;

std::optional<unsigned> index_in(syntax::Names names, std::string_view word) {
    auto found = std::ranges::find(names, word);
    return found == names.end() || word.empty() ? std::nullopt : std::optional<unsigned>(found - names.begin());
}

unsigned read_name(Scanner& in, syntax::Names names) {
    std::optional<unsigned> index = index_in(names, in.peek_word());
    if (!index) in.fail_expecting("a name like '" + std::string(names.back()) + "'");
    in.word();
    return *index;
}

// Sets the bit that the next word names, if it names one.
bool accept_bit(Scanner& in, syntax::Names names, auto& bits) {
    if (!index_in(names, in.peek_word())) return false;
    bits |= 1U << read_name(in, names);
    return true;
}

std::optional<Op> find_op(std::string_view name) {
    for (uint16_t op = 0; op < static_cast<uint16_t>(Op::count); ++op)
        if (name == op_table[op].name) return static_cast<Op>(op);
    return std::nullopt;
}

Op read_op(Scanner& in) {
    std::optional<Op> op = find_op(in.peek_word());
    if (!op) in.fail_expecting("an opcode");
    in.word();
    return *op;
}

// Whether the next word is `prefix` and then a number.
bool is_numbered(const Scanner& in, std::string_view prefix) {
    std::string_view word = in.peek_word();
    return word.size() > prefix.size() && word.starts_with(prefix) &&
           std::isdigit(static_cast<unsigned char>(word[prefix.size()])) != 0;
}

Operand read_register(Scanner& in) {
    for (const syntax::NamedRegister& named : syntax::named_registers)
        if (in.peek_word() == named.name) return in.word(), Operand::physical(named.reg, named.size);
    Reg file = in.accept("v") ? reg::first_vgpr : in.accept("a") ? reg::first_agpr : reg::first_sgpr;
    if (file == reg::first_sgpr && !in.accept("special") && !in.accept("s")) in.fail_expecting("an operand");
    bool is_range = in.accept("[");
    uint64_t first = in.number_below(256), last = first;
    if (is_range) {
        in.expect(":");
        last = in.number_below(std::min<uint64_t>(256, first + UINT8_MAX));
        if (last < first) in.fail_expecting("a range that is not empty");
        in.expect("]");
    }
    return Operand::physical(static_cast<Reg>(file + first), last - first + 1);
}

// Each read_value reads what follows the name of one kind of field.
template <std::integral Number>
void read_value(Scanner& in, Number& number) {
    number = static_cast<Number>(in.number());
}
template <typename Enum>
    requires std::is_enum_v<Enum>
void read_value(Scanner& in, Enum& value) {
    value = static_cast<Enum>(read_name(in, syntax::names_of(value)));
}
void read_value(Scanner& in, Op& op) {
    op = read_op(in);
}
void read_value(Scanner& in, std::string& text) {
    text = in.quoted();
}
void read_value(Scanner& in, BlockId& block) {
    in.expect("b");
    block = BlockId(in.number_below(id_limit));
}
void read_value(Scanner& in, LoopId& loop) {
    loop = LoopId(in.number_below(id_limit));
}
void read_value(Scanner& in, std::vector<BlockId>& blocks) {
    do read_value(in, blocks.emplace_back());
    while (in.accept(","));
}
void read_value(Scanner& in, BlockId (&blocks)[2]) {
    read_value(in, blocks[0]);
    if (in.accept(",")) read_value(in, blocks[1]);
}
void read_value(Scanner& in, RegSet& set) {
    do {
        Operand range = read_register(in);
        set.insert(range.reg, range.size);
    } while (in.accept(","));
}

template <typename Record>
void read_field(Scanner& in, Record& record) {
    std::string_view wanted = in.peek_word();
    bool is_known = false;
    syntax::for_each_field(record, [&](std::string_view name, auto... path) {
        if (name != wanted) return;
        is_known = true;
        in.word();
        auto& field = (record.*....*path);
        if constexpr (std::is_same_v<decltype(field), bool&>) {
            field = !in.accept("=") || in.number() != 0;
        } else {
            in.expect("=");
            read_value(in, field);
        }
    });
    if (!is_known) in.fail_expecting("the name of a field");
}

void read_fields(Scanner& in, auto& record) {
    while (!in.at_end()) read_field(in, record);
}

Payload read_leading_payload(Scanner& in, payload::Kind kind) {
    Payload packed;
    syntax::for_each_payload([&]<typename Record>(const char*, Record record) {
        if (Record::kind != kind) return;
        for_each_field(record, [&](const char*, auto& field, unsigned) { read_value(in, field); });
        packed = record;
    });
    return packed;
}

void read_payload_field(Scanner& in, auto& record) {
    const std::string_view wanted = in.peek_word();
    bool is_known = false;
    for_each_field(record, [&]<typename Field>(std::string_view name, Field& field, unsigned bits) {
        if (name != wanted) return;
        is_known = true;
        in.word();
        if constexpr (std::is_same_v<Field, bool>) {
            field = true;
        } else {
            in.expect("=");
            read_value(in, field);
            if (static_cast<uint32_t>(field) >> bits != 0) in.fail_expecting("a smaller value");
        }
    });
    if (!is_known) in.fail_expecting("the name of a field");
}

bool accept_payload(Scanner& in, Payload& packed) {
    const std::string_view wanted = in.peek_word();
    bool is_known = false;
    syntax::for_each_payload([&](std::string_view name, auto record) {
        if (name != wanted) return;
        is_known = true;
        in.word();
        in.expect("(");
        while (!in.accept(")")) read_payload_field(in, record);
        packed = record;
    });
    return is_known;
}

void read_shape(Scanner& in, Operand& operand) {
    if (in.accept(":")) operand.width = static_cast<Width>(read_name(in, syntax::widths));
    if (in.accept("*")) operand.size = static_cast<uint8_t>(in.number_below(size_limit));
}

void read_annotation(Scanner& in, Operand& operand) {
    if (accept_bit(in, syntax::modifiers, operand.mods) || accept_bit(in, syntax::constraints, operand.constraints))
        return;
    if (in.accept("tied_def="))
        operand.tied_def = static_cast<uint8_t>(in.number_below(UINT8_MAX));
    else
        operand.select = static_cast<SdwaSelect>(read_name(in, syntax::selects));
}

class Parser {
public:
    explicit Parser(Module& module) : module(module) {}

    void read_line(Scanner in) {
        if (in.at_end()) return;
        if (in.accept("target ")) {
            std::string chip = in.quoted();
            module.target = find_target(chip, in.at_end() ? "" : in.quoted());
        } else if (in.accept("function ")) {
            begin_function(in);
        } else if (fn == nullptr) {
            in.fail_expecting("'target' or 'function'");
        } else if (is_numbered(in, "b")) {
            begin_block(in);
        } else if (fn->blocks.empty()) {
            read_record(in);
        } else {
            read_instr(in);
        }
        if (!in.at_end()) in.fail_expecting("the end of the line");
    }

    void finish_function() {
        if (fn == nullptr) return;
        if (fn->blocks.empty()) fail_invalid("the function has no blocks");
        for (const Loop& loop : fn->loops) check_ids({loop.header, loop.latch}, {loop.parent, loop.divergent});
        for (Block& block : fn->blocks) {
            check_ids({block.dominator, block.first_waiting}, {block.loop});
            for (const Edges* edges : {&block.thread, &block.wave}) {
                check_ids({edges->succs[0], edges->succs[1]});
                for (BlockId pred : edges->preds) check_ids({pred});
            }
            for (Instr* instr : block.instrs) finish_instr(*instr);
        }
        fn->refresh_definitions();
    }

private:
    void check_ids(std::initializer_list<BlockId> blocks, std::initializer_list<LoopId> loops = {}) const {
        for (BlockId id : blocks)
            if (id && id.index >= fn->blocks.size()) fail_invalid("there is no block b" + std::to_string(id.index));
        for (LoopId id : loops)
            if (id && id.index >= fn->loops.size()) fail_invalid("there is no loop " + std::to_string(id.index));
    }

    // The text gives a value's width only where it is defined.
    void finish_instr(Instr& instr) const {
        auto finish = [&](Operand& use) {
            if (use.is_value()) use.width = fn->values[use.value()].width;
            if (use.kind == OperandKind::block) check_ids({use.block()});
        };
        for (Operand& use : instr.uses()) {
            finish(use);
            if (!use.is_tuple()) continue;
            std::vector<Operand> elements(use.elements().begin(), use.elements().end());
            std::ranges::for_each(elements, finish);
            use.bits = fn->tuple(elements).bits;
        }
        if (instr.op == Op::inline_asm && instr.get<payload::Assembly>().index >= fn->inline_asm.size())
            fail_invalid("there is no such assembly");
    }

    SymbolId read_symbol(Scanner& in) {
        in.expect("@");
        std::string name = in.peek() == '"' ? in.quoted() : std::string(in.word());
        for (SymbolId id : module.symbols.ids())
            if (module.symbols[id].name == name) return id;
        return module.symbols.add({.name = name});
    }

    void begin_function(Scanner& in) {
        if (*module.target.name == '\0') in.fail_expecting("a target line before this");
        finish_function();
        fn = module.definitions.emplace_back(std::make_unique<Function>()).function.get();
        fn->module = &module;
        fn->target = module.target;
        fn->symbol = read_symbol(in);
        fn->name = module.symbols[fn->symbol].name;
        module.symbols[fn->symbol].is_defined = true;
        read_fields(in, *fn);
    }

    void read_record(Scanner& in) {
        Scanner before = in;
        std::string_view keyword = in.word();
        if (keyword == "float_mode") return read_fields(in, fn->float_mode);
        if (keyword == "limits") return read_fields(in, fn->limits);
        if (keyword == "usage") return read_fields(in, fn->usage);
        if (keyword == "frame") return read_fields(in, fn->frame);
        if (keyword == "object") return read_fields(in, fn->frame.objects.emplace_back());
        if (keyword == "assembly") return read_fields(in, fn->inline_asm.emplace_back());
        if (keyword == "loop") return read_fields(in, fn->loops.emplace_back());
        before.fail_expecting("'b0:'");
    }

    void begin_block(Scanner& in) {
        in.expect("b" + std::to_string(fn->blocks.size()) + ":");
        read_fields(in, fn->blocks.emplace_back());
    }

    Operand read_values(Scanner& in) {
        uint64_t first = in.number_below(id_limit);
        uint64_t last = in.accept("..") ? in.number_below(first + UINT8_MAX) : first;
        if (last < first) in.fail_expecting("a range that is not empty");
        if (fn->values.size() <= last) fn->values.resize(last + 1);
        Operand operand = Operand::of(ValueId(first), Width::b32, last - first + 1);
        if (!in.accept(":")) return operand;
        Value value;
        if (index_in(syntax::widths, in.peek_word()))
            value.width = operand.width = static_cast<Width>(read_name(in, syntax::widths));
        else
            value.bank = static_cast<Bank>(read_name(in, syntax::banks));
        value.divergent = in.accept("!");
        operand.for_each_value([&](ValueId id) { fn->values[id] = value; });
        return operand;
    }

    Operand read_leaf(Scanner& in) {
        if (in.accept("%")) return read_values(in);
        if (in.accept("off")) return {};
        if (in.peek() == '@') return Operand::of(read_symbol(in));
        if (is_numbered(in, "b")) return in.expect("b"), Operand::of(BlockId(in.number_below(id_limit)));
        Operand operand;
        if (in.accept("undef"))
            operand = Operand::undef();
        else if (in.accept("slot"))
            operand = Operand::slot(in.number_below(UINT32_MAX));
        else if (in.accept("lane"))
            operand = {.bits = in.number_below(64), .kind = OperandKind::lane};
        else if (in.peek() == '-' || is_numbered(in, ""))
            operand = {.bits = in.number(), .kind = OperandKind::constant};
        else
            return read_register(in);
        read_shape(in, operand);
        if (operand.is_constant() && operand.size == 1) operand = Operand::constant(operand.bits, operand.width);
        return operand;
    }

    Operand read_operand(Scanner& in, bool may_be_tuple) {
        Operand operand;
        if (may_be_tuple && in.accept("(")) {
            std::vector<Operand> elements = read_operands(in, false);
            if (elements.size() >= UINT8_MAX) in.fail_expecting("a shorter tuple");
            operand = fn->tuple(elements);
            in.expect(")");
        } else {
            operand = read_leaf(in);
        }
        if (in.accept("@")) operand.reg = read_register(in).reg;
        if (in.accept("{")) {
            do read_annotation(in, operand);
            while (in.accept(","));
            in.expect("}");
        }
        return operand;
    }

    std::vector<Operand> read_operands(Scanner& in, bool may_be_tuples = true) {
        std::vector<Operand> operands;
        do operands.push_back(read_operand(in, may_be_tuples));
        while (in.accept(","));
        return operands;
    }

    static void read_details(Scanner& in, Instr& instr) {
        while (!in.accept("]")) {
            if (accept_bit(in, syntax::flags, instr.flags) || accept_bit(in, syntax::accesses, instr.memory.flags))
                continue;
            if (!accept_payload(in, instr.payload)) read_field(in, instr);
        }
    }

    void read_instr(Scanner& in) {
        std::vector<Operand> defs, uses;
        if (!find_op(in.peek_word())) {
            defs = read_operands(in);
            in.expect("=");
        }
        Instr model = {.op = read_op(in)};
        if (in.accept(".")) model.type = static_cast<Type>(read_name(in, syntax::types));
        model.payload = read_leading_payload(in, syntax::leading_payload(model.op));
        if (!in.at_end() && in.peek() != '[') uses = read_operands(in);
        if (in.accept("[")) read_details(in, model);
        // The text has no table of source locations, so each stands for none.
        if (model.location >= id_limit) in.fail_expecting("a smaller location");
        if (model.location >= module.locations.size()) module.locations.resize(model.location + 1);
        fn->blocks.back().instrs.push_back(fn->recreate(model, defs, uses));
    }

    Module& module;
    Function* fn = nullptr;
};

} // namespace

void parse_module(std::string_view text, Module& module) {
    Parser parser(module);
    size_t line = 0;
    try {
        while (!text.empty()) {
            ++line;
            parser.read_line(Scanner(take_item(text, '\n')));
        }
        parser.finish_function();
    } catch (Error& error) {
        error.message = "line " + std::to_string(line) + ": " + error.message;
        throw;
    }
}

} // namespace swell
