"""What JAX calls on the host. No world outlasts a call, so calls may come in any order."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from typing import Any, TypeAlias

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from rover_envs.core.batch import Batch, Info, Step
from rover_envs.core.extras import choice_counts

# Takes a batch, a snapshot that it may overwrite, and further arrays. Returns a tree of arrays.
# All arrays have a row per world.
Job: TypeAlias = Callable[..., object]


def reset(batch: Batch, snapshot: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    batch.restore(snapshot)  # or the unused rows of a recording would tell of earlier calls
    observations, _ = batch.reset(seed=seeds.view(np.uint64)[:, 0])
    batch._snapshot_into(snapshot)
    return observations


def step(
    batch: Batch,
    snapshot: np.ndarray,
    done: np.ndarray,
    luck: np.ndarray,
    actions: np.ndarray,
    autoreset: bool,
) -> Step:
    # New luck would change the noisy readings of a world that is to stay as it is.
    batch._resume(snapshot, luck.view(np.uint64), ~done | autoreset)
    result = batch.step(actions)
    if autoreset and batch.n_running < batch.n_worlds:
        observations, _ = batch.reset(worlds=result.terminated[:, 0] | result.truncated[:, 0])
        result = result._replace(observations=observations, info=result.info | batch.extras())
    batch._snapshot_into(snapshot)
    return result


def observe(batch: Batch, snapshot: np.ndarray) -> np.ndarray:
    return batch.restore(snapshot)[0]


def world_state(batch: Batch, snapshot: np.ndarray) -> np.ndarray:
    batch.restore(snapshot)
    return batch.state()


def extras(batch: Batch, snapshot: np.ndarray) -> Info:
    batch.restore(snapshot)
    return batch.extras()


def action_mask(batch: Batch, snapshot: np.ndarray) -> np.ndarray:
    batch.restore(snapshot)
    n_flags = choice_counts(batch.action_space).sum()
    mask = np.empty((batch.n_worlds, len(batch.agents), n_flags), np.bool_)
    batch._write_action_mask(mask)
    return mask


class Host:
    """Runs jobs on batches like `batch`, which serve as working space: one for each call."""

    def __init__(self, batch: Batch, n_threads: int) -> None:
        self._batch = batch
        self._n_threads = n_threads
        self._idle: dict[int, list[Batch]] = defaultdict(list)  # by their number of worlds

    def __reduce__(self) -> tuple[Any, ...]:
        return Host, (self._batch, self._n_threads)

    def call(self, job: Job, example: object, snapshot: jax.Array, *arguments: jax.Array) -> Any:
        """One world's snapshot after `job`, and its results.

        `example` is shaped like the job's results on a batch of one world. Under any nest of
        `vmap`, the job runs once for all worlds.
        """
        # JAX narrows the types to 32 bits, unless it is set to work in 64.
        results = jax.eval_shape(partial(jax.tree.map, itemgetter(0)), example)
        shapes = jax.ShapeDtypeStruct(snapshot.shape, snapshot.dtype), results
        # Copies of the snapshots would take as long as the rest, so the CPU works in JAX's memory.
        in_place = buffer_callback(
            lambda context, out, _, *given: self._fill(job, out, given),
            shapes,
            vmap_method="broadcast_all",
            input_output_aliases={0: 0},
        )
        on_copies = partial(self._on_copies, job, shapes)
        copied = partial(jax.pure_callback, on_copies, shapes, vmap_method="broadcast_all")
        return jax.lax.platform_dependent(snapshot, *arguments, cpu=in_place, default=copied)

    def example(self, job: Job, snapshot: np.ndarray) -> object:
        """The results of a job that only reads, for the one world in `snapshot`."""
        with self._borrowed(1) as batch:
            return job(batch, snapshot)

    def _on_copies(self, job: Job, shapes: Any, snapshot: jax.Array, *arguments: jax.Array) -> Any:
        mapped = snapshot.shape[:-1]
        out = jax.tree.map(lambda each: np.empty(mapped + each.shape, each.dtype), shapes)
        out[0][...] = snapshot
        self._fill(job, out, arguments)
        return out

    def _fill(self, job: Job, out: Any, arguments: tuple[Any, ...]) -> None:
        """`out` holds the snapshots, and room for the results. All arrays lead with mapped axes."""
        snapshot, results = out
        mapped = snapshot.shape[:-1]
        n_worlds = math.prod(mapped)

        def by_world(buffer: Any) -> np.ndarray:
            return np.asarray(buffer).reshape(n_worlds, *buffer.shape[len(mapped) :])

        with self._borrowed(n_worlds) as batch:
            made = job(batch, by_world(snapshot), *map(by_world, arguments))
        for room, array in zip(jax.tree.leaves(results), jax.tree.leaves(made), strict=True):
            by_world(room)[...] = array

    @contextmanager
    def _borrowed(self, n_worlds: int) -> Iterator[Batch]:
        """No other thread has it meanwhile. After an exception, it is dropped."""
        idle = self._idle[n_worlds]
        try:
            batch = idle.pop()
        except IndexError:
            batch = self._batch._resized(n_worlds, self._n_threads)
        yield batch
        idle.append(batch)
