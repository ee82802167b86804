"""Each scenario feature and reward, in plain steps: python -m benchmarks.scenarios

A plain step is a batch step of the paper's or the classic task, with as many rovers and POIs and
built-in difference rewards.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.stepping import against, print_against
from benchmarks.timing import one_core, print_header, print_row, seconds_per_call
from rover_envs import make_batch, make_config

N_WORLDS = 256
SCALES = {"12/10": "rover_classic_v0", "40/50": "rover_required_v0"}


def features(env_id: str) -> Iterator[tuple[str, float, dict[str, Any]]]:
    """A name, the target, and the settings."""
    config = make_config(env_id, {})
    n, m, steps, speed = config.n_rovers, config.n_pois, config.max_cycles, config.max_speed
    rovers = {"a": {"count": n // 2}, "b": {"count": n - n // 2}}

    def pois(**second: Any) -> dict[str, Any]:
        return {"pois": {"p": {"count": m // 2}, "q": {"count": m - m // 2, **second}}}

    yield "two types of each", 1.5, {"rovers": rovers, **pois(team_rule="flat")}
    yield "teams by type", 1.5, {"rovers": rovers, "team_size": {"a": 1, "b": 1}}
    hidden = {**rovers, "a": {"count": n // 2, "senses": ["a", "b"]}}
    yield "hidden POIs", 1.5, {"rovers": hidden, "observed_by": ["a"]}
    yield "timed POIs", 1.5, pois(open_steps=(steps // 2, steps))
    yield "moving POIs", 1.5, {"poi_speed": speed / 4}
    for what in ("vanish", "flag"):
        yield f"when_observed={what}", 1.5, {"when_observed": what}
    for scoring in ("first", "last", "sum"):
        yield f"scoring={scoring}", 1.5, {"scoring": scoring}
    yield "team_rule=product", 1.5, {"team_rule": "product"}
    yield "edged sectors", 1.5, {"sectors": "edged"}
    for falloff in ("inverse", "exponential"):
        yield f"sensor_falloff={falloff}", 1.5, {"sensor_falloff": falloff}
    for reduce in ("mean", "max"):
        yield f"sensor_reduce={reduce}", 1.5, {"sensor_reduce": reduce, "empty_reading": -1}
    yield "discrete actions", 1.5, {"actions": "discrete"}
    yield "vector rewards", 1.5, {"vector_rewards": True, **pois()}
    yield "announced headings", 2, {"announce_headings": True}
    yield "signal_size=4", 2, {"signal_size": 4}
    lossy = {"signal_size": 4, "comm_range": config.tables().size[0] / 4, "loss_probability": 0.2}
    yield "the same as symbols, with range and loss", 2, {**lossy, "actions": "discrete"}
    yield "after", 2.5, pois(after=["p"])
    yield "sensor and action noise", 2.5, {"sensor_noise": 0.1, "action_noise": 0.1}
    yield "dynamics that do nothing", 2 if n < 40 else 1.3, {"dynamics": lambda worlds: None}


def reset_rows() -> None:
    batch = make_batch(SCALES["12/10"], N_WORLDS)
    episode = against(batch, batch)[0] * batch.max_cycles
    scene = batch.scene()
    layout = {
        name: getattr(scene, name) for name in ("rover_positions", "poi_positions", "poi_values")
    }
    resets = {
        "a seed": partial(batch.reset, np.arange(N_WORLDS).tolist()),
        "a layout": partial(batch.reset, options={"layout": layout}),
    }
    for name, reset in resets.items():
        seconds = seconds_per_call(reset) / N_WORLDS
        print_row(
            f"12/10, reset with {name} per world",
            seconds,
            seconds / episode,
            "episodes",
            at_most=0.25,
        )


def main() -> None:
    for scale, env_id in SCALES.items():
        plain = make_batch(env_id, N_WORLDS)
        for name, target, settings in features(env_id):
            batch = make_batch(env_id, N_WORLDS, **settings)
            print_against(f"{scale}, {name}", batch, plain, target)
    reset_rows()


if __name__ == "__main__":
    print_header()
    with one_core():
        main()
