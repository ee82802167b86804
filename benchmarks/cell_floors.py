"""The floor of each kind of work in the matrix, in seconds per world."""

from typing import Any

import numpy as np
from numba import njit

from benchmarks.floor import PAIRS, floor_step
from benchmarks.interfaces import ONE_WORLD
from benchmarks.timing import seconds_per_call
from rover_envs.core.canvas import Canvas
from rover_envs.credit.games import MOST_FOR_EXACT

_BUDGET = 0.002


@njit
def _events(table: np.ndarray, count: int) -> None:
    for event in range(count):
        word = np.uint64(event) * np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        table[word >> np.uint64(56)] += word


def _event() -> float:
    """One random draw and one update of a table, with no branch."""
    table, count = np.zeros(256, np.uint64), 100_000
    return seconds_per_call(lambda: _events(table, count), budget=_BUDGET) / count


def _computing(batch: Any) -> float:
    if hasattr(batch.config, "n_pois"):
        n_rovers = len(batch.agents)
        return floor_step() * n_rovers * (n_rovers + batch.config.n_pois) / PAIRS
    metrics = batch.metrics()
    messages = metrics["messages_received"].sum() / max(metrics["steps"].sum(), 1)
    beliefs = np.count_nonzero(batch.beliefs().confidence) / batch.n_worlds
    return _event() * (batch.config.n_animals + messages + beliefs)


def _handing_back(batch: Any, interface: str) -> float:
    agents, n_worlds = batch.agents, batch.n_worlds
    observations = np.zeros((n_worlds, len(agents), *batch.observation_space.shape), np.float32)
    actions = dict.fromkeys(agents, batch.action_space.sample())
    info = dict.fromkeys(batch.info_types)

    def arrays() -> Any:
        return observations.copy(), [np.zeros((n_worlds, len(agents))) for _ in range(3)]

    def dicts() -> Any:
        np.array([actions[agent] for agent in agents])
        seen = dict(zip(agents, observations[0].copy(), strict=False))
        return seen, [dict.fromkeys(agents) for _ in range(3)], {a: info.copy() for a in agents}

    def arrays_and_infos() -> Any:
        return arrays(), [info.copy() for _ in range(n_worlds * len(agents))]

    forms = {**dict.fromkeys(ONE_WORLD, dicts), "TeamEnv": arrays, "SB3VecEnv": arrays_and_infos}
    return seconds_per_call(forms.get(interface, arrays), budget=_BUDGET) / n_worlds


def step_floor(batch: Any, interface: str = "make_batch") -> float:
    """What a step of this batch, once played, must compute, plus handing back its results.

    Rovers must sense every pair. Predator/prey has an event per animal, message and live belief.
    """
    return _computing(batch) + _handing_back(batch, interface)


def coalition_floor(episode: Any) -> float:
    """An event for each POI, and for each visit in the episode."""
    return _event() * (len(episode.poi_values) + _visits(episode).sum())


def shapley_floor(episode: Any, n_orders: int = 256) -> float:
    """For each POI, the same for each coalition of its visitors that must be scored."""
    visits = _visits(episode)
    players = np.count_nonzero(visits, axis=0)
    coalitions = np.where(players <= MOST_FOR_EXACT, 2.0**players, n_orders * (players + 1))
    return _event() * coalitions @ (1 + visits.sum(axis=0))


def _visits(episode: Any) -> np.ndarray:
    """How many each rover paid to each POI."""
    offsets = episode.rover_positions[1:, :, None] - episode.poi_positions
    return (np.linalg.norm(offsets, axis=3) < episode.config.observation_radius).sum(axis=0)


def state_floor(batch: Any) -> float:
    """Scaling numbers that are already in place."""
    state, scale = batch.state(), np.float32(0.5)
    return seconds_per_call(lambda: state * scale, budget=_BUDGET) / batch.n_worlds


def frame_floor(height: int, width: int) -> float:
    """An empty frame."""
    return seconds_per_call(lambda: Canvas(width, height).pixels(), budget=0.02)
