"""An episode through each interface, with the actions put in that interface's form beforehand."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import seconds_of, seconds_per_call
from rover_envs import make_aec_env, make_batch, make_config, make_env, make_vec
from rover_envs.api.team_env import TeamEnv

ONE_WORLD = "make_env", "make_aec_env", "TeamEnv", "RLlibEnv"
MANY_WORLDS = "make_batch", "make_vec", "SB3VecEnv", "TorchRLEnv"


class Play(NamedTuple):
    reset: Callable[[], Any]
    step: Callable[[Any], Any]
    actions: Sequence[Any] | np.ndarray

    def seconds_per_step(self, budget: float = 0.2, **timing: Any) -> float:
        """Here and below, resets are not timed."""
        return seconds_per_call(self._episode, self.reset, budget, **timing) / len(self.actions)

    def seconds_of_one_episode(self) -> float:
        self.reset()
        return seconds_of(self._episode)

    def _episode(self) -> None:
        for action in self.actions:
            self.step(action)


def by_slot(actions: np.ndarray) -> np.ndarray:
    return actions.reshape(len(actions), -1, *actions.shape[3:])


def by_name(env: Any, actions: Sequence[Any] | np.ndarray) -> Play:
    """For a `ParallelEnv`. `actions` is (steps, agents, ...)."""
    env.reset(seed=0)
    dicts = [dict(zip(env.possible_agents, row, strict=True)) for row in actions]
    return Play(env.reset, env.step, dicts)


def play_through(interface: str, env_id: str, actions: np.ndarray, /, **settings: Any) -> Play:
    """`actions` is (steps, worlds, agents, ...)."""
    env: Any
    n_worlds = actions.shape[1]
    match interface:
        case "make_env":
            return by_name(make_env(env_id, **settings), actions[:, 0])
        case "RLlibEnv":
            from rover_envs.api.rllib import RLlibEnv

            return by_name(RLlibEnv(env_id, settings), actions[:, 0])
        case "SB3VecEnv":
            from rover_envs.api.sb3 import SB3VecEnv

            sb3 = SB3VecEnv(env_id, n_worlds, **settings)
            sb3.seed(0)
            return Play(sb3.reset, sb3.step, by_slot(actions))
        case "TorchRLEnv":
            return _through_torchrl(env_id, actions, settings)
        case "make_aec_env":
            env = make_aec_env(env_id, **settings)
            play = Play(env.reset, partial(_take_turns, env), list(map(list, actions[:, 0])))
        case "TeamEnv":
            settings.setdefault("reward_mode", make_config(env_id, {}).reward_mode)
            env = TeamEnv(env_id, **settings)
            play = Play(env.reset, env.step, list(map(tuple, actions[:, 0])))
        case "make_vec":
            env = make_vec(env_id, n_worlds, **settings)
            play = Play(env.reset, env.step, by_slot(actions))
        case _:
            env = make_batch(env_id, n_worlds, **settings)
            play = Play(env.reset, env.step, actions)
    env.reset(seed=0)
    return play


def _take_turns(env: Any, actions: list[Any]) -> None:
    for action, _ in zip(actions, env.agent_iter(), strict=False):
        env.last()
        env.step(action)


def _through_torchrl(env_id: str, actions: np.ndarray, settings: dict[str, Any]) -> Play:
    import torch

    from rover_envs.api.torchrl import TorchRLEnv

    env = TorchRLEnv(env_id, actions.shape[1], seed=0, **settings)
    sizes, inputs = list(map(len, env.group_map.values())), []
    for each in torch.from_numpy(actions):
        inputs.append(env.full_action_spec.zero())
        for group, own in zip(env.group_map, each.split(sizes, dim=1), strict=True):
            inputs[-1][group, "action"] = own.contiguous()
    return Play(env.reset, lambda given: env.step(given.copy()), inputs)
