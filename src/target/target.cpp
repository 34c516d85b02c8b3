#include "target/target.h"

#include "support/error.h"
#include "support/text.h"

namespace swell {
namespace {

constexpr Target cdna3(const char* name, uint16_t elf_machine) {
    Target target = {.name = name, .family = Family::gfx942, .elf_machine = elf_machine};
    target.xnack = target.sramecc = TargetSetting::any;
    target.extra_sgprs = 6;
    target.sgprs_per_simd = 800;
    target.has_agprs = target.aligned_vgpr_tuples = true;
    target.has_sdwa = target.has_dpp_broadcast = target.zeroes_high_half = true;
    target.has_kernarg_preload = target.has_fine_grained_agent_atomics = true;
    return target;
}

// In wave32, with workgroups spread over a workgroup processor.
constexpr Target rdna3(const char* name, uint16_t elf_machine, uint16_t vgprs_per_simd, bool pads_user_sgprs) {
    Target target = {.name = name, .family = Family::gfx11, .elf_machine = elf_machine};
    target.wave_size = 32;
    target.max_waves_per_simd = 16;
    target.addressable_sgprs = 106;
    target.extra_sgprs = 2;
    target.vgprs_per_simd = vgprs_per_simd;
    target.vgpr_granule = static_cast<uint8_t>(vgprs_per_simd / 64);
    target.shared_lds_bytes = 131072;
    target.has_workgroup_processors = true;
    target.constant_bus_limit = 2;
    target.has_vop3_literal = target.has_dpp8 = target.has_vop3_dpp = target.has_dpp_row_share = true;
    target.has_null_register = target.has_dual_issue = target.has_mad64_overlap_bug = true;
    target.has_store_counter = target.has_delay_alu = target.ignores_privileged_traps = true;
    target.pads_user_sgprs = pads_user_sgprs;
    return target;
}

constexpr Target chips[] = {
    cdna3("gfx942", 0x4c),
    rdna3("gfx1100", 0x41, 1536, true),
    rdna3("gfx1101", 0x46, 1536, false),
    rdna3("gfx1102", 0x47, 1024, true),
};

const Target& find_chip(std::string_view name) {
    for (const Target& chip : chips)
        if (name == chip.name) return chip;
    std::string known;
    for (const Target& chip : chips) known += (known.empty() ? "" : ", ") + std::string(chip.name);
    fail_unsupported("the chip '" + std::string(name) + "' (known chips: " + known + ")");
}

// Returns whether `name` is a setting that the chip has.
bool apply_setting(Target& target, std::string_view name, bool on) {
    TargetSetting* setting = name == "xnack" ? &target.xnack : name == "sramecc" ? &target.sramecc : nullptr;
    if (setting == nullptr || *setting == TargetSetting::unsupported) return false;
    *setting = on ? TargetSetting::on : TargetSetting::off;
    return true;
}

void use_wave64(Target& target) {
    target.wave_size = 64;
    target.vgprs_per_simd /= 2;
    target.vgpr_granule /= 2;
    target.has_dual_issue = target.pads_user_sgprs = false;
}

void use_cu_mode(Target& target) {
    target.cu_mode = true;
    target.simds_per_workgroup /= 2;
    target.shared_lds_bytes /= 2;
}

// Most features only repeat what the chip's name says, and are passed over.
void apply_features(Target& target, std::string_view features) {
    bool wave32 = false, wave64 = false, cu_mode = false, split_workgroups = false;
    while (!features.empty()) {
        std::string_view name = take_item(features, ',');
        bool on = !name.starts_with('-');
        if (!on || name.starts_with('+')) name.remove_prefix(1);
        apply_setting(target, name, on);
        if (name == "wavefrontsize32") wave32 = on;
        if (name == "wavefrontsize64") wave64 = on;
        if (name == "cumode") cu_mode = on;
        if (name == "tgsplit") split_workgroups = on;
        if (on && name.starts_with("wavefrontsize")) (name == "wavefrontsize32" ? wave64 : wave32) = false;
    }
    if (split_workgroups) fail_unsupported("the feature 'tgsplit'");
    if (wave32 && target.wave_size != 32) fail_unsupported(std::string("wave32 on ") + target.name);
    if (wave64 && target.wave_size == 32) use_wave64(target);
    if (cu_mode && target.has_workgroup_processors) use_cu_mode(target);
}

std::string setting_suffix(const char* name, TargetSetting setting) {
    if (setting != TargetSetting::on && setting != TargetSetting::off) return {};
    return std::string(":") + name + (setting == TargetSetting::on ? "+" : "-");
}

} // namespace

Target find_target(std::string_view chip, std::string_view features) {
    Target target = find_chip(take_item(chip, ':'));
    apply_features(target, features);
    while (!chip.empty()) {
        std::string_view setting = take_item(chip, ':');
        bool has_sign = setting.ends_with('+') || setting.ends_with('-');
        if (!has_sign || !apply_setting(target, setting.substr(0, setting.size() - 1), setting.ends_with('+')))
            throw Error{Status::usage, std::string(target.name) + " has no setting '" + std::string(setting) + "'"};
    }
    return target;
}

std::string target_id(const Target& target) {
    return target.name + setting_suffix("sramecc", target.sramecc) + setting_suffix("xnack", target.xnack);
}

} // namespace swell
