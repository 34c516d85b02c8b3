"""A quick seeded run of the generator behind ./dev fuzz."""

import pytest

from scripts.fuzz.command import Campaign
from scripts.fuzz.generator import FEATURES

BATCH = 10


@pytest.mark.parametrize("first_seed", range(0, 100, BATCH))
def test_random_programs_give_the_answers_of_the_host(target, first_seed):
    campaign = Campaign("swell", target, FEATURES, None)
    assert {seed: problem for seed in range(first_seed, first_seed + BATCH) if (problem := campaign.check(seed))} == {}
