#include "lower/intrinsics/overloads.h"

namespace swell {
namespace {

bool is_scalar_of(const hir::Type* type, std::initializer_list<uint64_t> widths) {
    return !type->is_vector() && std::ranges::find(widths, type->bits) != widths.end();
}

using hir::Ref;

bool has_no_vectors(Ref call) {
    return !call.type()->is_vector() &&
           std::ranges::none_of(call.get<hir::Call>().signature->parameters(), &hir::Type::is_vector);
}

// Operands: [data,] [dmask,] address, descriptor, [sampler, whether unnormalised,] failure controls, cache policy.
bool is_usable_image_access(Ref call) {
    const std::string_view name = call.called_function()->intrinsic_name;
    const std::span<const hir::Type* const> types = call.get<hir::Call>().signature->parameters();
    const bool is_sampled = types[types.size() - 3]->is_integer(1), is_atomic = name.find("atomic") != name.npos;
    const size_t descriptor = types.size() - (is_sampled ? 5 : 3);
    if (types[descriptor]->bits != 256 || (is_sampled && types[descriptor + 1]->bits != 128)) return false;
    for (size_t i = name.find("cmpswap") != name.npos ? 2 : 1; i < descriptor; ++i)
        if (!is_scalar_of(types[i], {16, 32})) return false;
    const hir::Type* data = call.type()->is_void() ? types[0] : call.type();
    if (is_atomic) return data->bits == 32 || data->bits == 64;
    if (data->is_structure() && data->count == 2 && data->members[1]->is_integer(32)) data = data->members[0];
    return is_scalar_of(data->scalar(), {16, 32, 64});
}

} // namespace

bool has_usable_overloads(hir::Ref call) {
    using enum hir::Intrinsic;
    switch (call.intrinsic()) {
    case convert_from_fp16:
    case convert_to_fp16:
    case objectsize:
    case read_register:
    case read_volatile_register:
    case amdgcn_ballot:
    case amdgcn_class:
    case amdgcn_div_fmas:
    case amdgcn_div_scale:
    case amdgcn_fcmp:
    case amdgcn_icmp:
    case amdgcn_inverse_ballot:
    case amdgcn_rsq_clamp: return has_no_vectors(call);
    case amdgcn_frexp_exp: return has_no_vectors(call) && is_scalar_of(call.type(), {16, 32});
    case amdgcn_mul_i24:
    case amdgcn_mul_u24:
    case amdgcn_s_sendmsg_rtn: return is_scalar_of(call.type(), {32, 64});
    case amdgcn_s_quadmask:
    case amdgcn_s_wqm: return is_scalar_of(call.type(), {32, 64}) && call.operand(0).type() == call.type();
    case amdgcn_sbfe:
    case amdgcn_sffbh:
    case amdgcn_ubfe: return is_scalar_of(call.type(), {32});
    case amdgcn_trig_preop: return is_scalar_of(call.type(), {64});
    case amdgcn_lds_direct_load: return call.type()->bits >= 8 && call.type()->bits <= 32;
    case amdgcn_exp:
    case amdgcn_exp_compr:
    case amdgcn_exp_row: return call.operand(2).type()->bits == 32;
    case amdgcn_image_access: return is_usable_image_access(call);
    default: return true;
    }
}

} // namespace swell
