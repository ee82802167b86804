import numpy as np
import pytest
from pettingzoo.utils import BaseParallelWrapper
from pytest import approx

from baselines.planner import Planner, planner_scores
from rover_envs import evaluate, make_batch, make_env, make_vec, play_out
from rover_envs.core import memory

ALONE = {"team_size": 1, "observation_radius": 1}


def play(rovers_at, pois_at, values=None, velocities=None, **settings):
    """The last scene of an episode of the classic task on this map."""
    layout = {
        "rover_positions": rovers_at,
        "poi_positions": pois_at,
        "poi_values": values or [10] * len(pois_at),
    } | ({"poi_velocities": velocities} if velocities else {})
    sizes = {"n_rovers": len(rovers_at), "n_pois": len(pois_at)}
    env = make_env("rover_classic_v0", layout=layout, **sizes, **settings)
    env.reset(seed=0)
    planner = Planner(env)
    while env.agents:
        env.step(planner())
    return env.scene()


@pytest.mark.parametrize(
    ("task", "share"),
    [
        ("required", 0.761083),
        ("encouraged", 0.840448),
        ("heterogeneous", 0.808482),
        ("classic", 0.522051),
    ],
)
def test_the_scores_of_the_first_release_repeat(task, share):
    settings = {"n_rovers": 8, "n_pois": 20, "max_cycles": 20}
    assert planner_scores(f"rover_{task}_v0", [0, 1], **settings).mean() == approx(share, abs=1e-5)


def test_the_faster_of_the_rovers_that_count_is_sent():
    rovers = {"uav": {"count": 1}, "slow": {"count": 1}, "fast": {"count": 1, "max_speed": 4}}
    settings = {"rovers": rovers, "observed_by": ["slow", "fast"], "max_cycles": 5, **ALONE}
    assert play([(24, 5), (17, 5), (5, 5)], [(25, 5)], **settings).poi_paid == [10]


def test_a_team_by_type_passes_over_nearer_rovers_of_the_wrong_type():
    rovers = {"scout": {"count": 3}, "digger": {"count": 1}}
    starts, team = [(5, 5), (5, 6), (5, 7), (25, 5)], {"scout": 2, "digger": 1}
    assert play(starts, [(4, 4)], rovers=rovers, team_size=team).poi_paid == [10]


def test_worthless_keys_are_fetched_in_order_before_the_nearer_prize():
    pois = {
        "prize": {"count": 1, "after": ["second"]},
        "second": {"count": 1, "after": ["first"], "poi_weight": 0},
        "first": {"count": 1, "poi_weight": 0},
    }
    scene = play([(15, 5)], [(16, 5), (10, 5), (5, 5)], pois=pois, max_cycles=22, **ALONE)
    assert scene.poi_paid.tolist() == [10, 0, 0]


def test_what_closes_soon_comes_first_and_what_opens_late_is_not_waited_for():
    pois = {
        "soon": {"count": 1, "open_steps": (1, 6)},
        "steady": {"count": 1},
        "late": {"count": 1, "open_steps": (30, 30)},
        "out_of_reach": {"count": 1, "open_steps": (1, 3)},
    }
    places, values = [(10, 5), (17, 5), (15, 6), (29, 29)], [1, 9, 900, 900]
    assert play([(15, 5)], places, values, pois=pois, **ALONE).poi_paid.tolist() == [1, 9, 900, 0]


@pytest.mark.parametrize("walls", [True, False])
def test_a_poi_that_outruns_the_rover_is_cut_off(walls):
    settings = {"world_size": (30, 12), "walls": walls, "max_cycles": 12, **ALONE}
    start = (25, 2) if walls else (45, 2)  # with walls, it is met on its way back
    scene = play([(12, 9)], [start], None, [(3 if walls else -3, 0)], **settings)
    assert scene.poi_paid == [10]


def test_a_hazard_is_driven_round_and_a_poi_inside_one_is_left():
    pit = {"count": 1, "poi_weight": -5, "observation_radius": 4}
    pois = {"rock": {"count": 2}, "pit": pit}
    scene = play([(5, 15)], [(25, 15), (15, 16), (15, 15)], pois=pois, **ALONE)
    assert scene.poi_paid.tolist() == [10, 0, 0]


