"""The functions that take settings, as a type checker sees them.

Their keywords are taken from the config dataclasses, so a setting is declared there alone. An id
that is only known to be a `str` counts as a rover id, unless its settings say otherwise.
"""

from collections.abc import Callable, Mapping
from dataclasses import field
from enum import Enum
from typing import Generic, ParamSpec, TypeAlias, TypeVar, dataclass_transform, overload

from numpy.typing import ArrayLike

import predator_prey_env
from predator_prey_env.config import PredatorPreyConfig, RewardMode
from rover_envs.api.adapter import ConfigT
from rover_envs.api.aec_env import BatchAECEnv
from rover_envs.api.display import RenderMode
from rover_envs.api.hunts import PredatorPreyId
from rover_envs.api.parallel_env import BatchParallelEnv
from rover_envs.api.vector_env import Autoreset, BatchVectorEnv
from rover_envs.core.rewards import Batched
from rover_envs.rovers.batch import RoverBatch
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.dynamics import Movables
from rover_envs.rovers.scene import Scene
from rover_envs.rovers.scoring.modes import Difference, RewardName
from rover_envs.rovers.scoring.objectives import Objectives
from rover_envs.rovers.tasks import RoverId
from rover_envs.rovers.trajectories import Episode

_Rover = ParamSpec("_Rover")
_Prey = ParamSpec("_Prey")
_RoverEnv = TypeVar("_RoverEnv")
_PreyEnv = TypeVar("_PreyEnv")

class _Maker(Generic[_Rover, _Prey, _RoverEnv, _PreyEnv]):
    def __init__(
        self,
        rover_keywords: Callable[_Rover, object],
        prey_keywords: Callable[_Prey, object],
        rover_env: type[_RoverEnv],
        prey_env: type[_PreyEnv],
    ) -> None: ...
    @overload
    def __call__(
        self, env_id: PredatorPreyId, *args: _Prey.args, **settings: _Prey.kwargs
    ) -> _PreyEnv: ...
    @overload
    def __call__(
        self, env_id: RoverId | str, *args: _Rover.args, **settings: _Rover.kwargs
    ) -> _RoverEnv: ...
    @overload
    def __call__(self, env_id: str, *args: _Prey.args, **settings: _Prey.kwargs) -> _PreyEnv: ...

# A config does not import what it configures, so the arguments of a user's functions are named
# here. "module:name" is left out, or a type checker would let any misspelt reward pass.
_OwnReward: TypeAlias = Difference | Batched[Scene, Objectives] | Callable[[Episode], ArrayLike]

@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
class _Keywords:
    """A subclass takes its fields, and those of its bases, as keywords."""

class _RoverKeywords(_Keywords, RoverConfig):
    dynamics: Callable[[Movables], object] | None = ...
    features: Mapping[str, Callable[[Scene], ArrayLike]] | None = ...
    reward_mode: RewardName | _OwnReward = ...

class _PreyKeywords(_Keywords, PredatorPreyConfig):
    prey_policy: Callable[[predator_prey_env.BeforeStep], ArrayLike] | None = ...
    dynamics: Callable[[predator_prey_env.AfterStep], object] | None = ...
    features: Mapping[str, Callable[[predator_prey_env.Scene], ArrayLike]] | None = ...
    reward_mode: RewardMode | Batched[predator_prey_env.Scene, predator_prey_env.Objectives] = ...

class _Rendered(_Keywords):
    render_mode: RenderMode | None = ...

class _Worlds(_Keywords):
    n_worlds: int = field(default=1, kw_only=False)
    n_threads: int = ...

class _Batched(_Worlds):
    reuse_buffers: bool = ...

class _Vector(_Rendered, _Worlds):
    autoreset_mode: Autoreset | Enum = ...

class _RoverSingle(_Rendered, _RoverKeywords): ...
class _PreySingle(_Rendered, _PreyKeywords): ...
class _RoverBatched(_Batched, _RoverKeywords): ...
class _PreyBatched(_Batched, _PreyKeywords): ...
class _RoverVector(_Vector, _RoverKeywords): ...
class _PreyVector(_Vector, _PreyKeywords): ...

make_env = _Maker(
    _RoverSingle, _PreySingle, BatchParallelEnv[RoverConfig], BatchParallelEnv[PredatorPreyConfig]
)
make_aec_env = _Maker(
    _RoverSingle, _PreySingle, BatchAECEnv[RoverConfig], BatchAECEnv[PredatorPreyConfig]
)
make_batch = _Maker(_RoverBatched, _PreyBatched, RoverBatch, predator_prey_env.PredatorPreyBatch)
make_vec = _Maker(
    _RoverVector, _PreyVector, BatchVectorEnv[RoverConfig], BatchVectorEnv[PredatorPreyConfig]
)

class _Register(Generic[_Rover, _Prey]):
    def __init__(self, rover: Callable[_Rover, object], prey: Callable[_Prey, object]) -> None: ...
    @overload
    def __call__(
        self, env_id: str, base: RoverId | str, *args: _Rover.args, **settings: _Rover.kwargs
    ) -> None: ...
    @overload
    def __call__(
        self, env_id: str, base: str, *args: _Prey.args, **settings: _Prey.kwargs
    ) -> None: ...

register = _Register(_RoverKeywords, _PreyKeywords)

class _IdModule(Generic[_Rover, ConfigT]):
    parallel_env: Callable[_Rover, BatchParallelEnv[ConfigT]]
    env: Callable[_Rover, BatchAECEnv[ConfigT]]
    raw_env: Callable[_Rover, BatchAECEnv[ConfigT]]
    def __init__(self, keywords: Callable[_Rover, object], config: type[ConfigT]) -> None: ...

_rover_module = _IdModule(_RoverSingle, RoverConfig)
rover_classic_v0 = rover_required_v0 = rover_encouraged_v0 = rover_heterogeneous_v0 = _rover_module
rover_depleting_v0 = rover_hidden_v0 = rover_ordered_v0 = rover_timed_v0 = _rover_module
rover_moving_v0 = rover_typed_v0 = _rover_module
_prey_module = _IdModule(_PreySingle, PredatorPreyConfig)
predator_prey_v0 = predator_prey_v1 = stag_hunt_v0 = find_prey_v0 = wolfpack_v0 = _prey_module
