"""The `wave-cases` suite: small modules for the hard parts of wave execution."""

from collections.abc import Callable
from pathlib import Path

from .. import launch
from ..target import Target
from .kernel import Module
from .lane_masks import i1_arguments, irreducible_loop, temporal_divergence
from .scalar_spills import m0_spill, sgpr_spill_callee
from .waterfalls import divergent_call, divergent_descriptor
from .whole_wave import wwm_callee, wwm_reduce

BUILDERS: dict[str, Callable[[Target], Module]] = {
    builder.__name__.replace("_", "-"): builder
    for builder in (wwm_reduce, wwm_callee, sgpr_spill_callee, m0_spill, i1_arguments, temporal_divergence,
                    irreducible_loop, divergent_call, divergent_descriptor)
}


def write(target: Target, directory: Path) -> None:
    """Write NAME.ll and NAME.cases.json for each module."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, builder in BUILDERS.items():
        module = builder(target)
        source = directory / f"{name}.ll"
        source.write_text(module.ir)
        launch.write_cases(source, [module.case(name)])
