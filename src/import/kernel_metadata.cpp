#include "import/module_facts.h"

#include "support/bits.h"

#include <llvm/IR/Constants.h>

#include <algorithm>

namespace swell {
namespace {

constexpr uint32_t hidden_argument_bytes = 256, version4_hidden_bytes = 56, mesa_hidden_bytes = 16,
                   hidden_argument_alignment = 8;
// Without an operating system, the sizes of the grid and of a workgroup come first.
constexpr uint32_t bare_argument_offset = 36;
constexpr uint64_t max_argument_bytes = 1 << 24;

struct HiddenArgument {
    uint32_t offset, size;
    const char* kind;
    const char* absence = nullptr; // the attribute that leaves it out
};

constexpr uint32_t printf_offset = 72, dynamic_lds_offset = 120;
constexpr HiddenArgument hidden_arguments[] = {
    {0, 4, "hidden_block_count_x"},
    {4, 4, "hidden_block_count_y"},
    {8, 4, "hidden_block_count_z"},
    {12, 2, "hidden_group_size_x"},
    {14, 2, "hidden_group_size_y"},
    {16, 2, "hidden_group_size_z"},
    {18, 2, "hidden_remainder_x"},
    {20, 2, "hidden_remainder_y"},
    {22, 2, "hidden_remainder_z"},
    {40, 8, "hidden_global_offset_x"},
    {48, 8, "hidden_global_offset_y"},
    {56, 8, "hidden_global_offset_z"},
    {64, 2, "hidden_grid_dims"},
    {printf_offset, 8, "hidden_printf_buffer"},
    {80, 8, "hidden_hostcall_buffer", "amdgpu-no-hostcall-ptr"},
    {88, 8, "hidden_multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"},
    {96, 8, "hidden_heap_v1", "amdgpu-no-heap-ptr"},
    {104, 8, "hidden_default_queue", "amdgpu-no-default-queue"},
    {112, 8, "hidden_completion_action", "amdgpu-no-completion-action"},
    {dynamic_lds_offset, 4, "hidden_dynamic_lds_size"},
    {200, 8, "hidden_queue_ptr", "amdgpu-no-queue-ptr"},
};

// In code object version 4, one that is left out keeps its place, as does the hostcall buffer's for printf's.
constexpr uint32_t version4_printf_offset = 24;
constexpr HiddenArgument version4_hidden_arguments[] = {
    {0, 8, "hidden_global_offset_x"},
    {8, 8, "hidden_global_offset_y"},
    {16, 8, "hidden_global_offset_z"},
    {version4_printf_offset, 8, "hidden_hostcall_buffer", "amdgpu-no-hostcall-ptr"},
    {32, 8, "hidden_default_queue", "amdgpu-no-default-queue"},
    {40, 8, "hidden_completion_action", "amdgpu-no-completion-action"},
    {48, 8, "hidden_multigrid_sync_arg", "amdgpu-no-multigrid-sync-arg"},
};

// By LLVM's number.
constexpr const char* address_space_names[] = {"generic", "global", "region", "local", "constant", "private"};

llvm::StringRef string_operand(const llvm::MDNode* node, unsigned index) {
    if (!node || index >= node->getNumOperands()) return "";
    const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(node->getOperand(index));
    return text ? text->getString() : "";
}

// OpenCL's lists, each with a string for every argument.
struct ArgumentLists {
    explicit ArgumentLists(const llvm::Function& kernel)
        : names(kernel.getMetadata("kernel_arg_name")), types(kernel.getMetadata("kernel_arg_type")),
          base_types(kernel.getMetadata("kernel_arg_base_type")),
          qualifiers(kernel.getMetadata("kernel_arg_type_qual")),
          accesses(kernel.getMetadata("kernel_arg_access_qual")) {}

