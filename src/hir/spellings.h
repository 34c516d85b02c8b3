// The words of LLVM's text for hir's enumerations, in their order. The printer and the text reader share them.
#pragma once

#include "hir/module.h"

namespace swell::hir {

constexpr std::string_view op_words[] = {
#define OP(name, text) text,
#include "hir/ops.def"
#undef OP
};

// By bit number.
constexpr std::string_view flag_words[] = {"nuw",      "nsw",      "exact", "disjoint", "nneg",
                                           "samesign", "inbounds", "nusw",  "reassoc",  "nnan",
                                           "ninf",     "nsz",      "arcp",  "contract", "afn"};

constexpr std::string_view predicate_words[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one",  "ord", "uno",
                                                "ueq",   "ugt", "uge", "ult", "ule", "une", "true", "eq",  "ne",
                                                "ugt",   "uge", "ult", "ule", "sgt", "sge", "slt",  "sle"};

constexpr std::string_view ordering_words[] = {"",        "unordered", "monotonic", "acquire",
                                               "release", "acq_rel",   "seq_cst"};

constexpr std::string_view update_words[] = {
    "xchg", "add",  "sub",  "and",  "nand",      "or",        "xor",       "max",      "min",      "umax",    "umin",
    "fadd", "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum"};

constexpr std::string_view tail_words[] = {"", "tail", "musttail", "notail"};

constexpr std::string_view linkage_words[] = {
    "external", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "appending", "internal",
    "private",  "extern_weak",          "common"};

constexpr std::string_view visibility_words[] = {"default", "hidden", "protected"};
constexpr std::string_view unnamed_address_words[] = {"", "local_unnamed_addr", "unnamed_addr"};
constexpr std::string_view selection_words[] = {"any", "exactmatch", "largest", "nodeduplicate", "samesize"};

// Empty for the kinds that have parameters.
constexpr std::string_view type_words[] = {"void",  "half",      "bfloat", "float",    "double", "x86_fp80",
                                           "fp128", "ppc_fp128", "",       "",         "",       "",
                                           "",      "",          "label",  "metadata", "token"};

// By bit number in the mask of llvm.is.fpclass.
constexpr std::string_view float_class_words[] = {"snan",  "qnan",  "ninf", "nnorm", "nsub",
                                                  "nzero", "pzero", "psub", "pnorm", "pinf"};

// By an access's two bits.
constexpr std::string_view memory_access_words[] = {"none", "read", "write", "readwrite"};

struct ConventionWord {
    Convention convention;
    std::string_view word;
};

constexpr ConventionWord convention_words[] = {
    {Convention::c, "ccc"},
    {Convention::fast, "fastcc"},
    {Convention::cold, "coldcc"},
    {Convention::spir_func, "spir_func"},
    {Convention::spir_kernel, "spir_kernel"},
    {Convention::amdgpu_vs, "amdgpu_vs"},
    {Convention::amdgpu_gs, "amdgpu_gs"},
    {Convention::amdgpu_ps, "amdgpu_ps"},
    {Convention::amdgpu_cs, "amdgpu_cs"},
    {Convention::amdgpu_kernel, "amdgpu_kernel"},
    {Convention::amdgpu_hs, "amdgpu_hs"},
    {Convention::amdgpu_ls, "amdgpu_ls"},
    {Convention::amdgpu_es, "amdgpu_es"},
    {Convention::amdgpu_gfx, "amdgpu_gfx"},
    {Convention::amdgpu_cs_chain, "amdgpu_cs_chain"},
    {Convention::amdgpu_cs_chain_preserve, "amdgpu_cs_chain_preserve"},
    {Convention::amdgpu_gfx_whole_wave, "amdgpu_gfx_whole_wave"},
};

template <typename Enum, size_t Count>
constexpr std::string_view word_for(const std::string_view (&words)[Count], Enum value) {
    return words[static_cast<size_t>(value)];
}

} // namespace swell::hir
