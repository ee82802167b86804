from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from baselines import MixedTeam, Team
from baselines.planner import Planner
from predator_prey_env import EAST, STAY, WEST
from rover_envs import credit, make_batch

HUNT = "predator_prey_v0"


def always(*actions):
    return lambda observations: np.tile(actions, (len(observations), 1))


def almost_surrounded(n_worlds=1, **settings):
    """Three sides of a prey are taken. The last predator stands two cells to its west."""
    layout = {
        "prey_positions": [(5, 5)],
        "predator_positions": [(6, 5), (5, 4), (5, 6), (3, 5)],
    }
    own = {"prey_move_probability": 0, "max_cycles": 1, "collision_penalty": 0.25} | settings
    batch = make_batch(HUNT, n_worlds, n_predators=4, n_prey=1, layout=layout, **own)
    batch.reset(seed=0)
    return batch


def test_a_hunt_of_one_step_by_hand():
    """A step east captures, for 1. Leaving one's side loses that. A step into the prey costs ¼."""
    found = credit.advantages(almost_surrounded(), always(STAY, STAY, STAY, EAST))
    assert found.values[0, 3].tolist() == [-1, -1, -1, 0, -1]
    assert found.values[0, 0].tolist() == [0, -1, -1, -1, -0.25]
    assert not found.errors.any()
    idle = credit.advantages(almost_surrounded(), always(STAY, STAY, STAY, STAY), n_plays=1)
    assert idle.values[0, 3].tolist() == [0, 0, 0, 1, 0]
    assert np.isnan(idle.errors).all()


def test_the_policy_plays_on_after_the_changed_action():
    """With a second step, staying once costs nothing, but a step west cannot be made up."""
    found = credit.advantages(almost_surrounded(max_cycles=2), always(STAY, STAY, STAY, EAST))
    assert found.values[0, 3, [STAY, EAST, WEST]].tolist() == [0, 0, -1]


def test_luck_is_averaged_over_with_a_standard_error():
    batch = almost_surrounded(skip_probability=[0, 0, 0, 0.3])
    found = credit.advantages(batch, always(STAY, STAY, STAY, STAY), n_plays=200)
    assert found.values[0, 3, EAST] == pytest.approx(0.7, abs=0.1)
    assert found.errors[0, 3, EAST] == pytest.approx(np.sqrt(0.7 * 0.3 / 200), rel=0.15)


def test_a_rover_by_hand():
    """A POI of value 8 lies 3 ahead. G is 8 over the squared distance after a step of 1."""
    layout = {
        "rover_positions": [(10, 10)],
        "rover_headings": [0],
        "poi_positions": [(13, 10)],
        "poi_values": [8],
    }
    sizes = {"n_rovers": 1, "n_pois": 1, "team_size": 1, "max_cycles": 1, "min_sq_distance": 1}
    batch = make_batch("rover_required_v0", actions="discrete", layout=layout, max_speed=1, **sizes)
    batch.reset(seed=0)
    values = credit.advantages(batch, always(0), n_plays=1).values[0, 0]
    assert [values.max(), values[0], values.min()] == pytest.approx([2 - 8 / 9, 0, 0.5 - 8 / 9])


def test_it_agrees_with_copies_and_leaves_the_batch_and_the_policy_alone():
    def memory():
        steps = []
        return steps, lambda seen: steps.append(0) or np.full((3, 4, 2), [len(steps) % 5, 1])

    sizes = {"grid_size": 4, "n_predators": 4, "n_prey": 1, "max_cycles": 6, "message_size": 2}
    batch = make_batch(HUNT, 3, **sizes)
    batch.reset(seed=1)
    batch.step(np.ones((3, 4, 2), int))
    before = batch.snapshot()
    steps, policy = memory()
    found = credit.advantages(batch, policy, n_plays=1)
    assert not steps and found.values.shape == (3, 4, 5, 2) and found.values.any()
    assert_array_equal(batch.snapshot(), before)

    def system(move=None):
        copy, (_, act) = deepcopy(batch), memory()
        actions = act(None)
        actions[:, 2, 0] = actions[:, 2, 0] if move is None else move
        while copy.n_running:
            copy.step(actions)
            actions = act(None)
        return copy.objectives().system

    assert_allclose(found.values[:, 2, :, 1].T, [system(move) - system() for move in range(5)])


def test_a_teams_own_action_has_no_advantage():
    team = Team.pretrained(HUNT)
    batch = make_batch(HUNT, 2, max_cycles=15, **team.interface)
    own = team.policy_for(batch)(batch.reset(seed=0)[0])
    values = credit.advantages(batch, team, n_plays=2).values
    assert values.any() and not np.take_along_axis(values, own[..., None], 2).any()


def test_continuous_actions_are_refused():
    with pytest.raises(ValueError, match='actions="discrete"'):
        credit.advantages(make_batch("rover_classic_v0"), always(0))


@pytest.mark.parametrize("make", [Planner, lambda: MixedTeam({"rover": Planner()})])
def test_a_function_that_reads_the_batch_reads_the_fork(make):
    sizes = {"n_rovers": 2, "n_pois": 2, "team_size": 1, "max_cycles": 12}
    batch = make_batch("rover_classic_v0", 2, actions="discrete", **sizes)
    batch.reset(seed=0)
    expected = credit.advantages(batch, make(), n_plays=1).values
    assert expected.any()
    found = credit.advantages(batch, make().policy_for(batch), n_plays=1).values
    assert_array_equal(found, expected)