    const llvm::MDNode *names, *types, *base_types, *qualifiers, *accesses;
};

const char* value_kind(const llvm::Type& type, llvm::StringRef base_type, bool is_pipe) {
    if (is_pipe) return "pipe";
    if (base_type.starts_with("image") && base_type.ends_with("_t") && base_type.substr(6, 1) == "d") return "image";
    if (base_type == "sampler_t") return "sampler";
    if (base_type == "queue_t") return "queue";
    if (!type.isPointerTy()) return "by_value";
    return is_space(type.getPointerAddressSpace(), AddressSpace::lds) ? "dynamic_shared_pointer" : "global_buffer";
}

void describe_pointer(const llvm::Argument& argument, unsigned space, KernelArgument& result) {
    if (is_space(space, AddressSpace::lds)) result.pointee_align = argument.getParamAlign().valueOrOne().value();
    bool is_buffer = result.value_kind == "global_buffer" || result.value_kind == "dynamic_shared_pointer";
    if (is_buffer && space < std::size(address_space_names)) result.address_space = address_space_names[space];
}

void describe_argument(const llvm::Argument& argument, const llvm::Type& type, const ArgumentLists& lists,
                       KernelArgument& result) {
    auto listed = [&](const llvm::MDNode* list) { return string_operand(list, argument.getArgNo()); };
    result.name = listed(lists.names);
    if (result.name.empty()) result.name = argument.getName();
    result.type_name = listed(lists.types);
    llvm::StringRef qualifiers = listed(lists.qualifiers);
    result.is_const = qualifiers.contains("const");
    result.is_restrict = qualifiers.contains("restrict");
    result.is_volatile = qualifiers.contains("volatile");
    result.is_pipe = qualifiers.contains("pipe");
    result.value_kind = value_kind(type, listed(lists.base_types), result.is_pipe);
    llvm::StringRef access = listed(lists.accesses);
    if (access == "read_only" || access == "write_only" || access == "read_write") result.access = access;
    if (argument.hasNoAliasAttr() && argument.onlyReadsMemory())
        result.actual_access = "read_only";
    else if (argument.hasNoAliasAttr() && argument.hasAttribute(llvm::Attribute::WriteOnly))
        result.actual_access = "write_only";
    if (type.isPointerTy()) describe_pointer(argument, type.getPointerAddressSpace(), result);
}

void add_explicit_arguments(const llvm::Function& kernel, KernelInfo& info) {
    const llvm::DataLayout& layout = kernel.getDataLayout();
    const ArgumentLists lists(kernel);
    info.arguments.reserve(kernel.arg_size() + std::size(hidden_arguments));
    for (const llvm::Argument& argument : kernel.args()) {
        bool by_reference = argument.hasByRefAttr();
        llvm::Type* type = by_reference ? argument.getParamByRefType() : argument.getType();
        if (!type->isSized() || type->isScalableTy()) fail_unsupported("a kernel argument of no fixed size");
        uint64_t alignment =
            layout.getValueOrABITypeAlignment(by_reference ? argument.getParamAlign() : std::nullopt, type).value();
        uint64_t offset = align_up<uint64_t>(info.kernarg_bytes, alignment), size = layout.getTypeAllocSize(type);
        if (offset + size > max_argument_bytes) fail_unsupported("more than 16 MiB of kernel arguments");
        KernelArgument& described = info.arguments.emplace_back();
        describe_argument(argument, *type, lists, described);
        described.offset = offset;
        described.size = size;
        info.kernarg_bytes = offset + size;
        info.kernarg_align_bytes = std::max<uint32_t>(info.kernarg_align_bytes, alignment);
    }
}

// The kind under which the metadata lists it, or null.
const char* listed_kind(const HiddenArgument& hidden, const llvm::Function& kernel, bool is_version4,
                        bool has_dynamic_lds) {
    if (hidden.offset == (is_version4 ? version4_printf_offset : printf_offset) &&
        kernel.getParent()->getNamedMetadata("llvm.printf.fmts"))
        return "hidden_printf_buffer";
    if (hidden.absence && kernel.hasFnAttribute(hidden.absence)) return is_version4 ? "hidden_none" : nullptr;
    bool is_unused = hidden.offset == printf_offset || (hidden.offset == dynamic_lds_offset && !has_dynamic_lds);
    return is_unused ? nullptr : hidden.kind;
}

void add_hidden_arguments(const llvm::Function& kernel, const FunctionFacts& facts, bool is_version4,
                          KernelInfo& info) {
    if (kernel.hasFnAttribute("amdgpu-no-implicitarg-ptr")) return;
    uint32_t bytes = numeric_attribute(kernel, "amdgpu-implicitarg-num-bytes",
                                       is_version4 ? version4_hidden_bytes : hidden_argument_bytes);
    if (bytes == 0) return;
    bool has_dynamic_lds =
        facts.uses_dynamic_lds || std::ranges::any_of(info.arguments, &KernelArgument::pointee_align);
    uint32_t start = hidden_arguments_offset(kernel, info, OperatingSystem::hsa);
    using List = std::span<const HiddenArgument>;
    for (const HiddenArgument& hidden : is_version4 ? List(version4_hidden_arguments) : List(hidden_arguments)) {
        if (is_version4 && hidden.offset + hidden.size > bytes) break;
        if (const char* kind = listed_kind(hidden, kernel, is_version4, has_dynamic_lds))
            info.arguments.push_back({start + hidden.offset, hidden.size, kind});
    }
    info.kernarg_bytes = start + bytes;
    info.kernarg_align_bytes = std::max(info.kernarg_align_bytes, hidden_argument_alignment);
}

std::vector<uint32_t> workgroup_size(const llvm::Function& kernel, llvm::StringRef name) {
    std::vector<uint32_t> sizes = numeric_metadata(kernel, name);
    return sizes.size() == 3 ? sizes : std::vector<uint32_t>();
}

std::string opencl_scalar_name(const llvm::Type& type, bool is_signed) {
    if (type.isHalfTy()) return "half";
    if (type.isFloatTy()) return "float";
    if (type.isDoubleTy()) return "double";
    if (!type.isIntegerTy()) return "unknown";
    std::string prefix = is_signed ? "" : "u";
    switch (type.getIntegerBitWidth()) {
    case 8: return prefix + "char";
    case 16: return prefix + "short";
    case 32: return prefix + "int";
    case 64: return prefix + "long";
    default: return prefix + "i" + std::to_string(type.getIntegerBitWidth());
    }
}

std::string vector_type_hint(const llvm::Function& kernel) {
    const llvm::MDNode* node = kernel.getMetadata("vec_type_hint");
    if (!node || node->getNumOperands() != 2) return "";
    auto* model = llvm::mdconst::dyn_extract_or_null<llvm::Constant>(node->getOperand(0));
    auto* is_signed = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node->getOperand(1));
    if (!model || !is_signed) return "";
    auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(model->getType());
    return opencl_scalar_name(*model->getType()->getScalarType(), !is_signed->isZero()) +
           (vector ? std::to_string(vector->getNumElements()) : "");
}

} // namespace

