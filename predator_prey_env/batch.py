"""The predator/prey simulator: many worlds per call."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from predator_prey_env import kernels, layouts
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import N_MOVES
from predator_prey_env.messages import COPY, LINK, reception_table
from predator_prey_env.metrics import coordination_quality
from predator_prey_env.observations import new_form
from predator_prey_env.reports import REPORT_BELIEFS, WRITE_STATE, Beliefs
from predator_prey_env.world import NOBODY, new_rules, new_worlds
from rover_envs.core.batch import Batch, Info, Outputs, Renderer
from rover_envs.core.bitset import WORD_BITS, words_for
from rover_envs.core.eraser import Eraser
from rover_envs.core.memory import Zeros, allocate
from rover_envs.core.simd import lanes
from rover_envs.core.threads import run_over_worlds
from rover_envs.core.validation import numeric_array, whole_number


class PredatorPreyBatch(Batch):
    """Predators on a torus that must surround each prey, and can talk over a lossy radio."""

    config: PredatorPreyConfig
    info_types: ClassVar[dict[str, type]] = {
        "team_score": np.float64,
        "team_score_share": np.float64,
    }

    def __init__(self, config: PredatorPreyConfig, *args: Any, **kwargs: Any) -> None:
        super().__init__(config, *args, **kwargs)
        self.agents = tuple(f"predator_{number}" for number in range(config.n_predators))
        form = new_form(config)
        self.observation_space = spaces.Box(0 if form.binary else -1, 1, (form.length,), np.float32)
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
        self._eraser = Eraser(self._sim.worlds)
        self._world_numbers = np.arange(self.n_worlds)
        self._one_word = config.n_animals <= WORD_BITS

    def _new_arrays(self, zeros: Zeros) -> tuple[kernels.Simulation, np.ndarray]:
        config, n_worlds, n_predators = self.config, self.n_worlds, self.config.n_predators
        n_words = words_for(config.n_animals)
        sim = kernels.Simulation(
            new_rules(config),
            new_form(config),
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
        return sim, zeros((n_worlds, n_predators, 2 if config.message_size else 1), np.int64)

    def _checked_layout(self, layout: Any) -> np.ndarray:
        return layouts.checked_layout(layout, self.config)

    def _checked_actions(self, actions: Any) -> np.ndarray:
        given = numeric_array("actions", actions, self._action_shape)
        flat = (given if given.dtype in kernels.TAKE_ACTIONS else given.astype(np.float64)).ravel()
        invalid = kernels.TAKE_ACTIONS[flat.dtype].run(
            flat, self.config.message_size, self._actions
        )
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
        self._eraser.clear(selected)
        worlds.episodes["last_step"][selected] = self.config.max_cycles
        layouts.PLACE.run(selected, self._streams, layout, worlds, self._sim.rules)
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

    def positions(self, worlds: slice = slice(None)) -> np.ndarray:
        """The true (x, y) of the predators and then the prey; (−1, −1) once a prey is captured."""
        self._require_reset("positions")
        animals = self._sim.worlds.animals[worlds]
        cells = np.stack([animals["x"], animals["y"]], -1)
        cells[animals["captured_at"] > 0] = NOBODY
        return cells

    def beliefs(self, worlds: slice = slice(None)) -> Beliefs:
        """All that each predator knows of where the others are. Its observation is a digest."""
        self._require_reset("beliefs")
        numbers = self._world_numbers[worlds].copy()
        shape = len(numbers), self.config.n_predators, self.config.n_animals
        out = np.empty((*shape, 2), np.int32), np.empty(shape, np.float32), np.empty(shape, bool)
        known = numbers, self._sim.worlds, self.config.belief_lifetime
        run_over_worlds(REPORT_BELIEFS, len(numbers), self.n_threads, *known, out)
        return Beliefs(*out)

    def heard(self, worlds: slice = slice(None)) -> np.ndarray:
        """Whose message each predator accepted in the last step, as (worlds, receiver, origin)."""
        self._require_reset("heard")
        as_bytes = self._sim.worlds.heard[worlds].astype("<u8").view(np.uint8)
        return np.unpackbits(as_bytes, -1, len(self.agents), "little").astype(bool)

    def state(self) -> np.ndarray:
        """Every animal's (x, y) / grid_size, whether each prey is free, and the time used."""
        self._require_reset("state")
        state = np.empty((self.n_worlds, *self.state_space.shape), np.float32)
        WRITE_STATE.run(self._sim.worlds, self._sim.rules, state)
        return state

    def metrics(self) -> Info:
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
        from predator_prey_env.render import PredatorPreyRenderer  # pygame is slow to import

        return PredatorPreyRenderer(self, whole_number("world", world, 0, self.n_worlds - 1))
