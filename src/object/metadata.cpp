// Each map's keys are written in sorted order, as LLVM's assembler would write them.
#include "object/metadata.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/BinaryFormat/MsgPackWriter.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

namespace swell {
namespace {

// A map starts with its size, so its entries are gathered first.
class Map {
public:
    void end(Map& parent) { write_to(parent.stream); }
    void write_to(llvm::raw_ostream& outer) {
        llvm::msgpack::Writer(outer).writeMapSize(count);
        outer << entries;
    }

    // Its value must be written next.
    llvm::msgpack::Writer& key(llvm::StringRef name) {
        ++count;
        out.write(name);
        return out;
    }

    void set(llvm::StringRef name, uint64_t number) { key(name).write(number); }
    void set_if_any(llvm::StringRef name, uint64_t number) {
        if (number != 0) set(name, number);
    }
    void set_if_true(llvm::StringRef name, bool value) {
        if (value) key(name).write(true);
    }
    void set_if_any(llvm::StringRef name, const std::string& text) {
        if (!text.empty()) key(name).write(llvm::StringRef(text));
    }
    void set_if_any(llvm::StringRef name, const std::vector<uint32_t>& numbers) {
        if (!numbers.empty()) key(name).writeArraySize(numbers.size());
        for (uint64_t number : numbers) out.write(number);
    }
    void set_if_any(llvm::StringRef name, const std::vector<std::string>& texts) {
        if (!texts.empty()) key(name).writeArraySize(texts.size());
        for (llvm::StringRef text : texts) out.write(text);
    }

private:
    llvm::SmallString<256> entries;
    llvm::raw_svector_ostream stream{entries};
    llvm::msgpack::Writer out{stream};
    uint32_t count = 0;
};

void describe_argument(Map& parent, const KernelArgument& argument) {
    Map map;
    map.set_if_any(".access", argument.access);
    map.set_if_any(".actual_access", argument.actual_access);
    map.set_if_any(".address_space", argument.address_space);
    map.set_if_true(".is_const", argument.is_const);
    map.set_if_true(".is_pipe", argument.is_pipe);
    map.set_if_true(".is_restrict", argument.is_restrict);
    map.set_if_true(".is_volatile", argument.is_volatile);
    map.set_if_any(".name", argument.name);
    map.set(".offset", argument.offset);
    map.set_if_any(".pointee_align", argument.pointee_align);
    map.set(".size", argument.size);
    map.set_if_any(".type_name", argument.type_name);
    map.set_if_any(".value_kind", argument.value_kind);
    map.end(parent);
}

void describe_kernel(Map& parent, const Definition& definition, const Resources& resources) {
    const Function& fn = *definition.function;
    const KernelInfo& kernel = definition.kernel;
    const bool is_from_version_5 = fn.module->code_object_version >= 5;
    Map map;
    if (fn.target.has_agprs) map.set(".agpr_count", resources.agprs);
    map.key(".args").writeArraySize(kernel.arguments.size());
    for (const KernelArgument& argument : kernel.arguments) describe_argument(map, argument);
    map.set_if_any(".device_enqueue_symbol", kernel.device_enqueue_symbol);
    map.set(".group_segment_fixed_size", fn.lds_bytes);
    map.set(".kernarg_segment_align", kernel.kernarg_align_bytes);
    map.set(".kernarg_segment_size", kernel.kernarg_bytes);
    map.set_if_any(".kind", kernel.kind);
    map.set_if_any(".language", fn.module->metadata.language);
    map.set_if_any(".language_version", fn.module->metadata.language_version);
    map.set(".max_flat_workgroup_size", fn.limits.max_workgroup_size);
    map.set_if_any(".max_num_workgroups_x", kernel.max_num_workgroups[0]);
    map.set_if_any(".max_num_workgroups_y", kernel.max_num_workgroups[1]);
    map.set_if_any(".max_num_workgroups_z", kernel.max_num_workgroups[2]);
    map.set_if_any(".name", fn.name);
    map.set(".private_segment_fixed_size", resources.stack_bytes);
    map.set_if_any(".reqd_workgroup_size", kernel.reqd_workgroup_size);
    map.set(".sgpr_count", resources.scalar_registers(fn.target));
    map.set(".sgpr_spill_count", fn.usage.spilled_sgprs);
    map.set_if_any(".symbol", fn.name + ".kd");
    map.set_if_any(".uniform_work_group_size", kernel.uniform_work_group_size ? 1 : 0);
    if (is_from_version_5) map.key(".uses_dynamic_stack").write(resources.has_dynamic_stack);
    map.set_if_any(".vec_type_hint", kernel.vec_type_hint);
    map.set(".vgpr_count", resources.vector_registers());
    map.set(".vgpr_spill_count", fn.usage.spilled_vgprs);
    map.set(".wavefront_size", fn.target.wave_size);
    if (fn.target.has_workgroup_processors && is_from_version_5)
        map.set(".workgroup_processor_mode", fn.target.cu_mode ? 0 : 1);
    map.set_if_any(".workgroup_size_hint", kernel.workgroup_size_hint);
    map.end(parent);
}

std::string to_yaml(const std::string& message_pack) {
    llvm::msgpack::Document document;
    const bool is_read = document.readFromBlob(message_pack, false);
    SWELL_CHECK(is_read);
    std::string text;
    llvm::raw_string_ostream stream(text);
    document.toYAML(stream);
    return text;
}

} // namespace

std::string full_target_id(const Module& module) {
    constexpr const char* triples[] = {"amdgcn-amd-amdhsa--", "amdgcn-mesa-mesa3d--", "amdgcn----"};
    return triples[static_cast<int>(module.os)] + target_id(module.target);
}

std::string write_metadata(const Module& module, std::span<const Resources> resources, MetadataForm form) {
    auto is_kernel = [](const Definition& definition) { return definition.function->convention == Convention::kernel; };
    const size_t kernels = std::ranges::count_if(module.definitions, is_kernel);
    Map root;
    root.key("amdhsa.kernels").writeArraySize(kernels);
    for (size_t i = 0; i < module.definitions.size(); ++i)
        if (is_kernel(module.definitions[i])) describe_kernel(root, module.definitions[i], resources[i]);
    root.set_if_any("amdhsa.printf", module.metadata.printf_formats);
    root.set_if_any("amdhsa.target", full_target_id(module));
    root.set_if_any("amdhsa.version", std::vector<uint32_t>{1, module.code_object_version > 4 ? 2U : 1U});
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    root.write_to(stream);
    return form == MetadataForm::yaml ? to_yaml(bytes) : bytes;
}

} // namespace swell
