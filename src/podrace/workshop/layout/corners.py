"""Turns a description's points into a road: straights joined by rounded corners."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from podrace.support.records import Bools, Floats
from podrace.track.geometry import unit
from podrace.workshop.description import Faults, Impossible, Point
from podrace.workshop.layout import curves
from podrace.workshop.layout.curves import STATION_STEP
from podrace.workshop.layout.stations import SHORTEST_LAP, Bend, Road, check_length

STRAIGHT_ON = 1e-3  # radians
SHARPEST_TURN = np.radians(175)
SHORTEST_BRANCH = 100
# The distances over which a bend, a change of width, a slope and a bank set in.
BEND_EASING, WIDTH_EASING, SLOPE_EASING, BANK_EASING = 6.0, 16.0, 20.0, 30.0
# A steep bank sets in more slowly, or its rising edge would throw a fast car into the air.
TWIST_EASING = 480.0


def point_labels(points: list[Point]) -> list[str]:
    return [f'point "{p.name}"' if p.name else f"point {n}" for n, p in enumerate(points, 1)]


def road_through(
    label: str, points: list[Point], labels: list[str], width: float, closed: bool, faults: Faults
) -> Road:
    """A closed road starts in the middle of its first point's bend."""
    spots = np.array([point.at for point in points])
    legs = np.roll(spots, -1, axis=0) - spots
    lengths = np.linalg.norm(legs, axis=1)
    turns = curves.turn_between(np.roll(legs, 1, axis=0), legs)
    if not closed:
        turns[[0, -1]], lengths[-1] = 0, np.inf
    names = [f"{point} of {label}" for point in labels]
    reaches = _reaches(points, names, lengths, turns, faults)
    arcs = _arcs(spots, unit(np.roll(legs, 1, axis=0)), turns, reaches)
    line = np.concatenate([*arcs, arcs[0][:1]] if closed else arcs)
    along = curves.distances_along(line)
    check_length(along[-1], label, SHORTEST_LAP if closed else SHORTEST_BRANCH)
    ends = np.cumsum([len(arc) for arc in arcs])
    bends = np.stack([along[ends - [len(arc) for arc in arcs]], along[ends - 1]], axis=1)
    origin = bends[0].mean()
    stations = curves.even_stations(along[-1])
    at = (stations + origin) % along[-1] if closed else stations

    def eased(values: Floats, distance: float) -> Floats:
        return curves.smoothed(values, distance / STATION_STEP, closed)

    widths = np.repeat([point.width or width for point in points], 2)
    half = np.interp(at, bends.ravel(), widths / 2, period=along[-1] if closed else None)
    plan = eased(curves.interpolate(at, along, line), BEND_EASING)
    road = Road(label, plan, eased(half, WIDTH_EASING), closed)
    middles = bends.mean(axis=1) - origin
    for name, point, middle in zip(labels, points, middles, strict=True):
        road.bends[name] = Bend(round(middle / stations[1]), point.radius, point.width or width)
    _add_heights(road, points, middles, stations)
    leans = -np.where(turns < -STRAIGHT_ON, -1, 1) * np.tan(np.radians([p.bank for p in points]))
    easing = max(BANK_EASING, np.sqrt(TWIST_EASING * np.abs(leans).max() * half.max()))
    road.bank = eased(_banks(leans, bends + np.array([-easing, easing]), at, along[-1]), easing)
    return road


