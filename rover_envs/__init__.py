"""PettingZoo environments for multi-agent credit assignment.

Each name is loaded when it is first used. Every id is a name too, as in PettingZoo:
`from rover_envs import rover_classic_v0` gives a module with `parallel_env()` and `env()`.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from rover_envs.api import ecosystem as _ecosystem
from rover_envs.api import registry as _registry

if TYPE_CHECKING:
    from predator_prey_env.batch import PredatorPreyBatch as PredatorPreyBatch
    from predator_prey_env.config import PredatorPreyConfig as PredatorPreyConfig
    from predator_prey_env.scene import Beliefs as Beliefs
    from rover_envs.api.aec_env import BatchAECEnv as BatchAECEnv
    from rover_envs.api.hunts import PredatorPreyId as PredatorPreyId
    from rover_envs.api.learning import RandomPlay as RandomPlay
    from rover_envs.api.learning import evaluate as evaluate
    from rover_envs.api.learning import learning_settings as learning_settings
    from rover_envs.api.learning import uniform_actions as uniform_actions
    from rover_envs.api.parallel_env import BatchParallelEnv as BatchParallelEnv
    from rover_envs.api.registry import list_envs as list_envs
    from rover_envs.api.registry import make_config as make_config
    from rover_envs.api.signatures import *  # noqa: F403  # the makers, `register`, the ids
    from rover_envs.api.team_env import TeamEnv as TeamEnv
    from rover_envs.api.vector_env import BatchVectorEnv as BatchVectorEnv
    from rover_envs.core.batch import Batch as Batch
    from rover_envs.core.batch import Info as Info
    from rover_envs.core.batch import Renderer as Renderer
    from rover_envs.core.batch import Step as Step
    from rover_envs.core.dynamics import Draws as Draws
    from rover_envs.core.policies import Act as Act
    from rover_envs.core.policies import BatchPolicy as BatchPolicy
    from rover_envs.core.policies import Policy as Policy
    from rover_envs.core.policies import play_out as play_out
    from rover_envs.core.policies import rollout as rollout
    from rover_envs.rovers.batch import RoverBatch as RoverBatch
    from rover_envs.rovers.config import RoverConfig as RoverConfig
    from rover_envs.rovers.dynamics import Movables as Movables
    from rover_envs.rovers.scene import Scene as Scene
    from rover_envs.rovers.scoring.counterfactuals import counterfactual as counterfactual
    from rover_envs.rovers.scoring.objectives import Objectives as Objectives
    from rover_envs.rovers.scoring.rules import Attendance as Attendance
    from rover_envs.rovers.scoring.rules import TeamRule as TeamRule
    from rover_envs.rovers.scoring.rules import Terms as Terms
    from rover_envs.rovers.tables import PoiType as PoiType
    from rover_envs.rovers.tables import RoverType as RoverType
    from rover_envs.rovers.tables import Tables as Tables
    from rover_envs.rovers.tasks import RoverId as RoverId
    from rover_envs.rovers.trajectories import Episode as Episode

__version__ = "0.2.0"

# The imports above, which only a type checker follows, also say where to load each name from.
_HOMES = {
    alias.name: node.module
    for node in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
    if alias.asname == alias.name
}
_HOMES |= {f"make_{kind}": "rover_envs.api.make" for kind in ("aec_env", "batch", "env", "vec")}
_HOMES["register"] = "rover_envs.api.registry"

if not TYPE_CHECKING:  # or else a type checker would accept any name at all
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(_HOMES[name]), name)
        if name in _ecosystem.ID_MODULES:
            return _ecosystem.ID_MODULES[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES, *_ecosystem.ID_MODULES})


_registry.for_each_id(_ecosystem.announce)
