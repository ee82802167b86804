"""The arrays that kernels work on.

Predators and prey are both animals, numbered with the predators first. A set of animals is a row
of words, as in `core.bitset`. A table of sets has its rows end to end: see `grid.entry`.
"""

from typing import Any, NamedTuple, TypeAlias, get_args

import numpy as np

from predator_prey_env.config import PREY_STRATEGIES, REWARD_MODES, PredatorPreyConfig
from predator_prey_env.grid import Coordinate, Grid
from predator_prey_env.rules import Capture, CatchersAfter, Moves, Rules
from rover_envs.core.bitset import EMPTY, ONE, WORD_BITS, bit_of, word_of
from rover_envs.core.jit import jit
from rover_envs.core.roster import is_open
from rover_envs.core.state import EPISODE, declare

Record: TypeAlias = Any
NOBODY = -1
_NEVER = 2**62
SILENT = -1  # as a symbol
# As `captured_at`: a predator that is away is off the grid, like a prey that was caught long ago.
AWAY = -(2**30)
FROZEN = -1  # as a predator's `shunned`: its hunt is over

ANIMAL = np.dtype(
    [
        ("x", np.int32),
        ("y", np.int32),
        ("move", np.int32),  # that it intends in this step
        ("to_x", np.int32),  # the cell that it wants in this step
        ("to_y", np.int32),
        ("rivals", np.int32),  # how many others want that cell
        ("ahead", np.int32),  # who else stands on that cell
        ("held", np.int32),  # whether it was held back
        ("captures", np.int32),  # a predator's, in this step
        ("known_captures", np.int32),  # that a predator has seen or heard of
        ("intention", np.int32),  # the nearest prey in a predator's last observation
        ("heading", np.int32),  # a prey's last move; under varied rules, a predator's last action
        ("shunned", np.int32),  # the set of moves that a greedy prey will not make, or FROZEN
        ("cornered", np.int32),  # whether enough predators are near to capture a prey
        ("captured_at", np.int32),  # the step, 0 while it is on the grid, or AWAY
        ("joined_at", np.int32),  # the step in which a predator last entered the grid, or NOBODY
    ]
)
HEADER = np.dtype([("symbol", np.int32), ("intention", np.int32)])
_COUNTS = (
    "step",
    "last_step",
    "captured",
    "collisions",
    "sent",
    "received",
    "lost",
    "sightings",  # in the messages sent, each origin's own cell included
    "prey_sightings",  # among those
    "listeners",  # the predators that were there, summed over steps
    "reached",  # those of them that another's message reached
    "awaited",  # the predators that have been away throughout
    "retired",  # the predators whose hunt a capture has ended
)
PROGRESS = np.dtype([(name, np.int64) for name in _COUNTS])
TRAFFIC = np.dtype([("received", np.int64), ("lost", np.int64)])


class Params(NamedTuple):
    """The settings that kernels depend on, but for those of the observation."""

    size: int  # of the torus: see `grid`
    side: int
    n_predators: int
    n_prey: int
    prey_strategy: int
    prey_move_probability: float
    asynchronous: bool
    perception_range: int
    ttl: int
    message_delay: int
    share_sightings: bool
    intention_filter: bool
    silence: int  # the action that sends nothing, or NOBODY
    message_cost: float
    belief_lifetime: int
    reward_mode: int  # NOBODY for a user's own
    collision_penalty: float
    shaping_reward: float
    open_by_settings: bool  # and not only by a reset's options
    final_capture: int  # the one that ends an episode, by leaving no prey
    most_captures: int  # 0 if only time limits them
    rules: Rules


def _rules_of(config: PredatorPreyConfig) -> Rules:
    return Rules(
        moves=get_args(Moves).index(config.moves),
        capture=get_args(Capture).index(config.capture),
        catchers_needed=config.catchers_needed,
        catchers_after=get_args(CatchersAfter).index(config.catchers_after),
        prey_respawn=config.prey_respawn,
        prey_are_told=config.prey_policy is not None,
        capture_reward=config.capture_reward,
        pack_exponent=config.pack_exponent,
        lone_penalty=config.lone_penalty,
        step_cost=config.step_cost,
        waves=config.turnover == "waves",
        min_stay=config.min_stay,
    )


