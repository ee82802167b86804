"""Each trainer's route, beside a bare batch and beside its peers.

python -m benchmarks.trainers routes      # needs the `trainers` and `benchmark` extras
python -m benchmarks.trainers benchmarl   # needs the `benchmarl` extra, and vmas
"""

import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

import gymnasium
import torch
import tyro
from torchrl.envs import PettingZooWrapper, SerialEnv

from benchmarks.stepping import random_actions
from benchmarks.timing import one_core, print_header, print_row
from rover_envs import make_batch, make_env, make_vec
from rover_envs.api.torchrl import TorchRLEnv

CLASSIC = "rover_classic_v0"
N_WORLDS, N_STEPS, N_TURNS = 64, 40, 3
TORCHRL_TARGETS = {CLASSIC: 400, "rover_required_v0": 400, "predator_prey_v0": 230}
BENCHMARL_WORLDS, BENCHMARL_STEPS, BENCHMARL_TARGET = 100, 200, 8

# Something to time, and how many steps of one world it takes.
Work = tuple[Callable[[], Any], int]


def seconds_per_world_step(works: Mapping[str, Work]) -> dict[str, float]:
    """The median CPU time over alternating turns, after a turn to warm up."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(1 + N_TURNS):
        for name, (work, n_steps) in works.items():
            start, n_calls = time.process_time(), 0
            while (spent := time.process_time() - start) < 0.2:
                work()
                n_calls += 1
            times[name].append(spent / n_calls / n_steps)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def _episode(env: Any, actions: Any, n_worlds: int) -> Work:
    def play() -> None:
        env.reset()
        for each in actions:
            env.step(each)

    return play, n_worlds * len(actions)


def _rollout(env: Any, n_steps: int) -> Work:
    return partial(env.rollout, n_steps, break_when_any_done=False), N_WORLDS * n_steps


def _jitted_episode(batch: Any, actions: Any) -> Work:
    import jax
    from jax.experimental import io_callback

    def step(_: Any, each: Any) -> tuple[Any, None]:
        return io_callback(
            lambda own: batch.step(own).observations, start, each, ordered=True
        ), None

    start, scan = batch.reset()[0], jax.jit(partial(jax.lax.scan, step))
    return lambda: scan(batch.reset()[0], actions)[0].block_until_ready(), N_WORLDS * N_STEPS


def _routes() -> Iterator[tuple[str, Work]]:
    from rover_envs.api.rllib import RLlibEnv
    from rover_envs.api.sb3 import SB3VecEnv

    batch = make_batch(CLASSIC, N_WORLDS)
    actions = random_actions(batch, N_STEPS)
    by_slot, by_agent = actions.reshape(N_STEPS, -1, 2), [tuple(each[0]) for each in actions]
    by_name = [dict(zip(batch.agents, each, strict=True)) for each in by_agent]
    yield "make_batch", _episode(batch, actions, N_WORLDS)
    yield "make_vec", _episode(make_vec(CLASSIC, N_WORLDS), by_slot, N_WORLDS)
    yield "JAX's io_callback", _jitted_episode(batch, actions)
    yield "SB3VecEnv", _episode(SB3VecEnv(CLASSIC, N_WORLDS), by_slot, N_WORLDS)
    yield "TorchRLEnv.rollout", _rollout(TorchRLEnv(CLASSIC, N_WORLDS), N_STEPS)
    yield "gymnasium.make, one world", _episode(gymnasium.make(CLASSIC), by_agent, 1)
    yield "RLlibEnv, one world", _episode(RLlibEnv(CLASSIC), by_name, 1)


def compare_routes() -> None:
    seconds = seconds_per_world_step(dict(_routes()))
    for name, each in seconds.items():
        print_row(f"{CLASSIC}, {name}", each, each / seconds["make_batch"], "batch steps")
    for env_id, target in TORCHRL_TARGETS.items():
        peer = SerialEnv(N_WORLDS, partial(_wrapped, env_id))
        own = TorchRLEnv(env_id, N_WORLDS)
        works = {"peer": _rollout(peer, 5), "own": _rollout(own, N_STEPS)}
        slow, fast = seconds_per_world_step(works).values()
        print_row(f"{env_id}, PettingZooWrapper in a SerialEnv", slow, 1, "× the wrapper")
        print_row(f"{env_id}, TorchRLEnv", fast, slow / fast, "× the wrapper", target)


def _wrapped(env_id: str) -> PettingZooWrapper:
    return PettingZooWrapper(make_env(env_id), return_state=True)


def _collection(task: Any, folder: str) -> Work:
    """MAPPO's collector with BenchMARL's default networks, whose time is included."""
    from benchmarl.algorithms import MappoConfig
    from benchmarl.experiment import Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    config, frames = ExperimentConfig.get_from_yaml(), BENCHMARL_WORLDS * BENCHMARL_STEPS
    config.on_policy_n_envs_per_worker = BENCHMARL_WORLDS
    config.on_policy_collected_frames_per_batch = config.evaluation_interval = frames
    config.loggers, config.save_folder = [], folder
    experiment = Experiment(task, MappoConfig.get_from_yaml(), MlpConfig.get_from_yaml(), 0, config)
    return partial(next, iter(experiment.collector)), frames


def compare_benchmarl() -> None:
    from benchmarl.environments import VmasTask

    from rover_envs.api.benchmarl import BenchMARLTask

    for n_agents in (5, 12):  # the defaults of discovery, and of the classic task
        peer = VmasTask.DISCOVERY.get_from_yaml()
        peer.config["n_agents"] = n_agents
        own = BenchMARLTask(CLASSIC, n_rovers=n_agents)
        with tempfile.TemporaryDirectory() as folder:
            works = {"peer": _collection(peer, folder), "own": _collection(own, folder)}
            slow, fast = seconds_per_world_step(works).values()
        print_row(f"VMAS discovery, {n_agents} agents", slow, 1, "× VMAS")
        print_row(f"{CLASSIC}, {n_agents} rovers", fast, slow / fast, "× VMAS", BENCHMARL_TARGET)


def main(part: Literal["routes", "benchmarl"], /) -> None:
    """Print the CPU time of one world's step, on one core."""
    warnings.filterwarnings("ignore", "PettingZoo in TorchRL")
    torch.set_num_threads(1)
    print_header()
    with one_core():
        compare_routes() if part == "routes" else compare_benchmarl()


if __name__ == "__main__":
    tyro.cli(main)
