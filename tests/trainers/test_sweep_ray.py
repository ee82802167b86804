import subprocess
import sys

import pytest
import ray
from ray.cluster_utils import Cluster

from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.sweep import grid, sweep
from baselines.neuroevolution import train
from rover_envs import credit, register
from rover_envs.api import registry

pytestmark = pytest.mark.trainers


@pytest.fixture(scope="module")
def address(loopback_only):
    """Two nodes of one core each."""
    node = {"num_cpus": 1, "object_store_memory": 200_000_000, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    cluster.add_node(**node)
    yield cluster.address
    cluster.shutdown()


def node_of_each_run(cell, seeds):
    import time

    time.sleep(1)  # or the first node might finish everything before the second starts
    return {"node": [int(ray.get_runtime_context().get_node_id()[:8], 16)] * len(seeds)}


def test_both_nodes_work(address, tmp_path):
    (result,) = sweep(
        node_of_each_run, grid(), runs=12, store=tmp_path, ray_address=address, batch_size=1
    )
    assert len(set(result.arrays["node"])) == 2
    assert not ray.is_initialized()


def test_a_registered_id_and_its_reward_reach_the_nodes(address, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_REGISTRY", dict(registry._REGISTRY))
    monkeypatch.setattr(registry, "_LISTENERS", [])
    reward = credit.Batched(lambda scene, objectives: objectives.local)
    register("mine_v0", "rover_classic_v0", reward_mode=reward)
    cells = [{"env_id": "mine_v0", "episodes": 15}]
    (result,) = sweep(rover_runs, cells, runs=2, store=tmp_path, ray_address=address)
    expected = train("rover_classic_v0", result.seeds, 15, reward_mode="local").shares
    assert result.arrays["shares"].tolist() == expected.tolist()
    stored = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
    sweep(rover_runs, cells, runs=2, store=tmp_path, ray_address=address)
    assert stored == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}


@pytest.mark.parametrize("flags", ["rover-fig9", "benchmark --panel 4 --episodes 80"])
def test_a_cluster_gives_the_same_table(address, tmp_path, flags):
    command = [sys.executable, "-m", "baselines.reproduce", *flags.split(), "--runs", "2", "--out"]
    subprocess.run([*command, tmp_path / "here"], check=True)
    subprocess.run([*command, tmp_path / "there", "--ray", address], check=True)
    here, there = (next((tmp_path / name).glob("*.csv")) for name in ("here", "there"))
    assert there.read_bytes() == here.read_bytes()
