"""A BenchMARL task for every id. Needs the `benchmarl` extra."""

from collections.abc import Callable
from functools import partial
from traceback import walk_stack

import torch
from benchmarl.environments.common import TaskClass
from benchmarl.experiment import Callback, Experiment
from gymnasium import spaces
from tensordict import TensorDictBase
from torchrl.data import Composite
from torchrl.envs import EnvBase, Transform

from rover_envs.api.adapter import NETWORK_INPUTS, require_scalar_rewards
from rover_envs.api.display import RENDER_MODES, RenderMode
from rover_envs.api.learning import EVALUATION_SEED
from rover_envs.api.make import new_batch
from rover_envs.api.portable import PortableId, PortableSettings
from rover_envs.api.registry import make_config
from rover_envs.api.torchrl import TorchRLEnv
from rover_envs.core.batch import Batch
from rover_envs.core.validation import flag, one_of

# With `evaluation_static`, BenchMARL gives the evaluation the experiment's own seed.
_TRAINING_SEED = 2**64
_SEEDS_PER_FRAME = 2**65  # a run that is restored after n frames adds n of these to its seed
_DISCRETE = {"actions": "discrete"}


class BenchMARLTask(TaskClass):
    """The `task` of a BenchMARL `Experiment`. Its evaluation has worlds of its own.

    Unless the settings or the id say otherwise, rovers take the kind of `actions` that the
    algorithm prefers, and `reward_mode` is "system", because QMIX, VDN and BenchMARL's logs average
    the agents' rewards. With the extra "action_mask" they are discrete.

    Args:
        env_id: Any of `list_envs()`.
        render_mode: "rgb_array" lets BenchMARL film the evaluation's first world.
        state: Whether central critics read the global state. If not, they read all agents'
            observations, as a GNN or a DeepSets critic must.
        **settings: The settings of the id. They are kept in `config`, where they can be changed.
    """

    _has_state = True

    def __init__(
        self,
        env_id: str,
        *,
        render_mode: RenderMode | None = None,
        state: bool = True,
        **settings: object,
    ) -> None:
        super().__init__(PortableId(env_id), PortableSettings(settings))
        self._render_mode = one_of("render_mode", render_mode, (None, *RENDER_MODES))
        self._has_state = flag("state", state)
        self._one_world(continuous_actions=True)  # bad settings raise at once

    def _one_world(self, continuous_actions: bool) -> Batch:
        """A world with the settings of `config` as they are now."""
        actions = "continuous" if continuous_actions else "discrete"
        preferred = {"reward_mode": "system", "actions": actions}
        if "action_mask" in make_config(self.name, self.config, preferred=_DISCRETE).extras:
            preferred |= _DISCRETE
        batch = new_batch(self.name, self.config, preferred=preferred)
        require_scalar_rewards(batch.config, "BenchMARL")
        if continuous_actions and isinstance(batch.action_space, spaces.MultiDiscrete):
            raise ValueError(
                "BenchMARL takes one choice per agent: set message_size or signal_size to 0"
            )
        return batch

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
        settings = vars(self._one_world(continuous_actions).config)
        make = partial(TorchRLEnv, self.name, num_envs, device=device, state=self._has_state)
        return partial(make, seed=_training_seed(seed), **settings)

    def get_reward_sum_transform(self, env: EnvBase) -> Transform:
        """The transform that adds up rewards. The evaluation's `env` is set apart here."""
        # BenchMARL asks for both envs alike, and only this call tells which is which.
        env.render_mode = self._render_mode
        # It never hands a task its experiment, which alone knows of a restored checkpoint.
        for frame, _ in walk_stack(None):
            if isinstance(experiment := frame.f_locals.get("self"), Experiment):
                env.set_seed(EVALUATION_SEED + experiment.seed)
                experiment.callbacks = [_TrainingWorlds(experiment), *experiment.callbacks]
                break
        return super().get_reward_sum_transform(env)

    def supports_continuous_actions(self) -> bool:
        """Whether the agents can take continuous actions."""
        return isinstance(self._one_world(continuous_actions=True).action_space, spaces.Box)

    def supports_discrete_actions(self) -> bool:
        """Whether the agents can take discrete actions."""
        return isinstance(self._one_world(continuous_actions=False).action_space, spaces.Discrete)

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
        """Each group's observations in one world of `env`, with `heard` and `entities` if asked."""
        return _of_groups(env, "observation", *NETWORK_INPUTS)

    def state_spec(self, env: EnvBase) -> Composite | None:
        """The global state of one world of `env`, unless `state` is off."""
        return _observed(env, "state") if self._has_state else None

    def info_spec(self, env: EnvBase) -> Composite:
        """The info of one world of `env`."""
        return _observed(env, "info")

    def action_spec(self, env: EnvBase) -> Composite:
        """Each group's actions in one world of `env`."""
        return env.full_action_spec_unbatched

    def action_mask_spec(self, env: EnvBase) -> Composite | None:
        """Each group's masks in one world of `env`, if its `extras` have "action_mask"."""
        return _of_groups(env, "action_mask") if "action_mask" in env.extra_spaces else None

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


def _training_seed(seed: int | None, n_frames: int = 0) -> int | None:
    return None if seed is None else _TRAINING_SEED + seed + n_frames * _SEEDS_PER_FRAME


class _TrainingWorlds(Callback):
    """Takes a restored run on to worlds that it has not trained on."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment

    def on_setup(self) -> None:
        self._training_env().set_spec_lock_()  # or TorchRL would list all keys again at each step

    def on_load_state_dict(self, state_dict: object) -> None:
        experiment = self.experiment
        self._training_env().set_seed(_training_seed(experiment.seed, experiment.total_frames))
        if not experiment.config.collect_with_grad:  # a collector has made its first reset already
            experiment.collector.reset()

    def _training_env(self) -> EnvBase:
        run = self.experiment
        return run.rollout_env if run.config.collect_with_grad else run.collector.env


def _observed(env: EnvBase, *keys: str) -> Composite:
    specs = env.full_observation_spec_unbatched
    return Composite({key: specs[key].clone() for key in keys}, device=specs.device)


def _of_groups(env: EnvBase, *keys: str) -> Composite:
    """The specs of each group under those of `keys` that it has."""
    specs = _observed(env, *env.group_map)
    for group in env.group_map:
        for key in set(specs[group].keys()).difference(keys):
            del specs[group][key]
    return specs
