"""IR for tests that treat all address spaces alike."""

from .gpu import digest_ir

SPACES = ("global", "lds", "private", "flat-global", "flat-lds", "flat-private")
NUMBERS = {"global": 1, "lds": 3, "private": 5}
BARRIER = """
    fence syncscope("workgroup") release
    call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") acquire
"""
OWN_WORDS = 16
_STEP = 0x01030507


def own_bytes(space):
    """Global definitions, instructions that make %own point at 64 bytes of the work-item's own, and %own's type."""
    number = NUMBERS[space.removeprefix("flat-")]
    pointer = f"ptr addrspace({number})"
    name = "%segment" if space.startswith("flat") else "%own"
    if number == 5:
        top, setup = "", f"{name} = alloca [{OWN_WORDS} x i32], align 16, addrspace(5)\n"
    else:
        start = "poison" if number == 3 else "zeroinitializer"
        top = f"@memory = internal addrspace({number}) global [128 x [{OWN_WORDS} x i32]] {start}, align 16\n"
        setup = f"{name} = getelementptr [{OWN_WORDS} x i32], {pointer} @memory, i32 %id\n"
    if name == "%own":
        return top, setup, pointer
    # The empty statement keeps a compiler from undoing the cast.
    return top, f'{setup}%cast = addrspacecast {pointer} %segment to ptr\n' \
                '%own = call ptr asm "", "=v,0"(ptr %cast)\n', "ptr"


def pattern(item):
    """What `fill_and_digest` fills a work-item's bytes with."""
    return bytearray(b"".join(((item.x + k * _STEP) & 0xFFFFFFFF).to_bytes(4, "little") for k in range(OWN_WORDS)))


def fill_and_digest(pointer, result, instructions):
    """Fill %own, run the instructions, and hash %own's words into `result`."""
    indices = range(OWN_WORDS)
    fill = "".join(f"{result}.p{k} = getelementptr i32, {pointer} %own, i32 {k}\n"
                   f"{result}.f{k} = add i32 %x, {k * _STEP}\nstore i32 {result}.f{k}, {pointer} {result}.p{k}\n"
                   for k in indices)
    read = "".join(f"{result}.w{k} = load i32, {pointer} {result}.p{k}\n" for k in indices)
    return f"{fill}{instructions}\n{read}{digest_ir((f'{result}.w{k}' for k in indices), result)}"
