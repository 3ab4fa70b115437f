"""All of a track that the physics touches."""

from typing import NamedTuple

from podrace.sim.physics.damage import PitZone, pit_zones
from podrace.sim.physics.road import Road, road_of
from podrace.sim.physics.walls import Walls, walls_of
from podrace.support.records import Table
from podrace.track.model import Track


class Ground(NamedTuple):
    road: Road
    walls: Walls
    pits: Table[PitZone]
    lowest: float  # the height of the lowest road


def ground_of(track: Track) -> Ground:
    road, walls = track.surfaces
    lowest = float(road.corners[..., 2].min()) if len(road.corners) else 0.0
    return Ground(road_of(road), walls_of(walls), pit_zones(track), lowest)
