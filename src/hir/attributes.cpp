#include "hir/attributes.h"

namespace swell::hir {
namespace {

std::pair<Attr, std::string_view> order_of(const Attribute& attribute) {
    return {attribute.kind, attribute.key};
}

const Attribute* search(std::span<const Attribute> list, std::pair<Attr, std::string_view> wanted) {
    const auto found = std::ranges::lower_bound(list, wanted, {}, order_of);
    return found != list.end() && order_of(*found) == wanted ? &*found : nullptr;
}

} // namespace

AttributeSet::AttributeSet(Storage& storage, std::span<const Attribute> attributes) {
    std::vector<const Attribute*> sorted;
    for (const Attribute& attribute : attributes) sorted.push_back(&attribute);
    std::ranges::sort(sorted, {}, [&](const Attribute* each) {
        return std::pair(order_of(*each), sorted.size() - (each - attributes.data()));
    });
    sorted.erase(std::ranges::unique(sorted, {}, [](const Attribute* each) { return order_of(*each); }).begin(),
                 sorted.end());
    const std::span<Attribute> kept = storage.allocate<Attribute>(sorted.size());
    for (size_t i = 0; i < kept.size(); ++i) {
        std::construct_at(&kept[i], *sorted[i]);
        kinds |= uint64_t{1} << static_cast<unsigned>(kept[i].kind);
    }
    list = kept;
}

const Attribute* AttributeSet::find(Attr kind) const {
    return search(list, {kind, ""});
}

const Attribute* AttributeSet::find(std::string_view key) const {
    return search(list, {Attr::text, key});
}

std::string_view AttributeSet::text(std::string_view key) const {
    const Attribute* found = find(key);
    return found ? found->value : "";
}

} // namespace swell::hir
