"""Coordination quality (Eq. 1.2–1.5), and the size of the messages."""

import numpy as np
from numpy.typing import ArrayLike

from predator_prey_env.config import PredatorPreyConfig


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


def bits_sent(config: PredatorPreyConfig, episodes: np.ndarray) -> np.ndarray:
    """What the messages of each episode held, with each field in the fewest whole bits."""
    n_intentions = config.n_prey + 1 if config.intention_filter else 1
    bits = episodes["sent"] * (_bits_for(config.message_size or 1) + _bits_for(n_intentions))
    if config.share_sightings:
        bits += episodes["sightings"] * _bits_for(config.grid_size**2)
        bits += episodes["prey_sightings"]  # whether each was captured
    return bits


def _bits_for(n_values: int) -> int:
    return (n_values - 1).bit_length()
