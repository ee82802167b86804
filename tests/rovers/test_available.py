"""The available value, where values rise and where POIs can never pay. All figures are by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rover_envs import credit, make_batch
from tests.rovers.driving import placed_batch, stay

FLAT = {"team_rule": "flat", "max_cycles": 4, "reward_mode": "system"}


def tide(world):
    """The POIs start at 2 and 6. The second is worth 14, 4, 38 and 0 in steps 1 to 4."""
    world.poi_values[:, 1] = np.array([6, 14, 4, 38, 0])[world.step]


def on_first_poi(n_worlds=1, **settings):
    places = [(1, 1), (25, 25)]
    return placed_batch([(1, 1)], places, [2, 6], n_worlds, **FLAT | settings)[0]


def test_each_poi_counts_at_the_highest_value_that_it_has_had():
    batch = on_first_poi(dynamics=tide, record_trajectories=True)
    for highest in (14, 14, 38, 38):
        assert stay(batch).info["team_score_share"] == 2 / (2 + highest)
        assert batch.metrics()["team_score_share"] == 2 / (2 + highest)
        assert batch.objectives().available == 2 + highest
        assert_array_equal(batch.scene().poi_available, [[2, highest]])
    assert_array_equal(batch.episode().scenes.poi_available[:, 1], [6, 14, 14, 38, 38])
    batch.reset()
    assert batch.objectives().available == 8


def test_a_poi_that_pays_a_risen_value_has_paid_all_and_no_more():
    def double(world):
        world.poi_values *= 2

    batch = on_first_poi(dynamics=double, scoring="last")
    for _ in range(4):
        assert stay(batch).info["team_score_share"] == 2 / 8
        assert batch.state()[0, 6 + 3] == 1
    assert batch.metrics()["team_score"] == 32


@pytest.mark.parametrize(
    "mode", ["system", "difference", credit.Batched(lambda scene, objectives: objectives.local)]
)
def test_scaled_rewards_sum_to_the_share(mode):
    def leave_after_a_step(world):
        tide(world)
        world.rover_positions[world.step > 1] = 12

    batch = on_first_poi(dynamics=leave_after_a_step, scale_rewards=True, reward_mode=mode)
    paid = np.cumsum([stay(batch).rewards for _ in range(4)])
    assert_allclose(paid, [2 / 16, 2 / 16, 2 / 40, 2 / 40])


def test_a_step_that_is_undone_leaves_no_higher_value():
    faults = []

    def edit(scene):
        if faults:
            raise faults.pop()
        return {}

    batch = on_first_poi(dynamics=tide, reward_mode=credit.Difference(edit))
    faults.append(KeyError)
    with pytest.raises(KeyError):
        stay(batch)
    assert_array_equal(batch.scene().poi_available, [[2, 6]])
    assert batch.objectives().available == 8
    assert stay(batch).info["team_score_share"] == 2 / 16


def test_each_world_keeps_the_length_of_its_own_episode():
    batch = on_first_poi(2, dynamics=tide, scoring="sum")
    batch.max_cycles = 2
    batch.reset(worlds=[False, True])
    stay(batch)
    assert_array_equal(batch.objectives().available, [4 * 16, 2 * 16])


@pytest.mark.parametrize(
    ("key", "door", "more", "expected"),
    [
        ({}, {}, {}, [1, 1, 1]),
        ({"open_steps": (11, 20)}, {}, {}, [0, 0, 0]),
        ({"open_steps": (10, 20)}, {}, {}, [1, 0, 0]),
        ({"open_steps": (9, 20)}, {}, {}, [1, 1, 0]),
        ({"open_steps": (8, 20)}, {}, {}, [1, 1, 1]),
        ({"open_steps": (5, 6)}, {"open_steps": (1, 5)}, {}, [1, 0, 0]),
        ({}, {"open_steps": (11, 20)}, {}, [1, 0, 0]),
        ({}, {}, {"max_cycles": 2}, [1, 1, 0]),
        ({}, {}, {"max_cycles": 2, "score_start": True}, [1, 1, 1]),
    ],
)
def test_only_what_can_be_open_and_unlocked_is_available(key, door, more, expected):
    pois = {"key": key, "door": door | {"after": ["key"]}, "vault": {"after": ["door"]}}
    batch = make_batch(
        "rover_classic_v0",
        pois={name: kind | {"count": 1} for name, kind in pois.items()},
        poi_value_range=(1, 1),
        observation_radius=100,
        **FLAT | {"max_cycles": 10} | more,
    )
    batch.reset(seed=0)
    assert_array_equal(batch.scene().poi_available, [expected])
    while batch.n_running:  # every rover is at every POI, so all that is available is paid
        stay(batch)
    assert_array_equal(batch.scene().poi_paid, [expected])
