"""Adam (Kingma and Ba, 2015)."""

import math

import numpy as np

_BETA_1 = 0.9


class Adam:
    """Turns gradients into steps.

    Args:
        shape: That of the weights.
        beta_2: How much of the gradient's mean square is kept at each step.
        epsilon: Added to the root of that mean square.
    """

    def __init__(self, shape: tuple[int, ...], beta_2: float, epsilon: float) -> None:
        self._beta_2 = beta_2
        self._epsilon = epsilon
        self._momentum = np.zeros(shape, np.float32)
        self._second_moment = np.zeros(shape, np.float32)
        self._count = 0

    def step(self, gradient: np.ndarray, learning_rate: float | np.ndarray) -> np.ndarray:
        """What to add to the weights to climb `gradient`."""
        self._count += 1
        self._momentum += (1 - _BETA_1) * (gradient - self._momentum)
        self._second_moment += (1 - self._beta_2) * (gradient * gradient - self._second_moment)
        if self._count % 256 == 0:
            # The moments of a dead unit would become subnormal numbers, which are slow.
            for moment in (self._momentum, self._second_moment):
                moment[abs(moment) < 1e-20] = 0
        debias = math.sqrt(1 - self._beta_2**self._count) / (1 - _BETA_1**self._count)
        size = np.sqrt(self._second_moment) + self._epsilon
        return np.float32(learning_rate * debias) * self._momentum / size
