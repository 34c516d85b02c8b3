"""Cases in piglit that a correct compiler cannot pass as they are written."""

from .. import launch

# Module -> the work-item whose result in the first argument is not compared.
_WRONG_RESULTS = {
    "builtin-float-copysign": 5,  # copysign(-4, NaN) is +4 or -4, not NaN
    "builtin-float-fmod": 5,  # fmod(3, infinity) is 3, not NaN
    "builtin-float-lgamma": 3,  # lgamma(0) is infinity, not NaN
    "builtin-float-lgamma_r": 3,
    "builtin-float-pow": 5,  # pow(2147483647, -infinity) is 0, not infinity
    "builtin-float-tgamma": 3,  # tgamma(0) is infinity, not NaN
}
# Module -> the numbers of the cases that are left out.
_INVALID_CASES: dict[str, tuple[int, ...]] = {
    "call-clobbers-amdgcn": (0, 2, 3),  # s40 and v32 are not callee-saved in LLVM 22
    # The device library's three-wide vstorea_half also stores an undefined fourth value.
    **{f"vstorea_half-{source}-{space}": (2, 3)
       for source in ("float", "double") for space in ("global", "local", "private")},
}
_DIVISION_BY_ZERO = {"fdiv-modifiers-f32", "fdiv-modifiers-f64"}  # Case 9: 4 / 0 is infinity, not NaN
_SHORT_BUFFERS = {"bswap", "clz-optimizations", "constant-load", "pyrit-wpa-psk"}  # Kernels write past the end
_PADDING_BYTES = 256


def is_invalid(module: str, number: int) -> bool:
    return number in _INVALID_CASES.get(module, ())


def apply(module: str, number: int, case: launch.Case) -> None:
    buffers = [argument["buffer"] for argument in case["args"] if "buffer" in argument]
    if module in _WRONG_RESULTS:
        lanes = buffers[0]["size"] // launch.size_of(buffers[0]["expect"]["type"]) // case["grid"][0]
        first = _WRONG_RESULTS[module] * lanes
        buffers[0]["expect"].setdefault("skip", []).extend(range(first, first + lanes))
    if module in _DIVISION_BY_ZERO and number == 9:
        buffers[0]["expect"].setdefault("skip", []).append(10)
    if module in _SHORT_BUFFERS:
        for buffer in buffers:
            buffer["size"] += _PADDING_BYTES
            if "init" in buffer:
                buffer["init"] += "cd" * _PADDING_BYTES
