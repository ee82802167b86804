"""The cells of the matrix. Listing one costs nothing, so that any subset can be run."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice, product
from typing import Any, NamedTuple, get_args
from unittest.mock import patch

import numpy as np

from baselines import openmas
from baselines.neuroevolution import LEARNERS, Evaluator, evaluate, train
from baselines.openmas.hunt import Hunt
from baselines.planner import Planner
from benchmarks import cell_floors
from benchmarks.cases import (
    FIRST_TASKS,
    HUNTS,
    PREDATOR_PREY,
    REQUIRED,
    SCALES,
    features,
    grid,
    own_rewards,
    reward_settings,
    sized,
)
from benchmarks.cell_floors import step_floor
from benchmarks.interfaces import MANY_WORLDS, ONE_WORLD, Play, by_slot, play_through
from benchmarks.stepping import actions_of, batch_step, random_actions
from benchmarks.timing import seconds_per_call
from rover_envs import RoverId, credit, list_envs, make_batch, make_env, make_vec, rollout
from rover_envs import evaluate as evaluate_policy
from rover_envs.rovers.scoring.modes import RewardName

BUDGET = 0.02
ROVER_IDS = list(get_args(RoverId))
SIZES = (3, 4), (7, 13), (20, 25), (33, 47), (65, 80), (200, 250), (1000, 1000)
GRIDS = (9, 5, 1), (37, 29, 7), (100, 200, 50)
LONG_HUNT: Any = {"max_cycles": 10_000, "capabilities": [[1, 1, 1, 0]] * 8}  # no one can capture
N_COALITIONS, N_EPISODES = 1000, 100
# Seconds per world, and per step or episode where there are any; and the floor of the same.
Timed = tuple[float, float]
_seconds = partial(seconds_per_call, budget=BUDGET)


class Cell(NamedTuple):
    env_id: str
    interface: str
    case: str
    measure: Callable[[], Timed]


def _cell(env_id: str, interface: str, case: str, time: Any, *args: Any, **more: Any) -> Cell:
    return Cell(env_id, interface, case, partial(time, env_id, *args, **more))


def _step(env_id: str, interface: str, n_worlds: int, **settings: Any) -> Timed:
    batch = make_batch(env_id, n_worlds, **settings)
    actions = random_actions(batch)
    if env_id not in ROVER_IDS:  # its floor follows the traffic
        batch.reset(seed=0)
        for each in actions:
            batch.step(each)
    seconds = play_through(interface, env_id, actions, **settings).seconds_per_step(BUDGET)
    return seconds / n_worlds, step_floor(batch, interface)


def _step_cells(
    env_id: str,
    case: str,
    n_worlds: int,
    settings: dict[str, Any],
    interfaces: tuple[str, ...] = MANY_WORLDS + ONE_WORLD,
) -> Iterator[Cell]:
    for interface in interfaces:
        if settings.get("vector_rewards") and interface in ("SB3VecEnv", "RLlibEnv"):
            continue  # they refuse it
        most = {**dict.fromkeys(ONE_WORLD, 1), "make_vec": 8, "make_batch": n_worlds}
        n = min(n_worlds, most.get(interface, 32))
        yield _cell(env_id, interface, f"{case}, {n} worlds", _step, interface, n, **settings)


_OWN_INTERFACES = "make_batch", "make_vec", "make_env"


def id_cells() -> Iterator[Cell]:
    for env_id in list_envs():
        yield from _step_cells(env_id, "default", 128, {})


def feature_cells() -> Iterator[Cell]:
    for env_id in SCALES.values():
        for group in features(env_id).values():
            for name, settings in group.items():
                yield from _step_cells(env_id, name, 128, settings)
    for name, settings in HUNTS.items():
        yield from _step_cells(PREDATOR_PREY, name, 128, settings)
        yield from _step_cells(PREDATOR_PREY, f"29/7, {name}", 16, settings | grid(*GRIDS[1]))


def reward_cells() -> Iterator[Cell]:
    names = get_args(RewardName)
    for env_id, mode, timing in product(FIRST_TASKS, names[:4], ("step", "episode")):
        settings = {"reward_mode": mode, "reward_timing": timing}
        yield from _step_cells(env_id, f"{mode} per {timing}", 128, settings, _OWN_INTERFACES)
    for env_id in SCALES.values():
        for name, mode in ({each: each for each in names[4:]} | own_rewards(env_id)).items():
            yield from _step_cells(env_id, name.replace("`", ""), 128, reward_settings(mode))
    for mode in names[:3]:
        yield from _step_cells(PREDATOR_PREY, mode, 128, {"reward_mode": mode}, _OWN_INTERFACES)


def size_cells() -> Iterator[Cell]:
    for env_id, (n_rovers, n_pois) in product(FIRST_TASKS, SIZES):
        case, settings = f"{n_rovers}/{n_pois}", sized(env_id, n_rovers, n_pois)
        n_worlds = min(1024, max(1, 200_000 // n_rovers**2))
        yield from _step_cells(env_id, case, n_worlds, settings, _OWN_INTERFACES)
        if env_id == REQUIRED and n_rovers in (3, 200):
            others = tuple(each for each in MANY_WORLDS + ONE_WORLD if each not in _OWN_INTERFACES)
            yield from _step_cells(env_id, case, n_worlds, settings, others)
    for sizes in GRIDS:
        yield from _step_cells(PREDATOR_PREY, "{1}/{2}".format(*sizes), 16, grid(*sizes))
    for env_id, n_worlds in product((REQUIRED, PREDATOR_PREY), (1, 3, 1001, 16_384)):
        yield from _step_cells(env_id, "10 steps", n_worlds, {"max_cycles": 10}, ("make_batch",))


def _replayed(env_id: str, n_worlds: int, n_steps: int, scale: float = 1, **settings: Any) -> Timed:
    batch = make_batch(env_id, n_worlds, **settings)
    return batch_step(batch, scale * random_actions(batch, n_steps), BUDGET), step_floor(batch)


def _staggered(env_id: str) -> Timed:
    """One world ends in every step, as happens once predators have learned."""
    batch, vec = make_batch(env_id, 60, max_cycles=59), make_vec(env_id, 60, max_cycles=59)
    actions = by_slot(random_actions(batch, 60))
    vec.reset(seed=0)
    for world, each in enumerate(actions):
        vec.step(each)
        vec.reset(options={"reset_mask": np.arange(vec.num_envs) // vec.n_agents == world})
    seconds = Play(lambda: None, vec.step, actions).seconds_per_step(BUDGET) / vec.n_worlds
    batch_step(batch, budget=0)
    return seconds, step_floor(batch)


def hard_cells() -> Iterator[Cell]:
    def replayed(env_id: str, case: str, n_worlds: int, *args: Any, **settings: Any) -> Cell:
        case = f"{case}, {n_worlds} worlds"
        return _cell(env_id, "make_batch", case, _replayed, n_worlds, *args, **settings)

    for env_id in FIRST_TASKS:
        for n, n_worlds in ((40, 64), (1000, 1)):
            # The grid layout of one POI is the centre, where the rovers start, and they stay there.
            crowd: Any = {"poi_layout": "grid", "n_pois": 1, "n_rovers": n, "start_fraction": 0.05}
            yield replayed(env_id, f"{n} rovers on one POI", n_worlds, 40, 0.02, **crowd)
        yield replayed(env_id, "10,000 steps", 8, 10_000, max_cycles=10_000)
        for setting in ({"time_window": 60}, {"n_sectors": 36}, {"visits": "closest"}):
            case = "{}={}".format(*next(iter(setting.items())))
            yield from _step_cells(env_id, case, 64, setting, ("make_batch",))
    yield replayed(PREDATOR_PREY, "10,000 steps", 8, 10_000, **LONG_HUNT)
    yield from _step_cells(PREDATOR_PREY, "40 on 9×9", 16, grid(9, 40, 10), ("make_batch",))
    for env_id in (REQUIRED, PREDATOR_PREY):
        yield _cell(env_id, "make_vec", "staggered ends, 60 worlds", _staggered)


@cache
def trained_team(env_id: str, learner: str = "es") -> Any:
    return train(env_id, [0], 1000, learner=learner).teams[0]


def _trained_step(env_id: str, learner: str) -> Timed:
    team = trained_team(env_id, learner)
    batch = make_batch(env_id, 64, **team.settings)
    return batch_step(batch, actions_of(team, batch), BUDGET), step_floor(batch)


def _trained_hunt(env_id: str) -> Timed:
    batch = make_batch(env_id, 64)
    steps = rollout(batch, openmas.train(), batch.reset(range(64))[0])
    moves = np.array([actions for actions, _ in islice(steps, 40)])
    seconds = Play(partial(batch.reset, range(64)), batch.step, moves).seconds_per_step(BUDGET)
    return seconds * len(moves) / batch.metrics()["steps"].sum(), step_floor(batch)


def trained_cells() -> Iterator[Cell]:
    for env_id, learner in product(FIRST_TASKS, ("paper", "es")):
        case = f"trained by {learner}, 64 worlds"
        yield _cell(env_id, "make_batch", case, _trained_step, learner)
    yield _cell(PREDATOR_PREY, "make_batch", "trained by td, 64 worlds", _trained_hunt)


def _reset(env_id: str, n_worlds: int) -> Timed:
    batch = make_batch(env_id, n_worlds)
    return _seconds(batch.reset) / n_worlds, step_floor(batch)


def _state(env_id: str, n_worlds: int) -> Timed:
    batch = make_batch(env_id, n_worlds)
    batch.reset(seed=0)
    return _seconds(batch.state) / n_worlds, cell_floors.state_floor(batch)


def _frame(env_id: str) -> Timed:
    env = make_env(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    for actions in random_actions(make_batch(env_id), 30)[:, 0]:
        env.step(dict(zip(env.agents, actions, strict=True)))
    return _seconds(env.render), cell_floors.frame_floor(*np.asarray(env.render()).shape[:2])


def between_step_cells() -> Iterator[Cell]:
    for env_id in list_envs():
        for n_worlds in (1, 256):
            yield _cell(env_id, "reset", f"{n_worlds} worlds", _reset, n_worlds)
            yield _cell(env_id, "state", f"{n_worlds} worlds", _state, n_worlds)
        yield _cell(env_id, "render", "after 30 steps", _frame)


def episode_of(env_id: str, actions: np.ndarray | None, **settings: Any) -> Any:
    """The first world's, from seed 0."""
    batch = make_batch(env_id, record_trajectories=True, **settings)
    batch.reset(seed=0)
    for each in random_actions(batch) if actions is None else actions:
        batch.step(each[:1])
    return batch.episode()


