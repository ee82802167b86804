"""Training on the batch API. Each world of a batch is one independent run."""

import inspect
from collections.abc import Mapping, Sequence

import numpy as np

from baselines.neuroevolution.coevolution import Coevolution
from baselines.neuroevolution.curriculum import Curriculum, Stage, stages_of
from baselines.neuroevolution.curves import CurveRecorder, Progress, Training
from baselines.neuroevolution.episodes import (
    Seeds,
    checked_seeds,
    play_episode,
    run_generators,
    settings_of_worlds,
)
from baselines.neuroevolution.epsilon_greedy import EpsilonGreedy
from baselines.neuroevolution.learner import Learner
from baselines.neuroevolution.networks import Controllers, Network, default_network
from baselines.neuroevolution.strategy import EvolutionStrategy
from baselines.neuroevolution.team import Team
from rover_envs import RoverBatch
from rover_envs.toolkit import known_keys, one_of

LEARNERS: dict[str, type[Learner]] = {
    "paper": EpsilonGreedy,
    "ccea": Coevolution,
    "es": EvolutionStrategy,
}
# The settings that give a network's inputs and outputs their meaning.
_INTERFACE = (
    *("n_sectors", "sectors", "angular_weighting", "sensor_falloff", "sensor_scale"),
    *("sensor_floor", "sensor_reduce", "empty_reading", "log_readings", "observe_time"),
    *("observe_type", "frame", "actions", "announce_headings", "signal_size", "memory_steps"),
)


def train(
    env_id: str,
    seeds: Seeds,
    episodes: int = 3000,
    *,
    learner: str | type[Learner] = "paper",
    options: Mapping[str, object] | None = None,
    hidden_size: int | None = None,
    start: Team | Sequence[Team] | None = None,
    curriculum: Curriculum = (),
    progress: Progress | None = None,
    **settings: object,
) -> Training:
    """Train one team per seed. Each rover is scored by the env's `reward_mode`.

    Args:
        env_id: A rover id.
        seeds: One per run. A run's result depends on its own seed alone.
        episodes: The episodes of each run, those of the curriculum included.
        learner: "paper", "ccea", "es", or a subclass of `Learner`.
        options: The learner's own arguments.
        hidden_size: By default the paper's: 20 with one type of rover, and otherwise 32.
        start: A team to begin from, or one per run. Its network is kept, and so are the settings
            of its sensors and actions unless you give them.
        curriculum: Pairs of a number of episodes and changes to the settings, played first.
        progress: Told how many more episodes are done, over all runs.
        **settings: The env's.

    Returns:
        The learning curves and the teams.
    """
    kind, seeds = _learner_class(learner), checked_seeds(seeds)
    options = _checked_options(kind, options)
    teams = _starting_teams(start, len(seeds))
    inherited = {k: v for team in teams[:1] for k, v in team.settings.items() if k in _INTERFACE}
    stages = stages_of(
        env_id, seeds, episodes, curriculum, {**kind.env_defaults, **inherited, **settings}
    )
    network = _network(stages, kind, hidden_size, teams)
    curves, generators = CurveRecorder(stages, progress), run_generators(seeds)
    agents: tuple[str, ...] = ()

    for stage in stages:
        batch = stage.batch
        if batch.agents != agents:
            agents = batch.agents
            search = kind(network, batch.config.rover_types, generators, **options)
            controllers = Controllers(network, len(seeds), len(agents))
            if teams:
                search.start_from(np.stack([team.weights_for(batch) for team in teams]))
        for observations in stage.starts():
            controllers.load(search.propose())
            objectives, info = play_episode(batch, observations, controllers.act)
            search.learn(objectives)
            curves.record(batch, info)
        teams = [
            Team(env_id, settings_of_worlds(stage.settings, run), agents, network, weights)
            for run, weights in zip(range(len(seeds)), search.best(), strict=True)
        ]
    return Training(curves.shares, curves.observed, teams)


def _learner_class(learner: str | type[Learner]) -> type[Learner]:
    if isinstance(learner, str):
        return LEARNERS[one_of("learner", learner, LEARNERS)]
    if not (isinstance(learner, type) and issubclass(learner, Learner)):
        raise TypeError(f"learner must be a name or a subclass of Learner, not {learner!r}")
    return learner


def _checked_options(
    kind: type[Learner], options: Mapping[str, object] | None
) -> Mapping[str, object]:
    parameters = inspect.signature(kind).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return options or {}
    names = [
        each.name
        for place, each in enumerate(parameters)
        if place >= 3 or each.kind is each.KEYWORD_ONLY
    ]
    return known_keys(f"{kind.__name__} option", options or {}, names)


def _starting_teams(start: Team | Sequence[Team] | None, n_runs: int) -> list[Team]:
    if start is None:
        return []
    teams = list(start) if isinstance(start, Sequence) else [start] * n_runs
    if not all(isinstance(team, Team) for team in teams):
        raise TypeError(f"start must be a Team or a list of them, not {start!r}")
    if len(teams) != n_runs or len({team.network for team in teams}) > 1:
        raise ValueError(f"start must be one team, or {n_runs} with networks of one shape")
    return teams


def _network(
    stages: list[Stage], kind: type[Learner], hidden_size: int | None, teams: list[Team]
) -> Network:
    """The network that serves every stage. Whatever would stop a later stage raises now."""
    first = stages[0].batch
    network = teams[0].network if teams else default_network(first, hidden_size, kind.biases)
    if hidden_size not in (None, network.n_hidden):
        raise ValueError(f"hidden_size is {hidden_size}, but start has {network.n_hidden}")
    can_resize = kind.shared and kind.start_from is not Learner.start_from
    for batch in (stage.batch for stage in stages[1:]):
        if _kinds_and_spaces(batch) != _kinds_and_spaces(first):
            raise ValueError(
                "a curriculum must keep the rover types, the actions and the observation's length"
            )
        if batch.agents != first.agents and not can_resize:
            raise ValueError(
                "to change the number of rovers, a curriculum needs a learner that is `shared` "
                'and has `start_from`, such as "es"'
            )
    return network


def _kinds_and_spaces(batch: RoverBatch) -> tuple[object, ...]:
    return list(batch.config.rover_counts), batch.observation_space.shape, batch.action_space
