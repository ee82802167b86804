"""Every interface at every size, ranked by distance from the floor: python -m benchmarks.matrix"""

import csv
import sys
from collections.abc import Iterator
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from baselines import openmas
from baselines.neuroevolution import LEARNERS, train
from baselines.openmas.episodes import Episodes, agent_config
from baselines.openmas.inputs import observation_for
from baselines.openmas.network import NetworkWalk
from baselines.openmas.roles import PAPER_THRESHOLD
from benchmarks.cell_floors import frame_floor, state_floor, step_floor
from benchmarks.stepping import (
    actions_of,
    batch_step,
    env_step,
    random_actions,
    seconds_per_step,
    sized,
)
from benchmarks.timing import one_core, print_header, seconds_per_call
from rover_envs import list_envs, make_batch, make_env, make_vec

BUDGET = 0.05
REWARD_MODES = ("system", "local", "difference", "dpp")
ROVER_IDS = [f"rover_{task}_v0" for task in ("required", "encouraged", "heterogeneous", "classic")]
PURSUIT = "predator_prey_v0"
LONG_HUNT: Any = {"max_cycles": 10_000, "capabilities": [[1, 1, 1, 0]] * 8}  # no one can capture
SIZES = ((3, 4), (7, 13), (20, 25), (33, 47), (65, 80), (200, 250), (1000, 1000))


class Cell(NamedTuple):
    env_id: str
    interface: str
    case: str
    seconds: float  # per world, and per step or episode where there are any
    floor: float


def step_cell(
    env_id: str, interface: str, case: str, n_worlds: int, replayed: Any = None, **settings: Any
) -> Cell:
    batch = make_batch(env_id, n_worlds, **settings)
    seconds = batch_step(batch, replayed, BUDGET)  # the floor needs a batch that has played
    if interface == "make_env":
        seconds = env_step(make_env(env_id, **settings), random_actions(batch)[:, 0], BUDGET)
    elif interface == "make_vec":
        vec = make_vec(env_id, n_worlds=n_worlds, **settings)
        actions = _by_slot(random_actions(batch))
        seconds = seconds_per_step(vec.reset, vec.step, actions, BUDGET) / n_worlds
    floor = step_floor(batch, interface)
    return Cell(env_id, interface, f"{case}, {n_worlds} worlds", seconds, floor)


def _by_slot(actions: np.ndarray) -> np.ndarray:
    return actions.reshape(len(actions), -1, *actions.shape[3:])


def _interfaces(n_worlds: int) -> tuple[tuple[str, int], ...]:
    return ("make_env", 1), ("make_batch", n_worlds), ("make_vec", min(n_worlds, 8))


def mode_cells() -> Iterator[Cell]:
    for (interface, n_worlds), mode in product(_interfaces(128), REWARD_MODES):
        for env_id, timing in product(ROVER_IDS, ("step", "episode")):
            settings: dict[str, Any] = {"reward_mode": mode, "reward_timing": timing}
            yield step_cell(env_id, interface, f"{mode} per {timing}", n_worlds, **settings)
        if mode != "dpp":
            yield step_cell(PURSUIT, interface, mode, n_worlds, reward_mode=mode)


