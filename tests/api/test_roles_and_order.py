"""Each setting has one role, and one order decides where its value comes from."""

import json
import pickle

import gymnasium
import numpy as np
import pytest

from baselines.neuroevolution import Team
from rover_envs import list_envs, make_batch, make_config, register
from rover_envs.api.portable import PortableId
from rover_envs.toolkit import registrations

CLASSIC, HIDDEN, PREY = "rover_classic_v0", "rover_hidden_v0", "predator_prey_v0"
pytestmark = pytest.mark.usefixtures("own_id")


def with_role(env_id, role):
    return {name for name, its in make_config(env_id, {}).roles().items() if its == role}


@pytest.mark.parametrize("env_id", [CLASSIC, PREY])
def test_every_setting_has_a_role(env_id):
    config = make_config(env_id, {})
    assert config.roles().keys() == vars(config).keys()
    assert set(config.roles().values()) == {"task", "interface", "reward"}
    assert config.interface.keys() == with_role(env_id, "interface")


def test_the_roles_of_rewards():
    assert with_role(CLASSIC, "reward") == {
        *("reward_mode", "reward_timing", "scale_rewards", "vector_rewards", "influence_radius"),
        *("poi_change_fraction", "extras", "record_trajectories"),
    }
    assert with_role(PREY, "reward") == {
        *("reward_mode", "collision_penalty", "message_cost", "shaping_reward"),
        *("capture_reward", "pack_exponent", "lone_penalty", "step_cost"),
        *("extras", "record_trajectories"),
    }


@pytest.mark.parametrize("env_id", list_envs())
def test_an_interface_passes_through_json_and_changes_nothing_on_its_own_id(env_id):
    config = make_config(env_id, {})
    assert json.loads(json.dumps(config.interface)) == config.interface
    again = make_config(env_id, config.interface)
    assert again.interface == config.interface
    assert again.task_settings == config.task_settings
    assert make_config(env_id, vars(config)) == config == config.changed({})


def test_an_interface_carries_the_overrides_of_single_types():
    config = make_config(HIDDEN, {"rovers": {"uav": {"sensor_range": 3}}, "n_rovers": 8})
    assert config.interface["rovers"] == {
        "rover": {"senses": ["rover", "uav"]},
        "uav": {"sensor_range": 3},
    }
    other = make_batch(HIDDEN, **config.interface).config
    assert other.interface == config.interface
    assert other.rovers["uav"] == {"count": 3, "max_speed": 2, "sensor_range": 3}
    assert config.rover_counts == {"rover": 6, "uav": 2}


def test_a_whole_interface_replaces_the_ids_overrides():
    register("near_v0", HIDDEN, rovers={"uav": {"sensor_range": 3}})
    plain = make_config(CLASSIC, {}).interface
    config = make_config("near_v0", plain)
    assert config.interface == plain
    assert [kind.sensor_range for kind in config.tables().rovers] == [None, None]
    assert config.task_settings == make_config(HIDDEN, {}).task_settings


def test_one_setting_for_all_types_leaves_the_ids_overrides():
    config = make_config(HIDDEN, {"senses": ["poi"]})
    assert [kind.senses for kind in config.tables().rovers] == [("rover", "uav"), ("poi",)]


def test_an_inherited_interface_is_reproduced_even_if_part_of_it_does_not_apply():
    types = {"rover": {"count": 2}, "uav": {"count": 1}}
    config = make_config(HIDDEN, {"rovers": types, "signal_size": 1, "comm_range": 3})
    silent = make_config(HIDDEN, {"signal_size": 0}, inherited=config.interface)
    assert silent.interface == config.interface | {"signal_size": 0, "comm_range": None}


REGION = (0, 0, 5, 5)
POIS, ROVERS = {"poi_positions": np.ones((10, 2))}, {"rover_positions": np.ones((12, 2))}
WITHOUT_EFFECT = [
    ({"start_fraction": 0.5}, {"rover_region": REGION}),
    ({"start_fraction": 0.5}, {"rovers": {"rover": {"count": 12, "rover_region": REGION}}}),
    ({"start_fraction": 0.5}, {"layout": ROVERS}),
    ({"rover_region": REGION}, {"layout": ROVERS}),
    ({"poi_layout": "ring"}, {"layout": POIS}),
    ({"poi_layout": "ring"}, {"layout": "grid"}),
    ({"poi_region": REGION}, {"layout": POIS}),
    ({"failure_fraction": 0.5}, {"layout": {"failure_steps": np.full(12, 9)}}),
]


@pytest.mark.parametrize(("setting", "beside"), WITHOUT_EFFECT)
def test_a_setting_that_another_makes_idle_is_refused(setting, beside):
    with pytest.raises(ValueError, match=f"{next(iter(setting))!r} does not apply"):
        make_config(CLASSIC, setting | beside)
    register("idle_v0", CLASSIC, **setting)
    assert make_config("idle_v0", beside) == make_config(CLASSIC, beside)


@pytest.mark.parametrize(("setting", "beside"), WITHOUT_EFFECT)
def test_a_team_that_was_stored_with_an_idle_setting_plays(setting, beside, tmp_path):
    team = Team.pretrained(CLASSIC)
    config = make_config(CLASSIC, team.settings | beside)
    team.settings = vars(config) | setting
    team.save(tmp_path / "team.npz")
    loaded = Team.load(tmp_path / "team.npz")
    env = loaded.make_env()
    assert env.config == config
    assert env.step(loaded(env.reset(seed=0)[0]))[0].keys() == set(team.agents)


