"""Training on the batch API. Each world of a batch is one independent run."""

import inspect
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from baselines.neuroevolution.coevolution import Coevolution
from baselines.neuroevolution.controllers import Controllers
from baselines.neuroevolution.curriculum import Curriculum, Stage, stages_of
from baselines.neuroevolution.curves import CurveRecorder, Progress, Training
from baselines.neuroevolution.episodes import (
    Seeds,
    checked_seeds,
    complete_settings,
    play_episode,
    run_generators,
    settings_of_worlds,
)
from baselines.neuroevolution.epsilon_greedy import EpsilonGreedy
from baselines.neuroevolution.learner import Learner
from baselines.neuroevolution.networks import Network, default_network
from baselines.neuroevolution.ppo import PPO
from baselines.neuroevolution.strategy import EvolutionStrategy
from baselines.neuroevolution.team import Team
from baselines.storage import Json
from rover_envs import RoverBatch, RoverConfig
from rover_envs.toolkit import known_keys, one_of, require_room

LEARNERS: dict[str, type[Learner]] = {
    "paper": EpsilonGreedy,
    "ccea": Coevolution,
    "es": EvolutionStrategy,
}
"""The evolutionary learners, by the name that `train` takes."""
_PPO_UNITS, _PPO_LAYERS = 64, 2
_COPIES = 4  # of each network: a trial, its noise, the compiled form and the team's
Kind: TypeAlias = type[Learner] | type[PPO]


def train(
    env_id: str,
    seeds: Seeds,
    episodes: int = 3000,
    *,
    learner: str | type[Learner] = "paper",
    options: Mapping[str, object] | None = None,
    hidden_size: int | None = None,
    n_layers: int | None = None,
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
        learner: "paper", "ccea", "es", "ppo", or a subclass of `Learner`.
        options: The learner's own arguments.
        hidden_size: The units in a hidden layer. By default 64 for PPO, and for the others the
            paper's: 20 with one type of rover, and otherwise 32.
        n_layers: The hidden layers. By default 2 for PPO, and otherwise 1.
        start: A team to begin from, or one per run. Its network is kept, and so are the settings
            of its sensors and actions unless you give them.
        curriculum: Pairs of a number of episodes and changes to the settings, played first.
        progress: Told how many more episodes are done, over all runs.
        **settings: The env's.

    Returns:
        The learning curves and the teams.
    """
    kind, seeds = _learner_class(learner), checked_seeds(seeds)
    own_options = _checked_options(kind, options)
    teams = _starting_teams(start, len(seeds))
    defaults = {**kind.env_defaults, **(teams[0].interface if teams else {})}
    if kind is PPO and not teams:  # one network drives all, so it must know whom it drives
        config = RoverConfig(**complete_settings(env_id, settings))
        defaults["observe_type"] = len(config.rover_counts) > 1
    stages = stages_of(env_id, seeds, episodes, curriculum, defaults | settings)
    network = _network(stages, kind, hidden_size, n_layers, teams)
    most_rovers = max(len(stage.batch.agents) for stage in stages)
    copies = (_COPIES, len(seeds), most_rovers, network.n_weights), np.float32
    require_room(f"{len(seeds):,} runs of networks with {network.n_weights:,} weights", [copies])
    curves, generators = CurveRecorder(stages, progress), run_generators(seeds)

    def team_of(stage: Stage, run: int, weights: np.ndarray) -> Team:
        agents, own = stage.batch.agents, settings_of_worlds(stage.settings, run)
        return Team(env_id, own, agents, network, weights)

    if not issubclass(kind, Learner):
        starts = list(map(_shared_weights, teams)) or [None] * len(seeds)
        teams, n_rovers = [], len(stages[-1].batch.agents)
        for run, generator in enumerate(generators):
            ppo = kind(network, generator, **own_options)
            curves.record_run(run, ppo.train(env_id, stages, run, starts[run]))
            teams.append(team_of(stages[-1], run, np.tile(ppo.best(), (n_rovers, 1))))
        return Training(curves.shares, curves.observed, teams)

    agents: tuple[str, ...] = ()
    for stage in stages:
        batch = stage.batch
        if batch.agents != agents:
            agents = batch.agents
            search = kind(network, batch.config.rover_types, generators, **own_options)
            controllers = Controllers(network, len(seeds), len(agents))
            if teams:
                search.start_from(np.stack([team.weights_for(batch) for team in teams]))
        for observations in stage.starts():
            controllers.load(search.propose())
            objectives, info = play_episode(batch, observations, controllers.act)
            search.learn(objectives)
            curves.record(batch, info)
        best = zip(range(len(seeds)), search.best(), strict=True)
        teams = [team_of(stage, run, weights) for run, weights in best]
    return Training(curves.shares, curves.observed, teams)


def _learner_class(learner: str | type[Learner]) -> Kind:
    if isinstance(learner, str):
        return LEARNERS.get(one_of("learner", learner, [*LEARNERS, "ppo"]), PPO)
    if not (isinstance(learner, type) and issubclass(learner, Learner)):
        raise TypeError(f"learner must be a name or a subclass of Learner, not {learner!r}")
    return learner


def _checked_options(kind: Kind, options: Mapping[str, object] | None) -> Mapping[str, Json]:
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


def _shared_weights(team: Team) -> np.ndarray | None:
    network = team.network
    if not (network.rectified and network.biases and (team.weights == team.weights[0]).all()):
        raise ValueError(
            "PPO can start only from a team that shares one network of rectified units with "
            "biases, as those that it trains do"
        )
    return team.weights[0]


def _network(
    stages: list[Stage],
    kind: Kind,
    hidden_size: int | None,
    n_layers: int | None,
    teams: list[Team],
) -> Network:
    """The network that serves every stage. Whatever would stop a later stage raises now."""
    first, evolves = stages[0].batch, issubclass(kind, Learner)
    if teams:
        network = teams[0].network
        teams[0].weights_for(first)
    else:
        size = _PPO_UNITS if hidden_size is None and not evolves else hidden_size
        depth = (1 if evolves else _PPO_LAYERS) if n_layers is None else n_layers
        network = default_network(first, size, kind.biases)
        network = network._replace(n_layers=depth, rectified=not evolves).checked()
    if hidden_size not in (None, network.n_hidden):
        raise ValueError(f"hidden_size is {hidden_size}, but start has {network.n_hidden}")
    if n_layers not in (None, network.n_layers):
        raise ValueError(f"n_layers is {n_layers}, but start has {network.n_layers}")
    can_resize = not issubclass(kind, Learner) or (
        kind.shared and kind.start_from is not Learner.start_from
    )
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
