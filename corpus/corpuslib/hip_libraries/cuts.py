"""Copies of the libraries' sources, configured and cut down to what an emulator runs in seconds.

The cuts shrink inputs and leave out whole tests. None changes what a test checks. device/cut_tests.h has their helpers.
"""

import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from ..tools import BuildError
from .programs import Library, Program


@dataclass(frozen=True)
class Cut:
    libraries: str
    files: str
    pattern: str
    replacement: str


def _without_tests(libraries: str, files: str, names: str) -> Cut:
    return Cut(libraries, files, rf"(?ms)^(\w*TEST\w*|typed_test_def)\((\w+,\s*)*({names})\)\s*\{{.*?^\}}", "")


# A test of rocRAND's -> the generators that it uses.
_GENERATORS = {"mrg": ("mrg31k3p", "mrg32k3a"), "philox": ("philox4x32_10",),
               **{name: (name,) for name in ("lfsr113", "mtgp32", "threefry2x64_20", "threefry4x32_20", "xorwow")}}
_CUTS = (
    # What CMake would fill in.
    Cut("rocrand rocprim hipcub rocthrust", "*_version.h*.in", r"@\w+_VERSION_\w+@", "2"),
    Cut("rocrand", "*_version.h.in", r"@\w+_INLINE_ASM@", "#define ROCRAND_ENABLE_INLINE_ASM"),
    Cut("rocrand", "*_hip_cpu.h.in", r"#cmakedefine.*", ""),
    Cut("rocthrust", "test/test_seed.in.hpp", r"\$\{RNG_SEED_COUNT\}", "0"),
    Cut("rocthrust", "test/test_seed.in.hpp", r"\$\{PRNG_SEEDS_INITIALIZER\}", "1"),

    # One seed, and the same data each time.
    Cut("rocprim hipcub", "test/*/test_seed.hpp", r"(random_seeds_count =) \d+", r"\1 0"),
    Cut("rocprim hipcub", "test/*/test_seed.hpp", r"(seeds \[\] = \{)0, ", r"\1"),
    Cut("rocrand rocprim hipcub rocthrust", "test/*", r"std::random_device", "cut::repeatable_device"),

    # Fewer and smaller inputs.
    Cut("rocprim hipcub rocthrust", "test/*", r"(?s)(\w> get_sizes\([^)]*\)\s*\{.*?return) sizes;",
        r"\1 cut::sizes(sizes);"),
    Cut("rocprim hipcub", "test/*_block_[!l]*", r"(size = (?:(?:items_per_block|block_size) \* )?)(113|1134|58|37);",
        r"\g<1>7;"),
    Cut("hipcub", "test/*_block_*", r"items_per_block \* 2048;", "items_per_block * 8;"),
    Cut("rocprim", "test/*_block_sort.hpp", r"\b1134\b", "7"),
    Cut("rocprim", "test/*_device_merge.cpp", r"924353, 1723454", "9243, 17234"),
    Cut("rocprim", "test/*_device_histogram.cpp",
        r" *std::make_tuple\((1, \(1 << 18|128,|123,|1024,|2345,|17867,).*", ""),
    Cut("rocrand", "test/test_rocrand_*", r"size = 1 << 26;", "size = 1 << 14;"),
    Cut("rocrand", "library/src/rng/*.hpp", r"(s_blocks\s*=) (512|1024);", r"\1 4;"),
    _without_tests("rocprim hipcub", "test/*_device_*", r"Large(Indices|Input|Segment)\w*"),

    # These reach past their allocations, unseen on a GPU: the merge's first kernel writes an index for each work-item,
    # and the sort's test loads a key for each.
    Cut("rocprim", "test/*_device_merge.cpp", r"(&d_temp_storage, temp_storage_size_bytes)", r"\1 + 4096"),
    _without_tests("rocprim", "test/*_block_sort.hpp", r"\w*InputSizeNotMultipleOfBlockSize"),

    # This one's behaviour is undefined: clang concludes from it that only the first wave exists.
    _without_tests("hipcub", "test/*_block_reduce.cpp", "HipcubBlockReduceInputArrayTests, Reduce"),

    # Thrust's tests of host vectors run no kernel.
    Cut("rocthrust", "test/test_header.hpp", r"(Params<thrust::host_vector<[\w ]+>>,\s*)+(?=Params<thrust::device)",
        ""),

    # A test of one generator need not compile the others, and the rest need only the library's discrete distributions.
    Cut("rocrand", "library/src/rocrand.cpp", r'#include "rng/generators.hpp"', '#include "rng/distributions.hpp"'),
    Cut("rocrand", "library/src/rocrand.cpp",
        r"(?s)rocrand_status ROCRANDAPI rocrand_create_generator.*(?=rocrand_status ROCRANDAPI rocrand_get_version)",
        ""),
    *(Cut("rocrand", f"test/test_rocrand_{test}_prng.cpp", r"#include <rng/generators.hpp>",
          "\n".join(f"#include <rng/{generator}.hpp>" for generator in generators))
      for test, generators in _GENERATORS.items()),
)
_COPIED = ("test/*.[ch]pp", "test/*.cpp.in", "*.h.in", "*_version.hpp.in", "library/src/rng/*.hpp",
           "library/src/rocrand.cpp")


def write_if_changed(path: Path, text: str) -> None:
    """An unchanged file keeps its date, so that nothing is built again."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def copy_library(library: Library, original: Path, copy: Path) -> None:
    """Write the tests, and the other files that cuts may change. The copy comes first on the include path."""
    cuts = [cut for cut in _CUTS if library.name in cut.libraries.split()]
    unused = set(cuts)
    for path in original.rglob("*.*"):
        name = str(path.relative_to(original))
        if not any(fnmatch(name, pattern) for pattern in _COPIED):
            continue
        text = path.read_text()
        for cut in cuts:
            if fnmatch(name, cut.files) and re.search(cut.pattern, text):
                text = re.sub(cut.pattern, cut.replacement, text)
                unused.discard(cut)
        write_if_changed(copy / (name if name.endswith(".cpp.in") else name.replace(".in", "")), text)
    if unused:
        raise BuildError(f"{library.name} has changed: nothing matches {unused.pop().pattern}")


def program_source(program: Program, copy: Path) -> Path:
    """A sliced program keeps the first type of each list."""
    path = copy / program.library.tests.format(program.stem)
    if program.slices:
        text = path.with_suffix(".cpp.in").read_text()
        for macro, value in program.slices:
            text = re.sub(rf"#cmakedefine ([A-Z]+_{macro}) .*", rf"#define \1 {value}", text)
        write_if_changed(path, re.sub(r"(?m)^( +INSTANTIATE\(.*\n)(?:[^#\n].*\n|\n)*", r"\1", text))
    return path