def new_params(config: PredatorPreyConfig) -> Params:
    mode = config.reward_mode
    return Params(
        size=config.lap,
        side=config.grid_size,
        n_predators=config.n_predators,
        n_prey=config.n_prey,
        prey_strategy=PREY_STRATEGIES.index(config.prey_strategy),
        prey_move_probability=config.prey_move_probability,
        asynchronous=bool(np.any(config.skip_probability)),
        perception_range=config.perception_range,
        ttl=config.ttl,
        message_delay=config.message_delay,
        share_sightings=config.share_sightings,
        intention_filter=config.intention_filter,
        silence=config.silence or NOBODY,
        message_cost=config.message_cost,
        belief_lifetime=config.belief_lifetime,
        reward_mode=REWARD_MODES.index(mode) if mode in REWARD_MODES else NOBODY,
        collision_penalty=config.collision_penalty,
        shaping_reward=config.shaping_reward,
        open_by_settings=is_open(config),
        final_capture=_NEVER
        if config.prey_respawn or config.capture == "arrive"
        else config.n_prey,
        most_captures=config.most_captures or 0,
        rules=_rules_of(config),
    )


class Worlds(NamedTuple):
    """What lasts from step to step, but for beliefs.

    `ring` has the last `message_delay` + 1 steps, and `lanes` are the animals, padded.
    """

    episodes: np.ndarray = declare(EPISODE, "worlds", PROGRESS)
    animals: np.ndarray = declare(EPISODE, "worlds animals", ANIMAL)
    line_sets: np.ndarray = declare(EPISODE, "worlds 4*side*words", np.uint64)  # see `grid`
    # The sums of each mode's rewards, but for shaping.
    objectives: np.ndarray = declare(EPISODE, f"worlds {len(REWARD_MODES)} predators", np.float64)
    cells: np.ndarray = declare(EPISODE, "worlds ring 2 lanes", np.float32)
    # By animal, the set of those in its square: sensing is mutual.
    sensed: np.ndarray = declare(EPISODE, "worlds ring animals*words", np.uint64)
    headers: np.ndarray = declare(EPISODE, "worlds ring predators", HEADER)  # of their messages
    # By receiver, the set of others whose messages of that step it gets; if dense, the transpose.
    heard: np.ndarray = declare(EPISODE, "worlds ring predators*words", np.uint64)
    # What becomes of that step's transmissions, with repeats: the total, and then each receiver's
    # part of it, if one can leave before they arrive.
    traffic: np.ndarray = declare(EPISODE, "worlds ring 1+predators*open*delayed", TRAFFIC)


@jit
def plain_grid(worlds: Worlds, params: Params, world: int) -> Grid:
    """A world's grid, for a kernel that is compiled once for all settings."""
    animals, sets = worlds.animals[world], worlds.line_sets[world]
    n_words = worlds.sensed.shape[2] // len(animals)
    sizes = params.size, params.side, params.n_predators, n_words
    return Grid(animals, sets, *sizes, False, True, False)


class News(NamedTuple):
    """One world's rows of the ring: this step's, and those of the messages that arrive in it."""

    step: int
    cells: np.ndarray
    sensed: np.ndarray
    told_cells: np.ndarray
    told_sensed: np.ndarray
    heard: np.ndarray


@jit
def is_hunting(predator: Record) -> bool:
    """Whether it is there, and not frozen."""
    return (predator["captured_at"] | predator["shunned"]) == 0


@jit
def most_captures(params: Params, last_step: Coordinate) -> Coordinate:
    """What `team_score_share` is a share of. Prey that return can be captured in every step."""
    return params.most_captures + (params.most_captures == 0) * params.n_prey * last_step


@jit
def ring_places(step: Coordinate, delay: int) -> tuple[Coordinate, Coordinate]:
    """Where this step's messages are kept, and where those are that arrive in it."""
    sending = step % (delay + 1)
    return sending, (sending + 1) * (sending < delay)


@jit
def all_but(animal: int, word: int) -> np.uint64:
    """One word of the set of the other animals."""
    return ~(bit_of(animal) if word == word_of(animal) else EMPTY)


@jit
def first_animals(count: int, word: int) -> np.uint64:
    """One word of the set of animals numbered below `count`."""
    rest = count - word * WORD_BITS
    return ~np.uint64(0) if rest >= WORD_BITS else bit_of(max(rest, 0)) - ONE
