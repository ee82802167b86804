"""The stages of a step, each a kernel of its own, and the arrays that they share.

decode actions → (come and go) → move → (the user's dynamics) → visit and score
→ sense, hear, remember → reward
"""

from typing import NamedTuple

import numpy as np

from rover_envs.core.packed import pack
from rover_envs.core.rng import STREAMS
from rover_envs.core.roster import Roster, is_open, turnover_of
from rover_envs.core.simd.lanes import WIDTH
from rover_envs.core.state import BATCH, CALL, EPISODE, declare
from rover_envs.rovers import entities, history, messages, motion, observations, presence, sensors
from rover_envs.rovers.actions import SIGNAL
from rover_envs.rovers.scoring import rewards
from rover_envs.rovers.scoring.edits import record_edit
from rover_envs.rovers.scoring.features import features_of
from rover_envs.rovers.scoring.kernels import compile_scoring_stage, kernel_for
from rover_envs.rovers.scoring.ledger import Ledger
from rover_envs.rovers.scoring.payment import Payment
from rover_envs.rovers.scoring.state import Params, ledger_sizes, new_scoring
from rover_envs.rovers.state import VALUE, Worlds
from rover_envs.rovers.tables import Tables


class Arrays(NamedTuple):
    """All that changes in a batch."""

    worlds: Worlds = Worlds()
    ledger: Ledger = Ledger()
    roster: Roster = Roster()
    streams: np.ndarray = STREAMS
    variables: tuple[np.ndarray, ...] = ()  # the user's
    lasting_pois: np.ndarray = declare(BATCH, f"worlds {VALUE + 1} pois", np.float32)
    commands: np.ndarray = declare(CALL, f"{SIGNAL}+signal_size worlds rovers", np.float32)
    messages: np.ndarray = declare(EPISODE, "message_parts worlds rovers", np.float32)
    shown_values: np.ndarray = declare(CALL, "shown_rows worlds pois", np.float32)
    latest_observations: np.ndarray = declare(EPISODE, "worlds rovers remembered", np.float32)
    factors: np.ndarray = declare(EPISODE, "worlds pois", np.float64)  # see `Available.factors`
    # As in `rewards.Rewards`.
    busy: np.ndarray = declare(CALL, "worlds", np.bool_)
    risen: np.ndarray = declare(CALL, "worlds", np.bool_)
    unit: np.ndarray = declare(EPISODE, "worlds", np.float64)
    paid: np.ndarray = declare(EPISODE, "worlds entries lanes", np.float64)
    own_paid: np.ndarray = declare(EPISODE, "worlds rovers*entries*own_reward", np.float64)


def sizes_of(tables: Tables, payment: Payment, observation_length: int) -> dict[str, int]:
    """Those of `Arrays`, as far as `ledger_sizes` gives the ledger's."""
    config = tables.config
    return ledger_sizes(tables, config.n_rovers, len(payment.copies), payment.edit is not None) | {
        "agents": config.n_rovers,
        "open": is_open(config),
        "signal_size": config.signal_size,
        "message_parts": len(observations.message_parts(config)),
        "shown_rows": sensors.n_shown_rows(tables),
        "remembered": config.memory_steps and observation_length,
        "entries": len(tables.pois) if config.vector_rewards else 1,
        "own_reward": payment.is_own,
    }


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

        self._presence = None
        if arrays.roster.away.size:
            roll = arrays.roster, turnover_of(config, config.n_rovers)
            was_away = np.zeros(config.n_rovers, np.bool_)
            self._presence = pack(presence.Presence(worlds, arrays.commands, *roll, was_away))

        features = features_of(tables, payment.adds_copies, payment.edit is not None)
        self._score = kernel_for(compile_scoring_stage, features)
        self._scoring = pack(new_scoring(worlds, params, arrays.ledger))
        self._busy = arrays.busy

        shown = sensors.new_visibility(tables, worlds, totals.poi_observed, arrays.shown_values)
        extras = observations.new_extras(tables, worlds)
        self._visibility = shown and pack(shown)
        self._extras = extras and pack(extras)
        self._sense = sensors.sensor_kernel(sensors.sensor_kind(tables))
        self._sensors = pack(sensors.new_sensors(tables, worlds, arrays.shown_values))

        self._sends = len(arrays.messages) > 0
        if self._sends or "heard" in config.extras:
            self._radio = pack(messages.new_radio(tables, worlds, arrays.commands, arrays.messages))
        self._communicate = messages.radio_kernel(config.n_sectors == 4, config.sectors == "edged")
        if "entities" in config.extras:
            self._entities = pack(entities.new_entities(tables, worlds, arrays.shown_values))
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
        if self._presence:
            presence.COME_AND_GO.run(self._first, self._stop, self._presence)
        self._move_rovers.run(self._first, self._stop, self._motion)
        if pois_move:
            motion.MOVE_POIS.run(self._first, self._stop, self._motion)
        return 0

    def conclude(self, edit: tuple[np.ndarray, ...] | None, out: rewards.Outputs) -> int:
        """All that follows the moves, or a reset. Counts the worlds that still run."""
        first, stop = self._first, self._stop
        if edit is not None:
            record_edit(first, stop, self._scoring, edit)
        self._score.run(first, stop, self._scoring, self._busy)
        if self._visibility:
            sensors.SHOW_POIS.run(first, stop, self._visibility)
        self._sense.run(first, stop, self._sensors, out[0])
        if self._sends:
            self._communicate.run(first, stop, self._radio, out[0])
        if self._history:
            history.REMEMBER.run(first, stop, self._history, out[0])
        if self._extras:
            observations.WRITE_EXTRAS.run(first, stop, self._extras, out[0])
        if self._presence and (self._history or self._extras):
            presence.BLANK.run(first, stop, self._presence, out[0])
        return self._reward.run(first, stop, self._rewards, out)

    def write_heard(self, heard: np.ndarray) -> int:
        messages.WRITE_HEARD.run(self._first, self._stop, self._radio, heard)
        return 0

    def write_entities(self, rows: np.ndarray, mask: np.ndarray) -> int:
        entities.WRITE_ENTITIES.run(self._first, self._stop, self._entities, rows, mask)
        return 0
