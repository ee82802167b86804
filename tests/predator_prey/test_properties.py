"""Any settings, layouts and actions within the limits keep the rules' invariants."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from predator_prey_env.config import PREY_STRATEGIES, REWARD_MODES
from rover_envs import make_batch

CHANCES = st.sampled_from([0, 0.37, 1])
SCALES = st.sampled_from([0, 0.5, 2.5, 1e6])


@st.composite
def worlds(draw):
    size = draw(st.sampled_from([3, 4, 7, 12, 40]))
    n_prey = draw(st.integers(1, min((size - 2) ** 2, 70)))
    n_predators = draw(st.integers(1, min(size**2 - n_prey, 70)))
    choices = {
        "max_cycles": st.integers(1, 8),
        "prey_strategy": st.sampled_from(PREY_STRATEGIES),
        "prey_move_probability": CHANCES,
        "skip_probability": CHANCES | arrays(float, n_predators, elements=CHANCES),
        "capabilities": st.none() | arrays(float, (n_predators, 4), elements=CHANCES),
        "perception_range": st.sampled_from([1, 2, 1000]),
        "ttl": st.sampled_from([1, 2, 2000]),
        "lossless": st.booleans(),
        "intention_filter": st.booleans(),
        "message_delay": st.sampled_from([0, 1, 3, 50]),
        "loss_probability": CHANCES,
        "message_size": st.integers(0, 3),
        "belief_lifetime": st.sampled_from([1, 3, 10**6]),
        "observation": st.sampled_from(["features", "binary"]),
        "observed_prey": st.none() | st.integers(1, n_prey),
        "observed_predators": st.sampled_from([0, 3, 80]),
        "reward_mode": st.sampled_from(REWARD_MODES),
        "comm_range": SCALES | arrays(float, n_predators, elements=SCALES),
    } | dict.fromkeys(("collision_penalty", "shaping_reward"), SCALES)
    chosen = draw(st.fixed_dictionaries(choices))
    chosen |= {"grid_size": size, "n_predators": n_predators, "n_prey": n_prey}

    inner = [(x, y) for x in range(1, min(size - 1, 11)) for y in range(1, min(size - 1, 11))]
    huddle = st.permutations(inner).map(lambda cells: cells[:n_prey])
    layout = draw(st.fixed_dictionaries({}, optional={"prey_positions": huddle}))
    shape = (chosen["max_cycles"], 2, n_predators)
    actions = draw(arrays(int, shape, elements=st.integers(0, 4)))
    if chosen["message_size"]:
        symbols = draw(arrays(int, shape, elements=st.integers(0, chosen["message_size"] - 1)))
        actions = np.stack([actions, symbols], axis=-1)
    return chosen, layout, actions


@pytest.mark.thorough
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(worlds())
def test_nothing_crashes_leaves_its_space_or_shares_a_cell(world):
    chosen, layout, actions = world
    batch, size = make_batch("predator_prey_v0", 2, **chosen), chosen["grid_size"]
    seen = [batch.reset(seed=0, options={"layout": layout})[0]]
    for action in actions:
        if not batch.n_running:
            break
        before, step = batch.positions(), batch.step(action)
        seen.append(step.observations)
        for array in (step.rewards, *batch.metrics().values(), batch.beliefs().confidence):
            assert np.isfinite(array).all()
        assert all(each in batch.state_space for each in batch.state())
        for old, new, score in zip(before, batch.positions(), step.info["team_score"], strict=True):
            free = new[:, 0] >= 0
            assert (~free).sum() == score
            assert len(np.unique(new[free], axis=0)) == free.sum()
            gaps = abs(new - old)[free]
            assert np.minimum(gaps, size - gaps).sum(axis=1).max() <= 1
    space = batch.observation_space
    assert ((space.low <= seen) & (seen <= space.high)).all()
