"""The kernels against the plain reference, step by step."""

import numpy as np
import pytest

from predator_prey_env import coordination_quality
from rover_envs import make_batch
from tests.reference.predator_prey import PredatorPrey
from tests.sampling import sampled

CROWDED = {"grid_size": 6, "n_predators": 14, "n_prey": 3, "comm_range": 2.5, "perception_range": 1}
SKILLS = [[1, 0.5, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0.25]]
RANGES = [0, 1, 1.5, 0.5, 2.5, 1, 0, 0, 50, 0, 1, 1, 2, 0]
CASES = {
    "default": {},
    "binary": {"observation": "binary", "ttl": 3, "prey_strategy": "linear"},
    "power_of_two": {"observation": "binary", "grid_size": 8, "message_size": 2, "n_predators": 12},
    "silent": {"comm_range": 0, "grid_size": 7, "belief_lifetime": 3, "observed_predators": 9},
    "all_in_range": {"grid_size": 5, "comm_range": 50, "perception_range": 9, "lossless": True},
    "smallest": {"grid_size": 3, "n_prey": 1, "n_predators": 6, "reward_mode": "difference"},
    "local": CROWDED | {"reward_mode": "local", "prey_strategy": "greedy", "shaping_reward": 0.1},
    "difference": CROWDED | {"reward_mode": "difference", "collision_penalty": 0.25, "ttl": 1},
    "filter": {"grid_size": 9, "n_prey": 4, "intention_filter": True, "message_size": 3},
    "open": CROWDED
    | {
        "n_predators": 15,
        "capabilities": SKILLS * 5,
        "skip_probability": [0, 0.3, 0.6] * 5,
        "reward_mode": "difference",
        "observed_prey": 2,
    },
    "two_words": {
        "grid_size": 14,
        "n_predators": 67,
        "n_prey": 5,
        "comm_range": 2,
        "ttl": 3,
        "message_size": 2,
        "intention_filter": True,
        "prey_strategy": "greedy",
        "reward_mode": "difference",
        "max_cycles": 8,
    },
    "prey_across_words": {"grid_size": 13, "n_predators": 60, "n_prey": 9, "max_cycles": 6},
    "sixteen": {"grid_size": 7, "n_predators": 15, "n_prey": 1, "ttl": 4, "comm_range": 2},
}
# Few animals and many take different kernels.
for size, team in {"few": CROWDED | {"n_predators": 11}, "many": CROWDED}.items():
    CASES |= {
        f"{size}_{name}": team | channel
        for name, channel in {
            "delayed": {"message_delay": 2, "loss_probability": 0.3, "belief_lifetime": 5},
            "too_late": {"message_delay": 4, "belief_lifetime": 3, "observation": "binary"},
            "filtered_late": {"message_delay": 1, "intention_filter": True, "message_size": 2},
            "symbols_only": {"share_sightings": False, "message_size": 3, "message_cost": 0.05},
            "own_ranges": {"comm_range": RANGES[: team["n_predators"]], "message_delay": 2},
            "all_lost": {"loss_probability": 1, "comm_range": 1.5},
            "may_be_silent": {"allow_silence": True, "ttl": 3, "reward_mode": "local"},
        }.items()
    }
