"""What each reward mode has paid in an episode so far."""

from typing import NamedTuple

import numpy as np


class Objectives(NamedTuple):
    """The sums of each mode's rewards, without shaping. A batch adds a leading axis of worlds."""

    system: np.ndarray
    """G: the captures, less the cost of the team's collisions and messages."""
    local: np.ndarray
    """Per predator: a quarter for each of its captures, less its own costs."""
    difference: np.ndarray
    """Per predator: summed over the steps, what G gained, less what it would have without it."""
    available: np.ndarray
    """The most that G can be: the number of prey."""
