"""What the OpenMAS agents would be given in a batch that a test has set up."""

import numpy as np

from baselines.openmas.senses import Senses
from rover_envs.core.rng import seed_streams


def senses_of(batch, step=None):
    shape, size = (batch.n_worlds, len(batch.agents)), batch.config.grid_size
    observations, rewards = (
        step[:2] if step else (np.zeros((*shape, 1), np.float32), np.zeros(shape))
    )
    running, dice = np.ones(batch.n_worlds, bool), seed_streams(99, batch.n_worlds)
    short_way = (np.arange(size) + size // 2) % size - size // 2
    return Senses(observations, rewards, *batch.beliefs()[:2], running, dice, short_way)
