"""A scenario as data: read from files, and refused where it has no meaning."""

import json

import pytest

from rover_envs import make_env

SCENARIO = {
    "rovers": {
        "rover": {"count": 3, "senses": ("beacon", "rover", "uav")},
        "uav": {"count": 2, "max_speed": 2, "rover_region": (0, 0, 5, 5)},
    },
    "pois": {
        "rock": {"count": 2, "after": ("beacon",), "team_size": {"uav": 1, "rover": 2}},
        "beacon": {"count": 1, "team_size": 1, "open_steps": (0, 9), "poi_value_range": (2, 3)},
    },
    "world_size": (12, 8),
    "layout": {"poi_positions": ((1, 2), (3, 4), (5, 6))},
}
AS_YAML = """
rovers:
  rover: {count: 3, senses: [beacon, rover, uav]}
  uav:
    count: 2
    max_speed: 2.0
    rover_region: [0, 0, 5, 5]
pois:
  rock: {count: 2, after: [beacon], team_size: {uav: 1, rover: 2}}
  beacon: {count: 1, team_size: 1, open_steps: [0, 9], poi_value_range: [2, 3]}
world_size: [12, 8]
layout:
  poi_positions: [[1, 2], [3, 4], [5, 6]]
"""


@pytest.mark.parametrize(
    "read",
    [
        lambda: json.loads(json.dumps(SCENARIO)),
        lambda: json.loads(json.dumps(vars(make_env("rover_classic_v0", **SCENARIO).config))),
        lambda: pytest.importorskip("yaml").safe_load(AS_YAML),
        lambda: pytest.importorskip("omegaconf").OmegaConf.create(AS_YAML),
    ],
    ids=["json", "a config as json", "yaml", "omegaconf"],
)
def test_a_scenario_from_a_file_equals_the_one_typed(read):
    typed, loaded = (make_env("rover_classic_v0", **each) for each in (SCENARIO, read()))
    assert loaded.config == typed.config
    assert json.dumps(vars(loaded.config)) == json.dumps(vars(typed.config))  # in the same order


def test_changing_the_dict_afterwards_changes_no_env():
    settings = json.loads(json.dumps(SCENARIO))
    env = make_env("rover_classic_v0", **settings)
    settings["pois"]["rock"]["after"].clear()
    settings["rovers"]["uav"]["count"] = 9
    settings["layout"]["poi_positions"][0][0] = 7
    assert env.config == make_env("rover_classic_v0", **SCENARIO).config


def rock(**settings):
    return {"pois": {"rock": {"count": 1} | settings, "ice": {"count": 1, "after": ["rock"]}}}


def uav(**settings):
    return {"rovers": {"rover": {"count": 1}, "uav": {"count": 1} | settings}}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (rock(team_sise=2), "rock team_sise team_size"),
        (uav(max_sped=2), "uav max_sped max_speed"),
        (uav(poi_weight=2), "uav poi_weight"),
        ({"pois": {"rock": {}}}, "rock count"),
        (rock(count=0), "rock count"),
        (rock(scoring="frist"), "rock frist first"),
        (rock(team_rule="flatt"), "rock flatt flat"),
        (rock(after=["icy"]), "rock after icy"),
        (rock(observed_by=["uva"]) | uav(), "rock observed_by uva"),
        (rock(team_size={"uva": 1}) | uav(), "rock team_size uva"),
        (uav(senses=["rok"]) | rock(), "uav senses rok"),
        ({"observed_by": ["uav"]}, "observed_by uav"),
        (rock(after=["ice"]), "cycle rock ice"),
        (rock(after=["rock"]), "cycle rock"),
        (rock(poi_region=(5, 5, 4, 9)), "rock poi_region"),
        (rock(poi_region=(40, 40, 50, 50)), "rock poi_region"),
        (uav(rover_region=(1, 9, 5, 2)), "uav rover_region"),
        (rock(open_steps=(5, 4)), "rock open_steps"),
        (rock(poi_weight=float("nan")), "rock poi_weight"),
        ({"pois": {"rover": {"count": 1}}}, "rover"),
        ({"pois": {f"type{i}": {"count": 1} for i in range(17)}}, "pois 16"),
        (rock(team_rule="heterogeneous"), "heterogeneous two"),
        (rock(team_rule="encouraged", team_size={"uav": 1}) | uav(), "encouraged"),
        (rock(team_size={"uav": 1}, observed_by=["rover"]) | uav(), "rock uav"),
        (rock() | {"visits": "closest"}, "closest locked"),
        ({"scoring": "sum", "visits": "closest"}, "closest scoring"),
        ({"dynamics": print, "visits": "closest"}, "closest dynamics"),
        (uav() | {"team_size": {"uav": 1}, "visits": "closest"}, "closest team"),
    ],
)
def test_a_faulty_scenario_is_refused_and_the_place_named(settings, words):
    with pytest.raises((ValueError, TypeError)) as error:
        make_env("rover_classic_v0", **settings)
    assert [word for word in words.split() if word not in str(error.value)] == [], error.value
