"""A quick seeded run of the generator behind ./dev fuzz."""

import random

import pytest

from corpuslib.target import Target
from scripts.fuzz.command import Campaign
from scripts.fuzz.control import Branch, Choice, Loop
from scripts.fuzz.data import Assign, ClearLds
from scripts.fuzz.generator import FEATURES, generate
from scripts.fuzz.model import Constant, Variable
from scripts.fuzz.shrinker import shrink
from scripts.fuzz.writer import write_module
from scripts.host.operations import operations_on
from scripts.host.types import I1, I32

BATCH = 10


@pytest.mark.parametrize("first_seed", range(0, 100, BATCH))
def test_random_programs_give_the_answers_of_the_host(target, first_seed):
    campaign = Campaign("swell", target, FEATURES, None)
    assert {seed: problem for seed in range(first_seed, first_seed + BATCH) if (problem := campaign.check(seed))} == {}


def test_shrinker_keeps_only_what_the_failure_needs():
    program, _ = generate(random.Random(1), Target("gfx942"))
    marker = Assign(Variable(I32), operations_on(I32)["bswap"], [Constant(I32, 0x12345)])
    inner = Loop(Variable(I32), Constant(I32, 1), [marker])
    program.kernel.body.insert(5, Branch(Choice(Variable(I1), [0, 1]), [[inner], []]))
    shrink(program, lambda: f"@llvm.bswap(i32 {0x12345})" in write_module(program))
    assert [statement for statement in program.kernel.body if not isinstance(statement, ClearLds)] == [marker]
