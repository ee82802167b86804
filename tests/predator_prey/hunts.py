"""Plays a hunt beside the plain reference, and compares all that either reports."""

import numpy as np
import pytest

from rover_envs import make_batch
from tests.predator_prey.test_reference import assert_agree
from tests.reference.hunts import CATCH, Hunt


def restless_prey(scene):
    return (scene.step[:, None] // 2 + np.arange(scene.prey_captured.shape[1])) % 5


def eager_actions(model, rng):
    """Mostly towards the nearest prey, so that attempts and jams are common. Masks are ignored."""
    counts = model.config.action_counts
    actions = rng.integers(counts, size=(len(model.predators), len(counts)))
    for predator in model.there if model.free_prey else ():
        if rng.random() < 0.7:
            ends = [model.moved(model.cells[predator], move) for move in range(5)]
            gaps = [min(model.distance(e, model.cells[q]) for q in model.free_prey) for e in ends]
            catches = counts[0] > CATCH and gaps[0] == 1
            actions[predator, 0] = CATCH if catches else np.argmin(gaps + rng.random(5) / 2)
    return actions if len(counts) > 1 else actions[:, 0]


def compare(env_id, settings, n_steps, seed=0):
    """Returns the number of captures."""
    seeds, rng = [seed, seed + 1], np.random.default_rng(seed)
    batch = make_batch(env_id, len(seeds), extras=["action_mask"], **settings)
    models = [Hunt(batch.config, each, world) for world, each in enumerate(seeds)]
    observations, _ = batch.reset(seed=seeds)
    for model in models:
        model.reset()
    n_captured = 0
    for step in range(n_steps):
        ended = np.array([not model.running for model in models])
        if ended.all() or (ended.any() and step % 4 == 0):
            observations, _ = batch.reset(worlds=ended)
            for world in np.flatnonzero(ended):
                models[world].reset()
            assert_agree(batch, models, observations)
        if batch.config.prey_policy is not None:
            for model, wishes in zip(models, restless_prey(batch.scene()), strict=True):
                model.wishes = wishes
        actions = [eager_actions(model, rng) for model in models]
        observations, rewards, terminated, truncated, info = batch.step(actions)
        for world, model in enumerate(models):
            n_captured -= model.score
            assert rewards[world] == pytest.approx(model.step(actions[world]), abs=1e-9)
            n_captured += model.score
            assert set(terminated[world]) == {model.over}
            assert set(truncated[world]) == {not model.over and not model.running}
            assert info["team_score"][world] == model.score
            assert info["team_score_share"][world] == model.score / model.most
            masks = info["action_mask"][world, :, : batch.config.action_counts[0]]
            assert masks.tolist() == [model.mask(p) for p in model.predators]
        assert_agree(batch, models, observations)
        assert all(state in batch.state_space for state in batch.state())
    return n_captured


def random_settings(seed):
    """Any rules that combine, with any radio, team and observation."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n = pick(5, 7, 7, 15)
    settings = {
        "grid_size": 7 if n > 7 else pick(6, 7),
        "n_predators": n,
        "n_prey": pick(2, 4),
        "max_cycles": 14,
        "walls": pick(True, True, False),
        "moves": pick("simultaneous", "swapping", "sequential", "sequential", "unhindered"),
        "capture": pick("beside", "catch"),
        "catchers_after": pick("hunt", "freeze", "leave"),
        "capture_reward": 3,
        "step_cost": pick(0, 0.05),
        "collision_penalty": pick(0, 0.25),
        "shaping_reward": pick(0, 0.1),
        "skip_probability": pick(0, 0, 0.2),
        "reward_mode": pick("system", "local", "difference"),
        "observation": pick("features", "binary", "cells", "features+cells", "whole"),
        "perception_range": pick(0, 1, 2, 9),
        "comm_range": pick(0, 2.5, 20, [1, 4, 0, 2, 3] + [2] * (n - 5)),
        "message_delay": pick(0, 0, 2),
        "message_size": pick(0, 2),
        "message_cost": pick(0, 0.03),
    }
    settings |= pick(
        {"prey_strategy": pick("random", "linear", "greedy")}, {}, {"prey_policy": restless_prey}
    )
    if pick(True, False, False, False, False):
        settings |= {"capture": "arrive", "moves": "unhindered"}
        settings["catchers_after"] = pick("freeze", "leave")
    else:
        settings |= pick({"catchers_needed": 1}, {"catchers_needed": pick(2, 3), "lone_penalty": 2})
        settings |= {"prey_respawn": pick(True, False), "pack_exponent": pick(0, 2)}
        settings["capabilities"] = pick(None, [[1, 1, 0, 1]] * 2 + [[1] * 4] * (n - 2))
    chance = {"join_probability": 0.3, "leave_probability": 0.2, "team_range": (n - 3, n - 1)}
    waves = chance | {"turnover": "waves", "min_stay": 2}
    return settings | pick({}, chance, *[waves] * 2 * (settings["catchers_after"] == "hunt"))
