"""The compiled loop that steps worlds, and the check of its actions."""

from functools import cache
from types import ModuleType
from typing import NamedTuple

import numpy as np

from predator_prey_env.beliefs import dense as dense_beliefs
from predator_prey_env.beliefs import sparse as sparse_beliefs
from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import STAY, Grid, is_dense, take_off
from predator_prey_env.history import History, names_with_memory
from predator_prey_env.messages import dense as dense_messages
from predator_prey_env.messages import sparse as sparse_messages
from predator_prey_env.messages.channel import Reception, filter_by_intention
from predator_prey_env.messages.counting import count_arrivals, count_sightings
from predator_prey_env.motion import aim, carry_out, hold_back
from predator_prey_env.observation_fields import ObservationLayout, observation_layout
from predator_prey_env.observations import (
    binary_writer,
    choose_intentions,
    write_capabilities,
    write_symbols,
)
from predator_prey_env.presence import blank, drop_messages, follow_roll
from predator_prey_env.prey import GREEDY, aim_prey, shun_predators
from predator_prey_env.respawning import make_waves, respawner, start_waves
from predator_prey_env.rules import SWAPPING
from predator_prey_env.scoring.captures import capture
from predator_prey_env.scoring.rewards import add_shaping, pay
from predator_prey_env.scoring.trials import Trials, try_and_pay
from predator_prey_env.sensors import perceive
from predator_prey_env.state import (
    AWAY,
    NOBODY,
    SILENT,
    News,
    Params,
    Record,
    Worlds,
    most_captures,
    ring_places,
)
from predator_prey_env.varied import aim_all, meet_fates, retire_catchers
from predator_prey_env.views import write_cells, write_whole
from rover_envs.core.bitset import WORD_BITS, words_for
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.rng import STREAMS, random_word, uniform
from rover_envs.core.roster import LEAVE, Roster, Turnover, call_roll, is_open, update_away
from rover_envs.core.simd import lanes
from rover_envs.core.state import CALL, EPISODE, declare


