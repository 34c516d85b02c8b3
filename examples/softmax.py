"""A Triton program that needs no GPU: SWELL_TRITON=emulate:gfx942 python3 examples/softmax.py"""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def softmax(result, source, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * columns + column
    row = tl.load(source + offsets, mask=column < columns, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(result + offsets, weights / tl.sum(weights), mask=column < columns)


source = np.random.default_rng(0).standard_normal((16, 1000), dtype=np.float32)
result = np.empty_like(source)
kernel = softmax[(16,)](result, source, 1000, BLOCK=1024)
np.testing.assert_allclose(result, np.exp(source) / np.exp(source).sum(axis=1, keepdims=True), rtol=1e-5)
print(f"16 rows on {kernel.metadata.arch} match NumPy's")