CASES["two_words_delayed"] = CASES["two_words"] | {"message_delay": 1, "message_cost": 0.5}
CASES["two_words_own_ranges"] = CASES["two_words"] | {"comm_range": np.resize(RANGES[:7], 67)}
TURNOVER = {"join_probability": 0.3, "leave_probability": 0.08}
for name in list(CASES):
    n = CASES[name].get("n_predators", 8)
    steps = np.random.default_rng(n).integers(-40, 100, (2, 2, n)).clip(0)
    schedule = {"join_steps": steps[0] // 10, "leave_steps": np.where(steps[1] < 15, steps[1], 99)}
    schedule["leave_steps"][:, 2:] += 99 * (np.arange(2, n) % 4 > 0)
    CASES[f"{name}_scheduled"] = CASES[name] | {"layout": schedule}
    CASES[f"{name}_turnover"] = CASES[name] | TURNOVER | {"team_range": (n - 3, n - 1)}


def hunt(model, rng):
    """Moves that mostly close in on the true prey, so that captures and jams are common."""
    moves = rng.integers(5, size=len(model.predators))
    for predator in model.there if model.running else ():
        if rng.random() < 0.8:
            ends = [model.moved(model.cells[predator], move) for move in range(5)]
            gaps = [min(model.distance(e, model.cells[q]) for q in model.free_prey) for e in ends]
            moves[predator] = np.argmin(np.abs(np.array(gaps) - 1) + rng.random(5) / 2)
    size = model.config.message_size
    if model.config.allow_silence or model.config.message_cost:
        size = (size or 1) + 1
    return np.stack([moves, rng.integers(size, size=len(moves))], 1) if size else moves


def assert_same_radio_measures(metrics, world, model):
    assert metrics["messages_received"][world] == model.messages
    assert metrics["messages_sent"][world] == model.n_sent
    assert metrics["messages_lost"][world] == model.n_lost
    assert metrics["bits_sent"][world] == model.n_bits
    assert metrics["isolated_share"][world] == np.mean(model.isolations or 0)
    assert metrics["fragments"][world] == len(model.fragments)


def assert_agree(batch, models, observations):
    positions, beliefs, heard = batch.positions(), batch.beliefs(), batch.heard()
    metrics, objectives = batch.metrics(), batch.objectives()._asdict()
    for world, model in enumerate(models):
        animals = range(model.prey.stop)
        assert positions[world].tolist() == [
            list(model.positions.get(a, (-1, -1))) for a in animals
        ]
        assert [set(np.flatnonzero(row)) for row in heard[world]] == model.heard
        assert_same_radio_measures(metrics, world, model)
        for mode, expected in model.objectives.items():
            assert np.abs(objectives[mode][world] - expected).max() < 1e-9
        assert metrics["collisions"][world] == model.collisions
        assert metrics["steps"][world] == model.time
        assert [set(np.flatnonzero(row)) for row in beliefs.captured[world]] == model.known_captures
        confidence = [[model.confidence(p, a) for a in animals] for p in model.predators]
        assert np.abs(beliefs.confidence[world] - confidence).max() < 1e-6
        assert beliefs.positions[world].tolist() == [
            [list(model.beliefs[p][a].cell if confidence[p][a] else (-1, -1)) for a in animals]
            for p in model.predators
        ]
        for predator, observation in enumerate(observations[world]):
            assert np.abs(observation - model.observation(predator)).max() < 1e-6
        assert np.flatnonzero(batch.scene().predator_active[world]).tolist() == model.there
        measures = metrics["captured_share"][world], model.messages, model.collisions
        quality = coordination_quality(*measures, len(model.ever_there))
        assert metrics["coordination"][world] == quality
        assert all(row in batch.observation_space for row in observations[world])


SAMPLE = "default", "power_of_two", "local", "open", "filter", "few_delayed", "many_symbols_only"
SAMPLE += "local_scheduled", "few_filtered_late_turnover", "difference_turnover"


@pytest.mark.parametrize("case", sampled(CASES, *SAMPLE))
def test_kernels_agree_with_the_reference(case):
    seeds, rng = [3, 4], np.random.default_rng(0)
    batch = make_batch("predator_prey_v0", len(seeds), **{"max_cycles": 40} | CASES[case])
    models = [PredatorPrey(batch.config, seed, world) for world, seed in enumerate(seeds)]
    observations, _ = batch.reset(seed=seeds)
    for model in models:
        model.reset()
    n_captured = 0
    for step in range(3 * batch.max_cycles // 2):
        assert_agree(batch, models, observations)
        ended = np.array([not model.running for model in models])
        if ended.all() or (ended.any() and step % 4 == 0):  # some stay frozen for a while
            observations, _ = batch.reset(worlds=ended)
            for world in np.flatnonzero(ended):
                models[world].reset()
            assert_agree(batch, models, observations)
        actions = [hunt(model, rng) for model in models]
        observations, rewards, terminated, truncated, info = batch.step(actions)
        for world, model in enumerate(models):
            assert rewards[world] == pytest.approx(model.step(actions[world]), abs=1e-12)
            won, captured = not model.free_prey, len(model.prey) - len(model.free_prey)
            assert set(terminated[world]) == {won}
            assert set(truncated[world]) == {not won and not model.running}
            assert info["team_score"][world] == captured
            assert info["team_score_share"][world] == captured / len(model.prey)
            n_captured += captured
    assert n_captured > 0 or (case.endswith(("scheduled", "turnover")) and len(batch.agents) <= 8)


def random_radio(rng, n_predators):
    """Settings of the radio, in a world that is sparse enough to fall into fragments."""
    shares = rng.random() < 0.8
    ranges = rng.choice([0, 0.9, 1, 2**0.5, 2, 3, 4.5, 40], n_predators, p=[0.14] * 7 + [0.02])
    return {
        "n_predators": n_predators,
        "grid_size": rng.integers(3, 12) + n_predators // 5,
        "n_prey": 1 + (n_predators > 5) * 2,
        "comm_range": ranges if rng.random() < 0.75 else ranges[0],
        "ttl": rng.integers(1, 5),
        "lossless": rng.random() < 0.3,
        "loss_probability": rng.choice([0, 0, 0.3, 1]),
        "message_delay": rng.integers(3),
        "message_size": rng.choice([1, 4, 5]),
        "allow_silence": rng.random() < 0.5,
        "share_sightings": shares,
        "intention_filter": shares and rng.random() < 0.3,
        "max_cycles": 8,
    }


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize(
    ("least", "most"), sampled([(1, 13), (14, 24), (62, 70)], (1, 13), (14, 24))
)
def test_random_radios_agree_with_the_reference(least, most, is_open):
    for seed in range(400 // most):
        rng = np.random.default_rng(seed)
        chosen = random_radio(rng, int(rng.integers(least, most + 1)))
        if is_open and chosen["n_predators"] > 1:
            chosen |= {"join_probability": 0.3, "leave_probability": 0.3}
        batch = make_batch("predator_prey_v0", 1, **chosen)
        model = PredatorPrey(batch.config, seed)
        for seeds in ([seed], None):
            observations, _ = batch.reset(seed=seeds)
            model.reset()
            assert_agree(batch, [model], observations)
            while model.running:
                actions = hunt(model, rng)
                model.step(actions)
                assert_agree(batch, [model], batch.step([actions]).observations)