class Outputs(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    team_score: np.ndarray
    team_score_share: np.ndarray


class Actions(NamedTuple):
    given: np.ndarray  # (worlds, predators, move and any symbol)
    counts: np.ndarray  # of the choices in each part


class Scratch(NamedTuple):
    """One thread's working space."""

    radio: tuple[np.ndarray, ...]
    room: tuple[np.ndarray, ...]  # of the store of beliefs
    slots: np.ndarray = declare(CALL, "slots+1 predator_lanes", np.float32)  # see `observations`
    trials: Trials = Trials()


class Arrays(NamedTuple):
    """All that changes in a batch."""

    store: tuple[np.ndarray, ...]  # of beliefs
    threads: tuple[Scratch, ...]
    worlds: Worlds = Worlds()
    roster: Roster = Roster()
    history: History = History()
    streams: np.ndarray = STREAMS
    variables: tuple[np.ndarray, ...] = ()  # the user's
    actions: np.ndarray = declare(CALL, "worlds predators action_parts", np.float64)
    prey_moves: np.ndarray = declare(CALL, "worlds prey*varied", np.int64)  # of a `prey_policy`
    own_paid: np.ndarray = declare(EPISODE, "worlds predators", np.float64)  # by a user's reward


class Simulation(NamedTuple):
    """All that one thread works on. The fields before `first` are the same for every thread."""

    params: Params
    layout: ObservationLayout
    skip_probability: np.ndarray  # (predators,)
    capabilities: np.ndarray  # (predators, roles)
    reception: Reception
    turnover: Turnover
    worlds: Worlds
    roster: Roster
    store: tuple[np.ndarray, ...]
    streams: np.ndarray
    actions: np.ndarray
    prey_moves: np.ndarray
    first: int  # its first world
    stop: int
    scratch: Scratch


def ways(dense: bool) -> tuple[ModuleType, ModuleType]:
    """The modules that pass messages and keep beliefs."""
    return (dense_messages, dense_beliefs) if dense else (sparse_messages, sparse_beliefs)


def declared_arrays(config: PredatorPreyConfig, n_threads: int) -> Arrays:
    messages, beliefs = ways(is_dense(config.n_animals))
    return Arrays(beliefs.Store(), (Scratch(messages.Radio(), beliefs.Workspace()),) * n_threads)


def sizes_of(config: PredatorPreyConfig, n_worlds: int) -> dict[str, int]:
    return {
        "worlds": n_worlds,
        "side": config.lap,
        "varied": bool(config.variations),
        "prey": config.n_prey,
        "ring": config.message_delay + 1,
        "delayed": config.message_delay > 0,
        "animals": config.n_animals,
        "lanes": lanes.padded(config.n_animals),
        "words": words_for(config.n_animals),
        "predators": config.n_predators,
        "agents": config.n_predators,
        "open": is_open(config),
        "predator_lanes": lanes.padded(config.n_predators),
        "pair_words": words_for(config.n_predators * lanes.WIDTH),
        "action_parts": len(config.action_counts),
        "remembers": config.memory_steps > 0,
        "remembered": len(names_with_memory(config)) if config.memory_steps else 0,
        "slots": observation_layout(config).n_slots,
    }


def _first_invalid(actions: Actions) -> int:
    """The first predator, counting on through worlds, whose action is not whole and in range."""
    given, counts = actions.given, actions.counts
    for predator in range(given.size // len(counts)):
        for part in range(len(counts)):
            action = given.flat[np.uint64(predator * len(counts) + part)]
            if not (0 <= action < counts[part] and action == int(action)):
                return predator
    return NOBODY


FIRST_INVALID = Kernel(_first_invalid)


@jit
def _is_over(episode: Record, params: Params) -> bool:
    """Whether no prey is left, or nobody to hunt them."""
    no_prey = episode["captured"] == params.final_capture
    return no_prey | (episode["retired"] == params.n_predators)


@jit
def _is_running(episode: Record, params: Params) -> bool:
    return episode["step"] < episode["last_step"] and not _is_over(episode, params)


@jit
def _decode_actions(
    grid: Grid, sim: Simulation, world: int, now: int, stream: np.ndarray, varied: bool
) -> int:
    """Aim each predator and write its message's header. Returns how many are not silent."""
    params = sim.params
    actions, headers = sim.actions[world], sim.worlds.headers[world, now]
    step = sim.worlds.episodes[world]["step"]
    senders = 0
    for number in range(grid.n_predators):
        move = int(actions[number, 0])
        if params.asynchronous and uniform(stream) < sim.skip_probability[number]:
            move = STAY
        symbol = int(actions[number, 1]) if actions.shape[1] > 1 else 0
        predator = grid.animals[number]
        if grid.is_open:  # what it chose while it was away is ignored
            ignored = (predator["captured_at"] == AWAY) | (predator["joined_at"] == step)
            move = STAY if ignored else move
            symbol = params.silence if ignored else symbol
        if varied:
            predator["heading"] = move
        else:
            aim(predator, move, grid.size)
        headers[number]["symbol"] = SILENT if symbol == params.silence else symbol
        headers[number]["intention"] = predator["intention"]
        senders += symbol != params.silence
    return senders


@jit
def _play_varied(
    grid: Grid, sim: Simulation, world: int, senders: int, headers: np.ndarray, rewards: np.ndarray
) -> tuple[int, int]:
    """Move, capture and pay under any rules. Returns the captures and collisions."""
    params, trials, roster = sim.params, sim.scratch.trials, sim.roster
    episode, stream, told = sim.worlds.episodes[world], sim.streams[world], sim.prey_moves[world]
    step, objectives = episode["step"], sim.worlds.objectives[world]
    aim_all(grid, params, trials.order, told, stream)
    captures, collisions = try_and_pay(
        grid, params, sim.capabilities, trials, senders, headers, objectives, rewards
    )
    meet_fates(grid, params, trials, step, told, stream)
    if params.shaping_reward:
        add_shaping(grid, params.shaping_reward, step, rewards)
    if captures:
        retire_catchers(grid, params, trials.fates[0], episode, roster.schedule[world, LEAVE])
    return captures, collisions


@jit
def _make_waves(grid: Grid, sim: Simulation, world: int, step: int) -> bool:
    rules, resting = sim.params.rules, sim.roster.resting[world]
    room, stream = sim.scratch.trials.pack, sim.streams[world]
    return make_waves(grid, sim.turnover, step - rules.min_stay, resting, room, stream)


def advance_kernel(config: PredatorPreyConfig, open_team: bool) -> Kernel:
    """Steps the running worlds or, if not `stepping`, lets those that were just placed look round.

    Either way it reports on all.
    """
    dense = is_dense(config.n_animals)
    varied = bool(config.variations)
    # Varied rules have greedy prey and shaping anyway.
    of_the_step = config.prey_strategy == "greedy" or config.shaping_reward > 0 or open_team
    extras = (
        (of_the_step and not varied)
        or config.observation == "binary"
        or config.capabilities is not None
        or config.intention_filter
        or config.message_size > 0
        or not dense  # large worlds are not worth a further kernel
    )
    enters = config.prey_respawn or config.turnover == "waves"
    talks = not varied or bool(np.any(config.comm_range))
    one_word = config.n_animals <= WORD_BITS
    return _advance_kernel(
        dense, one_word, extras, open_team, varied, enters, talks, config.has_slots
    )


@cache
def _advance_kernel(
    dense: bool,
    one_word: bool,
    extras: bool,
    open_team: bool,
    varied: bool,
    enters: bool,
    talks: bool,
    has_slots: bool,
) -> Kernel:
    """`one_word` tells the compiler the length of a set. Other flags leave out unused parts."""
    messages, beliefs = ways(dense)
    broadcast = messages.broadcast
    learn, fill_slots = beliefs.learn, beliefs.fill_slots
    write_binary = binary_writer(beliefs.believed)
    respawn = respawner(beliefs)

    def advance(sim: Simulation, stepping: bool, out: Outputs) -> int:
        params, worlds = sim.params, sim.worlds
        radio, room, slots = sim.scratch.radio, sim.scratch.room, sim.scratch.slots
        n_running = 0
        n_words = 1 if one_word else worlds.heard.shape[2] // params.n_predators
        for world in range(np.uint64(sim.first), np.uint64(sim.stop)):
            episode, animals = worlds.episodes[world], worlds.animals[world]
            stream = sim.streams[world]
            sets = worlds.line_sets[world]
            side = params.side if varied else params.size
            swaps = varied and params.rules.moves == SWAPPING
            grid = Grid(
                animals,
                sets,
                params.size,
                side,
                params.n_predators,
                n_words,
                dense,
                open_team,
                swaps,
            )
            acting = stepping and _is_running(episode, params)
            step = episode["step"] = episode["step"] + acting
            now, then = ring_places(step, params.message_delay)
            cells, sensed = worlds.cells[world], worlds.sensed[world]
            arriving = worlds.heard[world, then]
            news = News(step, cells[now], sensed[now], cells[then], sensed[then], arriving)
            rewards, headers = out.rewards[world], worlds.headers[world, now]
            for predator in range(params.n_predators):
                rewards[predator] = 0
            if open_team:
                changed = step == 0
                if enters and params.rules.waves:  # they come and go as a step ends
                    if step == 0:
                        start_waves(sim.turnover, sim.roster.resting[world])
                    changed |= update_away(sim.roster, world, step)
                elif acting:
                    changed = call_roll(sim.roster, sim.turnover, world, step)
                if changed:
                    follow_roll(grid, sim.roster.away[world], episode)
            captures = 0
            if acting:
                senders = _decode_actions(grid, sim, world, now, stream, varied)
                if varied:
                    if enters and params.rules.prey_respawn:
                        respawn(grid, sim.store, world, stream)
                    captures, collisions = _play_varied(grid, sim, world, senders, headers, rewards)
                    waved = enters and params.rules.waves and _make_waves(grid, sim, world, step)
                    if open_team and (captures or waved) and update_away(sim.roster, world, step):
                        follow_roll(grid, sim.roster.away[world], episode)
                else:
                    if extras and params.prey_strategy == GREEDY:
                        for prey in range(params.n_predators, len(animals)):
                            shun_predators(grid, animals[prey], params.perception_range)
                    aim_prey(grid, params, stream)
                    collisions = hold_back(grid)
                    captures = capture(grid, sim.capabilities, step)
                    if captures or collisions or params.message_cost:
                        team = captures, collisions, senders
                        objectives = worlds.objectives[world]
                        pay(grid, params, sim.capabilities, team, headers, objectives, rewards)
                    carry_out(grid)
                    if extras and params.shaping_reward:
                        add_shaping(grid, params.shaping_reward, step, rewards)
                key = random_word(stream)
                heard, traffic = worlds.heard[world, now], worlds.traffic[world, now]
                if talks:
                    broadcast(grid, sim.reception, radio, params.ttl, key, headers, heard, traffic)
                if open_team and params.message_delay:
                    drop_messages(grid, sim.roster.away[world], news.heard)
                count_arrivals(grid, news.heard, worlds.traffic[world, then], episode)
                if extras and params.intention_filter:
                    filter_by_intention(grid, worlds.headers[world, then], news.heard)
                episode["captured"] += captures
                episode["collisions"] += collisions
                episode["sent"] += senders
            if acting or step == 0:
                perceive(grid, params.perception_range, step, news.cells, news.sensed)
                learn(grid, params, news, sim.store, world, room)
            if acting:
                count_sightings(grid, headers, news.sensed, episode)
            for prey in range(params.n_predators, len(animals) if captures else 0):
                if animals[prey]["captured_at"] == step:
                    take_off(grid, prey)

            layout = sim.layout
            seen = out.observations[world]
            if has_slots:
                fill_slots(grid, params, layout, news, sim.store, world, room, slots, seen)
            else:
                for place in range(np.uint64(seen.size)):
                    seen.flat[place] = 0
            if varied:
                if layout.cell_reach >= 0:
                    write_cells(grid, layout, seen)
                elif layout.whole:
                    write_whole(grid, seen)
            if extras and params.intention_filter:
                choose_intentions(grid, slots)
            if extras and layout.binary:
                write_binary(grid, layout, sim.store, world, slots, seen)
            if extras and layout.symbols_at > layout.capabilities_at:
                write_capabilities(layout, sim.capabilities, seen)
            if extras and layout.message_size:
                write_symbols(grid, layout, worlds.headers[world, then], news.heard, slots, seen)
            if open_team:
                blank(grid, sim.roster.away[world], seen)

            running = _is_running(episode, params)
            over = _is_over(episode, params)
            for predator in range(params.n_predators):
                out.terminated[world, predator] = over
                out.truncated[world, predator] = not (running or over)
            out.team_score[world] = episode["captured"]
            most = most_captures(params, episode["last_step"])
            out.team_score_share[world] = episode["captured"] / most
            n_running += running
        return n_running

    variant = f"{dense=} {one_word=} {extras=} {open_team=} {varied=} {enters=} {talks=}"
    return Kernel(advance, f"{variant} {has_slots=}")
