"""Measures the road beside a line by feeling for it, as a car would."""

from podrace.sim.drivers.waypoints import Waypoint
from podrace.sim.physics.road import Road, face_under, height_above
from podrace.sim.physics.walls import Walls, deepest_wall
from podrace.sim.state import RIDE_HEIGHT
from podrace.sim.vectors import Vector, load, moved
from podrace.support.kernel import entry_kernel, kernel
from podrace.support.records import Table
from podrace.track.course import NONE

PROBE_RADIUS = 1.0
PROBE_STEP = 1.9  # less than a probe's width, so that no wall slips between two
WIDEST = 45.0
FURTHEST_ROAD = 8  # how far aside a lane's road is looked for, where the lane is not on one
LANE_HEIGHT_ERROR = 2.5
WALL_MARGIN = 1.1
DROP_MARGIN = 3.0
VERGE_GRIP = 0.8  # a surface with less than this share of the line's grip is not for racing on

ROAD, WALL, DROP = 0, 1, 2


@entry_kernel
def survey(road: Road, walls: Walls, waypoints: Table[Waypoint]) -> None:
    """Sets each waypoint's height, grip, bank, edges and room, from its position and heading."""
    for index in range(len(waypoints)):
        waypoint = waypoints[index]
        left = (-waypoint.heading_y, waypoint.heading_x, 0.0)
        waypoint.grip = waypoint.bank = 0.0
        waypoint.edge_left = waypoint.edge_right = WIDEST
        waypoint.room_left = waypoint.room_right = WIDEST
        face = NONE
        for attempt in range(2 * FURTHEST_ROAD + 1):
            aside = float((attempt + 1) // 2 * (1 if attempt & 1 else -1))
            point = moved(load(waypoint.position), left, aside)
            found, face, point = _probe(road, walls, face, point, left, 0.0)
            if found != ROAD:
                continue
            surface = road.faces[face]
            waypoint.grip = surface.grip
            waypoint.bank = surface.normal[0] * left[0] + surface.normal[1] * left[1]
            waypoint.position[2] = point[2] + aside * waypoint.bank / surface.normal[2]
            edge, margin = _edge(road, walls, face, point, left)
            waypoint.edge_left, waypoint.room_left = edge + aside, edge + aside - margin
            edge, margin = _edge(road, walls, face, point, (-left[0], -left[1], 0.0))
            waypoint.edge_right, waypoint.room_right = edge - aside, edge - aside - margin
            break


@kernel
def _edge(road: Road, walls: Walls, face: int, point: Vector, way: Vector) -> tuple[float, float]:
    """How far the road goes one way from a point on it, and how far to keep from its end."""
    least_grip = VERGE_GRIP * road.faces[face].grip
    reached, step, margin = 0.0, PROBE_STEP, 0.0
    while reached < WIDEST and step > 0.2:
        found, next_face, next_point = _probe(
            road, walls, face, moved(point, way, step), way, least_grip
        )
        if found == ROAD:
            reached, face, point = reached + step, next_face, next_point
        else:
            margin = WALL_MARGIN if found == WALL else DROP_MARGIN
        if margin > 0:
            step *= 0.5
    return reached, margin


@kernel
def _probe(
    road: Road, walls: Walls, face: int, point: Vector, way: Vector, least_grip: float
) -> tuple[int, int, Vector]:
    """What is at a point; its face; and the point at a car's height above that."""
    face = face_under(road, face, point)
    if face == NONE or height_above(road.faces[face], point) > LANE_HEIGHT_ERROR:
        face = face_under(road, face, (point[0], point[1], point[2] + LANE_HEIGHT_ERROR - 1))
    found = DROP
    if face != NONE and height_above(road.faces[face], point) <= LANE_HEIGHT_ERROR:
        surface = road.faces[face]
        rise = (RIDE_HEIGHT - height_above(surface, point)) / surface.normal[2]
        point = (point[0], point[1], point[2] + rise)
        found = ROAD if surface.grip >= least_grip else DROP
    # Two spheres, one ahead of the other, reach halfway to the next waypoints' probes.
    for lengthways in (-PROBE_RADIUS, PROBE_RADIUS):
        centre = moved(point, (way[1], -way[0], 0.0), lengthways)
        centre = (centre[0], centre[1], centre[2] + PROBE_RADIUS - RIDE_HEIGHT)
        if deepest_wall(walls, centre, PROBE_RADIUS)[0] > 0:
            return WALL, face, point
    return found, face, point
