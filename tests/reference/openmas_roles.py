"""Role allocation by trying every team, in exact fractions."""

from fractions import Fraction
from itertools import permutations

SIDES = [(0, 1), (0, -1), (1, 0), (-1, 0)]


def role_cell(config, believed, own, threshold):
    """Where `own` should go, or None. `believed` has a cell per animal, [-1, -1] if unknown."""
    size, n = config.grid_size, config.n_predators
    known = [predator for predator in range(n) if believed[predator][0] >= 0]
    known += range(n, n + 4 - len(known))  # stand-ins for the roles that stay open

    def utility(predator, role, cell):
        if predator >= n:
            return 0
        gaps = [abs(a - b) for a, b in zip(believed[predator], cell, strict=True)]
        steps = sum(min(gap, size - gap) for gap in gaps)
        return Fraction(config.capability_table[predator, role]) / max(steps, Fraction(1, 2))

    offers = []
    for x, y in (cell for cell in believed[n:] if cell[0] >= 0):
        cells = [(x + dx, y + dy) for dx, dy in SIDES]
        table = [{p: utility(p, role, cells[role]) for p in known} for role in range(4)]
        worth = {
            team: sum(row[p] for row, p in zip(table, team, strict=True))
            for team in permutations(known, 4)
        }
        team = max(worth, key=worth.get)  # the first of equals
        if own in team and worth[team] >= threshold and table[team.index(own)][own] > 0:
            offers.append((worth[team], cells[team.index(own)]))
    return max(offers, key=lambda offer: offer[0])[1] if offers else None