def seconds_per_coalition(episode: Any) -> float:
    members = np.random.default_rng(0).random((N_COALITIONS, len(episode.rover_types))) < 0.5
    return _seconds(partial(credit.coalitions, episode, members)) / N_COALITIONS


def _credit(env_id: str, tool: str, policy: str) -> Timed:
    team = trained_team(env_id) if policy == "trained" else None
    episode = episode_of(env_id, team and actions_of(team, make_batch(env_id, **team.settings)))
    if tool == "shapley":
        return _seconds(partial(credit.shapley, episode)), cell_floors.shapley_floor(episode)
    return seconds_per_coalition(episode), cell_floors.coalition_floor(episode)


def credit_cells() -> Iterator[Cell]:
    cases = product(SCALES.values(), ("coalitions", "shapley"), ("random", "trained"))
    for env_id, tool, policy in cases:
        yield _cell(env_id, tool, f"a {policy} episode", _credit, tool, policy)


def _per_episode(env_id: str, work: Callable[[], Any], n_worlds: int, repeats: int = 1) -> Timed:
    """The floor of whatever plays episodes is that of their steps."""
    batch = make_batch(env_id, n_worlds)
    return _seconds(work) / n_worlds / repeats, batch.max_cycles * step_floor(batch)


def learning(env_id: str, learner: str, n_runs: int) -> Timed:
    work = partial(train, env_id, range(n_runs), N_EPISODES, learner=learner)
    return _per_episode(env_id, work, n_runs, N_EPISODES)


