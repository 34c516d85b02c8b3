#include "run/compare.h"

#include "run/expectation.h"

#include <algorithm>
#include <cmath>

namespace emu {
namespace {

constexpr u32 buffer_bytes = 64 * 1024;
constexpr u32 local_bytes = 4096;
// Garbage that is saturated or compared has few values, so one repeat is no proof that a word is defined.
constexpr u64 max_reference_runs = 16;
// Made-up arguments often make a loop endless.
constexpr u64 max_reference_instructions = 1'000'000;

double modest_float(u64 random) {
    return static_cast<double>(sign_extend(random, 20)) / 4099;
}

// The metadata has no element types, so each kind of data is tried in turn. Small integers are also valid indices.
struct Filling {
    const char* name;
    u64 (*eight_bytes)(u64 random);
};

constexpr Filling fillings[] = {
    {"small i32", [](u64 random) { return random & join(15, 15); }},
    {"small i64", [](u64 random) { return random & 63; }},
    {"f32",
     [](u64 random) {
         const auto bits = [](u64 part) { return std::bit_cast<u32>(static_cast<float>(modest_float(part))); };
         return join(bits(random), bits(random >> 32));
     }},
    {"f64", [](u64 random) { return std::bit_cast<u64>(modest_float(random)); }},
    {"any bits", [](u64 random) { return random; }},
};

std::vector<u8> fill(u64 size_bytes, const Filling& filling, Garbage& random) {
    std::vector<u8> bytes(align_up(size_bytes, 8));
    for (size_t offset = 0; offset < bytes.size(); offset += 8)
        store_bytes(&bytes[offset], 8, filling.eight_bytes(random.next()));
    bytes.resize(size_bytes);
    return bytes;
}

Argument generate_argument(const ArgumentInfo& info, const Filling& filling, Garbage& random) {
    if (info.kind == "global_buffer" && info.size == 8)
        return {.kind = Argument::buffer, .bytes = fill(buffer_bytes, filling, random)};
    if (info.kind == "dynamic_shared_pointer") return {.kind = Argument::local, .local_bytes = local_bytes};
    return {.kind = Argument::value, .bytes = fill(std::min<u64>(info.size, buffer_bytes), filling, random)};
}

// Everything that a run can have changed, by name.
using Observation = std::map<std::string, std::vector<u8>>;

Observation observe(LoadedObject& loaded, const Case& launch, const RunOptions& options) {
    LaunchResult result = run_case(loaded, launch, options);
    Observation memory;
    for (size_t index = 0; index < result.buffers.size(); ++index)
        memory[format("buffer %zu", index)] = std::move(result.buffers[index]);
    for (size_t index = 0; index < result.targets.size(); ++index)
        memory[format("target %u", launch.drawing->targets[index].index)] = std::move(result.targets[index]);
    const Range writable = loaded.object().writable;
    for (const Symbol& symbol : loaded.object().symbols)
        if (writable.contains(symbol.offset) && symbol.size <= writable.end - symbol.offset)
            memory["variable " + symbol.name].assign(&result.image[symbol.offset],
                                                     &result.image[symbol.offset] + symbol.size);
    for (auto& [name, bytes] : memory) bytes.resize(align_up(bytes.size(), 4));
    return memory;
}

// The sign of a NaN that an operation makes is not defined. Other NaN patterns may well be integers.
bool is_close(u32 expected, u32 actual, u64 ulp) {
    const u32 magnitude = field(expected, 0, 31);
    if (magnitude == field(actual, 0, 31) && (magnitude == 0x7fc00000 || magnitude == 0x7ff80000)) return true;
    return std::isnormal(std::bit_cast<float>(expected)) &&
           std::max(expected, actual) - std::min(expected, actual) <= ulp;
}

// `references` holds the same memory from runs with different garbage.
std::string describe_differences(std::span<const std::vector<u8>* const> references, const std::vector<u8>& actual,
                                 u64 ulp) {
    Expectation expect{.type = {"u32", 4, ElementType::unsigned_int}, .data = *references[0]};
    if (expect.data.size() != actual.size()) return "the sizes differ";
    for (size_t offset = 0; offset < actual.size(); offset += 4) {
        const auto word = [&](const std::vector<u8>& bytes) { return static_cast<u32>(load_bytes(&bytes[offset], 4)); };
        const u32 expected = word(expect.data);
        if (expected == word(actual)) continue;
        const auto varies = [&](const std::vector<u8>* other) { return word(*other) != expected; };
        if (std::ranges::any_of(references, varies) || is_close(expected, word(actual), ulp))
            expect.skip.push_back(offset / 4);
    }
    return find_mismatches(expect, actual);
}

std::string first_difference(std::span<const Observation> expected, const Observation& observed, u64 ulp) {
    for (const auto& [name, actual] : observed) {
        if (!expected[0].contains(name)) continue;
        std::vector<const std::vector<u8>*> references;
        for (const Observation& run : expected) references.push_back(&run.at(name));
        if (const std::string details = describe_differences(references, actual, ulp); !details.empty())
            return name + ": " + details;
    }
    return "";
}

// Returns why the run failed, if it did.
std::string try_observe(LoadedObject& loaded, const Case& launch, const RunOptions& options, Observation& result) {
    try {
        result = observe(loaded, launch, options);
        return "";
    } catch (const RunFailure& failure) {
        return failure.message;
    } catch (const InputError& error) {
        return "error: " + error.message;
    }
}

} // namespace

// A single wave, since the order of waves would decide races.
std::vector<Case> generate_cases(const KernelInfo& kernel, u64 seed) {
    Garbage random(seed);
    const auto items =
        static_cast<u32>(std::clamp<u64>(std::min(kernel.lanes, kernel.max_workgroup_size), 1, max_lanes));
    const Triple size = kernel.required_workgroup.value_or(Triple{items, 1, 1});
    std::vector<Case> cases;
    for (const Filling& filling : fillings) {
        Case& launch =
            cases.emplace_back(Case{.name = filling.name, .entry = kernel.name, .grid = size, .workgroup = size});
        for (const ArgumentInfo& info : kernel.arguments)
            if (!info.is_hidden()) launch.arguments.push_back(generate_argument(info, filling, random));
        launch.is_generated = true;
    }
    return cases;
}

Comparison compare_runs(LoadedObject& reference, LoadedObject& candidate, const Case& launch, RunOptions options,
                        u64 ulp) {
    RunOptions reference_options = options;
    reference_options.allowed = {.llvm_hazards = true, .mfma_overlap = true};
    if (launch.is_generated)
        reference_options.max_instructions = std::min(options.max_instructions, max_reference_instructions);
    std::vector<Observation> expected;
    Observation actual;
    std::string candidate_failure;
    std::string difference;
    do {
        const std::string failure = try_observe(reference, launch, reference_options, expected.emplace_back());
        if (!failure.empty()) return {Comparison::undefined, failure};
        if (expected.size() == 1) candidate_failure = try_observe(candidate, launch, options, actual);
        difference = candidate_failure.empty() ? first_difference(expected, actual, ulp) : candidate_failure;
        ++reference_options.seed;
        reference_options.trace = false;
    } while (!difference.empty() && expected.size() < max_reference_runs);
    return {difference.empty() ? Comparison::same : Comparison::different, difference};
}

} // namespace emu
