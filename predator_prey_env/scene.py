"""One moment of a world in plain arrays: the truth, and what the predators believe."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from predator_prey_env.grid import STAY
from predator_prey_env.kernels import Simulation, ways
from predator_prey_env.state import AWAY, NOBODY, SILENT, Params, Worlds, ring_places
from rover_envs.core.jit import Kernel
from rover_envs.core.memory import ArraySpec
from rover_envs.core.variables import NO_VARIABLES


class _Fields(NamedTuple):
    predator_positions: np.ndarray
    """(predators, 2): each one's (x, y), or (−1, −1) while it is away."""
    predator_collided: np.ndarray
    """Whether each was held back in this step."""
    predator_captures: np.ndarray
    """How many of this step's captures each had a part in."""
    predator_symbols: np.ndarray
    """The symbol that each sent in this step: 0 where there are none, and −1 for silence."""
    prey_positions: np.ndarray
    """(prey, 2): each one's (x, y), or (−1, −1) once it is captured. One that respawns keeps the
    cell of its capture for that step."""
    prey_captured: np.ndarray
    """Whether each has been captured; if they respawn, in this step."""
    step: np.ndarray
    """The steps taken so far."""
    last_step: np.ndarray
    """The step at which the episode is truncated."""
    prey_headings: np.ndarray
    """The last move that each tried, which a linear prey keeps to. `STAY` before its first move,
    and once it is captured."""
    predator_active: np.ndarray
    """Whether each is there. In an open team, some may be away."""


class Scene(_Fields):
    """The truth after a step. From a batch, each field has a leading axis of worlds."""

    variables: Mapping[str, np.ndarray] = NO_VARIABLES
    """Those of the setting `variables`, by name. They are not among the fields that it unpacks."""


class Beliefs(NamedTuple):
    """What each predator believes of each animal, as (worlds, predators, animals, ...).

    The animals are the predators in order, and then the prey.
    """

    positions: np.ndarray
    """(x, y), or (−1, −1) where it has no live belief."""
    confidence: np.ndarray
    """Up to 1, and 0 where it has no live belief. It has none while it is away."""
    captured: np.ndarray
    """Whether it knows that this prey was captured."""


def scene_specs(n_predators: int, n_prey: int) -> dict[str, ArraySpec]:
    """The shape and dtype of each field, in one world."""
    return {
        "predator_positions": ((n_predators, 2), np.int32),
        "predator_collided": ((n_predators,), np.bool_),
        "predator_captures": ((n_predators,), np.int32),
        "predator_symbols": ((n_predators,), np.int32),
        "prey_positions": ((n_prey, 2), np.int32),
        "prey_captured": ((n_prey,), np.bool_),
        "step": ((), np.int64),
        "last_step": ((), np.int64),
        "prey_headings": ((n_prey,), np.int32),
        "predator_active": ((n_predators,), np.bool_),
    }


def _write_scene(worlds: Worlds, params: Params, first: int, scene: Scene) -> None:
    for row in range(len(scene.step)):
        world = first + row
        step = scene.step[row] = worlds.episodes[world]["step"]
        scene.last_step[row] = worlds.episodes[world]["last_step"]
        headers = worlds.headers[world, ring_places(step, params.message_delay)[0]]
        for predator in range(params.n_predators):
            animal = worlds.animals[world, predator]
            active = scene.predator_active[row, predator] = animal["captured_at"] != AWAY
            scene.predator_positions[row, predator, 0] = animal["x"] if active else NOBODY
            scene.predator_positions[row, predator, 1] = animal["y"] if active else NOBODY
            scene.predator_collided[row, predator] = animal["held"] > 0
            scene.predator_captures[row, predator] = animal["captures"]
            scene.predator_symbols[row, predator] = headers[predator]["symbol"] if step else SILENT
        for prey in range(params.n_prey):
            animal = worlds.animals[world, params.n_predators + prey]
            captured = scene.prey_captured[row, prey] = animal["captured_at"] > 0
            gone = captured and not params.rules.prey_respawn
            scene.prey_positions[row, prey, 0] = NOBODY if gone else animal["x"]
            scene.prey_positions[row, prey, 1] = NOBODY if gone else animal["y"]
            scene.prey_headings[row, prey] = STAY if captured else animal["heading"]


WRITE_SCENE = Kernel(_write_scene, short_loops=True)


class BeliefReport(NamedTuple):
    """A row for each of some worlds."""

    numbers: np.ndarray  # of the worlds
    steps: np.ndarray  # that the rows describe, or NOBODY. A row that is up to date is left alone.
    beliefs: Beliefs


def new_belief_report(numbers: np.ndarray, params: Params) -> BeliefReport:
    shape = len(numbers), params.n_predators, params.n_predators + params.n_prey
    arrays = np.empty((*shape, 2), np.int32), np.empty(shape, np.float32), np.empty(shape, bool)
    return BeliefReport(numbers, np.full(len(numbers), NOBODY), Beliefs(*arrays))


@cache
def beliefs_kernel(dense: bool, packed: bool) -> Kernel:
    """Brings a `BeliefReport` up to date. One that is `packed` is of another type."""
    kind = ways(dense)[1]
    believed, knows_capture = kind.believed, kind.knows_capture

    def report_beliefs(first: int, stop: int, sim: Simulation, report: BeliefReport) -> int:
        out = report.beliefs
        _, n_predators, n_animals = out.confidence.shape
        lifetime = sim.params.belief_lifetime
        for row in range(np.uint64(first), np.uint64(stop)):
            world = np.uint64(report.numbers[row])
            step, animals = sim.worlds.episodes[world]["step"], sim.worlds.animals[world]
            if report.steps[row] == step:
                continue
            report.steps[row] = step
            for predator in range(n_predators):
                active = animals[predator]["captured_at"] != AWAY
                for number in range(n_animals):
                    captured_at = animals[number]["captured_at"]
                    x, y, sure = believed(sim.store, world, predator, number, step, lifetime)
                    gone = knows_capture(sim.store, world, predator, number, captured_at)
                    out.captured[row, predator, number] = gone
                    out.confidence[row, predator, number] = sure = sure * (active & (not gone))
                    out.positions[row, predator, number, 0] = (x + 1) * (sure > 0) - 1
                    out.positions[row, predator, number, 1] = (y + 1) * (sure > 0) - 1
        return 0

    return Kernel(report_beliefs, variant=f"{dense=} {packed=}")
