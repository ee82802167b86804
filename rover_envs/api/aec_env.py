"""PettingZoo's turn-based form of `make_env`."""

from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from rover_envs.api.adapter import ConfigT
from rover_envs.api.parallel_env import BatchParallelEnv
from rover_envs.api.views import OneWorld


class BatchAECEnv(OneWorld[ConfigT], OrderEnforcingWrapper):
    """Agents hand in their actions one by one, and the world moves after the last."""

    def __init__(self, parallel_env: BatchParallelEnv[ConfigT]) -> None:
        super().__init__(parallel_to_aec_wrapper(parallel_env))
        self._batch = parallel_env._batch

    def __str__(self) -> str:
        return str(self.env)