uint32_t hidden_arguments_offset(const llvm::Function& kernel, const KernelInfo& info, OperatingSystem os) {
    if (kernel.arg_empty()) return os == OperatingSystem::none ? bare_argument_offset : 0;
    const KernelArgument& last = info.arguments[kernel.arg_size() - 1];
    return align_up(last.offset + last.size, os == OperatingSystem::hsa ? hidden_argument_alignment : 4);
}

KernelInfo describe_kernel(const llvm::Function& kernel, const FunctionFacts& facts, const Module& module) {
    KernelInfo info;
    add_explicit_arguments(kernel, info);
    if (module.os == OperatingSystem::none) {
        for (KernelArgument& argument : info.arguments) argument.offset += bare_argument_offset;
        info.kernarg_bytes += bare_argument_offset;
    }
    if (module.os == OperatingSystem::hsa)
        add_hidden_arguments(kernel, facts, module.code_object_version == 4, info);
    else if (!kernel.hasFnAttribute("amdgpu-no-implicitarg-ptr"))
        info.kernarg_bytes = hidden_arguments_offset(kernel, info, module.os) +
                             (module.os == OperatingSystem::mesa
                                  ? mesa_hidden_bytes
                                  : numeric_attribute(kernel, "amdgpu-implicitarg-num-bytes", hidden_argument_bytes));
    info.kernarg_bytes = align_up(info.kernarg_bytes, 4);
    info.reqd_workgroup_size = workgroup_size(kernel, "reqd_work_group_size");
    info.workgroup_size_hint = workgroup_size(kernel, "work_group_size_hint");
    info.vec_type_hint = vector_type_hint(kernel);
    if (const llvm::MDNode* handle = kernel.getMetadata(llvm::LLVMContext::MD_associated))
        if (auto* global = llvm::mdconst::dyn_extract_or_null<llvm::GlobalVariable>(handle->getOperand(0)))
            if (global->getSection() == ".amdgpu.kernel.runtime.handle") info.device_enqueue_symbol = global->getName();
    if (kernel.hasFnAttribute("device-init")) info.kind = "init";
    if (kernel.hasFnAttribute("device-fini")) info.kind = "fini";
    for (unsigned i = 0; i < 3; ++i) {
        uint64_t count = numeric_attribute(kernel, "amdgpu-max-num-workgroups", 0, i);
        info.max_num_workgroups[i] = count < UINT32_MAX ? count : 0;
    }
    info.uniform_work_group_size =
        module.code_object_version > 4 && kernel.getFnAttribute("uniform-work-group-size").getValueAsString() == "true";
    return info;
}

ModuleMetadata describe_module(const llvm::Module& source) {
    ModuleMetadata metadata;
    metadata.assembly = source.getModuleInlineAsm();
    if (const llvm::NamedMDNode* formats = source.getNamedMetadata("llvm.printf.fmts"))
        for (const llvm::MDNode* format : formats->operands())
            if (format->getNumOperands() != 0) metadata.printf_formats.emplace_back(string_operand(format, 0));
    const llvm::NamedMDNode* versions = source.getNamedMetadata("opencl.ocl.version");
    if (!versions || versions->getNumOperands() == 0 || versions->getOperand(0)->getNumOperands() < 2) return metadata;
    metadata.language = "OpenCL C";
    for (unsigned i = 0; i < 2; ++i) {
        auto* number = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(versions->getOperand(0)->getOperand(i));
        metadata.language_version.push_back(number ? number->getLimitedValue(UINT32_MAX) : 0);
    }
    return metadata;
}

} // namespace swell
