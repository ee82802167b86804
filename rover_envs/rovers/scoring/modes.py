"""The reward modes that a user can name or build."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from rover_envs.core.rewards import FunctionReward

if TYPE_CHECKING:
    from rover_envs.rovers.scene import Scene

RewardName = Literal[
    "system",
    "local",
    "difference",
    "dpp",
    "dpp_per_rover",
    "standing_still",
    "indirect",
    "indirect_trajectory",
]
COPYING_MODES = "dpp", "dpp_per_rover"
EDITING_MODES = "standing_still", "indirect"  # each is a `Difference`


@dataclass(frozen=True)
class Difference(FunctionReward):
    """A reward mode in which rover i earns G, less G in a counterfactual of its own.

    Args:
        function: Called once a step for the whole batch, after the move, with the scene. It returns
            a dict that says how this step differs in each rover's counterfactual. Any key may be
            left out, and so may an array's leading axes.

            - `positions`, (worlds, rovers, 2): rover i is here instead.
            - `absent`, (worlds, rovers, rovers) bool: where `[w, i, j]`, rover j is missing.
            - `pois`, (worlds, rovers, POIs) bool: the change holds only at these POIs.
    """

    function: "Callable[[Scene], Mapping[str, ArrayLike]]"