def scoring_candidates(env_id: str, n_candidates: int) -> Timed:
    evaluator = Evaluator(env_id, n_threads=1)
    work = partial(evaluator, evaluator.random_candidates(n_candidates, 0), [0, 1])
    return _per_episode(env_id, work, 2 * n_candidates)


def scoring_a_team(env_id: str, n_worlds: int) -> Timed:
    return _per_episode(env_id, partial(evaluate, trained_team(env_id), range(n_worlds)), n_worlds)


def _scoring_random(env_id: str, n_worlds: int) -> Timed:
    return _per_episode(env_id, partial(evaluate_policy, env_id, None, n_worlds), n_worlds)


def _playing(env: Any, policy: Any) -> Timed:
    def episode() -> None:
        observations = env.reset()[0]
        while env.agents:
            observations = env.step(policy(observations))[0]

    env.reset(seed=0)
    return _seconds(episode), env.max_cycles * step_floor(env._batch, "make_env")


def playing_a_team(env_id: str) -> Timed:
    return _playing(trained_team(env_id).make_env(), trained_team(env_id))


def planning(env_id: str, **settings: Any) -> Timed:
    env = make_env(env_id, **settings)
    return _playing(env, Planner(env))


def openmas_learning(env_id: str, rule: str) -> Timed:
    hunt = partial(openmas.train, rule=rule, n_episodes=20)  # played as one batch
    with patch.object(Hunt, "run", autospec=True, side_effect=Hunt.run) as run:
        hunt()
    batch = run.call_args.args[0].batch
    return _seconds(hunt) / batch.n_worlds, batch.metrics()["steps"].mean() * step_floor(batch)


def learner_cells() -> Iterator[Cell]:
    for env_id in FIRST_TASKS:
        for learner, n in (*product(LEARNERS, (1, 8)), ("ppo", 1)):  # PPO makes its runs in turn
            yield _cell(env_id, f"{learner} learner", f"an episode, {n} runs", learning, learner, n)
        for n in (4, 256):
            yield _cell(env_id, "Evaluator", f"an episode, {n} candidates", scoring_candidates, n)
            yield _cell(env_id, "evaluate", f"a team's episode, {n} worlds", scoring_a_team, n)
            yield _cell(env_id, "evaluate", f"a random episode, {n} worlds", _scoring_random, n)
        yield _cell(env_id, "Team", "an episode through make_env", playing_a_team)
    for env_id in ROVER_IDS:
        yield _cell(env_id, "planner", "an episode", planning)
    for env_id in FIRST_TASKS[:2]:
        yield _cell(env_id, "planner", "an episode, 200/250", planning, **sized(env_id, 200, 250))
    for rule in openmas.RULES:
        yield _cell(PREDATOR_PREY, f"{rule} learner", "an episode", openmas_learning, rule)


def all_cells() -> Iterator[Cell]:
    yield from (*id_cells(), *feature_cells(), *reward_cells(), *size_cells(), *hard_cells())
    yield from (*trained_cells(), *between_step_cells(), *credit_cells(), *learner_cells())
