"""An episode as a cooperative game: what each coalition earns, and each rover's Shapley value."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rover_envs.core.memory import require_room
from rover_envs.core.validation import as_array, boolean_mask, whole_number
from rover_envs.rovers.scoring.coalitions import Coalitions
from rover_envs.rovers.trajectories import Episode, require_rover_episode

MOST_FOR_EXACT = 12
MAX_ORDERS = 10**6
_ENTRIES_AT_ONCE = 2**22  # of coalitions × (rovers + POIs), so that memory stays small


class Shapley(NamedTuple):
    """Each field has an entry per rover."""

    values: np.ndarray
    """They sum to G."""
    errors: np.ndarray
    """Standard errors, which are 0 where the value is exact."""


def coalitions(episode: Episode, members: ArrayLike) -> np.ndarray:
    """Score an episode with only some of its rovers, for many such sets at once.

    Args:
        episode: From `env.episode()`.
        members: (coalitions, rovers) booleans that say who takes part. They keep their paths.

    Returns:
        (coalitions,): each one's G.
    """
    require_rover_episode("coalitions", episode)
    given = as_array("members", members)
    shape = len(given) if given.ndim > 1 else 1, len(episode.rover_types)
    return _earnings(Coalitions(episode), boolean_mask("members", given, shape), None)


def shapley(episode: Episode, *, n_orders: int = 256, seed: int = 0) -> Shapley:
    """Share G out as each rover's mean contribution, over all orders in which the team could join.

    G is a sum over POIs, so each POI is shared among the rovers that can affect it: its visitors,
    and those of any POI that it comes after. Up to 12 are enumerated. For more, orders are sampled.

    Args:
        episode: From `env.episode()`.
        n_orders: How many orders to sample at a POI that has more.
        seed: Decides those orders.

    Returns:
        The values and their standard errors.
    """
    require_rover_episode("shapley", episode)
    n_orders = whole_number("n_orders", n_orders, 2, MAX_ORDERS)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    game, types = Coalitions(episode), episode.tables.poi_types
    earlier = episode.tables.prerequisites.copy()
    for kind in episode.tables.unlocking_order():
        earlier[kind] |= earlier[earlier[kind]].any(axis=0)

    keys = [np.flatnonzero(marked[types]) for marked in earlier]
    can_affect = game.visitors | np.array([game.visitors[each].any(axis=0) for each in keys])[types]
    visited = np.flatnonzero(game.visitors.any(axis=1))
    if (most := can_affect[visited].sum(axis=1).max(initial=0).item()) > MOST_FOR_EXACT:
        require_room(
            f"{n_orders:,} orders of {most:,} rovers", [((n_orders, most), np.float64)] * 2
        )

    values, variances = np.zeros((2, len(episode.rover_types)))
    for poi in visited:
        pois, players = np.append(keys[types[poi]], poi), np.flatnonzero(can_affect[poi])
        if len(players) <= MOST_FOR_EXACT:
            values[players] += _enumerated(game, pois, players)
        else:
            gains = _sampled(game, pois, players, n_orders, rng)
            values[players] += gains.mean(axis=0)
            variances[players] += gains.var(axis=0, ddof=1) / n_orders
    return Shapley(values, np.sqrt(variances))


def _earnings(game: Coalitions, members: np.ndarray, pois: np.ndarray | None) -> np.ndarray:
    """Each coalition's G, or what the last of `pois` pays it."""
    at_once = max(_ENTRIES_AT_ONCE // sum(game.visitors.shape), 1)
    parts = [np.empty(0)]
    for first in range(0, len(members), at_once):
        paid = game.paid(members[first : first + at_once], pois)
        parts.append(paid.sum(axis=1) if pois is None else paid[:, pois[-1]])
    return np.concatenate(parts)


def _earnings_of_players(
    game: Coalitions, pois: np.ndarray, players: np.ndarray, playing: np.ndarray
) -> np.ndarray:
    members = np.zeros((len(playing), game.visitors.shape[1]), bool)
    members[:, players] = playing
    return _earnings(game, members, pois)


def _enumerated(game: Coalitions, pois: np.ndarray, players: np.ndarray) -> np.ndarray:
    count = len(players)
    subsets, bits = np.arange(2**count)[:, None], 1 << np.arange(count)
    playing = subsets & bits > 0
    earned = _earnings_of_players(game, pois, players, playing)
    # The chance that exactly these others come before a given player.
    chances = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)] + [0])
    return chances[playing.sum(axis=1)] @ (earned[subsets | bits] - earned[subsets])


def _sampled(
    game: Coalitions, pois: np.ndarray, players: np.ndarray, n_orders: int, rng: np.random.Generator
) -> np.ndarray:
    """(orders, players): what each adds when it joins."""
    count, gains = len(players), []
    at_once = max(_ENTRIES_AT_ONCE // ((count + 1) * game.visitors.shape[1]), 1)
    for first in range(0, n_orders, at_once):
        turns = rng.permuted(np.tile(np.arange(count), (min(at_once, n_orders - first), 1)), axis=1)
        playing = turns[:, None] < np.arange(count + 1)[:, None]
        earned = _earnings_of_players(game, pois, players, playing.reshape(-1, count))
        gains.append(np.take_along_axis(np.diff(earned.reshape(-1, count + 1)), turns, axis=1))
    return np.concatenate(gains)
