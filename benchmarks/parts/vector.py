"""`make_vec` beside SuperSuit round our own `ParallelEnv`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import supersuit
from gymnasium.vector import AutoresetMode

from benchmarks.figures import Figure, against_peer
from benchmarks.goals import Goal
from benchmarks.interfaces import Play
from benchmarks.timing import one_core
from rover_envs import list_envs, make_env, make_vec

N_WORLDS = 8
N_STEPS = 120  # whole rover episodes, so that resets are paid for


def _step(vec: Any, actions: np.ndarray) -> float:
    """Seconds per world. A step that only resets is not counted as one."""
    per_call = Play(partial(vec.reset, seed=0), vec.step, actions).seconds_per_step()
    return per_call * len(actions) / N_STEPS / N_WORLDS


def figures() -> Iterator[Figure]:
    work = f"`make_vec` of {N_WORLDS} worlds, every id"
    with one_core():
        for env_id in list_envs():
            vec = make_vec(env_id, N_WORLDS)
            vec.action_space.seed(0)
            n_resets = N_STEPS // vec.config.max_cycles
            actions = np.array([vec.action_space.sample() for _ in range(N_STEPS + n_resets)])
            wrapped = supersuit.pettingzoo_env_to_vec_env_v1(make_env(env_id))
            peer = _step(supersuit.concat_vec_envs_v1(wrapped, N_WORLDS), actions[:N_STEPS])
            for mode, n_calls in {"NextStep": len(actions), "SameStep": N_STEPS}.items():
                vec = make_vec(env_id, N_WORLDS, autoreset_mode=AutoresetMode(mode))
                seconds, case = _step(vec, actions[:n_calls]), f"{env_id}, {mode}"
                yield from against_peer(work, case, seconds, peer, "SuperSuit", Goal.VECTOR)
