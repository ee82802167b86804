"""A predator/prey episode as a vector drawing."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from predator_prey_env.grid import offset
from predator_prey_env.scene import Scene
from predator_prey_env.trajectories import Episode, prey_cells
from rover_envs.core import canvas as paint
from rover_envs.core.plotting import CIRCLE, CROSS, GROUND, MUTED, Pen, Plot, hex_of, outline

_OWN_COLOURS = paint.BLUE, paint.GREEN, paint.INK, paint.PURPLE, paint.ORANGE, paint.SKY
_PREY = Pen(hex_of(paint.RED))
_DIAMOND = outline(np.array([1, 1j, -1, -1j]))
_LANE, _ALL_LANES = 0.08, 0.5  # the most that each may take of a cell
_SMALLEST_RULED_CELL = 3  # points


def plot_hunt(
    episode: Episode, scenes: Scene, ax: Axes | None, by_agent: bool, legend: bool
) -> Axes:
    """Draw `scenes`, which are some steps of the episode, north up."""
    size = episode.config.grid_size
    plot = Plot(ax, np.full(2, -0.5), np.full(2, size - 0.5))
    _draw_grid(plot, size)
    cell = plot.points_per_unit / plot.point
    predators, n = scenes.predator_positions, len(episode.agents)
    visits_per_cell = len(predators) * n / size**2
    radius = np.clip(0.3 * cell, 1.5, 6)
    width = max(min(0.07 * cell, 1.2) / max(1, visits_per_cell) ** 0.3, 0.35)

    colours = cycle(_OWN_COLOURS if by_agent else _OWN_COLOURS[:1])
    pens = [Pen(hex_of(next(colours))) for _ in range(n)]
    named = dict(zip(episode.agents, pens, strict=True))
    if not by_agent or n > len(_OWN_COLOURS):
        named = {"predator": Pen(MUTED) if by_agent else pens[0]}
    for name, pen in named.items():
        plot.explain(name, plot.sample(CIRCLE, 0.35, pen.colour, "none", pen))
    plot.explain("prey", plot.sample(_DIAMOND, 0.5, _PREY.colour, "none", _PREY))

    # On a grid, trails would hide one another. Each keeps to its own lane through the cells.
    lanes = min(_LANE, _ALL_LANES / n) * (np.arange(n) - (n - 1) / 2)
    there = scenes.predator_active
    cells = np.where(there[..., None], predators, np.nan)
    paths = [
        _over_the_edges(cells[:, i], episode.config.lap) + lane for i, lane in enumerate(lanes)
    ]
    plot.trails(paths, pens, width, 0.6 * radius)
    places = cells + lanes[:, None]
    inks = np.array([pen.colour for pen in pens])
    style = {"facecolor": inks[there[-1]], "edgecolor": "white", "linewidth": 0.3}
    plot.marks("predators", places[-1, there[-1]], [CIRCLE], radius, **style)
    steps, leavers = np.nonzero(there[:-1] & ~there[1:])
    if len(leavers):
        style = {"facecolor": "none", "edgecolor": inks[leavers], "linewidth": 0.3 * radius}
        plot.marks("left", places[steps, leavers], [CROSS], 0.6 * radius, **style)
        plot.explain("left", plot.sample(CROSS, 0.25, "none", MUTED))
    _draw_prey(plot, scenes, episode, radius, width)
    return plot.finish(legend, "cell", shortest=1)


def _draw_grid(plot: Plot, size: int) -> None:
    if plot.points_per_unit >= _SMALLEST_RULED_CELL:
        columns = np.array([[(at, -0.5), (at, size - 0.5)] for at in np.arange(size - 1) + 0.5])
        lines = LineCollection([*columns, *columns[..., ::-1]], linewidths=0.3, zorder=GROUND)
        lines.set_color(hex_of(paint.FAINT, 0.2))
        plot.ax.add_collection(lines, autolim=False)
    edge = Rectangle((0, 0), 1, 1, fill=False, edgecolor=MUTED, linewidth=0.6, gid="world")
    plot.ax.add_artist(edge).set(transform=plot.ax.transAxes, clip_on=False, zorder=GROUND)


def _over_the_edges(cells: np.ndarray, size: int) -> np.ndarray:
    """A path on the torus as one that leaves at an edge, breaks, and enters at the other.

    A cell is NaN while its predator is away.
    """
    before, after = cells[:-1], cells[1:]
    moves = offset(before, after, size)
    crossings = np.flatnonzero((abs(before + moves - after) > 0).any(axis=1))
    gaps = np.full(moves.shape, np.nan)
    detours = np.stack([before + moves, gaps, after - moves], axis=1)[crossings].reshape(-1, 2)
    return np.insert(cells, np.repeat(crossings + 1, 3), detours, axis=0)


def _draw_prey(plot: Plot, scenes: Scene, episode: Episode, radius: float, width: float) -> None:
    respawn = episode.config.prey_respawn
    shown = ~scenes.prey_captured[0] | respawn
    cells = prey_cells(scenes, episode.capture_cells)[:, shown]
    captured = scenes.prey_captured[:, shown]
    paths = [  # one that respawns leaves no trail on its way there
        np.insert(path.astype(float), np.flatnonzero(ends[:-1] & respawn) + 1, np.nan, axis=0)
        for path, ends in zip(cells.swapaxes(0, 1), captured.T, strict=True)
    ]
    if paths:
        plot.trails(paths, [_PREY] * len(paths), 2 * width, 0.6 * radius)
    style = {"facecolor": _PREY.colour, "edgecolor": "white", "linewidth": 0.3}
    plot.marks("prey", cells[-1, ~captured[-1]], [_DIAMOND], 1.5 * radius, **style)
    if captured.any():
        style = {"facecolor": "none", "edgecolor": _PREY.colour, "linewidth": 0.6 * radius}
        places = cells[captured] if respawn else cells[-1, captured[-1]]
        plot.marks("captures", places, [CROSS], radius, **style)
        plot.explain("capture", plot.sample(CROSS, 0.35, "none", _PREY.colour))
