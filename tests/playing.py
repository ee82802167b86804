"""Helpers that play any environment."""

from copy import deepcopy

import numpy as np
from gymnasium.vector.utils import batch_space


def random_actions(batch, n_steps, seed=0):
    """Valid actions of shape (steps, worlds, agents, ...)."""
    space = deepcopy(batch.action_space)
    space = batch_space(space, n_steps * batch.n_worlds * len(batch.agents))
    space.seed(seed)
    return space.sample().reshape(n_steps, batch.n_worlds, -1, *batch.action_space.shape)


def vector_actions(vec, n_steps, seed=0):
    """Valid actions of shape (steps, slots, ...)."""
    space = deepcopy(vec.action_space)
    space.seed(seed)
    return np.array([space.sample() for _ in range(n_steps)])


def action_dict(env, seed=0):
    actions = {}
    for number, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(1000 * seed + number)
        actions[agent] = env.action_space(agent).sample()
    return actions


def play(env, n_steps=5):
    """Step with fixed actions; return all that the env gave, flattened."""
    numbers = []
    for step in range(n_steps):
        observations, rewards, *_ = env.step(action_dict(env, step))
        numbers += [*observations.values(), list(rewards.values()), env.state()]
    return np.concatenate(numbers)
