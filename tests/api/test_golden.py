"""Stored trajectories pin each id's behaviour. A change of behaviour needs a new id.

Each runs two worlds past their first ending, into the episode that the autoreset starts.
`python -m tests.api.test_golden` stores one for each id that has none.
"""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linear_sum_assignment

from baselines import Wolves
from predator_prey_env.grid import STEP_X, STEP_Y
from rover_envs import list_envs, make_batch, make_vec, rollout
from tests.playing import vector_actions

FOLDER = Path(__file__).parent / "golden"
N_WORLDS, STEPS_AFTER, N_SNAPSHOTS = 2, 10, 12


def started(env_id):
    vec = make_vec(env_id, N_WORLDS)
    vec.reset(seed=0)
    return vec


def replay(env_id, actions):
    vec = started(env_id)
    steps = [(*vec.step(each), vec.state()) for each in actions]
    observations, rewards, terminated, truncated, infos, states = zip(*steps, strict=True)
    endings = np.flatnonzero(np.any(terminated, 1) | np.any(truncated, 1))
    spread = np.linspace(0, len(steps) - 1, N_SNAPSHOTS, dtype=int)
    kept = np.unique([*spread, *endings, *np.minimum(endings + 1, len(steps) - 1)])
    return {
        "terminated": np.array(terminated),
        "truncated": np.array(truncated),
        "rewards": np.array(rewards),
        "team_score": np.array([info["team_score"][:: vec.n_agents] for info in infos]),
        "observations": np.array(observations)[kept],
        "state": np.array(states)[kept],
    }


def test_the_stored_trajectory_repeats(every_id):
    if not (path := FOLDER / f"{every_id}.npz").exists():
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse(f"{every_id} has no golden trajectory: run python -m tests.api.test_golden")
    with np.load(path) as golden:
        for name, array in replay(every_id, golden["actions"]).items():
            assert_allclose(array, golden[name], rtol=1e-4, atol=1e-4, err_msg=name)
        assert (golden["terminated"] | golden["truncated"])[:-2].any(axis=0).all()
        assert golden["team_score"].any()


def test_the_stored_hunt_ends_both_ways():
    with np.load(FOLDER / "predator_prey_v0.npz") as golden:
        assert golden["terminated"].any() and golden["truncated"].any()
        assert golden["team_score"].max() == 2


def hunting_moves(vec):
    """For world 0: each predator heads for a side of a prey."""
    size, n_predators, n_prey = vec.config.grid_size, vec.config.n_predators, vec.config.n_prey
    state, steps = vec.state()[0], np.stack([STEP_X, STEP_Y], 1)
    cells = (state[: 2 * (n_predators + n_prey)].reshape(-1, 2) * size).round()
    free = cells[n_predators:][state[-1 - n_prey : -1] > 0]
    sides = (free[:, None] + steps[np.abs(steps).sum(1) == 1]).reshape(-1, 2)
    offsets = (
        cells[:n_predators, None, None] + steps - sides[:, None] + size / 2
    ) % size - size / 2
    distances = np.square(offsets).sum(-1)  # (predators, sides, moves)
    moves = np.zeros(n_predators, int)
    for predator, side in zip(*linear_sum_assignment(distances[..., 0]), strict=True):
        moves[predator] = distances[predator, side].argmin()
    return moves


def new_actions(env_id):
    vec = started(env_id)
    actions = vector_actions(vec, vec.config.max_cycles + STEPS_AFTER)
    if env_id.startswith("predator_prey"):  # random moves never capture
        for each in actions:
            each[: vec.n_agents] = hunting_moves(vec)
            vec.step(each)
    elif env_id in ("stag_hunt_v0", "find_prey_v0", "wolfpack_v0"):
        batch = make_batch(env_id, N_WORLDS)  # the same worlds, until the first of them ends
        observations, _ = batch.reset(seed=0)
        play = rollout(batch, Wolves(["pack"]).policy_for(batch), observations)
        for each, (moves, _) in zip(actions, play, strict=False):
            each[: vec.n_agents] = moves[0]
    return actions


if __name__ == "__main__":
    for env_id in list_envs():
        if not (path := FOLDER / f"{env_id}.npz").exists():
            actions = new_actions(env_id)
            np.savez_compressed(path, actions=actions, **replay(env_id, actions))
