"""Experiments that are in neither paper."""

from baselines.experiments.figures import Curves, Experiment, Measure, Points
from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.statistics import final_scores
from baselines.experiments.sweep import Cell
from baselines.neuroevolution import PRESETS
from baselines.reproduce import rover_paper as paper

_SHARE = "share of the available value"
_FINAL: dict[str, Measure] = {"final value": lambda arrays: final_scores(arrays["shares"])}
_TESTED: dict[str, Measure] = {"tested value": lambda arrays: arrays["tested"]}
_TASKS = {
    "required": paper.REQUIRED,
    "encouraged": paper.ENCOURAGED,
    "heterogeneous": paper.HETEROGENEOUS,
    "required, 3": paper.REQUIRED_3,
    "encouraged, 3": paper.ENCOURAGED_3,
}

# What the paper leaves unstated, one at a time.
_UNSTATED: dict[str, Cell] = {
    "default": {},
    "world 125": {"world_size": 125},
    "world 500": {"world_size": 500},
    "radius 5": {"observation_radius": 5},
    "radius 30": {"observation_radius": 30},
    "equal values": {"poi_value_range": [50, 50]},
    "values 1 to 10": {"poi_value_range": [1, 10]},
    "start 0.5": {"start_fraction": 0.5},
    "start 1": {"start_fraction": 1},
    "floor 1": {"min_sq_distance": 1},
    "floor 25": {"min_sq_distance": 25},
    "alpha 2.72": {"alpha": 2.72},
    "decay 0.01": {"options": {"score_decay": 0.01}},
    "decay 0.1": {"options": {"score_decay": 0.1}},
    "closest": {"visits": "closest"},
}

# Only the required task resists, so pairs of settings are tried there.
_WITH_FADING: dict[str, Cell] = {
    "decay 0.2": {},
    "decay 0.5": {"options": {"score_decay": 0.5}},
    "with world 60": {"world_size": 60},
    "with world 125": {"world_size": 125},
    "with world 500": {"world_size": 500},
    "with radius 60": {"observation_radius": 60},
    "with floor 25": {"min_sq_distance": 25},
    "with floor 225": {"min_sq_distance": 225},
    "with start 1": {"start_fraction": 1},
    "with values 1 to 10": {"poi_value_range": [1, 10]},
    "with values 1 to 1000": {"poi_value_range": [1, 1000]},
    "with closest": {"visits": "closest"},
}
_RIVALS = {mode: paper.REWARDS[mode] for mode in ("difference", "local")}
_FADING = paper.REQUIRED | {"options": {"score_decay": 0.2}}
_PAIRS = Points("required", _FADING, _RIVALS, "setting", _WITH_FADING, _SHARE, _FINAL)


_PRESET = Points(
    "The paper-ordering preset",
    PRESETS["paper-ordering"],
    paper.SERIES,
    "task",
    _TASKS,
    _SHARE,
    _FINAL,
)


def _map(title: str, task: Cell) -> Points:
    has_alpha = "required" not in title
    xs = {name: cell for name, cell in _UNSTATED.items() if has_alpha or "alpha" not in cell}
    return Points(title, task, paper.REWARDS, "setting", xs, _SHARE, _FINAL)


def _learners(task: str) -> Points:
    base = {"env_id": f"rover_{task}_v0", "episodes": 12_000, "test_worlds": 100}
    series = paper.REWARDS | ({"dpp": {"reward_mode": "dpp"}} if task == "classic" else {})
    xs = {name: {"learner": name} for name in ("paper", "ccea", "es")}
    return Points(task, base, series, "learner", xs, _SHARE, _TESTED)


_FOUR_TASKS = ("required", "encouraged", "heterogeneous", "classic")
_REFERENCES = Points(
    "references",
    {"episodes": 1, "test_worlds": 25},
    {name: {"learner": name} for name in ("planner", "random")},
    "task",
    {task: {"env_id": f"rover_{task}_v0"} for task in _FOUR_TASKS},
    _SHARE,
    _TESTED,
)
_COUPLED = {mode: {"reward_mode": mode} for mode in ("dpp", "difference", "system")}
_COUPLING: list[Curves | Points] = [
    Curves(
        f"Classic, teams of {size}, coevolution",
        {"env_id": "rover_classic_v0", "team_size": size, "learner": "ccea", "episodes": 20_000},
        _COUPLED | {"random": {"learner": "random"}},
    )
    for size in (3, 6)
]

_INPUTS_AND_SIZES: dict[str, Cell] = {
    "default": {},
    "no memory": {"memory_steps": 0},
    "8 sectors": {"n_sectors": 8},
    "128 units": {"hidden_size": 128},
}
_PPO = Points(
    "PPO with difference rewards",
    {"learner": "ppo", "test_worlds": 200},
    _INPUTS_AND_SIZES,
    "task",
    {
        task: {"env_id": f"rover_{task}_v0", "episodes": 20_000 if task == "classic" else 5000}
        for task in _FOUR_TASKS
    },
    _SHARE,
    _TESTED,
)

STUDIES = {
    "rover-ppo": Experiment(rover_runs, [_PPO], runs=3, batch_size=1),
    "rover-map": Experiment(rover_runs, [_map(*task) for task in _TASKS.items()], runs=6),
    "rover-map-pairs": Experiment(rover_runs, [_PAIRS], runs=6),
    "rover-preset": Experiment(rover_runs, [_PRESET], runs=12),
    "rover-learners": Experiment(rover_runs, [*map(_learners, _FOUR_TASKS), _REFERENCES], runs=4),
    "rover-dpp": Experiment(rover_runs, _COUPLING, runs=16),
}
