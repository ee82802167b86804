"""Each scoring rule of a scenario, against values worked out by hand.

Distances are plain and floored at 1, the radius is 6, and each POI is worth 12.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rover_envs import make_batch

BY_COUNT = {"objective_distance": "squared"}  # for rules that use no distances
AWAY = 30
A, B, C = 100, 150, 200  # where POIs lie


def play(stops, places=(A,), start=None, **settings):
    """Jump rovers along a line through `stops` (steps, rovers); return the batch and rewards."""

    def on_the_line(xs):
        return [(x, 100) for x in xs]

    layout = {
        "rover_positions": on_the_line(start or [AWAY] * len(stops[0])),
        "poi_positions": on_the_line(places),
        "poi_values": [12] * len(places),
    }
    usual = {"n_rovers": len(stops[0]), "n_pois": len(places), "max_cycles": len(stops)}
    usual |= {"world_size": 256, "max_speed": 256, "frame": "world", "observation_radius": 6}
    layout |= settings.pop("layout", {})
    batch = make_batch("rover_classic_v0", 1, layout=layout, **usual | {"team_size": 1} | settings)
    batch.reset(seed=0)
    rewards = []
    for xs in stops:
        if batch.n_running:
            moves = on_the_line(xs) - batch.scene().rover_positions
            rewards.append(batch.step(moves / 256).rewards[0])
    return batch, np.array(rewards)


def expect(batch, **objectives):
    for name, expected in objectives.items():
        assert_allclose(getattr(batch.objectives(), name)[0], expected, atol=1e-5, err_msg=name)


@pytest.mark.parametrize(
    ("rule", "system", "difference", "local", "available"),
    [
        ("required", 12 / 2.5, [4.8 - 12 / 3.5, 4.8 - 12 / 3, 0], [6, 4, 3], 12),
        ("flat", 12, [0, 0, 0], [12, 12, 12], 12),
        ("nearest", 12 / 2, [6 - 4, 0, 0], [6, 4, 3], 12),
        ("product", 24 / 6, [4 - 24 / 12, 4 - 24 / 8, 0], [6, 4, 3], 24),
    ],
)
def test_team_rules(rule, system, difference, local, available):
    batch, _ = play([[A + 2, A - 3, A + 4]], team_rule=rule, team_size=2)
    expect(batch, system=system, difference=difference, local=local, available=available)
    batch, _ = play([[A + 2, A - 3, A + 6]], team_rule=rule, team_size=3)
    expect(batch, system=0, difference=[0, 0, 0])


def test_the_available_value_is_what_a_team_at_the_floor_earns():
    batch, _ = play([[A, A, A]], team_rule="product", team_size=3, min_sq_distance=4)
    expect(batch, system=12 * 3 / 8, available=12 * 3 / 8)


@pytest.mark.parametrize(
    ("scoring", "paid", "difference", "local", "available"),
    [
        ("best", [3, 3, 0, 0], [6 - 4, 0], [6, 4], 12),
        ("first", [3, 0, 0, 0], [3 - 4, 0], [6, 4], 12),  # without rover 0, step 4 is the first
        ("last", [3, 3, -6, 4], [0, 4], [0, 4], 12),
        ("sum", [3, 6, 0, 4], [9, 4], [9, 4], 48),
    ],
)
def test_scoring(scoring, paid, difference, local, available):
    stops = [[A + 4, AWAY], [A + 2, AWAY], [AWAY, AWAY], [AWAY, A + 3]]
    batch, rewards = play(stops, scoring=scoring, reward_mode="system")
    assert_allclose(rewards[:, 0], paid, atol=1e-5)
    expect(batch, difference=difference, local=local, available=available)
    assert batch.metrics()["pois_observed"] == 1


def test_first_waits_for_a_full_observation():
    stops = [[A, AWAY], [A, A]]
    _, rewards = play(stops, team_rule="encouraged", team_size=2, scoring="first", **BY_COUNT)
    assert_allclose(rewards, [[0, 0], [12, 12]], atol=1e-5)


@pytest.mark.parametrize(
    ("scoring", "system", "available"),
    [("best", 6, 12), ("first", 6, 12), ("last", 4, 12), ("sum", 10, 24)],
)
def test_a_poi_is_scored_only_while_open(scoring, system, available):
    batch, _ = play([[A], [A + 2], [A + 3], [A]], open_steps=(2, 3), scoring=scoring)
    expect(batch, system=system, available=available)


def test_a_visit_to_a_closed_poi_joins_no_later_window():
    settings = {"team_size": 2, "time_window": 1}
    expect(play([[A, AWAY], [AWAY, A]], open_steps=(1, 2), **settings)[0], system=12)
    expect(play([[A, AWAY], [AWAY, A]], open_steps=(2, 2), **settings)[0], system=0)


def test_the_start_is_scored_on_request_and_paid_with_step_1():
    stops, settings = [[A + 4], [A + 3]], {"start": [A + 2], "scoring": "sum"}
    batch, rewards = play(stops, score_start=True, **settings)
    assert_allclose(rewards[:, 0], [6 + 3, 4])
    expect(batch, available=36)
    assert_allclose(play(stops, **settings)[1][:, 0], [3, 4])


KEY_AND_DOOR = {"key": {"count": 1}, "door": {"count": 1, "after": ["key"]}}


def test_a_door_unlocks_on_the_step_after_its_key_is_observed():
    batch, rewards = play([[A, B], [AWAY, B + 2]], (A, B), pois=KEY_AND_DOOR)
    assert_allclose(rewards, [[12, 0], [6, 6]])  # the door would have stayed locked without rover 0
    expect(batch, system_by_type=[12, 6], difference_by_type=[[12, 6], [0, 6]], local=[12, 6])


def test_a_removal_can_delay_an_unlocking():
    stops = [[A, AWAY, AWAY], [AWAY, A, B], [AWAY, AWAY, B + 4]]
    expect(play(stops, (A, B), pois=KEY_AND_DOOR)[0], system=24, difference=[12 - 3, 0, 12])


def test_a_visit_to_a_locked_poi_joins_later_windows():
    batch, _ = play([[A, B], [AWAY, AWAY]], (A, B), pois=KEY_AND_DOOR, time_window=1)
    expect(batch, system=24, local=[12, 0])


def test_a_removal_locks_a_whole_chain():
    chain = {"vault": {"count": 1, "after": ["door"]}} | KEY_AND_DOOR
    batch, _ = play([[A, B, C]] * 3, (C, A, B), pois=chain)
    expect(batch, system=36, difference=[36, 24, 12])


def test_a_lock_needs_any_one_poi_of_each_type():
    pois = {"key": {"count": 2}, "code": {"count": 1}}
    pois["door"] = {"count": 1, "after": ["key", "code"]}
    places = (A, 60, B, C)
    expect(play([[A], [C], [C]], places, pois=pois)[0], system_by_type=[12, 0, 0])
    expect(play([[A], [B], [C]], places, pois=pois)[0], system_by_type=[12, 12, 12])


def test_dpp_credits_the_door_that_a_partner_would_have_unlocked():
    pois = KEY_AND_DOOR | {"key": {"count": 1, "team_size": 2}}
    _, rewards = play([[A, B], [A, B + 2]], (A, B), pois=pois, reward_mode="dpp")
    assert_allclose(rewards, [[12, 0], [6, 0]])


def test_a_hazard_costs_and_is_not_available():
    pois = {"ore": {"count": 1, "poi_weight": 2}, "pit": {"count": 1, "poi_weight": -0.5}}
    batch, _ = play([[A + 2, B + 3], [A + 2, B + 2]], (A, B), pois=pois)
    expect(batch, system=12 - 3, difference=[12, -3], local=[12, -3], available=24)


def test_a_world_is_done_without_its_hazards():
    pois = {"ore": {"count": 2}, "pit": {"count": 1, "poi_weight": -1}}
    batch, rewards = play([[A], [AWAY], [B], [C]], (A, B, C), pois=pois, end_when_done=True)
    assert rewards.tolist() == [[12], [0], [12]]
    assert not batch.n_running


def test_a_world_that_starts_done_is_paid_at_step_1():
    _, rewards = play([[AWAY], [AWAY]], start=[A], score_start=True, end_when_done=True)
    assert rewards.tolist() == [[12]]


CREW = {"blue": {"count": 2}, "green": {"count": 2}}


def test_a_team_by_type_is_the_nearest_of_each():
    batch, _ = play([[A + 1, A + 2, A + 3, A + 5]], rovers=CREW, team_size={"blue": 1, "green": 1})
    expect(batch, system=12 / 2, difference=[6 - 12 / 2.5, 0, 6 - 12 / 3, 0])
    batch, _ = play([[A, A, A, AWAY]], rovers=CREW, team_size={"blue": 1, "green": 2})
    expect(batch, system=0)


def test_only_the_visits_of_observers_count():
    batch, _ = play([[A, A, A + 3, AWAY]], rovers=CREW, observed_by=["green"])
    expect(batch, system=4, difference=[0, 0, 4, 0], local=[0, 0, 4, 0])


@pytest.mark.parametrize(
    ("stop", "team", "paid"),
    [
        ([A, AWAY, AWAY, AWAY], {"blue": 1, "green": 2}, [12 / 2, 0, 0, 0]),  # two greens are added
        ([A, AWAY, A, AWAY], {"blue": 1, "green": 2}, [12, 0, 12 / 2, 0]),  # for green, blue first
        ([A, AWAY, A, AWAY], {"green": 2, "blue": 1}, [12, 0, 12 / 2, 0]),
        ([A, AWAY, AWAY, AWAY], {"green": 1}, [0, 0, 0, 0]),  # n stops below the team's size
    ],
)
def test_dpp_fills_the_other_places_of_a_team(stop, team, paid):
    assert_allclose(play([stop], rovers=CREW, team_size=team, reward_mode="dpp")[1], [paid])


@pytest.mark.parametrize(("mode", "paid"), [("dpp", 6 / 2), ("dpp_per_rover", 6 / 3)])
def test_what_dpp_divides_by(mode, paid):
    assert_allclose(play([[A + 2, AWAY]], team_size=3, reward_mode=mode)[1], [[paid, 0]])


def test_vector_dpp_takes_each_types_best():
    pois = {"pair": {"count": 1, "team_size": 2}, "trio": {"count": 1, "team_size": 3}}
    settings = {"places": (A, B), "pois": pois, "reward_mode": "dpp"}
    assert_allclose(play([[A], [B]], **settings)[1].sum(), 12)
    assert_allclose(play([[A], [B]], vector_rewards=True, **settings)[1].sum(0), [[12, 6]])


def test_a_visit_keeps_its_distance_when_the_poi_moves_on():
    # The POI is at A + 10, then A + 20.
    stops, moving = [[A + 12, AWAY], [AWAY, A + 24]], {"poi_velocities": [(10, 0)]}
    batch, _ = play(stops, team_size=2, time_window=1, layout=moving)
    expect(batch, system=12 / 3, difference=[4, 4])


def halve_values(world):
    world.poi_values /= 2


def test_a_window_is_scored_with_the_value_at_its_last_step():
    stops = [[A, AWAY], [AWAY, A], [A, A]]
    batch, _ = play(stops, team_size=2, time_window=1, dynamics=halve_values)
    expect(batch, system=3, local=[6, 3], available=12)  # step 3's window is no better, and later
