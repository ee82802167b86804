"""A user's own reward, for trainers to import by name."""

import numpy as np

from rover_envs import credit

one_a_step = credit.Batched(
    lambda scene, objectives: np.ones_like(objectives.local) * scene.step[:, None]
)
