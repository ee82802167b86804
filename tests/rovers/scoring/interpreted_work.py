"""Rules that read each attendee's steps, against the plain reference and brute-force removal."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np
import pytest

from rover_envs import TeamRule, counterfactual, credit, make_batch
from tests.credit.interpreted_credit import audit_described
from tests.reference import rovers_credit as reference
from tests.rovers.auditing import audit, facts_of, played
from tests.rovers.driving import close, stay
from tests.rovers.random_scenarios import (
    BRIEF_STAY,
    COUNTERFACTUAL_MODES,
    LABOUR,
    REWARD_MODES,
    SCORINGS,
    SEEDS,
    random_work,
    with_large_teams,
)
from tests.rovers.scoring.interpreted_rules import AWAY, BY_COUNT, A, B, expect, play


def classic(settings, n_worlds=2, **more):
    return make_batch("rover_classic_v0", n_worlds, **settings | more)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", REWARD_MODES[2:4] + COUNTERFACTUAL_MODES)
def test_the_named_rewards(mode, seed):
    seed = Random(f"{mode} {seed}").randrange(10**6)
    audit(classic(random_work(seed), reward_mode=mode), seed, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
def test_dpp_with_large_teams(seed):
    audit(classic(with_large_teams(random_work(seed), seed), 1), seed, sensors=False)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("keys", ["positions", "absent", "positions absent pois"])
def test_any_difference(keys, seed):
    audit_described(random_work(seed), keys.split(), seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_counterfactuals_coalitions_and_shapley_values(seed):
    episode = played(classic(random_work(seed), 1, record_trajectories=True), seed)[0].episode()
    facts, rovers = facts_of(episode), range(len(episode.rover_types))
    without = np.array([counterfactual(episode, remove=[rover]) for rover in rovers])
    close(episode.objectives.difference, episode.objectives.system - without)

    members = np.array(list(product([False, True], repeat=len(rovers))))
    worths = [reference.coalition(*facts, np.flatnonzero(team)) for team in members]
    close(credit.coalitions(episode, members), worths)
    close(credit.shapley(episode).values, reference.shapley(*facts))


@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("window", [0, 2, 20])
def test_d_is_what_a_world_without_the_rover_loses(window, scoring):
    stops = np.random.default_rng(window).choice([A, A + 3, B, AWAY], (9, 4))
    settings = BY_COUNT | {"team_rule": LABOUR, "time_window": window, "scoring": scoring}

    def objectives(rovers):
        return play(stops[:, rovers].tolist(), (A, B), **settings)[0].objectives()

    whole = objectives([0, 1, 2, 3])
    without = [objectives(np.delete(range(4), rover)).system[0] for rover in range(4)]
    close(whole.difference[0], whole.system[0] - without)


def work(attendance, value, terms):
    done = min(attendance.steps.sum() / 6, 1.0)
    return done, done * value, done == 1


WORK = BY_COUNT | {"team_rule": TeamRule(work, uses_steps=True, uses_distances=False)}


def test_work_adds_up_and_d_is_what_the_others_would_not_have_finished():
    stops = [[A, AWAY], [A, A], [A, AWAY], [A, A], [A, AWAY]]
    batch, rewards = play(stops, time_window=9, reward_mode="system", **WORK)
    close(rewards[:, 0], [2, 4, 2, 4, 0])
    expect(batch, system=12, difference=[8, 2])


def test_steps_that_have_left_the_window_or_found_the_poi_closed_do_not_count():
    expect(play([[A]] * 5, time_window=2, **WORK)[0], system=6)
    expect(play([[A]] * 5, time_window=9, open_steps=(4, 9), **WORK)[0], system=4)


@pytest.mark.parametrize("uses_distances", [False, True])
def test_a_window_that_only_loses_a_step_is_scored_whatever_the_rule_promises(uses_distances):
    """In the last step nobody visits, joins or leaves, but the first rover's stay becomes brief."""
    rule = replace(BRIEF_STAY, uses_distances=uses_distances)
    stops = [[A, AWAY], [A, A], [AWAY, AWAY]]
    batch, rewards = play(stops, team_rule=rule, time_window=1, reward_mode="system", **BY_COUNT)
    close(rewards[:, 0], [12, 0, 12])
    expect(batch, difference=[12, 12])


def test_counts_start_afresh_and_last_through_a_longer_episode():
    batch, _ = play([[A]] * 2, start=[A], time_window=9, **WORK)
    expect(batch, system=4)
    batch.max_cycles = 5
    batch.reset()
    while batch.n_running:
        stay(batch)
    expect(batch, system=10)


def test_a_snapshot_holds_the_work_so_far():
    begun, _ = play([[A]] * 2, start=[A], time_window=3, max_cycles=6, **WORK)
    other, _ = play([[AWAY]], start=[A], time_window=3, max_cycles=6, **WORK)
    other.restore(begun.snapshot())
    close([stay(other).rewards.item() for _ in range(4)], [2, 2, 0, 0])


def test_work_at_a_locked_poi_counts_while_it_is_in_the_window():
    pois = {"key": {"count": 1, "poi_weight": 0, "team_rule": "flat"}}
    pois["door"] = {"count": 1, "after": ["key"]}
    stops = [[AWAY, B], [AWAY, B], [A, B], [AWAY, AWAY]]
    expect(play(stops, (A, B), pois=pois, time_window=2, **WORK)[0], system=4, difference=[4, 4])


def test_closest_passes_have_no_steps_to_count():
    with pytest.raises(ValueError, match=r'visits="closest" does not apply to a team rule of your'):
        play([[A]], visits="closest", **WORK)
