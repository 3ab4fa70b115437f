"""Marks a description's features on its roads, and the room that hazards leave for lanes."""

import numpy as np
from scipy.ndimage import grey_erosion

from podrace.support.records import Ints
from podrace.workshop.description import Obstacle
from podrace.workshop.layout.curves import STATION_STEP, runs_of, smoothed, turn_between
from podrace.workshop.layout.stations import (
    LEFT,
    RIGHT,
    SIDES,
    SIGNS,
    WALL_MARGIN,
    Disc,
    Layout,
    Road,
)

TABLE_REACH = 12.0
RAMP_LENGTH = 36.0
FOOT = 0.4  # the share of a ramp that curves up from the road, so as not to bottom the springs
FASTEST, GRAVITY = 95.0, 9.81
GAP_SPEED = 48.0  # the least that clears a gap, whose ramps are as high as that takes
DROP_SPEED = 55.0  # a car that goes over a drop at this speed lands on straight road
MOST_TURN = np.radians(4)
JUMP_HEADROOM = 16.0
CHASM = 23.0  # under the lowest road: just beyond where a falling car is rescued
EDGE_MARGIN = 6.0  # from a lane to an open edge
OBSTACLE_RADIUS = 2.5
GRID_REACH = 100.0
SWERVE_RADIUS, SWERVE_REACH = 280.0, 140.0  # of a lane that gives way to something


def mark_stretches(layout: Layout) -> None:
    for _, surface, road, stations in layout.stretches("surface"):
        road.slip[stations] = surface.slip
    for _, edge, road, stations in layout.stretches("open_edge"):
        room = np.maximum(road.half[stations] - EDGE_MARGIN, 1)
        for side in SIDES[edge.side]:
            road.open[stations, side] = True
            road.bounds[stations, side] = np.minimum(road.bounds[stations, side], room)
        _undercut(layout, road, stations)
    for _, gap, road, station in layout.places("gap"):
        _undercut(layout, road, road.around(station, gap.length / 2))
    for _, bridge, road, stations in layout.stretches("bridge"):
        road.depth[stations] = bridge.depth
    for _, canyon, road, stations in layout.stretches("canyon"):
        road.cliffs[stations] = canyon.height
    for what, _, road, stations in layout.stretches("tunnel"):
        for junction in stations[~road.walled[stations].all(axis=1)][:1]:
            layout.faults.add([road.fault(junction, f"{what} covers the junction at {{}}")])
        road.tunnel[stations], road.open[stations] = True, False
    for road in layout.roads:
        road.depth = smoothed(road.depth, 8, road.closed)
        road.cliffs = smoothed(road.cliffs, 12, road.closed)


def add_hazards(layout: Layout) -> None:
    for what, jump, road, station in layout.places("jump"):
        with layout.faults.kept():
            _add_jump(road, station, jump.height, what, TABLE_REACH)
    for what, gap, road, station in layout.places("gap"):
        with layout.faults.kept():
            _add_gap(road, station, gap.length, what)
    for what, obstacle, road, station in layout.places("obstacle"):
        with layout.faults.kept():
            _add_obstacle(layout, road, station, obstacle, what)
    for road in layout.roads:
        for lip in np.flatnonzero(road.ledge).tolist():
            with layout.faults.kept():
                _add_landing(road, lip)
        _ease_bounds(layout, road)


