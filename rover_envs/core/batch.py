"""What a simulator of many worlds offers, and the bookkeeping that both domains share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from gymnasium import spaces

from rover_envs.core.memory import ArraySpec
from rover_envs.core.rng import Seed, seed_streams
from rover_envs.core.threads import MAX_THREADS
from rover_envs.core.validation import flag, unknown, whole_number

MAX_WORLDS = 2**22

Info: TypeAlias = dict[str, np.ndarray]
# What kernels fill: the arrays of a `Step`, with those of its info last.
Outputs: TypeAlias = tuple[np.ndarray, ...]


class Step(NamedTuple):
    """Arrays of shape (worlds, agents, ...), and an `info` of arrays of shape (worlds,)."""

    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    info: Info


class Renderer(Protocol):
    """Draws one world. It holds only plain data, so that its env can be pickled."""

    def record(self) -> None:
        """Note what a later picture needs; called after each reset and step."""

    def draw(self) -> np.ndarray:
        """The world as it is now, as (height, width, 3) bytes."""


class Batch(ABC):
    """Steps `n_worlds` worlds in one call, arrays in and out. The spaces are those of one agent.

    With `reuse_buffers`, each `reset` and `step` overwrites the arrays that the last one returned.
    """

    info_types: ClassVar[dict[str, type]]
    agents: tuple[str, ...]
    observation_space: spaces.Box  # float32
    action_space: spaces.Space[Any]
    state_space: spaces.Box

    def __init__(
        self, config: Any, n_worlds: int = 1, n_threads: int = 1, reuse_buffers: bool = False
    ) -> None:
        self.config = config
        self.n_worlds = whole_number("n_worlds", n_worlds, 1, MAX_WORLDS)
        self.n_threads = min(whole_number("n_threads", n_threads, 1, MAX_THREADS), self.n_worlds)
        self._reuse_buffers = flag("reuse_buffers", reuse_buffers)
        self._buffers: tuple[Outputs, Step] | None = None
        # Made at the first reset, so that copies of an unseeded env differ.
        self._streams: np.ndarray | None = None
        self._n_running = 0
        self._all_worlds = np.ones(self.n_worlds, np.bool_)

    @property
    def max_cycles(self) -> int:
        """The longest episode. A new value applies to each world from its next reset."""
        return self.config.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self.config = replace(self.config, max_cycles=value)

    @property
    def n_running(self) -> int:
        """How many worlds are in an episode that has not ended."""
        return self._n_running

    def reset(
        self, seed: Seed = None, options: Mapping[str, Any] | None = None, worlds: Any = None
    ) -> tuple[np.ndarray, Info]:
        """Start an episode in every world, or in those that the boolean mask `worlds` selects.

        `seed` is one number for the batch, or one per world. The observations and info cover all
        worlds either way.
        """
        selected = self._selection(worlds)
        layout = self._checked_layout(_layout_in(options))
        reseeded = seed is not None or self._streams is None
        if reseeded:
            streams = seed_streams(seed, self.n_worlds)
            if self._streams is not None:
                streams[~selected] = self._streams[~selected]
            self._streams = streams
        out, step = self._buffers or self._new_buffers()
        self._n_running = self._reset(selected, reseeded, layout, out)
        return step.observations, step.info

    def step(self, actions: Any) -> Step:
        """Advance every running world. One that has ended stays as it is, with zero reward."""
        if not self._n_running:
            self._require_reset("step")
            raise RuntimeError("step() was called after the episode ended: call reset() first")
        checked = self._checked_actions(actions)
        out, step = self._buffers or self._new_buffers()
        self._n_running = self._step(checked, out)
        return step

    def _require_reset(self, method: str) -> None:
        if self._streams is None:
            raise RuntimeError(f"{method}() was called before reset()")

    def _selection(self, worlds: Any) -> np.ndarray:
        if worlds is None:
            return self._all_worlds
        mask = np.asarray(worlds).copy()
        if mask.dtype != np.bool_ or mask.shape != (self.n_worlds,):
            raise ValueError(
                f"worlds must be a boolean mask of shape ({self.n_worlds},), "
                f"not {mask.dtype} of shape {mask.shape}"
            )
        if self._streams is None and not mask.all():
            raise RuntimeError("the first reset() must cover all worlds")
        return mask

    @cached_property
    def _output_specs(self) -> list[ArraySpec]:
        per_agent = self.n_worlds, len(self.agents)
        forms: list[ArraySpec] = [(per_agent + self.observation_space.shape, np.float32)]
        forms += [(per_agent, kind) for kind in (np.float64, np.bool_, np.bool_)]
        forms += [((self.n_worlds,), kind) for kind in self.info_types.values()]
        return [(shape, np.dtype(kind)) for shape, kind in forms]

    def _new_buffers(self) -> tuple[Outputs, Step]:
        out = (*starmap(np.empty, self._output_specs),)
        info = dict(zip(self.info_types, out[4:]))  # noqa: B905  # a keyword doubles its cost
        buffers = out, Step(out[0], out[1], out[2], out[3], info)
        if self._reuse_buffers:
            self._buffers = buffers
        return buffers

    @abstractmethod
    def _checked_layout(self, layout: Any) -> Any:
        """The user's layout (a dict, often empty) as `_reset` takes it. Changes no world."""

    @abstractmethod
    def _checked_actions(self, actions: Any) -> np.ndarray:
        """The user's actions as `_step` takes them. Changes no world."""

    @abstractmethod
    def _reset(self, selected: np.ndarray, reseeded: bool, layout: Any, out: Outputs) -> int:
        """Restart the selected worlds, fill all observations and info; return how many run."""

    @abstractmethod
    def _step(self, actions: np.ndarray, out: Outputs) -> int:
        """Advance the running worlds and fill all of `out`; return how many still run."""

    @abstractmethod
    def state(self) -> np.ndarray:
        """The global state of each world, for centralised critics."""

    @abstractmethod
    def metrics(self) -> Info:
        """Measures of each world's episode so far."""

    @abstractmethod
    def renderer(self, world: int = 0) -> Renderer:
        """Something that draws one world."""


def one_world(record: Any, world: int) -> Any:
    """One world's part of a named tuple whose fields have a leading axis of worlds."""
    return record._make(field[world] for field in record)


def _layout_in(options: Mapping[str, Any] | None) -> Any:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict, not {type(options).__name__}")
    for key in options:
        if key != "layout":  # not an error, because PettingZoo's own tests pass a made-up option
            warnings.warn(f"ignored: {unknown('reset option', key, ['layout'])}", stacklevel=3)
    layout = options.get("layout")
    return {} if layout is None else layout
