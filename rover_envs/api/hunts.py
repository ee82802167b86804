"""The predator/prey ids. Each is only its settings, so listing them does not import the domain."""

from typing import Literal, TypeAlias

PredatorPreyId: TypeAlias = Literal[
    "predator_prey_v0", "predator_prey_v1", "stag_hunt_v0", "find_prey_v0", "wolfpack_v0"
]

# An id sets what a learner would otherwise prefer, so that it stays its original's task.
_STANDARD = {
    "walls": True,
    "comm_range": 0,
    "collision_penalty": 0,
    "shaping_reward": 0,
    "memory_steps": 0,
}

HUNTS: dict[PredatorPreyId, dict[str, object]] = {
    "predator_prey_v0": {},
    "predator_prey_v1": {"max_cycles": 100, "collision_penalty": 0.0025},
    "stag_hunt_v0": {
        **_STANDARD,
        "grid_size": 10,
        "n_predators": 8,
        "n_prey": 8,
        "max_cycles": 200,
        "prey_move_probability": 1,
        "moves": "sequential",
        "capture": "catch",
        "catchers_needed": 2,
        "catchers_after": "leave",
        "capture_reward": 10,
        "lone_penalty": 2,
        "observation": "cells",
        "belief_lifetime": 1,
        "extras": ("action_mask",),
    },
    "find_prey_v0": {
        **_STANDARD,
        "grid_size": 10,
        "n_predators": 5,
        "n_prey": 1,
        "max_cycles": 40,
        "prey_move_probability": 0,
        "moves": "unhindered",
        "capture": "arrive",
        "catchers_after": "freeze",
        "capture_reward": 0,
        "step_cost": 0.05,
        "reward_mode": "local",
        "perception_range": 1,
        "observation": "features+cells",
        "observed_prey": None,
        "observed_predators": 0,
        "belief_lifetime": 1,  # so that without a radio, its slot adds nothing to its cells
    },
    "wolfpack_v0": {
        **_STANDARD,
        "grid_size": 10,
        "n_predators": 5,
        "n_prey": 2,
        "max_cycles": 200,
        "prey_strategy": "greedy",
        "prey_move_probability": 0.9,
        "moves": "swapping",
        "catchers_needed": 2,
        "prey_respawn": True,
        "team_range": (2, 3),
        "join_probability": 0.05,
        "leave_probability": 0.05,
        "turnover": "waves",
        "min_stay": 25,
        "capture_reward": 2,
        "pack_exponent": 2,
        "lone_penalty": 0.5,
        "shaping_reward": 0.01,
        "reward_mode": "local",
        "perception_range": 9,
        "observation": "whole",
    },
}
