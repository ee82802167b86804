"""Stored trajectories pin each id's behaviour. A change of behaviour needs a new id.

`python -m tests.api.test_golden` stores one for each id that has none.
"""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from rover_envs import list_envs, make_batch
from tests.playing import random_actions

FOLDER = Path(__file__).parent / "golden"


def replay(env_id, actions):
    batch = make_batch(env_id)
    batch.reset(seed=0)
    batch.reset()
    steps = [batch.step(action) for action in actions]
    return {
        "observations": np.array([step.observations for step in steps[::5]]),
        "rewards": np.array([step.rewards for step in steps]),
        "state": batch.state(),
    }


def test_the_stored_trajectory_repeats(env_id):
    with np.load(FOLDER / f"{env_id}.npz") as golden:
        for name, array in replay(env_id, golden["actions"]).items():
            assert_allclose(array, golden[name], rtol=1e-4, atol=1e-4, err_msg=name)


if __name__ == "__main__":
    for env_id in list_envs():
        if not (path := FOLDER / f"{env_id}.npz").exists():
            actions = random_actions(make_batch(env_id), 40)
            np.savez_compressed(path, actions=actions, **replay(env_id, actions))
