"""Any settings, layouts and actions within the limits give finite results in their spaces."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from rover_envs import credit, make_batch
from tests.playing import random_actions
from tests.rovers.driving import PAPER_IDS
from tests.sampling import sampled

SCALES = st.sampled_from([1e-6, 0.3, 7.0, 100.1, 1e6])
SHARES = st.sampled_from([0, 0.37, 1])


@st.composite
def worlds(draw):
    env_id = draw(st.sampled_from(list(PAPER_IDS)))
    n_rovers, n_pois = draw(st.sampled_from([2, 3, 16, 17, 64, 65, 130])), draw(st.integers(1, 9))
    choices = {
        "max_cycles": st.integers(1, 7),
        "time_window": st.integers(0, 9),
        "reward_mode": st.sampled_from(["system", "local", "difference", "dpp"]),
        "reward_timing": st.sampled_from(["step", "episode"]),
        "visits": st.sampled_from(["all", "closest"]),
        "frame": st.sampled_from(["own", "world"]),
        "poi_value_range": st.tuples(st.just(0), SCALES),
    }
    for name in ("world_size", "max_speed", "min_sq_distance", "observation_radius"):
        choices[name] = SCALES
    for name in ("start_fraction", "poi_change_fraction", "failure_fraction"):
        choices[name] = SHARES
    for name in ("log_readings", "observe_time", "scale_rewards", "record_trajectories"):
        choices[name] = st.booleans()
    if "heterogeneous" in env_id:
        choices |= {"blue_fraction": SHARES, "beta_blue": SCALES, "observe_type": st.booleans()}
    else:
        choices["team_size"] = st.lists(st.integers(1, 5), min_size=n_pois, max_size=n_pois)
    chosen = draw(st.fixed_dictionaries(choices)) | {"n_rovers": n_rovers, "n_pois": n_pois}
    if "heterogeneous" in env_id and chosen["visits"] == "all":  # each kind of sensor is compiled
        chosen["n_sectors"] = draw(st.sampled_from([1, 4, 13]))

    chosen["max_speed"] = max(
        chosen["max_speed"], chosen["world_size"] / 10_000
    )  # or it is refused
    inside = st.floats(0, chosen["world_size"])
    parts = {
        "rover_positions": arrays(float, (n_rovers, 2), elements=inside),
        "poi_positions": arrays(float, (n_pois, 2), elements=inside),
        "poi_values": arrays(float, n_pois, elements=st.floats(0, 1e6)),
    }
    layout = draw(st.fixed_dictionaries({}, optional=parts))
    finite = st.floats(-2, 2) | st.floats(allow_nan=False, allow_infinity=False)
    actions = draw(arrays(float, (chosen["max_cycles"], 2, n_rovers, 2), elements=finite))
    return env_id, chosen, layout, actions


@pytest.mark.thorough
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(worlds())
def test_nothing_crashes_or_leaves_its_space(world):
    env_id, chosen, layout, actions = world
    batch = make_batch(env_id, 2, **chosen)
    seen, paid = [batch.reset(seed=0, options={"layout": layout})[0]], 0
    for action in actions:
        step = batch.step(action)
        seen.append(step.observations)
        paid = paid + step.rewards
    space, objectives, state = batch.observation_space, batch.objectives(), batch.state()
    for array in (seen, paid, state, *objectives, *step.info.values()):
        assert np.isfinite(array).all()
    assert ((space.low <= seen) & (seen <= space.high)).all()
    assert all(each in batch.state_space for each in state)
    paid_by_pois = batch.scene().poi_paid.sum(axis=1)
    assert_allclose(objectives.system, paid_by_pois, atol=1e-12 * objectives.available.max())


@pytest.mark.parametrize(
    "mode",
    sampled(
        ["difference", "indirect", credit.Batched(lambda _, objectives: objectives.local)],
        "difference",
    ),
)
def test_memory_stays_flat_over_a_long_episode(mode):
    batch = make_batch("rover_required_v0", max_cycles=10**6, reward_mode=mode)
    batch.reset(seed=0)
    (actions,) = random_actions(batch, 1)
    for _ in range(2500):  # until Python's lists of spare objects are full
        batch.step(actions)
    tracemalloc.start()
    for _ in range(5000):
        batch.step(actions)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (20_000 if mode == "difference" else 40_000)  # a scene, and its pairs


SCRIPT = """
from baselines.neuroevolution import train
from rover_envs import credit, list_envs
from rover_envs import credit, make_env
from tests.playing import play
for env_id in list_envs():
    small = {"n_rovers": 5, "n_pois": 3, "world_size": 30} if "rover" in env_id else {}
    env = make_env(env_id, **small)
    env.reset(seed=0)
    print(*play(env, 4))
print(*train("rover_classic_v0", [0], 2, n_rovers=3, max_cycles=2).teams[0].weights[0])
"""


@pytest.mark.thorough
def test_it_gives_the_same_with_the_compiler_switched_off():
    def numbers(disabled):
        environment = os.environ | {"NUMBA_DISABLE_JIT": disabled}
        printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment)
        return np.array(printed.split(), float)

    assert_allclose(numbers("1"), numbers("0"), rtol=1e-3, atol=1e-4)
