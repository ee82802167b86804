"""How each reward mode is paid: by the reward stage, or through a function that Python calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from rover_envs.core.rewards import Batched
from rover_envs.core.user_code import imported
from rover_envs.rovers.scoring import influence
from rover_envs.rovers.scoring.ledger import REMOVED
from rover_envs.rovers.scoring.modes import COPYING_MODES, Difference
from rover_envs.rovers.scoring.rewards import DIFFERENCE, LOCAL, SYSTEM, UNPAID
from rover_envs.rovers.scoring.state import copies_for_dpp
from rover_envs.rovers.tables import Tables


@dataclass
class Payment:
    objective: int
    every_step: bool
    adds_copies: bool = False
    copies: tuple[int, ...] = ()
    extra_divisor: int = 0
    # At most one of these is set.
    edit: Callable[..., Any] | None = None
    batched: Callable[..., Any] | None = None
    per_episode: Callable[..., Any] | None = None

    @classmethod
    def of(cls, tables: Tables) -> Self:
        config = tables.config
        mode = imported("reward_mode", config.reward_mode)
        each_step = config.reward_timing == "step"
        if isinstance(mode, Difference):
            return cls(DIFFERENCE, each_step, edit=mode.function)
        if isinstance(mode, Batched):
            return cls(UNPAID, each_step, batched=mode.function)
        if callable(mode):
            return cls(UNPAID, each_step, per_episode=mode)
        if mode in COPYING_MODES:
            copies = tuple(copies_for_dpp(tables).tolist())
            return cls(DIFFERENCE, each_step, True, copies, int(mode == "dpp_per_rover"))
        if mode == "standing_still":
            return cls(DIFFERENCE, each_step, edit=standing_still)
        if mode == "indirect":
            return cls(DIFFERENCE, each_step, edit=partial(influence.by_step, influence.of(tables)))
        if mode == "indirect_trajectory":  # who leads whom is known only at the end
            by_trajectory = partial(influence.by_trajectory, influence.of(tables))
            return cls(UNPAID, False, per_episode=by_trajectory)
        return cls({"system": SYSTEM, "local": LOCAL, "difference": DIFFERENCE}[mode], each_step)

    @property
    def is_own(self) -> bool:
        return self.objective == UNPAID

    @property
    def row(self) -> int:
        return REMOVED if self.edit is None else REMOVED + 1

    @property
    def divisors(self) -> np.ndarray:
        return np.array(self.copies, float) + self.extra_divisor


def standing_still(scene: Any) -> dict[str, np.ndarray]:
    return {"positions": scene.rover_starts}
