"""How good the generated code is: its size, occupancy, scratch use and estimated cycles."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

from corpuslib.target import Target

from .. import code_object, paths, toolchain
from ..process import DevError
from ..report import print_table
from ..suites import Module
from .common import by_suite


@dataclass(frozen=True)
class Quality:
    instructions: int
    # The geometric mean over the module's kernels.
    waves: float
    # Per work-item, summed over the module's kernels.
    scratch_bytes: int
    # The emulator's totals over the module's cases, if it has any.
    executed: int | None = None
    cycles: int | None = None


# Compiler -> the quality of its code for one module.
Pair = Mapping[str, Quality]

# Field -> its heading.
RATIOS = {"cycles": "estimated cycles", "executed": "instructions run", "instructions": "instructions in the code",
          "waves": "waves per SIMD"}


def output_directory(target: Target) -> Path:
    return paths.BUILD / "bench" / str(target)


def measure_both(module: Module, target: Target, swell_flags: Sequence[str]) -> Pair:
    return {"swell": measure("swell", module, target, swell_flags), "llc": measure("llc", module, target)}


def measure(compiler: str, module: Module, target: Target, flags: Sequence[str] = (), run: bool = True) -> Quality:
    output = output_directory(target) / compiler / f"{module.name}.hsaco"
    output.parent.mkdir(parents=True, exist_ok=True)
    if compiler == "swell" or not _is_newer(output, module.source):
        outcome = toolchain.make_code_object(compiler, target, module.source, output, ["-O2", *module.flags, *flags])
        if not outcome.ok:
            raise DevError(outcome.message)
    cases = module.cases if run else None

    # Figures are kept for as long as the code, the cases and the programs that judge them stay the same.
    inputs = [Path(__file__), Path(code_object.__file__), *([cases, paths.SWELL_RUN] if cases else [])]
    key = [hashlib.sha256(output.read_bytes()).hexdigest(), *(path.stat().st_mtime_ns for path in inputs)]
    cache = output.with_suffix(".json")
    if cache.exists() and (cached := json.loads(cache.read_text()))["key"] == key:
        return Quality(**cached["quality"])
    quality = _inspect(compiler, output, cases, target)
    cache.write_text(json.dumps({"key": key, "quality": asdict(quality)}))
    return quality


def _is_newer(output: Path, source: Path) -> bool:
    inputs = [source, Path(shutil.which("llc-22") or source)]
    return output.exists() and all(output.stat().st_mtime > path.stat().st_ctime for path in inputs)


def _inspect(compiler: str, output: Path, cases: Path | None, target: Target) -> Quality:
    kernels = code_object.read_metadata(output)["amdhsa.kernels"]
    totals, dynamic_lds_bytes = {}, 0
    if cases:
        stats = output.with_suffix(".stats")
        outcome = toolchain.emulate(output, cases, "--stats", stats, *toolchain.allowances(compiler))
        if not outcome.ok:
            raise DevError(f"{compiler}'s code: {outcome.message}")
        totals = json.loads(stats.read_text())
        dynamic_lds_bytes = max(case["dynamic_lds"] for case in json.loads(cases.read_text())["cases"])
    return Quality(
        instructions=sum(map(len, code_object.disassemble(output).values())),
        waves=geometric_mean(code_object.waves_per_simd(kernel, target, dynamic_lds_bytes) for kernel in kernels),
        scratch_bytes=sum(kernel[".private_segment_fixed_size"] for kernel in kernels),
        executed=totals.get("instructions"), cycles=totals.get("cycles"))


def ratio(pair: Pair, field: str) -> float | None:
    """swell's figure over llc's, where both have one."""
    ours, theirs = getattr(pair["swell"], field), getattr(pair["llc"], field)
    return ours / theirs if ours and theirs else None


def print_report(modules: Mapping[str, Pair], worst: int) -> None:
    print("Code quality: swell's figure over llc's, as geometric mean (worst module). Cycles and instructions run"
          " cover only the modules with cases.\n")
    print_table(["suite", "modules", "with cases", *RATIOS.values(), "scratch bytes, swell", "llc"],
                [[suite, str(len(group)), str(sum(ratio(pair, "cycles") is not None for pair in group)),
                  *(_summarise(group, field) for field in RATIOS),
                  *(str(sum(pair[compiler].scratch_bytes for pair in group)) for compiler in toolchain.COMPILERS)]
                 for suite, group in by_suite(modules).items()])
    for field, heading in RATIOS.items():
        ratios = {name: value for name, pair in modules.items() if (value := ratio(pair, field))}
        names = sorted(ratios, key=ratios.__getitem__, reverse=field != "waves")
        _print_modules(f"worst {heading}", field, {name: modules[name] for name in names[:worst]})
    excess = {name: pair["swell"].scratch_bytes - pair["llc"].scratch_bytes for name, pair in modules.items()}
    names = sorted((name for name in modules if excess[name] > 0), key=excess.__getitem__, reverse=True)
    _print_modules(f"more scratch than llc ({len(names)} modules)", "scratch_bytes",
                   {name: modules[name] for name in names[:worst]})


def _summarise(group: Sequence[Pair], field: str) -> str:
    ratios = [value for pair in group if (value := ratio(pair, field))]
    if not ratios:
        return "-"
    return f"{geometric_mean(ratios):.3f} ({min(ratios) if field == 'waves' else max(ratios):.2f})"


def _print_modules(heading: str, field: str, modules: Mapping[str, Pair]) -> None:
    if modules:
        print_table([heading, *toolchain.COMPILERS, "ratio"],
                    [[name, *(f"{round(getattr(pair[compiler], field), 1)}" for compiler in toolchain.COMPILERS),
                      f"{ratio(pair, field) or float('inf'):.2f}"] for name, pair in modules.items()])
