"""The example that attends over entities."""

import pytest
import torch

from examples.entity_attention import ENV_ID, SETTINGS, Args, Network, inputs_of, run
from rover_envs import evaluate, make_batch

pytestmark = pytest.mark.trainers


def test_it_learns_at_one_size_and_beats_random_play_at_another():
    (share,) = run(("entities",), 0, Args(rounds=60, test_sizes=(12,)))
    assert share > 1.5 * evaluate(ENV_ID, None, **SETTINGS)["team_score_share"].mean()


@torch.no_grad()
def test_only_the_rows_in_the_mask_count():
    batch = make_batch(ENV_ID, 2, extras=["entities"], sensor_range=8, **SETTINGS)
    network, inputs = Network(batch), inputs_of(*batch.reset(seed=0))
    before, _ = network(inputs)
    inputs["entities"][~inputs["entity_mask"]] = 1
    assert network(inputs)[0].equal(before)
    inputs["entities"][inputs["entity_mask"]] = 1
    assert not network(inputs)[0].equal(before)
