"""Agents that come and go, in plain steps of their own task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.figures import Figure, for_goal
from benchmarks.goals import Goal
from benchmarks.stepping import N_WORLDS, against
from benchmarks.timing import one_core
from rover_envs import make_batch

IDS = "rover_classic_v0", "rover_required_v0", "predator_prey_v0"


def _cases(n_agents: int, n_steps: int) -> dict[str, dict[str, Any]]:
    """In each, most agents are there for most of the time, so that their work is not saved."""
    early, late = np.random.default_rng(0).integers(n_steps // 8, size=(2, N_WORLDS, n_agents))
    return {
        "a schedule": {"layout": {"join_steps": early, "leave_steps": n_steps - late}},
        "a size per world": {"team_range": (n_agents - 2, n_agents)},
        "chance": {"join_probability": 0.3, "leave_probability": 0.05},
    }


def figures() -> Iterator[Figure]:
    with one_core():
        for env_id in IDS:
            plain = make_batch(env_id, N_WORLDS)
            for name, settings in _cases(len(plain.agents), min(plain.max_cycles, 60)).items():
                batch = make_batch(env_id, N_WORLDS, **settings)
                yield for_goal(Goal.OPEN_TEAM, f"{env_id}, {name}", against(batch, plain), "×")
