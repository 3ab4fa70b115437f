"""Leads a long move round the bends of the road, so that it passes the gates on the way."""

from typing import NamedTuple

import numpy as np

from podrace.replay.trace.curve import Knots, is_teleport
from podrace.replay.trace.locate import locate
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import NONE, Paths
from podrace.track.geometry import dots, in_units, lengths

SHORTEST_ROUTE = 30.0
# A route that is no more than this longer than its chord is straight enough.
LEAST_DETOUR = 0.4
# Over more than this, the bends at its ends would swing a curve off even a straight road.
LONGEST_CHORD = 120.0
_SPACING = 15.0
_MOST_WAYPOINTS = 64  # in one move
_WALL_CLEARANCE = 1.0


class _Road(NamedTuple):
    """The paths' points, in units."""

    values: Floats
    places: Floats
    heading: Floats
    leftwards: Floats
    room: Floats  # (points, 2): to the left, and to the right


class _Bearings(NamedTuple):
    found: Bools
    values: Floats
    places: Floats  # on the path, level with the car
    sides: Floats


def with_waypoints(knots: Knots, paths: Paths) -> Knots:
    times, positions = knots
    moves = np.flatnonzero(~is_teleport(np.full(len(times) - 1, SHORTEST_ROUTE), np.diff(times)))
    if len(moves) == 0 or paths.lap_length <= 0 or len(paths.points) == 0:
        return knots
    road, lap, spans = _road(paths), paths.lap_length / ONE, np.diff(times)[moves]
    start, end = (_bearings(paths, road, positions[rows]) for rows in (moves, moves + 1))
    drops = (start.values - end.values + lap / 2) % lap - lap / 2
    routes = np.abs(drops)
    bends = start.found & end.found & (routes >= SHORTEST_ROUTE) & ~is_teleport(routes, spans)
    chords = np.minimum(lengths(end.places - start.places), LONGEST_CHORD)
    bends &= routes > chords + LEAST_DETOUR
    pieces = np.where(bends, np.minimum(routes // _SPACING, _MOST_WAYPOINTS), 1).astype(np.int64)
    move, place = spread_runs(pieces - 1)
    share = (place + 1) / pieces[move]
    start, end = (_Bearings._make(column[move] for column in each) for each in (start, end))
    found = _on_paths(paths, road, (start.values - drops[move] * share) % lap, share, start, end)
    kept = ~np.isnan(found[:, 0])
    at = (times[moves][move] + spans[move] * share).astype(np.int64)
    where = moves[move][kept] + 1
    return Knots(np.insert(times, where, at[kept]), np.insert(positions, where, found[kept], 0))


def _road(paths: Paths) -> _Road:
    x, y, bank = (paths.points[field] / ONE for field in ("heading_x", "heading_y", "bank"))
    room = np.column_stack([paths.points["left"], paths.points["right"]]) / ONE - _WALL_CLEARANCE
    heading, leftwards = np.column_stack([x, y, 0 * x]), np.column_stack([-y, x, bank])
    places = in_units(paths.points)
    return _Road(paths.points["value"] / ONE, places, heading, leftwards, np.maximum(room, 0))


def _bearings(paths: Paths, road: _Road, positions: Floats) -> _Bearings:
    points: Ints = locate(paths, positions)
    offsets, heading = positions - road.places[points], road.heading[points]
    along, sides = dots(offsets, heading), np.cross(heading, offsets)[:, 2]
    places = road.places[points] + along[:, None] * heading
    return _Bearings(points != NONE, road.values[points] - along, places, sides)


def _on_paths(
    paths: Paths, road: _Road, wanted: Floats, share: Floats, start: _Bearings, end: _Bearings
) -> Floats:
    """The place with each value, beside the link that comes nearest to the move's ends; or NaN."""
    found, least = np.full((len(wanted), 3), np.nan), np.full(len(wanted), np.inf)
    sides = start.sides + share * (end.sides - start.sides)
    by_value = np.argsort(wanted)
    ascending = wanted[by_value]
    for link in paths.links:
        own = np.arange(link.first_point, link.first_point + link.point_count)[::-1]
        rows = by_value[slice(*np.searchsorted(ascending, road.values[own[[0, -1]]]))]
        if len(rows) == 0:
            continue
        cost = np.zeros(len(rows))
        for each in (start, end):
            cost += lengths(_along(road, own, road.places, each.values[rows]) - each.places[rows])
        least[rows] = np.minimum(least[rows], cost)
        rows = rows[cost == least[rows]]
        places, leftwards, room = (
            _along(road, own, column, wanted[rows])
            for column in (road.places, road.leftwards, road.room)
        )
        found[rows] = places + leftwards * np.clip(sides[rows], -room[:, 1], room[:, 0])[:, None]
    return found


def _along(road: _Road, points: Ints, column: Floats, values: Floats) -> Floats:
    return np.column_stack([np.interp(values, road.values[points], c) for c in column[points].T])
