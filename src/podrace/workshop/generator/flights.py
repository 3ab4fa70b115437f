"""The jumps and drops that a car could make from the rim of a floor."""

from typing import NamedTuple

import numpy as np

from podrace.support.records import Floats, Ints
from podrace.track.course import NONE
from podrace.track.geometry import UP
from podrace.workshop.generator.floor_map import FloorMap
from podrace.workshop.layout.curves import circle, first_of_each

LONGEST_FLIGHT, DEEPEST_FALL = 240.0, 150.0
TAKE_OFF_SPEED, GRAVITY = 70.0, 9.81
FLIGHT_COST = 100.0  # against units driven

_HEADINGS = 32
_MOST_LIPS = 600
_SHORTEST_RUN, _GOOD_RUN = 6.0, 48.0  # straight, before the lip and after the landing
_GOOD_ROOM = 16.0
_OTHER_FLOOR = 4.0


class Flights(NamedTuple):
    lips: Ints
    landings: Ints
    costs: Floats


def flights_from(floor: FloorMap, spots: Ints) -> Flights:
    """Those that leave these spots. Straight, level and central ones cost least."""
    rim = spots[floor.is_rim[spots]]
    rim = rim[np.random.default_rng(0).permutation(len(rim))]
    lips, ways = _take_offs(floor, rim, circle(4)[:-1])
    chosen = lips[first_of_each(lips)][:_MOST_LIPS]
    lips, ways = _take_offs(floor, chosen, circle(_HEADINGS)[:-1])
    run_up = _run_cost(floor, lips, -ways)
    has_run = np.isfinite(run_up)
    lips, ways, run_up = lips[has_run], ways[has_run], run_up[has_run]

    starts, slopes = floor.points[lips], floor.slopes(lips, ways)[:, None]
    out = np.arange(1.5 * floor.cell, LONGEST_FLIGHT, floor.cell)
    arcs = starts[:, None] + ways[:, None] * out[:, None]
    arcs[..., 2] += slopes * out - GRAVITY / 2 * (out / TAKE_OFF_SPEED) ** 2 * (1 + slopes**2)
    below = floor.under(arcs, 0.5, DEEPEST_FALL + LONGEST_FLIGHT)
    heights = np.where(below == NONE, -1e6, floor.points[below, 2])
    is_new = np.abs(np.diff(heights, axis=1, prepend=-1e6)) > _OTHER_FLOOR
    flight, step = np.nonzero(is_new & (heights > starts[:, 2:] - DEEPEST_FALL))
    lips, landings, ways = lips[flight], below[flight, step], ways[flight]

    launch, ends = arcs[flight, 0] + UP, floor.points[landings] + UP
    fall = np.maximum(starts[flight, 2] + 1 - ends[:, 2], 0)
    ends[:, 2] = np.minimum(ends[:, 2] + fall, arcs[flight, step, 2] + 1)
    costs = FLIGHT_COST + out[step] + 4 * fall + run_up[flight] + _run_cost(floor, landings, ways)
    kept = np.isfinite(costs) & floor.is_clear(launch, ends)
    return Flights(lips[kept], landings[kept], costs[kept])


def _take_offs(floor: FloorMap, rim: Ints, headings: Floats) -> tuple[Ints, Floats]:
    """Each spot and heading at which the floor ends, and not at a wall."""
    lips = np.repeat(rim, len(headings))
    ways = np.tile(np.c_[headings, np.zeros(len(headings))], (len(rim), 1))
    reach = 2 * floor.cell
    ends_here = floor.march(floor.points[lips], lips, ways, reach)[0] < reach
    lips, ways = lips[ends_here], ways[ends_here]
    starts, aims = floor.points[lips] + 0.8 * UP, ways + floor.slopes(lips, ways)[:, None] * UP
    is_open = floor.is_clear(starts, starts + 1.5 * reach * aims)
    return lips[is_open], ways[is_open]


def _run_cost(floor: FloorMap, spots: Ints, ways: Floats) -> Floats:
    """How poor the ground is that leads away from each end of a flight; inf if there is none."""
    run, _ = floor.march(floor.points[spots], spots, ways, _GOOD_RUN)
    _, inside = floor.march(floor.points[spots], spots, ways, 2 * _SHORTEST_RUN)
    across = np.cross(UP, ways)
    room = [floor.march(floor.points[inside], inside, s * across, _GOOD_ROOM)[0] for s in (1, -1)]
    cost = 3 * (_GOOD_RUN - run) + 400 / (1 + np.minimum(*room))
    cost += 300 * np.abs(floor.slopes(spots, across))
    return np.where(run < _SHORTEST_RUN, np.inf, cost)
