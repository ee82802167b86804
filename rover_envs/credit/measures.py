"""A reward's alignment with G, and its sensitivity to an agent's own actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rover_envs.api.learning import EVALUATION_SEED
from rover_envs.api.registry import make_config
from rover_envs.core.config import Config
from rover_envs.core.policies import Policy, TrainedTeam, conflicts, for_another_play, is_policy
from rover_envs.core.validation import one_of, real_number, whole_number
from rover_envs.credit.replays import Outcome, Replays

# Shares of the numbers' size, below which a change is rounding. G's is the larger, so that a change
# which counts for G also counts for a reward that follows G.
_REWARD_ROUNDING, _SYSTEM_ROUNDING = 1e-12, 1e-9


class Share(NamedTuple):
    """A measure from 0 to 1."""

    value: float
    """NaN if it is a share of nothing."""
    error: float
    """Its standard error over worlds; NaN unless at least two have a part in it."""

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.error:{spec}}"


@dataclass(frozen=True, eq=False, repr=False)
class Measures:
    """What changes of path did to a reward and to G. Each array is (worlds, measured agents)."""

    own: np.ndarray
    """The change in an agent's summed reward when only its actions changed."""
    others: np.ndarray
    """The change in it when those of all the others changed instead."""
    system: np.ndarray
    """The change in G when only its actions changed."""

    @property
    def alignment(self) -> Share:
        """Of an agent's own changes that move G, the share that moves its reward the same way."""
        return _share(np.sign(self.own) * np.sign(self.system) > 0, self.system != 0)

    @property
    def sensitivity(self) -> Share:
        """The mean size of `own`, over the sum of that and the mean size of `others`."""
        return _share(abs(self.own), abs(self.own) + abs(self.others))

    @property
    def responsiveness(self) -> Share:
        """The share of an agent's own changes that moves its reward at all."""
        return _share(self.own != 0, np.ones(self.own.shape))

    def __repr__(self) -> str:
        return f"Measures({', '.join(f'{name} {getattr(self, name):.3f}' for name in MEASURES)})"


MEASURES = "alignment", "sensitivity", "responsiveness"


def measure(
    task: str | TrainedTeam,
    policy: Policy | None = None,
    *,
    change: float | Policy = 0.1,
    n_worlds: int = 64,
    seed: int = EVALUATION_SEED,
    agents: Sequence[str] | None = None,
    **settings: object,
) -> Measures:
    """Measure the reward that `reward_mode` names, around the way in which a policy behaves.

    The policy plays each world twice. Then the first play is replayed for each agent: with that
    agent's actions taken from the second, and with those of all the others. Nobody reacts.

    Args:
        task: Any id; or a trained `Team`, which brings its id, its settings and its policy.
        policy: With an id, any policy. Each play starts with the memory that it has now. None
            acts uniformly at random.
        change: The chance that an action of the second play is a random one; or the policy that
            plays it.
        n_worlds: How many worlds.
        seed: Decides the worlds and the random actions.
        agents: The names of the agents to measure; by default all.
        **settings: The env's, `reward_mode` among them. A vector reward is summed.

    Returns:
        The changes, and the measures that follow from them.
    """
    complete = settings
    if isinstance(task, TrainedTeam):
        if policy is not None:
            raise TypeError("a team brings its own policy: give an id with a policy, or a team")
        policy = task
        task, complete = task.env_arguments(**settings)
    elif not (policy is None or is_policy(policy)):
        raise TypeError(f"policy must be a function or None, not {policy!r}. Is it a reward_mode?")
    config = make_config(task, complete, inherited=getattr(policy, "interface", None))
    replays = Replays(task, config, n_worlds, whole_number("seed", seed, 0))
    measured = _numbers_of(agents, replays.agents)

    second = policy
    chance = 0.0
    if is_policy(change):
        second = change
        _require_interface(change, config, settings)
    else:
        chance = real_number("change", change, 0, 1)
    # The first play may change what both share, so the second is copied before it.
    replays.record(policy, None if second is None else for_another_play(second), chance)
    return _changes(replays, measured)


def _require_interface(policy: Policy, config: Config, given: Mapping[str, object]) -> None:
    """Both plays are in one env, which has the interface of the first."""
    needed = getattr(policy, "interface", {})
    unmet = conflicts(needed, dict.fromkeys(needed) | config.interface)
    if not {*needed.get("extras", ())} <= {*config.extras}:
        unmet.append("extras")
    for name in unmet:
        if name not in given:
            value = needed.get(name)
            raise ValueError(f"the policy of `change` needs {name}={value!r}, unlike the first")


def _numbers_of(agents: Sequence[str] | None, known: tuple[str, ...]) -> list[int]:
    if agents is None:
        return list(range(len(known)))
    if isinstance(agents, str) or not len(agents):
        raise ValueError(f"agents must be a list of at least one name, not {agents!r}")
    return [known.index(one_of("agent", agent, known)) for agent in agents]


def _changes(replays: Replays, agents: list[int]) -> Measures:
    everyone = np.arange(len(replays.agents))
    before = replays.play(everyone < 0)
    if not np.array_equal(before.system, replays.play(everyone < 0).system):
        raise ValueError(
            "the same actions gave another G, so no change can be traced to an agent: "
            "`dynamics` must do the same whenever it is given the same"
        )
    columns = []
    for agent in agents:
        own, others = replays.play(everyone == agent), replays.play(everyone != agent)
        size = np.maximum(before.system_size, own.system_size)
        system = _unless_rounding(own.system - before.system, _SYSTEM_ROUNDING * size)
        columns.append([_gain(before, own, agent), _gain(before, others, agent), system])
    return Measures(*np.stack(columns, axis=2))


def _gain(before: Outcome, after: Outcome, agent: int) -> np.ndarray:
    size = np.maximum(abs(before.rewards), abs(after.rewards)).max(axis=1)
    return _unless_rounding((after.rewards - before.rewards)[:, agent], _REWARD_ROUNDING * size)


def _unless_rounding(change: np.ndarray, rounding: np.ndarray) -> np.ndarray:
    return np.where(abs(change) > rounding, change, 0.0)


def _share(part: np.ndarray, whole: np.ndarray) -> Share:
    """The agents of one world are not independent, so the error is that of a ratio over worlds."""
    part, whole = part.sum(axis=1), whole.sum(axis=1)
    value = error = np.nan
    if whole.any():
        value = part.sum() / whole.sum()
    if np.count_nonzero(whole) > 1:
        error = np.sqrt(len(whole)) * np.std((part - value * whole) / whole.sum(), ddof=1)
    return Share(float(value), float(error))
