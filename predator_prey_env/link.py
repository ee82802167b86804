"""What joins a batch's arrays to its kernels. It holds addresses, so a copy makes its own."""

import numpy as np

from predator_prey_env.config import PredatorPreyConfig
from predator_prey_env.grid import is_dense
from predator_prey_env.kernels import Actions, Arrays, Simulation, advance_kernel
from predator_prey_env.messages.channel import reception_of
from predator_prey_env.observation_fields import observation_layout
from predator_prey_env.scene import BeliefReport, Beliefs, beliefs_kernel, new_belief_report
from predator_prey_env.state import NOBODY, new_params
from rover_envs.core.packed import pack
from rover_envs.core.roster import turnover_of
from rover_envs.core.threads import run_over_worlds, shares_of


class Link:
    def __init__(
        self, config: PredatorPreyConfig, arrays: Arrays, action_shape: tuple[int, ...]
    ) -> None:
        self.params = new_params(config)
        self.worlds_and_params = pack(arrays.worlds), pack(self.params)
        self.actions = arrays.actions.reshape(*arrays.actions.shape[:2], *action_shape)
        self.given_actions = pack(Actions(arrays.actions, np.array(config.action_counts)))
        self.advance = advance_kernel(config, arrays.roster.away.size > 0)
        self.live: BeliefReport | None = None  # which each reset and step brings up to date
        self.is_varied = bool(config.variations)
        self._dense = is_dense(config.n_animals)
        shared = (
            self.params,
            observation_layout(config),
            np.full(config.n_predators, config.skip_probability),
            config.capability_table.copy(),
            reception_of(config),
            turnover_of(config, config.n_predators),
            arrays.worlds,
            arrays.roster,
            arrays.store,
            arrays.streams,
            arrays.actions,
            arrays.prey_moves,
        )
        shares = shares_of(len(arrays.streams), len(arrays.threads))
        self.simulations = [
            pack(Simulation(*shared, *share, scratch))
            for share, scratch in zip(shares, arrays.threads, strict=True)
        ]

    def beliefs(self, numbers: np.ndarray) -> Beliefs:
        report = new_belief_report(numbers, self.params)
        kernel = beliefs_kernel(self._dense, False)
        run_over_worlds(kernel, len(numbers), len(self.simulations), self.simulations[0], report)
        return report.beliefs

    def live_beliefs(self) -> Beliefs:
        if self.live is None:
            self.keep_live(new_belief_report(np.arange(len(self.actions)), self.params))
        assert self.live is not None
        return self.live.beliefs

    def keep_live(self, report: BeliefReport) -> None:
        self.live = report
        self._packed_live = pack(report)
        self.update_live_beliefs(stepping=False)

    def update_live_beliefs(self, stepping: bool) -> None:
        assert self.live is not None
        if not stepping:
            self.live.steps[:] = NOBODY
        kernel = beliefs_kernel(self._dense, True)
        parts = self.simulations[0], self._packed_live
        run_over_worlds(kernel, len(self.actions), len(self.simulations), *parts)
