"""Gantries, hoardings and the chevrons that warn of a bend."""

from collections.abc import Iterator

import numpy as np

from podrace.files.scenery import TWO_SIDED, VISIBLE
from podrace.support.records import Floats, Ints
from podrace.workshop.dressing.faces import Faces, joined, patch, quads
from podrace.workshop.dressing.land import Land
from podrace.workshop.dressing.solids import CUT_OUT, UP, board, box
from podrace.workshop.dressing.terrain import Terrain
from podrace.workshop.layout.road import SIGNS, Road
from podrace.workshop.paint.materials import Material
from podrace.workshop.paint.road_pages import BANNER_TEXTS

GANTRY_HEIGHT = 9.5
CHEVRON_CURVATURE, CHEVRON_STRIDE = 1 / 190, 12
HOARDING_STRIDE = 70
FIRST_ADVERT = 3


def open_sky(road: Road, stations: Ints) -> Ints:
    """Those of the stations where something tall can stand over or beside the road."""
    return np.extract(~road.tunnel[stations] & np.isinf(road.headroom[stations]), stations)


def free_side(road: Road, stations: Ints, side: int, reach: float, land: Land) -> Ints:
    """Those of the stations that have so much room outside one wall."""
    stations = open_sky(road, stations)
    spots = road.surface(stations, SIGNS[side] * (road.half[stations] + reach))
    roomy = land.clearance(spots) > min(reach - 1, 0.8 * reach)
    return np.extract(road.walled[stations, side] & roomy, stations)


def _banner_uvs(rows: Ints) -> Floats:
    count = len(BANNER_TEXTS)
    return np.asarray(patch(0, 0.004, 1, 1 / count - 0.004) + rows[:, None, None] * [0, 1 / count])


def gantry(road: Road, station: int, text: str | None, land: Land) -> Faces:
    """Two posts and a girder, with a banner that reads from both directions."""
    near = road.around(station, 4)
    reach = road.half[station] + 1.7
    feet = road.surface(np.full(2, station), [reach, -reach])
    overhead = len(open_sky(road, near)) < len(near) or road.flight[station]
    if overhead or land.clearance(feet).min() < 0.8:
        return joined([])
    beam = feet[:, 2].max() + GANTRY_HEIGHT
    parts = [
        box((1.5, 1.5), foot[2] - 2, beam + 3, Material.METAL).placed(
            [*foot[:2], 0], road.bearing(station)
        )
        for foot in feet
    ]
    left, right = np.c_[feet[:, :2], [beam, beam]]
    bays = np.linspace(left, right, max(2, round(reach / 3)) + 1)
    parts.append(quads(board(bays[:-1], bays[1:], 2.8), Material.TRUSS, None, CUT_OUT))
    if text:
        middle, across = (left + right) / 2 - 0.3 * UP, (right - left) * min(0.42, 6.8 / reach)
        ahead = 0.4 * np.append(road.heading[station], 0)
        uvs = _banner_uvs(np.array([BANNER_TEXTS.index(text)]))
        for sign in SIGNS:
            face = board(middle - sign * (across + ahead), middle + sign * (across - ahead), 3.4)
            parts.append(quads(face, Material.BANNERS, uvs, light=1))
    return joined(parts)


def chevrons(road: Road, terrain: Terrain) -> Iterator[Faces]:
    """On the outside of a bend, pointing inwards, so that they are right both ways round."""
    stations = np.arange(0, road.last, CHEVRON_STRIDE)
    for side, sign in enumerate(SIGNS):
        bends = stations[-sign * road.curvature[stations] > CHEVRON_CURVATURE]
        bends = free_side(road, bends, side, 4.6, terrain.land)
        foot = road.surface(bends, sign * (road.half[bends] + 0.4))
        outwards = sign * np.c_[road.left[bends], np.zeros(len(bends))]
        lift = np.clip(terrain.height_at(foot + 4 * outwards) - foot[:, 2], 2.2, 7)
        inner = foot + lift[:, None] * UP
        sheet = board(inner + 4 * outwards, inner, 2.4)
        yield quads(sheet, Material.CHEVRON, None, VISIBLE | TWO_SIDED, 1)
        post = np.stack([foot, foot + outwards / 2, inner + outwards / 2, inner], axis=1)
        yield quads(post, Material.METAL, patch(right=0.1), VISIBLE | TWO_SIDED)


def hoardings(road: Road, land: Land) -> Iterator[Faces]:
    """Advertisements on top of the barriers of straights."""
    for side, sign in enumerate(SIGNS):
        stations = np.arange(20 + side * HOARDING_STRIDE // 2, road.last - 20, HOARDING_STRIDE)
        stations = stations[np.abs(road.curvature[stations]) < 1 / 400]
        stations = free_side(road, stations, side, 9, land)
        stations = stations[road.walled[stations - 6, side] & road.walled[stations + 6, side]]
        left, right = (
            road.surface(ends, sign * (road.half[ends] + 0.4), 1.4)
            for ends in (stations - 5 * sign, stations + 5 * sign)
        )
        adverts = FIRST_ADVERT + (stations // 35) % (len(BANNER_TEXTS) - FIRST_ADVERT)
        yield quads(board(left, right, 2.8), Material.BANNERS, _banner_uvs(adverts), light=0.95)
        yield quads(board(right, left, 2.8), Material.METAL, patch(bottom=0.25))
