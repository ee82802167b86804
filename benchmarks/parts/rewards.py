"""Each reward, and coalitions, in plain steps: under random actions and a trained team's."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from baselines.neuroevolution import train
from benchmarks.cases import CLASSIC, FIRST_TASKS, SCALES, own_rewards, reward_settings
from benchmarks.cells import episode_of, seconds_per_coalition
from benchmarks.figures import Figure
from benchmarks.goals import Goal
from benchmarks.parts.scenarios import callback_goal
from benchmarks.stepping import N_WORLDS, actions_of, against, batch_step
from benchmarks.timing import one_core, seconds_per_call
from rover_envs import credit, make_batch


def _modes(env_id: str) -> Iterator[tuple[str, Any, Goal | None]]:
    yield '`"indirect"`', "indirect", Goal.NEARBY
    yield '`"indirect_trajectory"`', "indirect_trajectory", None
    goals = callback_goal(env_id), Goal.STANDING_STILL, Goal.NEARBY, None
    for (row, mode), goal in zip(own_rewards(env_id).items(), goals, strict=True):
        yield row, mode, goal


def _rewards(scale: str, env_id: str, policy: str) -> Iterator[Figure]:
    plain, actions = make_batch(env_id, N_WORLDS), None
    if policy == "trained":
        team = train(env_id, [0], 3000, learner="es").teams[0]
        actions = actions_of(team, make_batch(env_id, N_WORLDS, **team.settings))
    for row, mode, goal in _modes(env_id):
        ratio = against(make_batch(env_id, N_WORLDS, **reward_settings(mode)), plain, actions)
        yield Figure("rewards", row, scale, policy, ratio, "×", goal)

    episode, goal = episode_of(env_id, actions), None if env_id == CLASSIC else Goal.COALITION
    ratio = seconds_per_coalition(episode) / batch_step(plain, actions)
    yield Figure("rewards", "each of 1000 `credit.coalitions`", scale, policy, ratio, "×", goal)
    seconds = seconds_per_call(partial(credit.shapley, episode))
    yield Figure("rewards", "`credit.shapley` of an episode", scale, policy, seconds * 1e3, "ms")


def figures() -> Iterator[Figure]:
    with one_core():
        for env_id in reversed(FIRST_TASKS):
            batch = make_batch(env_id, N_WORLDS, reward_mode="dpp")
            ratio = against(batch, make_batch(env_id, N_WORLDS))
            scale = "12/10" if env_id == CLASSIC else "40/50"
            yield Figure("rewards", '`"dpp"`', scale, env_id, ratio, "×", Goal.DPP)
        for (scale, env_id), policy in product(SCALES.items(), ("random", "trained")):
            yield from _rewards(scale, env_id, policy)