def size_cells() -> Iterator[Cell]:
    for env_id, (n_rovers, n_pois) in product(ROVER_IDS, SIZES):
        settings = sized(env_id, n_rovers, n_pois)
        for interface, n_worlds in _interfaces(min(1024, max(1, 200_000 // n_rovers**2))):
            yield step_cell(env_id, interface, f"{n_rovers}/{n_pois}", n_worlds, **settings)
    for side, n_predators, n_prey in ((9, 5, 1), (37, 29, 7), (100, 200, 50)):
        settings = {"grid_size": side, "n_predators": n_predators, "n_prey": n_prey}
        for interface, n_worlds in _interfaces(16):
            yield step_cell(PURSUIT, interface, f"{n_predators}/{n_prey}", n_worlds, **settings)
    for env_id, n_worlds in product(("rover_required_v0", PURSUIT), (1, 3, 1001, 16_384)):
        yield step_cell(env_id, "make_batch", "default", n_worlds, max_cycles=20)


def hard_cells() -> Iterator[Cell]:
    for env_id in ROVER_IDS:
        cell = partial(step_cell, env_id, "make_batch")
        for n, n_worlds in ((40, 64), (1000, 1)):
            # The grid layout of one POI is the centre, where the rovers start, and they stay there.
            crowd: Any = {"poi_layout": "grid", "n_pois": 1, "n_rovers": n, "start_fraction": 0.05}
            jitter = 0.02 * random_actions(make_batch(env_id, n_worlds, **crowd), 40)
            yield cell(f"{n} rovers on one POI", n_worlds, jitter, **crowd)
        long_run = random_actions(make_batch(env_id, 8), 10_000)
        yield cell("10,000 steps", 8, long_run, max_cycles=10_000)
        yield cell("window of 60", 64, time_window=60)
        yield cell("8 sectors", 64, n_sectors=8)
        yield cell("closest passes", 64, visits="closest")
    pursuit = partial(step_cell, PURSUIT, "make_batch")
    yield pursuit("10,000 steps", 8, random_actions(make_batch(PURSUIT, 8), 10_000), **LONG_HUNT)
    yield pursuit("40 predators on 9×9", 16, grid_size=9, n_predators=40, n_prey=10)


def staggered_cells() -> Iterator[Cell]:
    """One world ends in every step, as happens once predators have learned."""
    for env_id in ("rover_required_v0", PURSUIT):
        batch, vec = make_batch(env_id, 60, max_cycles=59), make_vec(env_id, 60, max_cycles=59)
        actions = _by_slot(random_actions(batch, 60))
        vec.reset(seed=0)
        for world, each in enumerate(actions):
            vec.step(each)
            vec.reset(options={"reset_mask": np.arange(vec.num_envs) // vec.n_agents == world})
        seconds = seconds_per_step(lambda: None, vec.step, actions, BUDGET) / vec.n_worlds
        batch_step(batch, budget=0)
        yield Cell(env_id, "make_vec", "staggered ends, 60 worlds", seconds, step_floor(batch))


def trained_cells() -> Iterator[Cell]:
    for env_id, learner in product(ROVER_IDS, ("paper", "es")):
        team = train(env_id, [0], 1000, learner=learner).teams[0]
        actions = actions_of(team, make_batch(env_id, 64, **team.settings))
        yield step_cell(env_id, "make_batch", f"trained by {learner}", 64, actions, **team.settings)
    network = openmas.train()
    config = agent_config({}, observation_for(network.inputs))
    episodes = Episodes(config, range(64), PAPER_THRESHOLD)
    plays = islice(episodes.play(NetworkWalk(network, config)), 1, 41)
    moves = np.array([episodes.moves.copy() for _ in plays])
    batch = make_batch(PURSUIT, 64)
    seconds = seconds_per_step(partial(batch.reset, range(64)), batch.step, moves, BUDGET)
    seconds *= len(moves) / batch.metrics()["steps"].sum()
    yield Cell(PURSUIT, "make_batch", "trained by td, 64 worlds", seconds, step_floor(batch))


def between_step_cells() -> Iterator[Cell]:
    for env_id in list_envs():
        for n_worlds in (1, 256):
            batch, case = make_batch(env_id, n_worlds), f"{n_worlds} worlds"
            seconds = seconds_per_call(batch.reset, budget=BUDGET) / n_worlds
            yield Cell(env_id, "reset", case, seconds, step_floor(batch))
            seconds = seconds_per_call(batch.state, budget=BUDGET) / n_worlds
            yield Cell(env_id, "state", case, seconds, state_floor(batch))
        env = make_env(env_id, render_mode="rgb_array")
        env.reset(seed=0)
        for actions in random_actions(make_batch(env_id), 30)[:, 0]:
            env.step(dict(zip(env.agents, actions, strict=True)))
        floor = frame_floor(*np.asarray(env.render()).shape[:2])
        yield Cell(env_id, "render", "after 30 steps", seconds_per_call(env.render), floor)


def learner_cells() -> Iterator[Cell]:
    """A learner's floor is that of the steps that it plays."""
    for env_id, learner, n_runs in product(ROVER_IDS, LEARNERS, (1, 8)):
        work = partial(train, env_id, range(n_runs), 200, learner=learner)
        batch = make_batch(env_id, n_runs)
        seconds = seconds_per_call(work, budget=BUDGET) / n_runs / 200
        floor = batch.max_cycles * step_floor(batch)
        yield Cell(env_id, f"{learner} learner", f"an episode, {n_runs} runs", seconds, floor)
    for rule in openmas.RULES:
        hunt = partial(openmas.train, rule=rule, n_episodes=20)  # played as one batch
        with patch.object(Episodes, "run", autospec=True, side_effect=Episodes.run) as run:
            hunt()
        batch = run.call_args.args[0].batch
        floor = batch.metrics()["steps"].mean() * step_floor(batch)
        seconds = seconds_per_call(hunt, budget=BUDGET) / batch.n_worlds
        yield Cell(PURSUIT, f"{rule} learner", "an episode", seconds, floor)


def main() -> None:
    with one_core():
        cells = [*mode_cells(), *size_cells(), *hard_cells(), *trained_cells()]
        cells += [*staggered_cells(), *between_step_cells(), *learner_cells()]
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["id", "interface", "case", "microseconds", "floors"])
    for cell in sorted(cells, key=lambda cell: -cell.seconds / cell.floor):
        table.writerow([*cell[:3], f"{cell.seconds * 1e6:.3f}", f"{cell.seconds / cell.floor:.1f}"])


if __name__ == "__main__":
    print_header()
    main()
