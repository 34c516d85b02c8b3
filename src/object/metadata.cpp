#include "object/metadata.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Support/raw_ostream.h>

namespace swell {
namespace {

using llvm::msgpack::DocNode;
using llvm::msgpack::Document;

// The nodes refer to the module's strings, and do not copy them.
struct Map {
    Document& document;
    llvm::msgpack::MapDocNode node = document.getMapNode();

    void set(const char* key, uint64_t number) { node[key] = number; }
    void set_if_any(const char* key, uint64_t number) {
        if (number != 0) set(key, number);
    }
    void set_if_true(const char* key, bool value) {
        if (value) node[key] = true;
    }
    void set_if_any(const char* key, const std::string& text) {
        if (!text.empty()) node[key] = llvm::StringRef(text);
    }
    template <typename Item>
    void set_if_any(const char* key, const std::vector<Item>& items) {
        for (const Item& item : items) append(key, document.getNode(item));
    }
    void append(const char* key, DocNode item) { node[key].getArray(true).push_back(item); }
};

DocNode describe_argument(Document& document, const KernelArgument& argument) {
    Map map{document};
    map.set(".offset", argument.offset);
    map.set(".size", argument.size);
    map.set_if_any(".value_kind", argument.value_kind);
    map.set_if_any(".name", argument.name);
    map.set_if_any(".type_name", argument.type_name);
    map.set_if_any(".address_space", argument.address_space);
    map.set_if_any(".access", argument.access);
    map.set_if_any(".actual_access", argument.actual_access);
    map.set_if_any(".pointee_align", argument.pointee_align);
    map.set_if_true(".is_const", argument.is_const);
    map.set_if_true(".is_restrict", argument.is_restrict);
    map.set_if_true(".is_volatile", argument.is_volatile);
    map.set_if_true(".is_pipe", argument.is_pipe);
    return map.node;
}

void describe_resources(Map& map, const Function& fn, const Resources& resources) {
    map.set(".group_segment_fixed_size", fn.lds_bytes);
    map.set(".private_segment_fixed_size", resources.stack_bytes);
    if (fn.module->code_object_version > 4) map.node[".uses_dynamic_stack"] = resources.has_dynamic_stack;
    map.set(".sgpr_count", resources.scalar_registers(fn.target));
    map.set(".vgpr_count", resources.vector_registers());
    if (fn.target.has_agprs) map.set(".agpr_count", resources.agprs);
    map.set(".sgpr_spill_count", fn.usage.spilled_sgprs);
    map.set(".vgpr_spill_count", fn.usage.spilled_vgprs);
    map.set(".wavefront_size", fn.target.wave_size);
    if (fn.target.has_workgroup_processors && fn.module->code_object_version >= 5)
        map.set(".workgroup_processor_mode", fn.target.cu_mode ? 0 : 1);
}

DocNode describe_kernel(Document& document, const Definition& definition, const Resources& resources) {
    const Function& fn = *definition.function;
    const KernelInfo& kernel = definition.kernel;
    Map map{document};
    map.set_if_any(".name", fn.name);
    map.node[".symbol"] = document.getNode(fn.name + ".kd", true);
    map.set_if_any(".language", fn.module->metadata.language);
    map.set_if_any(".language_version", fn.module->metadata.language_version);
    map.node[".args"] = document.getArrayNode();
    for (const KernelArgument& argument : kernel.arguments) map.append(".args", describe_argument(document, argument));
    map.set(".kernarg_segment_size", kernel.kernarg_bytes);
    map.set(".kernarg_segment_align", kernel.kernarg_align_bytes);
    map.set(".max_flat_workgroup_size", fn.limits.max_workgroup_size);
    map.set_if_any(".reqd_workgroup_size", kernel.reqd_workgroup_size);
    map.set_if_any(".workgroup_size_hint", kernel.workgroup_size_hint);
    map.set_if_any(".vec_type_hint", kernel.vec_type_hint);
    map.set_if_any(".device_enqueue_symbol", kernel.device_enqueue_symbol);
    map.set_if_any(".kind", kernel.kind);
    map.set_if_any(".max_num_workgroups_x", kernel.max_num_workgroups[0]);
    map.set_if_any(".max_num_workgroups_y", kernel.max_num_workgroups[1]);
    map.set_if_any(".max_num_workgroups_z", kernel.max_num_workgroups[2]);
    map.set_if_any(".uniform_work_group_size", kernel.uniform_work_group_size ? 1 : 0);
    describe_resources(map, fn, resources);
    return map.node;
}

} // namespace

std::string full_target_id(const Module& module) {
    return (module.os == OperatingSystem::hsa ? "amdgcn-amd-amdhsa--" : "amdgcn-mesa-mesa3d--") +
           target_id(module.target);
}

std::string write_metadata(const Module& module, std::span<const Resources> resources, MetadataForm form) {
    Document document;
    Map root{document};
    root.set_if_any("amdhsa.version", std::vector<uint32_t>{1, module.code_object_version > 4 ? 2U : 1U});
    root.node["amdhsa.target"] = document.getNode(full_target_id(module), true);
    root.set_if_any("amdhsa.printf", module.metadata.printf_formats);
    root.node["amdhsa.kernels"] = document.getArrayNode();
    for (size_t i = 0; i < module.definitions.size(); ++i)
        if (module.definitions[i].function->convention == Convention::kernel)
            root.append("amdhsa.kernels", describe_kernel(document, module.definitions[i], resources[i]));
    document.getRoot() = root.node;

    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    form == MetadataForm::yaml ? document.toYAML(stream) : document.writeToBlob(bytes);
    return bytes;
}

} // namespace swell
