"""Helpers that play any environment."""

from copy import deepcopy
from itertools import islice

import numpy as np

from rover_envs.api.learning import uniform_actions


def random_actions(batch, n_steps, seed=0):
    """Valid actions of shape (steps, worlds, agents, ...)."""
    return np.array(list(islice(uniform_actions(batch, seed), n_steps)))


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
