"""Cuts the lap into sections, and sets up the gates between them and the grid."""

from bisect import insort
from itertools import pairwise, repeat

import numpy as np

from podrace.files.track_file import END_OF_CHAIN, EventType, StoredEvent, StoredGate
from podrace.support.records import Bools, Floats, Ints
from podrace.track.choices import MOST_CARS
from podrace.track.geometry import RIDE_HEIGHT, unit
from podrace.workshop.layout.curves import STATION_STEP
from podrace.workshop.layout.stations import SIGNS, Layout, Road

EVENT_NAMES = ("Troncon", "P-Chrono Tour", "N-Chrono Tour", "P-Chrono Inter", "N-Chrono Inter")
EVENT_TYPES = [EventType(name) for name in EVENT_NAMES]
NEW_SECTION, LAP, LAP_BACKWARDS, CHECKPOINT, CHECKPOINT_BACKWARDS = range(len(EVENT_NAMES))
TIMING_EVENTS = (LAP, LAP_BACKWARDS, CHECKPOINT, CHECKPOINT_BACKWARDS)

SECTION_LENGTH = 420.0
FEWEST_SECTIONS = 4
CHECKPOINTS = 3
GATE_HEIGHT, GATE_DEPTH, GATE_OVERLAP = 40.0, 2.5, 0.9
GATE_ROOM = 10.0
FIRST_SLOT, SLOT_SPACING = 14.0, 10.0


def section_ends(layout: Layout) -> list[int]:
    """The stations of the gates, from the lap line round to it again."""
    main = layout.main
    spans = {(branch.start, branch.end) for branch in layout.branches}
    fixed = sorted({0, main.last, *(end for span in spans for end in span)})
    usual = min(SECTION_LENGTH / STATION_STEP, main.last / FEWEST_SECTIONS)
    awkward = 200 * np.abs(main.curvature) + 9 * (main.flight | np.isfinite(main.headroom))
    awkward[main.avoid | main.gap] = np.inf
    ends = [0]
    for start, end in pairwise(fixed):
        count = 1 if (start, end) in spans else max(1, round((end - start) / usual))
        leeway = np.arange(-int(usual / 4), int(usual / 4) + 1)
        for ideal in np.linspace(start, end, count + 1)[1:-1].astype(int):
            costs = awkward[ideal + leeway] + np.abs(leeway) / usual
            costs += 20 * _crowded(main, ideal + leeway, [*fixed, *ends])
            if np.isfinite(costs.min()):
                ends.append(int(ideal + leeway[costs.argmin()]))
        ends.append(end)
    for start, end in spans:
        awkward[start:end] = np.inf
    for start, end in layout.loops or [(0, main.last)]:
        if not any(start < station < end for station in ends):
            costs = awkward[start + 1 : end] + np.abs(np.linspace(-1, 1, end - start)[1:])
            if np.isinf(costs.min(initial=np.inf)):
                raise main.fault(start, "the loop that begins at {}, has no room for a checkpoint")
            insort(ends, start + 1 + int(costs.argmin()))
    return ends


def _crowded(main: Road, stations: Ints, gates: list[int]) -> Bools:
    """Where a gate would be beside or above another, and a reader could mix up their lanes."""
    apart = np.linalg.norm(main.plan[stations, None] - main.plan[gates], axis=2)
    room = apart - main.half[stations, None] - main.half[gates]
    return np.asarray(room.min(axis=1) < GATE_ROOM)


def checkpoint_stations(layout: Layout, ends: list[int]) -> set[int]:
    """At each quarter of the lap, and in each loop that a car could otherwise leave out."""
    inner = np.array(ends[1:-1], np.int64)
    ideals = np.linspace(0, ends[-1], CHECKPOINTS + 2)[1:-1]
    chosen = {int(inner[np.abs(inner - ideal).argmin()]) for ideal in ideals}
    for start, end in layout.loops:
        if not any(start < station < end for station in chosen):
            chosen.add(int(inner[np.abs(inner - (start + end) / 2).argmin()]))
    return chosen


def gates_of(
    layout: Layout, ends: list[int], reverse: bool
) -> tuple[list[StoredEvent], list[StoredGate], list[int]]:
    """The events, the gates in the order driven, and which of them are timing gates."""
    events: list[StoredEvent] = []

    def chain(*types: int) -> int:
        first = len(events)
        following = [*range(first + 1, first + len(types)), END_OF_CHAIN]
        events.extend(map(StoredEvent, types, repeat(0), following))
        return first

    checkpoints = checkpoint_stations(layout, ends)
    gates, timing = [], []
    for number, station in enumerate([0, *ends[-2:0:-1]] if reverse else ends[:-1]):
        if station == 0 or station in checkpoints:
            onward, back = (CHECKPOINT, CHECKPOINT_BACKWARDS) if station else (LAP, LAP_BACKWARDS)
            chains = chain(onward, NEW_SECTION), chain(back)
            timing.append(number)
        else:
            chains = chain(NEW_SECTION), END_OF_CHAIN
        gates.append(StoredGate(*gate_at(layout.main, station, -1 if reverse else 1), *chains))
    return events, gates, timing


def gate_at(road: Road, station: int, sign: int) -> tuple[Floats, Floats]:
    """The corners and the normal."""
    first, second = (SIGNS * (road.half[station] + road.verge[station] + GATE_OVERLAP))[::-sign]
    # Well short of a road above, whose lanes must never be the nearest to this gate.
    headroom = road.headroom[station]
    top = min(GATE_HEIGHT, max(0.4 * headroom, headroom - 8))
    heights = [-GATE_DEPTH, -GATE_DEPTH, top, top]
    corners = road.surface(station, [first, second, second, first], heights)
    return corners, np.append(sign * road.heading[station], 0.0)


def grid_stations(main: Road, reverse: bool) -> Ints:
    back = np.rint((FIRST_SLOT + SLOT_SPACING * np.arange(MOST_CARS)) / STATION_STEP)
    return (back if reverse else -back).astype(np.int64) % main.last


def grid_slots(main: Road, reverse: bool) -> Floats:
    """Two staggered rows behind the lap line."""
    slots, stations = np.arange(MOST_CARS), grid_stations(main, reverse)
    sign = -1 if reverse else 1
    offsets = np.where(slots % 2, -sign, sign) * np.minimum(0.42 * main.half[stations], 6)
    position = main.surface(stations, offsets, RIDE_HEIGHT)
    forward = unit(main.surface(stations + sign, offsets, RIDE_HEIGHT) - position)
    left = sign * (main.surface(stations, offsets + 1, RIDE_HEIGHT) - position)
    left -= forward * (left * forward).sum(axis=1, keepdims=True)
    return np.stack([position, forward, unit(left)], axis=1)
