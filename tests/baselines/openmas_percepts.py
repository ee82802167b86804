"""What the OpenMAS agents would be given in a batch that a test has set up."""

import numpy as np

from baselines.openmas.percepts import Moves, Percepts
from rover_envs.core.rng import seed_streams
from rover_envs.toolkit import pack


def choose(kernel, state, percepts, moves):
    """Let the roles or a walk write to `moves`."""
    kernel.run(percepts, pack(Moves(moves, *np.zeros((3, len(moves)), int))), state)


def percepts_of(batch, step=None, streams=None):
    shape, size = (batch.n_worlds, len(batch.agents)), batch.config.grid_size
    observations, rewards = (
        step[:2] if step else (np.zeros((*shape, 1), np.float32), np.zeros(shape))
    )
    running = np.ones(batch.n_worlds, bool)
    streams = seed_streams(99, batch.n_worlds) if streams is None else streams
    return pack(Percepts(observations, rewards, *batch.beliefs()[:2], running, streams, size))
