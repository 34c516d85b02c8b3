"""What a function must leave as it found it."""

import pytest

CALL = "s_mov_b32 exec_lo, 0xffff; s_call_b64 s[30:31], helper"
RETURN = "s_setpc_b64 s[30:31]"


def function(body):
    return {"helper": f"{body}; {RETURN}"}


@pytest.mark.parametrize("body", [
    "v_mov_b32 v39, 0; v_mov_b32 v48, 0; s_mov_b32 s29, 0; s_mov_b32 s47, 0; s_mov_b32 s72, 0",
    "v_mov_b32 v2, v40; v_mov_b32 v40, 0; v_mov_b32 v40, v2",
    "s_add_u32 s32, s32, 16; s_sub_u32 s32, s32, 16",
    "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 20; s_mov_b32 s32, s32; s_add_u32 s32, s32, 1; s_nop 0;"
    "s_setpc_b64 s[4:5]; s_sub_u32 s32, s32, 1",
])
def test_allowed(chip, body):
    chip.passes(CALL, **function(body))


@pytest.mark.parametrize("body, message", [
    ("v_mov_b32 v40, 0", "v40 was"),
    ("v_mov_b32 v63, 0", "v63 was"),
    ("s_mov_b32 s32, 0", "s32 was"),
    ("s_mov_b32 s33, 0", "s33 was"),
    ("s_mov_b32 s64, 0", "s64 was"),
    ("s_mov_b32 exec_lo, 1", "exec_lo was 0xffff"),
    ("v_writelane_b32 v2, 0, 20", "an inactive lane of v2 was .* lane 20"),
])
def test_broken(chip, body, message):
    chip.faults(CALL, f"calling convention: {message}", **function(body))


def test_agprs(cdna):
    cdna.passes(CALL, vgprs=160, **function("v_accvgpr_write_b32 a31, 0"))
    cdna.faults(CALL, "a32 was", vgprs=160, **function("v_accvgpr_write_b32 a32, 0"))


def test_gfx908_saves_no_agprs(on):
    on("gfx908").passes(CALL, **function("v_accvgpr_write_b32 a32, 0"))


def test_the_scratch_descriptor_is_kept(on):
    on("gfx942").passes(CALL, **function("s_mov_b32 s1, 0"))
    on("gfx90a").faults(CALL, "s1 was", **function("s_mov_b32 s1, 0"))


@pytest.mark.parametrize("register, allowed_by, refused_by", [("s4", "c", "gfx"), ("s48", "gfx", "c")])
def test_the_two_conventions(cdna, register, allowed_by, refused_by):
    callee = function(f"s_mov_b32 {register}, 0")
    cdna.passes(CALL, **callee)
    cdna.passes(CALL, options=["--convention", allowed_by], **callee)
    cdna.faults(CALL, f"{register} was", options=["--convention", refused_by], **callee)


def test_a_function_must_follow_one_convention(cdna):
    callee = function("s_mov_b32 s4, 0; s_mov_b32 s48, 0")
    cdna.faults(CALL, "s48 was", **callee)
    cdna.passes(CALL, options=["--convention=unchecked"], **callee)
