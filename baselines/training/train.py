"""The way in to training, for every id and every learner. It checks all before any is played."""

import inspect
from collections.abc import Mapping, Sequence

import numpy as np

from baselines.policies.mixed import shared_interface
from baselines.policies.network import Network, default_network
from baselines.policies.team import Team
from baselines.storage import Json, PathLike
from baselines.training.checkpoints import Checkpoint
from baselines.training.curves import Training
from baselines.training.learner import Learner
from baselines.training.partners import Partners, Pools
from baselines.training.runs import Progress, Runs
from baselines.training.stages import Curriculum, Stage, stages_of
from baselines.training.worlds import Seeds, checked_seeds
from rover_envs import Batch, make_config
from rover_envs.toolkit import known_keys, one_of, require_room

_COPIES = 4  # of each network: a trial, its noise, the compiled form and the team's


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
    partners: Partners | None = None,
    progress: Progress | None = None,
    checkpoint: PathLike | None = None,
    **settings: object,
) -> Training:
    """Train one team per seed. Each agent is scored by the env's `reward_mode`.

    An exception that cuts the runs short, Ctrl-C among them, carries the `Training` so far as its
    attribute `training`. That has a team for each run that had begun.

    Args:
        env_id: Any of `list_envs()`.
        seeds: One per run. A run's result depends on its own seed alone.
        episodes: The episodes of each run, those of the curriculum included.
        learner: "paper", "ccea", "es", "ppo", or a subclass of `Learner`.
        options: The learner's own arguments.
        hidden_size: The units in a hidden layer. By default 64 for PPO, and for the others the
            rover paper's: 20 with one type of agent, and otherwise 32.
        n_layers: The hidden layers. By default 2 for PPO, and otherwise 1.
        start: A team to begin from, or one per run. Its network is kept, and so is its `interface`
            but for the settings that you give.
        curriculum: Pairs of a number of episodes and changes to the settings, played first.
        partners: By the name of an agent or a type, or a tuple of such names, the fixed policies
            that may drive them. One is drawn for each episode. The teams hold only the others.
        progress: Told how many more episodes are done, over all runs.
        checkpoint: A folder for the latest teams, and for all that the same call needs to carry on
            after an interruption. One that belongs to another call is refused.
        **settings: The env's.

    Returns:
        The learning curves, and the teams. These have the plain settings, not a curriculum's.
    """
    kind = _learner_class(learner)
    seeds = checked_seeds(seeds)
    own_options = _checked_options(kind, options)
    teams = _starting_teams(start, len(seeds), settings)
    pools = Pools(partners) if partners else None
    inherited = shared_interface([*teams[:1], *(pools.policies if pools else ())], settings)
    config = make_config(env_id, settings, inherited=inherited, preferred=kind.env_defaults)
    stages = stages_of(env_id, config, seeds, episodes, curriculum, pools)
    network = _network(stages[0].batch, kind, hidden_size, n_layers, teams)
    _check_stages(stages, kind, network)
    weights = np.stack([team.weights_for(stages[0].batch) for team in teams]) if teams else None
    saved = None
    if checkpoint is not None:
        plan = [(stage.episodes, stage.settings) for stage in stages]
        arguments = {"env_id": env_id, "seeds": seeds, "episodes or settings": plan}
        search = {"learner": kind, "options": own_options, "network": network, "start": weights}
        drawn_from = pools and list(pools.by_group.items())  # their order decides the draws
        saved = Checkpoint(checkpoint, {**arguments, **search, "partners": drawn_from})
    return Runs(kind, own_options, network, stages, weights, saved).finish(progress)


def _learner_class(learner: str | type[Learner]) -> type[Learner]:
    from baselines import gradient, neuroevolution  # here, because they import this module

    if isinstance(learner, str):
        built_in = neuroevolution.LEARNERS | gradient.LEARNERS
        return built_in[one_of("learner", learner, built_in)]
    if not (isinstance(learner, type) and issubclass(learner, Learner)):
        raise TypeError(f"learner must be a name or a subclass of Learner, not {learner!r}")
    return learner


def _checked_options(kind: type[Learner], options: Mapping[str, object] | None) -> dict[str, Json]:
    parameters = inspect.signature(kind).parameters.values()
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return dict(options or {})
    names = [
        each.name
        for place, each in enumerate(parameters)
        if place >= 3 or each.kind is each.KEYWORD_ONLY
    ]
    return dict(known_keys(f"{kind.__name__} option", options or {}, names))


def _starting_teams(
    start: Team | Sequence[Team] | None, n_runs: int, settings: Mapping[str, object]
) -> list[Team]:
    if start is None:
        return []
    teams = list(start) if isinstance(start, Sequence) else [start] * n_runs
    if not all(isinstance(team, Team) for team in teams):
        raise TypeError(f"start must be a Team or a list of them, not {start!r}")
    if len(teams) != n_runs or len({team.network for team in teams}) > 1:
        raise ValueError(f"start must be one team, or {n_runs} with networks of one shape")
    for team in teams[1:]:
        for name in team.differences(teams[0].interface):
            if name not in settings:
                raise ValueError(f"the starting teams differ in {name}: give {name}=... for all")
    return teams


def _network(
    batch: Batch,
    kind: type[Learner],
    hidden_size: int | None,
    n_layers: int | None,
    teams: list[Team],
) -> Network:
    if not teams:
        size = kind.hidden_size if hidden_size is None else hidden_size
        depth = kind.n_layers if n_layers is None else n_layers
        network = default_network(batch, size, kind.biases)
        return network._replace(n_layers=depth, rectified=kind.rectified).checked()
    network = teams[0].network
    if hidden_size not in (None, network.n_hidden):
        raise ValueError(f"hidden_size is {hidden_size}, but start has {network.n_hidden}")
    if n_layers not in (None, network.n_layers):
        raise ValueError(f"n_layers is {n_layers}, but start has {network.n_layers}")
    return network


def _check_stages(stages: list[Stage], kind: type[Learner], network: Network) -> None:
    """Whatever would stop a later stage raises now."""
    first = stages[0].batch
    can_restart = kind.any_team_size or kind.start_from is not Learner.start_from
    for batch in (stage.batch for stage in stages[1:]):
        if _types_and_spaces(batch) != _types_and_spaces(first):
            raise ValueError(
                "a curriculum must keep the agents' types, the actions and the observation's length"
            )
        if batch.agents != first.agents and not (kind.shared and can_restart):
            raise ValueError(
                "to change the number of rovers or predators, a curriculum needs a learner that "
                'is `shared` and has `start_from`, such as "es"'
            )
    most_agents = max(len(stage.batch.agents) for stage in stages)
    copies = (_COPIES, first.n_worlds, most_agents, network.n_weights), np.float32
    what = f"{first.n_worlds:,} runs of networks with {network.n_weights:,} weights"
    require_room(what, [copies])


def _types_and_spaces(batch: Batch) -> tuple[object, ...]:
    types = list(dict.fromkeys(agent.rpartition("_")[0] for agent in batch.agents))
    return types, batch.observation_space.shape, batch.action_space
