"""The allocation checker accepts a right assignment and rejects each fault planted in it."""

import pytest

STRAIGHT = """b0:
    %0:v@v0, %1:v@v1 = entry
    slot0 = moves v1 [Moves(file=v)]
    %2:v@v1 = v_add_u32 %0@v0, %0@v0
    v2 = moves slot0 [Moves(file=v)]
    %3:v@v0 = v_add_u32 %2@v1, %1@v2
    ret"""

LOOP = """  loop header=b1 latch=b1
b0: succs=b1 wave_succs=b1 tree_last=2
    %0:s@s0, %1:s@s1 = entry
    jump
b1: loop=0 preds=b0,b1 succs=b1,b2 wave_preds=b0,b1 wave_succs=b1,b2 dominator=b0 tree_first=1 tree_last=2
    %2:s@s0 = wave_phi %0, %3
    %3:s@s2 = s_add_i32 %2@s0, %1@s1
    s0 = edge_moves s2 [Moves(file=s)]
    scalar_branch s_cmp_lt_u32 %3@s2, 9
b2: preds=b1 wave_preds=b1 dominator=b1 tree_first=2 tree_last=2
    ret"""

CALL = """  frame has_calls
b0:
    %0..1:s@s[0:1], %2:v@v0 = entry
    v40 = moves v0 [Moves(file=v)]
    call c %0..1@s[0:1]
    %3:v@v0 = v_add_u32 1, %2@v40
    ret"""

FAULTS = {
    "reload from another slot": (STRAIGHT, "v2 = moves slot0", "v2 = moves slot4"),
    "result over a live value": (STRAIGHT, "v2 = moves slot0 [Moves(file=v)]", "v2 = moves v1 [Moves(file=v)]"),
    "phi not fed round the loop": (LOOP, "s0 = edge_moves s2 [Moves(file=s)]", ""),
    "move on the wrong edge": (LOOP, "edge_moves s2 [Moves(file=s)]", "edge_moves s2 [Moves(file=s successor=1)]"),
    "invariant lost in the second iteration": (LOOP, "s2", "s1"),
    "value in a caller-saved register": (CALL, "v40", "v39"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_planted_fault(verify, name):
    body, right, wrong = FAULTS[name]
    assert verify("allocated", body) == ""
    assert "register allocation lost" in verify("allocated", body.replace(right, wrong))


def test_callee_saved_register_must_be_restored(verify):
    body = "b0:\n%0..1:s@s[30:31] = entry\n%2:v@v{} = copy 1\nret %0..1@s[30:31]"
    assert verify("allocated", body.format(39), "convention=c") == ""
    assert "lost callee-saved register" in verify("allocated", body.format(40), "convention=c")
