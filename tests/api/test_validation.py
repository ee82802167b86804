"""The checks that both domains apply to what users pass."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rover_envs import make_env
from rover_envs.core.validation import boolean_mask, bounded_array, real_number

pytestmark = pytest.mark.filterwarnings("error")
FLOATS = [np.float16, np.float32, np.float64]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("limit", [1e6, 1e300, math.inf])
@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan])
def test_only_finite_numbers_pass_whatever_the_dtype_and_limits(dtype, limit, bad):
    assert bounded_array("x", np.array([1, -2], dtype), (2,), -limit, limit).tolist() == [1, -2]
    with pytest.raises(ValueError, match=r"x\[1\] must be"):
        bounded_array("x", np.array([1, bad], dtype), (2,), -limit, limit)
    with pytest.raises(ValueError, match="x must be"):
        real_number("x", dtype(bad), -1e300, 1e300)


def test_a_limit_is_not_rounded_to_a_narrow_dtype():
    for value, low, high in [(np.float16(0), 1e-9, 1), (np.float16(2052), 0, 2051)]:
        with pytest.raises(ValueError, match="must be from"):
            bounded_array("x", [value], (1,), low, high)
    assert bounded_array("x", np.uint8([200]), (1,), -1, 1000) == 200
    assert bounded_array("x", np.float32([0.1]), (1,), 0, 0.1) > 0  # as a world holds that limit


def test_a_mask_is_boolean_and_a_copy():
    given = np.broadcast_to(True, 3)
    mask = boolean_mask("worlds", given, (3,))
    assert mask.all() and mask.flags.writeable and mask.flags.c_contiguous
    for bad in ([0, 1, 1], [True], None):
        with pytest.raises(ValueError, match=r"worlds must be a boolean mask of shape \(3,\)"):
            boolean_mask("worlds", bad, (3,))


@pytest.mark.parametrize(
    ("env_id", "settings", "layout"),
    [
        (
            "rover_classic_v0",
            {"n_pois": 2, "team_size": [1, 2], "poi_value_range": [2, 3]},
            {"poi_positions": [[1, 2], [3, 4]]},
        ),
        (
            "predator_prey_v0",
            {"n_predators": 2, "skip_probability": [0, 0.5], "capabilities": [[1, 0, 1, 1]] * 2},
            {"prey_positions": [[1, 2], [3, 4]]},
        ),
    ],
)
def test_omegaconf_lists_and_dicts_are_taken_as_plain_ones(env_id, settings, layout):
    create = pytest.importorskip("omegaconf").OmegaConf.create
    plain, composed = make_env(env_id, **settings), make_env(env_id, **create(settings))
    assert composed.config == plain.config
    plain.reset(seed=0, options={"layout": layout})
    composed.reset(seed=0, options=create({"layout": layout}))
    assert_array_equal(composed.state(), plain.state())
