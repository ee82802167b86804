"""Random combinations of the rules against the plain reference. Each would be a kernel."""

import pytest

from tests.predator_prey.hunts import compare, random_settings
from tests.sampling import sampled


@pytest.mark.parametrize("seed", sampled(range(150), *range(16)))
def test_any_rules_agree_with_the_reference(seed):
    compare("predator_prey_v0", random_settings(seed), n_steps=20, seed=seed)
