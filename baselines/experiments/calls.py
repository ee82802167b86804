"""One call of a sweep's function: in a worker that notes what it reads, or in this process."""

import pickle
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from baselines.experiments.cells import Cell, Function, checked_cell, name_of
from baselines.experiments.inputs import Reads
from baselines.experiments.provenance import versions
from baselines.experiments.run_files import Arrays
from baselines.experiments.shipping import Shipment, pickled
from baselines.experiments.watching import Watch
from baselines.neuroevolution import PRESETS
from baselines.storage import Json
from rover_envs import register


class Code(NamedTuple):
    """What workers must have exactly as it is here."""

    function: Function
    cells: dict[str, Cell]  # by digest, those that hold or name code
    ids: dict[str, tuple[str, dict[str, Json]]]  # the user's own, each with its base and settings


class Job(NamedTuple):
    """Some runs of one cell."""

    digest: str
    cell: Cell  # with labels in place of its code
    files: list[str]  # those that the cell or the code names
    seeds: list[int]


@dataclass(frozen=True)
class Orders:
    """What all workers of one sweep are told."""

    code: Shipment[Code]
    presets: bytes
    ids: Mapping[str, str]  # a digest of each
    token: str
    arguments: list[str]
    versions: dict[str, str]

    def carry_out(self, job: Job) -> tuple[Arrays, Reads]:
        """Make the job's runs in this worker, and tell what they may depend on."""
        if not _worker:
            _worker.append(self._prepare())
        watch, code = _worker[0]
        with watch.on(job.files):
            # A copy, so that an object with state starts each call as the caller has it.
            cell = pickle.loads(pickled(code.cells.get(job.digest, job.cell)))
            return call(code.function, cell, job.seeds), watch.reads()

    def _prepare(self) -> tuple[Watch, Code]:
        if versions() != self.versions:
            raise RuntimeError(
                f"a worker has {versions()}, but the sweep has {self.versions}. "
                "If rover-envs or a library was changed after its import, restart Python."
            )
        sys.argv = self.arguments
        watch = Watch(self.ids, self.token)
        with watch.on(()):
            PRESETS.clear()
            PRESETS.update(pickle.loads(self.presets))
            code = self.code.open()
            for env_id, (base, settings) in code.ids.items():
                register(env_id, base, **settings)
        return watch, code


_worker: list[tuple[Watch, Code]] = []


def call(function: Function, cell: Cell, seeds: Sequence[int]) -> Arrays:
    """What the function gives, checked."""
    results = function(checked_cell(cell), list(seeds))
    if not isinstance(results, Mapping) or not all(isinstance(name, str) for name in results):
        raise TypeError(f"{name_of(function)} must give a dict of arrays by name, not {results!r}")
    arrays = {name: np.asarray(values) for name, values in results.items()}
    for name, array in arrays.items():
        if array.shape[:1] != (len(seeds),) or array.dtype.kind not in "biuf":
            raise ValueError(f"{name_of(function)} must give numbers, a row per seed, as {name!r}")
    return arrays
