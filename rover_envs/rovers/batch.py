"""The rover simulator: many worlds per call."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from rover_envs.core.batch import Batch, Info, Outputs, Renderer, one_world
from rover_envs.core.eraser import Eraser
from rover_envs.core.jit import Kernel
from rover_envs.core.memory import Zeros, allocate
from rover_envs.core.threads import run_over_worlds
from rover_envs.core.validation import bounded_array, numeric_array, whole_number
from rover_envs.rovers import layouts
from rover_envs.rovers.config import RoverConfig
from rover_envs.rovers.global_state import WRITE_STATE, state_space
from rover_envs.rovers.kernels import (
    Simulation,
    episode_memory,
    new_simulation,
    step_kernel,
)
from rover_envs.rovers.motion import TAKE_ACTIONS
from rover_envs.rovers.observations import extras_of, observation_space
from rover_envs.rovers.scene import Scene, plain_fields
from rover_envs.rovers.scoring.objectives import DIFFERENCE, LOCAL, Objectives, objective
from rover_envs.rovers.scoring.rewards import reward_unit, share_of
from rover_envs.rovers.scoring.scorers import Scoring
from rover_envs.rovers.scoring.state import available_per_poi
from rover_envs.rovers.sensors import sensors_of
from rover_envs.rovers.state import VALUE
from rover_envs.rovers.trajectories import Episode, Recorder

_LARGEST_OBJECTIVE = 1e300


class RoverBatch(Batch):
    """Any of the rover tasks; the config decides which."""

    config: RoverConfig
    info_types: ClassVar[dict[str, type]] = {
        "team_score": np.float64,
        "team_score_share": np.float64,
        "pois_observed": np.int64,
    }

    def __init__(self, config: RoverConfig, *args: Any, **kwargs: Any) -> None:
        super().__init__(config, *args, **kwargs)
        counts, (_, sensors) = config.rover_counts, sensors_of(config)
        self.agents = tuple(f"{kind}_{i}" for kind, count in counts.items() for i in range(count))
        n_readings = sensors.n_groups * sensors.n_sectors
        self.observation_space = observation_space(n_readings, extras_of(config))
        self.action_space = spaces.Box(-1, 1, (2,), np.float32)
        self.state_space = state_space(config)

        size = f"{self.n_worlds:,} worlds of {config.n_rovers:,} rovers and {config.n_pois:,} POIs"
        arrays = allocate(size, self._new_arrays, self._output_specs)
        self._sim, self._lasting_pois, self._poi_available, self._own_paid = arrays
        recording = config.record_trajectories or callable(config.reward_mode)
        self._recorder = Recorder(config, self.n_worlds) if recording else None
        self._eraser = Eraser((*episode_memory(self._sim), self._own_paid))
        self._kernel = self._step_kernel()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernel": None}  # kernels do not pickle

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._kernel = self._step_kernel()

    def objectives(self) -> Objectives:
        """Each world's objectives over its episode so far, whatever the reward mode."""
        self._require_reset("objectives")
        return self._objectives(np.arange(self.n_worlds))

    def scene(self, worlds: slice = slice(None)) -> Scene:
        """Where everything is, and what each POI has paid."""
        self._require_reset("scene")
        everything, step = self._sim.worlds, self._sim.worlds.step[worlds]
        best = self._sim.book.tally.best[worlds]
        return Scene(
            rover_types=self.config.rover_types[None].repeat(len(step), axis=0),
            poi_available=self._poi_available[worlds].copy(),
            step=step.copy(),
            last_step=everything.last_step[worlds].copy(),
            **plain_fields(everything.rovers[:, worlds], everything.pois[:, worlds], best),
        )

    def episode(self, world: int = 0) -> Episode:
        """One world's trajectories so far."""
        if self._recorder is None:
            raise RuntimeError("episode() needs the setting record_trajectories=True")
        self._require_reset("episode")
        world = whole_number("world", world, 0, self.n_worlds - 1)
        objectives = one_world(self._objectives(np.array([world])), 0)
        return self._recorder.episode(self.config, self._sim, world, objectives)

    def state(self) -> np.ndarray:
        self._require_reset("state")
        sim, state = self._sim, np.empty((self.n_worlds, *self.state_space.shape), np.float32)
        payments = sim.book.tally.best, self._poi_available
        WRITE_STATE.run(sim.worlds, sim.physics, *payments, self.config.poi_value_range[1], state)
        return state

    def metrics(self) -> Info:
        self._require_reset("metrics")
        tally = self._sim.book.tally
        share = share_of(tally.system, self._sim.payroll.available)
        measures = (tally.system.copy(), share, tally.n_observed.copy())
        return dict(zip(self.info_types, measures, strict=True))

    def renderer(self, world: int = 0) -> Renderer:
        from rover_envs.rovers.render import RoverRenderer  # loads pygame

        return RoverRenderer(self, whole_number("world", world, 0, self.n_worlds - 1))

    def _new_arrays(self, zeros: Zeros) -> tuple[Simulation, np.ndarray, np.ndarray, np.ndarray]:
        return (
            new_simulation(zeros, self.n_worlds, self.config),
            zeros((self.n_worlds, VALUE + 1, self.config.n_pois), np.float32),
            zeros((self.n_worlds, self.config.n_pois), np.float64),
            zeros((self.n_worlds, self.config.n_rovers), np.float64),
        )

    def _step_kernel(self) -> Kernel:
        scoring = Scoring(self.config.rule, self.config.visits)
        return step_kernel(scoring, sensors_of(self.config)[0])

    def _objectives(self, worlds: np.ndarray) -> Objectives:
        tally, index = self._sim.book.tally, (worlds[:, None], np.arange(len(self.agents)))
        return Objectives(
            system=tally.system[worlds],
            local=objective(tally, LOCAL, *index),
            difference=objective(tally, DIFFERENCE, *index),
            available=self._sim.payroll.available[worlds],
        )

    def _checked_layout(self, layout: Any) -> layouts.Layout:
        if self._recorder is not None:
            self._recorder.make_room(self.max_cycles)
        return layouts.checked_layout(layout, self.config)

    def _checked_actions(self, actions: Any) -> np.ndarray:
        given = numeric_array("actions", actions, (self.n_worlds, len(self.agents), 2))
        given = np.ascontiguousarray(given, None if given.dtype in TAKE_ACTIONS else np.float64)
        kernel, commands = TAKE_ACTIONS[given.dtype], self._sim.commands
        if run_over_worlds(kernel, self.n_worlds, self.n_threads, given, commands):
            world, rover, _ = np.argwhere(~np.isfinite(given))[0]
            place = self.agents[rover] + (f" in world {world}" if self.n_worlds > 1 else "")
            raise ValueError(f"the action of {place} is NaN or infinite: {given[world, rover]}")
        return commands

    def _reset(self, selected: np.ndarray, reseeded: bool, layout: Any, out: Outputs) -> int:
        sim, config, worlds = self._sim, self.config, self._sim.worlds
        scatter = layouts.scatter_of(config, all_new=reseeded)
        pois = self._lasting_pois
        layouts.DRAW_LAYOUTS.run(selected, self._streams, worlds, pois, sim.physics, scatter)
        layouts.apply_layout(layout, worlds, selected)
        self._eraser.clear(selected)
        worlds.last_step[selected] = config.max_cycles
        self._poi_available = available_per_poi(config, worlds.pois[VALUE])
        np.add.reduce(self._poi_available, 1, out=sim.payroll.available)
        return self._run(False, out)

    def _step(self, actions: np.ndarray, out: Outputs) -> int:
        reward, worlds = self.config.reward_mode, self._sim.worlds
        if not callable(reward):
            return self._run(True, out)
        moving, (_, rewards, terminated, *_) = worlds.step < worlds.last_step, out
        self._n_running = self._run(True, out)  # kept in step even if the user's function raises
        due = moving & (terminated[:, 0] | self._sim.payroll.every_step)
        self._pay_own_reward(reward, np.flatnonzero(due), rewards)
        return self._n_running

    def _run(self, advance: bool, out: Outputs) -> int:
        sim = self._sim
        running = run_over_worlds(self._kernel, self.n_worlds, self.n_threads, sim, advance, out)
        if self._recorder is not None:
            self._recorder.record(sim)
        return running

    def _pay_own_reward(
        self, reward: Callable[[Episode], Any], worlds: np.ndarray, rewards: np.ndarray
    ) -> None:
        limits = (len(self.agents),), -_LARGEST_OBJECTIVE, _LARGEST_OBJECTIVE
        for world in worlds:
            earned = bounded_array("reward_mode's result", reward(self.episode(world)), *limits)
            unit = reward_unit(self._sim.payroll, world)
            rewards[world] = (earned - self._own_paid[world]) * unit
            self._own_paid[world] = earned
