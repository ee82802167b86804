"""A trained team: a policy for a `ParallelEnv` that can be saved and loaded."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from baselines import storage
from baselines.neuroevolution.networks import Controllers, Network
from rover_envs import make_env
from rover_envs.core.validation import bounded_array, known_keys, numeric_array

_KIND, _FORMAT_VERSION = "rover team", 1
_LARGEST_WEIGHT = 1e30


class Team:
    """One network per rover, with the id and settings of the env that it was trained on."""

    def __init__(
        self,
        env_id: str,
        settings: Mapping[str, Any],
        agents: tuple[str, ...],
        network: Network,
        weights: Any,
    ) -> None:
        self.env_id, self.settings, self.agents = env_id, dict(settings), tuple(agents)
        self.network = network
        shape, limit = (len(agents), network.n_weights), _LARGEST_WEIGHT
        self.weights = bounded_array("weights", weights, shape, -limit, limit).astype(np.float32)
        self.weights.flags.writeable = False
        self._controllers = Controllers(network, 1, len(agents))
        self._controllers.load(self.weights[None])

    def __call__(self, observations: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """The action of each agent in `observations`."""
        known_keys("agent", observations, set(self.agents))
        seen = np.zeros((1, len(self.agents), self.network.n_inputs), np.float32)
        for row, agent in zip(seen[0], self.agents, strict=True):
            if agent in observations:
                name = f"the observation of {agent}"
                row[:] = numeric_array(name, observations[agent], row.shape)
        if not np.isfinite(seen).all():
            raise ValueError("an observation is NaN or infinite")
        actions = dict(zip(self.agents, self._controllers.act(seen)[0].copy(), strict=True))
        return {agent: actions[agent] for agent in observations}

    def make_env(self, **changes: Any) -> Any:
        """The env that the team was trained on, with any settings changed."""
        return make_env(self.env_id, **self.settings | changes)

    def save(self, path: storage.PathLike) -> None:
        """Write an .npz. A team rule or reward of your own is not stored: pass it again."""
        settings = {
            name: value if _is_data(value) else f"your own {name}, which must be passed again"
            for name, value in self.settings.items()
        }
        header = {
            "env_id": self.env_id,
            "settings": settings,
            "agents": self.agents,
            "network": self.network._asdict(),
        }
        storage.save(path, _KIND, _FORMAT_VERSION, header, weights=self.weights)

    @classmethod
    def load(cls, path: storage.PathLike) -> "Team":
        header, arrays = storage.load(path, _KIND, _FORMAT_VERSION)
        try:
            network = Network(**header.pop("network"))
            return cls(**header, network=network, weights=arrays["weights"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a whole {_KIND}: {error}") from error


def _is_data(value: Any) -> bool:
    return isinstance(value, str | int | float | tuple | list | None)
