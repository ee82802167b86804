"""A policy that plays twice is copied with its memory, and the user's own is left as it was."""

import sys
from copy import deepcopy
from functools import partial, wraps

import numpy as np
import pytest

from rover_envs import credit
from rover_envs.toolkit import for_another_play

MEMORY = {"sum": 0.0}
COUNT = 0
GAIN = 1


def remember():
    global COUNT
    COUNT += 1
    MEMORY["sum"] += 1


def with_helper(observations):
    remember()
    return COUNT, MEMORY["sum"]


def through_module(observations):
    return THIS.with_helper(observations)


def decorated(function):
    @wraps(function)
    def wrapper(observations):
        return function(observations)

    return wrapper


def with_nonlocal():
    count = 0

    def advance():
        nonlocal count
        count += 1

    def act(observations):
        advance()
        return count

    return act


THIS = sys.modules[__name__]


@pytest.mark.parametrize(
    "policy",
    [with_helper, partial(with_helper), through_module, decorated(with_helper), with_nonlocal()],
)
def test_a_copy_acts_as_the_policy_would_have(policy):
    copy = for_another_play(policy)
    played = [policy(None) for _ in range(3)]
    assert played[0] != played[1]
    assert [copy(None) for _ in range(3)] == played


@pytest.mark.parametrize(
    "use",
    [
        lambda own: credit.measure("rover_classic_v0", own, n_worlds=2, max_cycles=2),
        lambda own: deepcopy(credit.Batched(own)),
    ],
)
def test_a_class_that_cannot_be_imported_still_follows_its_globals(use, monkeypatch):
    class Steady:
        def __call__(self, observations):
            return np.full((*observations.shape[:2], 2), GAIN)

    use(Steady())
    monkeypatch.setattr(THIS, "GAIN", 0.5)
    assert (Steady()(np.zeros((1, 1, 1))) == 0.5).all()
