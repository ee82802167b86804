"""A size past the limit is refused before anything is spent on it."""

import os
import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from rover_envs import make_batch

PRELUDE = """
import resource, sys
from baselines.neuroevolution import Evaluator, evaluate, train
import numpy as np
from rover_envs import credit, make_batch, make_env, make_vec
ROVERS, PURSUIT = "rover_required_v0", "predator_prey_v0"
team = train("rover_heterogeneous_v0", [0], 1, n_pois=1, time_window=0).teams[0]
huddle = {"n_rovers": 2000, "n_pois": 1, "observation_radius": 999}
crowd = make_batch(ROVERS, record_trajectories=True, **huddle)
crowd.reset()
crowd.step(np.zeros((1, 2000, 2)))
credit.coalitions(crowd.episode(), np.ones((1, 2000), bool))  # compiles

pages = int(open("/proc/self/statm").read().split()[0])
cap = pages * resource.getpagesize() + 3 * 2**30  # untouched pages count too
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
before = resource.getrusage(resource.RUSAGE_SELF)
resource.setrlimit(resource.RLIMIT_CPU, (int(before.ru_utime + before.ru_stime) + 30, -1))
for call in sys.argv[1:]:
    try:
        eval(call)
        print("accepted")
    except (ValueError, MemoryError) as error:
        print(error)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before.ru_maxrss)
"""
# Each with the bytes of its largest array, by hand.
TOO_LARGE = {
    "make_batch(ROVERS, 10**6)": 10**6 * 50 * 40 * 8,
    "make_vec(ROVERS, 100, n_rovers=10_000, n_pois=10_000)": 100 * 10**8 * 8,
    "make_batch(ROVERS, 1000, n_rovers=10_000, n_pois=1, n_sectors=360)": 10**7 * 720 * 4,
    "make_env(ROVERS, n_rovers=2000, n_pois=2000, team_size=999, reward_mode='dpp')": 4e6 * 999 * 8,
    "make_env(ROVERS, n_rovers=10_000, n_pois=2000, time_window=10_000, team_size=99,"
    " reward_mode='dpp')": 2e7 * 99 * 8,
    "make_env(ROVERS, max_cycles=10**7, record_trajectories=True)": 10**7 * 40 * 20,
    "make_batch(PURSUIT, 10**5, grid_size=100, n_predators=200)": 10**5 * 200 * 202 * 8,
    "make_vec(PURSUIT, 99, message_size=2000, observed_predators=2000)": 99 * 8 * 4e6 * 4,
    "make_env(ROVERS, n_rovers=10_000, n_sectors=360, signal_size=256, memory_steps=16)": (
        10**4 * 360 * 258 * 17 * 4
    ),
    "make_vec(ROVERS, 3000, n_sectors=360, signal_size=16)": 3000 * 40 * 360 * 18 * 4 * 2,
    "make_batch(PURSUIT, 256, message_delay=10**6)": 256 * 10**6 * 2 * 16 * 4,
    "make_batch(PURSUIT, 256, max_cycles=10**7, record_trajectories=True)": 256 * 10**7 * 8 * 8,
    "credit.shapley(crowd.episode(), n_orders=10**6)": 10**6 * 2000 * 8,
    "credit.nearby(np.zeros((200, 10_000, 2)), 1)": 200 * 10**8,
    "train(ROVERS, range(100), 10**8)": 10**10 * 8,
    "train(ROVERS, range(400), options={'population': 1000})": 400 * 40 * 1000 * 200 * 4,
    "train('rover_classic_v0', range(5000), learner='es')": 5000 * 2**21,
    "train(ROVERS, range(100), hidden_size=20_000, learner='es')": 100 * 40 * 240_000 * 4 * 2,
    "Evaluator(ROVERS, hidden_size=1000).random_candidates(10**6, 0)": 10**6 * 11_000 * 8,
    "evaluate(team, range(400_000), n_pois=50)": 400_000 * 50 * 40 * 8,
}


@pytest.mark.skipif(sys.platform != "linux", reason="sets its caps in Linux's way")
def test_each_is_refused_with_its_size_under_caps_on_memory_and_time():
    command = [sys.executable, "-c", PRELUDE, *TOO_LARGE]
    environment = os.environ | {"MALLOC_ARENA_MAX": "1"}
    *errors, growth_in_kib = subprocess.check_output(
        command, env=environment, text=True
    ).splitlines()
    for (call, least), error in zip(TOO_LARGE.items(), errors, strict=True):
        stated = re.search(r"would need ([\d,.]+) GiB of memory; the limit is 8 GiB", error)
        assert stated, f"{call}: {error}"
        assert 0.99 < float(stated[1].replace(",", "")) * 2**30 / least < 4, f"{call}: {error}"
    assert int(growth_in_kib) < 300 * 1024


def test_influence_over_a_long_episode_holds_only_some_steps_pairs():
    """All of them would take 300 × 300 × 401 bytes, and the recording takes 3 MB."""
    settings = {"n_rovers": 300, "n_pois": 1, "reward_mode": "indirect_trajectory"}
    batch, still = make_batch("rover_required_v0", max_cycles=1, **settings), np.zeros((1, 300, 2))
    batch.reset(seed=0)
    batch.step(still)  # compiles
    batch.max_cycles = 400
    batch.reset(seed=0)
    for _ in range(399):
        batch.step(still)
    tracemalloc.start()
    batch.step(still)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * 2**20
