#pragma once

#include "support/error.h"
#include "support/predicate.h"
#include "target/convention.h"
#include "target/opcodes.h"

#include <cstdint>

namespace swell {

enum class AtomicOp : uint8_t;
enum class Bank : uint8_t;

namespace payload {

enum class Kind : uint8_t {
    none,
#define PAYLOAD(Name, fields) Name,
#include "ir/payloads.def"
#undef PAYLOAD
};

#define FIELD(Type, name, bits) Type name = {};
#define PAYLOAD(Name, fields)                                                                                          \
    struct Name {                                                                                                      \
        static constexpr Kind kind = Kind::Name;                                                                       \
        fields                                                                                                         \
    };
#include "ir/payloads.def"
#undef PAYLOAD
#undef FIELD

// for_each_field calls visit(name, field, bits).
#define FIELD(Type, name, bits) visit(#name, record.name, bits);
#define PAYLOAD(Name, fields)                                                                                          \
    constexpr void for_each_field(Name& record, auto visit) {                                                          \
        fields                                                                                                         \
    }
#include "ir/payloads.def"
#undef PAYLOAD
#undef FIELD

} // namespace payload

// One record of payloads.def, packed with its kind into a word, since there is one in every instruction. A record whose
// fields are all zero is the same as none.
class Payload {
public:
    constexpr Payload() = default;

    template <typename Record, payload::Kind kind = Record::kind>
    constexpr Payload(Record record) { // NOLINT(google-explicit-constructor)
        unsigned position = kind_bits;
        for_each_field(record, [&](const char*, auto field, unsigned bits) {
            SWELL_CHECK(static_cast<uint32_t>(field) >> bits == 0);
            word |= static_cast<uint32_t>(field) << position;
            position += bits;
        });
        if (word != 0) word |= static_cast<uint32_t>(kind);
    }

    // Reading a record as one of another kind is an internal error.
    template <typename Record>
    constexpr Record as() const {
        SWELL_CHECK(is_empty() || kind() == Record::kind);
        Record record;
        uint32_t rest = word >> kind_bits;
        for_each_field(record, [&]<typename Field>(const char*, Field& field, unsigned bits) {
            field = static_cast<Field>(rest & ((1U << bits) - 1));
            rest >>= bits;
        });
        return record;
    }

    constexpr payload::Kind kind() const { return static_cast<payload::Kind>(word & ((1U << kind_bits) - 1)); }
    constexpr bool is_empty() const { return word == 0; }
    constexpr uint32_t hash() const { return word; }
    constexpr bool operator==(const Payload&) const = default;

private:
    static constexpr unsigned kind_bits = 5;

    uint32_t word = 0;
};

} // namespace swell
