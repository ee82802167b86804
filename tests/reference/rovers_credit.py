"""Every rover reward, coalitions and Shapley values, each by replaying whole episodes."""

import math
from collections import Counter
from itertools import combinations, permutations

import numpy as np

from tests.reference import rovers_scoring as scoring
from tests.reference.rovers import sq_distance


def against(scenario, history, point):
    """G, less G in each rover's counterfactual, as (rovers, POI types).

    In rover i's, that POI sees rover j at `point(i, poi, j, step)`, or not at all if that is None.
    """
    steps, worlds = range(len(history.paths[0])), []
    for i in range(len(scenario.rovers)):
        casts = [
            [(r.type, [point(i, poi, j, t) for t in steps]) for j, r in enumerate(scenario.rovers)]
            for poi in range(len(scenario.pois))
        ]
        worlds.append(scoring.system(scenario, history, casts))
    return scoring.system(scenario, history) - np.array(worlds)


def described(scenario, history, descriptions):
    """`descriptions[step]` is what a `Difference` function gave for this world, with every axis."""

    def point(i, poi, j, step):
        real, change = history.paths[j][step], descriptions.get(step, {})
        if real is None or ("pois" in change and not change["pois"][i][poi]):
            return real
        if "absent" in change and change["absent"][i][j]:
            return None
        return change["positions"][i] if i == j and "positions" in change else real

    return against(scenario, history, point)


def standing_still(scenario, history):
    starts = {"positions": history.starts}
    return described(scenario, history, dict.fromkeys(range(len(history.paths[0])), starts))


def influences(scenario, history):
    """Each (i, j, step) at which rover i influences rover j.

    Rovers that observe no POI influence those that do. If all observe, all influence.
    """
    observes = [any(scoring.can_observe(p, r.type) for p in scenario.pois) for r in scenario.rovers]
    return {
        (i, j, step)
        for i, j in permutations(range(len(observes)), 2)
        if all(observes) or (observes[j] and not observes[i])
        for step, (here, there) in enumerate(zip(history.paths[i], history.paths[j], strict=True))
        if here and there and sq_distance(here, there) <= scenario.influence_radius**2
    }


def indirect(scenario, history):
    influenced = influences(scenario, history)

    def point(i, poi, j, step):
        return None if i == j or (i, j, step) in influenced else history.paths[j][step]

    return against(scenario, history, point)


def indirect_trajectory(scenario, history):
    steps = Counter((i, j) for i, j, _ in influences(scenario, history))
    rovers, leaders = range(len(scenario.rovers)), []
    for j in rovers:
        counts = [steps[i, j] for i in rovers]
        leaders.append(counts.index(max(counts)) if any(counts) else None)

    def point(i, poi, j, step):
        return None if i in (j, leaders[j]) else history.paths[j][step]

    return against(scenario, history, point)


MODES = {
    "system": lambda s, history: np.tile(scoring.system(s, history), (len(s.rovers), 1)),
    "local": scoring.local,
    "difference": scoring.difference,
    "standing_still": standing_still,
    "indirect": indirect,
    "indirect_trajectory": indirect_trajectory,
}


def objective(scenario, history, mode):
    """What each rover's rewards sum to: (rovers,), or (rovers, POI types) for vector rewards."""
    if mode in MODES:
        candidates = MODES[mode](scenario, history)[None]
    else:
        per_rover = {"dpp": False, "dpp_per_rover": True}[mode]
        candidates = scoring.dpp_candidates(scenario, history, per_rover)
    return (candidates if scenario.vector_rewards else candidates.sum(axis=-1)).max(axis=0)


def coalition(scenario, history, members):
    cast = scoring.real_cast(scenario, history)
    return scoring.system_with(scenario, history, [cast[i] for i in members]).sum()


def shapley(scenario, history):
    n = len(scenario.rovers)
    teams = [team for size in range(n + 1) for team in combinations(range(n), size)]
    worth = {frozenset(team): coalition(scenario, history, team) for team in teams}
    return [
        sum(
            (worth[team | {i}] - worth[team]) / (n * math.comb(n - 1, len(team)))
            for team in worth
            if i not in team
        )
        for i in range(n)
    ]
