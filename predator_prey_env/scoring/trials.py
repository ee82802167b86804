"""A step under any rules, worked out before it is carried out: as it is, and without a predator."""

from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import CATCH, STAY, Grid, around
from predator_prey_env.motion import is_held
from predator_prey_env.rules import ARRIVE, BY_CATCH, HUNT_ON, SEQUENTIAL
from predator_prey_env.state import NOBODY, SILENT, Params, Record, is_hunting
from rover_envs.core.bitset import EMPTY, bit_of, pop, word_of
from rover_envs.core.jit import jit
from rover_envs.core.state import CALL, declare

_FATE = np.dtype(
    [
        ("x", np.int32),  # where it is when captures are judged
        ("y", np.int32),
        ("held", np.int32),
        ("attempts", np.int32),  # a predator's, failed or not
        ("captures", np.int32),  # that it has a part in, on either side
        ("quarry", np.int32),  # the prey whose capture ends a predator's hunt, or NOBODY
        ("earned", np.float64),  # a predator's share of what its attempts bring
    ]
)


class Trials(NamedTuple):
    """Working space. It has no entries under the paper's rules."""

    # Row 0 is what happens, and row 1 what would happen without one predator.
    fates: np.ndarray = declare(CALL, "2 animals*varied", _FATE)
    order: np.ndarray = declare(CALL, "animals*varied", np.int64)  # the predators, then the prey
    ready: np.ndarray = declare(CALL, "words*varied", np.uint64)  # the set that can still attempt
    pack: np.ndarray = declare(CALL, "predators*varied", np.int64)  # a list of predators


@jit
def _occupant(grid: Grid, fates: np.ndarray, x: int, y: int, absent: int) -> int:
    occupant = NOBODY
    for word in range(grid.n_words):
        near = around(grid, x, y, 1, word)
        while near:
            number, near = pop(near, word)
            there = (fates[number]["x"] == x) & (fates[number]["y"] == y) & (number != absent)
            occupant = number if there else occupant
    return occupant


@jit
def _move(grid: Grid, in_turn: bool, order: np.ndarray, absent: int, fates: np.ndarray) -> int:
    """Start the `fates`, and count the collisions. In turn, only the predators move here."""
    collisions = 0
    for number in range(len(grid.animals)):
        animal, fate = grid.animals[number], fates[number]
        held = not in_turn and is_held(grid, number, absent)
        fate["x"] = animal["x"] if held or in_turn else animal["to_x"]
        fate["y"] = animal["y"] if held or in_turn else animal["to_y"]
        fate["held"] = held
        fate["attempts"] = fate["captures"] = 0
        fate["quarry"] = NOBODY
        fate["earned"] = 0
        collisions += held & (number < grid.n_predators)
    for place in range(grid.n_predators if in_turn else 0):
        number = order[place]
        predator, fate = grid.animals[number], fates[number]
        if predator["move"] == STAY or number == absent:
            continue
        occupant = _occupant(grid, fates, predator["to_x"], predator["to_y"], absent)
        if occupant == NOBODY:
            fate["x"], fate["y"] = predator["to_x"], predator["to_y"]
        else:
            fate["held"] = True
            collisions += 1
            grid.animals[occupant]["rivals"] += absent == NOBODY
    return collisions


@jit
def _gather_pack(
    grid: Grid, params: Params, capabilities: np.ndarray, trials: Trials, row: int, number: int
) -> int:
    """List the predators that attempt one prey, and count them."""
    rules, fates, prey = params.rules, trials.fates[row], grid.animals[number]
    # A side is one cell away, and the predator and the prey may each have moved by another.
    reach = 1 + (rules.capture != BY_CATCH) + (rules.moves != SEQUENTIAL)
    count = 0
    for word in range(grid.n_words):
        near = around(grid, prey["x"], prey["y"], reach, word) & trials.ready[word]
        while near:
            predator, near = pop(near, word)
            dx = fates[predator]["x"] - fates[number]["x"]  # a prey's sides never wrap
            dy = fates[predator]["y"] - fates[number]["y"]
            side = int(dy < 0) if dx == 0 else 2 + (dx < 0)  # in the order of ROLES
            placed = abs(dx) + abs(dy) == int(rules.capture != ARRIVE)
            trials.pack[count] = predator
            count += placed & (capabilities[predator, side] > 0)
    return count


