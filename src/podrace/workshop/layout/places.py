"""Finds the places and stretches that a description names."""

import numpy as np

from podrace.support.records import Ints
from podrace.workshop.description import Impossible, Place, Stretch
from podrace.workshop.layout.road import Layout, Road


def find_place(layout: Layout, place: Place, what: str) -> tuple[Road, int]:
    if isinstance(place, str):
        for road in layout.roads:
            if (station := road.points.get(f'point "{place}"')) is not None:
                return road, station
        raise Impossible(f'{what} names "{place}", but no point has that name')
    if place > layout.main.length + 1:
        raise Impossible(
            f"{what} names the distance {place:.15g}, but the lap is {layout.main.length:,.0f} long"
        )
    return layout.main, layout.main.station_at(place)


def find_stretch(layout: Layout, stretch: Stretch, what: str) -> tuple[Road, Ints]:
    """The stations from its start to just before its end. It may run over the lap line."""
    road, start = find_place(layout, stretch.start, what)
    other, end = find_place(layout, stretch.end, what)
    if other is not road:
        raise Impossible(f"{what} starts on {road.label} and ends on {other.label}")
    if start == end or (end < start and not road.closed):
        raise Impossible(f"{what} must end after it starts, at {road.place(start)}")
    return road, np.arange(start, end if end > start else end + road.last) % road.last
