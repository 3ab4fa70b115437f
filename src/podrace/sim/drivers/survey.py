"""Finds the ground under a line, and measures the road beside it, by feeling as a car would."""

from podrace.sim.drivers.waypoints import Waypoint, heading_of
from podrace.sim.physics.floors import STEP_UP, face_reached, level_at, nearby_face, search_faces
from podrace.sim.physics.ground import Ground
from podrace.sim.physics.walls import deepest_wall
from podrace.sim.state import RIDE_HEIGHT
from podrace.sim.vectors import UP, ZERO, Vector, dot, left_of, load, moved, scaled
from podrace.support.kernel import entry_kernel, inline_kernel, kernel
from podrace.support.records import Floats, Ints, Record, Table
from podrace.track.course import NONE

PROBE_RADIUS = 1.0
PROBE_STEP = 1.9  # less than a probe's width, so that no wall slips between two
WIDEST = 45.0
FURTHEST_ROAD = 8  # how far aside a line's road is looked for, where the line is not on one
STEEPEST_DESCENT = 2.5  # in one step of a probe
KERB = 0.5  # a step this high beside a line is the edge of its road
EMBANKMENT = 0.4  # a floor without drive that leans more across a line is no road
WALL_MARGIN = 1.1
DROP_MARGIN = 4.0
VERGE_GRIP = 0.8  # a surface with less than this share of the line's grip is not for racing on

# A lane's heights are a guide: it may be careless, or a straight line between far points.
LANE_HEIGHT_ERROR = 4.0
OTHER_DECK = 8.0
RAVINE = 25.0

# A detour is sought among lines this far apart, beside the lane.
DETOUR_SPACING = 2.0
DETOUR_LINES = 14  # on each side

ROAD, WALL, DROP = 0, 1, 2
STEP_COST = (0.0, 1e5, 30.0)  # of each; a line aside costs 1 a waypoint, and changing line:
SWERVE_COST = 4.0
NO_DRIVE_COST = 20.0


class Footing(Record):
    """The cheapest way to one of the lines beside a waypoint."""

    cost: float
    height: float
    floor: int  # the face, or NONE in the air
    found: int
    came_from: int


@entry_kernel
def walk(
    ground: Ground, waypoints: Table[Waypoint], lowest: Floats, lines: Ints, ways: Table[Footing]
) -> None:
    """Fills `ways[waypoint, line]`, for as many `lines` on each side as each waypoint is given.

    `lowest` is how low the lane is about to go.
    """
    for index in range(len(waypoints)):
        waypoint, before = waypoints[index], waypoints[max(index - 1, 0)]
        for line in range(DETOUR_LINES - lines[index], DETOUR_LINES + lines[index] + 1):
            way, end = ways[index][line], _beside(waypoint, line)  # type: ignore[index]
            if index == 0:
                way.floor, way.height = _floor_by_lane(ground, end, lowest[index])
                way.cost = 0.0
                continue
            for earlier in range(max(line - 1, 0), min(line + 1, 2 * DETOUR_LINES) + 1):
                last = ways[index - 1][earlier]  # type: ignore[index]
                cost = last.cost + abs(line - DETOUR_LINES) + SWERVE_COST * abs(line - earlier)
                if cost < way.cost:
                    x, y, _ = _beside(before, earlier)
                    found, floor, height = _stride(
                        ground, last.floor, (x, y, last.height), end, lowest[index]
                    )
                    cost += STEP_COST[found]
                    cost += (
                        0 if floor == NONE or ground.floors.faces[floor].drive else NO_DRIVE_COST
                    )
                    if cost < way.cost:
                        way.cost, way.height, way.floor = cost, height, floor
                        way.found, way.came_from = found, earlier


@inline_kernel
def _beside(waypoint: Waypoint, line: int) -> Vector:
    left = left_of(heading_of(waypoint))
    return moved(load(waypoint.position), left, (line - DETOUR_LINES) * DETOUR_SPACING)


@kernel
def _stride(
    ground: Ground, face: int, point: Vector, end: Vector, lowest: float
) -> tuple[int, int, float]:
    """What lies on the way to a point of a lane, and the face and the height there."""
    step, is_blocked = scaled((end[0] - point[0], end[1] - point[1], 0.0), 1 / 3), False
    for _ in range(3):
        if face != NONE:
            found, face, point = _probe(ground, face, point, step, ZERO)
            is_blocked |= found == WALL
    height = point[2]
    if face == NONE or abs(height - end[2]) > OTHER_DECK:
        lanes_face, lanes_height = _floor_by_lane(ground, end, lowest)
        is_lanes = lanes_face != NONE and abs(lanes_height - end[2]) < 0.5 * LANE_HEIGHT_ERROR
        if face == NONE or is_lanes or height < lowest - RAVINE:
            face, height = lanes_face, lanes_height
    return WALL if is_blocked else DROP if face == NONE else ROAD, face, height


@kernel
def _floor_by_lane(ground: Ground, point: Vector, lowest: float) -> tuple[int, float]:
    """The floor that a point of a lane stands for, and a car's height on it or in the air."""
    for above in (0.0, LANE_HEIGHT_ERROR - STEP_UP):
        face = search_faces(ground.floors, (point[0], point[1], point[2] + above), UP)
        if face != NONE:
            height = level_at(ground.floors.faces[face], point) + RIDE_HEIGHT
            if height > lowest - LANE_HEIGHT_ERROR:
                return face, height
    return NONE, point[2]


