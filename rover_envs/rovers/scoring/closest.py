"""The other reading of the paper's §3: of all a rover's visits to a POI, only the closest counts.

A closer pass can break up a team, so a POI is scored afresh whenever one of its passes changes.
"""

from functools import cache
from typing import Any

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.rovers.scoring import objectives, visits
from rover_envs.rovers.scoring import ranking as rosters
from rover_envs.rovers.scoring import rules as teams
from rover_envs.rovers.scoring.objectives import REMOVED
from rover_envs.rovers.scoring.rules import Attendance, TeamRule
from rover_envs.rovers.scoring.state import (
    IS_BLUE,
    MATTERS,
    SQ_DISTANCE,
    STEP,
    Scorebook,
    delta,
    terms_at,
)
from rover_envs.rovers.state import VALUE, Physics, Worlds, X, Y, sq_length


@jit
def _line_up(
    passes: np.ndarray, ranked: np.ndarray, physics: Physics, changed: int, copies: int, out: Any
) -> int:
    """List the passes in the order of `ranked`, and count them.

    The one at rank `changed` gets `copies` added; −1 copies drops it.
    """
    count = 0
    for rank in range(len(ranked)):
        rover = ranked[rank]
        for copy in range(1 + copies if rank == changed else 1):
            out[count, SQ_DISTANCE], out[count, STEP] = (
                passes[SQ_DISTANCE, rover],
                passes[STEP, rover],
            )
            other_type = copy > 0 and physics.n_blue < physics.n_rovers
            out[count, IS_BLUE] = (rover < physics.n_blue) != other_type
            out[count, MATTERS] = False
            count += 1
    return count


@jit
def _partners_outward(line: np.ndarray, team_size: int, window: int, sq_distances: Any) -> int:
    """§3's procedure: the closest rover takes partners, nearest first, that keep the team within
    the window. If it finds too few, the next closest tries. Returns the size of the team, or 0.

    A pass matters if it was ever taken as a partner, or leads the team.
    """
    for leader in range(len(line)):
        size, earliest, latest = 0, line[leader, STEP], line[leader, STEP]
        for rank in range(leader, len(line)):
            step = line[rank, STEP]
            if max(latest, step) - min(earliest, step) <= window:
                earliest, latest = min(earliest, step), max(latest, step)
                sq_distances[size] = line[rank, SQ_DISTANCE]
                line[rank, MATTERS] += size > 0
                size += 1
                if size == team_size:
                    line[leader, MATTERS] = True
                    return size
    return 0


@cache
def compile_closest_scorer(rule: TeamRule) -> Any:
    """Like `compile_window_scorer`, for the built-in rules."""
    score, required = rule.score, rule == teams.REQUIRED
    local: Any = teams.REQUIRED.local

    @jit
    def judge(line: Any, value: float, poi: int, row: int, physics: Physics, book: Any) -> Any:
        """The worth, and whether the POI is fully observed. Marks the passes that matter."""
        terms, distances = terms_at(book, poi), book.distances[row, 1]
        window = book.visits.visitors.shape[1] - visits.SPARE_SLOTS
        if required:
            size = _partners_outward(line, terms.team_size, window, distances)
            for rank in range(size):
                distances[rank] = delta(
                    distances[rank], physics.min_sq_distance, book.plain_distance
                )
            _, worth, observed = score(Attendance(size, size, 0, distances[:size]), value, terms)
            return worth, observed
        best, best_window = (0.0, 0.0, False), (0, 0)
        first = blue = 0
        for last in range(len(line)):
            blue += int(line[last, IS_BLUE])
            while line[last, STEP] - line[first, STEP] > window:
                blue -= int(line[first, IS_BLUE])
                first += 1
            if last + 1 < len(line) and line[last + 1, STEP] - line[first, STEP] <= window:
                continue  # the next window has all of these and one more
            size = last + 1 - first
            scored = score(Attendance(size, blue, size - blue, distances[:0]), value, terms)
            if scored[0] > best[0]:
                best, best_window = scored, (first, last + 1)
        for rank in range(*best_window):
            line[rank, MATTERS] = True
        return best[1], best[2]

    @jit
    def score_step(world: int, row: int, worlds: Worlds, physics: Physics, book: Scorebook) -> None:
        rovers, pois, tally = worlds.rovers[:, world], worlds.pois[:, world], book.tally
        now = visits.ring_at(worlds.step[world], book.visits.visitors.shape[1]).now
        visitors, members = book.visits.visitors[world, now], book.members[row, 0]
        visited, team, lines = book.numbers[row, 0], book.numbers[row, 1], book.lines[row]

        for listed in range(visits.list_visited(visitors, visitors, visited)):
            poi = visited[listed]
            passes, value, closer = book.passes[world, poi], np.float64(pois[VALUE, poi]), False
            for rank in range(rosters.list_members(visitors[:, poi], team)):
                rover = team[rank]
                dx, dy = pois[X, poi] - rovers[X, rover], pois[Y, poi] - rovers[Y, rover]
                squared = sq_length(dx, dy)
                if passes[STEP, rover] == 0 or squared < passes[SQ_DISTANCE, rover]:
                    passes[SQ_DISTANCE, rover], passes[STEP, rover] = squared, worlds.step[world]
                    closer = True
                    if required:
                        away = delta(squared, physics.min_sq_distance, book.plain_distance)
                        objectives.offer_visit(tally, world, poi, rover, local(value, away))
            if not closer:
                continue

            size = 0
            for rover in range(physics.n_rovers):
                if passes[STEP, rover] > 0:
                    key = passes[SQ_DISTANCE if required else STEP, rover]
                    rosters.insert_ranked(team, book.distances[row, 0], size, rover, key)
                    size += 1
            ranked = team[:size]
            line = lines[: _line_up(passes, ranked, physics, -1, 0, lines)]
            worth, observed = judge(line, value, poi, row, physics, book)
            members[:] = 0
            for rank in range(size):
                if line[rank, MATTERS]:
                    rosters.add_member(members, ranked[rank])
            objectives.overwrite(tally, world, poi, worth, observed, members)

            for counterfactual in range(tally.system_if.shape[1]):
                copies = -1 if counterfactual == REMOVED else counterfactual
                for rank in range(size):
                    rover = ranked[rank]
                    if copies > 0 or rosters.is_member(members, rover):
                        line = lines[: _line_up(passes, ranked, physics, rank, copies, lines)]
                        worth_if = judge(line, value, poi, row, physics, book)[0]
                        objectives.overwrite_if(tally, world, poi, counterfactual, rover, worth_if)

    return score_step
