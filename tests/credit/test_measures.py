import io
import math

import numpy as np
import pytest
from pytest import approx

from baselines.neuroevolution import Team, evaluate, train
from rover_envs import credit, list_envs

CLASSIC = "rover_classic_v0"


def stay(observations):
    return np.zeros((*observations.shape[:2], 2))


def go_east(observations):
    return stay(observations) + np.array([1, 0])


def eastings(scene, objectives):
    return scene.rover_positions[..., 0]


def on_a_line(*worlds, policy=stay, change=go_east, **settings):
    """Rovers at these x, level with a POI at x = 10. It pays 12 over two rovers' mean distance."""
    layout = {
        "rover_positions": [[(x, 10) for x in world] for world in worlds],
        "poi_positions": [(10, 10)],
        "poi_values": [12],
    }
    sizes = {"n_worlds": len(worlds), "n_rovers": len(worlds[0]), "n_pois": 1, "team_size": 2}
    settings = {"max_cycles": 1, "frame": "world", "layout": layout, **sizes, **settings}
    return credit.measure(CLASSIC, policy, change=change, **settings)


# The distances are 3, 1 and 3.5, so G is 6. A step east makes them 2, 2 and 2.5.
THREE = 7, 11, 6.5
OWN_EFFECT = [12 / 1.5 - 6, 12 / 2.5 - 6, 12 / 1.75 - 6]


@pytest.mark.parametrize(
    ("mode", "own", "others"),
    [
        ("system", OWN_EFFECT, [12 / 2.25 - 6, 12 / 1.5 - 6, 0]),
        ("difference", OWN_EFFECT, [12 / 2.25 - 6, 8 - 12 / 2.25 - (6 - 12 / 3.25), 0]),
        ("local", [12 / 2 - 12 / 3, 12 / 2 - 12, 12 / 2.5 - 12 / 3.5], [0, 0, 0]),
    ],
)
def test_changes_worked_out_by_hand(mode, own, others):
    found = on_a_line(THREE, reward_mode=mode)
    assert found.system[0] == approx(OWN_EFFECT, abs=1e-5)
    assert found.own[0] == approx(own, abs=1e-5)
    assert found.others[0] == approx(others, abs=1e-5)
    moved, drowned = np.abs(own).sum(), np.abs(others).sum()
    assert found.sensitivity.value == approx(moved / (moved + drowned), abs=1e-5)
    assert found.alignment.value == 1 and math.isnan(found.alignment.error)


def test_a_share_and_its_error_worked_out_by_hand():
    # Going east agrees with G for 2 rovers of 3, and then for 1 of 2: the last is in no best team.
    found = on_a_line(THREE, (7, 11, 13.25), reward_mode=credit.Batched(eastings))
    assert found.alignment == approx((3 / 5, math.sqrt(2 * (0.2**2 + 0.2**2)) / 5))
    assert found.sensitivity == found.responsiveness == (1, 0)
    assert f"{found.alignment:.2f}" == "0.60 ± 0.08"
    assert on_a_line(THREE, (7, 11, 13.25)).responsiveness == approx((5 / 6, 1 / 6))


def test_discrete_actions_give_the_same_changes():
    found = on_a_line(
        THREE,
        policy=lambda observations: [[0, 0, 0]],
        change=lambda observations: [[1, 1, 1]],
        actions="discrete",
    )
    assert found.own[0] == approx(OWN_EFFECT, abs=1e-5)


def test_a_replay_goes_on_after_the_recorded_episode_has_ended():
    # Together they end it in one step. If either stays, the other goes on for all five.
    found = on_a_line(
        (5.5, 5.5),
        policy=go_east,
        change=stay,
        max_cycles=5,
        end_when_done=True,
        reward_mode=credit.Batched(eastings),
    )
    assert found.own.tolist() == [[-1, -1]] and found.others.tolist() == [[4, 4]]


def test_d_pays_a_rover_for_ending_an_episode_that_another_would_end_better():
    # The first ends it at once, from 3.5 away. If it leaves, the second ends it from 3 away.
    found = on_a_line(
        (6.5, 2),
        policy=lambda observations: [[(0, 0), (1, 0)]],
        change=lambda observations: [[(-1, 0), (1, 0)]],
        max_cycles=5,
        team_size=1,
        end_when_done=True,
    )
    assert (found.system[0, 0], found.own[0, 0]) == approx((12 / 3 - 12 / 3.5, -12 / 3.5))
    assert found.alignment.value == 0


@pytest.mark.parametrize("env_id", [each for each in list_envs() if each.startswith("rover")])
@pytest.mark.parametrize("mode", ["system", "difference"])
def test_g_and_d_are_aligned_exactly(env_id, mode):
    found = credit.measure(env_id, reward_mode=mode, n_worlds=32, n_rovers=9)
    assert found.alignment == (1, 0)


def test_noise_and_failures_are_the_same_in_every_replay():
    settings = {"action_noise": 0.3, "failure_fraction": 0.3, "n_worlds": 8, "scale_rewards": True}
    assert credit.measure(CLASSIC, go_east, **settings).alignment == (1, 0)
    assert credit.measure(CLASSIC, go_east, reward_mode="local", **settings).sensitivity == (1, 0)


