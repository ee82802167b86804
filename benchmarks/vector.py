"""`make_vec` against SuperSuit round our own `ParallelEnv`: python -m benchmarks.vector"""

from functools import partial
from typing import Any

import numpy as np
import supersuit
from gymnasium.vector import AutoresetMode

from benchmarks.stepping import seconds_per_step
from benchmarks.timing import one_core, print_header, print_row
from rover_envs import list_envs, make_env, make_vec

N_WORLDS = 8
N_STEPS = 240  # several rover episodes, so that resets are paid for
TARGET = 20


def _vector_step(vec: Any, actions: np.ndarray) -> float:
    """Seconds for all worlds. A step that only resets is not counted as one."""
    per_call = seconds_per_step(partial(vec.reset, seed=0), vec.step, actions, budget=1.0)
    return per_call * len(actions) / N_STEPS


def main() -> None:
    print_header()
    for env_id in list_envs():
        peer = supersuit.pettingzoo_env_to_vec_env_v1(make_env(env_id))
        peer = supersuit.concat_vec_envs_v1(peer, N_WORLDS)
        vec = make_vec(env_id, N_WORLDS)
        vec.action_space.seed(0)
        n_resets = N_STEPS // vec.config.max_cycles
        actions = np.array([vec.action_space.sample() for _ in range(N_STEPS + n_resets)])
        slow = _vector_step(peer, actions[:N_STEPS])
        print_row(f"{env_id}, SuperSuit", slow, 1, "× SuperSuit")
        for mode, n_calls in {"NextStep": len(actions), "SameStep": N_STEPS}.items():
            vec = make_vec(env_id, N_WORLDS, autoreset_mode=AutoresetMode(mode))
            fast = _vector_step(vec, actions[:n_calls])
            print_row(f"{env_id}, make_vec {mode}", fast, slow / fast, "× SuperSuit", TARGET)


if __name__ == "__main__":
    with one_core():
        main()