@entry_kernel
def survey(ground: Ground, waypoints: Table[Waypoint]) -> None:
    """Sets each waypoint's surface, edges and room, from its position and heading."""
    for index in range(len(waypoints)):
        waypoint = waypoints[index]
        ahead, left = heading_of(waypoint), left_of(heading_of(waypoint))
        waypoint.edge_left = waypoint.edge_right = WIDEST
        waypoint.room_left = waypoint.room_right = WIDEST
        for attempt in range(2 * FURTHEST_ROAD + 1):
            aside = float((attempt + 1) // 2 * (1 if attempt & 1 else -1))
            point = moved(load(waypoint.position), left, aside)
            face, height = _floor_by_lane(ground, point, point[2])
            if face == NONE:
                continue
            found, face, point = _probe(ground, face, (point[0], point[1], height), ZERO, ahead)
            surface = ground.floors.faces[face]
            bank = dot(load(surface.normal), left)
            if found != ROAD or (abs(bank) > EMBANKMENT and not surface.drive):
                continue
            waypoint.grip, waypoint.drive = surface.grip, surface.drive
            waypoint.bank = bank
            bump, top = _bump(ground, face, point, ahead)
            normal = load(ground.floors.faces[top if bump > KERB else face].normal)
            waypoint.slope = -dot(normal, ahead) / normal[2]
            waypoint.position[2] = point[2] + aside * waypoint.bank / surface.normal[2]
            edge, margin = _edge(ground, face, point, left, ahead)
            waypoint.edge_left, waypoint.room_left = edge + aside, edge + aside - margin
            waypoint.is_walled = int(margin != DROP_MARGIN)
            edge, margin = _edge(ground, face, point, scaled(left, -1.0), ahead)
            waypoint.edge_right, waypoint.room_right = edge - aside, edge - aside - margin
            waypoint.is_walled &= margin != DROP_MARGIN
            break


@kernel
def _edge(
    ground: Ground, face: int, point: Vector, way: Vector, ahead: Vector
) -> tuple[float, float]:
    """How far the road goes one way from a point on it, and how far to keep from its end."""
    own = ground.floors.faces[face]
    reached, step, margin = 0.0, PROBE_STEP, 0.0
    own_bump, _ = _bump(ground, face, point, ahead)
    while reached < WIDEST and step > 0.2:
        found, next_face, next_point = _probe(ground, face, point, scaled(way, step), ahead)
        if found == ROAD:
            surface = ground.floors.faces[next_face]
            kerb = next_point[2] - RIDE_HEIGHT - level_at(ground.floors.faces[face], next_point)
            kerb = max(abs(kerb), abs(_bump(ground, next_face, next_point, ahead)[0] - own_bump))
            if surface.grip < VERGE_GRIP * own.grip:
                found = DROP
            elif surface.drive < own.drive or kerb > KERB:
                found = WALL
        if found == ROAD:
            reached, face, point = reached + step, next_face, next_point
        else:
            margin = WALL_MARGIN if found == WALL else DROP_MARGIN
        if margin > 0:
            step *= 0.5
    return reached, margin


@kernel
def _bump(ground: Ground, face: int, point: Vector, ahead: Vector) -> tuple[float, int]:
    """The height and the face of whatever is laid on a face, between one waypoint and the next."""
    surface, height, highest = ground.floors.faces[face], 0.0, face
    for step in range(-2, 3 if surface.is_layered else -2):
        spot = moved(moved(point, UP, 2 * STEP_UP), ahead, float(step))
        top = search_faces(ground.floors, spot, UP)
        if top != NONE:
            rise = level_at(ground.floors.faces[top], spot) - level_at(surface, spot)
            height, highest = (rise, top) if rise > height else (height, highest)
    return height, highest


@kernel
def _probe(
    ground: Ground, face: int, start: Vector, step: Vector, spine: Vector
) -> tuple[int, int, Vector]:
    """What is a level step from a point over a face; the face there; and a car's place on it.

    Spheres at both ends of `spine` reach halfway to the next waypoints' probes.
    """
    point, up = moved(start, step, 1.0), load(ground.floors.faces[face].normal)
    reached = nearby_face(ground.floors, face, point)
    if reached == NONE:
        reached = face_reached(ground.floors, face, point, step, up)
    if reached != NONE:
        surface = ground.floors.faces[reached]
        height = level_at(surface, point) + RIDE_HEIGHT
        if height < start[2] - STEEPEST_DESCENT:
            reached = NONE
        else:
            point = (point[0], point[1], height)
    # A car leaves the wall under a lip behind it.
    lift = PROBE_RADIUS - RIDE_HEIGHT + max(start[2] - point[2], 0.0)
    for end in range(2 if spine[0] or spine[1] else 1):
        centre = moved(moved(point, UP, lift), spine, PROBE_RADIUS * (1 - 2 * end))
        depth, way_out = deepest_wall(ground.floors, ground.walls, centre, PROBE_RADIUS, up)
        if depth > 0 and dot(way_out, spine) < 0.9:
            return WALL, reached, point
    return DROP if reached == NONE else ROAD, reached, point
