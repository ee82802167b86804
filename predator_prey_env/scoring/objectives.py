"""What each reward mode has paid in an episode so far."""

from typing import NamedTuple

import numpy as np


class Objectives(NamedTuple):
    """The sums of each mode's rewards, without shaping. A batch adds a leading axis of worlds."""

    system: np.ndarray
    """G: what the captures paid, less all of the team's penalties and costs."""
    local: np.ndarray
    """Per predator: its share of each of its captures, less its own penalties and costs."""
    difference: np.ndarray
    """Per predator: summed over the steps, what G gained, less what it would have without it."""
    available: np.ndarray
    """The most that `team_score` can be. Under the paper's rules, it is the number of prey."""
