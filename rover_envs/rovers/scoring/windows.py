"""From one step's visits to the tally: the one body of code that serves every team rule."""

from functools import cache
from typing import Any

import numpy as np

from rover_envs.core.bitset import EMPTY, WORD_BITS
from rover_envs.core.jit import jit, jit_foreign
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.rovers.scoring import objectives, visits
from rover_envs.rovers.scoring import ranking as rosters
from rover_envs.rovers.scoring import rules as teams
from rover_envs.rovers.scoring.objectives import REMOVED
from rover_envs.rovers.scoring.rules import Attendance, TeamRule
from rover_envs.rovers.scoring.state import Scorebook, delta, terms_at
from rover_envs.rovers.scoring.visits import Ring
from rover_envs.rovers.state import VALUE, Physics, Worlds, X, Y, sq_length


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
def _measure(world: int, row: int, ring: Ring, place: Any, book: Scorebook) -> tuple[bool, bool]:
    """Note each member's closest visit to (POI, x, y); say whether any got nearer, and further."""
    poi, closest, nearer, further = place[0], book.closest[row], EMPTY, EMPTY
    for start in range(0, len(closest), WIDTH):
        word, shift = start // WORD_BITS, np.uint64(start % WORD_BITS)
        either = book.members[row, poi, word] | book.visits.visitors[world, ring.expired, word, poi]
        now = lanes.splat(np.inf)
        if either >> shift & lanes.ALL:
            now, before = visits.closest_visits(book.visits, world, ring, place, start)
            nearer |= lanes.to_bits(now < before)
            further |= lanes.to_bits(now > before)
        lanes.store(closest, start, now)
    return nearer != EMPTY, further != EMPTY


@jit
def _attendance(row: int, poi: int, physics: Physics, book: Scorebook, ranked: bool) -> Any:
    """List the window's members in the working space, nearest first if `ranked`."""
    team, distances, closest = book.numbers[row, 1], book.distances[row, 0], book.closest[row]
    by_number = book.numbers[row, 2]
    size, blue = rosters.list_members(book.members[row, poi], by_number), 0
    for index in range(size):
        rover = by_number[index]
        rank = np.uint64(rosters.rank_of(closest, int(rover)) if ranked else index)
        team[rank], blue = rover, blue + int(rover < physics.n_blue)
        if ranked:
            distances[rank] = delta(closest[rover], physics.min_sq_distance, book.plain_distance)
    return Attendance(size, blue, size - blue, distances[: size * ranked])


@cache
def compile_window_scorer(rule: TeamRule) -> Any:
    """A function that scores the windows that one world's latest visits change."""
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
            objectives.offer(tally, world, poi, scored, book.members[row, poi])
        if attendance.size > 1 and (scored[0] > 0 or not monotone):
            for rank in range(attendance.size):
                fewer = _without(attendance, rank, int(team[rank] < physics.n_blue))
                scored = score(fewer, value, terms)
                objectives.offer_if(tally, world, poi, REMOVED, team[rank], scored)

    @jit
    def credit_visitors(
        world: int, row: int, poi: int, now: int, worlds: Worlds, physics: Physics, book: Scorebook
    ) -> None:
        rovers, pois, team = worlds.rovers, worlds.pois, book.numbers[row, 1]
        x, y, value = pois[X, world, poi], pois[Y, world, poi], np.float64(pois[VALUE, world, poi])
        for rank in range(rosters.list_members(book.visits.visitors[world, now, :, poi], team)):
            rover = team[rank]
            squared = sq_length(x - rovers[X, world, rover], y - rovers[Y, world, rover])
            away = delta(squared, physics.min_sq_distance, book.plain_distance)
            objectives.offer_visit(book.tally, world, poi, rover, local(value, away))

    @jit
    def score_step(world: int, row: int, worlds: Worlds, physics: Physics, book: Scorebook) -> None:
        pois, visitors, listed = worlds.pois, book.visits.visitors[world], book.numbers[row, 0]
        most_copies = book.tally.system_if.shape[1] - 1
        ring = visits.ring_at(worlds.step[world], len(visitors))
        if uses_distances:
            visits.note_positions(worlds.rovers, world, book.visits.positions[world, ring.now])

        # Under a monotone rule, a window that only loses visits cannot become the best.
        leaving, n_changed = visitors[ring.now if monotone else ring.expired], 0
        for index in range(visits.list_visited(visitors[ring.now], leaving, listed)):
            poi = listed[index]
            if own_local:
                credit_visitors(world, row, poi, ring.now, worlds, physics, book)
            members = book.members[row, poi]
            joined, left = visits.find_members(visitors, ring, poi, members)
            fewest = max(terms_at(book, poi).team_size - most_copies, 1) if needs_full_team else 1
            differs = uses_distances | joined | (left & (not monotone))
            listed[np.uint64(n_changed)] = poi
            n_changed += differs & (rosters.count_members(members) >= fewest)

        for index in range(n_changed):
            poi = listed[index]
            if uses_distances:
                place = poi, pois[X, world, poi], pois[Y, world, poi]
                nearer, further = _measure(world, row, ring, place, book)
                if not (nearer or (further and not monotone)):
                    continue
            attendance = _attendance(row, poi, physics, book, uses_distances)
            value = np.float64(pois[VALUE, world, poi])
            score_window(world, row, poi, value, attendance, physics, book)

    return score_step
