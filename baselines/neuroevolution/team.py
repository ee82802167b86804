"""A trained team: a policy for a `ParallelEnv` that can be saved and loaded."""

import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from baselines import storage
from baselines.neuroevolution.controllers import Controllers
from baselines.neuroevolution.episodes import changed_settings, complete_settings
from baselines.neuroevolution.networks import Network
from baselines.neuroevolution.stored_settings import require_code, without_code
from baselines.storage import Json
from rover_envs import Batch, BatchParallelEnv, RoverId, list_envs, make_env
from rover_envs.toolkit import bounded_array, known_keys, numeric_array, one_of

_KIND, _FORMAT_VERSION = "rover team", 3
LARGEST_WEIGHT = 1e30
# The settings that give a network's inputs and outputs their meaning.
INTERFACE = (
    *("n_sectors", "sectors", "angular_weighting", "sensor_falloff", "sensor_scale"),
    *("sensor_floor", "sensor_reduce", "empty_reading", "log_readings", "memory_steps"),
    *("observe_time", "observe_type", "frame", "actions", "announce_headings", "signal_size"),
)


class Team:
    """One network per rover, with the id and settings of the env that it was trained on.

    Where all rovers of a type have the same weights, it drives any number of that type.

    Args:
        env_id: The env's id.
        settings: The env's settings.
        agents: The rovers' names.
        network: The shape of each rover's network.
        weights: (rovers, weights).
    """

    def __init__(
        self,
        env_id: str,
        settings: Mapping[str, object],
        agents: Iterable[str],
        network: Network,
        weights: ArrayLike,
    ) -> None:
        self.env_id, self.agents, self.network = env_id, tuple(agents), network.checked()
        self.settings: dict[str, Json] = dict(settings)
        shape, limit = (len(self.agents), self.network.n_weights), LARGEST_WEIGHT
        self.weights = bounded_array("weights", weights, shape, -limit, limit).astype(np.float32)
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
        agents, own = tuple(observations), self._per_thread
        if getattr(own, "agents", None) != agents:
            controllers = Controllers(self.network, 1, len(agents), self.weights_of(agents))
            vars(own).update(agents=agents, controllers=controllers)
        rows, shape = [*observations.values()], (self.network.n_inputs,)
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
        """The settings of its sensors and actions, which it needs in any world."""
        return {name: value for name, value in self.settings.items() if name in INTERFACE}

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
                    '"es" and "ppo" train it, drives more rovers than it was trained with'
                )
            return shared[kind]

        return self.weights[list(map(row_of, agents))]

    def weights_for(self, batch: Batch) -> np.ndarray:
        """The weights of a batch's agents, or an error if the networks do not fit its spaces."""
        needed = self.network.fitted_to(batch)
        if needed != self.network:
            raise ValueError(f"this team has a {self.network}, but these settings need a {needed}")
        return self.weights_of(batch.agents)

    def policy_for(self, batch: Batch) -> Callable[[ArrayLike], np.ndarray]:
        """This team as a function from the observations of `batch` to its actions.

        Each call overwrites the actions that the last one gave, so each thread needs its own.
        """
        weights = self.weights_for(batch)
        return Controllers(self.network, batch.n_worlds, len(weights), weights).act

    def env_arguments(self, **changes: object) -> tuple[str, dict[str, Json]]:
        """The id and the complete settings of the team's env, with any `changes` to them."""
        require_code(self.settings | changes)
        env_id = self.env_id
        if env_id not in list_envs() and "task" in self.settings:
            env_id = "rover_required_v0"  # its own was registered elsewhere, and these are complete
        defaults = complete_settings(env_id, {})
        own = {**defaults, **known_keys("setting", self.settings, defaults)}
        return env_id, changed_settings(own, changes)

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
        """Write an .npz at `path`. Rules, rewards and dynamics of your own are not stored."""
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
        header, arrays = storage.load(path, _KIND, 1, 2, _FORMAT_VERSION)
        try:
            settings, network = (
                without_code(header.pop("settings")),
                Network(**header.pop("network")),
            )
            return cls(**header, settings=settings, network=network, weights=arrays["weights"])
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a whole {_KIND}: {error}") from error

    @classmethod
    def pretrained(cls, env_id: str) -> Self:
        """The team that comes with the package for a rover id. `baselines.pretrain` made it."""
        name = one_of("id with a pretrained team", env_id, get_args(RoverId))
        return cls.load(Path(__file__).parent / "pretrained" / f"{name}.npz")
