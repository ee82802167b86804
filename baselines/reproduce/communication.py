"""What is communication worth? A study for each domain; docs/communication.md has the results."""

import re
from operator import itemgetter

import numpy as np

from baselines.experiments.figures import Experiment, Measure, Points
from baselines.experiments.parallel import run_seeds
from baselines.experiments.sweep import Arrays, Cell
from baselines.reproduce.scrambling import channel_scores
from baselines.training.train import train
from rover_envs import make_batch

_CHANNELS = re.compile("_flagged_|^heading_|^signal_|_symbol_")


def channel_runs(cell: Cell, seeds: list[int]) -> Arrays:
    """Train a team per seed, and test it with `channel_scores`.

    Args:
        cell: A number of new `test_worlds`, and the arguments of `train`.
        seeds: One per run.

    Returns:
        Each run's mean share, by condition.
    """
    arguments = dict(cell)
    n_worlds = arguments.pop("test_worlds")
    runs = []
    for seed, team in zip(seeds, train(seeds=seeds, **arguments).teams, strict=True):
        env_id, settings = team.env_arguments()
        batch = make_batch(env_id, n_worlds, reuse_buffers=True, **settings)
        channel = [i for i, name in enumerate(batch.observation_names) if _CHANNELS.search(name)]
        runs.append(channel_scores(batch, run_seeds(seed, n_worlds), team, channel))
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}


_INTACT: dict[str, Measure] = {"intact": itemgetter("intact")}
_LOST: dict[str, Measure] = {
    "lost when scrambled": lambda arrays: arrays["intact"] - arrays["scrambled"],
    "lost when garbled": lambda arrays: arrays["intact"] - arrays["garbled"],
}

# With no fading and no relays, the range and the loss are just what the settings say.
_HUNT: Cell = {
    "env_id": "predator_prey_v0",
    "learner": "ppo",
    "episodes": 8000,
    "options": {"discount": 0.95, "steps_per_update": 16_384},
    "test_worlds": 256,
    "max_cycles": 100,
    "reward_mode": "local",
    "shaping_reward": 0.02,
    "collision_penalty": 0,
    "lossless": True,
    "ttl": 1,
    "memory_steps": 0,
    "share_sightings": False,
    "message_size": 4,
    "comm_range": 7,
    "loss_probability": 0,
}
_RADIOS: dict[str, Cell] = {
    "range 3": {"comm_range": 3},
    "range 7": {},
    "range 15": {"comm_range": 15},
    "7, loss 0.5": {"loss_probability": 0.5},
    "7, loss 0.9": {"loss_probability": 0.9},
}
_SYMBOLS: dict[str, Cell] = {"4 symbols": {}}
_MESSAGES = _SYMBOLS | {
    "sightings": {"share_sightings": True, "message_size": 0},
    # The radio carries nothing, so one cell serves every x.
    "nothing": {"message_size": 0, "comm_range": 7, "loss_probability": 0},
}
_PREY = "share of the prey"
_PREDATORS = [
    Points("Captured in 100 steps", _HUNT, _MESSAGES, "radio", _RADIOS, _PREY, _INTACT),
    Points("Lost with a false channel", _HUNT, _SYMBOLS, "radio", _RADIOS, _PREY, _LOST),
]

_SURVEY: Cell = {
    "learner": "es",
    "reward_mode": "difference",
    "episodes": 8000,
    "test_worlds": 200,
}
_TASKS: dict[str, Cell] = {
    task: {"env_id": f"rover_{task}_v0"}
    for task in ("required", "encouraged", "heterogeneous", "classic")
}
_LEVELS: dict[str, Cell] = {
    "flags": {"when_observed": "flag"},
    "headings": {"announce_headings": True},
    "signals": {"signal_size": 2},
}
_VALUE = "share of the available value"
_ROVERS = [
    Points("Earned", _SURVEY, _LEVELS | {"none": {}}, "task", _TASKS, _VALUE, _INTACT),
    Points("Lost with a false channel", _SURVEY, _LEVELS, "task", _TASKS, _VALUE, _LOST),
]

STUDIES = {
    "pursuit-symbols": Experiment(channel_runs, _PREDATORS, runs=6, batch_size=1),
    "rover-information": Experiment(channel_runs, _ROVERS, runs=8),
}
