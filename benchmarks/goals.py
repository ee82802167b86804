"""What the package aims for. README.md explains the units."""

from enum import Enum


class Goal(Enum):
    """The work, and the bound on every figure that is measured for it."""

    STEP = "batch step at 40/50", "≤", 2
    PAIRS = "the same per 3600 pairs, from 20/20 to 1000/1000", "≤", 3
    JAX = "batch step at 40/50, against JAX", "≥", 15
    JAX_SMALL = "classic from 4/4 to 12/10, against JAX", "≥", 10
    THREADS = "two threads", "≥", 1.8
    MPE = "`ParallelEnv.step`, 40 rovers", "≥", 600
    HUNT = "predator/prey batch step", "≥", 2000
    HUNT_ENV = "predator/prey `ParallelEnv.step`", "≥", 100
    VECTOR = "`make_vec`, every id", "≥", 20
    TORCHRL = "TorchRL rollout, rovers", "≥", 400
    TORCHRL_HUNT = "TorchRL rollout, predator/prey", "≥", 230
    BENCHMARL = "BenchMARL collection", "≥", 8
    FEATURE = "types, timed, moving or vanishing POIs, scoring, sensors, discrete actions", "≤", 1.5
    AFTER_OR_NOISE = "`after`, or noise", "≤", 2.5
    SIGNALS = "headings, signals or symbols", "≤", 2
    CALLBACK_SMALL = "`dynamics` or `credit.Batched` at 12/10", "≤", 2
    CALLBACK_LARGE = "`dynamics` or `credit.Batched` at 40/50", "≤", 1.3
    OWN_TASK = "obstacles, a battery and sensors for both, in a user's `numba.njit`", "≤", 2.5
    OPEN_TEAM = "agents that come and go", "≤", 1.3
    DPP = "D++", "≤", 2
    OWN_RULE = "a team rule of your own", "≤", 1.5
    STANDING_STILL = "`credit.Difference`, standing still", "≤", 4
    NEARBY = "`credit.Difference`, removing the rovers nearby", "≤", 8
    COALITION = "each of 1000 coalitions at 40/50", "≤", 4
    RESET = "reset with a seed or a layout per world", "≤", 0.25
    SNAPSHOT = "`snapshot` or `restore`, every id", "≤", 1.5
    EXTRA = "the extras `active`, `action_mask` or `heard`", "≤", 1.3
    ENTITIES = "the extra `entities`, on classic and predator/prey", "≤", 2
    ENTITIES_LARGE = "the extra `entities` at 40/50", "≤", 3
    PURE_JAX = "a step of `JaxEnv` under `scan` and `vmap`", "≤", 6
    LEARNING = "an episode of the paper's learner at 40/50", "≤", 160
    FIRST_USE = "first use of an id, with no cache", "≤", 5
    LATER_USE = "later use of an id", "≤", 1
    LATER_RULE = "a rule of your own, in a second process", "≤", 1
    GROWTH = "growth of the resident set over a million steps", "≤", 0
    OPENMAS = "OpenMAS training, against an earlier checkout", "≥", 2
    KEEP = "other work, against an earlier checkout", "≤", 1.05

    def __init__(self, work: str, relation: str, bound: float) -> None:
        self.work, self.relation, self.bound = work, relation, bound

    def is_met_by(self, value: float) -> bool:
        return value <= self.bound if self.relation == "≤" else value >= self.bound
