"""The figures of Knudson and Tumer."""

from baselines.experiments.figures import Curves, Experiment, Measure, Points
from baselines.experiments.rover_runs import rover_runs
from baselines.experiments.statistics import scores_at_peak
from baselines.experiments.sweep import Cell

RUNS = 40
REWARDS: dict[str, Cell] = {m: {"reward_mode": m} for m in ("difference", "local", "system")}
SERIES = REWARDS | {"random": {"learner": "random"}}

# Spelt out in full, so that figures which share a cell share its runs.
_SIZE = {"n_rovers": 40, "n_pois": 50, "episodes": 3000}
REQUIRED = {"env_id": "rover_required_v0", **_SIZE}
ENCOURAGED = {"env_id": "rover_encouraged_v0", **_SIZE}
HETEROGENEOUS = {"env_id": "rover_heterogeneous_v0", "blue_fraction": 0.5, **_SIZE}
REQUIRED_3, ENCOURAGED_3 = REQUIRED | {"team_size": 3}, ENCOURAGED | {"team_size": 3}

_TENS = range(10, 51, 10)
_ROVERS = "rovers (50 POIs)", {n: {"n_rovers": n} for n in _TENS}
_BOTH = "rovers and POIs", {n: {"n_rovers": n, "n_pois": n} for n in _TENS}
_BLUE = "% blue rovers", {n: {"blue_fraction": n / 100} for n in _TENS}
_VALUE: dict[str, Measure] = {"value": lambda arrays: scores_at_peak(arrays["shares"])}
_AND_COUNT = _VALUE | {"count": lambda arrays: scores_at_peak(arrays["observed"])}


def _curves(title: str, task: Cell) -> Curves:
    return Curves(title, task, SERIES)


def _maxima(task: Cell, axis: tuple[str, dict], measures: dict[str, Measure]) -> Points:
    title = f"Maximum achieved, by {axis[0].partition(' (')[0]}"
    return Points(title, task, SERIES, *axis, "share of the total", measures)


_PANELS: dict[int, list[Curves | Points]] = {
    3: [_curves("Teams required", REQUIRED), _maxima(REQUIRED, _BOTH, _AND_COUNT)],
    5: [_curves("Teams encouraged", ENCOURAGED), _maxima(ENCOURAGED, _BOTH, _AND_COUNT)],
    6: [_maxima(ENCOURAGED, _ROVERS, _VALUE)],
    7: [_curves("Three required", REQUIRED_3), _curves("Three encouraged", ENCOURAGED_3)],
    9: [_curves("Heterogeneous teams", HETEROGENEOUS)],
    10: [_maxima(HETEROGENEOUS, _BLUE, _VALUE)],
    11: [_maxima(HETEROGENEOUS, _ROVERS, _VALUE), _maxima(HETEROGENEOUS, _BOTH, _AND_COUNT)],
}
FIGURES = {f"rover-fig{n}": Experiment(rover_runs, panels, RUNS) for n, panels in _PANELS.items()}
