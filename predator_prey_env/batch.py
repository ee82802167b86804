"""The predator/prey simulator: many worlds per call."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from predator_prey_env import extras, kernels, layouts
from predator_prey_env import scene as scenes
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.dynamics import apply_dynamics, prey_moves
from predator_prey_env.global_state import WRITE_STATE, state_length
from predator_prey_env.grid import is_dense
from predator_prey_env.history import REMEMBER, names_with_memory
from predator_prey_env.kernels import Outputs
from predator_prey_env.link import Link
from predator_prey_env.messages.fragments import count_fragments
from predator_prey_env.observation_fields import observation_layout
from predator_prey_env.scene import Beliefs, Scene
from predator_prey_env.scoring.metrics import bits_sent, coordination_quality
from predator_prey_env.scoring.objectives import Objectives
from predator_prey_env.state import AWAY, NOBODY, most_captures
from predator_prey_env.trajectories import Episode, capture_cells_of
from rover_envs.core.batch import Batch, Info, Renderer, widened
from rover_envs.core.layouts import checked_arrays
from rover_envs.core.rewards import Batched, pay_objective
from rover_envs.core.state import BATCH, State
from rover_envs.core.threads import run_on_threads
from rover_envs.core.user_code import imported
from rover_envs.core.validation import numeric_array


class PredatorPreyBatch(Batch):
    """Predators on a grid that hunt prey together, and can talk over a lossy radio.

    `rover_envs.make_batch("predator_prey_v1")` makes one. Its reports number the predators and then
    the prey together, as animals.
    """

    config: PredatorPreyConfig
    _state: State[kernels.Arrays]
    _link: Link
    output_type = Outputs
    scene_type = Scene
    info_types: ClassVar[dict[str, type]] = {
        "team_score": np.float64,
        "team_score_share": np.float64,
    }

    def _set_up(self) -> None:
        config = self.config
        self.agents = tuple(f"predator_{number}" for number in range(config.n_predators))
        layout = observation_layout(config)
        least = 0 if config.observation in ("binary", "cells") else -1
        crowds = config.moves == "unhindered" and layout.cell_reach >= 0
        greatest = max(config.n_predators, config.n_prey) if crowds else 1
        self._step_lengths = layout.length, config.action_counts[0]  # what memory keeps of a step
        length = layout.length + config.memory_steps * sum(self._step_lengths)
        self.observation_space = spaces.Box(least, greatest, (length,), np.float32)
        counts = np.array(config.action_counts)
        self.action_space = (
            spaces.MultiDiscrete(counts) if len(counts) > 1 else spaces.Discrete(counts[0])
        )

        self._set_up_own()
        what = f"{self.n_worlds:,} worlds of {config.n_predators:,} predators"
        what += f" and {config.n_prey:,} prey"
        what += f" with a message_delay of {config.message_delay:,}" * bool(config.message_delay)
        declared = kernels.declared_arrays(config, self.n_threads)
        declared = declared._replace(variables=self._variables.declared)
        sizes = kernels.sizes_of(config, self.n_worlds)
        self._state = State(what, declared, sizes, self._output_specs)
        mode = imported("reward_mode", config.reward_mode)
        self._own_reward = mode if isinstance(mode, Batched) else None
        specs = scenes.scene_specs(config.n_predators, config.n_prey)
        self._set_up_scenes(specs, config.record_trajectories, fixed=("step", "last_step"))

    def _relink(self) -> None:
        self._link = Link(self.config, self._state.arrays, self.action_space.shape or ())
        self._lasting_cells = self._start_cells({})

    def _open_team(self) -> None:
        live = self._link.live  # a policy may hold these arrays
        super()._open_team()
        if live is not self._link.live and live is not None:
            self._link.keep_live(live)

    @cached_property
    def state_space(self) -> spaces.Box:
        """One world's `state()`.

        It has each animal's (x, y) / `grid_size`, whether each prey is free, each linear prey's
        heading as a 1 among four numbers, in an open team whether each predator is there, whether
        each is frozen or how much of a `min_stay` it has served, the share of the steps used, and
        any variables.
        """
        built_in = spaces.Box(0, 1, (state_length(self.config),), np.float32)
        return widened(built_in, self._variables.size)

    @cached_property
    def observation_names(self) -> tuple[str, ...]:
        """What each entry of an observation is. Slots count from the nearest: `prey_0_dx`."""
        return names_with_memory(self.config) + self._feature_names

    @property
    def entity_kinds(self) -> tuple[str, ...]:
        """What each number in the last column of `entities` stands for."""
        return extras.ENTITY_KINDS

    def _start_cells(self, layout: Mapping[str, object]) -> np.ndarray:
        lasting, given = (
            checked_arrays(each, self.config.layout_limits, self.n_worlds)
            for each in (self.config.layout or {}, layout)
        )
        return layouts.start_cells(lasting | given, self.config)

    def _checked_layout(self, layout: Mapping[str, object]) -> np.ndarray:
        if type(layout) is dict and not layout:
            return self._lasting_cells
        return self._start_cells(layout)

    def _checked_actions(self, actions: object) -> np.ndarray:
        link = self._link
        given = numeric_array("actions", actions, link.actions.shape)
        # Kernels see only this copy, whatever the type, strides or owner of the caller's array.
        link.actions[...] = given
        invalid = kernels.FIRST_INVALID.run(link.given_actions)
        if invalid != NOBODY:
            world, predator = divmod(invalid, len(self.agents))
            where = f" in world {world}" if self.n_worlds > 1 else ""
            raise ValueError(
                f"the action of {self.agents[predator]}{where} must be whole and lie in "
                f"{self.action_space}, not {given[world, predator].tolist()}"
            )
        if self.config.prey_policy is not None:  # here, so that its exception changes no world
            arrays = self._state.arrays
            moves = prey_moves(self.config.prey_policy, self._scene(), arrays.streams)
            arrays.prey_moves[...] = moves
        return link.actions

    def _reset(self, selected: np.ndarray, reseeded: bool, layout: np.ndarray, out: Outputs) -> int:
        streams = self._state.arrays.streams
        layouts.PLACE.run(selected, streams, layout, self.max_cycles, *self._link.worlds_and_params)
        return self._advance(False, out)

    def _observe(self, out: Outputs) -> int:
        return self._advance(False, out)

    def _step(self, actions: np.ndarray, out: Outputs) -> int:
        if self._own_reward is None:
            return self._advance(True, out)
        arrays = self._state.arrays
        steps_before = arrays.worlds.episodes["step"].copy()
        n_running = self._advance(True, out)
        moved = arrays.worlds.episodes["step"] > steps_before
        shaping = out.rewards.copy()
        function = self._own_reward.function
        earned = function(self._scene(), self.objectives())
        pay_objective(function, earned, moved, np.ones(self.n_worlds), arrays.own_paid, out.rewards)
        out.rewards[...] += shaping
        return n_running

    def _advance(self, stepping: bool, out: Outputs) -> int:
        link = self._link
        if stepping and self.config.dynamics is not None:
            n_running = self._step_with(self.config.dynamics, out)
        else:
            n_running = run_on_threads(link.advance.run, link.simulations, stepping, out)
        if self.config.memory_steps:
            arrays = self._state.arrays
            state = arrays.history, arrays.worlds, arrays.actions
            REMEMBER.run(*state, *self._step_lengths, out.observations)
        if self._recorder is not None:
            self._recorder.record(self._scene())
        if link.live is not None:
            link.update_live_beliefs(stepping)
        return n_running

    def _step_with(self, dynamics: Callable[..., object], out: Outputs) -> int:
        link = self._link
        before = self._scene()
        self._before_move = self._state.before_move(BATCH)  # one kernel takes the whole step
        n_running = run_on_threads(link.advance.run, link.simulations, True, out)
        streams = self._state.arrays.streams
        apply_dynamics(dynamics, before, self._scene(), self._named_variables(), streams)
        self._before_move = None
        return n_running

    def _objectives(self, worlds: slice) -> Objectives:
        by_mode = self._state.arrays.worlds.objectives[worlds].swapaxes(0, 1)
        system, local, difference = by_mode.copy()
        available = np.empty(len(system))
        available[:] = self._most_captures(worlds)
        return Objectives(system[:, 0], local, difference, available)

    def _most_captures(self, worlds: slice) -> int | np.ndarray:
        params = self._link.params
        episodes = self._state.arrays.worlds.episodes
        return params.most_captures or most_captures(params, episodes["last_step"][worlds])

    def _write_scene(self, first: int, scene: Scene) -> None:
        scenes.WRITE_SCENE.run(*self._link.worlds_and_params, first, scene)

    def positions(self, worlds: slice = slice(None)) -> np.ndarray:
        """Where the animals truly are.

        Args:
            worlds: The worlds to report on.

        Returns:
            (worlds, animals, 2): each one's (x, y), or (−1, −1) while it is away or once captured.
        """
        scene = self._scene_of("positions", worlds)
        return np.concatenate([scene.predator_positions, scene.prey_positions], axis=1)

    def scene(self, worlds: slice = slice(None)) -> Scene:
        """The truth as named arrays: where everyone is, and what the last step brought.

        Args:
            worlds: The worlds to report on.

        Returns:
            Fields with a leading axis of worlds.
        """
        return self._scene_of("scene", worlds)

    def objectives(self) -> Objectives:
        """What each built-in reward mode would have paid so far, whichever is in use.

        Returns:
            Fields with a leading axis of worlds.
        """
        self._require_reset("objectives")
        return self._objectives(slice(None))

    def episode(self, world: int = 0) -> Episode:
        """One world's episode so far. It needs the setting `record_trajectories=True`.

        Args:
            world: Its number.

        Returns:
            The scene at the start and after each step, and the objectives.
        """
        world = self._number(world)
        recorded, objectives = next(self._recordings([world]))
        captures = capture_cells_of(self._state.arrays.worlds.animals[world, len(self.agents) :])
        return Episode(self.config, recorded, objectives, self.agents, captures)

    def beliefs(self, worlds: slice = slice(None)) -> Beliefs:
        """All that each predator knows of where the others are. Its observation is a digest.

        Args:
            worlds: The worlds to report on.

        Returns:
            Arrays of (worlds, predators, animals, ...).
        """
        return self._link.beliefs(self._numbers("beliefs", worlds))

    def live_beliefs(self) -> Beliefs:
        """The `beliefs()` of all worlds, in arrays that every later reset and step overwrites.

        This is for a policy that reads them at every step. A copy of the batch leaves them alone.

        Returns:
            Arrays of (worlds, predators, animals, ...). Do not write to them.
        """
        self._require_reset("live_beliefs")
        return self._link.live_beliefs()

    def heard(self, worlds: slice = slice(None)) -> np.ndarray:
        """Whose message each predator accepted in the last step.

        Args:
            worlds: The worlds to report on.

        Returns:
            Booleans of (worlds, receiver, origin).
        """
        numbers = self._numbers("heard", worlds)
        heard = np.empty((len(numbers), len(self.agents), len(self.agents)), np.bool_)
        extras.WRITE_HEARD.run(*self._link.worlds_and_params, numbers, heard)
        return heard

    def _write_active(self, active: np.ndarray) -> None:
        predators = self._state.arrays.worlds.animals[:, : len(self.agents)]
        np.not_equal(predators["captured_at"], AWAY, out=active)

    def _write_action_mask(self, mask: np.ndarray) -> None:
        super()._write_action_mask(mask)
        if self._link.is_varied:
            extras.NARROW_MASK.run(*self._link.worlds_and_params, mask)

    def _write_heard(self, heard: np.ndarray) -> None:
        extras.WRITE_HEARD.run(*self._link.worlds_and_params, np.arange(self.n_worlds), heard)

    def _write_entities(self, entities: np.ndarray, mask: np.ndarray) -> None:
        kernel = extras.entities_kernel(is_dense(self.config.n_animals))
        run_on_threads(kernel.run, self._link.simulations, entities, mask)

    def _write_state(self, state: np.ndarray) -> None:
        WRITE_STATE.run(*self._link.worlds_and_params, state)

    def metrics(self) -> Info:
        """Measures of each world's episode so far.

        Returns:
            `steps`, `captured`, `captured_share`, `collisions`, `messages_sent`,
            `messages_received`, `messages_lost`, `bits_sent`, `isolated_share`, `fragments` (of
            the network as it is now) and `coordination`, each with an entry per world.
        """
        self._require_reset("metrics")
        episodes = self._state.arrays.worlds.episodes
        share = episodes["captured"] / self._most_captures(slice(None))
        n_predators: int | np.ndarray = len(self.agents)
        if self._state.sizes["open"]:  # those who have been there so far
            n_predators = np.maximum(n_predators - episodes["awaited"], 1)
        isolated = episodes["listeners"] - episodes["reached"]
        fragments = count_fragments(self._link.simulations[0], self.n_worlds, len(self.agents))
        return {
            "steps": episodes["step"].copy(),
            "captured": episodes["captured"].copy(),
            "captured_share": share,
            "collisions": episodes["collisions"].copy(),
            "messages_sent": episodes["sent"].copy(),
            "messages_received": episodes["received"].copy(),
            "messages_lost": episodes["lost"].copy(),
            "bits_sent": bits_sent(self.config, episodes),
            "isolated_share": isolated / np.maximum(episodes["listeners"], 1),
            "fragments": fragments,
            "coordination": coordination_quality(
                share, episodes["received"], episodes["collisions"], n_predators
            ),
        }

    def _renderer(self, world: int) -> Renderer:
        from predator_prey_env.render import PredatorPreyRenderer

        return PredatorPreyRenderer(self, world)
