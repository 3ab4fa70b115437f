"""All of a track that the physics touches. A face's slope says what it is; its flag, how far."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from podrace.sim.physics.chassis import Chassis, mend
from podrace.sim.physics.floors import HIGHEST_STEP, Floors, floors_of
from podrace.sim.physics.walls import FLUSH, Walls, walls_of
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, load
from podrace.support.kernel import inline_kernel
from podrace.support.records import Bools, Floats, Record, Table
from podrace.track.geometry import UP, Triangles, first_hits, lengths
from podrace.track.model import Track

# As cosines, for a face flagged as road and for one flagged as wall: the steepest that carries a
# car, and the sharpest angle at which a car can drive onto it. At a sharper one it is a wall.
STEEPEST_FLOOR = (0.2, 0.5)
SHARPEST_ENTRY = (0.62, 0.8)
USUAL_REPAIR_SECONDS = 3.0


class PitZone(Record):
    corner_x: Annotated[Floats, 4]
    corner_y: Annotated[Floats, 4]
    span: float  # along X
    bottom: float
    top: float
    repair: float  # of each part, in a frame


class Ground(NamedTuple):
    floors: Floors
    walls: Walls
    pits: Table[PitZone]
    lowest: float  # the height of the lowest road


def ground_of(track: Track) -> Ground:
    road, _ = track.surfaces
    columns: list[Any] = [np.concatenate(pair) for pair in zip(*track.surfaces, strict=True)]
    corners, normals, terrain = columns
    normals = np.where(normals[:, 2:] < 0, -normals, normals)
    is_road = np.arange(len(corners)) < len(road.corners)
    is_floor = normals[:, 2] >= np.where(is_road, *STEEPEST_FLOOR)
    entry = np.where(is_floor, np.where(is_road, *SHARPEST_ENTRY), np.inf)
    floors = Triangles(corners[is_floor], normals[is_floor], terrain[is_floor])
    is_wall = normals[:, 2] < entry
    is_wall[is_wall] = ~_are_risers(corners[is_wall], normals[is_wall], floors)
    return Ground(
        floors_of(floors, is_road[is_floor]),
        walls_of(corners[is_wall], normals[is_wall], entry[is_wall]),
        _pit_zones(track),
        float(road.corners[..., 2].min()) if len(road.corners) else 0.0,
    )


def _are_risers(corners: Floats, normals: Floats, floors: Triangles) -> Bools:
    """Walls that only join two floors a step apart. No car need ever look for those."""
    top, bottom = corners[..., 2].max(axis=1), corners[..., 2].min(axis=1)
    is_riser = top - bottom <= HIGHEST_STEP
    if is_riser.any():
        own, level = corners[is_riser], normals[is_riser] * (1, 1, 0)
        aside = (level * FLUSH / lengths(level)[:, None])[:, None]
        samples = 0.7 * own + 0.1 * (own[:, :1] + own[:, 1:2] + own[:, 2:])
        samples[..., 2] = top[is_riser, None] + FLUSH
        starts = np.stack([samples + aside, samples - aside]).reshape(-1, 3)
        reach = HIGHEST_STEP + FLUSH
        shares, _ = first_hits(floors, starts, starts - reach * UP)
        drops = reach * shares.reshape(2, -1, 3)
        joins_floors = (drops.min(axis=0) < 2 * FLUSH) & np.isfinite(drops).all(axis=0)
        is_riser[is_riser] = joins_floors.all(axis=1)
    return np.asarray(is_riser)


def _pit_zones(track: Track) -> Table[PitZone]:
    corners = np.array([pit.corners for pit in track.pits], np.float64).reshape(-1, 4, 3)
    heights = np.array([max(pit.height, 2.0) for pit in track.pits])
    seconds = track.repair_seconds if track.repair_seconds > 0 else USUAL_REPAIR_SECONDS
    return PitZone.table(
        len(corners),
        corner_x=corners[..., 0],
        corner_y=corners[..., 1],
        span=np.ptp(corners[..., 0], axis=1),
        bottom=corners[..., 2].min(axis=1) - 1,
        top=corners[..., 2].max(axis=1) + heights,
        repair=FRAME_SECONDS / seconds,
    )


@inline_kernel
def visit_pits(pits: Table[PitZone], body: Body, chassis: Chassis) -> None:
    body.repairing = 0
    if chassis.wear > 0:
        for index in range(len(pits)):
            if _holds(pits[index], load(body.position)):
                body.repairing = 1
                mend(body, chassis, pits[index].repair)
                break


@inline_kernel
def _holds(pit: PitZone, point: Vector) -> bool:
    if abs(point[0] - pit.corner_x[0]) > pit.span or not pit.bottom <= point[2] <= pit.top:
        return False
    on_the_left = 0
    for corner in range(4):
        x, y, following = pit.corner_x[corner], pit.corner_y[corner], (corner + 1) & 3
        along_x, along_y = pit.corner_x[following] - x, pit.corner_y[following] - y
        on_the_left += 1 if along_x * (point[1] - y) > along_y * (point[0] - x) else 0
    # All four edges agree inside, whichever way they wind. A zone with no area holds nothing.
    has_area = pit.corner_x[0] != pit.corner_x[2] or pit.corner_y[0] != pit.corner_y[2]
    return bool(has_area) and on_the_left % 4 == 0
