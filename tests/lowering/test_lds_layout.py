"""Whatever the call graph, the LDS variables that a kernel can reach do not overlap."""

import random
import re
import subprocess

import pytest

from scripts import paths

KERNELS, FUNCTIONS, VARIABLES = 8, 14, 12


@pytest.mark.parametrize("seed", range(30))
def test_random_call_graph(seed):
    rng = random.Random(seed)
    sizes = [rng.choice([0, 1, 4, 24, 100]) for _ in range(VARIABLES)]  # 0 is dynamic
    alignments = [rng.choice([1, 4, 16]) for _ in range(VARIABLES)]
    callable_names = [f"f{k}" for k in range(FUNCTIONS)]
    names = callable_names + [f"k{k}" for k in range(KERNELS)]
    calls = {name: rng.sample(callable_names, rng.choice([0, 1, 1, 1, 2])) for name in names}
    uses = {name: rng.sample(range(VARIABLES), rng.choice([0, 0, 1, 2])) for name in names}
    text = "".join(f"@v{k} = external addrspace(3) global [{size} x i8], align {alignments[k]}\n"
                   for k, size in enumerate(sizes))
    for name in names:
        text += (f"define {'internal' if name in callable_names else 'amdgpu_kernel'} void @{name}() {{\n" +
                 "".join(f"store volatile i8 0, ptr addrspace(3) @v{k}\n" for k in uses[name]) +
                 "".join(f"call void @{callee}()\n" for callee in calls[name]) + "ret void }\n")
    dump = subprocess.run([paths.SWELL, "-", "-mcpu=gfx942", "--print-after=lower"], input=text.encode(),
                          capture_output=True, check=True).stderr.decode()
    bodies = {re.search(r'function @?"?(\w+)', body)[1]: body for body in dump.split("; after lower")[1:]}

    for kernel in names[FUNCTIONS:]:
        reached = [kernel]
        for name in reached:
            reached += set(calls[name]) - set(reached)
        places = {(k, int(address, 0)) for name in reached
                  for k, address in zip(uses[name], re.findall(r"store (\w+)", bodies[name]), strict=True)}
        assert len(places) == len(dict(places))
        size = int((re.findall(r"lds_bytes=(\d+)", bodies[kernel]) or [0])[0])
        taken = [byte for k, address in places for byte in range(address, address + sizes[k])]
        assert len(taken) == len(set(taken)) and max(taken, default=-1) < size
        assert all(address % alignments[k] == 0 and (sizes[k] or address == size) for k, address in places)
