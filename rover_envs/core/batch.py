"""What a simulator of many worlds offers, and the bookkeeping that both domains share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from rover_envs.core import roster, snapshots
from rover_envs.core.config import Config
from rover_envs.core.copying import Parcel, unwrap, wrap
from rover_envs.core.extras import WRITE_ACTION_MASK, choice_counts, extra_specs, space_of
from rover_envs.core.features import FeatureWriter
from rover_envs.core.memory import ArraySpec, require_room
from rover_envs.core.recording import Recorder
from rover_envs.core.rng import Seed, seed_streams
from rover_envs.core.state import State
from rover_envs.core.threads import MAX_THREADS
from rover_envs.core.validation import boolean_mask, flag, unknown, whole_number
from rover_envs.core.variables import Variables, VariableTable

MAX_WORLDS = 2**22

Info: TypeAlias = dict[str, np.ndarray]
"""Arrays by name, each with an entry per world."""

# What kernels fill: a domain's named tuple of the arrays of a `Step`, with those of its info last.
Outputs: TypeAlias = Any
Record = TypeVar("Record", bound=tuple[Any, ...])
_OVERLAP = "this env is in the middle of a step or a reset: give each thread an env of its own"
_PETTINGZOOS_MADE_UP_OPTION = "options"  # its API test passes this, and expects no error


class Step(NamedTuple):
    """What a batch's `step` returns.

    Attributes:
        observations: (worlds, agents, features), float32.
        rewards: (worlds, agents), float64; with `vector_rewards`, (worlds, agents, POI types).
        terminated: (worlds, agents): the episode has reached its end.
        truncated: (worlds, agents): a time limit has cut it short.
        info: The team's score so far, as arrays of shape (worlds,); and any `extras`, as
            (worlds, agents, ...).
    """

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

    Args:
        config: The settings.
        n_worlds: How many worlds one call steps.
        n_threads: How many threads share them.
        reuse_buffers: Whether each `reset` and `step` overwrites the arrays that the last returned.

    Attributes:
        config: The settings.
        n_worlds: How many worlds one call steps.
        n_threads: How many threads share them.
        agents: The agents' names, in the order of the arrays.
        observation_space: One agent's observations.
        action_space: One agent's actions.
        reward_space: With `vector_rewards`, one agent's rewards; otherwise None.
        info_types: The dtype of each of the team's entries in an info, by name.
    """

    info_types: ClassVar[dict[str, type]]
    output_type: ClassVar[type[tuple[Any, ...]]] = tuple
    scene_type: ClassVar[type[tuple[Any, ...]]] = tuple
    agents: tuple[str, ...]
    observation_space: spaces.Box  # float32
    action_space: spaces.Space
    reward_space: spaces.Box | None = None  # where a reward is a vector
    _state: State[Any]  # all that changes. Among its arrays are `streams` and `variables`.
    _variables = VariableTable(None, 0, 0)
    _features: FeatureWriter | None = None
    _link: object  # what `_relink` makes. It holds addresses, so a copy makes its own.

    def __init__(
        self, config: Config, n_worlds: int = 1, n_threads: int = 1, reuse_buffers: bool = False
    ) -> None:
        self.config = config
        self.n_worlds = whole_number("n_worlds", n_worlds, 1, MAX_WORLDS)
        self.n_threads = min(whole_number("n_threads", n_threads, 1, MAX_THREADS), self.n_worlds)
        self._reuse_buffers = flag("reuse_buffers", reuse_buffers)
        self._buffers: tuple[Outputs, Step] | None = None
        self._seeded = False  # until the first reset, so that copies of an unseeded env differ
        self._before_move: np.ndarray | None = None  # while the present step can be undone
        self._recorder: Recorder | None = None
        self._mark: tuple[int, int] | None = None  # of the settings, made when it is first needed
        self._n_running = 0
        self._interrupted = self._in_call = False
        self._all_worlds = np.ones(self.n_worlds, np.bool_)
        self._set_up()
        self._set_up_extras()
        self._schedule = self._narrowed(roster.NO_SCHEDULE, config.layout)
        self._relink()

    def __getstate__(self) -> Parcel | dict[str, Any]:
        return wrap(vars(self) | {"_link": None, "_buffers": None, "_in_call": False}, Batch)

    def __setstate__(self, parcel: Parcel | dict[str, Any]) -> None:
        vars(self).update(unwrap(parcel))
        self._all_worlds = self._all_worlds.copy()  # unpickled, it can be read-only
        self._relink()

    def __copy__(self) -> Self:
        return deepcopy(self)  # two batches cannot share their worlds

    # Made at first use, since Gymnasium can take longer over it than all the rest of an env takes.
    @property
    @abstractmethod
    def state_space(self) -> spaces.Box:
        """One world's `state()`."""

    @property
    @abstractmethod
    def observation_names(self) -> tuple[str, ...]:
        """What each entry of an observation is."""

    @property
    @abstractmethod
    def entity_kinds(self) -> tuple[str, ...]:
        """What each number in the last column of `entities` stands for."""

    @cached_property
    def extra_spaces(self) -> dict[str, spaces.Box]:
        """One agent's part of each array that the setting `extras` asks for."""
        return {name: space_of(spec) for name, spec in self._extra_specs.items()}

    def extras(self) -> Info:
        """The extras of the latest reset, step or restore, for a policy that has the batch.

        Returns:
            The same arrays as in that call's info, by name.
        """
        self._require_reset("extras")
        return dict(self._extras)

    @property
    def max_cycles(self) -> int:
        """The longest episode. A new value applies to each world from its next reset."""
        return self.config.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        config = replace(self.config, max_cycles=value)  # type: ignore[type-var]
        if self._recorder is not None:
            self._recorder.make_room(config.max_cycles)
        self._make_room(config.max_cycles)
        self.config = config
        self._mark = None

    @property
    def n_running(self) -> int:
        """How many worlds are in an episode that has not ended."""
        return self._n_running

    def reset(
        self,
        seed: Seed = None,
        options: Mapping[str, object] | None = None,
        worlds: ArrayLike | None = None,
    ) -> tuple[np.ndarray, Info]:
        """Start an episode.

        Args:
            seed: One number for the batch, or one per world.
            options: May hold a `layout` for this episode alone.
            worlds: A boolean mask of the worlds to restart; by default all.

        Returns:
            The observations and the info, which cover all worlds either way.
        """
        selected = self._selection(worlds)
        given = _layout_in(options)
        layout = self._checked_layout(given)
        schedule = self._narrowed(self._schedule, given) if given else self._schedule
        reseeded = seed is not None or not self._seeded
        streams = seed_streams(seed, self.n_worlds) if reseeded else None
        out, step = self._buffers or self._new_buffers()
        if self._in_call:
            raise RuntimeError(_OVERLAP)
        self._in_call = self._interrupted = True
        try:
            if streams is not None:
                np.copyto(self._state.arrays.streams, streams, where=selected[:, None])
                self._seeded = True
            if schedule is not self._schedule:
                self._open_team()
            self._state.clear(None if worlds is None else selected)
            if self._variables.size:
                self._variables.reset(self._state.arrays.variables, selected)
            if self._state.sizes["open"]:
                self._start_roster(selected, schedule)
            self._n_running = self._reset(selected, reseeded, layout, out)
            self._add_extras_and_features(step)
            self._interrupted = False
        finally:
            self._in_call = False
        return step.observations, step.info

    def step(self, actions: ArrayLike) -> Step:
        """Advance every running world. One that has ended stays as it is, with zero reward.

        Args:
            actions: (worlds, agents, ...), each in `action_space`.

        Returns:
            The observations, rewards, terminated, truncated and info.
        """
        if self._interrupted or not self._n_running:
            self._require_reset("step")
            raise RuntimeError("step() was called after the episode ended: call reset() first")
        if self._in_call:
            raise RuntimeError(_OVERLAP)
        checked = None
        self._in_call = True
        try:
            out, step = self._buffers or self._new_buffers()
            checked = self._checked_actions(actions)
            self._n_running = self._step(checked, out)
            self._add_extras_and_features(step)
        except BaseException:
            if checked is not None:
                self._interrupted = True
                self._undo_move()
            raise
        finally:
            self._in_call = False
        return step

    def snapshot(self, worlds: ArrayLike | None = None) -> np.ndarray:
        """All that decides each world's future, for `restore`. It is no format to store.

        Args:
            worlds: A boolean mask of the worlds to take; by default all.

        Returns:
            A new array with a row for each of them.
        """
        if self._in_call:
            raise RuntimeError(_OVERLAP)
        self._require_reset("snapshot")
        return snapshots.save(self._states(), self._header(), self._selection(worlds).nonzero()[0])

    def restore(
        self, snapshot: ArrayLike, worlds: ArrayLike | None = None, seed: Seed = None
    ) -> tuple[np.ndarray, Info]:
        """Go on from a snapshot that any batch with the same settings made.

        A row that is damaged, or was made under other settings, is refused and changes nothing.

        Args:
            snapshot: A row for each world to restore, or a single row for all of them.
            worlds: A boolean mask of the worlds to restore; by default all.
            seed: As in `reset`. It gives the restored worlds new luck from here on.

        Returns:
            The observations and the info, which cover all worlds either way.
        """
        step = self._restored(snapshot, worlds, seed)
        return step.observations, step.info

    def _restored(self, snapshot: ArrayLike, worlds: ArrayLike | None, seed: Seed) -> Step:
        """As `restore`, for an adapter that must also know which worlds have ended."""
        numbers = self._selection(worlds).nonzero()[0]
        rows, room = snapshots.checked(snapshot, len(numbers), self._header())
        streams = None if seed is None else seed_streams(seed, self.n_worlds)[numbers]
        out, step = self._buffers or self._new_buffers()
        if self._in_call:
            raise RuntimeError(_OVERLAP)
        self._in_call = True
        try:
            if len(rows):
                rows = self._fitted(rows, room)
            self._interrupted = True
            snapshots.load(self._states(), self._header(), numbers, rows)
            if streams is not None:
                self._reseed(numbers, streams)
            self._seeded = True
            self._n_running = self._observe(out)
            self._add_extras_and_features(step)
            self._interrupted = False
        finally:
            self._in_call = False
        return step

    def _resume(self, snapshot: np.ndarray, streams: np.ndarray, reseeded: np.ndarray) -> None:
        """Restore all worlds and reseed those of a mask, for a step: nothing is observed."""
        rows = self._fitted(*snapshots.checked(snapshot, self.n_worlds, self._header()))
        numbers = np.arange(self.n_worlds)
        snapshots.load(self._states(), self._header(), numbers, rows)
        self._reseed(numbers[reseeded], streams[reseeded])
        self._seeded = True
        self._interrupted = False
        self._n_running = self.n_worlds  # at most; the step counts them

    def _snapshot_into(self, rows: np.ndarray) -> None:
        """Overwrite rows that are shaped like this batch's `snapshot()`."""
        snapshots.save_into(rows, self._states(), self._header(), np.arange(self.n_worlds))

    def _resized(self, n_worlds: int, n_threads: int = 1) -> Self:
        """A new batch with these settings, and with a user's rules as this one holds them."""
        return type(self)(self.config, n_worlds, n_threads)

    def _fitted(self, rows: np.ndarray, room: tuple[int, ...]) -> np.ndarray:
        """Give the rows and this batch the same room: the larger of theirs."""
        maker = self
        if room != self._room():
            maker = type(self)(self.config, len(rows))
            maker._grow(room)
        if rows.shape[1] != snapshots.width_of(maker._states(), maker._header()):
            raise ValueError("the snapshot was made under other settings, or by another version")
        if maker is self:
            return rows
        numbers = np.arange(len(rows))
        snapshots.load(maker._states(), maker._header(), numbers, rows)
        maker._grow(self._room())
        self._grow(room)
        return snapshots.save(maker._states(), maker._header(), numbers)

    def _states(self) -> list[State[Any]]:
        return [self._state] if self._recorder is None else [self._state, self._recorder.state]

    def _header(self) -> tuple[int, ...]:
        self._mark = self._mark or snapshots.mark_of(self.config)
        return *self._mark, *self._room()

    def _room(self) -> tuple[int, ...]:
        """The sizes that can grow while the settings stay the same."""
        n_rows = 0 if self._recorder is None else self._recorder.state.sizes["rows"]
        return n_rows, self._state.sizes["open"]

    def _grow(self, room: tuple[int, ...]) -> None:
        """Have at least this `_room`."""
        if self._recorder is not None:
            self._recorder.make_room(room[0] - 1)
        if room[1]:
            self._open_team()

    def _narrowed(self, schedule: np.ndarray, layout: object) -> np.ndarray:
        return roster.narrowed(schedule, layout, len(self.agents), self.n_worlds)

    def _open_team(self) -> None:
        """From now on, agents can be away. In the episodes that have begun, none is."""
        if not self._state.sizes["open"]:
            self._state = self._state.grown(open=True)
            self._state.arrays.roster.schedule[...] = roster.NO_SCHEDULE
            self._relink()

    def _start_roster(self, selected: np.ndarray, schedule: np.ndarray) -> None:
        arrays = self._state.arrays
        np.copyto(arrays.roster.schedule, schedule, where=selected[:, None, None])
        turnover = roster.turnover_of(self.config, len(self.agents))
        roster.START.run(arrays.roster, turnover, selected, arrays.streams)

    def _reseed(self, worlds: np.ndarray, streams: np.ndarray) -> None:
        self._state.arrays.streams[worlds] = streams
        self._state.arrays.roster.key[worlds] = streams[:, 3:]

    def abandon(self) -> None:
        """Refuse to go on until all worlds are reset: for an adapter that lost a step's results."""
        self._interrupted = True

    def _require_reset(self, method: str) -> None:
        if self._interrupted:
            raise RuntimeError(
                f"{method}() was called after an exception cut a step or a reset short: "
                "call reset() for all worlds first"
            )
        if not self._seeded:
            raise RuntimeError(f"{method}() was called before reset()")

    def _recordings(self, worlds: list[int]) -> Iterator[tuple[Any, Any]]:
        """The scenes and objectives of each of some worlds, whose numbers rise."""
        if self._recorder is None:
            raise RuntimeError("episode() needs the setting record_trajectories=True")
        self._require_reset("episode")
        first, stop = worlds[0], worlds[-1] + 1
        scene = self._scene(first, stop - first)
        objectives = self._objectives(slice(first, stop))
        for world in worlds:
            scenes = self._recorder.scenes(world, one_world(scene, world - first))
            yield scenes, one_world(objectives, world - first)

    def _selection(self, worlds: ArrayLike | None) -> np.ndarray:
        if worlds is None:
            return self._all_worlds
        mask = boolean_mask("worlds", worlds, (self.n_worlds,))
        if (not self._seeded or self._interrupted) and not mask.all():
            raise RuntimeError(
                "the first reset() or restore(), and one after an exception, must cover all worlds"
            )
        return mask

    @cached_property
    def _output_specs(self) -> list[ArraySpec]:
        per_agent = self.n_worlds, len(self.agents)
        per_reward = () if self.reward_space is None else self.reward_space.shape
        specs: list[ArraySpec] = [
            (per_agent + self.observation_space.shape, np.float32),
            (per_agent + per_reward, np.float64),
            (per_agent, np.bool_),
            (per_agent, np.bool_),
            *(((self.n_worlds,), kind) for kind in self.info_types.values()),
        ]
        return [(shape, np.dtype(kind)) for shape, kind in specs]

    def _new_buffers(self) -> tuple[Outputs, Step]:
        # A named tuple's constructor, or zip's keyword, would cost a tenth of a small step.
        out = tuple.__new__(self.output_type, [*starmap(np.empty, self._output_specs)])
        info = dict(zip(self.info_types, out[4:]))  # noqa: B905
        buffers = out, tuple.__new__(Step, (out[0], out[1], out[2], out[3], info))
        if self._reuse_buffers:
            self._buffers = buffers
        return buffers

    def _set_up_extras(self) -> None:
        config, n_agents = self.config, len(self.agents)
        self._extras: Info = {}  # the latest
        self._extra_specs = extra_specs(
            config.extras, n_agents, config.n_targets, self.action_space
        )
        self._extra_arrays = {
            name: ((self.n_worlds, n_agents, *shape), dtype)
            for name, (shape, dtype) in self._extra_specs.items()
        }
        what = f"the extras of {self.n_worlds:,} worlds of {n_agents:,} agents"
        require_room(what, self._extra_arrays.values())

    def _write_extras(self, info: Info) -> None:
        """Into the arrays that `info` has from an earlier call, or else into new ones."""
        arrays = {
            name: info[name] if name in info else np.empty(*spec)
            for name, spec in self._extra_arrays.items()
        }
        if "active" in arrays:
            self._write_active(arrays["active"])
        if "action_mask" in arrays:
            self._write_action_mask(arrays["action_mask"])
        if "heard" in arrays:
            self._write_heard(arrays["heard"])
        if "entities" in arrays:
            self._write_entities(arrays["entities"], arrays["entity_mask"])
        info.update(arrays)
        self._extras = arrays

    def _write_action_mask(self, mask: np.ndarray) -> None:
        WRITE_ACTION_MASK.run(self._active(), choice_counts(self.action_space), mask)

    def _make_room(self, max_cycles: int) -> None:  # noqa: B027
        """Let what else grows with an episode's length hold one this long, or raise."""

    def _undo_move(self) -> None:
        """After an exception in `_step`, put the worlds back and go on, if that can be done."""
        before = self._before_move
        self._before_move = None
        if before is not None:
            self._state.undo_move(before)
            self._interrupted = False

    def _set_up_own(self) -> None:
        """Take up the user's variables and features, once `agents` and the spaces are known."""
        config = self.config
        n_agents = len(self.agents)
        self._variables = VariableTable(config.variables, n_agents, config.n_targets)
        if config.features is None:
            return
        # A made-up scene could hold what no function expects, such as everything in one place.
        plain = type(self)(replace(config, features=None), self.n_worlds)  # type: ignore[type-var]
        plain.reset(seed=0)
        per_agent = self.n_worlds, n_agents
        writer = FeatureWriter(config.features, plain.scene(), per_agent, plain.observation_names)
        self._features = writer
        self.observation_space = widened(self.observation_space, len(writer.names))

    @property
    def _feature_names(self) -> tuple[str, ...]:
        return () if self._features is None else self._features.names

    def _add_extras_and_features(self, step: Step) -> None:
        """Complete what a domain has filled in for a reset, a step or a restore."""
        if self._extra_specs:
            self._write_extras(step.info)
        if self._features is not None:
            self._features.write(self._scene(), self._active(), step.observations)

    def _active(self) -> np.ndarray:
        active = np.empty((self.n_worlds, len(self.agents)), np.bool_)
        self._write_active(active)
        return active

    def _named_variables(self) -> dict[str, np.ndarray]:
        """The arrays themselves, not copies."""
        return dict(zip(self._variables.specs, self._state.arrays.variables, strict=True))

    def _set_up_scenes(
        self, specs: Mapping[str, ArraySpec], recorded: bool, fixed: Collection[str]
    ) -> None:
        """`specs` describe one world's scene, of which the fields in `fixed` last an episode."""
        self._scene_specs = [
            ((self.n_worlds, *shape), np.dtype(kind)) for shape, kind in specs.values()
        ]
        if recorded:
            changing = {name: spec for name, spec in specs.items() if name not in fixed}
            self._recorder = Recorder(
                changing, self._variables.specs, self.n_worlds, self.max_cycles
            )

    def _scene(self, first: int = 0, count: int | None = None) -> Any:
        """Of `count` worlds from `first`; by default of all."""
        specs = self._scene_specs
        if count is not None and count != self.n_worlds:
            specs = [((count, *shape[1:]), dtype) for shape, dtype in specs]
        scene: Any = tuple.__new__(self.scene_type, [*starmap(np.empty, specs)])
        self._write_scene(first, scene)
        if self._variables.size:
            worlds = slice(first, None if count is None else first + count)
            scene.variables = self._variables.copies(self._state.arrays.variables, worlds)
        return scene

    def _scene_of(self, method: str, worlds: slice) -> Any:
        self._require_reset(method)
        if isinstance(worlds, slice) and worlds.step is None:
            span = range(self.n_worlds)[worlds]
            return self._scene(span.start, len(span))
        numbers = self._numbers(method, worlds)
        return one_world(self._scene(), numbers)

    def _numbers(self, method: str, worlds: slice) -> np.ndarray:
        self._require_reset(method)
        numbers = np.arange(self.n_worlds)[worlds]
        if numbers.ndim != 1:
            raise TypeError(f"worlds must be a slice, such as slice(3, 4), not {worlds!r}")
        return np.ascontiguousarray(numbers)

    def _number(self, world: int) -> int:
        return whole_number("world", world, 0, self.n_worlds - 1)

    @abstractmethod
    def _set_up(self) -> None:
        """Make the agents, the spaces and `_state`, from `config`."""

    @abstractmethod
    def _relink(self) -> None:
        """Join the arrays of `_state` to the kernels, in `_link`."""

    @abstractmethod
    def _objectives(self, worlds: slice) -> tuple[np.ndarray, ...]:
        """For a slice with a start and a stop."""

    @abstractmethod
    def _write_scene(self, first: int, scene: Any) -> None:
        """Fill a scene of the worlds from `first`."""

    @abstractmethod
    def _write_active(self, active: np.ndarray) -> None: ...

    @abstractmethod
    def _write_heard(self, heard: np.ndarray) -> None: ...

    @abstractmethod
    def _write_entities(self, entities: np.ndarray, mask: np.ndarray) -> None: ...

    @abstractmethod
    def _checked_layout(self, layout: Any) -> Any:
        """The user's layout (a dict, often empty) as `_reset` takes it. Changes no world."""

    @abstractmethod
    def _checked_actions(self, actions: Any) -> np.ndarray:
        """The user's actions as `_step` takes them. Changes no world."""

    @abstractmethod
    def _reset(self, selected: np.ndarray, reseeded: bool, layout: Any, out: Outputs) -> int:
        """Start the selected worlds, which are cleared, and fill `out`; return how many run."""

    @abstractmethod
    def _observe(self, out: Outputs) -> int:
        """Fill `out` for the worlds as they are; return how many run."""

    @abstractmethod
    def _step(self, actions: np.ndarray, out: Outputs) -> int:
        """Advance the running worlds and fill all of `out`; return how many still run."""

    @abstractmethod
    def _write_state(self, state: np.ndarray) -> None: ...

    @abstractmethod
    def _renderer(self, world: int) -> Renderer:
        """It imports pygame, which is slow, only when it is called."""

    def state(self) -> np.ndarray:
        """The global state of each world, for centralised critics: float32 in `state_space`."""
        self._require_reset("state")
        state = np.empty((self.n_worlds, *self.state_space.shape), np.float32)
        self._write_state(state)
        if self._variables.size:
            self._variables.write_state(self._state.arrays.variables, state)
        return state

    @abstractmethod
    def metrics(self) -> Info:
        """Measures of each world's episode so far."""

    @abstractmethod
    def scene(self, worlds: slice = slice(None)) -> tuple[np.ndarray, ...]:
        """Where everything is.

        Args:
            worlds: Those to report on; by default all.

        Returns:
            Named arrays, each with a leading axis of worlds.
        """

    @abstractmethod
    def objectives(self) -> tuple[np.ndarray, ...]:
        """Each world's objectives over its episode so far, as named arrays."""

    @abstractmethod
    def episode(self, world: int = 0) -> object:
        """One world's episode so far. Needs `record_trajectories=True`.

        Args:
            world: The number of the world.

        Returns:
            The domain's `Episode`.
        """

    def renderer(self, world: int = 0) -> Renderer:
        """Pictures of one world.

        Args:
            world: The number of the world.

        Returns:
            A renderer that follows it. Rovers' trails go back to when it began to `record`.
        """
        return self._renderer(self._number(world))


def one_world(record: Record, world: int | np.ndarray) -> Record:
    """One world's part of a named tuple whose fields have a leading axis of worlds.

    Given an array of numbers, it keeps that axis.
    """
    part = tuple.__new__(type(record), [field[world] for field in record])
    for name, field in getattr(record, "__dict__", {}).items():
        if isinstance(field, Variables):
            setattr(part, name, Variables({key: each[world] for key, each in field.items()}))
        else:
            setattr(part, name, field[world])
    return part


def widened(space: spaces.Box, count: int) -> spaces.Box:
    """`space` with `count` more entries, which have no bounds."""
    if not count:
        return space
    unbounded = np.full(count, np.inf, np.float32)
    return spaces.Box(np.append(space.low, -unbounded), np.append(space.high, unbounded))


def _layout_in(options: Mapping[str, Any] | None) -> Any:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict, not {type(options).__name__}")
    for key in options:
        if key not in ("layout", _PETTINGZOOS_MADE_UP_OPTION):
            error = unknown("reset option", key, ["layout"])
            raise ValueError(f'{error}. Positions and values go inside options["layout"].')
    layout = options.get("layout")
    return {} if layout is None else layout
