// The distances that CDNA chips need between dependent instructions, and do not keep by themselves.
#pragma once

#include "ir/function.h"

namespace swell {

bool has_wait_state_rules(const Target& target);

// An instruction, with what the rules ask of it worked out once.
struct RuleSubject {
    const Instr* instr = nullptr;
    const InlineAsm* assembly = nullptr;              // if it is that
    uint64_t rules_as_first = 0, rules_as_second = 0; // one bit per row of the table
    uint8_t passes = 0;
    uint8_t reach = 0; // the most wait states that any rule wants after it
    // One bit per register number modulo 64: which registers rules look at if it comes first, and if second.
    uint64_t first_registers = 0, second_registers = 0;
};

class Classifier {
public:
    explicit Classifier(const Function& fn) : fn(fn) {}

    RuleSubject classify(const Instr& instr);

private:
    // All that decides which rules an instruction comes under.
    struct Sort {
        uint32_t kinds = 0;
        uint8_t passes = 0;
        bool has_scalar_result = false;

        bool operator==(const Sort&) const = default;
    };
    struct Known {
        Sort sort;
        RuleSubject subject;
    };

    const RuleSubject& rules_for(Sort sort);

    const Function& fn;
    std::vector<Known> known; // a function has only a few sorts
};

// The instructions that issued lately.
class RecentInstrs {
public:
    // How many more wait states must pass before `next` may issue.
    unsigned shortfall(const RuleSubject& next) const;
    void pass(unsigned wait_states);
    void issue(const RuleSubject& subject);
    void forget() {
        entries.clear();
        owed = 0;
    }
    // Returns whether anything in `other` was new, or more recent.
    bool merge(const RecentInstrs& other);

private:
    struct Entry {
        RuleSubject subject;
        unsigned age = 0;
    };
    // A block can have thousands of predecessors. Past this many instructions, the next waits as if it met the rest.
    static constexpr size_t most_merged_entries = 64;
    std::vector<Entry> entries;
    unsigned owed = 0;
};

} // namespace swell
