"""What mypy makes of a user's script."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rover_envs import list_envs

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SCRIPT = """
from typing import assert_type

import numpy as np

import rover_envs
from rover_envs import (
    BatchAECEnv, BatchParallelEnv, BatchVectorEnv, Beliefs, Episode, Objectives, PredatorPreyBatch,
    PredatorPreyConfig, RoverBatch, RoverConfig, Scene, Step, learning_settings, list_envs,
    make_aec_env, make_batch, make_config, make_env, make_vec, register,
)

env = make_env("rover_classic_v0", n_rovers=3, render_mode="rgb_array", frame="world")
assert_type(env, BatchParallelEnv[RoverConfig])
assert_type(env.config.max_cycles, int)
assert_type(env.objectives(), Objectives)
assert_type(env.scene(), Scene)
assert_type(env.episode(), Episode)
assert_type(env.reset(seed=0)[0], dict[str, np.ndarray])
assert_type(make_aec_env("rover_classic_v0"), BatchAECEnv[RoverConfig])

batch = make_batch("rover_required_v0", 8, n_threads=2, reuse_buffers=True, n_pois=4)
assert_type(batch, RoverBatch)
assert_type(batch.config, RoverConfig)
assert_type(batch.step(np.zeros(3)), Step)
assert_type(batch.objectives(), Objectives)

vec = make_vec("rover_encouraged_v0", n_worlds=8, autoreset_mode="SameStep", team_size=3)
assert_type(vec, BatchVectorEnv[RoverConfig])
assert_type(vec.scene(), Scene)

hunt = make_env("predator_prey_v0", n_prey=3)
assert_type(hunt.config, PredatorPreyConfig)
assert_type(make_batch("predator_prey_v0", 2), PredatorPreyBatch)
assert_type(make_batch("predator_prey_v0").beliefs(), Beliefs)
assert_type(make_vec("predator_prey_v0", 2).config, PredatorPreyConfig)

for name in list_envs():
    make_vec(name, 2, **learning_settings(name)).reset()
    assert_type(make_batch(name, n_prey=2), PredatorPreyBatch)
register("my_own_v0", "rover_classic_v0", scoring="first")
assert_type(make_config("predator_prey_v0", {}), PredatorPreyConfig)
assert_type(make_env("my_own_v0", n_rovers=3).scene(), Scene)

make_env("rover_classic_v0", n_rovres=3)  # wrong
make_batch("rover_classic_v0", 2, n_rovres=3)  # wrong
make_vec("my_own_v0", 2, n_rovres=3)  # wrong
make_env("predator_prey_v0", n_pray=3)  # wrong
make_env("rover_classic_v0", n_rovers="3")  # wrong
register("my_own_v0", "rover_classic_v0", n_rovres=3)  # wrong
make_env("rover_classic_v0", frame="wrold")  # wrong
make_batch("predator_prey_v0", prey_strategy="gready")  # wrong
make_env("rover_classic_v0", render_mode="rgb")  # wrong
make_vec("rover_classic_v0", autoreset_mode="same_step")  # wrong
rover_envs.rover_classic_v0.parallel_env(n_rovres=3)  # wrong
make_env("rover_classic_v0", dynamics=lambda world: world.poi_valeus)  # wrong
make_env("rover_classic_v0", reward_mode=lambda episode: episode.poi_piad)  # wrong
make_env("rover_classic_v0", n_pois=3, features={"x": lambda scene: scene.prey_captured})  # wrong
make_env("predator_prey_v0", n_prey=3, dynamics=lambda world: world.rover_active)  # wrong
make_env("predator_prey_v0", variables={"x": ("agent", 1)}, dynamics=lambda world: world.random)
make_env("rover_classic_v0", features={"x": lambda scene: scene.variables["x"] / 2})
rover_envs.make_evn("rover_classic_v0")  # wrong
env.config.n_prey  # wrong
make_vec("predator_prey_v0").scene().rover_positions  # wrong
make_env("rover_classic_v0", reward_mode="diference")  # wrong
"""


def test_mypy_knows_each_result_and_flags_each_mistake(tmp_path):
    pytest.importorskip("mypy")
    modules = [f"rover_envs.{each}.parallel_env(max_cycles=3).config" for each in list_envs()]
    lines = [*SCRIPT.splitlines(), *modules]
    (tmp_path / "user.py").write_text("\n".join(lines))
    run = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "user.py"],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    flagged = {lines[int(n) - 1] for n in re.findall(r"^user.py:(\d+): error", run.stdout, re.M)}
    assert flagged == {line for line in lines if line.endswith("# wrong")}, run.stdout