def _reaches(
    points: list[Point], names: list[str], lengths: Floats, turns: Floats, faults: Faults
) -> Floats:
    """How far before and after each point its bend reaches."""

    def refuse(where: Bools, message: str) -> None:
        faults.add(Impossible(message.format(names[n]), points[n].at) for n in where.nonzero()[0])

    same, is_last = lengths < 1, np.arange(len(points)) == len(points) - 1
    back = (np.abs(turns) > SHARPEST_TURN) & ~same & ~np.roll(same, 1)
    refuse(same & is_last, "{} repeats the first point: leave it out, as the lap closes itself")
    refuse(same & ~is_last, "{} and the point after it are in the same place")
    refuse(back, "the road folds over at {}: it turns straight back")
    radii = np.array([point.radius or 0.0 for point in points])
    asked = radii * np.tan(np.abs(turns) / 2) * ~back
    free = (radii == 0) & (np.abs(turns) > STRAIGHT_ON)
    spare = lengths - asked - np.roll(asked, -1)
    for n in np.flatnonzero((spare < -0.5) & ~same):
        cause = f"the bends at {names[n]} and the point after it overlap by {-spare[n]:.0f} units"
        advice = "give them a smaller radius, or move them apart"
        faults.add([Impossible(f"{cause}: {advice}", points[n].at)])
    if (same | back).any():
        raise Impossible
    if (spare < -0.5).any():  # bends that fit let the other faults be found
        for_free = 0.3 * lengths.clip(max=1e6) * (free | np.roll(free, -1))
        wanted = asked + np.roll(asked, -1) + for_free
        fits = np.where(spare < -0.5, lengths / np.maximum(wanted, 1), 1)
        asked *= np.minimum(fits, np.roll(fits, 1))
        spare = lengths - asked - np.roll(asked, -1)
    share = np.maximum(spare, 0) / np.where(free & np.roll(free, -1), 2, 1)
    return np.asarray(np.where(free, np.minimum(share, np.roll(share, 1)), asked))


def _arcs(spots: Floats, arrivals: Floats, turns: Floats, reaches: Floats) -> list[Floats]:
    arcs = []
    for spot, heading, turn, reach in zip(spots, arrivals, turns, reaches, strict=True):
        if abs(turn) <= STRAIGHT_ON:
            arcs.append(spot[None])
            continue
        radius = reach / np.tan(turn / 2)  # negative in a right-hand bend
        angles = np.linspace(0, turn, 3 + int(abs(turn) * 60))[:, None]
        curve = np.sin(angles) * heading + (1 - np.cos(angles)) * curves.leftwards(heading)
        arcs.append(spot - reach * heading + radius * curve)
    return arcs


def _add_heights(road: Road, points: list[Point], middles: Floats, stations: Floats) -> None:
    """The slopes are those of a road with its drops taken out, which are then put back."""
    fallen, given = np.zeros(len(stations)), []
    for point, middle in zip(points, middles, strict=True):
        if point.height is not None:
            given.append((middle, point.height + fallen[-1]))
        if point.drop:
            lip = min(round(middle / stations[1]), road.last - 1)
            road.ledge[lip] = True
            fallen[lip + 1 :] += point.drop
    slopes = height_profile(np.array(given or [(0.0, 0.0)]), stations, road.closed, fallen[-1])
    climb = fallen[-1] * stations / stations[-1]
    eased = curves.smoothed(slopes - climb, SLOPE_EASING / STATION_STEP, road.closed)
    road.height = eased + climb - fallen


def height_profile(given: Floats, stations: Floats, closed: bool, climb: float = 0.0) -> Floats:
    """Through rows of distance and height, never overshooting. A lap ends `climb` higher."""
    if closed:
        lap = np.array([stations[-1], climb])
        given = np.concatenate([given - lap, given, given + lap])
    given = given[np.diff(given[:, 0], prepend=-np.inf) > 1e-6]
    return np.asarray(PchipInterpolator(given[:, 0], given[:, 1])(stations))


def _banks(leans: Floats, bends: Floats, at: Floats, length: float) -> Floats:
    """Each bend's bank between its two ends, and the mean of two that overlap."""
    total, count = np.zeros(len(at)), np.zeros(len(at))
    for index in np.flatnonzero(leans):
        start, end = bends[index]
        within = (at - start) % length <= end - start
        total[within] += leans[index]
        count[within] += 1
    return total / np.maximum(count, 1)
