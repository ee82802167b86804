"""Plays a batch at random, and checks all that it gives against the plain reference."""

import math

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from rover_envs.toolkit import seed_streams
from tests.reference import roster
from tests.reference import rovers as reference
from tests.reference import rovers_credit as credit
from tests.reference import rovers_scoring as scoring
from tests.rovers.driving import close


def row_of(record, row):
    return record._make(field[row] for field in record)


def history_of(scenes):
    """What the reference scores, from one world's scene at each step."""
    rovers, pois = range(len(scenes[0].rover_active)), range(len(scenes[0].poi_values))
    return scoring.History(
        [
            [s.rover_positions[i].tolist() if s.rover_active[i] else None for s in scenes]
            for i in rovers
        ],
        [[scene.poi_positions[poi].tolist() for scene in scenes] for poi in pois],
        [[float(scene.poi_values[poi]) for scene in scenes] for poi in pois],
        scenes[0].rover_positions.tolist(),
    )


def facts_of(episode):
    """A recorded episode as the reference's scenario and history."""
    scenes = [row_of(episode.scenes, step) for step in range(len(episode.rover_positions))]
    return reference.Scenario(vars(episode.config)), history_of(scenes)


def poses(scene):
    headings = [math.atan2(y, x) for x, y in scene.rover_directions.tolist()]
    return list(zip(scene.rover_positions.tolist(), headings, scene.rover_active, strict=True))


def check_motion(scenario, before, actions, after):
    moves = zip(scenario.rovers, poses(before), actions, poses(after), strict=True)
    for rover, (*start, was_active), action, (position, heading, active) in moves:
        expected = reference.move(scenario, rover, *start, action * (active & was_active))
        close(position, expected[0])
        close(math.remainder(heading - expected[1], math.tau), 0)
    for poi, start in enumerate(zip(before.poi_positions, before.poi_velocities, strict=True)):
        now = after.poi_positions[poi], after.poi_velocities[poi]
        close(now, reference.drift(scenario, *start))


def check_sensors(scenario, scene, observations, away=()):
    fields = scene.poi_positions.tolist(), scene.poi_values.tolist(), scene.poi_observed
    facts = poses(scene), list(zip(*fields, strict=True)), scene.step
    unweighted = reference.Scenario(scenario.settings | {"angular_weighting": False})
    for rover, observation in enumerate(observations):
        expected = np.array(reference.observe(scenario, *facts, rover, rover in away))
        assert observation.shape == expected.shape
        whole = np.array(reference.observe(unweighted, *facts, rover))
        # The weights are within 2e-5 for quadrants, and in proportion for narrower sectors.
        error = 5e-6 * max(scenario.n_sectors, 4)
        if scenario.log_readings:
            error *= 10**whole / 10**expected
        else:
            error *= abs(whole)
        assert (abs(observation - expected) <= error + 1e-9).all(), (observation, expected)


def check_pois(scenario, history, scene, info):
    outcomes, available = scoring.replay(scenario, history), scoring.available(scenario, history)
    paid = [outcome.paid for outcome in outcomes]
    observed = [outcome.observed_at <= scene.step for outcome in outcomes]
    close(scene.poi_paid, paid)
    close(scene.poi_available, available)
    assert_array_equal(scene.poi_observed, observed)
    assert_array_equal(scene.poi_open, [reference.is_open(p, scene.step) for p in scenario.pois])
    # A scene says what the next step will find.
    assert_array_equal(scene.poi_locked, [o.unlocked_at > scene.step + 1 for o in outcomes])
    close(info["team_score"], sum(paid))
    close(info["team_score_share"], sum(paid) / sum(available) if sum(available) else 0)
    assert info["pois_observed"] == sum(observed)


def check_objectives(scenario, history, objectives, world):
    for name in ("system", "local", "difference"):
        expected = getattr(scoring, name)(scenario, history)
        close(getattr(objectives, f"{name}_by_type")[world], expected)
        close(getattr(objectives, name)[world], expected.sum(axis=-1))
    close(objectives.available[world], sum(scoring.available(scenario, history)))


def random_actions(batch, generator):
    """Some are zero, and continuous ones may be out of range."""
    shape = batch.n_worlds, len(batch.agents)
    if batch.config.actions == "discrete":
        return generator.integers(0, 9, shape)
    return generator.uniform(-1.3, 1.3, (*shape, 2)) * (generator.random((*shape, 1)) > 0.2)


