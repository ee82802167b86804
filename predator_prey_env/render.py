"""Pictures of a predator/prey world: the truth, with what the predators make of it on top."""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np

from predator_prey_env.batch import PredatorPreyBatch
from predator_prey_env.grid import offset
from rover_envs.core import canvas as paint
from rover_envs.core.canvas import BAND, FIELD, MARGIN, SIDE, Canvas, Colour, blend

_DIAMOND = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_SENSED = blend(paint.BLUE, paint.WHITE, 0.9)
_SENSED_RIM = blend(paint.BLUE, paint.WHITE, 0.7)
_MESSAGE = blend(paint.GREEN, paint.WHITE, 0.25)
_SMALLEST_LABELLED_CELL = 18
_PROGRESS = "{messages_received:,} messages  ·  {collisions:,} collisions  ·  step {steps:,}"


class PredatorPreyRenderer:
    """Draws one world of a batch, north up."""

    def __init__(self, batch: PredatorPreyBatch, world: int) -> None:
        self._batch, self._world = batch, world
        self._size = batch.config.grid_size
        self._lap = batch.config.lap
        self._cell = SIDE / self._size
        self._radius = max(0.38 * self._cell, 1.5)

    def record(self) -> None:
        """A picture needs nothing from earlier steps."""

    def draw(self) -> np.ndarray:
        batch, world = self._batch, self._world
        n_predators = len(batch.agents)
        only = slice(world, world + 1)
        predators, prey = np.split(batch.positions(only)[0], [n_predators])
        there = batch.scene(only).predator_active[0]
        beliefs = batch.beliefs(only)
        believed = beliefs.positions[0, :, n_predators:]
        confidence = beliefs.confidence[0, :, n_predators:]

        canvas = Canvas(SIDE + 2 * MARGIN, SIDE + 2 * BAND)
        canvas.rectangle(FIELD, paint.WHITE)
        canvas.clip(FIELD)
        self._draw_ground(canvas, predators[there])
        for receiver, origin in np.argwhere(batch.heard(only)[0] & there):  # an origin may be gone
            for start, end in self._short_way(predators[origin], predators[receiver]):
                _draw_message(canvas, start, end, self._radius)
        for number, cell in enumerate(prey):
            self._draw_stale_beliefs(canvas, cell, believed[:, number], confidence[:, number])
            if cell[0] >= 0:
                _draw_prey(canvas, self._pixel(cell), self._radius)
        up_to_date = ((believed == prey).all(2) & (confidence > 0)).any(1)
        for number in np.flatnonzero(there).tolist():
            cell = predators[number]
            _draw_predator(canvas, self._pixel(cell), self._radius, up_to_date[number])
            self._label(canvas, str(number), cell, 0.62, paint.WHITE)
        canvas.clip(None)
        canvas.rectangle(FIELD, *((paint.INK, 2) if batch.config.walls else (paint.FAINT, 1)))
        metrics = {name: values[world] for name, values in batch.metrics().items()}
        outcome = f"{metrics['captured']} of {len(prey)} prey captured"
        if batch.config.capture == "arrive":
            outcome = f"{metrics['captured']} of {n_predators} arrived"
        elif batch.config.prey_respawn:
            outcome = f"{metrics['captured']} captured"
        if n_away := np.count_nonzero(~there):
            outcome += f"  ·  {n_away} away"
        canvas.header(outcome, _PROGRESS.format(**metrics))
        canvas.legend(paint.legend_rows(_LEGEND), BAND + SIDE)
        return canvas.pixels()

    def _pixel(self, cell: Any) -> np.ndarray:
        return (np.asarray(cell) + 0.5) * (self._cell, -self._cell) + (MARGIN, BAND + SIDE)

    def _short_way(self, start: Any, end: Any) -> list[tuple[np.ndarray, np.ndarray]]:
        """The ends of a line in pixels. One that crosses an edge shows on both sides."""
        if (start == end).all():
            return []
        step = offset(start, end, self._lap)
        starts = product(*({near, far} for near, far in zip(start, end - step, strict=True)))
        return [(self._pixel(at), self._pixel(step + at)) for at in sorted(starts)]

    def _label(self, canvas: Canvas, text: str, cell: Any, size: float, colour: Colour) -> None:
        if self._cell >= _SMALLEST_LABELLED_CELL:
            canvas.text(text, self._pixel(cell), round(size * self._cell), colour, "center")

    def _draw_ground(self, canvas: Canvas, predators: np.ndarray) -> None:
        reach = min(self._batch.config.perception_range, self._lap // 2) + 0.5
        side = 2 * reach * self._cell
        laps = np.array(list(product((-self._lap, 0, self._lap), repeat=2)))
        corners = self._pixel(predators[:, None] + laps + (-reach, reach)).reshape(-1, 2)
        for corner in corners:
            canvas.rectangle((*corner, side, side), _SENSED)
        for at in np.arange(1, self._size if self._cell >= 5 else 0) * self._cell:
            colour = blend(paint.FAINT, paint.WHITE, 0.3)
            canvas.line([(MARGIN + at, BAND), (MARGIN + at, BAND + SIDE)], colour, 0.5)
            canvas.line([(MARGIN, BAND + at), (MARGIN + SIDE, BAND + at)], colour, 0.5)
        for corner in corners:
            canvas.rectangle((*corner, side, side), _SENSED_RIM, 1)

    def _draw_stale_beliefs(
        self, canvas: Canvas, truth: np.ndarray, believed: np.ndarray, confidence: np.ndarray
    ) -> None:
        """Each wrong cell for one prey, with who believes it and a tether to the true cell."""
        believers = defaultdict(list)
        for predator in np.flatnonzero((confidence > 0) & (believed != truth).any(1)):
            believers[tuple(believed[predator])].append(predator)
        for cell, numbers in believers.items():
            doubt = 0.7 * (1 - float(confidence[numbers].max()))
            colour = blend(paint.RED, paint.WHITE, doubt)
            if truth[0] >= 0:
                canvas.line([self._pixel(cell), self._pixel(truth)], colour, 1)
            _draw_belief(canvas, self._pixel(cell), self._radius, colour)
            self._label(canvas, str(numbers[0]) + "+" * (len(numbers) > 1), cell, 0.48, paint.RED)


def _draw_message(canvas: Canvas, start: Any, end: Any, clearance: float) -> None:
    tip, tail = complex(*end), complex(*start)
    direction = (tip - tail) / abs(tip - tail)
    head = tip - direction * clearance * np.array([1, 1.75 + 0.3j, 1.75 - 0.3j])
    canvas.line([tail, head[0]], _MESSAGE, 1)
    canvas.polygon(head, paint.GREEN)


def _draw_predator(canvas: Canvas, centre: Any, radius: float, up_to_date: bool) -> None:
    if up_to_date:
        canvas.circle(centre, 1.15 * radius, paint.ORANGE)
    canvas.circle(centre, 0.88 * radius, paint.BLUE)


def _draw_prey(canvas: Canvas, centre: Any, radius: float) -> None:
    canvas.polygon(centre + 1.25 * radius * _DIAMOND, paint.RED)


def _draw_belief(canvas: Canvas, centre: Any, radius: float, colour: Colour) -> None:
    for share, width in ((0.9, 0.0), (0, 1.5)):
        canvas.polygon(centre + 1.15 * radius * _DIAMOND, blend(colour, paint.WHITE, share), width)


_LEGEND: list[paint.LegendEntry] = [
    ("predator", lambda canvas, at: _draw_predator(canvas, at, 8, False)),
    ("knows a prey's cell", lambda canvas, at: _draw_predator(canvas, at, 8, True)),
    ("perceived", lambda canvas, at: canvas.rectangle((*(at - 8), 16, 16), _SENSED_RIM)),
    ("heard by", lambda canvas, at: _draw_message(canvas, at - (9, 0), at + np.array((20, 0)), 11)),
    ("prey", lambda canvas, at: _draw_prey(canvas, at, 7)),
    ("stale belief", lambda canvas, at: _draw_belief(canvas, at, 7, paint.RED)),
]
