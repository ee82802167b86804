"""The compiled loop that steps worlds, and the check of its actions."""

from functools import cache
from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs import BeliefState, learn
from predator_prey_env.grid import STAY, Grid, toggle
from predator_prey_env.messages import Radio, accept, broadcast
from predator_prey_env.motion import aim, carry_out, hold_back
from predator_prey_env.observations import ObservationLayout, observe
from predator_prey_env.prey import aim_prey
from predator_prey_env.scoring.captures import capture
from predator_prey_env.scoring.rewards import add_shaping, pay
from predator_prey_env.sensors import Sightings, perceive
from predator_prey_env.state import NOBODY, Params, Record, Worlds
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
    params: Params
    layout: ObservationLayout
    tables: Tables
    worlds: Worlds
    workspace: Workspace


def _first_invalid(actions: np.ndarray, limits: np.ndarray) -> int:
    """The first of (predators, move and symbol) not whole and below its limit, or NOBODY."""
    for predator in range(len(actions)):
        for part in range(len(limits)):
            action = actions[predator, part]
            if not (0 <= action < limits[part] and action == int(action)):
                return predator
    return NOBODY


FIRST_INVALID = Kernel(_first_invalid)


@jit
def _is_running(episode: Record, params: Params) -> bool:
    return episode["step"] < episode["last_step"] and episode["captured"] < params.n_prey


@jit
def _aim_predators(
    grid: Grid, params: Params, tables: Tables, stream: np.ndarray, actions: np.ndarray
) -> None:
    for number in range(grid.n_predators):
        move = int(actions[number, 0])
        if params.asynchronous and uniform(stream) < tables.skip_probability[number]:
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
        params, layout, tables, worlds, space = sim
        observations, rewards, terminated, truncated, score, share = out
        n_words = 1 if one_word else worlds.prefix_sets.shape[3]
        radio = Radio(
            tables.reception, space.links[first], space.n_links[first], space.copies[first]
        )
        sightings = Sightings(space.sensed[first], space.news[first])
        sorting, n_running = (space.ranks[first], space.nearest[first]), 0
        for world in range(first, stop):
            episode, stream, heard = worlds.episodes[world], streams[world], worlds.heard[world]
            animals = worlds.animals[world]
            grid = Grid(
                animals, worlds.prefix_sets[world], params.size, params.n_predators, n_words
            )
            acting = len(actions) > 0 and _is_running(episode, params)
            step = episode["step"] = episode["step"] + acting
            belief_state = BeliefState(
                worlds.beliefs[world], worlds.remembered[world], heard, step, params.belief_lifetime
            )
            captures = n_copies = 0
            if acting:
                _aim_predators(grid, params, tables, stream, actions[world])
                aim_prey(grid, params, stream)
                collisions = hold_back(grid)
                captures = capture(grid, tables.capabilities, step)
                pay(grid, params, tables.capabilities, (captures, collisions), rewards[world])
                if params.shaping_reward:
                    add_shaping(grid, params.shaping_reward, step, rewards[world])
                carry_out(grid)
                episode["captured"] += captures
                episode["collisions"] += collisions
                n_copies, received = broadcast(grid, radio, params.ttl, random_word(stream), heard)
                episode["messages"] += received
            if acting or step == 0:
                perceive(grid, params.perception_range, sightings)
                accept(grid, radio.copies[:n_copies], params.intention_filter, sightings, heard)
                for predator in range(params.n_predators):
                    learn(grid, belief_state, sightings, predator)
            for prey in range(params.n_predators, len(animals) if captures else 0):
                if animals[prey]["captured_at"] == step:  # not sooner, so that the capture is seen
                    toggle(grid, prey)
            observe(grid, belief_state, layout, tables.capabilities, sorting, observations[world])

            running, won = _is_running(episode, params), episode["captured"] == params.n_prey
            for predator in range(params.n_predators):
                terminated[world, predator], truncated[world, predator] = won, not (running or won)
                if not acting:
                    rewards[world, predator] = 0
            score[world], share[world] = episode["captured"], episode["captured"] / params.n_prey
            n_running += running
        return n_running

    return Kernel(advance, variant=f"one_word={one_word}")
