"""Coordination quality (Eq. 1.2–1.5)."""

import numpy as np
from numpy.typing import ArrayLike


def coordination_quality(
    captured_share: ArrayLike,
    messages_received: ArrayLike,
    collisions: ArrayLike,
    n_predators: ArrayLike,
) -> np.ndarray:
    """The harmonic mean of the goals achieved, the thrift in messages and the lack of collisions.

    Args:
        captured_share: The share of the prey captured in each episode.
        messages_received: Its receptions. With none, the logarithm counts as 0.
        collisions: Its collisions.
        n_predators: The size of the team, or of each episode's.

    Returns:
        A number from 0 to 1 for each episode.
    """
    g = np.asarray(captured_share, np.float64)
    n = np.asarray(n_predators)
    r = n / (np.log2(np.maximum(messages_received, 1)) + n)
    c = n / (np.asarray(collisions) + n)
    return 3 * g * r * c / (g * r + r * c + c * g)
