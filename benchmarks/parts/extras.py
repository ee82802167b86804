"""Each of the `extras`, in steps of the same task without it."""

from collections.abc import Iterator

from benchmarks.cases import CLASSIC
from benchmarks.figures import Figure, for_goal
from benchmarks.goals import Goal
from benchmarks.stepping import N_WORLDS, against
from benchmarks.timing import one_core
from rover_envs import make_batch

_LARGE = "rover_required_v0"
_DISCRETE = {"actions": "discrete"}
_TASKS: list[tuple[str, dict]] = [
    (CLASSIC, _DISCRETE),
    (_LARGE, _DISCRETE),
    ("predator_prey_v0", {}),
]
_LOSSY = _DISCRETE | {"signal_size": 4, "loss_probability": 0.2}


def _cost(env_id: str, settings: dict, extra: str) -> float:
    asking: dict = settings | {"extras": [extra]}
    return against(make_batch(env_id, N_WORLDS, **asking), make_batch(env_id, N_WORLDS, **settings))


def figures() -> Iterator[Figure]:
    with one_core():
        for env_id, settings in _TASKS:
            for extra in ("active", "action_mask", "heard"):
                yield for_goal(
                    Goal.EXTRA, f"{env_id}, {extra}", _cost(env_id, settings, extra), "×"
                )
            goal = Goal.ENTITIES_LARGE if env_id == _LARGE else Goal.ENTITIES
            yield for_goal(goal, env_id, _cost(env_id, settings, "entities"), "×")
        for env_id in (CLASSIC, _LARGE):
            case = f"{env_id}, heard beside 4 lossy symbols"
            yield for_goal(Goal.EXTRA, case, _cost(env_id, _LOSSY, "heard"), "×")
