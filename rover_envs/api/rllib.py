"""RLlib's view of every id. Needs the `rllib` extra."""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import cast

import numpy as np
from gymnasium import spaces
from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.env.multi_agent_env import MultiAgentEnv
from ray.rllib.env.multi_agent_episode import MultiAgentEpisode
from ray.rllib.utils.metrics.metrics_logger import MetricsLogger
from ray.tune.registry import register_env

from rover_envs.api.adapter import (
    NETWORK_INPUTS,
    EitherConfig,
    OneWorld,
    agent_type,
    require_scalar_rewards,
)
from rover_envs.api.make import make_env
from rover_envs.api.parallel_env import BatchParallelEnv
from rover_envs.api.portable import PortableId
from rover_envs.api.registry import for_each_id
from rover_envs.core.config import Settings
from rover_envs.core.validation import real_number

__all__ = ["RLlibEnv", "TeamScore", "agent_type", "register_envs"]

_REWARD_SCALES = (1e-9, 1e9)
_SEEDS_PER_RUNNER = 2**32
# The seed and options of RLlib's check on each new env.
_CHECKERS_RESET: tuple[int, dict] = (42, {})
_OBSERVED = "action_mask", *NETWORK_INPUTS


def register_envs() -> None:
    """Let `config.environment(env_id, env_config=settings)` take every id. Starts no Ray.

    Ids that you `register`, before or after, reach the env runners' processes too.
    """
    for_each_id(_register_env)


def _register_env(env_id: str) -> None:
    register_env(env_id, partial(RLlibEnv, PortableId(env_id)))


class TeamScore(RLlibCallback):
    """Adds each episode's last info, `team_score_share` included, to the env runners' metrics."""

    def on_episode_end(  # type: ignore[override]
        self, *, episode: MultiAgentEpisode, metrics_logger: MetricsLogger, **_: object
    ) -> None:
        """Log the last info of `episode` to `metrics_logger`."""
        for name, value in next(iter(cast(dict, episode.get_infos(-1)).values())).items():
            if name not in ("active", *_OBSERVED):
                metrics_logger.log_value(name, float(value), reduce="mean")


class RLlibEnv(OneWorld[EitherConfig], MultiAgentEnv):
    """One world. `env` is the PettingZoo env inside.

    With any of `extras` but "active", an observation is a dict of them and "observations", all
    float32, as RLlib's masking module takes it.

    Args:
        env_id: Any of `list_envs()`.
        env_config: The settings of `make_env`, and perhaps a `reward_scale` that multiplies all
            rewards. RLlib does not normalise them, and a new critic's errors drown small ones.
    """

    def __init__(self, env_id: str, env_config: Settings | None = None) -> None:
        settings = dict(env_config or {})
        scale = settings.pop("reward_scale", 1)
        self._reward_scale = real_number("reward_scale", scale, *_REWARD_SCALES)
        self.env: BatchParallelEnv = make_env(env_id, **settings)
        self._batch = self.env._batch
        require_scalar_rewards(self.config, "RLlib")
        agents = self.env.possible_agents
        self.possible_agents = list(agents)
        self.agents = list(agents)
        self._observed = [name for name in self.extra_spaces if name in _OBSERVED]
        seen = self._one_observation_space()
        self.observation_spaces = dict.fromkeys(agents, seen)
        self.action_spaces = {name: self.env.action_space(name) for name in agents}
        self.observation_space = spaces.Dict(dict.fromkeys(agents, seen))
        self.action_space = spaces.Dict(self.env.action_spaces)
        self.metadata = dict(self.env.metadata)
        self.render_mode = self.env.render_mode
        # RLlib seeds env e of runner r with seed + r + e, so runners would share worlds.
        self._seed_offset = getattr(env_config, "worker_index", 0) * _SEEDS_PER_RUNNER
        self._seeded_by_checker = False
        super().__init__()

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[dict, dict]:
        """As `ParallelEnv.reset`, but each env runner has seeds of its own."""
        by_checker = (seed, options) == _CHECKERS_RESET
        if seed is not None:
            seed += self._seed_offset
        elif self._seeded_by_checker:  # or else every unseeded run would play the same worlds
            seed = secrets.randbits(128)
        observations, infos = self.env.reset(seed, options)
        self._seeded_by_checker = by_checker
        return self._with_extras(observations), infos

    def step(  # type: ignore[override]
        self, action_dict: dict
    ) -> tuple[dict, dict, dict, dict, dict]:
        """As `ParallelEnv.step`, with RLlib's "__all__" among the endings."""
        observations, rewards, terminated, truncated, infos = self.env.step(action_dict)
        rewards = {agent: reward * self._reward_scale for agent, reward in rewards.items()}
        observations = self._with_extras(observations)
        terminated["__all__"] = all(terminated.values())
        # Before Ray 2.61, an episode in which each agent is truncated by name counts as terminated.
        return observations, rewards, terminated, {"__all__": all(truncated.values())}, infos

    def render(self, *_: object) -> np.ndarray | None:  # type: ignore[override]
        """As `ParallelEnv.render`. The mode that RLlib passes is ignored."""
        return self.env.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self.env.close()

    def _one_observation_space(self) -> spaces.Space:
        parts = {"observations": self._batch.observation_space}
        for name in self._observed:
            space = self.extra_spaces[name]
            parts[name] = spaces.Box(space.low.astype(np.float32), space.high.astype(np.float32))
        return spaces.Dict(dict(parts)) if self._observed else parts["observations"]

    def _with_extras(self, observations: dict) -> dict:
        if not self._observed:
            return observations
        latest = self._batch.extras()
        extras = {name: latest[name][0].astype(np.float32) for name in self._observed}
        return {
            agent: {"observations": own} | {name: rows[number] for name, rows in extras.items()}
            for number, (agent, own) in enumerate(observations.items())
        }
