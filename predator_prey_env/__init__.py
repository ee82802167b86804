"""Grid predator/prey with range-limited messages.

`rover_envs.make_env("predator_prey_v1")` and its siblings make it. Here are the types that they
return, and the geometry of the torus for policies written by hand.
"""

from predator_prey_env.batch import PredatorPreyBatch
from predator_prey_env.config import ROLES, PredatorPreyConfig
from predator_prey_env.dynamics import AfterStep, BeforeStep
from predator_prey_env.grid import (
    CATCH,
    EAST,
    N_MOVES,
    NORTH,
    SOUTH,
    STAY,
    STEP_X,
    STEP_Y,
    WEST,
    distance,
    offset,
)
from predator_prey_env.observation_fields import ObservationLayout, observation_layout
from predator_prey_env.scene import Beliefs, Scene
from predator_prey_env.scoring.metrics import coordination_quality
from predator_prey_env.scoring.objectives import Objectives
from predator_prey_env.trajectories import Episode

__all__ = [
    "CATCH",
    "EAST",
    "NORTH",
    "N_MOVES",
    "ROLES",
    "SOUTH",
    "STAY",
    "STEP_X",
    "STEP_Y",
    "WEST",
    "AfterStep",
    "BeforeStep",
    "Beliefs",
    "Episode",
    "Objectives",
    "ObservationLayout",
    "PredatorPreyBatch",
    "PredatorPreyConfig",
    "Scene",
    "coordination_quality",
    "distance",
    "observation_layout",
    "offset",
]
