"""The functions that take settings, as a type checker sees them.

Their keywords are taken from the config dataclasses, so a setting is declared there alone. An id
that is only known to be a `str` counts as a rover id, unless its settings say otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Literal, ParamSpec, Protocol, TypeAlias, TypeVar, overload

from numpy.typing import ArrayLike

import predator_prey_env
from predator_prey_env.batch import PredatorPreyBatch
from predator_prey_env.config import PredatorPreyConfig, RewardMode
from rover_envs import Episode, Movables, Objectives, Scene
from rover_envs.api.aec_env import BatchAECEnv
from rover_envs.api.display import RenderMode
from rover_envs.api.parallel_env import BatchParallelEnv
from rover_envs.api.vector_env import Autoreset, BatchVectorEnv
from rover_envs.core.rewards import Batched
from rover_envs.rovers.batch import RoverBatch
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.scoring.modes import Difference, RewardName
from rover_envs.rovers.tasks import RoverId

_PreyId: TypeAlias = Literal["predator_prey_v0"]

_Rover = ParamSpec("_Rover")
_Prey = ParamSpec("_Prey")
_RoverEnv_co = TypeVar("_RoverEnv_co", covariant=True)
_PreyEnv_co = TypeVar("_PreyEnv_co", covariant=True)

class _Maker(Protocol[_Rover, _Prey, _RoverEnv_co, _PreyEnv_co]):
    @overload
    def __call__(
        self, env_id: _PreyId, *args: _Prey.args, **settings: _Prey.kwargs
    ) -> _PreyEnv_co: ...
    @overload
    def __call__(
        self, env_id: RoverId | str, *args: _Rover.args, **settings: _Rover.kwargs
    ) -> _RoverEnv_co: ...
    @overload
    def __call__(self, env_id: str, *args: _Prey.args, **settings: _Prey.kwargs) -> _PreyEnv_co: ...

def _maker(
    rover_keywords: Callable[_Rover, object],
    prey_keywords: Callable[_Prey, object],
    rover_env: type[_RoverEnv_co],
    prey_env: type[_PreyEnv_co],
) -> _Maker[_Rover, _Prey, _RoverEnv_co, _PreyEnv_co]: ...

# A config does not import what it configures, so the arguments of a user's functions are named
# here. "module:name" is left out, or a type checker would let any misspelt reward pass.
_OwnReward: TypeAlias = Difference | Batched[Scene, Objectives] | Callable[[Episode], ArrayLike]

@dataclass(frozen=True, kw_only=True)
class _RoverKeywords(RoverConfig):
    dynamics: Callable[[Movables], object] | None = ...
    reward_mode: RewardName | _OwnReward = ...

@dataclass(frozen=True, kw_only=True)
class _PreyKeywords(PredatorPreyConfig):
    reward_mode: RewardMode | Batched[predator_prey_env.Scene, predator_prey_env.Objectives] = ...

@dataclass(frozen=True, kw_only=True)
class _Rendered:
    render_mode: RenderMode | None = ...

@dataclass(frozen=True)
class _Worlds:
    n_worlds: int = ...

@dataclass(frozen=True, kw_only=True)
class _Batched(_Worlds):
    n_threads: int = ...
    reuse_buffers: bool = ...

@dataclass(frozen=True, kw_only=True)
class _Vector(_Rendered, _Worlds):
    n_threads: int = ...
    autoreset_mode: Autoreset | Enum = ...

@dataclass(frozen=True)
class _RoverSingle(_Rendered, _RoverKeywords): ...

@dataclass(frozen=True)
class _PreySingle(_Rendered, _PreyKeywords): ...

@dataclass(frozen=True)
class _RoverBatched(_Batched, _RoverKeywords): ...

@dataclass(frozen=True)
class _PreyBatched(_Batched, _PreyKeywords): ...

@dataclass(frozen=True)
class _RoverVector(_Vector, _RoverKeywords): ...

@dataclass(frozen=True)
class _PreyVector(_Vector, _PreyKeywords): ...

make_env = _maker(
    _RoverSingle, _PreySingle, BatchParallelEnv[RoverConfig], BatchParallelEnv[PredatorPreyConfig]
)
make_aec_env = _maker(
    _RoverSingle, _PreySingle, BatchAECEnv[RoverConfig], BatchAECEnv[PredatorPreyConfig]
)
make_batch = _maker(_RoverBatched, _PreyBatched, RoverBatch, PredatorPreyBatch)
make_vec = _maker(
    _RoverVector, _PreyVector, BatchVectorEnv[RoverConfig], BatchVectorEnv[PredatorPreyConfig]
)

class _Register(Protocol[_Rover, _Prey]):
    @overload
    def __call__(
        self, env_id: str, base: RoverId | str, *args: _Rover.args, **settings: _Rover.kwargs
    ) -> None: ...
    @overload
    def __call__(
        self, env_id: str, base: str, *args: _Prey.args, **settings: _Prey.kwargs
    ) -> None: ...

def _register(
    rover_keywords: Callable[_Rover, object], prey_keywords: Callable[_Prey, object]
) -> _Register[_Rover, _Prey]: ...

register = _register(_RoverKeywords, _PreyKeywords)

class _IdModule(Protocol[_Rover, _RoverEnv_co]):
    def parallel_env(
        self, *args: _Rover.args, **settings: _Rover.kwargs
    ) -> BatchParallelEnv[_RoverEnv_co]: ...
    def env(self, *args: _Rover.args, **settings: _Rover.kwargs) -> BatchAECEnv[_RoverEnv_co]: ...
    def raw_env(
        self, *args: _Rover.args, **settings: _Rover.kwargs
    ) -> BatchAECEnv[_RoverEnv_co]: ...

def _id_module(
    keywords: Callable[_Rover, object], config: type[_RoverEnv_co]
) -> _IdModule[_Rover, _RoverEnv_co]: ...

_rover_module = _id_module(_RoverSingle, RoverConfig)
rover_classic_v0 = rover_required_v0 = rover_encouraged_v0 = rover_heterogeneous_v0 = _rover_module
rover_depleting_v0 = rover_hidden_v0 = rover_ordered_v0 = rover_timed_v0 = _rover_module
rover_moving_v0 = rover_typed_v0 = _rover_module
predator_prey_v0 = _id_module(_PreySingle, PredatorPreyConfig)
