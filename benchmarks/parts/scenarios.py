"""Each scenario feature, in plain steps."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.cases import CLASSIC, FIRST_TASKS, SCALES, features
from benchmarks.figures import Figure, for_goal
from benchmarks.goals import Goal
from benchmarks.stepping import N_WORLDS, against, batch_step
from benchmarks.timing import one_core, seconds_per_call
from examples import own_task
from rover_envs import Attendance, TeamRule, Terms, make_batch
from rover_envs.rovers.scoring.rules import ENCOURAGED, REQUIRED

_GOALS = {
    **dict.fromkeys(("after", "noise"), Goal.AFTER_OR_NOISE),
    **dict.fromkeys(("announced headings", "4 signals", "4 lossy symbols"), Goal.SIGNALS),
    **dict.fromkeys(("recording", "memory", "n_sectors=8")),
}


def callback_goal(env_id: str) -> Goal:
    return Goal.CALLBACK_SMALL if env_id == CLASSIC else Goal.CALLBACK_LARGE


def _features(scale: str, env_id: str) -> Iterator[Figure]:
    plain, goals = make_batch(env_id, N_WORLDS), _GOALS | {"dynamics": callback_goal(env_id)}
    for row, cases in features(env_id).items():
        for case, settings in cases.items():
            ratio = against(make_batch(env_id, N_WORLDS, **settings), plain)
            yield Figure("scenarios", row, scale, case, ratio, "×", goals.get(case, Goal.FEATURE))


def _own_rules() -> Iterator[Figure]:
    """A built-in score, passed as a user's own, with the defaults and with every true promise."""
    for env_id, rule in zip(FIRST_TASKS, (REQUIRED, ENCOURAGED), strict=False):
        rules = {
            "a `TeamRule` of your own": TeamRule(rule.score, local=rule.local),
            "the same, with its promises made": replace(rule, available=lambda values, _: values),
        }
        for row, own in rules.items():
            batch = make_batch(env_id, N_WORLDS, team_rule=own)
            ratio = against(batch, make_batch(env_id, N_WORLDS))
            yield Figure("scenarios", row, "40/50", env_id, ratio, "×", Goal.OWN_RULE)


def _own_task() -> Figure:
    own_task.register_task()
    ratio = against(make_batch(own_task.ENV_ID, N_WORLDS), make_batch(CLASSIC, N_WORLDS))
    row = "the boulders, battery and sensors of `examples/own_task.py`"
    return Figure("scenarios", row, "12/10", "own task", ratio, "×", Goal.OWN_TASK)


def _work(attendance: Attendance, value: float, terms: Terms) -> tuple[float, float, bool]:
    done = min(sum(attendance.steps) / terms.params[0], 1.0)
    return done, done * value, done == 1


def _work_rules(scale: str, env_id: str) -> Iterator[Figure]:
    rule = TeamRule(_work, uses_steps=True, uses_distances=False, params=[12])
    plain = make_batch(env_id, N_WORLDS)
    rows = {
        "a rule for work, with `time_window=5`": 5,
        "the same, over the whole episode": plain.max_cycles,
    }
    for row, window in rows.items():
        ratio = against(make_batch(env_id, N_WORLDS, team_rule=rule, time_window=window), plain)
        yield Figure(
            "scenarios", row, scale, f"work, time_window={window}", ratio, "×", Goal.OWN_RULE
        )


def _resets() -> Iterator[Figure]:
    batch = make_batch(CLASSIC, N_WORLDS)
    episode, scene = batch_step(batch) * batch.max_cycles * N_WORLDS, batch.scene()
    names = "rover_positions", "poi_positions", "poi_values"
    layout = {name: getattr(scene, name) for name in names}
    arguments: dict[str, Any] = {"seed": list(range(N_WORLDS)), "options": {"layout": layout}}
    for name, value in arguments.items():
        seconds = seconds_per_call(partial(batch.reset, **{name: value}))
        yield for_goal(Goal.RESET, name, seconds / episode, "episodes")


def figures() -> Iterator[Figure]:
    with one_core():
        for scale, env_id in SCALES.items():
            yield from _features(scale, env_id)
        yield from _own_rules()
        yield _own_task()
        for scale, env_id in SCALES.items():
            yield from _work_rules(scale, env_id)
        yield from _resets()