def test_every_form_of_a_reward_is_measured_alike():
    def measured(mode, **settings):
        pois = {"ice": {"count": 4}, "rock": {"count": 6}}
        found = credit.measure(CLASSIC, reward_mode=mode, n_worlds=4, pois=pois, **settings)
        return np.array([found.own, found.others, found.system])

    expected = measured("difference")
    assert expected.any(axis=(1, 2)).all()
    for mode in (
        lambda episode: episode.objectives.difference,
        credit.Batched(lambda scene, objectives: objectives.difference),
        credit.Difference(lambda scene: {"absent": np.eye(12, dtype=bool)}),
    ):
        assert np.array_equal(measured(mode), expected)
    assert measured("difference", vector_rewards=True) == approx(expected)
    some = measured("difference", agents=["rover_7", "rover_2"])
    assert np.array_equal(some, expected[..., [7, 2]])


def test_a_reward_is_found_by_its_module_and_name(tmp_path, monkeypatch):
    (tmp_path / "contrary.py").write_text("def g(episode): return [-episode.objectives.system] * 3")
    monkeypatch.syspath_prepend(tmp_path)
    assert on_a_line(THREE, reward_mode="contrary:g").alignment.value == 0


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_rounding_is_no_change_at_any_scale(scale):
    def local_but_for_rounding(scene, objectives):
        offset = objectives.system[:, None] / 3
        return (objectives.local + offset - offset) * scale

    found = credit.measure(CLASSIC, reward_mode=credit.Batched(local_but_for_rounding), n_worlds=8)
    local = credit.measure(CLASSIC, reward_mode="local", n_worlds=8)
    assert found.sensitivity == (1, 0)
    assert (found.alignment, found.responsiveness) == (local.alignment, local.responsiveness)


def test_where_nothing_moves():
    idle = credit.measure(CLASSIC, go_east, change=0, n_worlds=4)
    assert np.isnan([*idle.alignment, *idle.sensitivity]).all() and idle.responsiveness == (0, 0)
    constant = credit.Batched(lambda scene, objectives: 0 * objectives.local + 5)
    deaf = credit.measure(CLASSIC, reward_mode=constant, n_worlds=4)
    assert deaf.alignment == (0, 0) and math.isnan(deaf.sensitivity.value)

    figure = credit.plot_measures({"idle": idle, "$^$": deaf, "by hand": on_a_line(THREE)})
    figure.savefig(io.BytesIO())
    assert [bar.get_width() for bar in figure.axes[0].patches] == [0, 0, 1]
    assert [text.get_text() for text in figure.axes[0].texts] == ["undefined", "0.00", "1.00"]


def test_change_is_the_chance_of_a_random_action():
    found = on_a_line(*[THREE] * 1000, change=0.25, reward_mode=credit.Batched(eastings))
    assert found.responsiveness == approx((0.25, math.sqrt(0.25 * 0.75 / 3000)), rel=0.1)


def test_errors_match_the_spread_between_seeds():
    runs = [
        credit.measure(CLASSIC, reward_mode="dpp", n_worlds=32, n_rovers=6, max_cycles=10, seed=s)
        for s in range(40)
    ]
    for name in ("alignment", "sensitivity", "responsiveness"):
        values, errors = np.transpose([getattr(run, name) for run in runs])
        assert errors.mean() == approx(values.std(ddof=1), rel=0.3)


def test_a_team_brings_its_env_its_reward_and_its_policy(tmp_path):
    alone = {"n_rovers": 1, "team_size": 1, "observation_radius": 30}
    first, second = train(CLASSIC, [0, 1], 3, learner="es", reward_mode="system", **alone).teams
    first.save(tmp_path / "team.npz")
    found = credit.measure(Team.load(tmp_path / "team.npz"), change=second, n_worlds=1, seed=5)
    env = first.make_env()
    env.reset(seed=5)
    gain = (evaluate(second, [5]) - evaluate(first, [5])) * env.objectives().available
    assert gain and found.own[0] == approx(gain)
    assert credit.measure(first, n_rovers=4, n_worlds=2).own.shape == (2, 4)
    by_id = credit.measure(CLASSIC, first, change=second, n_worlds=1, seed=5, **alone)
    assert by_id.system[0] == approx(gain)
    with pytest.raises(TypeError, match="own policy"):
        credit.measure(first, stay)


def test_dynamics_that_do_not_repeat_are_refused():
    rng = np.random.default_rng(0)

    def gusts(movables):
        movables.rover_positions += rng.normal(size=2)

    with pytest.raises(ValueError, match="dynamics"):
        credit.measure(CLASSIC, dynamics=gusts, n_worlds=4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policy": "local"}, "reward_mode"),
        ({"policy": lambda observations: [0, 0]}, "policy's actions"),
        ({"policy": lambda seen: stay(seen)[..., 0] + 0.5, "actions": "discrete"}, "whole number"),
        ({"change": 2}, "change"),
        ({"seed": None}, "seed"),
        ({"agents": "rover_0"}, "list"),
        ({"agents": ["rover_12"]}, "rover_12"),
        ({"n_worlds": 10_000, "max_cycles": 10_000}, "GiB"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        credit.measure(**{"task": CLASSIC} | arguments)
