#include "driver/argument_names.h"

#include <llvm/Bitcode/LLVMBitCodes.h>
#include <llvm/Bitstream/BitstreamReader.h>
#include <llvm/IR/Module.h>

namespace swell {
namespace {

namespace bitc = llvm::bitc;
using llvm::BitstreamEntry;

constexpr std::string_view bitcode_magic = "BC\xC0\xDE";
// A function of about 5,000 named instructions.
constexpr unsigned large_function_words = 16384;
constexpr size_t least_names = 2000;

// Thrown at anything unexpected, which is then for LLVM's reader to accept or describe.
struct Unusual {};

void require(llvm::Error error) {
    if (llvm::errorToBool(std::move(error))) throw Unusual();
}

template <typename T>
T require(llvm::Expected<T> result) {
    require(result.takeError());
    return std::move(*result);
}

class NamePicker {
public:
    explicit NamePicker(std::string_view bitcode) : stream(llvm::StringRef(bitcode)) {}

    std::optional<ArgumentNames> run() {
        survey_module();
        ArgumentNames names{std::vector<std::vector<ArgumentNames::Name>>(bodies.size())};
        for (bool large : {true, false}) {
            if (!large && name_count < least_names) return std::nullopt;
            for (size_t i = 0; i < bodies.size(); ++i)
                if (bodies[i].is_large == large) read_body(bodies[i], names.by_definition[i]);
        }
        return names;
    }

private:
    struct Body {
        uint64_t first_bit;
        bool is_large;
    };

    // `on_block` and `on_record` get an id, and must read or skip what it starts.
    template <typename OnBlock, typename OnRecord>
    void walk(unsigned block, OnBlock on_block, OnRecord on_record) {
        require(stream.EnterSubBlock(block));
        for (;;) {
            const BitstreamEntry entry = require(stream.advance());
            if (entry.Kind == BitstreamEntry::EndBlock) return;
            if (entry.Kind == BitstreamEntry::Error) throw Unusual();
            entry.Kind == BitstreamEntry::SubBlock ? on_block(entry.ID) : on_record(entry.ID);
        }
    }

    void skip_block() { require(stream.SkipBlock()); }
    unsigned skip_record(unsigned abbreviation) { return require(stream.skipRecord(abbreviation)); }

    // Finds the functions' bodies, and counts the values that are numbered before their arguments.
    void survey_module() {
        require(stream.JumpToBit(8 * bitcode_magic.size()));
        for (BitstreamEntry entry = require(stream.advance());; entry = require(stream.advance())) {
            if (entry.Kind != BitstreamEntry::SubBlock) throw Unusual();
            if (entry.ID == bitc::MODULE_BLOCK_ID) break;
            skip_block();
        }
        walk(
            bitc::MODULE_BLOCK_ID, [&](unsigned block) { survey_block(block); },
            [&](unsigned abbreviation) {
                constexpr unsigned globals[] = {bitc::MODULE_CODE_GLOBALVAR, bitc::MODULE_CODE_FUNCTION,
                                                bitc::MODULE_CODE_ALIAS, bitc::MODULE_CODE_IFUNC};
                first_argument += llvm::is_contained(globals, skip_record(abbreviation)) ? 1 : 0;
            });
    }

    void survey_block(unsigned block) {
        if (block == bitc::BLOCKINFO_BLOCK_ID) {
            if (block_info || !(block_info = require(stream.ReadBlockInfoBlock()))) throw Unusual();
            return stream.setBlockInfo(&*block_info);
        }
        if (block == bitc::CONSTANTS_BLOCK_ID) {
            return walk(
                block, [&](unsigned) { skip_block(); },
                [&](unsigned abbreviation) {
                    first_argument += skip_record(abbreviation) != bitc::CST_CODE_SETTYPE ? 1 : 0;
                });
        }
        const uint64_t first_bit = stream.GetCurrentBitNo();
        skip_block();
        if (block == bitc::FUNCTION_BLOCK_ID)
            bodies.push_back({first_bit, (stream.GetCurrentBitNo() - first_bit) / 32 >= large_function_words});
    }

    void read_body(const Body& body, std::vector<ArgumentNames::Name>& names) {
        require(stream.JumpToBit(body.first_bit));
        walk(
            bitc::FUNCTION_BLOCK_ID,
            [&](unsigned block) { block == bitc::VALUE_SYMTAB_BLOCK_ID ? read_names(names) : skip_block(); },
            [&](unsigned abbreviation) { skip_record(abbreviation); });
    }

    // How many arguments there are is not known here, so the names of some instructions are taken too.
    void read_names(std::vector<ArgumentNames::Name>& names) {
        llvm::SmallVector<uint64_t, 64> record;
        walk(
            bitc::VALUE_SYMTAB_BLOCK_ID, [&](unsigned) { skip_block(); },
            [&](unsigned abbreviation) {
                record.clear();
                ++name_count;
                if (require(stream.readRecord(abbreviation, record)) != bitc::VST_CODE_ENTRY || record.empty()) return;
                if (const uint64_t argument = record[0] - first_argument; argument < most_arguments)
                    names.push_back({static_cast<unsigned>(argument), {record.begin() + 1, record.end()}});
            });
    }

    static constexpr uint64_t most_arguments = 4096; // later ones lose their names

    llvm::BitstreamCursor stream;
    std::optional<llvm::BitstreamBlockInfo> block_info;
    std::vector<Body> bodies;
    uint64_t first_argument = 0;
    size_t name_count = 0;
};

} // namespace

std::optional<ArgumentNames> ArgumentNames::pick_from(std::string_view bitcode) {
    if (bitcode.size() < 4 * size_t{large_function_words} || !bitcode.starts_with(bitcode_magic)) return std::nullopt;
    try {
        return NamePicker(bitcode).run();
    } catch (const Unusual&) {
        return std::nullopt;
    }
}

void ArgumentNames::give_to(llvm::Module& module) const {
    auto names = by_definition.begin();
    for (llvm::Function& function : module) {
        if (function.isDeclaration() || names == by_definition.end()) continue;
        for (const Name& name : *names++)
            if (name.argument < function.arg_size()) function.getArg(name.argument)->setName(name.text);
    }
}

} // namespace swell
