"""The compiled loop that steps worlds, and the check of its actions."""

from functools import cache
from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs import Minds, Sightings, learn, perceive
from predator_prey_env.captures import capture
from predator_prey_env.grid import N_MOVES, STAY, Grid, toggle
from predator_prey_env.messages import Radio, accept, broadcast
from predator_prey_env.movement import aim, carry_out, hold_back
from predator_prey_env.observations import Form, observe
from predator_prey_env.prey import aim_prey
from predator_prey_env.rewards import add_shaping, pay
from predator_prey_env.world import NOBODY, Record, Rules, Worlds
from rover_envs.core.batch import Outputs
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.rng import random_word, uniform


class Tables(NamedTuple):
    skip_probability: np.ndarray  # (predators,)
    capabilities: np.ndarray  # (predators, roles)
    reception: np.ndarray


class Workspace(NamedTuple):
    """A thread uses the rows of its first world for all its worlds, which keeps them in cache."""

    sensed: np.ndarray
    news: np.ndarray
    links: np.ndarray
    n_links: np.ndarray
    copies: np.ndarray
    ranks: np.ndarray
    nearest: np.ndarray


class Simulation(NamedTuple):
    rules: Rules
    form: Form
    tables: Tables
    worlds: Worlds
    workspace: Workspace


def _take_actions(given: np.ndarray, message_size: int, actions: np.ndarray) -> int:
    """Copy flat `given` into (worlds, predators, move and symbol), up to the first invalid one.

    Returns its predator, counting on through worlds, or NOBODY.
    """
    n_parts = actions.shape[2]
    for part in range(n_parts):
        limit = message_size if part else N_MOVES
        for predator in range(len(given) // n_parts):
            at = np.uint64(predator * n_parts + part)
            if not (0 <= given[at] < limit and given[at] == int(given[at])):
                return predator
            actions.flat[at] = given[at]
    return NOBODY


TAKE_ACTIONS = {np.dtype(kind): Kernel(_take_actions) for kind in (np.int64, np.float64)}


@jit
def _is_running(episode: Record, rules: Rules) -> bool:
    return episode["step"] < episode["last_step"] and episode["captured"] < rules.n_prey


@jit
def _aim_predators(
    grid: Grid, rules: Rules, tables: Tables, stream: np.ndarray, actions: np.ndarray
) -> None:
    for number in range(grid.n_predators):
        move = actions[number, 0]
        if rules.asynchronous and uniform(stream) < tables.skip_probability[number]:
            move = STAY
        aim(grid.animals[number], move, grid.size)
        grid.animals[number]["symbol"] = actions[number, -1]


@cache
def advance_kernel(one_word: bool) -> Kernel:
    """Steps the running worlds or, with no `actions`, lets those that were just placed look round.

    Either way it reports on all. Up to 64 animals, the compiler is told that a set is one word.
    """

    def advance(
        first: int,
        stop: int,
        sim: Simulation,
        streams: np.ndarray,
        actions: np.ndarray,
        out: Outputs,
    ) -> int:
        rules, form, tables, worlds, space = sim
        observations, rewards, terminated, truncated, score, share = out
        n_words = 1 if one_word else worlds.below.shape[3]
        radio = Radio(
            tables.reception, space.links[first], space.n_links[first], space.copies[first]
        )
        sightings = Sightings(space.sensed[first], space.news[first])
        sorting, n_running = (space.ranks[first], space.nearest[first]), 0
        for world in range(first, stop):
            episode, stream, heard = worlds.episodes[world], streams[world], worlds.heard[world]
            animals = worlds.animals[world]
            grid = Grid(animals, worlds.below[world], rules.size, rules.n_predators, n_words)
            acting = len(actions) > 0 and _is_running(episode, rules)
            step = episode["step"] = episode["step"] + acting
            minds = Minds(
                worlds.beliefs[world], worlds.remembered[world], heard, step, rules.belief_lifetime
            )
            captures = n_copies = 0
            if acting:
                _aim_predators(grid, rules, tables, stream, actions[world])
                aim_prey(grid, rules, stream)
                collisions = hold_back(grid)
                captures = capture(grid, tables.capabilities, step)
                pay(grid, rules, tables.capabilities, (captures, collisions), rewards[world])
                if rules.shaping_reward:
                    add_shaping(grid, rules.shaping_reward, step, rewards[world])
                carry_out(grid)
                episode["captured"] += captures
                episode["collisions"] += collisions
                n_copies, received = broadcast(grid, radio, rules.ttl, random_word(stream), heard)
                episode["messages"] += received
            if acting or step == 0:
                perceive(grid, rules.perception_range, sightings)
                accept(grid, radio.copies[:n_copies], rules.intention_filter, sightings, heard)
                for predator in range(rules.n_predators):
                    learn(grid, minds, sightings, predator)
            for prey in range(rules.n_predators, len(animals) if captures else 0):
                if animals[prey]["captured_at"] == step:  # not sooner, so that the capture is seen
                    toggle(grid, prey)
            observe(grid, minds, form, tables.capabilities, sorting, observations[world])

            running, won = _is_running(episode, rules), episode["captured"] == rules.n_prey
            for predator in range(rules.n_predators):
                terminated[world, predator], truncated[world, predator] = won, not (running or won)
                if not acting:
                    rewards[world, predator] = 0
            score[world], share[world] = episode["captured"], episode["captured"] / rules.n_prey
            n_running += running
        return n_running

    return Kernel(advance, variant=f"one_word={one_word}")
