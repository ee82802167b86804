"""What the training loop asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from baselines.policies.controllers import Controllers
from baselines.policies.network import Network
from baselines.training.experience import Experience, experience_of
from baselines.training.stages import Stage
from rover_envs import Act, Batch, Info, play_out
from rover_envs.toolkit import allocate


class Learner(ABC):
    """Improves the weights of several independent runs, one round after another.

    An evolutionary learner writes `propose`, `learn` and `best`, and a round is one episode. Any
    other writes `train_round` and `best`. A subclass takes its own options as keyword arguments.
    Run r may use only `generators[r]`, so that its result does not depend on the runs beside it.

    Args:
        network: The shape of every agent's network.
        types: The number of each agent's type, in rising order.
        generators: One per run.

    Attributes:
        biases: Whether its networks have biases.
        rectified: Whether their hidden units are rectified, or sigmoids.
        n_layers: Their hidden layers, unless the user says.
        hidden_size: The units in each, unless the user says. None is the rover paper's.
        shared: Whether `best` gives all agents of a type the same weights.
        side_by_side: Whether one learner makes all the runs. Otherwise each run has its own.
        any_team_size: Whether it carries on when a curriculum changes the number of agents.
            Otherwise a new learner starts from its best.
        env_defaults: Env settings that it prefers. The user, a starting team and the id prevail.
        absent: (runs, agents): who was away for all of the latest episode, and whose score so says
            nothing about its weights. None if the task has no absences.
    """

    biases: ClassVar[bool] = False
    rectified: ClassVar[bool] = False
    n_layers: ClassVar[int] = 1
    hidden_size: ClassVar[int | None] = None
    shared: ClassVar[bool] = False
    side_by_side: ClassVar[bool] = True
    any_team_size: ClassVar[bool] = False
    # Random predators capture nothing, and a penalty for collisions teaches them to stand still.
    env_defaults: ClassVar[Mapping[str, object]] = {"shaping_reward": 0.02, "collision_penalty": 0}

    def __init__(
        self, network: Network, types: np.ndarray, generators: Sequence[np.random.Generator]
    ) -> None:
        self.network = network
        self.types = types
        self.generators = generators
        self.runs = np.arange(len(generators))[:, None]
        self.rovers = np.arange(len(types))
        self.absent: np.ndarray | None = None

    def __setstate__(self, state: dict[str, object]) -> None:
        """Unpickled arrays may be read-only, or shared with another copy."""
        vars(self).update(deepcopy(state))

    def random_weights(self, *shape: int) -> np.ndarray:
        """New networks, as (runs, *shape, weights)."""
        size = (len(self.generators), *shape, self.network.n_weights)
        weights = allocate(f"networks of shape {size}", lambda zeros: zeros(size, np.float32))
        for run, generator in enumerate(self.generators):
            weights[run] = self.network.random_weights(generator, *shape)
        return weights

    def prepare(self, stages: Sequence[Stage]) -> None:
        """Make room for the `stages` that it is about to play. Called once, before all else."""
        self.__controllers = Controllers(self.network, len(self.generators), len(self.types))
        self.__studied = None
        if type(self).study is not Learner.study:
            self.__studied = {stage.batch: stage.new_batch(len(self.runs)) for stage in stages}

    def start_from(self, weights: np.ndarray) -> None:
        """Begin the search at `weights`, of shape (runs, agents, weights)."""
        raise NotImplementedError(
            f"{type(self).__name__} needs a start_from method for a warm start"
        )

    def refine(self, weights: np.ndarray) -> None:  # noqa: B027
        """Follows `start_from` where `weights` are a user's team: a chance to take small steps."""

    def train_round(self, stage: Stage, done: int) -> Info:
        """Play some episodes in each run, and learn from them.

        Args:
            stage: What to play.
            done: How many of its episodes each run has played. At least one is left.

        Returns:
            The last info of each episode, as arrays of (runs,) or (runs, episodes).
        """
        self.__controllers.load(self.propose())
        batch = stage.batch if self.__studied is None else self.__studied[stage.batch]
        observations, info = batch.reset(None if done else stage.seeds)
        act = self.__controllers.driving(batch)
        self.absent = None
        if "active" in info:
            act = self.__noting_who_is_there(act, batch)
        if self.__studied is None:
            scores, info = play_out(batch, act, observations)
        else:
            experience, info = experience_of(batch, act, observations)
            scores = np.atleast_3d(experience.rewards.sum(axis=1)).sum(axis=2)
            self.study(experience)
        self.learn(scores)
        return info

    def __noting_who_is_there(self, act: Act, batch: Batch) -> Act:
        self.absent = absent = np.ones((batch.n_worlds, len(batch.agents)), np.bool_)

        def noting(observations: np.ndarray) -> ArrayLike:
            absent[batch.extras()["active"]] = False
            return act(observations)

        return noting

    def propose(self) -> np.ndarray:
        """The weights to try in the next episode, as (runs, agents, weights)."""
        raise NotImplementedError(f"{type(self).__name__} needs a propose or train_round method")

    def study(self, experience: Experience) -> None:  # noqa: B027
        """Write this to be given the `experience` of each episode, just before `learn`."""

    def learn(self, scores: np.ndarray) -> None:
        """Take the objective (runs, agents) that each agent earned with what was proposed."""
        raise NotImplementedError(f"{type(self).__name__} needs a learn or train_round method")

    @abstractmethod
    def best(self) -> np.ndarray:
        """The weights to keep, with no exploration, as (runs, agents, weights)."""
