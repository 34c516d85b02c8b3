#include "import/module_facts.h"

#include <llvm/IR/Constants.h>

#include <algorithm>

namespace swell {
namespace {

constexpr uint64_t largest_workgroup = 1024;

bool boolean_attribute(const llvm::Function& function, llvm::StringRef name, bool otherwise) {
    llvm::Attribute attribute = function.getFnAttribute(name);
    return attribute.isValid() ? attribute.getValueAsString() == "true" : otherwise;
}

// The hardware keeps the sign of what it flushes. So for "positive-zero" it keeps results, which is always allowed,
// and the importer clears the sign of denormal sources.
DenormalMode denormal_mode(const llvm::Function& function, const llvm::fltSemantics& type) {
    using Given = llvm::DenormalMode;
    Given given = function.getDenormalMode(type);
    if (!given.isValid()) fail_invalid("an unknown denormal mode");
    auto choose = [](Given::DenormalModeKind kind, bool flushes) {
        return kind == Given::Dynamic ? Denormals::dynamic : flushes ? Denormals::flushed : Denormals::kept;
    };
    return {choose(given.Input, given.inputsAreZero()), choose(given.Output, given.Output == Given::PreserveSign)};
}

Limits limits_of(const llvm::Function& source, const Function& fn) {
    bool is_graphics = fn.convention > Convention::kernel && fn.convention != Convention::compute_shader;
    uint64_t usual_size = is_graphics ? fn.target.wave_size : largest_workgroup;
    uint64_t size = numeric_attribute(source, "amdgpu-flat-work-group-size", usual_size, 1);
    Limits limits;
    limits.max_workgroup_size = size == 0 || size > largest_workgroup ? usual_size : size;
    uint64_t least = numeric_attribute(source, "amdgpu-waves-per-eu", 0);
    uint64_t most = numeric_attribute(source, "amdgpu-waves-per-eu", 0, 1);
    if (least <= fn.target.max_waves_per_simd && most <= fn.target.max_waves_per_simd && (most == 0 || least <= most)) {
        limits.min_waves_per_simd = least;
        limits.max_waves_per_simd = most;
    }
    limits.sgprs = std::min<uint64_t>(numeric_attribute(source, "amdgpu-num-sgpr", 0), reg::count);
    limits.vgprs = std::min<uint64_t>(numeric_attribute(source, "amdgpu-num-vgpr", 0), reg::count);
    // The attribute is "least[,most]"; a least of 0 alone only says that the code asks for none.
    limits.agprs_allowed = numeric_attribute(source, "amdgpu-agpr-alloc", 1, 1) != 0;
    return limits;
}

} // namespace

uint64_t numeric_attribute(const llvm::Function& function, llvm::StringRef name, uint64_t otherwise, unsigned index) {
    llvm::StringRef list = function.getFnAttribute(name).getValueAsString();
    for (unsigned i = 0; i < index; ++i) list = list.split(',').second;
    uint64_t value = otherwise;
    if (!list.empty() && list.split(',').first.trim().getAsInteger(0, value))
        fail_invalid("the attribute '" + name.str() + "' is not a number");
    return value;
}

std::vector<uint32_t> numeric_metadata(const llvm::Function& function, llvm::StringRef name) {
    std::vector<uint32_t> numbers;
    if (const llvm::MDNode* node = function.getMetadata(name))
        for (const llvm::MDOperand& operand : node->operands())
            if (auto* number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(operand))
                numbers.push_back(number->getLimitedValue(UINT32_MAX));
    return numbers;
}

Convention convention_of(llvm::CallingConv::ID convention) {
    switch (convention) {
    case llvm::CallingConv::C:
    case llvm::CallingConv::Fast:
    case llvm::CallingConv::Cold: return Convention::c;
    case llvm::CallingConv::AMDGPU_Gfx: return Convention::gfx;
    case llvm::CallingConv::AMDGPU_KERNEL:
    case llvm::CallingConv::SPIR_KERNEL: return Convention::kernel;
    case llvm::CallingConv::AMDGPU_PS: return Convention::pixel_shader;
    case llvm::CallingConv::AMDGPU_CS: return Convention::compute_shader;
    case llvm::CallingConv::AMDGPU_VS: return Convention::vertex_shader;
    case llvm::CallingConv::AMDGPU_GS: return Convention::geometry_shader;
    case llvm::CallingConv::AMDGPU_HS: fail_unsupported("the calling convention amdgpu_hs");
    case llvm::CallingConv::AMDGPU_LS: fail_unsupported("the calling convention amdgpu_ls");
    case llvm::CallingConv::AMDGPU_ES: fail_unsupported("the calling convention amdgpu_es");
    default: fail_unsupported("the calling convention cc " + std::to_string(convention));
    }
}

void import_attributes(const llvm::Function& source, Function& fn) {
    fn.convention = convention_of(source.getCallingConv());
    bool is_shader = fn.convention > Convention::kernel;
    if (is_shader && fn.module->os == OperatingSystem::hsa) fail_unsupported("graphics shaders for amdhsa");
    if (source.hasPrefixData() || source.hasPrologueData()) fail_unsupported("prefix and prologue data");
    fn.limits = limits_of(source, fn);
    DenormalMode singles = denormal_mode(source, llvm::APFloat::IEEEsingle());
    DenormalMode others = denormal_mode(source, llvm::APFloat::IEEEdouble());
    fn.float_mode = {
        .f32_inputs = singles.inputs,
        .f32_outputs = singles.outputs,
        .f16_f64_inputs = others.inputs,
        .f16_f64_outputs = others.outputs,
        // Without these two mode bits, min and max ignore any NaN, and a clamp makes it zero.
        .ieee = fn.target.has_ieee_mode && boolean_attribute(source, "amdgpu-ieee", !is_shader),
        .dx10_clamp = !fn.target.has_ieee_mode || boolean_attribute(source, "amdgpu-dx10-clamp", true),
    };
}

} // namespace swell
