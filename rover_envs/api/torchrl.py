"""A batched TorchRL env. Needs the `torchrl` or the `benchmarl` extra."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
import torch
from gymnasium import spaces
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, MultiCategorical, TensorSpec, Unbounded
from torchrl.envs import EnvBase

from rover_envs.api.adapter import Displayed, EitherConfig, ManyWorlds, agent_type
from rover_envs.api.display import Display, RenderMode
from rover_envs.api.make import new_batch
from rover_envs.core.batch import Info, Step
from rover_envs.core.validation import flag, numeric_array, optional, whole_number

_CPU = torch.device("cpu")
_ENDINGS = ("done", "terminated", "truncated")
_RENAMED = {"active": "mask"}  # TorchRL's name for the agents that are there


class TorchRLEnv(ManyWorlds[EitherConfig], Displayed, EnvBase):
    """Many worlds that step in one call, with `batch_size=[n_worlds]`.

    Each type of agent is a group, with `observation`, `action` and `reward`. The root holds
    `state`, `info`, `done`, `terminated` and `truncated`. `reset(options=...)` takes a layout.
    Any `extras` join each group, where `active` is called `mask`.

    Args:
        env_id: Any of `list_envs()`.
        n_worlds: How many worlds.
        seed: The seed of the first reset, as `set_seed` gives it.
        device: Where the tensors go. The worlds are simulated on the CPU.
        n_threads: How many threads share the worlds.
        render_mode: "rgb_array" for frames of world 0, or "human" for a window on it.
        state: Whether the root holds `state`.
        **settings: The settings of the id.
    """

    def __init__(
        self,
        env_id: str,
        n_worlds: int = 1,
        *,
        seed: int | None = None,
        device: torch.device | str | int = "cpu",
        n_threads: int = 1,
        render_mode: RenderMode | None = None,
        state: bool = True,
        **settings: object,
    ) -> None:
        batch = new_batch(env_id, settings, n_worlds, n_threads)
        super().__init__(device=device, batch_size=[batch.n_worlds])
        self._env_id = env_id
        self._batch = batch
        self._has_state = flag("state", state)
        self.render_mode = render_mode
        self.group_map = {kind: list(names) for kind, names in groupby(batch.agents, agent_type)}
        self._groups = {}  # each one's columns of the batch, and its shape
        for group, names in self.group_map.items():
            first = batch.agents.index(names[0])
            shape = torch.Size([batch.n_worlds, len(names)])
            self._groups[group] = slice(first, first + len(names)), shape
        self._ended = np.zeros(batch.n_worlds, np.bool_)
        self._declare_specs()
        self._set_seed(seed)

    @property
    def render_mode(self) -> RenderMode | None:
        """How world 0 is shown. Set it before a reset."""
        return self._render_mode

    @render_mode.setter
    def render_mode(self, mode: RenderMode | None) -> None:
        self._display = Display(self._env_id, self._batch, mode)
        self._render_mode = mode

    def close(self, *, raise_if_closed: bool = True) -> None:
        """Close the window, if there is one. `raise_if_closed` is TorchRL's."""
        self._display.close()
        EnvBase.close(self, raise_if_closed=raise_if_closed)

    def _declare_specs(self) -> None:
        batch = self._batch

        def by_group(**specs: TensorSpec) -> dict[str, TensorSpec]:
            return {
                group: Composite(dict(specs)).expand(len(names))
                for group, names in self.group_map.items()
            }

        def by_world(specs: Mapping[str, TensorSpec]) -> Composite:
            return Composite(dict(specs)).expand(batch.n_worlds).to(self.device)

        info = Composite({name: Unbounded((1,), dtype=torch.float32) for name in batch.info_types})
        extras = {
            _RENAMED.get(name, name): _spec_of(each) for name, each in batch.extra_spaces.items()
        }
        observations = by_group(observation=_spec_of(batch.observation_space), **extras)
        state = {"state": _spec_of(batch.state_space)} if self._has_state else {}
        self.full_observation_spec = by_world({**observations, **state, "info": info})
        self.full_action_spec = by_world(by_group(action=_spec_of(batch.action_space)))
        reward = Unbounded((1,) if batch.reward_space is None else batch.reward_space.shape)
        self.full_reward_spec = by_world(by_group(reward=reward))
        self.full_done_spec = by_world(
            {name: Categorical(2, torch.Size([1]), dtype=torch.bool) for name in _ENDINGS}
        )

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = optional(whole_number)("seed", seed, 0)
        self._awaiting_seed = np.full(self._batch.n_worlds, seed is not None)

    def _reset(
        self,
        tensordict: TensorDictBase | None = None,
        options: Mapping[str, object] | None = None,
        set_state: bool = False,
    ) -> TensorDictBase:
        if set_state:
            raise ValueError("a world cannot be set from a tensordict: pass a layout in options")
        worlds = _mask(tensordict, "_reset")
        chosen = slice(None) if worlds is None else worlds
        observations, info = self._restart(worlds, options)
        self._ended[chosen] = self._awaiting_seed[chosen] = False
        if worlds is None or worlds[0]:
            self._display.update()
        # TorchRL keeps the caller's entries for the worlds that were not reset.
        endings = np.zeros((len(_ENDINGS), len(self._ended), 1), np.bool_)
        return self._tensordict({"observation": observations}, info, *endings)

    def _restart(
        self, worlds: np.ndarray | None, options: Mapping[str, object] | None
    ) -> tuple[np.ndarray, Info]:
        """Each world takes the seed at its own next reset, and only then."""
        seeded = self._awaiting_seed if worlds is None else self._awaiting_seed & worlds
        if not np.count_nonzero(seeded):
            return self._batch.reset(None, options, worlds)
        if not self._awaiting_seed.all():
            self._batch.reset(None, options, worlds)
        return self._batch.reset(self._next_seed, options, seeded)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        stepping = _mask(tensordict, "_step")
        if stepping is not None and not (stepping | self._ended).all():
            raise ValueError("all worlds step together: `_step` may leave out only ended ones")
        done = _mask(tensordict, "done") if self._ended.all() else None
        if done is not None and not done.all():
            # The last world ended inside a frame skip. Like the others, it stays as it is.
            return self._after(self._last._replace(rewards=np.zeros_like(self._last.rewards)))
        actions = [self._actions_of(group, tensordict) for group in self.group_map]
        step = self._batch.step(np.concatenate(actions, axis=1))
        return self._deliver(self._after, step)

    def _after(self, step: Step) -> TensorDictBase:
        self._display.update()
        terminated = step.terminated[:, :1].copy()
        truncated = step.truncated[:, :1].copy()
        done = terminated | truncated
        if done.any():
            self._ended = done[:, 0].copy()
            self._last = step
        rewards = step.rewards.astype(np.float32).reshape(*step.terminated.shape, -1)
        by_agent = {"observation": step.observations, "reward": rewards}
        return self._tensordict(by_agent, step.info, done, terminated, truncated)

    def _actions_of(self, group: str, tensordict: TensorDictBase) -> np.ndarray:
        actions = tensordict.get((group, "action"))
        if actions is None:
            raise ValueError(f"missing actions: the tensordict has no key {(group, 'action')}")
        shape = (*self._groups[group][1], *self._action_shape)
        return numeric_array(f"the actions of {group}", actions.detach().cpu(), shape)

    def _tensordict(
        self, by_agent: dict[str, np.ndarray], info: Info, *endings: np.ndarray
    ) -> TensorDictBase:
        if extras := self._batch.extra_spaces:
            by_agent |= {_RENAMED.get(name, name): info[name] for name in extras}
            info = {name: info[name] for name in self._batch.info_types}
        entries: dict[str, object] = dict(zip(_ENDINGS, endings, strict=True))
        if self._has_state:
            entries["state"] = self._batch.state()
        columns = np.array(list(info.values()), np.float32)[..., None]
        entries["info"] = _nest(dict(zip(info, columns, strict=True)), self.batch_size)
        for group, (agents, shape) in self._groups.items():
            own = {name: np.ascontiguousarray(each[:, agents]) for name, each in by_agent.items()}
            entries[group] = _nest(own, shape)
        result = _nest(entries, self.batch_size)
        return result if self.device == _CPU else result.to(self.device)


def _nest(entries: dict, batch_size: torch.Size) -> TensorDict:
    """As TorchRL's own envs do, skip the checks of shapes, which cost more than a step."""
    for name, each in entries.items():
        if type(each) is np.ndarray:
            entries[name] = torch.from_numpy(each)
    return TensorDict._new_unsafe(entries, batch_size, _CPU, nested=False)


def _mask(tensordict: TensorDictBase | None, key: str) -> np.ndarray | None:
    mask = None if tensordict is None else tensordict.get(key, None)
    return None if mask is None else mask.cpu().numpy().reshape(-1)


def _spec_of(space: spaces.Space) -> TensorSpec:
    if isinstance(space, spaces.Discrete):
        return Categorical(int(space.n))
    if isinstance(space, spaces.MultiDiscrete):
        return MultiCategorical(space.nvec.tolist())
    assert isinstance(space, spaces.Box)
    if space.dtype == np.bool_:
        return Categorical(2, torch.Size(space.shape), dtype=torch.bool)
    if not space.is_bounded():
        return Unbounded(space.shape, dtype=torch.float32)
    return Bounded(torch.tensor(space.low), torch.tensor(space.high), dtype=torch.float32)
