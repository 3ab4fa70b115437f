"""Jumps: a ramp, a table and a ramp, the same both ways, so that a slow car just drives over."""

import numpy as np

from podrace.support.records import Ints
from podrace.workshop.description import Impossible
from podrace.workshop.layout.curves import turn_between
from podrace.workshop.layout.road import STATION_STEP, Road

TABLE_REACH = 12.0
RAMP_LENGTH = 36.0
FOOT = 0.4  # the share of a ramp that curves up from the road, so as not to bottom the springs
FASTEST, GRAVITY = 95.0, 9.81
MOST_TURN = np.radians(4)
JUMP_HEADROOM = 16.0


def flight_reach(height: float) -> float:
    """From the middle of a jump to where the fastest car has landed."""
    climb = FASTEST * height / (RAMP_LENGTH * (1 - FOOT / 2))
    seconds = (climb + np.sqrt(climb**2 + 2 * GRAVITY * height)) / GRAVITY
    return float(max(FASTEST * seconds - TABLE_REACH, TABLE_REACH + RAMP_LENGTH))


def add_jump(road: Road, station: int, height: float, what: str) -> None:
    flight = road.around(station, flight_reach(height))
    if problem := _problem(road, station, flight):
        raise Impossible(
            f"{what}, at {road.place(station)}, needs {flight_reach(height):.0f} units of "
            f"straight, open road on each side, but {problem}"
        )
    stations = road.around(station, TABLE_REACH + RAMP_LENGTH)
    away = np.abs(np.arange(len(stations)) - len(stations) // 2) * STATION_STEP
    climbed = np.clip((TABLE_REACH + RAMP_LENGTH - away) / RAMP_LENGTH, 0, 1)
    profile = np.where(climbed < FOOT, climbed**2 / (2 * FOOT), climbed - FOOT / 2)
    road.height[stations] += height * profile / profile.max()
    road.ramp[stations[:-1]] = True
    road.flight[flight] = True
    road.creases.update(stations[::3].tolist())


def _problem(road: Road, station: int, flight: Ints) -> str | None:
    if flight.min() == 0 or flight.max() == road.last:
        return "the lap line is nearer" if road.closed else f"{road.label} ends sooner"
    if np.abs(turn_between(road.heading[station], road.heading[flight])).max() > MOST_TURN:
        return "the road bends"
    if not road.walled[flight].all():
        return "a branch meets the road"
    if road.tunnel[flight].any() or road.headroom[flight].min() < JUMP_HEADROOM:
        return "a tunnel or a bridge is overhead"
    if road.ramp[flight].any():
        return "another jump is there"
    return None