def _add_jump(road: Road, station: int, height: float, what: str, table: float) -> None:
    """A ramp, a table and a ramp, the same both ways, so that a slow car just drives over."""
    climb = FASTEST * height / (RAMP_LENGTH * (1 - FOOT / 2))
    seconds = (climb + np.sqrt(climb**2 + 2 * GRAVITY * height)) / GRAVITY
    reach = max(FASTEST * seconds - table, table + RAMP_LENGTH)  # to where the fastest car lands
    needs = f"{what}, at {{}}, needs {reach:.0f} units of straight, open road on each side"
    _clear_flight(road, station, road.around(station, reach), needs)
    stations = road.around(station, table + RAMP_LENGTH)
    away = np.abs(np.arange(len(stations)) - len(stations) // 2) * STATION_STEP
    climbed = np.clip((table + RAMP_LENGTH - away) / RAMP_LENGTH, 0, 1)
    profile = np.where(climbed < FOOT, climbed**2 / (2 * FOOT), climbed - FOOT / 2)
    road.height[stations] += height * profile / profile.max()
    road.ramp[stations[:-1]] = True
    road.creases.update(stations[::3].tolist())


def _add_gap(road: Road, station: int, length: float, what: str) -> None:
    """A jump with no table."""
    reach = STATION_STEP * round(length / 2 / STATION_STEP)
    slope = GRAVITY * reach / GAP_SPEED**2
    _add_jump(road, station, slope * RAMP_LENGTH * (1 - FOOT / 2), what, reach)
    road.gap[road.around(station, reach)[:-1]] = True


def _add_landing(road: Road, lip: int) -> None:
    reach = DROP_SPEED * np.sqrt(2 * max(road.height[lip] - road.height[lip + 1], 0) / GRAVITY)
    stations = road.around(lip, reach)
    needs = f"the drop at {{}}, needs {reach:.0f} units of straight, open road beyond it"
    _clear_flight(road, lip, stations[max(len(stations) // 2 - 5, 0) :], needs)
    road.ramp[max(lip - 3, 0) : lip] = True


def _clear_flight(road: Road, station: int, flight: Ints, needs: str) -> None:
    ends = "the lap line is nearer" if road.closed else f"{road.label} ends sooner"
    turns = np.abs(turn_between(road.heading[station], road.heading[flight]))
    is_covered = road.tunnel[flight] | (road.headroom[flight] < JUMP_HEADROOM)
    problems = {
        ends: flight % road.last == 0,
        "the road bends": turns > MOST_TURN,
        "a branch meets the road": ~road.walled[flight],
        "a tunnel or a bridge is overhead": is_covered,
        "another jump is there": road.ramp[flight],
    }
    for problem, where in problems.items():
        if where.any():
            raise road.fault(station, f"{needs}, but {problem}")
    road.flight[flight] = True


def _undercut(layout: Layout, road: Road, stations: Ints) -> None:
    """Takes the land away, which is not solid, from where a car can fall."""
    near = np.unique([road.around(station, 20) for station in stations[::5]])
    floor = min(other.height.min() for other in layout.roads) - CHASM
    road.depth[near] = road.height[near] - floor


def _add_obstacle(layout: Layout, road: Road, station: int, obstacle: Obstacle, what: str) -> None:
    """Lanes that would meet it pass on the side with more room."""
    disc = Disc(road.surface(station, obstacle.left), OBSTACLE_RADIUS * obstacle.size)
    plazas = layout.plazas.values()
    on_plaza = any(np.linalg.norm(disc.centre - p.centre) < p.radius for p in plazas)
    if road.gap[station] or (abs(obstacle.left) > road.half[station] and not on_plaza):
        raise road.fault(station, f"{what}, at {{}}, does not stand on the road")
    if road is layout.main and station in road.around(0, GRID_REACH):
        raise road.fault(station, f"{what}, at {{}}, stands on the grid")
    layout.obstacles.append((obstacle, disc))
    for way in layout.roads:
        away = disc.centre[:2] - way.plan
        ahead, left = ((away * axis).sum(axis=1) for axis in (way.heading, way.left))
        reach = disc.radius + WALL_MARGIN
        beside = (np.abs(ahead) < reach + 2) & (np.abs(left) < way.half + disc.radius)
        for run in runs_of(beside & (np.abs(way.height - disc.centre[2]) < 6)):
            to_right, to_left = np.minimum(way.bounds[run], way.half[run, None]).min(axis=0)
            side = LEFT if left[run].mean() >= (to_left - to_right) / 2 else RIGHT
            room = SIGNS[side] * left[run] - reach
            way.bounds[run, side] = np.minimum(way.bounds[run, side], room)


def _ease_bounds(layout: Layout, road: Road) -> None:
    """Lanes give way in a gentle curve, and need somewhere left to go."""
    if np.isinf(road.bounds).all():
        return
    away = np.arange(-SWERVE_REACH, SWERVE_REACH + 1, STATION_STEP)[:, None]
    mode = "wrap" if road.closed else "nearest"
    road.bounds = grey_erosion(road.bounds, structure=-(away**2) / (2 * SWERVE_RADIUS), mode=mode)
    room = np.minimum(road.bounds, road.half[:, None] - WALL_MARGIN).sum(axis=1)
    layout.faults.add(
        road.fault(run[room[run].argmin()], "obstacles leave cars no way through at {}")
        for run in runs_of(room < 0.5)
    )
