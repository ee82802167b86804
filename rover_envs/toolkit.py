"""For writing learners as fast and as careful as the simulators. `baselines` is built on it."""

from rover_envs.api.display import Display
from rover_envs.api.learning import LEARNING_SETTINGS, batch_for
from rover_envs.api.registry import registrations
from rover_envs.core.config import Config
from rover_envs.core.fingerprint import OWN_PACKAGES, Reach, fingerprint, is_users_own
from rover_envs.core.jit import Kernel, jit
from rover_envs.core.legends import fitted_legend
from rover_envs.core.memory import aligned_zeros, allocate, require_room
from rover_envs.core.packed import pack
from rover_envs.core.policies import (
    act_of,
    agent_numbers,
    agree,
    conflicts,
    for_another_play,
    is_policy,
    with_any_interface,
)
from rover_envs.core.rng import random_index, random_word, seed_streams, uniform
from rover_envs.core.roster import is_open
from rover_envs.core.simd import lanes
from rover_envs.core.validation import (
    CheckedFields,
    as_array,
    bounded_array,
    flag,
    known_keys,
    numeric_array,
    one_of,
    optional,
    real,
    real_number,
    whole,
    whole_number,
)

__all__ = [
    "LEARNING_SETTINGS",
    "OWN_PACKAGES",
    "CheckedFields",
    "Config",
    "Display",
    "Kernel",
    "Reach",
    "act_of",
    "agent_numbers",
    "agree",
    "aligned_zeros",
    "allocate",
    "as_array",
    "batch_for",
    "bounded_array",
    "conflicts",
    "fingerprint",
    "fitted_legend",
    "flag",
    "for_another_play",
    "is_open",
    "is_policy",
    "is_users_own",
    "jit",
    "known_keys",
    "lanes",
    "numeric_array",
    "one_of",
    "optional",
    "pack",
    "random_index",
    "random_word",
    "real",
    "real_number",
    "registrations",
    "require_room",
    "seed_streams",
    "uniform",
    "whole",
    "whole_number",
    "with_any_interface",
]
