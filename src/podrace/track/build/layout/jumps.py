"""Jumps: a ramp, a table and a ramp, the same both ways, so that a slow car just drives over."""

import numpy as np

from podrace.track.build.description import Impossible
from podrace.track.build.layout.curves import turn_between
from podrace.track.build.layout.road import STATION_STEP, Road

TABLE_REACH = 12.0
RAMP_LENGTH = 36.0
FLIGHT_REACH = 150.0  # from the middle, to where a car at top speed has landed
MOST_TURN = np.radians(4)
JUMP_HEADROOM = 16.0


def add_jump(road: Road, station: int, height: float, what: str) -> None:
    flight = road.around(station, FLIGHT_REACH)
    problem = _problem(road, station)
    if problem:
        raise Impossible(
            f"{what}, at {road.place(station)}, needs {FLIGHT_REACH:.0f} units of "
            f"straight, open road on each side, but {problem}"
        )
    stations = road.around(station, TABLE_REACH + RAMP_LENGTH)
    away = np.abs(np.arange(len(stations)) - len(stations) // 2) * STATION_STEP
    climbed = np.clip((TABLE_REACH + RAMP_LENGTH - away) / RAMP_LENGTH, 0, 1)
    # The foot is curved, so that it does not bottom the springs; the lip is sharp.
    road.height[stations] += height * np.where(climbed < 0.4, climbed**2 / 0.8, climbed - 0.2) / 0.8
    road.ramp[stations[:-1]] = True
    road.flight[flight] = True
    road.creases.update(stations[::3].tolist())


def _problem(road: Road, station: int) -> str | None:
    flight = road.around(station, FLIGHT_REACH)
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
