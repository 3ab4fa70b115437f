"""The line that bends least while it stays between the walls."""

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.sparse.linalg import spsolve

from podrace.support.records import Floats
from podrace.workshop.layout.curves import smoothed
from podrace.workshop.layout.road import STATION_STEP, Road

WALL_MARGIN = 3.4  # from a lane to the wall: half a car, and room for error
STRIDE = 3  # stations between the points that are solved for
CENTRING = 2e-6  # draws the line to the middle of a long straight
FLIGHT_CENTRING = 1e-2  # nobody can steer in the air
PINNED = 1e3
NEWTON_STEPS = 24


def lane_room(road: Road) -> Floats:
    """How far to either side a lane may lie. It closes in on a jump."""
    flight = smoothed(road.flight.astype(np.float64), 30 / STATION_STEP, road.closed)
    return np.asarray((road.half - WALL_MARGIN) * (1 - 0.3 * flight))


def racing_line(road: Road, ends: tuple[Floats, Floats] | None = None) -> Floats:
    """An offset for each station. An open road starts and ends on the lines in `ends`."""
    stations = np.arange(0, road.last + (not road.closed), STRIDE)
    count, room = len(stations), lane_room(road)
    middles = np.arange(count) if road.closed else np.arange(1, count - 1)
    columns = (middles[:, None] + [-1, 0, 1]) % count
    bend = sparse.csr_array(
        (np.tile([1.0, -2.0, 1.0], len(middles)), columns.ravel(), 3 * np.arange(len(middles) + 1)),
        shape=(len(middles), count),
    )
    pull, target = np.where(road.flight[stations], FLIGHT_CENTRING, CENTRING), np.zeros(count)
    if ends:
        pull[[0, 1, -2, -1]] = PINNED
        target[[0, 1, -2, -1]] = np.concatenate([ends[0][[0, STRIDE]], ends[1][[-1 - STRIDE, -1]]])
    stiffness, force = sparse.diags_array(pull), -pull * target
    for axis in (0, 1):
        moved = bend @ sparse.diags_array(road.left[stations, axis])
        stiffness = stiffness + moved.T @ moved
        force += moved.T @ (bend @ road.plan[stations, axis])
    offsets = _least_within(stiffness.tocsc(), force, room[stations])
    if road.closed:
        stations, offsets = np.append(stations, road.last), np.append(offsets, offsets[0])
    spline = CubicSpline(stations, offsets, bc_type="periodic" if road.closed else "natural")
    return np.asarray(np.clip(spline(np.arange(road.last + 1)), -room, room))


def _least_within(stiffness: sparse.csc_array, force: Floats, room: Floats) -> Floats:
    """Minimises x·Kx/2 + f·x for |x| < room, by a primal-dual interior-point method."""
    x = np.zeros(len(room))
    signs = np.array([[-1.0], [1.0]])
    pressure = np.full((2, len(room)), 0.1)  # from each wall
    for _ in range(NEWTON_STEPS):
        slack = room - signs * x
        barrier = max(0.2 * float((slack * pressure).mean()), 1e-9)
        system = stiffness + sparse.diags_array((pressure / slack).sum(axis=0))
        downhill = -(stiffness @ x + force + (signs * barrier / slack).sum(axis=0))
        step = spsolve(system.tocsc(), downhill, permc_spec="NATURAL")
        change = (barrier + pressure * signs * step) / slack - pressure
        overshoot = max((signs * step / slack).max(), (-change / pressure).max())
        share = 0.98 / max(overshoot, 0.98)
        x, pressure = x + share * step, pressure + share * change
    return x
