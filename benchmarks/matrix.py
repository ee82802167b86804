"""Every interface at every size, ranked by distance from the floor: python -m benchmarks.matrix

A rover cell's floor is the floor step, scaled by the pairs that it senses, plus the time to hand
back results of its size through that interface while computing nothing.
"""

import csv
import sys
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from baselines import openmas
from baselines.neuroevolution import LEARNERS, train
from baselines.neuroevolution.networks import Controllers
from benchmarks.floor import PAIRS, floor_step
from benchmarks.stepping import batch_step, env_step, random_actions, seconds_per_step
from benchmarks.timing import one_core, print_header, seconds_per_call
from rover_envs import list_envs, make_batch, make_env, make_vec
from rover_envs.api.registry import make_config
from rover_envs.config import REWARD_MODES

BUDGET = 0.05
ROVER_IDS = [env_id for env_id in list_envs() if env_id.startswith("rover_")]
PURSUIT = "predator_prey_v0"
SIZES = ((3, 4), (7, 13), (20, 25), (33, 47), (65, 80), (200, 250), (1000, 1000))


class Cell(NamedTuple):
    env_id: str
    interface: str
    case: str
    seconds: float  # per world, and per step or episode where there are any
    floor: float  # NaN for work that has none


def sized(env_id: str, n_rovers: int, n_pois: int) -> dict[str, Any]:
    """Settings for this size, at the id's own density of POIs and of rovers at the start."""
    default = make_config(env_id, {})
    size = default.world_size * (n_pois / default.n_pois) ** 0.5
    return {"n_rovers": n_rovers, "n_pois": n_pois, "world_size": size}


def floor_of(batch: Any, interface: str) -> float:
    if not hasattr(batch.config, "n_pois"):
        return np.nan
    agents, n_worlds = batch.agents, batch.n_worlds
    observations = np.zeros((n_worlds, len(agents), *batch.observation_space.shape), np.float32)
    actions, info = dict.fromkeys(agents, np.zeros(2, np.float32)), dict.fromkeys(batch.info_types)

    def arrays() -> Any:
        return observations.copy(), [np.zeros((n_worlds, len(agents))) for _ in range(3)]

    def dicts() -> Any:
        np.array([actions[agent] for agent in agents])
        seen = dict(zip(agents, observations[0].copy(), strict=False))
        return seen, [dict.fromkeys(agents) for _ in range(3)], {a: info.copy() for a in agents}

    handing_back = seconds_per_call(dicts if interface == "make_env" else arrays, budget=0.005)
    pairs = len(agents) * (len(agents) + batch.config.n_pois)
    return floor_step() * pairs / PAIRS + handing_back / n_worlds


def step_cell(
    env_id: str, interface: str, case: str, n_worlds: int, actions: Any = None, **settings: Any
) -> Cell:
    batch = make_batch(env_id, n_worlds, **settings)
    if interface == "make_batch":
        seconds = batch_step(batch, actions, BUDGET)
    elif interface == "make_env":
        seconds = env_step(make_env(env_id, **settings), random_actions(batch)[:, 0], BUDGET)
    else:
        actions = random_actions(batch)
        vec = make_vec(env_id, n_worlds=n_worlds, **settings)
        slots = actions.reshape(len(actions), -1, *actions.shape[3:])
        seconds = seconds_per_step(vec.reset, vec.step, slots, BUDGET) / n_worlds
    return Cell(
        env_id, interface, f"{case}, {n_worlds} worlds", seconds, floor_of(batch, interface)
    )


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
        for learner in ("paper", "es"):
            team = train(env_id, [0], 1000, learner=learner).teams[0]
            actions = _actions_of(team, make_batch(env_id, 64, **team.settings))
            yield cell(f"trained by {learner}", 64, actions, **team.settings)


def _actions_of(team: Any, batch: Any) -> np.ndarray:
    controllers = Controllers(team.network, batch.n_worlds, len(team.agents))
    controllers.load(np.stack([team.weights] * batch.n_worlds))
    observations, actions = batch.reset(seed=0)[0], []
    while batch.n_running:
        actions.append(controllers.act(observations).copy())
        observations = batch.step(actions[-1]).observations
    return np.array(actions)


def other_cells() -> Iterator[Cell]:
    for env_id in list_envs():
        for n_worlds in (1, 256):
            batch = make_batch(env_id, n_worlds)
            for name, call in (("reset", batch.reset), ("state", batch.state)):
                seconds = seconds_per_call(call, budget=BUDGET) / n_worlds
                floor = floor_of(batch, "make_batch") if name == "reset" else np.nan
                yield Cell(env_id, name, f"{n_worlds} worlds", seconds, floor)
        env = make_env(env_id, render_mode="rgb_array")
        env.reset(seed=0)
        for actions in random_actions(make_batch(env_id), 30)[:, 0]:
            env.step(dict(zip(env.agents, actions, strict=True)))
        yield Cell(env_id, "render", "after 30 steps", seconds_per_call(env.render), np.nan)
    for env_id, learner, n_runs in product(ROVER_IDS, LEARNERS, (1, 8)):
        work = partial(train, env_id, range(n_runs), 200, learner=learner)
        batch = make_batch(env_id, n_runs)
        seconds = seconds_per_call(work, budget=BUDGET) / n_runs / 200
        floor = batch.max_cycles * floor_of(batch, "make_batch")
        yield Cell(env_id, f"{learner} learner", f"an episode, {n_runs} runs", seconds, floor)
    for rule in openmas.RULES:
        seconds = seconds_per_call(partial(openmas.train, rule=rule, n_episodes=20), budget=BUDGET)
        yield Cell(PURSUIT, f"{rule} learner", "an episode", seconds / 20, np.nan)


def main() -> None:
    with one_core():
        cells = [*mode_cells(), *size_cells(), *hard_cells(), *other_cells()]
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["id", "interface", "case", "microseconds", "floors"])
    for cell in sorted(cells, key=lambda cell: -np.nan_to_num(cell.seconds / cell.floor)):
        table.writerow([*cell[:3], f"{cell.seconds * 1e6:.2f}", f"{cell.seconds / cell.floor:.1f}"])


if __name__ == "__main__":
    print_header()
    main()
