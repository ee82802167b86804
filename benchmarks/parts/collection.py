"""BenchMARL's collection, beside that on VMAS's `discovery`."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.cases import CLASSIC
from benchmarks.figures import Figure, against_peer
from benchmarks.goals import Goal
from benchmarks.timing import in_turns, one_core, seconds_of

N_WORLDS, N_STEPS = 100, 200


def _collector(task: Any, folder: str) -> Callable[[], float]:
    """Times MAPPO's collector, with BenchMARL's default networks, per world and step."""
    from benchmarl.algorithms import MappoConfig
    from benchmarl.experiment import Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    config, frames = ExperimentConfig.get_from_yaml(), N_WORLDS * N_STEPS
    config.on_policy_n_envs_per_worker = N_WORLDS
    config.on_policy_collected_frames_per_batch = config.evaluation_interval = frames
    config.loggers, config.save_folder = [], folder
    experiment = Experiment(task, MappoConfig.get_from_yaml(), MlpConfig.get_from_yaml(), 0, config)
    collect = partial(next, iter(experiment.collector))
    collect()  # warms up
    return lambda: seconds_of(collect) / frames


def figures(libraries: str) -> Iterator[Figure]:
    sys.path.insert(0, libraries)  # BenchMARL takes an older TorchRL than the other parts use
    from benchmarl.environments import VmasTask

    from rover_envs.api.benchmarl import BenchMARLTask

    for n_agents in (5, 12):  # the defaults of discovery, and of the classic task
        peer = VmasTask.DISCOVERY.get_from_yaml()
        peer.config["n_agents"] = n_agents
        tasks = BenchMARLTask(CLASSIC, n_rovers=n_agents), peer
        with one_core(), tempfile.TemporaryDirectory() as folder:
            own, other = (_collector(task, folder) for task in tasks)
            seconds, ratio = in_turns(own, other, n_turns=3)
        work, case = f"BenchMARL collection of {N_WORLDS} worlds", f"{n_agents} agents"
        yield from against_peer(work, case, seconds, seconds / ratio, "VMAS", Goal.BENCHMARL)
