"""Training and scoring on the batch API. Each world of a batch is one independent run."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from baselines.neuroevolution.coevolution import Coevolution
from baselines.neuroevolution.epsilon_greedy import EpsilonGreedy
from baselines.neuroevolution.learner import Learner
from baselines.neuroevolution.networks import Controllers, Network
from baselines.neuroevolution.strategy import EvolutionStrategy
from baselines.neuroevolution.team import Team
from rover_envs import make_batch
from rover_envs.api.registry import make_config
from rover_envs.core.batch import Step
from rover_envs.core.memory import allocate
from rover_envs.core.validation import known_keys, one_of, whole_number
from rover_envs.rovers.batch import RoverBatch
from rover_envs.rovers.config import RoverConfig

LEARNERS: dict[str, type[Learner]] = {
    "paper": EpsilonGreedy,
    "ccea": Coevolution,
    "es": EvolutionStrategy,
}
MAX_EPISODES = 10**8
_STEPS_PER_DRAW = 64
_HIDDEN_UNITS = {1: 20, 2: 32}  # the paper's, by the number of rover types

Policy = Callable[[np.ndarray], np.ndarray]
Progress = Callable[[int], Any]


class Training(NamedTuple):
    """`shares` and `observed` are (runs, episodes)."""

    shares: np.ndarray  # G over the available value
    observed: np.ndarray  # the share of POIs that were fully observed
    teams: list[Team]  # each run's best networks at the end; empty if nothing was learned

    @classmethod
    def join(cls, parts: Sequence["Training"]) -> "Training":
        """The runs of all parts together."""
        shares, observed, teams = zip(*parts, strict=True)
        return cls(np.concatenate(shares), np.concatenate(observed), list(chain(*teams)))


def train(
    env_id: str,
    seeds: Sequence[int],
    episodes: int = 3000,
    *,
    learner: str = "paper",
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Training:
    """Train one team per seed. Each rover is scored by the env's `reward_mode`.

    `options` go to the learner. `progress` is told how many more episodes are done. A run's result
    depends on its own seed alone.
    """
    kind = LEARNERS[one_of("learner", learner, LEARNERS)]
    options = known_keys(f"{learner} option", options or {}, option_names(learner))
    settings = kind.env_defaults | settings
    batch = _batch(env_id, seeds, settings)
    types, n_types = batch.config.rover_types, len(batch.config.rover_counts)
    network = Network(batch.observation_space.shape[0], _HIDDEN_UNITS[n_types], kind.biases)
    search = kind(network, types, _generators(seeds), **options)
    controllers = Controllers(network, len(seeds), len(types))

    def episode(observations: np.ndarray) -> Step:
        controllers.load(search.propose())
        last = play_episode(batch, observations, controllers.act)
        search.learn(last.rewards)
        return last

    shares, observed = _run(batch, seeds, episodes, episode, progress)
    kept = vars(batch.config) | {"reward_timing": settings.get("reward_timing", "step")}
    teams = [Team(env_id, kept, batch.agents, network, weights) for weights in search.best()]
    return Training(shares, observed, teams)


def option_names(learner: str) -> list[str]:
    parameters = inspect.signature(LEARNERS[learner]).parameters.values()
    return [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]


def run_random(
    env_id: str,
    seeds: Sequence[int],
    episodes: int = 3000,
    *,
    progress: Progress | None = None,
    **settings: Any,
) -> Training:
    """Uniform actions at every step, on the worlds that `train` sees with these seeds."""
    batch, generators = _batch(env_id, seeds, settings), _generators(seeds)

    def draws() -> Iterator[np.ndarray]:
        for done in range(0, batch.max_cycles, _STEPS_PER_DRAW):
            shape = (min(_STEPS_PER_DRAW, batch.max_cycles - done), len(batch.agents), 2)
            yield from 2 * np.stack([each.random(shape, np.float32) for each in generators], 1) - 1

    def episode(observations: np.ndarray) -> Step:
        actions = draws()
        return play_episode(batch, observations, lambda _: next(actions))

    return Training(*_run(batch, seeds, episodes, episode, progress), [])


def evaluate(team: Team, seeds: Sequence[int], **changes: Any) -> np.ndarray:
    """The share of the available value that the team earns in the new world of each seed."""
    batch = _batch(team.env_id, seeds, team.settings | changes)
    controllers = Controllers(team.network, len(seeds), len(team.agents))
    controllers.load(np.broadcast_to(team.weights, (len(seeds), *team.weights.shape)))
    observations, _ = batch.reset(seed=seeds)
    return play_episode(batch, observations, controllers.act).info["team_score_share"]


def play_episode(batch: RoverBatch, observations: np.ndarray, policy: Policy) -> Step:
    """Play on to the end of the episode, and return its last step."""
    step = batch.step(policy(observations))
    while batch.n_running:
        step = batch.step(policy(step.observations))
    return step


def _batch(env_id: str, seeds: Sequence[int], settings: Mapping[str, Any]) -> RoverBatch:
    if np.ndim(seeds) != 1 or not len(seeds):
        raise ValueError(f"seeds must be a list with one seed per run, not {seeds!r}")
    if not isinstance(make_config(env_id, settings), RoverConfig):
        raise ValueError(f"{env_id} is not a rover task")
    paid_at_the_end = {**settings, "reward_timing": "episode"}
    return make_batch(env_id, len(seeds), reuse_buffers=True, **paid_at_the_end)


def _generators(seeds: Sequence[int]) -> list[np.random.Generator]:
    """Spawned, so that they are independent of the worlds drawn from the same seeds."""
    return [np.random.default_rng(whole_number("seed", seed, 0)).spawn(1)[0] for seed in seeds]


def _run(
    batch: RoverBatch,
    seeds: Sequence[int],
    episodes: int,
    episode: Callable[[np.ndarray], Step],
    progress: Progress | None,
) -> tuple[np.ndarray, np.ndarray]:
    episodes = whole_number("episodes", episodes, 1, MAX_EPISODES)
    what = f"the curves of {len(seeds):,} runs of {episodes:,} episodes"
    shares, counts = allocate(what, lambda zeros: zeros((2, len(seeds), episodes), np.float32))
    for number in range(episodes):
        observations, _ = batch.reset(seed=None if number else seeds)
        info = episode(observations).info
        shares[:, number], counts[:, number] = info["team_score_share"], info["pois_observed"]
        if progress:
            progress(len(seeds))
    return shares, counts / batch.config.n_pois
