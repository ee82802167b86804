"""Scores for the candidates of an outside optimiser."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import joblib
import numpy as np
from numpy.typing import ArrayLike

from baselines.policies.controllers import Controllers
from baselines.policies.network import default_network
from baselines.policies.stored_settings import has_code
from baselines.policies.team import LARGEST_WEIGHT, Team
from baselines.training.worlds import (
    Seeds,
    checked_seeds,
    count_layouts,
    episodic_batch,
    settings_for_any_world,
    settings_of_worlds,
)
from rover_envs import Batch, RoverBatch, make_config, play_out
from rover_envs.toolkit import allocate, as_array, bounded_array, flag, require_room, whole_number

_WEIGHTS_PER_BATCH = 2**18  # so that a batch's networks stay in the processor's cache


class Scores(NamedTuple):
    """How each candidate did in each world. Every field has leading axes of (candidates, seeds).

    Attributes:
        system: The team's score: G, or the prey captured.
        share: That over the most that it could be.
        objectives: (agents): each agent's objective under the env's `reward_mode`.
        system_by_type: (POI types): the parts of G. Predators have one.
        positions: (agents, 2): where the agents ended.
    """

    system: np.ndarray
    share: np.ndarray
    objectives: np.ndarray
    system_by_type: np.ndarray
    positions: np.ndarray


class Evaluator:
    """Scores flat vectors of weights, for any optimiser that asks and tells.

    Args:
        env_id: Any of `list_envs()`.
        hidden_size: By default 20 with one type of agent, and otherwise 32.
        shared: Whether a candidate holds a network per type of agent, or one per agent.
        n_threads: By default one per core, or just one if the settings hold code of your own.
        **settings: The env's.

    Attributes:
        network: The shape of each network. It has biases.
        n_weights: The length of a candidate: its networks, one after another.
    """

    def __init__(
        self,
        env_id: str,
        *,
        hidden_size: int | None = None,
        shared: bool = True,
        n_threads: int | None = None,
        **settings: object,
    ) -> None:
        self._env_id = env_id
        self._settings = dict(vars(make_config(env_id, settings)))
        if n_threads is None:
            n_threads = 1 if has_code(self._settings) else joblib.cpu_count()
        self._n_threads = whole_number("n_threads", n_threads, 1)
        self._n_layouts = count_layouts(self._settings)
        self._one_world = settings_for_any_world(self._settings)
        batch = self._new_batch(1)
        self.network = default_network(batch, hidden_size, biases=True)
        self._agents = batch.agents
        self._n_poi_types = len(self._settings.get("pois") or [None])
        self._positions = (
            "rover_positions" if isinstance(batch, RoverBatch) else "predator_positions"
        )
        by_type = flag("shared", shared)
        self._owners = batch.config.agent_types if by_type else np.arange(len(batch.agents))
        self._n_networks = int(self._owners[-1]) + 1
        self.n_weights = self._n_networks * self.network.n_weights
        self._idle: list[tuple[Batch, Controllers]] = []

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_idle": []}

    def __call__(self, candidates: ArrayLike, seeds: Seeds) -> Scores:
        """Play every candidate in the world of every seed.

        Args:
            candidates: (candidates, n_weights).
            seeds: One per world, and so one per layout if the layout differs by world.

        Returns:
            The scores. Each depends on its own candidate and seed alone.
        """
        seeds = checked_seeds(seeds)
        weights = self._networks_of(candidates)
        if self._n_layouts not in (1, len(seeds)):
            raise ValueError(f"got {len(seeds)} seeds for a layout of {self._n_layouts} worlds")
        n_worlds = len(weights) * len(seeds)
        n_agents = len(self._agents)
        shapes = (), (), (n_agents,), (self._n_poi_types,), (n_agents, 2)
        scores = allocate(
            f"the scores of {n_worlds:,} episodes",
            lambda zeros: Scores(*(zeros((n_worlds, *shape), np.float64) for shape in shapes)),
        )
        most = max(1, _WEIGHTS_PER_BATCH // (n_agents * self.network.n_weights))
        rounds = -(-n_worlds // (most * self._n_threads))
        size = -(-n_worlds // (rounds * self._n_threads))
        # All batches have one size, so that they can be kept. The last may overlap the one before.
        starts = [min(start, n_worlds - size) for start in range(0, n_worlds, size)]
        play = partial(self._play, weights, seeds, scores, size)
        with ThreadPoolExecutor(self._n_threads) as pool:
            list((pool.map if self._n_threads > 1 else map)(play, starts))
        return Scores(*(each.reshape(len(weights), len(seeds), *each.shape[1:]) for each in scores))

    def random_candidates(self, count: int, seed: int) -> np.ndarray:
        """New candidates as (count, n_weights), drawn from `seed` as the learners draw theirs."""
        generator = np.random.default_rng(seed)
        count = whole_number("count", count, 1)
        drawn = (2, count, self.n_weights), np.float64  # and then scaled
        require_room(f"drawing {count:,} candidates", [drawn])
        return self.network.random_weights(generator, count, self._n_networks).reshape(count, -1)

    def team(self, candidate: ArrayLike) -> Team:
        """One `candidate` as a team to save and play, in the first layout if there are several."""
        (networks,) = self._networks_of(as_array("candidate", candidate)[None])
        weights = networks[self._owners]
        return Team(self._env_id, self._one_world, self._agents, self.network, weights)

    def _networks_of(self, candidates: ArrayLike) -> np.ndarray:
        array = as_array("candidates", candidates)
        shape = max(len(array), 1) if array.ndim == 2 else 1, self.n_weights
        array = bounded_array("candidates", array, shape, -LARGEST_WEIGHT, LARGEST_WEIGHT)
        return array.astype(np.float32).reshape(len(array), self._n_networks, -1)

    def _new_batch(self, n_worlds: int) -> Batch:
        return episodic_batch(self._env_id, n_worlds, self._one_world)

    def _take_batch(self, size: int) -> tuple[Batch, Controllers]:
        with suppress(IndexError):
            batch, controllers = self._idle.pop()
            if batch.n_worlds == size:
                return batch, controllers
        return self._new_batch(size), Controllers(self.network, size, len(self._agents))

    def _play(
        self, weights: np.ndarray, seeds: list[int], scores: Scores, size: int, start: int
    ) -> None:
        batch, controllers = self._take_batch(size)
        candidates, worlds = np.divmod(np.arange(start, start + size), len(seeds))
        controllers.load(weights[candidates[:, None], self._owners])
        layout = (
            settings_of_worlds(self._settings, worlds)["layout"] if self._n_layouts > 1 else None
        )
        observations, _ = batch.reset([seeds[world] for world in worlds], {"layout": layout})
        objectives, info = play_out(batch, controllers.driving(batch), observations)
        by_type = getattr(batch.objectives(), "system_by_type", info["team_score"][:, None])
        ends = getattr(batch.scene(), self._positions)
        results = info["team_score"], info["team_score_share"], objectives, by_type, ends
        for field, values in zip(scores, results, strict=True):
            field[start : start + size] = values
        self._idle.append((batch, controllers))
