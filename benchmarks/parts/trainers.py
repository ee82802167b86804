"""Each interface on each domain, and TorchRL's rollout beside TorchRL's own wrapper."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from torchrl.envs import PettingZooWrapper, SerialEnv

from benchmarks.cases import PREDATOR_PREY, SCALES
from benchmarks.figures import Figure, against_peer
from benchmarks.goals import Goal
from benchmarks.interfaces import MANY_WORLDS, ONE_WORLD, play_through
from benchmarks.stepping import random_actions
from benchmarks.timing import one_core, seconds_per_call
from rover_envs import make_batch, make_env
from rover_envs.api.torchrl import TorchRLEnv

N_WORLDS = 64
DOMAINS = SCALES | {"predator/prey": PREDATOR_PREY}


def _interfaces(column: str, env_id: str) -> Iterator[Figure]:
    batch = make_batch(env_id, N_WORLDS)
    actions, seconds = random_actions(batch), {}
    for name in MANY_WORLDS:
        seconds[f"`{name}`"] = play_through(name, env_id, actions).seconds_per_step() / N_WORLDS
    for name in ONE_WORLD:
        play = play_through(name, env_id, actions[:, :1])
        seconds[f"`{name}`, one world"] = play.seconds_per_step()
    for row, each in seconds.items():
        yield Figure("interfaces", row, column, env_id, each * 1e6, "")


def _rollout(env: Any, n_steps: int) -> float:
    work = partial(env.rollout, n_steps, break_when_any_done=False)
    return seconds_per_call(work, budget=0.5) / N_WORLDS / n_steps


def _wrapped(env_id: str) -> PettingZooWrapper:
    return PettingZooWrapper(make_env(env_id), return_state=True)


def figures() -> Iterator[Figure]:
    warnings.filterwarnings("ignore", "PettingZoo in TorchRL")
    with one_core():
        for column, env_id in DOMAINS.items():
            yield from _interfaces(column, env_id)
            own = _rollout(TorchRLEnv(env_id, N_WORLDS), 40)
            peer = _rollout(SerialEnv(N_WORLDS, partial(_wrapped, env_id)), 5)
            goal = Goal.TORCHRL_HUNT if env_id == PREDATOR_PREY else Goal.TORCHRL
            work = f"TorchRL rollout of {N_WORLDS} worlds, {column}"
            yield from against_peer(work, env_id, own, peer, "its wrapper", goal)
