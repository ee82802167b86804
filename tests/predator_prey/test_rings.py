"""Four predators that turn in a ring, and one that pushes into it."""

import pytest

from rover_envs import make_env

NORTH, SOUTH, EAST, WEST = 1, 2, 3, 4


def test_one_that_jams_a_ring_near_a_prey_is_charged_for_every_collision():
    moves = {(2, 10): SOUTH, (2, 9): WEST, (1, 9): NORTH, (1, 10): EAST, (3, 10): WEST}
    env = make_env("predator_prey_v0", n_predators=5, n_prey=1, reward_mode="difference")
    env.reset(0, {"layout": {"predator_positions": list(moves), "prey_positions": [(3, 12)]}})
    _, rewards, *_ = env.step(dict(zip(env.agents, moves.values(), strict=True)))
    assert rewards["predator_4"] == pytest.approx(-5 * env.config.collision_penalty)