def test_a_weight_decides_which_poi_is_worth_the_only_trip():
    pois = {"light": {"count": 1}, "heavy": {"count": 1, "poi_weight": 3}}
    scene = play([(15, 5)], [(11, 5), (20, 5)], pois=pois, max_cycles=5, **ALONE)
    assert scene.poi_paid.tolist() == [0, 30]


@pytest.mark.parametrize(("scoring", "paid"), [("last", 10), ("sum", 10 * 8)])
@pytest.mark.thorough
def test_a_rover_stays_where_the_latest_or_every_window_pays(scoring, paid):
    settings = {"scoring": scoring, "max_cycles": 10, **ALONE}  # it is there from step 3
    assert play([(5, 5)], [(8.5, 5), (12, 5)], [10, 1], **settings).poi_paid.tolist() == [paid, 0]


@pytest.mark.thorough
def test_where_the_first_window_pays_the_last_of_a_team_waits_outside():
    scene = play([(5, 5)] * 2, [(15, 5)], team_size=2, scoring="first", team_rule="nearest")
    assert scene.poi_paid == [10]  # arriving together would earn a third


@pytest.mark.parametrize("frame", ["own", "world"])
def test_discrete_moves_that_are_longer_than_the_radius_still_arrive(frame):
    settings = {"actions": "discrete", "frame": frame, "max_speed": 3, **ALONE}
    scene = play([(15, 15)], [(16.4, 15.3), (4.2, 22.9), (27, 3.5)], **settings)
    assert scene.poi_paid.tolist() == [10] * 3


@pytest.mark.parametrize(("limit", "refused"), [(10**4, "a plan for 40"), (10**6, "2,000 pairs")])
def test_a_plan_past_the_size_limit_is_refused(monkeypatch, limit, refused):
    """All 40 × 50 pairs are within reach. A table of them takes 16 kB, and their options 1.6 MB."""
    env = make_env("rover_encouraged_v0", observation_radius=400)
    env.reset(seed=0)
    monkeypatch.setattr(memory, "MEMORY_LIMIT", limit)
    with pytest.raises(ValueError, match=f"{refused}.*the limit is"):
        Planner(env)()


@pytest.mark.parametrize(
    ("task", "settings"),
    [("moving", {}), ("timed", {"end_when_done": True}), ("classic", {"end_when_done": True})],
)
def test_each_world_of_a_batch_is_played_as_it_is_alone(task, settings):
    env_id = f"rover_{task}_v0"
    env = make_env(env_id, **settings)
    planner, alone = Planner(env), []
    for seed in range(4):
        env.reset(seed=seed)
        while env.agents:
            env.step(planner())
        alone.append(env.metrics()["team_score_share"])
    batch = make_batch(env_id, 4, **settings)
    for _ in range(2):
        _, info = play_out(batch, planner, batch.reset(seed=range(4))[0])
        assert info["team_score_share"].tolist() == alone
    assert planner_scores(env_id, range(4), **settings).tolist() == alone


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_signals_change_nothing_for_the_planner(actions):
    plain, signalling = (
        evaluate("rover_classic_v0", Planner(), 2, actions=actions, signal_size=size)["team_score"]
        for size in (0, 3)
    )
    assert plain.all() and np.array_equal(plain, signalling)


def test_predators_and_a_call_without_an_env_are_refused_at_once():
    with pytest.raises(ValueError, match="drives only rovers"):
        Planner(make_env("predator_prey_v0"))
    with pytest.raises(ValueError, match="drives only rovers"):
        Planner().policy_for(make_batch("predator_prey_v0"))
    with pytest.raises(ValueError, match="drives only rovers"):
        planner_scores("predator_prey_v0", [0])
    with pytest.raises(TypeError, match="has no env"):
        Planner()()


@pytest.mark.parametrize("make", [make_batch, make_vec])
@pytest.mark.parametrize("n_worlds", [1, 3])
def test_many_worlds_in_place_of_an_env_are_refused(make, n_worlds):
    with pytest.raises(TypeError, match=r"for a batch, use Planner\(\).policy_for\(batch\)"):
        Planner(make("rover_classic_v0", n_worlds))


def test_a_wrapped_env_is_planned_for_as_a_plain_one():
    env = make_env("rover_classic_v0")
    env.reset(seed=0)
    np.testing.assert_equal(Planner(BaseParallelWrapper(env))(), Planner(env)())
