"""What an episode takes with each learner and policy."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from baselines.neuroevolution import LEARNERS
from benchmarks import cells
from benchmarks.cases import FIRST_TASKS, SCALES
from benchmarks.figures import Figure, for_goal
from benchmarks.floor import floor_step
from benchmarks.goals import Goal
from benchmarks.timing import one_core

_WORK: dict[str, Callable[[str], cells.Timed]] = {
    **{
        f'`train`, `learner="{name}"`': partial(cells.learning, learner=name, n_runs=n_runs)
        for name, n_runs in (dict.fromkeys(LEARNERS, 8) | {"ppo": 1}).items()
    },
    "`Evaluator`, 256 candidates": partial(cells.scoring_candidates, n_candidates=256),
    "`evaluate` a `Team`, 256 worlds": partial(cells.scoring_a_team, n_worlds=256),
    "a `Team` through `make_env`": cells.playing_a_team,
    "the planner": cells.planning,
}


def figures() -> Iterator[Figure]:
    with one_core():
        for (scale, env_id), (row, work) in product(SCALES.items(), _WORK.items()):
            yield Figure("learners", row, scale, env_id, work(env_id)[0] * 1e3, "")
        for env_id in FIRST_TASKS[:3]:
            floors = cells.learning(env_id, "paper", 8)[0] / floor_step(0.2)
            yield for_goal(Goal.LEARNING, env_id, floors, "floor steps")
