"""A BenchMARL task for every id. Needs the `benchmarl` extra."""

from collections.abc import Callable
from functools import partial

import torch
from benchmarl.environments.common import TaskClass
from gymnasium import spaces
from tensordict import TensorDictBase
from torchrl.data import Composite
from torchrl.envs import EnvBase, RewardSum, Transform

from rover_envs.api.adapter import require_scalar_rewards
from rover_envs.api.display import RENDER_MODES, RenderMode
from rover_envs.api.learning import EVALUATION_SEED
from rover_envs.api.make import new_batch
from rover_envs.api.portable import PortableId
from rover_envs.api.torchrl import TorchRLEnv
from rover_envs.core.validation import one_of

# With `evaluation_static`, BenchMARL gives the evaluation the experiment's own seed.
_TRAINING_SEED = 2**64


class BenchMARLTask(TaskClass):
    """The `task` of a BenchMARL `Experiment`. Its evaluation has worlds of its own.

    Rovers take continuous or discrete actions, as the algorithm prefers, unless `actions` is given.

    Args:
        env_id: Any of `list_envs()`.
        render_mode: "rgb_array" lets BenchMARL film the evaluation's first world.
        **settings: The settings of the id. `reward_mode` is "system" unless given, because QMIX,
            VDN and BenchMARL's logs average the agents' rewards.
    """

    def __init__(
        self, env_id: str, *, render_mode: RenderMode | None = None, **settings: object
    ) -> None:
        super().__init__(PortableId(env_id), {"reward_mode": "system"} | settings)
        batch = new_batch(env_id, self.config)
        require_scalar_rewards(batch.config, "BenchMARL")
        if isinstance(batch.action_space, spaces.MultiDiscrete):
            raise ValueError(
                "BenchMARL takes one choice per agent: set message_size or signal_size to 0"
            )
        self._continuous = isinstance(batch.action_space, spaces.Box)
        signals = getattr(batch.config, "signal_size", 0)  # discrete, they would be a second choice
        self._either = self._continuous and not signals and "actions" not in settings
        self._render_mode = one_of("render_mode", render_mode, (None, *RENDER_MODES))
        self._seed: int | None = None

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: torch.device | str
    ) -> Callable[[], EnvBase]:
        """Prepare an env.

        Args:
            num_envs: How many worlds.
            continuous_actions: The kind of action that BenchMARL has chosen.
            seed: The experiment's seed.
            device: Where the tensors go.

        Returns:
            A function that makes a `TorchRLEnv`.
        """
        settings = dict(self.config)
        if self._either:
            settings["actions"] = "continuous" if continuous_actions else "discrete"
        self._seed = seed
        own_seed = None if seed is None else _TRAINING_SEED + seed
        return partial(TorchRLEnv, self.name, num_envs, seed=own_seed, device=device, **settings)

    def get_reward_sum_transform(self, env: EnvBase) -> Transform:
        """The transform that adds up rewards. The evaluation's `env` is set apart here."""
        # BenchMARL asks for both envs alike, and only this call tells which is which.
        if self._seed is not None:
            env.set_seed(EVALUATION_SEED + self._seed)
        env.render_mode = self._render_mode
        return _LockingRewardSum(reset_keys=["_reset"] * len(env.group_map))

    def supports_continuous_actions(self) -> bool:
        """Whether the agents can take continuous actions."""
        return self._either or self._continuous

    def supports_discrete_actions(self) -> bool:
        """Whether the agents can take discrete actions."""
        return self._either or not self._continuous

    def max_steps(self, env: EnvBase) -> int:
        """The longest episode of `env`."""
        return env.max_cycles

    def has_render(self, env: EnvBase) -> bool:
        """Whether `env` gives frames."""
        return env.render_mode == "rgb_array"

    def group_map(self, env: EnvBase) -> dict[str, list[str]]:
        """The agents of `env`, by type."""
        return env.group_map

    def observation_spec(self, env: EnvBase) -> Composite:
        """Each group's observations in one world of `env`."""
        return _observed(env, *env.group_map)

    def state_spec(self, env: EnvBase) -> Composite:
        """The global state of one world of `env`."""
        return _observed(env, "state")

    def info_spec(self, env: EnvBase) -> Composite:
        """The info of one world of `env`."""
        return _observed(env, "info")

    def action_spec(self, env: EnvBase) -> Composite:
        """Each group's actions in one world of `env`."""
        return env.full_action_spec_unbatched

    def action_mask_spec(self, env: EnvBase) -> None:
        """None, since every action of `env` is always allowed."""

    @staticmethod
    def env_name() -> str:
        """The name under which BenchMARL files the results."""
        return "rover_envs"

    @staticmethod
    def log_info(batch: TensorDictBase) -> dict[str, float]:
        """The mean last info, `team_score_share` included, of the episodes that end in `batch`."""
        done, info = batch["next", "done"], batch["next", "info"]
        if not done.any():
            return {}
        return {f"collection/{name}": each[done].mean().item() for name, each in info.items()}


class _LockingRewardSum(RewardSum):
    """Also locks the specs of its env, or TorchRL would list all their keys again at each step."""

    def _reset(
        self, tensordict: TensorDictBase, tensordict_reset: TensorDictBase
    ) -> TensorDictBase:
        if not self.container.is_spec_locked:
            self.container.set_spec_lock_()
        return super()._reset(tensordict, tensordict_reset)


def _observed(env: EnvBase, *keys: str) -> Composite:
    specs = env.full_observation_spec_unbatched
    return Composite({key: specs[key].clone() for key in keys}, device=specs.device)
