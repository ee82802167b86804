"""The stages of a step, each a kernel of its own, and the arrays that they share.

decode actions → move → (the user's dynamics) → visit and score → sense, hear, remember → reward
"""

from typing import Any, NamedTuple

import numpy as np

from rover_envs.core.memory import Zeros
from rover_envs.core.packed import pack
from rover_envs.core.simd.lanes import WIDTH, padded
from rover_envs.rovers import history, messages, motion, observations, sensors
from rover_envs.rovers.actions import SIGNAL
from rover_envs.rovers.scoring import rewards
from rover_envs.rovers.scoring.edits import record_edit
from rover_envs.rovers.scoring.features import features_of
from rover_envs.rovers.scoring.kernels import compile_scoring_stage, kernel_for
from rover_envs.rovers.scoring.payment import Payment
from rover_envs.rovers.scoring.state import Ledger, Params, new_ledger, new_scoring
from rover_envs.rovers.state import VALUE, Worlds, new_worlds
from rover_envs.rovers.tables import Tables


class Arrays(NamedTuple):
    """All that changes in a batch."""

    worlds: Worlds
    before: Worlds  # the latest move, if a user's function is called after it
    lasting_pois: np.ndarray
    commands: np.ndarray
    messages: np.ndarray
    shown_values: np.ndarray
    latest_observations: np.ndarray  # if rovers remember
    ledger: Ledger
    busy: np.ndarray
    risen: np.ndarray
    factors: np.ndarray  # (worlds, POIs): see `Available.factors`
    unit: np.ndarray
    paid: np.ndarray
    own_paid: np.ndarray  # of a user's objective, in the shape of the rewards


def new_arrays(
    zeros: Zeros,
    n_worlds: int,
    n_steps: int,
    tables: Tables,
    params: Params,
    payment: Payment,
    pois_move: bool,
) -> Arrays:
    config, edited = tables.config, payment.edit is not None
    n_rovers, n_pois = config.n_rovers, config.n_pois
    entries = (len(tables.pois),) * config.vector_rewards
    n_remembered = config.memory_steps and observations.observation_length(tables)
    return Arrays(
        worlds=new_worlds(zeros, n_worlds, n_rovers, n_pois),
        before=new_worlds(zeros, n_worlds if edited or config.dynamics else 0, n_rovers, n_pois),
        lasting_pois=zeros((n_worlds, VALUE + 1, n_pois), np.float32),
        commands=zeros((SIGNAL + config.signal_size, n_worlds, n_rovers), np.float32),
        messages=zeros((len(observations.message_parts(config)), n_worlds, n_rovers), np.float32),
        shown_values=zeros((sensors.n_shown_rows(tables), n_worlds, n_pois), np.float32),
        latest_observations=zeros((n_worlds, n_rovers, n_remembered), np.float32),
        ledger=new_ledger(
            zeros,
            n_worlds,
            n_steps,
            tables,
            params,
            edited,
            pois_move or config.dynamics is not None,
        ),
        busy=zeros((n_worlds,), np.bool_),
        risen=zeros((n_worlds,), np.bool_),
        factors=zeros((n_worlds, n_pois), np.float64),
        unit=zeros((n_worlds,), np.float64),
        paid=zeros((n_worlds, *(entries or [1]), padded(n_rovers)), np.float64),
        own_paid=zeros((n_worlds if payment.is_own else 0, n_rovers, *entries), np.float64),
    )


class Stages:
    """One thread's share of the worlds. Each method returns a count, which threads add up."""

    def __init__(
        self,
        share: tuple[int, int],
        arrays: Arrays,
        tables: Tables,
        params: Params,
        payment: Payment,
    ) -> None:
        config, worlds, totals = tables.config, arrays.worlds, arrays.ledger.totals
        self._first, self._stop = share
        self._move_rovers = motion.rover_motion_kernel(config.action_noise > 0)
        self._motion = pack(motion.new_motion(tables, worlds, arrays.commands))

        features = features_of(tables, payment.adds_copies, payment.edit is not None)
        self._score = kernel_for(compile_scoring_stage, features)
        self._scoring, self._busy = pack(new_scoring(worlds, params, arrays.ledger)), arrays.busy

        shown = sensors.new_visibility(tables, worlds, totals.poi_observed, arrays.shown_values)
        extras = observations.new_extras(tables, worlds)
        self._visibility, self._extras = shown and pack(shown), extras and pack(extras)
        self._sense = sensors.sensor_kernel(sensors.sensor_kind(tables))
        self._sensors = pack(sensors.new_sensors(tables, worlds, arrays.shown_values))

        radio = messages.new_radio(tables, worlds, arrays.commands, arrays.messages)
        self._communicate = messages.radio_kernel(config.n_sectors == 4, config.sectors == "edged")
        self._radio = radio and pack(radio)
        memory = history.new_history(tables, worlds, arrays.commands, arrays.latest_observations)
        self._history = memory and pack(memory)

        self._reward = rewards.reward_kernel(config.vector_rewards)
        by_world = arrays.busy, arrays.risen, arrays.unit, arrays.paid
        terms = payment.objective, payment.row, payment.divisors, payment.every_step
        self._rewards = pack(rewards.Rewards(worlds, totals, *terms, *by_world, np.empty(WIDTH)))

    def step(self, pois_move: bool, out: rewards.Outputs) -> int:
        """A whole step, where no function of the user's comes between the stages."""
        self.move(pois_move)
        return self.conclude(None, out)

    def move(self, pois_move: bool) -> int:
        self._move_rovers.run(self._first, self._stop, self._motion)
        if pois_move:
            motion.MOVE_POIS.run(self._first, self._stop, self._motion)
        return 0

    def conclude(self, edit: Any, out: rewards.Outputs) -> int:
        """All that follows the moves, or a reset. Counts the worlds that still run."""
        first, stop = self._first, self._stop
        if edit is not None:
            record_edit(first, stop, self._scoring, edit)
        self._score.run(first, stop, self._scoring, self._busy)
        if self._visibility:
            sensors.SHOW_POIS.run(first, stop, self._visibility)
        self._sense.run(first, stop, self._sensors, out[0])
        if self._radio:
            self._communicate.run(first, stop, self._radio, out[0])
        if self._history:
            history.REMEMBER.run(first, stop, self._history, out[0])
        if self._extras:
            observations.WRITE_EXTRAS.run(first, stop, self._extras, out[0])
        return self._reward.run(first, stop, self._rewards, out)


def copy_into(new: Any, old: Any) -> Any:
    """A ring that was as long as its episode has not wrapped, so it fits a longer one's start."""
    if isinstance(old, tuple):
        for pair in zip(new, old, strict=True):
            copy_into(*pair)
    else:
        new[tuple(map(slice, old.shape))] = old
    return new
