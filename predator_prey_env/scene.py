"""One moment of a world in plain arrays: what the predators believe."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs import confidence
from predator_prey_env.state import Worlds
from rover_envs.core.jit import Kernel


class Beliefs(NamedTuple):
    """What each predator believes of each animal, as (worlds, predators, animals, ...).

    The animals are the predators in order, and then the prey.
    """

    positions: np.ndarray
    """(x, y), or (−1, −1) where it has no live belief."""
    confidence: np.ndarray
    """Up to 1, and 0 where it has no live belief."""
    captured: np.ndarray
    """Whether it knows that this prey was captured."""


def _report_beliefs(
    first: int,
    stop: int,
    numbers: np.ndarray,
    worlds: Worlds,
    lifetime: int,
    out: tuple[np.ndarray, ...],
) -> int:
    positions, confidences, captured = out
    for row in range(np.uint64(first), np.uint64(stop)):
        world = np.uint64(numbers[row])
        step = worlds.episodes[world]["step"]
        for predator in range(worlds.beliefs.shape[1]):
            for number in range(worlds.beliefs.shape[2]):
                at, belief = (row, predator, number), worlds.beliefs[world, predator, number]
                captured_at = worlds.animals[world, number]["captured_at"]
                captured[at] = saw_capture = (captured_at > 0) & (belief["seen_at"] == captured_at)
                confidences[at] = sure = confidence(belief, step, lifetime) * (not saw_capture)
                positions[row, predator, number, 0] = (belief["x"] + 1) * (sure > 0) - 1
                positions[row, predator, number, 1] = (belief["y"] + 1) * (sure > 0) - 1
    return 0


REPORT_BELIEFS = Kernel(_report_beliefs)
