"""All of a track that the physics touches. A face's slope says what it is; its flag, how far."""

from typing import Any, NamedTuple

import numpy as np

from podrace.sim.physics.damage import PitZone, pit_zones
from podrace.sim.physics.floors import HIGHEST_STEP, Road, road_of
from podrace.sim.physics.walls import FLUSH, Walls, walls_of
from podrace.sim.vectors import UP
from podrace.support.records import Bools, Floats, Table
from podrace.track.geometry import Triangles, first_hits, lengths
from podrace.track.model import Track

# As cosines, for a face flagged as road and for one flagged as wall: the steepest that carries a
# car, and the sharpest angle at which a car can drive onto it. At a sharper one it is a wall.
STEEPEST_FLOOR = (0.2, 0.5)
SHARPEST_ENTRY = (0.62, 0.8)


class Ground(NamedTuple):
    road: Road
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
        road_of(floors, is_road[is_floor]),
        walls_of(corners[is_wall], normals[is_wall], entry[is_wall]),
        pit_zones(track),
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
        shares, _ = first_hits(floors, starts, starts - reach * np.array(UP))
        drops = reach * shares.reshape(2, -1, 3)
        is_riser[is_riser] = ((drops.min(axis=0) < 2 * FLUSH) & np.isfinite(drops).all(axis=0)).all(
            axis=1
        )
    return np.asarray(is_riser)
