"""Actions as a torch policy gives them."""

import pytest
import torch
from numpy.testing import assert_equal

from rover_envs import make_batch, make_env, make_vec

pytestmark = pytest.mark.trainers


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
@pytest.mark.parametrize(
    ("make", "arrange"),
    [
        (make_batch, lambda rows: rows[None]),
        (make_vec, lambda rows: rows),
        (make_vec, list),
        (make_env, lambda rows: {f"rover_{i}": row for i, row in enumerate(rows)}),
    ],
)
def test_tensors_of_any_precision_act_as_float32_does(make, arrange, dtype):
    actions = torch.linspace(-1, 1, 24).reshape(12, 2).bfloat16()
    env, twin = make("rover_classic_v0"), make("rover_classic_v0")
    env.reset(seed=0), twin.reset(seed=0)
    given = arrange(actions.to(dtype).clone().requires_grad_())
    assert_equal(tuple(env.step(given)), tuple(twin.step(arrange(actions.float().numpy()))))
