"""Measure a trainer's learning curves, and write their data and picture for its docs page.

python -m benchmarks.learning_curves cleanrl
"""

import json
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
import tyro

from baselines.experiments.plots import colour_of, new_figure, plot_bands
from baselines.experiments.statistics import estimate
from rover_envs import evaluate
from tests.snippets import DOCS, run_page

ROVERS, CLASSIC, PURSUIT = "rover_required_v0", "rover_classic_v0", "predator_prey_v0"
SEEDS = (1, 2, 3)


def experiments(trainer: str, log_dir: Path) -> Iterator[tuple[str, str, Any]]:
    """The id, the curve's name, and a function from a seed to the results of a run."""
    if trainer == "cleanrl":
        from examples import cleanrl_ppo

        for env_id, steps in {ROVERS: 10_000_000, PURSUIT: 2_400_000}.items():
            run = partial(_run_example, cleanrl_ppo, env_id, log_dir, total_timesteps=steps)
            for mode in ("difference", "local", "system"):
                yield env_id, mode, partial(run, reward_mode=mode)
            if env_id == ROVERS:
                mappo = partial(run, reward_mode="system", centralised_critic=True)
                yield env_id, "system, centralised critic", mappo
    elif trainer == "benchmarl":
        from examples import benchmarl_train

        run = partial(_run_example, benchmarl_train, CLASSIC, log_dir)
        yield CLASSIC, "MAPPO, system", partial(run, algorithm="mappo")
        yield CLASSIC, "QMIX, system", partial(run, algorithm="qmix")
        for mode in ("difference", "system"):
            yield CLASSIC, f"IQL, {mode}", partial(run, algorithm="iql", reward_mode=mode)
    elif trainer == "rllib":
        from examples import rllib_ppo

        yield ROVERS, "difference", partial(_run_example, rllib_ppo, ROVERS, log_dir)
    else:
        train = run_page(DOCS / f"{trainer}.md")["train"]
        yield ROVERS, "difference", lambda seed: {"curve": train(ROVERS, 20, seed)}


def _run_example(example: Any, env_id: str, log_dir: Path, seed: int, **more: Any) -> Any:
    return example.main(example.Args(env_id=env_id, log_dir=log_dir, seed=seed, **more))


def measure(trainer: str) -> dict[str, dict[str, list]]:
    torch.set_num_threads(1)
    runs: dict[str, dict[str, list]] = {}
    with tempfile.TemporaryDirectory() as log_dir:
        for env_id, name, run in experiments(trainer, Path(log_dir)):
            for seed in SEEDS:
                start, cpu_start = time.perf_counter(), time.process_time()
                results = run(seed) | {"seed": seed, "seconds": time.perf_counter() - start}
                results["cpu_seconds"] = time.process_time() - cpu_start  # without Ray's workers
                runs.setdefault(env_id, {}).setdefault(name, []).append(results)
    return runs


def plot(runs: dict[str, dict[str, list]], path: Path) -> None:
    figure, panels = new_figure(len(runs))
    for panel, (env_id, by_name) in zip(panels, runs.items(), strict=True):
        curves = {name: np.array([run["curve"] for run in each]) for name, each in by_name.items()}
        millions = next(iter(curves.values()))[0, :, 0] / 1e6
        random = 100 * evaluate(env_id, None)["team_score_share"].mean()
        scores = {name: estimate(100 * each[..., 1]) for name, each in curves.items()}
        panel.axhline(random, color=colour_of("random", 0), linestyle="--", label="random")
        plot_bands(panel, millions, scores)
        panel.legend().remove()  # it would lie over the curves
        score = "prey captured" if env_id == PURSUIT else "available value"
        panel.set(title=env_id, xlabel="million agent-steps", ylabel=f"% of {score}")
        panel.set_ylim(-2, 102)
        for name, (mean, sem) in scores.items():
            print(f"{env_id}, {name}: ends at {mean[-1]:.1f} ± {sem[-1]:.1f}; random {random:.1f}")
    handles, names = panels[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=3 * len(panels), frameon=False)
    figure.savefig(path)


def main(
    trainer: Literal["benchmarl", "cleanrl", "rllib", "sb3", "torchrl"], /, replot: bool = False
) -> None:
    """`replot` draws the stored data again, and trains nothing."""
    data = DOCS / "curves" / f"{trainer}.json"
    if not replot:
        data.write_text(json.dumps(measure(trainer)) + "\n")
    plot(json.loads(data.read_text()), DOCS / "images" / f"{trainer}_curves.png")


if __name__ == "__main__":
    tyro.cli(main)
