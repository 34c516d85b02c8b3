#include "opt/access_groups.h"

#include <algorithm>

namespace swell {
namespace {

// These keep the work for each access constant.
constexpr size_t max_open_groups = 12;
constexpr size_t max_members = 64;
constexpr size_t max_stores_passed = 32;

bool writes(const Instr& instr) {
    return instr.info().has(trait::stores);
}

// Memory that nothing has written yet reads the same before a volatile access as after it.
bool may_rise_above(const GroupMember& access, const Instr& ordered) {
    return access.location.is_invariant ||
           (access.instr->memory.has(access::unclobbered) && ordered.memory.has(access::is_volatile));
}

// For two locations with the same base.
Location covering(Location a, const Location& b) {
    const int64_t start = std::min(a.offset, b.offset), end = std::max(a.offset + a.bytes, b.offset + b.bytes);
    const uint64_t bytes = static_cast<uint64_t>(end) - static_cast<uint64_t>(start);
    a.bytes = a.bytes != 0 && bytes <= UINT32_MAX ? static_cast<uint32_t>(bytes) : 0;
    a.offset = start;
    if (a.object != b.object) a.object = 0;
    return a;
}

class Grouper {
public:
    std::vector<AccessGroup> run(const Block& block, bool (*is_candidate)(const Instr&)) {
        for (uint32_t position = 0; position < block.instrs.size(); ++position) {
            Instr& instr = *block.instrs[position];
            if (orders_memory(instr)) {
                close_if([&](const OpenGroup& group) { return !may_rise_above(group.members[0], instr); });
            } else if (accesses_memory(instr)) {
                GroupMember access{&instr, position, locate(instr)};
                close_if([&](const OpenGroup& group) { return holds_back(access, group); });
                const Location reach = is_candidate(instr) ? join(access) : access.location;
                if (writes(instr)) stores.push_back(reach);
            }
        }
        close_if([](const OpenGroup&) { return true; });
        return std::move(closed);
    }

private:
    struct OpenGroup {
        AccessGroup members;
        Location span;          // covers all its members
        size_t first_store = 0; // of those after its first member
    };

    template <typename Predicate>
    void close_if(Predicate predicate) {
        std::erase_if(open, [&](OpenGroup& group) {
            if (!predicate(group)) return false;
            if (group.members.size() < 2) return true;
            std::ranges::sort(group.members, {},
                              [](const GroupMember& each) { return std::pair(each.location.offset, each.position); });
            closed.push_back(std::move(group.members));
            return true;
        });
    }

    // Whether stores of the group cannot move past the access.
    static bool holds_back(const GroupMember& access, const OpenGroup& group) {
        return writes(*group.members[0].instr) && std::ranges::any_of(group.members, [&](const GroupMember& member) {
                   return may_overlap(member.location, access.location);
               });
    }

    static bool is_like(const GroupMember& a, const GroupMember& b) {
        return a.location.has_same_base(b.location) && writes(*a.instr) == writes(*b.instr) &&
               ((a.instr->memory.flags ^ b.instr->memory.flags) & ~access::sign_extend) == 0 &&
               a.instr->mode == b.instr->mode;
    }

    bool admits(const OpenGroup& group, const GroupMember& access) const {
        if (group.members.size() == max_members) return false;
        if (writes(*access.instr) || access.location.is_invariant) return true;
        auto passed = std::span(stores).subspan(group.first_store);
        return passed.size() <= max_stores_passed &&
               std::ranges::none_of(passed, [&](const Location& store) { return may_overlap(store, access.location); });
    }

    // Returns the span of the access's group: any earlier store of it may sink as far as this one.
    Location join(const GroupMember& access) {
        auto found =
            std::ranges::find_if(open, [&](const OpenGroup& each) { return is_like(each.members[0], access); });
        if (found != open.end() && admits(*found, access)) {
            found->members.push_back(access);
            return found->span = covering(found->span, access.location);
        }
        if (found != open.end() || open.size() == max_open_groups) {
            uint32_t doomed = (found != open.end() ? *found : open.front()).members[0].position;
            close_if([&](const OpenGroup& group) { return group.members[0].position == doomed; });
        }
        open.push_back({{access}, access.location, stores.size()});
        return access.location;
    }

    std::vector<OpenGroup> open;
    std::vector<AccessGroup> closed;
    std::vector<Location> stores; // what may be written at the place of each
};

} // namespace

std::vector<AccessGroup> group_accesses(const Block& block, bool (*is_candidate)(const Instr&)) {
    return Grouper().run(block, is_candidate);
}

} // namespace swell
