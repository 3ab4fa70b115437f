"""Leads a long move round the bends of the road, so that it passes the gates on the way."""

import numpy as np

from podrace.replay.drive import points_of
from podrace.replay.trace.curve import Knots, is_teleport
from podrace.replay.trace.locate import locate
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import NONE, Paths
from podrace.track.rays import lengths

SHORTEST_ROUTE = 30.0
# A route that is no more than this longer than its chord is straight enough.
LEAST_DETOUR = 0.4
_SPACING = 12.0
_MOST_WAYPOINTS = 256  # in one move


def with_waypoints(knots: Knots, paths: Paths) -> Knots:
    times, positions = knots
    moves = np.flatnonzero(~is_teleport(np.full(len(times) - 1, SHORTEST_ROUTE), np.diff(times)))
    if len(moves) == 0 or paths.lap_length <= 0:
        return knots
    starts, ends = locate(paths, positions[moves]), locate(paths, positions[moves + 1])
    places, values = points_of(paths.points) / ONE, paths.points["value"]
    half = paths.lap_length // 2
    drops = (values[starts] - values[ends] + half) % paths.lap_length - half
    routes = np.abs(drops) / ONE
    bends = (starts != NONE) & (ends != NONE) & (routes >= SHORTEST_ROUTE)
    bends &= routes > lengths(places[ends] - places[starts]) + LEAST_DETOUR
    bends &= ~is_teleport(routes, np.diff(times)[moves])
    moves, starts, ends, drops = moves[bends], starts[bends], ends[bends], drops[bends]
    pieces = np.minimum(routes[bends] // _SPACING, _MOST_WAYPOINTS).astype(np.int64)
    move, place = spread_runs(pieces - 1)
    share = (place + 1) / pieces[move]
    wanted = (values[starts][move] - drops[move] * share) % paths.lap_length
    found = _on_paths(paths, wanted, starts[move], ends[move])
    at = times[moves][move] + (np.diff(times)[moves][move] * share).astype(np.int64)
    kept = ~np.isnan(found[:, 0])
    where = moves[move][kept] + 1
    return Knots(np.insert(times, where, at[kept]), np.insert(positions, where, found[kept], 0))


def _on_paths(paths: Paths, wanted: Floats, starts: Ints, ends: Ints) -> Floats:
    """The place with each value, on the link that comes nearest to the move's ends; or NaN."""
    places, values = points_of(paths.points) / ONE, paths.points["value"]
    found, least = np.full((len(wanted), 3), np.nan), np.full(len(wanted), np.inf)
    by_value = np.argsort(wanted)
    ascending = wanted[by_value]
    for link in paths.links:
        own = np.arange(link.first_point, link.first_point + link.point_count)[::-1]
        rows = by_value[slice(*np.searchsorted(ascending, values[own[[0, -1]]]))]
        if len(rows) == 0:
            continue
        asked = np.stack([wanted[rows], values[starts[rows]], values[ends[rows]]])
        here, *beside = np.stack([np.interp(asked, values[own], a) for a in places[own].T], -1)
        cost = lengths(beside[0] - places[starts[rows]]) + lengths(beside[1] - places[ends[rows]])
        better = cost < least[rows]
        found[rows[better]], least[rows[better]] = here[better], cost[better]
    return found
