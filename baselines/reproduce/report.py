"""Runs an experiment and writes its table, its figure and the record of what made them."""

import json
from pathlib import Path

from baselines.benchmark.protocol import Benchmark
from baselines.benchmark.table import Table
from baselines.experiments.figures import Experiment, Report
from baselines.experiments.parallel import run_seeds
from baselines.experiments.provenance import versions
from baselines.experiments.shipping import Loaded
from baselines.storage import Json, plain_data, replacing
from rover_envs import make_config

FORMAT_VERSION = 1


def record_of(experiment: Experiment | Benchmark, runs: int, seed: int) -> dict[str, Json]:
    """What decides the results of `runs` runs of the experiment from `seed`, as JSON data."""
    cells = experiment.cells()
    env_ids = dict.fromkeys(cell["env_id"] for cell in cells if "env_id" in cell)
    record = {
        "format_version": FORMAT_VERSION,
        "runs": runs,
        "seed": seed,
        "run_seeds": run_seeds(seed, runs),
        "versions": versions(),
        "cells": cells,
        "defaults": {env_id: vars(make_config(env_id, {})) for env_id in env_ids},
    }
    return plain_data("record", record, lambda _, code: Loaded(code).reach.digest)


def refuse_to_overwrite(out: Path, name: str, record: dict[str, Json]) -> None:
    """Raise if `out` holds a finished report of this name that was made some other way."""
    if not any((out / f"{name}.{ending}").exists() for ending in ("csv", "png")):
        return
    try:
        earlier = dict(json.loads((out / f"{name}.json").read_bytes()))
        changed = ", ".join(key for key in record if earlier.get(key) != record[key])
        cause = changed and f"was made with other {changed}"
    except (OSError, TypeError, ValueError):
        cause = f"has no readable {name}.json to say how it was made"
    if cause:
        raise FileExistsError(
            f"{out / name}.csv {cause}. Choose another --out, or pass --overwrite."
        )


def write_report(
    out: Path,
    name: str,
    experiment: Experiment | Benchmark,
    record: dict[str, Json],
    ray_address: str | None,
    n_workers: int | None = None,
) -> Report | Table:
    """Run the sweep that `record` describes, and write NAME.json, .csv and .png in `out`."""
    runs, seed = record["runs"], record["seed"]
    report = experiment.run(
        out / "runs", runs=runs, seed=seed, n_workers=n_workers, ray_address=ray_address
    )
    # In this order, a table or figure never stands beside a record of other settings.
    for ending in ("csv", "png"):
        (out / f"{name}.{ending}").unlink(missing_ok=True)
    with replacing(out / f"{name}.json") as file:
        file.write(json.dumps(record, indent=1).encode())
    with replacing(out / f"{name}.csv") as file:
        file.write(report.to_csv().encode())
    with replacing(out / f"{name}.png") as file:
        report.figure.savefig(file, format="png")
    return report
