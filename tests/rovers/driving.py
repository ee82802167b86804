"""Helpers that set up rover worlds by hand and read them back."""

import numpy as np
from numpy.testing import assert_allclose

from rover_envs import make_batch, make_env

PAPER_IDS = [f"rover_{task}_v0" for task in ("required", "encouraged", "heterogeneous", "classic")]
FAR = (200, 200)
EDGED = {"sectors": "edged", "angular_weighting": False}


def place(task, rovers, pois, values=None, headings=None, **settings):
    """An env reset to this layout, and its observations as an array."""
    env = make_env(f"rover_{task}_v0", n_rovers=len(rovers), n_pois=len(pois), **settings)
    layout = {
        "rover_positions": rovers,
        "rover_headings": [0] * len(rovers) if headings is None else headings,
        "poi_positions": pois,
        "poi_values": [100] * len(pois) if values is None else values,
    }
    observations, _ = env.reset(seed=0, options={"layout": layout})
    return env, np.array(list(observations.values()))


def step(env, actions):
    return env.step(dict(zip(env.agents, actions, strict=True)))


def drive(task, stops, pois=((100, 100),), values=None, **settings):
    """Jump the rovers through `stops` (steps, rovers, 2); return the env and the rewards."""
    stops = np.array(stops, float)
    settings = {"max_speed": 256, "frame": "world", "max_cycles": len(stops)} | settings
    env, _ = place(task, [FAR] * stops.shape[1], pois, values, **settings)
    rewards = []
    for targets in stops:
        _, paid, *_ = step(env, (targets - env.scene().rover_positions) / 256)
        rewards.append(list(paid.values()))
    return env, np.array(rewards)


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-5, atol=1e-4)


def placed_batch(starts, places, values=None, n_worlds=1, velocities=None, **settings):
    """A batch of the classic task, its rovers facing +x, and its first observations."""
    layout = {"rover_positions": starts, "rover_headings": [0] * len(starts)}
    layout["poi_positions"] = places
    layout["poi_values"] = values or [1] * len(places)
    if velocities:
        layout["poi_velocities"] = velocities
    settings = {"n_rovers": len(starts), "n_pois": len(places), "team_size": 1} | settings
    batch = make_batch("rover_classic_v0", n_worlds, layout=layout, **settings)
    return batch, batch.reset(seed=0)[0]


def stay(batch):
    return batch.step(np.zeros((batch.n_worlds, len(batch.agents), 2)))
