#include "run/compare.h"

#include "run/expectation.h"
#include "run/inexact_floats.h"

#include <algorithm>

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

struct Contents {
    std::optional<u64> address; // a render target has none
    std::vector<u8> bytes;
};

// Everything that a run can have changed, by name.
using Observation = std::map<std::string, Contents>;

Observation observe(LoadedObject& loaded, const Case& launch, const RunOptions& options) {
    LaunchResult result = run_case(loaded, launch, options);
    Observation memory;
    for (size_t index = 0; index < result.buffers.size(); ++index)
        memory[format("buffer %zu", index)] = {result.buffer_addresses[index], std::move(result.buffers[index])};
    for (size_t index = 0; index < result.targets.size(); ++index)
        memory[format("target %u", launch.drawing->targets[index].index)].bytes = std::move(result.targets[index]);
    const Range writable = loaded.object().writable;
    for (const Symbol& symbol : loaded.object().symbols)
        if (writable.contains(symbol.offset) && symbol.size <= writable.end - symbol.offset)
            memory["variable " + symbol.name] = {
                GlobalMemory::image_base + symbol.offset,
                {&result.image[symbol.offset], &result.image[symbol.offset] + symbol.size}};
    for (auto& [name, contents] : memory) contents.bytes.resize(align_up(contents.bytes.size(), 4));
    return memory;
}

// `references` holds the same memory from runs with different garbage.
std::string describe_differences(std::span<const std::vector<u8>* const> references, const std::vector<u8>& actual) {
    if (*references[0] == actual) return "";
    Expectation expect{.type = {"u32", 4, ElementType::unsigned_int}, .data = *references[0]};
    if (expect.data.size() != actual.size()) return "the sizes differ";
    for (size_t offset = 0; offset < actual.size(); offset += 4) {
        const auto word = [&](const std::vector<u8>& bytes) { return static_cast<u32>(load_bytes(&bytes[offset], 4)); };
        const auto varies = [&](const std::vector<u8>* other) { return word(*other) != word(expect.data); };
        if (word(expect.data) != word(actual) && std::ranges::any_of(references, varies))
            expect.skip.push_back(offset / 4);
    }
    return find_mismatches(expect, actual);
}

std::string first_difference(std::span<const Observation> expected, const Observation& observed) {
    for (const auto& [name, actual] : observed) {
        if (!expected[0].contains(name)) continue;
        std::vector<const std::vector<u8>*> references;
        for (const Observation& run : expected) references.push_back(&run.at(name).bytes);
        if (const std::string details = describe_differences(references, actual.bytes); !details.empty())
            return name + ": " + details;
    }
    return "";
}

// Repeats a run of the reference that is known to end.
void forgive_inexact_floats(LoadedObject& reference, const Case& launch, RunOptions options, u64 ulp,
                            Observation& observed) {
    InexactFloats inexact;
    options.inexact = &inexact;
    for (const auto& [name, expected] : observe(reference, launch, options))
        if (observed.contains(name)) inexact.forgive(expected.address, expected.bytes, observed.at(name).bytes, ulp);
}

// Whether the code is at fault whatever its arguments are.
bool is_malformed_code(std::string_view failure) {
    return failure.starts_with("hazard") || failure.starts_with("missing wait") ||
           failure.starts_with("illegal instruction");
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
        Case& launch = cases.emplace_back(Case{.name = filling.name, .entry = kernel.name, .grid = {size, size}});
        for (const ArgumentInfo& info : kernel.arguments)
            if (!info.is_hidden()) launch.arguments.push_back(generate_argument(info, filling, random));
        launch.is_generated = true;
    }
    return cases;
}

Comparison compare_runs(LoadedObject& reference, LoadedObject& candidate, const Case& launch, RunOptions options,
                        u64 ulp) {
    options.on_warning = {};
    // Made-up arguments make races that the kernel's callers avoid.
    if (launch.is_generated) options.allowed_races = {"*"};
    RunOptions reference_options = options;
    reference_options.allowed = {.llvm_hazards = true, .mfma_overlap = true};
    if (launch.is_generated)
        reference_options.max_instructions = std::min(options.max_instructions, max_reference_instructions);
    std::vector<Observation> expected;
    std::string reference_failure = try_observe(reference, launch, reference_options, expected.emplace_back());
    if (!reference_failure.empty()) options.max_instructions = reference_options.max_instructions;
    Observation actual;
    const std::string failure = try_observe(candidate, launch, options, actual);

    reference_options.trace = false;
    const auto find_problem = [&] { return failure.empty() ? first_difference(expected, actual) : failure; };
    if (reference_failure.empty() && failure.empty() && !find_problem().empty())
        forgive_inexact_floats(reference, launch, reference_options, ulp, actual);
    while (reference_failure.empty()) {
        const std::string problem = find_problem();
        if (problem.empty()) return {Comparison::same, ""};
        if (expected.size() == max_reference_runs)
            return {Comparison::different, failure.empty() ? problem : "fault: " + problem};
        ++reference_options.seed;
        reference_failure = try_observe(reference, launch, reference_options, expected.emplace_back());
    }
    if (is_malformed_code(failure) && !is_malformed_code(reference_failure))
        return {Comparison::different, "fault: " + failure};
    return {Comparison::undefined, reference_failure};
}

} // namespace emu
