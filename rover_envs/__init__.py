"""PettingZoo environments for multi-agent credit assignment."""

from rover_envs.api.ecosystem import announce
from rover_envs.api.make import make_batch, make_env, make_vec
from rover_envs.api.registry import for_each_id, list_envs, make_config
from rover_envs.rovers.scoring.counterfactuals import counterfactual
from rover_envs.rovers.scoring.rules import TeamRule

__version__ = "0.1.0"
__all__ = [
    "TeamRule",
    "counterfactual",
    "list_envs",
    "make_batch",
    "make_config",
    "make_env",
    "make_vec",
]

for_each_id(announce)
