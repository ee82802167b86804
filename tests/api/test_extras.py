"""The arrays that a policy may ask for, against plain numpy, and that asking changes nothing."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import rover_envs
from baselines import MixedTeam, Team, score, train
from predator_prey_env.grid import offset
from rover_envs import credit, make_batch
from tests.playing import random_actions
from tests.sampling import sampled

CLASSIC, HUNT = "rover_classic_v0", "predator_prey_v0"
ALL = ["active", "action_mask", "heard", "entities"]
FAILING = {"actions": "discrete", "failure_fraction": 0.4, "max_cycles": 8}
COMING_AND_GOING = {"join_probability": 0.2, "leave_probability": 0.2}
CASES = {
    "rovers": (
        CLASSIC,
        FAILING | {"signal_size": 2, "loss_probability": 0.3, "comm_range": 3} | COMING_AND_GOING,
    ),
    "hunt": (HUNT, {"grid_size": 7, "max_cycles": 30, "message_size": 2} | COMING_AND_GOING),
}
BOTH_DOMAINS = pytest.mark.parametrize(("env_id", "settings"), CASES.values(), ids=CASES)


def infos_of(batch, seed=0):
    """The info of a reset and of each step after it, while the batch stands at that step."""
    yield batch.reset(seed=seed)[1]
    for actions in random_actions(batch, batch.max_cycles, seed):
        if batch.n_running:
            yield batch.step(actions).info


@BOTH_DOMAINS
def test_asking_changes_no_result(env_id, settings):
    plain, asking = (make_batch(env_id, 5, extras=names, **settings) for names in ([], ALL))
    for seed in (3, None):
        assert_array_equal(asking.reset(seed)[0], plain.reset(seed)[0])
        for actions in random_actions(plain, 8):
            step, expected = asking.step(actions), plain.step(actions)
            assert_equal(step[:4], expected[:4])
            assert_equal({name: step.info[name] for name in plain.info_types}, expected.info)
    assert plain.extras() == {}


@BOTH_DOMAINS
def test_each_extra_alone_is_the_same_and_lies_in_its_space(env_id, settings):
    *_, whole = infos_of(make_batch(env_id, 5, extras=ALL, **settings))
    for name in ALL:
        batch = make_batch(env_id, 5, n_threads=3, reuse_buffers=True, extras=[name], **settings)
        *_, info = infos_of(batch)
        names = [name, "entity_mask"] if name == "entities" else [name]
        assert list(info) == [*batch.info_types, *names]
        assert list(batch.extra_spaces) == names
        for each, space in batch.extra_spaces.items():
            assert_array_equal(info[each], whole[each], strict=True)
            assert batch.extras()[each] is info[each]
            assert info[each].shape == (5, len(batch.agents), *space.shape)
            assert space.contains(info[each][0, 0, ...])


@BOTH_DOMAINS
def test_extras_follow_restores_partial_resets_and_copies(env_id, settings):
    batch = make_batch(env_id, 3, extras=ALL, **settings)
    first = batch.reset(seed=[1, 2, 3])[1]
    kept = deepcopy(first)
    for actions in random_actions(batch, 6):
        info = batch.step(actions).info
    assert_equal(first, kept)
    other = make_batch(env_id, 2, extras=ALL, **settings)
    restored = other.restore(batch.snapshot()[[2, 0]])[1]
    assert_equal(restored, {name: each[[2, 0]] for name, each in info.items()})
    assert_equal(pickle.loads(pickle.dumps(batch)).extras(), batch.extras())
    after = batch.reset(seed=[1, 2, 3], worlds=[False, True, False])[1]
    for name in batch.extra_spaces:
        assert_array_equal(after[name], [info[name][0], first[name][1], info[name][2]])


@BOTH_DOMAINS
def test_an_agent_that_is_away_may_only_stay_and_neither_hears_nor_senses(env_id, settings):
    delayed = {"message_delay": 1} if env_id == HUNT else {}
    batch = make_batch(env_id, 4, extras=ALL, team_range=(2, 7), **settings, **delayed)
    only_staying = np.concatenate([np.arange(n) == 0 for n in batch.action_space.nvec])
    for info in infos_of(batch):
        scene = batch.scene()
        active = scene.predator_active if env_id == HUNT else scene.rover_active
        assert not info["heard"][~active].any() and not info["entity_mask"][~active].any()
        assert delayed or not info["heard"].swapaxes(1, 2)[~active].any()
        assert_array_equal(info["active"], active)
        assert info["action_mask"][active].all()
        assert (info["action_mask"][~active] == only_staying).all()
    assert 0 < active.mean() < 1


@BOTH_DOMAINS
def test_a_masked_action_acts_as_staying(env_id, settings):
    free, obedient = (make_batch(env_id, 6, extras=ALL, **settings) for _ in range(2))
    free.reset(seed=0)
    info = obedient.reset(seed=0)[1]
    starts = [0, free.action_space.nvec[0]]
    for actions in random_actions(free, 8):
        allowed = np.take_along_axis(info["action_mask"], actions + starts, axis=2)
        step = obedient.step(actions * allowed)
        assert_equal(tuple(step), tuple(free.step(actions)))
        info = step.info


@pytest.mark.parametrize("n_rovers", [1, 5, 19])
def test_rovers_hear_whose_symbols_they_observe(n_rovers):
    radio = {"n_rovers": n_rovers, "loss_probability": 0.3, "comm_range": 3, "extras": ["heard"]}
    radio |= COMING_AND_GOING | {"team_range": (0, n_rovers)}
    speaking = make_batch(CLASSIC, 7, signal_size=n_rovers, **radio, **FAILING)
    silent = make_batch(CLASSIC, 7, **radio, **FAILING)
    for batch in (speaking, silent):
        batch.reset(seed=0)
    own_symbols = np.broadcast_to(np.arange(n_rovers), (7, n_rovers))
    for moves in random_actions(silent, 8):
        chose = speaking.scene().rover_active[:, None]  # one that joins has chosen no symbol yet
        step = speaking.step(np.stack([moves, own_symbols], axis=2))
        by_sector = step.observations[..., 8:].reshape(7, n_rovers, n_rovers, 4)
        assert_array_equal(step.info["heard"] & chose, by_sector.any(axis=3))
        assert_array_equal(silent.step(moves).info["heard"], step.info["heard"])
    assert step.info["heard"].any() == (n_rovers > 1)


def rover_rows(batch):
    """What each rover senses, from the scene and the settings."""
    scene, config, tables = batch.scene(), batch.config, batch.config.tables()
    fate = np.where(scene.poi_observed, tables.per_poi("when_observed"), "stay")
    poi_names = np.char.add(tables.per_poi("name"), np.where(fate == "flag", "_flagged", ""))
    rover_names = np.broadcast_to(tables.per_rover("name"), scene.rover_active.shape)
    kinds = np.vectorize(batch.entity_kinds.index)(np.hstack([rover_names, poi_names]))
    values = scene.poi_values * scene.poi_open * (fate != "vanish") / tables.highest_value
    strengths = np.hstack([scene.rover_active, values])
    places = np.hstack([scene.rover_positions, scene.poi_positions]) @ [1, 1j]
    offsets = places[:, None] - places[:, : config.n_rovers, None]
    if config.frame == "own":
        offsets /= (scene.rover_directions @ [1, 1j])[..., None]
    types = [*tables.per_rover("name"), *tables.per_poi("name")]
    rovers = [tables.rovers[number] for number in tables.rover_types]
    ranges = [[(own.sensor_range or np.inf) * (t in own.senses) for t in types] for own in rovers]
    mask = (abs(offsets) < ranges) & (strengths > 0)[:, None] & scene.rover_active[..., None]
    mask &= ~np.eye(*mask.shape[1:], dtype=bool)
    offsets /= max(tables.size)
    columns = np.broadcast_arrays(offsets.real, offsets.imag, strengths[:, None], kinds[:, None])
    return np.stack(columns, axis=3) * mask[..., None], mask


SENSING = [
    (CLASSIC, {"sensor_range": 9, "failure_fraction": 0.5} | COMING_AND_GOING),
    (CLASSIC, {"n_rovers": 1, "n_pois": 1, "frame": "world", "world_size": (9, 20)}),
    (CLASSIC, {"when_observed": "flag", "team_size": 1, "open_steps": (2, 30), "n_pois": 37}),
    (CLASSIC, {"when_observed": "vanish", "team_size": 1, "sensor_reduce": "mean"}),
    ("rover_hidden_v0", {}),
    *((env_id, {"max_cycles": 50}) for env_id in rover_envs.list_envs() if "rover" in env_id),
]


@pytest.mark.parametrize(("env_id", "settings"), sampled(SENSING, *SENSING[:3], SENSING[4]))
def test_a_rover_has_rows_for_just_what_it_senses(env_id, settings):
    batch = make_batch(env_id, 3, extras=["entities"], **settings)
    for info in infos_of(batch):
        rows, mask = rover_rows(batch)
        assert_array_equal(info["entity_mask"], mask)
        assert_allclose(info["entities"], rows, atol=1e-6)


def test_a_rovers_rows_add_up_to_its_readings():
    batch = make_batch(
        "rover_hidden_v0", 4, extras=["entities"], sensor_range=9, angular_weighting=False
    )
    tables = batch.config.tables()
    batch.reset(seed=0)
    for actions in random_actions(batch, 10):
        observations, *_, info = batch.step(actions)
        forward, left, strength, kind = np.moveaxis(info["entities"], 3, 0)
        sq_distance = np.maximum((forward**2 + left**2) * max(tables.size) ** 2, 1)
        for number, name in enumerate(batch.entity_kinds):
            unit = 1 if name in batch.config.rover_counts else tables.highest_value
            expected = (unit * strength / sq_distance * (kind == number)).sum(axis=2)
            sectors = observations[..., 4 * number : 4 * number + 4]
            assert_allclose(sectors.sum(axis=2), expected, rtol=1e-4)


@pytest.mark.parametrize(
    "settings",
    [
        {
            "grid_size": 6,
            "message_delay": 1,
            "belief_lifetime": 3,
            "team_range": (7, 8),
            "n_prey": 4,
        },
        {"grid_size": 14, "n_predators": 70, "n_prey": 9, "comm_range": 2, "perception_range": 1},
    ],
)
def test_a_predator_has_rows_for_just_what_it_believes(settings):
    batch = make_batch(HUNT, 6, extras=ALL, max_cycles=60, **settings)
    size, n_predators = batch.config.grid_size, len(batch.agents)
    is_predator = np.arange(batch.config.n_animals) < n_predators
    for info in infos_of(batch):
        beliefs, own = batch.beliefs(), batch.scene().predator_positions
        mask = (beliefs.confidence > 0) & ~np.eye(n_predators, len(is_predator), dtype=bool)
        offsets = offset(own[:, :, None], beliefs.positions, size) * 2 / size
        assert_array_equal(info["entity_mask"], mask)
        assert_allclose(info["entities"][..., :2], offsets * mask[..., None], atol=1e-6)
        assert_array_equal(info["entities"][..., 2], beliefs.confidence * mask)
        assert_array_equal(info["entities"][..., 3], is_predator & mask)
        assert_array_equal(info["heard"], batch.heard())
    assert batch.scene().prey_captured.any()
    assert batch.entity_kinds == ("prey", "predator")


class ToTheNearestPoi:
    interface = property(lambda self: {"extras": ["entities"]})

    def policy_for(self, batch):
        def act(observations):
            rows = batch.extras()["entities"][:, :, len(batch.agents) :, :2]
            nearest = np.linalg.norm(rows, axis=3).argmin(axis=2)
            return 30 * np.take_along_axis(rows, nearest[..., None, None], axis=2)[:, :, 0]

        return act


def test_a_policy_asks_for_extras_and_reads_them_from_its_batch():
    seeking = rover_envs.evaluate(CLASSIC, ToTheNearestPoi(), 32, team_size=1)
    assert seeking.keys() == {"team_score", "team_score_share", "pois_observed"}
    assert (seeking["pois_observed"] > 0).all()
    assert score(CLASSIC, ToTheNearestPoi()).shares.mean() > 0.1


@pytest.mark.parametrize("env_id", [CLASSIC, HUNT])
def test_a_team_plays_the_same_with_extras(env_id):
    team = Team.pretrained(env_id)
    extras = ["active", "heard", "entities"]
    team.policy_for(make_batch(env_id, extras=extras, **team.interface))
    assert_equal(
        rover_envs.evaluate(env_id, team, 4, extras=extras), rover_envs.evaluate(env_id, team, 4)
    )


def test_a_team_that_was_trained_with_extras_plays_without_them():
    radio = {"extras": ["heard"], "comm_range": 3}
    (team,) = train(CLASSIC, [0], 2, max_cycles=5, **radio).teams
    plain, asking = (
        make_batch(CLASSIC, **team.interface),
        make_batch(CLASSIC, **team.interface | radio),
    )
    observations, _ = plain.reset(seed=0)
    assert_array_equal(team.policy_for(plain)(observations), team.policy_for(asking)(observations))


def test_policies_that_play_together_get_all_that_they_ask_for():
    class Listener:
        interface = property(lambda self: {"extras": ["heard"]})

        def policy_for(self, batch):
            return lambda _: batch.extras()["heard"][..., :2].astype(float)

    mixed = MixedTeam({"rover_0": Listener()}, others=ToTheNearestPoi())
    assert rover_envs.evaluate(CLASSIC, mixed, 4)["team_score"].any()
    found = credit.measure(CLASSIC, mixed, change=Listener(), n_worlds=4, team_size=1)
    assert found.responsiveness.value > 0
    with pytest.raises(ValueError, match="needs extras"):
        credit.measure(CLASSIC, Listener(), change=ToTheNearestPoi(), n_worlds=4)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"extras": "active"}, TypeError, "must be a list of names"),
        ({"extras": ["entity"]}, ValueError, "'entities'"),
        ({"extras": ["action_mask"]}, ValueError, 'needs actions="discrete"'),
        ({"extras": ["entities"], "sensor_noise": 0.1}, ValueError, "what sensor_noise hides"),
        ({"extras": ["active"], "comm_range": 3}, ValueError, "rovers send nothing"),
        ({"extras": ["entities"], "n_rovers": 5000, "n_worlds": 32}, ValueError, "extras of 32"),
    ],
)
def test_bad_requests_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        make_batch(CLASSIC, **settings)


def test_the_order_of_the_names_does_not_count():
    config = rover_envs.make_config(HUNT, {"extras": np.array(["heard", "active", "heard"])})
    assert config.extras == ("active", "heard")
    with pytest.raises(RuntimeError, match=r"extras\(\) was called before reset"):
        make_batch(HUNT).extras()
