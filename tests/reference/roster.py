"""Who is there in an open team, in slow and plain Python. Only the draws are laid out alike."""

import math

import numpy as np


def split_mix_word(seed, number):
    word = (seed + number * 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def split_mix(seed, number):
    return (split_mix_word(seed, number) >> 11) / 2**53


def steps_of(config, key, world):
    steps = config.layout.get(key) if isinstance(config.layout, dict) else None
    return steps[world] if np.ndim(steps) == 2 else steps


def teams(config, n_agents, world, stream):
    """The set of those who are there at the reset, and then in each step.

    `stream` has the words of the world's generator before the reset.
    """
    key = split_mix_word(int(stream[2]), int(stream[0]))
    everyone = set(range(n_agents))
    least, greatest = config.team_range or (1, n_agents)
    join = steps_of(config, "join_steps", world) or [0] * n_agents
    leave = steps_of(config, "leave_steps", world) or [math.inf] * n_agents

    size = least + int(split_mix(key, n_agents) * (greatest - least + 1))
    team = set()
    for agent in range(n_agents):
        if split_mix(key, agent) * (n_agents - agent) < size - len(team):
            team.add(agent)
    team = team if config.team_range else everyone

    step = 0
    while True:
        yield {agent for agent in team if join[agent] <= step < leave[agent]}
        step += 1
        luck = [split_mix(key, step * 2**16 + agent) for agent in range(n_agents)]
        joining = {a for a in everyone - team if luck[a] < config.join_probability}
        leaving = {a for a in team if luck[a] < config.leave_probability}
        while len(team) + len(joining) - len(leaving) > greatest:
            joining.remove(max(joining, key=luck.__getitem__))
        while len(team) + len(joining) - len(leaving) < least:
            leaving.remove(max(leaving, key=luck.__getitem__))
        team = (team | joining) - leaving
