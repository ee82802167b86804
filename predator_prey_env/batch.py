"""The predator/prey simulator: many worlds per call."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from predator_prey_env import kernels, layouts
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.global_state import WRITE_STATE, state_length
from predator_prey_env.grid import is_dense
from predator_prey_env.kernels import Outputs
from predator_prey_env.observation_fields import observation_layout, observation_names
from predator_prey_env.scene import (
    BeliefReport,
    Beliefs,
    Scene,
    beliefs_kernel,
    heard_in,
    new_belief_report,
    positions_of,
    scene_of,
    scene_specs,
)
from predator_prey_env.scoring.metrics import coordination_quality
from predator_prey_env.scoring.objectives import Objectives, objectives_of
from predator_prey_env.state import NOBODY
from predator_prey_env.trajectories import Episode, capture_cells_of
from rover_envs.core.batch import Batch, Info, Renderer, one_world
from rover_envs.core.jit import Kernel
from rover_envs.core.layouts import checked_arrays
from rover_envs.core.memory import Zeros, allocate
from rover_envs.core.packed import pack
from rover_envs.core.recording import Recorder
from rover_envs.core.rewards import Batched, pay_objective
from rover_envs.core.threads import run_on_threads, run_over_worlds
from rover_envs.core.user_code import imported
from rover_envs.core.validation import numeric_array, whole_number


class PredatorPreyBatch(Batch):
    """Predators on a torus that must surround each prey, and can talk over a lossy radio.

    `rover_envs.make_batch("predator_prey_v0")` makes one. Its reports number the predators and then
    the prey together, as animals.

    Args:
        config: The settings.
        n_worlds: How many worlds one call steps.
        n_threads: How many threads share them.
        reuse_buffers: Whether each step may overwrite the arrays that the last one returned.
    """

    config: PredatorPreyConfig
    output_type = Outputs
    info_types: ClassVar[dict[str, type]] = {
        "team_score": np.float64,
        "team_score_share": np.float64,
    }

    def __init__(
        self,
        config: PredatorPreyConfig,
        n_worlds: int = 1,
        n_threads: int = 1,
        reuse_buffers: bool = False,
    ) -> None:
        super().__init__(config, n_worlds, n_threads, reuse_buffers)
        self.agents = tuple(f"predator_{number}" for number in range(config.n_predators))
        layout = observation_layout(config)
        self.observation_space = spaces.Box(
            0 if layout.binary else -1, 1, (layout.length,), np.float32
        )
        counts = np.array(config.action_counts)
        self.action_space = (
            spaces.MultiDiscrete(counts) if len(counts) > 1 else spaces.Discrete(counts[0])
        )

        def new_arrays(zeros: Zeros) -> tuple[tuple[kernels.Simulation, ...], np.ndarray]:
            sims = kernels.new_simulations(zeros, self.n_worlds, self.n_threads, config)
            return sims, zeros((self.n_worlds, config.n_predators), np.float64)

        size = f"{self.n_worlds:,} worlds of {config.n_predators:,} predators"
        size += f" and {config.n_prey:,} prey"
        size += f" with a message_delay of {config.message_delay:,}" * bool(config.message_delay)
        self._sims, self._own_paid = allocate(size, new_arrays, self._output_specs)
        self._worlds, self._params = self._sims[0].worlds, self._sims[0].params
        self._world_numbers = np.arange(self.n_worlds)
        self._lasting_cells = self._start_cells({})
        mode = imported("reward_mode", config.reward_mode)
        self._own_reward = mode if isinstance(mode, Batched) else None
        self._live: tuple[BeliefReport, BeliefReport, Kernel] | None = None
        specs = scene_specs(config.n_predators, config.n_prey)
        self._scene_specs = list(specs.values())
        if config.record_trajectories:
            changing = {name: spec for name, spec in specs.items() if spec[0]}
            self._recorder = Recorder(changing, self.n_worlds, config.max_cycles)
        self._pack()

    def _attributes_to_copy(self) -> dict[str, Any]:
        made = "_packed", "_packed_state", "_packed_actions", "_actions", "_kernel", "_live"
        return super()._attributes_to_copy() | dict.fromkeys(made)

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state)
        self._pack()

    def _pack(self) -> None:
        self._packed = tuple(map(pack, self._sims))
        self._packed_state = pack(self._worlds), pack(self._params)
        actions, shape = self._sims[0].actions, self.action_space.shape or ()
        self._packed_actions = pack(actions)
        self._actions = actions.given.reshape(self.n_worlds, len(self.agents), *shape)
        self._kernel = kernels.advance_kernel(self.config)

    @cached_property
    def state_space(self) -> spaces.Box:
        """One world's `state()`."""
        return spaces.Box(0, 1, (state_length(self._params),), np.float32)

    @cached_property
    def observation_names(self) -> tuple[str, ...]:
        """What each entry of an observation is. Slots count from the nearest: `prey_0_dx`."""
        return observation_names(self.config)

    def _start_cells(self, layout: Mapping[str, object]) -> np.ndarray:
        lasting, given = (
            checked_arrays(each, self.config.layout_limits, self.n_worlds)
            for each in (self.config.layout or {}, layout)
        )
        return layouts.start_cells(lasting | given, self.config)

    def _checked_layout(self, layout: Mapping[str, object]) -> np.ndarray:
        return (
            self._lasting_cells
            if type(layout) is dict and not layout
            else self._start_cells(layout)
        )

    def _checked_actions(self, actions: object) -> np.ndarray:
        given = numeric_array("actions", actions, self._actions.shape)
        # Kernels see only this copy, whatever the type, strides or owner of the caller's array.
        self._actions[...] = given
        invalid = kernels.FIRST_INVALID.run(self._packed_actions)
        if invalid != NOBODY:
            world, predator = divmod(invalid, len(self.agents))
            where = f" in world {world}" if self.n_worlds > 1 else ""
            raise ValueError(
                f"the action of {self.agents[predator]}{where} must be whole and lie in "
                f"{self.action_space}, not {given[world, predator].tolist()}"
            )
        return self._actions

    def _reset(self, selected: np.ndarray, reseeded: bool, layout: np.ndarray, out: Outputs) -> int:
        layouts.PLACE.run(selected, self._streams, layout, self.max_cycles, *self._packed_state)
        if self._own_reward is not None:
            self._own_paid[selected] = 0
        return self._advance(False, out)

    def _step(self, actions: np.ndarray, out: Outputs) -> int:
        if self._own_reward is None:
            return self._advance(True, out)
        steps_before = self._worlds.episodes["step"].copy()
        n_running = self._advance(True, out)
        moved, shaping = self._worlds.episodes["step"] > steps_before, out.rewards.copy()
        function, unit = self._own_reward.function, np.ones(self.n_worlds)
        earned = function(self._scene(self._world_numbers), self.objectives())
        pay_objective(function, earned, moved, unit, self._own_paid, out.rewards)
        out.rewards[...] += shaping
        return n_running

    def _advance(self, stepping: bool, out: Outputs) -> int:
        n_running = run_on_threads(self._kernel.run, self._packed, self._streams, stepping, out)
        if self._recorder is not None:
            self._recorder.record(self._scene(self._world_numbers))
        if self._live is not None:
            self._update_live_beliefs(stepping)
        return n_running

    def _scene(self, numbers: np.ndarray) -> Scene:
        return scene_of(*self._packed_state, numbers, self._scene_specs)

    def _numbers(self, method: str, worlds: slice) -> np.ndarray:
        self._require_reset(method)
        numbers = self._world_numbers[worlds]
        if numbers.ndim != 1:
            raise TypeError(f"worlds must be a slice, such as slice(3, 4), not {worlds!r}")
        return numbers.copy()

    def positions(self, worlds: slice = slice(None)) -> np.ndarray:
        """Where the animals truly are.

        Args:
            worlds: The worlds to report on.

        Returns:
            (worlds, animals, 2): each one's (x, y), or (−1, −1) once it is captured.
        """
        return positions_of(self._worlds.animals.take(self._numbers("positions", worlds), 0))

    def scene(self, worlds: slice = slice(None)) -> Scene:
        """The truth as named arrays: where everyone is, and what the last step brought.

        Args:
            worlds: The worlds to report on.

        Returns:
            Fields with a leading axis of worlds.
        """
        return self._scene(self._numbers("scene", worlds))

    def objectives(self) -> Objectives:
        """What each built-in reward mode would have paid so far, whichever is in use.

        Returns:
            Fields with a leading axis of worlds.
        """
        self._require_reset("objectives")
        return objectives_of(self._worlds, self._params, self._world_numbers)

    def episode(self, world: int = 0) -> Episode:
        """One world's episode so far. It needs the setting `record_trajectories=True`.

        Args:
            world: Its number.

        Returns:
            The scene at the start and after each step, and the objectives.
        """
        recorder = self._require_recording()
        world = whole_number("world", world, 0, self.n_worlds - 1)
        only = self._world_numbers[world : world + 1]
        scenes = recorder.scenes(world, one_world(self._scene(only), 0))
        objectives = one_world(objectives_of(self._worlds, self._params, only), 0)
        captures = capture_cells_of(self._worlds.animals[world, len(self.agents) :])
        return Episode(self.config, scenes, objectives, self.agents, captures)

    def beliefs(self, worlds: slice = slice(None)) -> Beliefs:
        """All that each predator knows of where the others are. Its observation is a digest.

        Args:
            worlds: The worlds to report on.

        Returns:
            Arrays of (worlds, predators, animals, ...).
        """
        report = new_belief_report(self._numbers("beliefs", worlds), self._params)
        kernel = beliefs_kernel(is_dense(self.config.n_animals), False)
        run_over_worlds(kernel, len(report.numbers), self.n_threads, self._packed[0], report)
        return report.beliefs

    def live_beliefs(self) -> Beliefs:
        """The `beliefs()` of all worlds, in arrays that every later reset and step overwrites.

        This is for a policy that reads them at every step. A copy of the batch leaves them alone.

        Returns:
            Arrays of (worlds, predators, animals, ...). Do not write to them.
        """
        numbers = self._numbers("live_beliefs", slice(None))
        if self._live is None:
            report = new_belief_report(numbers, self._params)
            self._live = report, pack(report), beliefs_kernel(is_dense(self.config.n_animals), True)
            self._update_live_beliefs(False)
        return self._live[0].beliefs

    def _update_live_beliefs(self, stepping: bool) -> None:
        assert self._live is not None
        report, packed, kernel = self._live
        if not stepping:
            report.steps[:] = NOBODY
        run_over_worlds(kernel, self.n_worlds, self.n_threads, self._packed[0], packed)

    def heard(self, worlds: slice = slice(None)) -> np.ndarray:
        """Whose message each predator accepted in the last step.

        Args:
            worlds: The worlds to report on.

        Returns:
            Booleans of (worlds, receiver, origin).
        """
        return heard_in(self._worlds, self._params, self._numbers("heard", worlds))

    def state(self) -> np.ndarray:
        """The truth, for centralised critics.

        Returns:
            A row per world: each animal's (x, y) / `grid_size`, whether each prey is free, each
            linear prey's heading as a 1 among four numbers, and the share of the steps used.
        """
        self._require_reset("state")
        state = np.empty((self.n_worlds, *self.state_space.shape), np.float32)
        WRITE_STATE.run(*self._packed_state, state)
        return state

    def metrics(self) -> Info:
        """Measures of each world's episode so far.

        Returns:
            `steps`, `captured`, `captured_share`, `collisions`, `messages_sent`,
            `messages_received` and `coordination`, each with an entry per world.
        """
        self._require_reset("metrics")
        episodes = self._worlds.episodes
        share = episodes["captured"] / self.config.n_prey
        return {
            "steps": episodes["step"].copy(),
            "captured": episodes["captured"].copy(),
            "captured_share": share,
            "collisions": episodes["collisions"].copy(),
            "messages_sent": episodes["sent"].copy(),
            "messages_received": episodes["received"].copy(),
            "coordination": coordination_quality(
                share, episodes["received"], episodes["collisions"], len(self.agents)
            ),
        }

    def renderer(self, world: int = 0) -> Renderer:
        """Pictures of one world.

        Args:
            world: Its number.

        Returns:
            Something whose `draw()` shows that world as it then is.
        """
        from predator_prey_env.render import PredatorPreyRenderer  # pygame is slow to import

        return PredatorPreyRenderer(self, whole_number("world", world, 0, self.n_worlds - 1))
