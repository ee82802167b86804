"""The predator/prey simulator: many worlds per call."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from predator_prey_env import kernels, layouts
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.global_state import WRITE_STATE
from predator_prey_env.grid import N_MOVES
from predator_prey_env.messages import COPY, LINK, reception_table
from predator_prey_env.observations import observation_layout, observation_names
from predator_prey_env.scene import REPORT_BELIEFS, Beliefs
from predator_prey_env.scoring.metrics import coordination_quality
from predator_prey_env.state import NOBODY, new_params, new_worlds
from rover_envs.core.batch import Batch, Info, Outputs, Renderer
from rover_envs.core.bitset import WORD_BITS, words_for
from rover_envs.core.memory import Zeros, allocate
from rover_envs.core.simd import lanes
from rover_envs.core.threads import run_over_worlds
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
        self.action_space = (
            spaces.MultiDiscrete([N_MOVES, config.message_size])
            if config.message_size
            else spaces.Discrete(N_MOVES)
        )
        self.state_space = spaces.Box(0, 1, (2 * config.n_animals + config.n_prey + 1,), np.float32)
        self._action_shape = (self.n_worlds, config.n_predators, *(self.action_space.shape or ()))

        size = f"{self.n_worlds:,} worlds of {config.n_predators:,} predators"
        size += f" and {config.n_prey:,} prey"
        self._sim, self._actions = allocate(size, self._new_arrays, self._output_specs)
        self._action_limits = np.array(
            [N_MOVES, config.message_size][: self._actions.shape[2]], float
        )
        self._world_numbers = np.arange(self.n_worlds)
        self._one_word = config.n_animals <= WORD_BITS

    @cached_property
    def observation_names(self) -> tuple[str, ...]:
        """What each entry of an observation is. Slots count from the nearest: `prey_0_dx`."""
        return observation_names(self.config)

    def _new_arrays(self, zeros: Zeros) -> tuple[kernels.Simulation, np.ndarray]:
        config, n_worlds, n_predators = self.config, self.n_worlds, self.config.n_predators
        n_words = words_for(config.n_animals)
        sim = kernels.Simulation(
            new_params(config),
            observation_layout(config),
            kernels.Tables(
                np.full(n_predators, config.skip_probability),
                config.capability_table,
                reception_table(config),
            ),
            new_worlds(zeros, n_worlds, config),
            kernels.Workspace(
                sensed=zeros((n_worlds, config.n_animals, n_words), np.uint64),
                news=zeros((n_worlds, config.n_animals, n_words), np.uint64),
                links=zeros((n_worlds, n_predators, n_predators), LINK),
                n_links=zeros((n_worlds, n_predators), np.uint32),
                copies=zeros((n_worlds, n_predators**2 + 1), COPY),
                ranks=zeros((n_worlds, config.n_animals + lanes.WIDTH), np.float32),
                nearest=zeros((n_worlds, config.n_animals), np.int64),
            ),
        )
        return sim, zeros((n_worlds, n_predators, 2 if config.message_size else 1), np.float64)

    def _checked_layout(self, layout: Mapping[str, object]) -> np.ndarray:
        return layouts.checked_layout(layout, self.config)

    def _checked_actions(self, actions: object) -> np.ndarray:
        given = numeric_array("actions", actions, self._action_shape)
        # Kernels see only this copy, whatever the type, strides or owner of the caller's array.
        self._actions.reshape(given.shape)[...] = given
        limits = self._action_limits
        invalid = kernels.FIRST_INVALID.run(self._actions.reshape(-1, len(limits)), limits)
        if invalid != NOBODY:
            world, predator = divmod(invalid, len(self.agents))
            where = f" in world {world}" if self.n_worlds > 1 else ""
            raise ValueError(
                f"the action of {self.agents[predator]}{where} must be whole and lie in "
                f"{self.action_space}, not {given[world, predator].tolist()}"
            )
        return self._actions

    def _reset(self, selected: np.ndarray, reseeded: bool, layout: np.ndarray, out: Outputs) -> int:
        worlds = self._sim.worlds
        for array in worlds:
            array[selected] = 0
        worlds.episodes["last_step"][selected] = self.config.max_cycles
        layouts.PLACE.run(selected, self._streams, layout, worlds, self._sim.params)
        return self._step(self._actions[:0], out)

    def _step(self, actions: np.ndarray, out: Outputs) -> int:
        return run_over_worlds(
            kernels.advance_kernel(self._one_word),
            self.n_worlds,
            self.n_threads,
            self._sim,
            self._streams,
            actions,
            out,
        )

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
        animals = self._sim.worlds.animals[self._numbers("positions", worlds)]
        cells = np.stack([animals["x"], animals["y"]], -1)
        cells[animals["captured_at"] > 0] = NOBODY
        return cells

    def beliefs(self, worlds: slice = slice(None)) -> Beliefs:
        """All that each predator knows of where the others are. Its observation is a digest.

        Args:
            worlds: The worlds to report on.

        Returns:
            Arrays of (worlds, predators, animals, ...).
        """
        numbers = self._numbers("beliefs", worlds)
        shape = len(numbers), self.config.n_predators, self.config.n_animals
        out = np.empty((*shape, 2), np.int32), np.empty(shape, np.float32), np.empty(shape, bool)
        known = numbers, self._sim.worlds, self.config.belief_lifetime
        run_over_worlds(REPORT_BELIEFS, len(numbers), self.n_threads, *known, out)
        return Beliefs(*out)

    def heard(self, worlds: slice = slice(None)) -> np.ndarray:
        """Whose message each predator accepted in the last step.

        Args:
            worlds: The worlds to report on.

        Returns:
            Booleans of (worlds, receiver, origin).
        """
        as_bytes = (
            self._sim.worlds.heard[self._numbers("heard", worlds)].astype("<u8").view(np.uint8)
        )
        return np.unpackbits(as_bytes, -1, len(self.agents), "little").astype(bool)

    def state(self) -> np.ndarray:
        """The truth, for centralised critics.

        Returns:
            A row per world: each animal's (x, y) / `grid_size`, whether each prey is free, and the
            share of the steps used.
        """
        self._require_reset("state")
        state = np.empty((self.n_worlds, *self.state_space.shape), np.float32)
        WRITE_STATE.run(self._sim.worlds, self._sim.params, state)
        return state

    def metrics(self) -> Info:
        """Measures of each world's episode so far.

        Returns:
            `steps`, `captured`, `captured_share`, `collisions`, `messages_received` and
            `coordination`, each with an entry per world.
        """
        self._require_reset("metrics")
        episodes = self._sim.worlds.episodes
        share = episodes["captured"] / self.config.n_prey
        return {
            "steps": episodes["step"].copy(),
            "captured": episodes["captured"].copy(),
            "captured_share": share,
            "collisions": episodes["collisions"].copy(),
            "messages_received": episodes["messages"].copy(),
            "coordination": coordination_quality(
                share, episodes["messages"], episodes["collisions"], len(self.agents)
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