@jit
def _judge(
    grid: Grid, params: Params, capabilities: np.ndarray, trials: Trials, row: int, absent: int
) -> tuple[int, float]:
    """The captures, and what they bring, less the costs of failed attempts and of the step."""
    rules, fates, ready = params.rules, trials.fates[row], trials.ready
    for word in range(grid.n_words):
        ready[word] = EMPTY
    n_hunting = n_ready = captures = 0
    for number in range(grid.n_predators):
        predator = grid.animals[number]
        hunts = is_hunting(predator) & (number != absent)
        willing = (rules.capture != BY_CATCH) | (predator["heading"] == CATCH)
        ready[word_of(number)] |= bit_of(number) * np.uint64(hunts & willing)
        n_hunting += hunts
        n_ready += hunts & willing
    income = 0.0
    for place in range(grid.n_predators, len(grid.animals) if n_ready else 0):
        prey = trials.order[place]
        size = _gather_pack(grid, params, capabilities, trials, row, prey)
        if size == 0 or grid.animals[prey]["captured_at"]:
            continue
        succeeds, worth = True, rules.capture_reward * size
        if rules.capture == ARRIVE:
            captures += size
        elif size >= rules.catchers_needed:
            worth = rules.capture_reward * float(size) ** rules.pack_exponent
            fates[prey]["captures"] = 1
            captures += 1
        else:
            succeeds, worth = False, -rules.lone_penalty
        income += worth
        for member in range(size):
            number = trials.pack[member]
            fates[number]["attempts"] += 1
            fates[number]["captures"] += succeeds
            fates[number]["earned"] += worth / size
            if succeeds and rules.catchers_after != HUNT_ON:
                fates[number]["quarry"] = prey
                ready[word_of(number)] ^= bit_of(number)
                n_hunting -= 1
    return captures, income - rules.step_cost * n_hunting


@jit
def _matters(params: Params, predator: Record, fate: Record) -> bool:
    """Whether the team's outcome could be another without it, beyond its own costs."""
    # A catcher stands still, and in turn a prey is judged before it moves.
    unmoved = (params.rules.moves == SEQUENTIAL) & (params.rules.capture == BY_CATCH)
    in_a_jam = (fate["held"] | predator["rivals"]) != 0
    return (fate["attempts"] > 0) | (in_a_jam & (params.collision_penalty > 0 or not unmoved))


@jit
def try_and_pay(
    grid: Grid,
    params: Params,
    capabilities: np.ndarray,
    trials: Trials,
    senders: int,
    headers: np.ndarray,
    objectives: np.ndarray,
    rewards: np.ndarray,
) -> tuple[int, int]:
    """Fill the first row of fates, pay for it, and return the captures and collisions."""
    in_turn, real = params.rules.moves == SEQUENTIAL, trials.fates[0]
    captures = collisions = 0
    outcome = without = 0.0
    for absent in range(NOBODY, grid.n_predators):  # one loop, so that a trial is compiled once
        tried = absent == NOBODY or _matters(params, grid.animals[absent], real[absent])
        if tried:
            row = int(absent != NOBODY)
            n_held = _move(grid, in_turn, trials.order, absent, trials.fates[row])
            n_captured, income = _judge(grid, params, capabilities, trials, row, absent)
            without = income - params.collision_penalty * n_held
            if absent == NOBODY:
                captures, collisions, outcome = n_captured, n_held, without
                continue
        fate = real[absent]
        speech = params.message_cost * (headers[absent]["symbol"] != SILENT)
        hunts_on = is_hunting(grid.animals[absent]) & (fate["quarry"] == NOBODY)
        own = fate["earned"] - params.rules.step_cost * hunts_on
        own -= params.collision_penalty * fate["held"]
        earned = (  # in the order of REWARD_MODES
            outcome - params.message_cost * senders,
            own - speech,
            (outcome - without if tried else own) - speech,
        )
        for mode in range(len(earned)):
            objectives[mode, absent] += earned[mode]
        if params.reward_mode != NOBODY:
            rewards[absent] = earned[params.reward_mode]
    return captures, collisions
