"""Where swell's time goes, from its --time-passes."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from corpuslib.target import Target

from .. import toolchain
from ..process import capture
from ..report import print_table
from ..suites import Module
from .speed import Costs

# The steps that read and verify the input.
READING = ("read", "verify_input")


@dataclass(frozen=True)
class Profile:
    instructions: int
    milliseconds: dict[str, float]


def measure(module: Module, target: Target) -> Profile:
    command = toolchain.compile_command("swell", target, module.source, Path(os.devnull),
                                        [*module.flags, "-j1", "--time-passes"])
    text = capture(command).checked().stderr
    times = {name: float(time) for name, time in re.findall(r"^(\S+) +([\d.]+) ms", text, re.M) if name != "total"}
    return Profile(int(re.findall(r"(\d+) IR instructions", text)[0]), times)


def print_report(profiles: Mapping[str, Profile], timings: Mapping[str, Costs], least_share: float) -> None:
    """Passes that take less than `least_share` of the time are summed as one row."""
    totals: dict[str, float] = defaultdict(float)
    for profile in profiles.values():
        for name, milliseconds in profile.milliseconds.items():
            totals[name] += milliseconds
    total = sum(totals.values())
    for name in [name for name, time in totals.items() if time < least_share * total]:
        totals["others"] += totals.pop(name)
    totals["total"] = total
    instructions = sum(profile.instructions for profile in profiles.values())
    print(f"Time per pass, over {instructions:,} IR instructions\n")
    print_table(["pass", "µs per instruction", "share"],
                [[name, f"{time * 1e3 / instructions:.3f}", f"{time / totals['total']:.1%}"]
                 for name, time in totals.items()])
    if limits := [_reading_limit(profile, timings[name]) for name, profile in profiles.items() if name in timings]:
        print(f"With every pass but reading and verifying left out, the speed-up would be about "
              f"{geometric_mean(limits):.0f}x (geometric mean).\n")


def _reading_limit(profile: Profile, costs: Costs) -> float:
    """An estimate, since it subtracts the passes of one run from the process time of another."""
    reading = sum(profile.milliseconds.get(name, 0) for name in READING) / 1e3
    others = sum(profile.milliseconds.values()) / 1e3 - reading
    return costs["llc"].seconds / max(costs["swell"].seconds - others, reading)
