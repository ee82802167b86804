"""The stage that finds a step's visits and scores them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rover_envs.core.fingerprint import fingerprint
from rover_envs.core.jit import Index, Kernel, jit
from rover_envs.rovers.scoring import visits
from rover_envs.rovers.scoring.closest import compile_closest_scorer
from rover_envs.rovers.scoring.features import Features
from rover_envs.rovers.scoring.state import Scoring
from rover_envs.rovers.scoring.windows import compile_window_scorer
from rover_envs.rovers.state import X, Y

_kernels: dict[tuple[Any, str], Kernel] = {}


def kernel_for(build: Callable[[Features], Any], features: Features) -> Kernel:
    """The kernel of `build(features)`. Rules that are alike in code and values share one."""
    names = [
        rule.score.__name__ if rule.is_built_in else fingerprint(rule) for rule in features.rules
    ]
    variant = str(features._replace(rules=names))  # type: ignore[arg-type]
    if (build, variant) not in _kernels:
        _kernels[build, variant] = Kernel(build(features), variant, short_loops=True)
    return _kernels[build, variant]


def compile_visiting(features: Features) -> Any:
    """`visit(state, world, now)` notes this step's visitors, and says whether there may be any."""
    drops_visits = features.drops_visits

    @jit
    def visit(state: Scoring, world: Index, now: int) -> bool:
        rovers = state.worlds.rovers
        visitors = state.visits.visitors[world, now]
        anyone = visits.find_visitors(state, world, rovers[X, world], rovers[Y, world], visitors)
        if drops_visits:
            visits.keep_observers(state, world, visitors)
        return anyone

    return visit


@jit
def _end_if_done(state: Scoring, world: Index) -> None:
    done = True
    for poi in range(len(state.params.weight)):
        done &= state.totals.poi_observed[world, poi] | (state.params.weight[poi] <= 0)
    if done:  # what the start earns is paid with step 1
        state.worlds.end_step[world] = max(state.worlds.step[world], 1)


def compile_scoring_stage(features: Features) -> Any:
    """The stage marks, in `busy`, the worlds in which an objective may have changed."""
    visit = compile_visiting(features)
    score_step = (compile_closest_scorer if features.closest_passes else compile_window_scorer)(
        features
    )
    # In the other scenarios, no objective changes in a step without a visit.
    always_busy = features.scores_unchanged or features.losses_matter

    def score(first: int, stop: int, state: Scoring, busy: np.ndarray) -> None:
        steps = state.worlds.step
        step, ring = -1, visits.Ring(0, 0, 0)
        for world in range(np.uint64(first), np.uint64(stop)):  # unsigned indices cost less
            busy[world] = False
            if state.worlds.advanced[world] & (steps[world] >= state.params.first_step):
                if steps[world] != step:  # a ring costs a division, and most worlds share one
                    step, ring = steps[world], visits.ring_at(state, world)
                busy[world] = visit(state, world, ring.now) | always_busy
        for world in range(np.uint64(first), np.uint64(stop)):
            if busy[world]:
                if steps[world] != step:
                    step, ring = steps[world], visits.ring_at(state, world)
                score_step(state, world, ring)
                if state.params.end_when_done:
                    _end_if_done(state, world)

    return score
