"""In which of a rover's sectors a thing lies, and how near to that sector's centre."""

from typing import Any, TypeAlias

import numpy as np

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import Lanes, multiply_add
from rover_envs.rovers.blocks import Block, read
from rover_envs.rovers.motion import frame_of
from rover_envs.rovers.state import X, Y, sq_length

Pose: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]  # x, y, and the direction (u, v) of an edge


@jit
def _eighths(a: Lanes, b: Lanes) -> Lanes:
    """The angle from (a, b), both ≥ 0, to the nearer axis, in eighths of a turn; 1 for (0, 0).

    A minimax polynomial for atan × 4/π on [0, 1]: within 1.7e-5, and exact at both ends.
    """
    tangent = lanes.minimum(lanes.minimum(a, b) / lanes.maximum(a, b), 1.0)
    square = tangent * tangent
    series = multiply_add(square, 0.0257788685, -0.106912133)
    series = multiply_add(square, series, 0.228406867)
    series = multiply_add(square, series, -0.42032924)
    return tangent * multiply_add(square, series, 1.27305564)


@jit
def _bearing(along: Lanes, across: Lanes, from_edge: Lanes) -> Lanes:
    """In turns from the heading, given the offsets to the front left and the front right."""
    angle = lanes.where(abs(along) < abs(across), 2.0 - from_edge, from_edge)
    angle = lanes.where(along < 0.0, 4.0 - angle, angle)
    angle = lanes.where(across < 0.0, 1.0 + angle, 9.0 - angle)
    return lanes.where(angle < 8.0, angle, angle - 8.0) * 0.125


@jit
def _diagonals(pose: Pose, dx: Lanes, dy: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The offsets along (u, v) and to its right, and 1 − |θ| / (π/4) within a quadrant."""
    _, _, u, v = pose
    along, across = multiply_add(dx, u, dy * v), multiply_add(dx, v, dy * -u)
    return along, across, _eighths(abs(along), abs(across))


def compile_bearings(quadrants: bool, edged: bool) -> tuple[Any, Any, Any]:
    """Three functions: for a block's pose, and for the quadrant and the sector of an offset."""
    edged_quadrants = quadrants and edged
    first_edge = 0.0 if edged else 0.5

    @jit
    def pose_of(rovers: np.ndarray, block: Block, world_frame: bool) -> Pose:
        cos, sin = frame_of(rovers, block, world_frame)
        # Bearings are measured from (u, v), the edge between the first two quadrants.
        u, v = (-sin, cos) if edged_quadrants else (cos - sin, cos + sin)
        return read(rovers, X, block), read(rovers, Y, block), u, v

    @jit
    def quadrant_of(pose: Pose, dx: Lanes, dy: Lanes) -> tuple[Lanes, Lanes, Lanes]:
        """Whether it is in quadrant 2 or 3, whether in 1 or 2, and its angular weight."""
        along, across, weight = _diagonals(pose, dx, dy)
        back, left = along < 0.0, across < 0.0
        if edged:  # what is on an edge belongs to the quadrant that begins there
            back, left = back | (along == 0.0) & left, left | (across == 0.0) & (along > 0.0)
            weight = lanes.where(sq_length(dx, dy) > 0.0, weight, 0.0)
        return back, left, weight

    @jit
    def sector_of(pose: Pose, dx: Lanes, dy: Lanes, n_sectors: int) -> tuple[Lanes, Lanes]:
        """Its sector's number, and its angular weight."""
        if quadrants:
            back, left, weight = quadrant_of(pose, dx, dy)
            side = lanes.where(left, lanes.splat(1.0), 0.0)
            return lanes.where(back, 3.0 - side, side), weight
        place = multiply_add(_bearing(*_diagonals(pose, dx, dy)), n_sectors, first_edge)
        whole = lanes.floor(place)
        return lanes.where(whole < n_sectors, whole, 0.0), 1.0 - abs(place - whole - 0.5) * 2.0

    return pose_of, quadrant_of, sector_of