@pytest.mark.parametrize(
    "settings",
    [
        {
            "start_fraction": 0.5,
            "rovers": {"a": {"count": 1, "rover_region": REGION}, "b": {"count": 1}},
        },
        {"poi_layout": "ring", "layout": ROVERS},
        {"poi_region": REGION, "layout": "ring"},
        {"influence_radius": 3, "reward_mode": "difference"},
    ],
)
def test_a_setting_that_may_matter_is_accepted(settings):
    name = next(iter(settings))
    assert getattr(make_config(CLASSIC, settings), name) == settings[name]


def test_a_setting_that_all_of_the_ids_types_override_is_refused():
    with pytest.raises(ValueError, match="'team_size' does not apply: each type in pois"):
        make_config("rover_typed_v0", {"team_size": 2})
    config = make_config("rover_typed_v0", {"pois": {"vein": {"team_size": 2}}})
    assert config.tables().per_poi("team_size").tolist() == [2] * 4 + [3] * 6


def test_types_that_are_only_implied_can_be_amended():
    near = {"rovers": {"blue": {"sensor_range": 3}}}
    task = {"n_rovers": 10, "blue_fraction": 0.3}
    for config in (
        make_config("rover_heterogeneous_v0", near | task),
        make_config("rover_heterogeneous_v0", task, inherited=near),
    ):
        assert config.rovers == {"blue": {"count": 3, "sensor_range": 3}, "green": {"count": 7}}
        assert config.task_settings == make_config("rover_heterogeneous_v0", task).task_settings
    with pytest.raises(ValueError, match=r"needs a 'count'.*'blue'"):
        make_config(CLASSIC, near)
    assert "rovers" not in make_config(CLASSIC, {}, inherited=near).interface


def test_an_inherited_override_yields_only_to_the_callers_own():
    inherited = {"rovers": {"uav": {"sensor_range": 3}}}
    types = {"rover": {"count": 2}, "uav": {"count": 1}}

    def ranges(**settings):
        config = make_config(HIDDEN, settings, inherited=inherited)
        return [kind.sensor_range for kind in config.tables().rovers]

    assert ranges() == ranges(rovers=types) == [None, 3]
    assert ranges(sensor_range=5) == [5, 5]
    assert ranges(rovers=types | {"uav": {"count": 1, "sensor_range": 4}}) == [None, 4]


def test_the_order_is_caller_inherited_id_preferred():
    register("base_v0", CLASSIC, memory_steps=3, log_readings=False)
    register("derived_v0", "base_v0", n_sectors=8)
    pickle.loads(pickle.dumps(PortableId("derived_v0")))
    preferred = {"memory_steps": 4, "log_readings": True, "observe_time": True, "n_prey": 1}

    def memory(settings, inherited):
        config = make_config("derived_v0", settings, inherited=inherited, preferred=preferred)
        assert (config.log_readings, config.observe_time) == (False, True)
        return config.memory_steps

    assert memory({"memory_steps": 1}, {"memory_steps": 2}) == 1
    assert memory({}, {"memory_steps": 2}) == 2
    assert memory({}, {}) == 3
    assert make_config(CLASSIC, {}, preferred=preferred).memory_steps == 4


def test_gymnasium_pays_the_system_reward_only_where_no_other_is_set():
    register("dpp_v0", CLASSIC, reward_mode="dpp")
    register("small_v0", CLASSIC, n_rovers=3)
    assert gymnasium.make("small_v0").unwrapped.config.reward_mode == "system"
    assert gymnasium.make("dpp_v0", reward_mode="local").unwrapped.config.reward_mode == "local"
    env, twin = gymnasium.make("dpp_v0"), make_batch("dpp_v0")
    env.reset(seed=0)
    twin.reset(seed=0)
    actions = np.ones((12, 2), np.float32)
    paid = [env.step(actions)[1] for _ in range(10)]
    np.testing.assert_array_equal(paid, [twin.step(actions[None]).rewards[0] for _ in range(10)])
    assert np.any(paid)


def test_an_id_is_the_same_when_registered_from_its_registration():
    register("mixed_v0", "rover_heterogeneous_v0", team_rule="flat")
    config = make_config("mixed_v0", {})
    base, settings = registrations()["mixed_v0"]
    register("again_v0", base, **settings)
    assert make_config("again_v0", {}) == config
    assert config.team_size is None
    assert "reward_mode" not in settings


@pytest.mark.parametrize("setting", [{"observe_type": True}, {"comm_range": 3.0}])
def test_only_the_callers_setting_raises_if_it_does_not_apply(setting):
    plain = make_config(CLASSIC, {})
    assert make_config(CLASSIC, {}, inherited=setting, preferred=setting) == plain
    with pytest.raises(ValueError, match="does not apply"):
        make_config(CLASSIC, setting, preferred=setting)


def test_a_cost_of_messages_puts_silence_in_the_interface():
    costly = make_batch(PREY, message_cost=0.1)
    assert make_batch(PREY, **costly.config.interface).action_space == costly.action_space
    assert costly.action_space != make_batch(PREY).action_space


@pytest.mark.parametrize(("strategy", "is_same"), [("random", True), ("greedy", False)])
def test_perception_is_part_of_the_task_where_prey_flee(strategy, is_same):
    config = make_config(PREY, {"prey_strategy": strategy})
    further = config.changed({"perception_range": 4})
    assert (further.task_settings == config.task_settings) is is_same


def test_changes_share_out_a_new_count_and_refuse_a_misspelling():
    config = make_config(HIDDEN, {}).changed({"n_rovers": 4})
    np.testing.assert_array_equal(config.agent_types, [0, 0, 0, 1])
    np.testing.assert_array_equal(make_config(PREY, {"n_predators": 3}).agent_types, [0, 0, 0])
    with pytest.raises(ValueError, match="did you mean 'n_rovers'"):
        config.changed({"n_rovres": 4})
