"""Helpers that set up rover worlds by hand and read them back."""

import numpy as np

from rover_envs import make_env
from tests.reference import rovers as reference

RULES = {
    "rover_required_v0": reference.required,
    "rover_encouraged_v0": reference.encouraged,
    "rover_heterogeneous_v0": reference.heterogeneous,
    "rover_classic_v0": reference.required,
}
FAR = (200, 200)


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


def as_plain(episode):
    """The paths, types and POIs of an episode, as the reference takes them."""
    positions = episode.rover_positions[1:].swapaxes(0, 1).tolist()
    paths = [
        [point if active else None for point, active in zip(path, flags, strict=True)]
        for path, flags in zip(positions, episode.rover_active[1:].T, strict=True)
    ]
    pois = list(zip(episode.poi_positions.tolist(), episode.poi_values.tolist(), strict=True))
    return paths, episode.rover_types.tolist(), pois
