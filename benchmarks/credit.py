"""Rewards of your own, and coalitions, in plain steps: python -m benchmarks.credit"""

from functools import partial
from typing import Any

import numpy as np

from baselines.neuroevolution import train
from benchmarks.scenarios import N_WORLDS, SCALES
from benchmarks.stepping import actions_of, against, print_against, random_actions
from benchmarks.timing import one_core, print_header, print_row, seconds_per_call
from rover_envs import credit, make_batch

N_COALITIONS = 1000


def reward_rows(label: str, env_id: str, actions: Any) -> None:
    plain = make_batch(env_id, N_WORLDS)
    radius = plain.config.influence_radius
    rewards: dict[str, tuple[Any, float | None]] = {
        "Batched that returns D": (
            credit.Batched(lambda scene, objectives: objectives.difference),
            2 if "classic" in env_id else 1.3,
        ),
        "standing still": (credit.Difference(lambda scene: {"positions": scene.rover_starts}), 4),
        "removing the rovers nearby": (
            credit.Difference(
                lambda scene: {"absent": credit.nearby(scene.rover_positions, radius)}
            ),
            8,
        ),
        "indirect": ("indirect", 8),
        "indirect_trajectory": ("indirect_trajectory", None),
    }
    for name, (mode, target) in rewards.items():
        batch = make_batch(env_id, N_WORLDS, reward_mode=mode)
        print_against(f"{label}, {name}", batch, plain, target, actions)


def coalition_rows(label: str, env_id: str, actions: Any) -> None:
    plain, recorded = make_batch(env_id, N_WORLDS), make_batch(env_id, record_trajectories=True)
    step = against(plain, plain, actions)[0]
    recorded.reset(seed=0)
    for each in random_actions(recorded) if actions is None else actions:
        recorded.step(each[:1])
    episode = recorded.episode()
    members = np.random.default_rng(0).random((N_COALITIONS, len(plain.agents))) < 0.5
    seconds = seconds_per_call(partial(credit.coalitions, episode, members)) / N_COALITIONS
    target = None if "classic" in env_id else 4
    print_row(
        f"{label}, each of 1000 coalitions", seconds, seconds / step, "plain steps", at_most=target
    )
    seconds = seconds_per_call(partial(credit.shapley, episode))
    print_row(f"{label}, shapley", seconds, seconds / step, "plain steps")


def main() -> None:
    for scale, env_id in SCALES.items():
        team = train(env_id, [0], 3000, learner="es").teams[0]
        trained = actions_of(team, make_batch(env_id, N_WORLDS, **team.settings))
        for policy, actions in (("random", None), ("trained", trained)):
            reward_rows(f"{scale} {policy}", env_id, actions)
            coalition_rows(f"{scale} {policy}", env_id, actions)


if __name__ == "__main__":
    print_header()
    with one_core():
        main()