class WorldAudit:
    """One episode of one world."""

    def __init__(self, batch, world, expected_objective, sensors, stream):
        self.batch, self.world, self.expected_objective = batch, world, expected_objective
        self.sensors = sensors
        self.scenario = reference.Scenario(vars(batch.config))
        self.scenes, self.paid, self.over = [row_of(batch.scene(), world)], 0, False
        self.teams = roster.teams(batch.config, len(batch.agents), world, stream)
        self.failed = set()
        self.check_team()

    def check_team(self):
        """One that ought to be there, and is not, has failed for good."""
        team, active = next(self.teams), set(np.flatnonzero(self.scenes[-1].rover_active))
        if self.scenario.failure_fraction:
            self.failed |= team - active
        assert active == team - self.failed
        self.away = set(range(len(self.batch.agents))) - team

    def check_step(self, actions, step):
        scenario, scene = self.scenario, row_of(self.batch.scene(), self.world)
        rewards = step.rewards[self.world]
        if self.over:
            assert not rewards.any()
            for now, then in zip(scene, self.scenes[-1], strict=True):
                assert_array_equal(now, then)
        else:
            if not (scenario.dynamics or scenario.action_noise):
                check_motion(scenario, self.scenes[-1], actions[self.world], scene)
            self.scenes.append(scene)
            self.check_team()
            self.paid = self.paid + rewards
            self.over = scoring.is_over(scenario, history_of(self.scenes))
            if self.over or scene.step in (1, 4):
                self.check_scores()
        assert (step.terminated[self.world] == self.over).all()
        assert not step.truncated[self.world].any()
        self.check_view(step.observations, step.info)

    def check_view(self, observations, info):
        scene, info = self.scenes[-1], {name: each[self.world] for name, each in info.items()}
        assert scene.step == len(self.scenes) - 1
        check_pois(self.scenario, history_of(self.scenes), scene, info)
        if self.sensors and not self.scenario.sensor_noise:
            check_sensors(self.scenario, scene, observations[self.world], self.away)
        assert all(map(self.batch.observation_space.contains, observations[self.world]))
        state = self.batch.state()[self.world]
        assert self.batch.state_space.contains(state)
        close(state, reference.state(self.scenario, scene))

    def check_scores(self):
        scenario, history = self.scenario, history_of(self.scenes)
        check_objectives(scenario, history, self.batch.objectives(), self.world)
        at_the_end = scenario.reward_timing == "episode"
        if not self.over and (at_the_end or scenario.reward_mode == "indirect_trajectory"):
            assert not self.paid.any()
            return
        expected = self.expected_objective(scenario, history, self.world)
        available = sum(scoring.available(scenario, history))
        if scenario.scale_rewards and not available:
            expected = 0 * expected
        close(self.paid * (available if scenario.scale_rewards else 1), expected)
        if scenario.record_trajectories:
            self.check_recording(self.batch.episode(self.world))

    def check_recording(self, episode):
        for name, recorded in episode.scenes._asdict().items():
            assert_array_equal(recorded, [getattr(scene, name) for scene in self.scenes], name)
        assert_array_equal(episode.rover_positions, episode.scenes.rover_positions)
        assert_array_equal(episode.poi_positions, self.scenes[0].poi_positions)
        assert_array_equal(episode.poi_values, self.scenes[0].poi_values)
        assert_allclose(episode.poi_paid[-1].sum(), episode.objectives.system, atol=1e-9)


def played(batch, seed):
    """The batch at the end of a random episode, and the sum of its rewards."""
    generator, paid = np.random.default_rng(seed), 0
    batch.reset(seed=seed)
    while batch.n_running:
        paid = paid + batch.step(random_actions(batch, generator)).rewards
    return batch, paid


def by_name(scenario, history, world):
    return credit.objective(scenario, history, scenario.reward_mode)


def audit(batch, seed, expected_objective=by_name, sensors=True):
    """Play until all worlds have ended, restarting the last on the way; return their audits."""
    generator, worlds = np.random.default_rng(seed), np.arange(batch.n_worlds)
    first_view = batch.reset(seed=seed)
    streams = seed_streams(seed, batch.n_worlds)
    audits = [WorldAudit(batch, w, expected_objective, sensors, streams[w]) for w in worlds]
    for each in audits:
        each.check_view(*first_view)
    restart_after = batch.max_cycles // 2 if batch.n_worlds > 1 else -1
    while batch.n_running:
        actions = random_actions(batch, generator)
        step = batch.step(actions)
        for each in audits:
            each.check_step(actions, step)
        if (restart_after := restart_after - 1) == 0:
            stream = batch._state.arrays.streams[-1].copy()
            view = batch.reset(worlds=worlds == worlds[-1])
            audits[-1] = WorldAudit(batch, worlds[-1], expected_objective, sensors, stream)
            for each in audits:
                each.check_view(*view)
    return audits
