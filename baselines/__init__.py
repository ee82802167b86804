"""Learners and scripted policies for both domains, built on the public API of the environments.

Each name is loaded when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from baselines.benchmark.scoring import score as score
    from baselines.gradient.ppo import PPO as PPO
    from baselines.policies.mixed import MixedTeam as MixedTeam
    from baselines.policies.network import Network as Network
    from baselines.policies.team import Team as Team
    from baselines.policies.team import evaluate as evaluate
    from baselines.policies.wolves import Wolves as Wolves
    from baselines.training.curves import Training as Training
    from baselines.training.experience import Experience as Experience
    from baselines.training.learner import Learner as Learner
    from baselines.training.random_play import run_random as run_random
    from baselines.training.stages import Stage as Stage
    from baselines.training.train import train as train

_HOMES = {
    "train": "baselines.training.train",
    "run_random": "baselines.training.random_play",
    "Training": "baselines.training.curves",
    "Team": "baselines.policies.team",
    "MixedTeam": "baselines.policies.mixed",
    "Wolves": "baselines.policies.wolves",
    "Network": "baselines.policies.network",
    "evaluate": "baselines.policies.team",
    "score": "baselines.benchmark.scoring",
    "Learner": "baselines.training.learner",
    "Experience": "baselines.training.experience",
    "Stage": "baselines.training.stages",
    "PPO": "baselines.gradient.ppo",
}

if not TYPE_CHECKING:  # or else a type checker would accept any name at all
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
