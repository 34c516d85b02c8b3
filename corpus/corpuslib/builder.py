"""Builds the units of one suite incrementally and writes its manifest."""

import dataclasses
import hashlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import compiler, launch
from .ir import Summary
from .model import Context, Plan, Unit
from .tools import CLANG, BuildError, run

Record = dict[str, Any]


class SuiteBuilder:
    def __init__(self, context: Context, directory: Path, check: bool) -> None:
        self._context = context
        self._directory = directory.resolve()
        self._check = check
        self._stamps = self._directory.parent / "cache" / "stamps" / directory.name
        self._clang_version = run([CLANG, "--version"])
        self._directory.mkdir(parents=True, exist_ok=True)
        self._stamps.mkdir(parents=True, exist_ok=True)
        context.cache.device_libs()

    def build(self, plan: Plan, jobs: int, every: int = 1) -> Record:
        """Build every Nth unit by name, delete modules that failed or are no longer planned, return the manifest."""
        units = sorted(plan.units, key=lambda unit: unit.name)[::every]
        with ThreadPoolExecutor(jobs) as pool:
            results = dict(zip((unit.name for unit in units), pool.map(self._attempt, units)))
        modules = {name: result for name, result in results.items() if isinstance(result, dict)}
        failed = {name: result for name, result in results.items() if isinstance(result, str)}
        kept = {unit.name for unit in plan.units} - failed.keys()
        for suffix in (".bc", ".cases.json"):
            for path in self._directory.glob(f"*{suffix}"):
                if path.name.removesuffix(suffix) not in kept:
                    path.unlink()
        manifest = {"mcpu": self._context.target.mcpu, "every": every, "modules": modules,
                    "skipped": plan.skipped, "failed": failed}
        (self._directory / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
        return manifest

    def _attempt(self, unit: Unit) -> Record | str:
        try:
            return self._build_unit(unit)
        except BuildError as error:
            print(f"{unit.name}: {error}", file=sys.stderr)
            return str(error)

    def _build_unit(self, unit: Unit) -> Record:
        bitcode = self._directory / f"{unit.name}.bc"
        summary = self._compile_if_stale(unit, bitcode)
        if self._check:
            compiler.check_with_llvm(bitcode, self._context)
        cases = unit.cases(summary) if unit.cases else []
        if cases:
            launch.write_cases(bitcode, cases)
        else:
            launch.cases_path(bitcode).unlink(missing_ok=True)
        return {"package": unit.package, "version": self._context.cache.version(unit.package),
                "kernels": len(summary.kernels), "instructions": summary.instructions,
                "cases": len(cases), "features": summary.features}

    def _compile_if_stale(self, unit: Unit, bitcode: Path) -> Summary:
        stamp = self._stamps / f"{unit.name}.json"
        key = self._fingerprint(unit)
        if bitcode.exists() and stamp.exists():
            previous = json.loads(stamp.read_text())
            if previous["key"] == key:
                return Summary(**previous["summary"])
        stamp.unlink(missing_ok=True)
        summary = compiler.compile_unit(unit, self._context, bitcode)
        stamp.write_text(json.dumps({"key": key, "summary": dataclasses.asdict(summary)}))
        return summary

    def _fingerprint(self, unit: Unit) -> str:
        """Covers all inputs: unpacked packages never change, and device/ headers come by flag."""
        headers = [compiler.DEVICE_SOURCES / flag for flag in unit.flags if flag.endswith(".h")]
        files = [unit.source, *filter(Path.exists, headers)]
        parts = [self._clang_version, self._context.cache.version(unit.package),
                 *compiler.clang_command(unit, self._context),
                 *(path.read_text(errors="replace") for path in files)]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()
