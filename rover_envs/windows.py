"""From one step's visits to the tally: the one body of code that serves every team rule."""

from functools import cache
from typing import Any

import numpy as np

from rover_envs import objectives, teams, visits
from rover_envs.core.jit import jit, jit_foreign
from rover_envs.objectives import REMOVED
from rover_envs.scorebook import Scorebook, delta, terms_at
from rover_envs.teams import Attendance, TeamRule
from rover_envs.visits import Ring
from rover_envs.world import VALUE, Physics, Worlds, X, Y, sq_length


@jit
def _with_copies(attendance: Attendance, rank: int, blue: int, green: int, out: np.ndarray) -> Any:
    """The attendance with more rovers, all at the distance of the attendee at `rank`."""
    copies, distances = blue + green, attendance.distances
    size = attendance.size + copies
    n_distances = size if len(distances) else 0
    for place in range(n_distances):
        out[place] = distances[place if place < rank else max(rank, place - copies)]
    return Attendance(size, attendance.blue + blue, attendance.green + green, out[:n_distances])


@jit
def _without(attendance: Attendance, rank: int, blue: int) -> Any:
    """The attendance less one rover. Call it for each rank in turn: it reorders the distances."""
    distances = attendance.distances
    if len(distances):  # the removed one goes first, which leaves the rest in order
        distances[0], distances[rank] = distances[rank], distances[0]
    green = attendance.green - 1 + blue
    return Attendance(attendance.size - 1, attendance.blue - blue, green, distances[1:])


@jit
def _no_local(value: float, distance: float) -> float:
    return 0.0


@jit
def _attendance(
    world: int, row: int, ring: Ring, place: Any, physics: Physics, book: Scorebook, ranked: bool
) -> Any:
    """List the window's members in the working space, nearest first if `ranked`."""
    team, distances = book.numbers[row, 1], book.distances[row, 0]
    size, blue = visits.list_members(book.members[row], team), 0
    for rank in range(size):
        rover = team[rank]
        blue += int(rover < physics.n_blue)
        if ranked:
            squared = visits.closest_pass(book.visits.positions[world], ring, rover, *place)
            away = delta(squared, physics.min_sq_distance, book.plain_distance)
            visits.insert_ranked(team, distances, rank, rover, away)
    return Attendance(size, blue, size - blue, distances[: size * ranked])


@cache
def compile_window_scorer(rule: TeamRule) -> Any:
    """A function that records one world's visits and scores the windows that they change."""
    prepare: Any = (lambda function: function) if rule in teams.BUILT_IN else jit_foreign
    score, local = prepare(rule.score), prepare(rule.local) if rule.local else _no_local
    own_local, uses_distances = rule.local is not None, rule.uses_distances
    monotone, needs_full_team = rule.monotone, rule.needs_full_team

    @jit
    def score_window(
        world: int,
        row: int,
        poi: int,
        value: float,
        attendance: Attendance,
        physics: Physics,
        book: Scorebook,
    ) -> None:
        """With each attendee copied, as it was, and with each attendee removed."""
        tally, team, terms = book.tally, book.numbers[row, 1], terms_at(book, poi)
        for copies in range(1, tally.system_if.shape[1]):
            for rank in range(attendance.size):
                # Where there are two types, the added rover is of the other one.
                green = copies * int(team[rank] < physics.n_blue < physics.n_rovers)
                more = _with_copies(attendance, rank, copies - green, green, book.distances[row, 1])
                objectives.offer_if(
                    tally, world, poi, copies, team[rank], score(more, value, terms)
                )
        scored = score(attendance, value, terms)
        if scored[0] > 0:
            objectives.offer(tally, world, poi, scored, book.members[row])
        if attendance.size > 1 and (scored[0] > 0 or not monotone):
            for rank in range(attendance.size):
                fewer = _without(attendance, rank, int(team[rank] < physics.n_blue))
                scored = score(fewer, value, terms)
                objectives.offer_if(tally, world, poi, REMOVED, team[rank], scored)

    @jit
    def score_step(world: int, row: int, worlds: Worlds, physics: Physics, book: Scorebook) -> None:
        rovers, pois, visitors = (
            worlds.rovers[world],
            worlds.pois[world],
            book.visits.visitors[world],
        )
        members, changed, team = book.members[row], book.numbers[row, 0], book.numbers[row, 1]
        most_copies = book.tally.system_if.shape[1] - 1
        ring = visits.ring_at(worlds.step[world], len(visitors))
        visits.find_visitors(rovers, pois, book.sq_radii, visitors[ring.now])
        if uses_distances:
            visits.note_positions(rovers, book.visits.positions[world, ring.now])

        # Under a monotone rule, a window that only loses visits cannot become the best.
        leaving = visitors[ring.now if monotone else ring.expired]
        for listed in range(visits.list_visited(visitors[ring.now], leaving, changed)):
            poi = changed[listed]
            x, y, value = pois[X, poi], pois[Y, poi], np.float64(pois[VALUE, poi])
            if own_local:
                for rank in range(visits.list_members(visitors[ring.now, :, poi], team)):
                    squared = sq_length(x - rovers[X, team[rank]], y - rovers[Y, team[rank]])
                    away = delta(squared, physics.min_sq_distance, book.plain_distance)
                    objectives.offer_visit(book.tally, world, poi, team[rank], local(value, away))

            joined, left = visits.find_members(visitors, ring, poi, members)
            fewest = max(terms_at(book, poi).team_size - most_copies, 1) if needs_full_team else 1
            differs = uses_distances or joined or (left and not monotone)
            if differs and visits.count_members(members) >= fewest:
                attendance = _attendance(world, row, ring, (x, y), physics, book, uses_distances)
                score_window(world, row, poi, value, attendance, physics, book)

    return score_step
