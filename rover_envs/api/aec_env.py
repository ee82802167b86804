"""PettingZoo's turn-based form of `make_env`."""

from collections.abc import Mapping
from operator import attrgetter

import numpy as np
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from rover_envs.api.adapter import ConfigT
from rover_envs.api.parallel_env import BatchParallelEnv, NamedAgents


class BatchAECEnv(NamedAgents[ConfigT], OrderEnforcingWrapper):
    """Agents hand in their actions one by one, and the world moves after the last."""

    # PettingZoo's wrapper finds these only after a failed lookup, which took most of a turn.
    agents = property(attrgetter("env.agents"))
    agent_selection = property(attrgetter("env.agent_selection"))
    rewards = property(attrgetter("env.rewards"))
    terminations = property(attrgetter("env.terminations"))
    truncations = property(attrgetter("env.truncations"))
    infos = property(attrgetter("env.infos"))
    _cumulative_rewards = property(attrgetter("env._cumulative_rewards"))

    def __init__(self, parallel_env: BatchParallelEnv[ConfigT]) -> None:
        in_turn = _VectorTurns if parallel_env.reward_spaces else parallel_to_aec_wrapper
        super().__init__(in_turn(parallel_env))
        self._batch = parallel_env._batch
        self.reward_spaces = parallel_env.reward_spaces

    def __str__(self) -> str:
        return str(self.env)


class _VectorTurns(parallel_to_aec_wrapper):
    """Between moves a reward is a vector of zeros, not PettingZoo's 0."""

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        super().reset(seed, options)
        self._clear_rewards()
        self._cumulative_rewards = {agent: zero.copy() for agent, zero in self.rewards.items()}

    def _clear_rewards(self) -> None:
        for agent in self.rewards:
            self.rewards[agent] = np.zeros(self.env.reward_space(agent).shape, np.float32)
