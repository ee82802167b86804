"""The rover simulator: many worlds per call."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from rover_envs.core.batch import Batch, Info, Renderer, widened
from rover_envs.core.layouts import Layout
from rover_envs.core.rewards import checked_objective, pay_objective
from rover_envs.core.state import State
from rover_envs.core.threads import run_on_threads
from rover_envs.rovers import global_state, layouts, observations
from rover_envs.rovers.actions import action_space
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.dynamics import apply_dynamics
from rover_envs.rovers.kernels import Arrays, Stages, sizes_of
from rover_envs.rovers.link import Link
from rover_envs.rovers.scene import WRITE_SCENE, Scene, scene_specs
from rover_envs.rovers.scoring.edits import checked_edit
from rover_envs.rovers.scoring.objectives import Objectives, objectives_of, sum_over_types
from rover_envs.rovers.scoring.payment import Payment
from rover_envs.rovers.scoring.rewards import Outputs, share_of
from rover_envs.rovers.scoring.state import n_slots_for
from rover_envs.rovers.state import ACTIVE, VALUE, Y
from rover_envs.rovers.tables import Tables
from rover_envs.rovers.trajectories import UNCHANGING, Episode


class RoverBatch(Batch):
    """Any rover task or scenario. `rover_envs.make_batch` makes one."""

    config: RoverConfig
    _state: State[Arrays]
    _link: Link
    output_type = Outputs
    scene_type = Scene
    info_types: ClassVar[dict[str, type]] = {
        "team_score": np.float64,
        "team_score_share": np.float64,
        "pois_observed": np.int64,
    }

    def _set_up(self) -> None:
        config = self.config
        tables = self._tables
        self.agents = tuple(f"{kind.name}_{i}" for kind in tables.rovers for i in range(kind.count))
        self.observation_space = observations.observation_space(tables)
        self.action_space = action_space(config)
        if config.vector_rewards:
            self.reward_space = spaces.Box(-np.inf, np.inf, (len(tables.pois),), np.float32)

        self._set_up_own()
        self._payment = payment = Payment.of(tables)
        self._layout = layouts.lasting_layout(tables, self.n_worlds)
        self._pois_move = "poi_velocities" in self._layout or any(
            kind.poi_speed for kind in tables.pois
        )
        self._state = self._new_state()
        recorded = config.record_trajectories or payment.per_episode is not None
        fixed = UNCHANGING if config.dynamics else (*UNCHANGING, "poi_available")
        self._set_up_scenes(scene_specs(config.n_rovers, config.n_pois), recorded, fixed)

    @cached_property
    def state_space(self) -> spaces.Box:
        """One world's `state()`."""
        return widened(global_state.state_space(self._tables), self._variables.size)

    @cached_property
    def observation_names(self) -> tuple[str, ...]:
        """What each entry of an observation is: a channel and a sector, as in `poi_front`."""
        return observations.observation_names(self._tables) + self._feature_names

    @property
    def entity_kinds(self) -> tuple[str, ...]:
        """What each number in the last column of `entities` stands for: a sensor's channel."""
        return tuple(observations.channel_names(self._tables))

    def objectives(self) -> Objectives:
        """Each world's objectives over its episode so far, whatever the reward mode."""
        self._require_reset("objectives")
        return self._objectives(slice(0, self.n_worlds))

    def scene(self, worlds: slice = slice(None)) -> Scene:
        """Where everything is, and what each POI has paid.

        Args:
            worlds: Which worlds to describe; by default all.

        Returns:
            New arrays, each with a leading axis of worlds.
        """
        return self._scene_of("scene", worlds)

    def episode(self, world: int = 0) -> Episode:
        """One world's trajectories. It needs the setting `record_trajectories=True`.

        Args:
            world: The number of the world.

        Returns:
            Its episode so far.
        """
        return next(self._episodes([self._number(world)]))

    def _write_state(self, state: np.ndarray) -> None:
        global_state.WRITE_STATE.run(self._link.scene_source, self._link.state_scales, state)

    def metrics(self) -> Info:
        """Each world's `team_score`, `team_score_share` and `pois_observed` so far."""
        self._require_reset("metrics")
        totals, available = self._state.arrays.ledger.totals, self._state.arrays.worlds.available
        system = sum_over_types(totals.system)
        measures = system, share_of(system, available), totals.n_observed.copy()
        return dict(zip(self.info_types, measures, strict=True))

    def _renderer(self, world: int) -> Renderer:
        from rover_envs.rovers.render import RoverRenderer

        return RoverRenderer(self, world)

    @cached_property
    def _tables(self) -> Tables:
        return self.config.tables().with_rules_held()

    def _resized(self, n_worlds: int, n_threads: int = 1) -> Self:
        resized = object.__new__(type(self))
        resized._tables = self._tables
        RoverBatch.__init__(resized, self.config, n_worlds, n_threads)
        return resized

    def _new_state(self) -> State[Arrays]:
        config, n_worlds = self.config, self.n_worlds
        sizes = sizes_of(self._tables, self._payment, self.observation_space.shape[0]) | {
            "worlds": n_worlds,
            "slots": n_slots_for(config, config.max_cycles),
            "poi_paths": self._pois_move or config.dynamics is not None,
        }
        what = f"{n_worlds:,} worlds of {config.n_rovers:,} rovers and {config.n_pois:,} POIs"
        later = [*self._output_specs]
        if config.reward_mode == "indirect":  # each step marks the pairs of rovers
            later.append(((n_worlds, config.n_rovers, config.n_rovers), np.bool_))
        return State(what, Arrays(variables=self._variables.declared), sizes, later)

    def _relink(self) -> None:
        parts = self._tables, self._state.arrays, self._payment, self.agents
        self._link = Link(*parts, self.action_space.shape or (), self.n_threads)

    def _room(self) -> tuple[int, ...]:
        return *super()._room(), self._state.sizes["slots"], self._pois_move

    def _grow(self, room: tuple[int, ...]) -> None:
        super()._grow(room)
        *_, n_slots, pois_move = room
        self._lengthen_rings(n_slots)
        if pois_move:
            self._let_pois_move()

    def _make_room(self, max_cycles: int) -> None:
        self._lengthen_rings(n_slots_for(self.config, max_cycles))

    def _lengthen_rings(self, n_slots: int) -> None:
        # A ring that was as long as its episode has not wrapped, so it fits a longer one's start.
        if n_slots > self._state.sizes["slots"]:
            self._state = self._state.grown(slots=n_slots)
            self._relink()

    def _let_pois_move(self) -> None:
        if not self._state.sizes["poi_paths"]:  # so far, they stood where they stand now
            places = self._scene().poi_positions
            self._state = self._state.grown(poi_paths=True)
            self._state.arrays.ledger.visits.poi_positions[...] = places[:, :, None]
            self._relink()
        self._pois_move = True

    def _write_scene(self, first: int, scene: Scene) -> None:
        WRITE_SCENE.run(self._link.scene_source, first, scene)

    def _write_active(self, active: np.ndarray) -> None:
        np.greater(self._state.arrays.worlds.rovers[ACTIVE], 0, out=active)

    def _write_heard(self, heard: np.ndarray) -> None:
        run_on_threads(Stages.write_heard, self._link.stages, heard)

    def _write_entities(self, entities: np.ndarray, mask: np.ndarray) -> None:
        run_on_threads(Stages.write_entities, self._link.stages, entities, mask)

    def _objectives(self, worlds: slice) -> Objectives:
        totals, available = self._state.arrays.ledger.totals, self._state.arrays.worlds.available
        return objectives_of(totals, self._link.totals, available, worlds, len(self.agents))

    def _episodes(self, worlds: list[int]) -> Iterator[Episode]:
        for scenes, objectives in self._recordings(worlds):
            yield Episode(self.config, scenes, objectives, self._tables, self.agents)

    def _checked_layout(self, layout: Any) -> Layout:
        if isinstance(layout, dict) and not layout:
            return self._layout
        return self._layout | layouts.checked_layout(layout, self._tables, self.n_worlds)

    def _checked_actions(self, actions: ArrayLike) -> np.ndarray:
        return self._link.decoder.decode(actions)

    def _reset(self, selected: np.ndarray, reseeded: bool, layout: Layout, out: Outputs) -> int:
        if "poi_velocities" in layout:
            self._let_pois_move()
        link, arrays, config = self._link, self._state.arrays, self.config
        rows = slice(None) if selected is self._all_worlds else np.flatnonzero(selected)
        layouts.START_EPISODES.run(
            link.layouts, selected, arrays.streams, reseeded, self.max_cycles
        )
        layouts.apply_layout(layout, arrays.worlds, rows)
        if arrays.roster.away.size:
            arrays.worlds.rovers[ACTIVE, rows] = ~arrays.roster.away[rows]
        values = arrays.worlds.pois[VALUE, rows]
        factors = link.available.factors(config.max_cycles)
        if config.dynamics is not None:
            arrays.worlds.highest_values[rows] = values
            arrays.factors[rows] = factors
        self._count_available(rows, values, factors)
        arrays.unit[:] = share_of(1.0, arrays.worlds.available) if config.scale_rewards else 1
        return self._conclude(self._edit() if config.score_start else None, out)

    def _reseed(self, worlds: np.ndarray, streams: np.ndarray) -> None:
        super()._reseed(worlds, streams)
        # The next reset makes its key from the first two words.
        self._state.arrays.worlds.noise_key[worlds] = streams[:, 2]

    def _observe(self, out: Outputs) -> int:
        self._state.arrays.worlds.advanced.fill(False)
        return self._conclude(None, out)

    def _step(self, actions: np.ndarray, out: Outputs) -> int:
        stages = self._link.stages
        if self._link.is_all_compiled:
            if len(stages) == 1:  # a small batch would notice the detour
                return stages[0].step(self._pois_move, out)
            return run_on_threads(Stages.step, stages, self._pois_move, out)

        arrays, payment = self._state.arrays, self._payment
        if self._link.may_undo:
            self._before_move = self._state.before_move()
        risen = self._move()
        edit = self._edit()
        self._before_move = None
        if risen and self.config.scale_rewards:
            self._rescale()
        n_running = self._conclude(edit, out)
        if payment.is_own:
            due = arrays.worlds.advanced & (out.terminated[:, 0] | payment.every_step)
            function = payment.batched or payment.per_episode
            earned = self._own_objective(due, out.rewards.shape)
            pay_objective(function, earned, due, arrays.unit, arrays.own_paid, out.rewards)
        return n_running

    def _move(self) -> bool:
        """Says whether `dynamics` have raised the available value."""
        link, arrays, dynamics = self._link, self._state.arrays, self.config.dynamics
        if dynamics is None:
            run_on_threads(Stages.move, link.stages, self._pois_move)
            return False
        previous = arrays.worlds.rovers[: Y + 1].copy()
        run_on_threads(Stages.move, link.stages, self._pois_move)
        variables = self._named_variables() if arrays.variables else {}
        if risen := apply_dynamics(dynamics, arrays, link, previous, variables):
            self._count_available(slice(None), arrays.worlds.highest_values, arrays.factors)
        return risen

    def _count_available(
        self, rows: slice | np.ndarray, values: np.ndarray, factors: np.ndarray
    ) -> None:
        worlds = self._state.arrays.worlds
        worlds.poi_available[rows] = self._link.available.of_one_window(values) * factors
        np.add.reduce(worlds.poi_available, 1, out=worlds.available)

    def _rescale(self) -> None:
        """Put what was paid into the new unit, so that rewards sum to objective / available."""
        arrays = self._state.arrays
        unit = share_of(1.0, arrays.worlds.available)
        ratio = share_of(arrays.unit, unit)
        paid = arrays.own_paid if self._payment.is_own else arrays.paid
        paid.T[...] *= ratio
        arrays.unit[:] = unit

    def _edit(self) -> tuple[np.ndarray, ...] | None:
        function, config = self._payment.edit, self.config
        sizes = self.n_worlds, config.n_rovers, config.n_pois
        return None if function is None else checked_edit(function, function(self._scene()), *sizes)

    def _conclude(self, edit: tuple[np.ndarray, ...] | None, out: Outputs) -> int:
        n_running = run_on_threads(Stages.conclude, self._link.stages, edit, out)
        if self._recorder is not None:
            self._recorder.record(self._scene())
        return n_running

    def _own_objective(self, due: np.ndarray, shape: tuple[int, ...]) -> ArrayLike:
        batched, per_episode = self._payment.batched, self._payment.per_episode
        if batched is not None:
            return batched(self._scene(), self._objectives(slice(0, self.n_worlds)))
        assert per_episode is not None
        earned = self._state.arrays.own_paid.reshape(shape).copy()
        if worlds := due.nonzero()[0].tolist():
            for world, episode in zip(worlds, self._episodes(worlds), strict=True):
                result = per_episode(episode)
                earned[world] = checked_objective(per_episode, result, earned.shape[1:])
        return earned
