"""A trained team: a policy for any env of its interface, which can be saved and loaded."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

import rover_envs
from baselines import storage
from baselines.policies.controllers import Controllers
from baselines.policies.network import Network
from baselines.policies.stored_settings import require_code, without_code, without_notes
from baselines.storage import Json
from baselines.training.worlds import Seeds, checked_seeds
from rover_envs import Act, Batch, BatchParallelEnv, list_envs, make_config, make_env
from rover_envs.toolkit import Config, agree, bounded_array, numeric_array, one_of

_KIND = "rover team"  # in the files of both domains
_FORMAT_VERSION = 4
_PRETRAINED = Path(__file__).parent / "pretrained"
LARGEST_WEIGHT = 1e30


class Team:
    """One network per agent, with the id and settings of the env that it was trained on.

    Where all agents of a type have the same weights, it drives any number of that type.

    Args:
        env_id: The env's id.
        settings: The env's settings.
        agents: The agents' names.
        network: The shape of each agent's network.
        weights: (agents, weights).
    """

    def __init__(
        self,
        env_id: str,
        settings: Mapping[str, object],
        agents: Iterable[str],
        network: Network,
        weights: ArrayLike,
    ) -> None:
        self.env_id = env_id
        self.agents = tuple(agents)
        self.network = network.checked()
        self.settings: dict[str, Json] = dict(settings)
        shape = len(self.agents), self.network.n_weights
        weights = bounded_array("weights", weights, shape, -LARGEST_WEIGHT, LARGEST_WEIGHT)
        self.weights = weights.astype(np.float32)
        self.weights.flags.writeable = False
        self._rows = {agent: row for row, agent in enumerate(self.agents)}
        self._rows_by_type: dict[str, list[int]] = {}
        for agent, row in self._rows.items():
            self._rows_by_type.setdefault(agent.rpartition("_")[0], []).append(row)
        self._per_thread = threading.local()

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.env_id, self.settings, self.agents, self.network, self.weights)

    def __call__(self, observations: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
        """The action of each agent in `observations`, by name."""
        if not isinstance(observations, Mapping):
            raise TypeError(f"expected a dict of observations, not {type(observations).__name__}")
        if not observations:
            return {}
        agents = tuple(observations)
        own = self._per_thread
        if getattr(own, "agents", None) != agents:
            controllers = Controllers(self.network, 1, len(agents), self.weights_of(agents))
            vars(own).update(agents=agents, controllers=controllers)
        rows = [*observations.values()]
        shape = (self.network.n_inputs,)
        if not all(type(row) is np.ndarray and row.shape == shape for row in rows):
            named = observations.items()
            rows = [numeric_array(f"the observation of {a}", row, shape) for a, row in named]
        seen = numeric_array("observations", np.array([rows]), (1, len(rows), *shape))
        seen = seen.astype(np.float32, copy=False)
        if not np.isfinite(seen).all():
            raise ValueError("an observation is NaN or infinite")
        return dict(zip(agents, own.controllers.act(seen)[0].copy(), strict=True))

    @property
    def interface(self) -> dict[str, Json]:
        """The settings of its sensors, messages and actions, which it needs in any world.

        A loaded team's lacks any `features`, since a file holds no code: pass them again.
        """
        return dict(self._interface)

    @cached_property
    def _interface(self) -> dict[str, Json]:
        config = make_config(self._known_id(), {}, inherited=without_notes(self.settings))
        interface = _interface_of(config)
        if self._feature_names and config.features is None:
            del interface["features"]  # so that those of an id are not overridden
        return interface

    @property
    def _feature_names(self) -> list[str]:
        return list(self.settings.get("features") or ())

    def differences(self, interface: Mapping[str, object]) -> list[str]:
        """The names of the settings in which another `interface` differs from its own."""
        own = {"features": self._feature_names, **self._interface}
        other = {"features": self._feature_names, **interface}  # a loaded team's has none
        return [name for name in own | other if not agree(name, own.get(name), other.get(name))]

    def weights_of(self, agents: Iterable[str]) -> np.ndarray:
        """The weights that drive these agents, as (agents, weights)."""
        shared = {
            kind: rows[0]
            for kind, rows in self._rows_by_type.items()
            if (self.weights[rows] == self.weights[rows[0]]).all()
        }

        def row_of(agent: str) -> int:
            kind, _, number = str(agent).rpartition("_")
            if agent in self._rows or kind not in self._rows_by_type or not number.isdigit():
                return self._rows[one_of("agent", agent, self._rows)]
            if kind not in shared:
                raise ValueError(
                    f"this team has no network for {agent}: only a policy that a type shares, as "
                    '"es" and "ppo" train it, drives more agents than it was trained with'
                )
            return shared[kind]

        return self.weights[list(map(row_of, agents))]

    def weights_for(self, batch: Batch, agents: Sequence[int] | None = None) -> np.ndarray:
        """The weights of a batch's `agents`, by number, or of all. Its spaces must fit."""
        names = self._feature_names
        if names and not agree("features", names, batch.config.features):
            raise ValueError(
                f"this team was trained with your own features {names}, which must be passed "
                "again, in this order: give features=..."
            )
        needed = self.network.fitted_to(batch)
        if needed != self.network:
            raise ValueError(f"this team has a {self.network}, but these settings need a {needed}")
        return self.weights_of(
            batch.agents if agents is None else [batch.agents[n] for n in agents]
        )

    def policy_for(
        self, batch: Batch, *, strict: bool = True, agents: Sequence[int] | None = None
    ) -> Act:
        """This team as a function from a batch's observations to its actions.

        Args:
            batch: Made with the team's `interface`.
            strict: False lets the team play with another interface of the same shape.
            agents: The numbers of the only agents that the function is shown; by default all.

        Returns:
            A function whose every call overwrites the last actions, so each thread needs its own.
        """
        weights = self.weights_for(batch, agents)
        if strict and (names := self.differences(_interface_of(batch.config))):
            trained = ", ".join(f"{name}={self._interface.get(name)!r}" for name in names)
            raise ValueError(
                f"this team was trained with {trained}, unlike this batch: "
                "make the batch with **team.interface, or pass strict=False"
            )
        return Controllers(self.network, batch.n_worlds, len(weights), weights).driving(
            batch, agents
        )

    def env_arguments(self, **changes: object) -> tuple[str, dict[str, Json]]:
        """The id and the complete settings of the team's env, with any `changes` to them."""
        require_code(self.settings | changes)
        env_id = self._known_id()
        settings = without_notes(self.settings)
        replaced = changes.keys() & self._interface.keys()  # for each type too, as in any other env
        for name, own in (settings.get("rovers") or {}).items():
            settings["rovers"][name] = {key: own[key] for key in own if key not in replaced}
        config = make_config(env_id, changes, inherited=settings)
        return env_id, dict(vars(config))

    def _known_id(self) -> str:
        """If its id was registered in another program, any of the domain serves as well."""
        if self.env_id not in list_envs():
            for setting, env_id in ("task", "rover_required_v0"), ("n_prey", "predator_prey_v0"):
                if setting in self.settings:  # then they are complete
                    return env_id
        return self.env_id

    def make_env(
        self, render_mode: Literal["human", "rgb_array"] | None = None, **changes: object
    ) -> BatchParallelEnv:
        """The env that the team was trained on.

        Args:
            render_mode: As for `make_env`.
            **changes: Settings to change, and any code of your own that a file could not hold.

        Returns:
            A `ParallelEnv`.
        """
        env_id, settings = self.env_arguments(**changes)
        return make_env(env_id, render_mode=render_mode, **settings)

    def save(self, path: storage.PathLike) -> None:
        """Write an .npz at `path`. Functions and rules of your own are not stored."""
        header = {
            "env_id": self.env_id,
            "settings": without_code(self.settings),
            "agents": self.agents,
            "network": self.network._asdict(),
        }
        storage.save(path, _KIND, _FORMAT_VERSION, header, weights=self.weights)

    @classmethod
    def load(cls, path: storage.PathLike) -> Self:
        """The team that `save` wrote at `path`. Nothing that the file names is ever imported."""
        # Earlier versions lack only fields of the network that have defaults.
        header, arrays = storage.load(path, _KIND, 1, 2, 3, _FORMAT_VERSION)
        try:
            settings = without_code(header.pop("settings"))
            network = Network(**header.pop("network"))
            return cls(**header, settings=settings, network=network, weights=arrays["weights"])
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a whole {_KIND}: {error}") from error

    @classmethod
    def pretrained(cls, env_id: str) -> Self:
        """The team that comes with the package for an id. `baselines.pretrain` made it."""
        shipped = sorted(path.stem for path in _PRETRAINED.glob("*.npz"))
        name = one_of("id with a pretrained team", env_id, shipped)
        return cls.load(_PRETRAINED / f"{name}.npz")


def _interface_of(config: Config) -> dict[str, Json]:
    """Without a radio that serves only the extra "heard", which a team does not read."""
    return (config.changed({"extras": ()}) if "heard" in config.extras else config).interface


def evaluate(team: Team, seeds: Seeds, **changes: object) -> np.ndarray:
    """Play one episode of the team's own task in the new world of each seed.

    Args:
        team: It acts without exploration.
        seeds: One per world.
        **changes: Settings to change, such as `n_rovers` for a policy that a type shares. Rules,
            dynamics and features that a file could not hold go here too. No reward is needed.

    Returns:
        The share of the available value, or of the prey, that the team earns in each world.
    """
    env_id, settings = team.env_arguments(**changes | {"reward_mode": "system"})
    settings.pop("reward_timing", None)  # the faster one is used, since no reward is read
    episodes = rover_envs.evaluate(env_id, team, seed=checked_seeds(seeds), **settings)
    return episodes["team_score_share"]
