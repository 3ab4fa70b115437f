"""Seeded tracks that mix the traits of the real game's terrain, under sparse and careless lanes.

Each is a ribbon round two loops, joined by a road that may be shared. One loop crosses itself, on
the level or by a bridge. Sizes are drawn from either side of those measured on real meshes.
"""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from podrace.files.scenery import NO_PAGE, ROAD, VISIBLE, WALL, Mesh, Scenery, Sector
from podrace.files.track_file import (
    EventType,
    StoredDirection,
    StoredGate,
    StoredLane,
    StoredLink,
    StoredNode,
    StoredPaths,
    TrackFile,
)
from podrace.track.decode.decoder import decode_track

from helpers.sketch import CHECKPOINT, EVENT_NAMES, LAP_LINE, chain

UP = np.array([0.0, 0.0, 1.0])
RIDE_HEIGHT = 0.45
GAP = 0  # in place of a face's flag
OUTBOUND, INBOUND, OVERPASS = 1, 7, 10  # straights, by their first corner


class Station(NamedTuple):
    """A cut across the ribbon, and the flag of the face that leads to it."""

    along: float
    rise: float = 0.0
    flag: int = ROAD


@lru_cache(4)
def rough_track(seed):
    return decode_track(RoughTrack(seed).file(), f"rough-{seed}", f"rough-{seed}")


class RoughTrack:
    """`traits` maps a distance round the lap to what begins there."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.half = random.uniform(13, 24)
        self.quad_length = random.uniform(14, 44)
        self.warp = random.choice([0, 0.5, 1.0, 1.5])  # at each corner, so up to 6 across a quad
        self.hills = random.uniform(0, 25)
        self.is_two_way = random.random() < 0.6
        self.quads, self.traits, self.calm, self.unwalled, self.busy = [], {}, [], [], []
        self._lay_plan()
        self._lay_stations()
        self._lay_ribbon()

    def _lay_plan(self):
        random = self.random
        joint, loop = random.uniform(400, 800), random.uniform(800, 1000)
        apart = self.half + (0 if self.is_two_way else random.uniform(3, 40))
        side = random.uniform(230, 300)
        east, cross, west = joint + 200 + loop, -200 - loop, -650 - loop
        corners = [(-200, -side), (0, -apart), (joint, -apart), (joint + 200, -side), (east, -side)]
        corners += [(east, side), (joint + 200, side), (joint, apart), (0, apart), (-200, side)]
        corners += [(cross, side), (cross, -side - 480), (west, -side - 480), (west, -side)]
        corners = np.array(corners) * [1, random.choice([-1, 1])]
        self.crossing = np.array([cross, corners[0, 1]])
        radii = random.uniform(self.half + 22, 130, len(corners))
        radii[[7, 8]] = radii[[2, 1]]  # so that the shared road's halves match
        arcs = [
            _fillet(corners[n - 1], corners[n], corners[(n + 1) % len(corners)], radius)
            for n, radius in enumerate(radii)
        ]
        start = (corners[0] + self.crossing) / 2
        self.plan = np.concatenate([[start], *arcs, [start]])
        self.marks = np.append(0, np.cumsum(np.hypot(*np.diff(self.plan, axis=0).T)))
        self.length = self.marks[-1]
        ends = np.cumsum([len(arc) for arc in arcs])
        self.straights = [(self.marks[end], self.marks[end + 1]) for end in ends]

    def _lay_stations(self):
        random, made = self.random, {}
        long = [self._leap, self._stairs, self._drop, self._kickers]
        short = [self._wall_floor, self._open_edges, self._dead_end, self._roof, self._pillars]
        chosen = [*random.permutation(long)[:3], *random.permutation(short)[:3]]
        for straight, trait in zip((3, 5, 9, 4, 11, 12), chosen, strict=True):
            start, end = self.straights[straight]
            start += random.uniform(130, 220) if trait in long else random.uniform(20, 40)
            self.traits[round(start)] = trait.__name__.strip("_")
            made[straight] = trait(start, end)
        if random.random() < 0.4:
            start, end = self.straights[OVERPASS]
            over, height = self._reaching(self.crossing, start, end), random.uniform(7, 16)
            rises = zip((-200, -50, 50, 200), (0, height, height, 0), strict=True)
            made[OVERPASS] = [Station(over + along, rise) for along, rise in rises]
        stations = [Station(along) for along in self.marks]
        for extra in made.values():
            stations += extra
        stations.sort(key=lambda station: station.along)
        self.stations = [stations[0]]
        for before, after in pairwise(stations):
            pieces = max(round((after.along - before.along) / self.quad_length), 1)
            between = np.linspace(before[:2], after[:2], pieces + 1)[1:]
            self.stations += [Station(*cut, after.flag) for cut in between]

    def _reaching(self, point, start, end):
        along = np.arange(start, end)
        return along[np.hypot(*(self.centre(along) - point).T).argmin()]

    def _leap(self, start, end):
        random = self.random
        steepest, pieces = np.radians(random.uniform(25, 47)), random.integers(1, 5)
        stations, length = [Station(start)], random.uniform(24, 50) / pieces
        for angle in np.linspace(0, steepest, pieces + 1)[1:]:
            along, rise, _ = stations[-1]
            stations.append(Station(along + length, rise + length * np.tan(angle)))
        lip, height, _ = stations[-1]
        gap, landing = random.uniform(60, 135), height * random.uniform(0.2, 1)
        self._across(lip, height, lip - random.choice([0, 3]), height - 8)
        self._across(lip + gap, landing, lip + gap, landing - 8)
        if random.random() < 0.5:  # a floor with no way out
            self._across(lip - 10, -30, lip + gap + 10, -30, random.choice([ROAD, WALL]))
        self.calm.append((start - 40, lip + gap + 20))
        self.busy.append((start - 20, lip + gap + 130))
        beyond = [Station(lip + gap, landing, GAP), Station(lip + gap + 120, landing)]
        return [*stations, *beyond, Station(max(end - 1, lip + gap + 121))]

    def _stairs(self, start, end):
        random = self.random
        step, tread = random.uniform(0.4, 1.2), random.uniform(1.8, 5)
        count, riser = min(random.integers(8, 55), int(30 / step)), random.choice([ROAD, WALL])
        stations = []
        for n in range(count):
            stations += [Station(start + n * tread, n * step)]
            stations += [Station(start + n * tread, (n + 1) * step, riser)]
        top = start + count * tread
        self.calm.append((start - 40, top + 20))
        self.busy.append((start - 20, top + 60))
        return [*stations, Station(top + 60, count * step), Station(end - 1)]

    def _drop(self, start, end):
        height = self.random.uniform(3, 28)
        edge = start + 8 * height
        self.calm.append((edge - 40, edge + 20))
        self.busy.append((edge - 60, edge + 90))
        ramp = [Station(start - 40), Station(edge - 30, height), Station(edge, height)]
        return [*ramp, Station(edge, 0, self.random.choice([WALL, GAP]))]

    def _kickers(self, start, end):
        """Wedges laid on the road, across all or part of it."""
        random = self.random
        for along in np.arange(start, end - 250, 260):
            height, slope = random.uniform(0.8, 3.5), np.tan(np.radians(random.uniform(8, 35)))
            sides = (-1, 1) if random.random() < 0.5 else np.sort(random.uniform(-1, 1, 2))
            lip = along + height / slope
            self._across(along, -0.1, lip, height, ROAD, sides)
            self._across(lip, height, lip, -1, WALL, sides)
            self.calm.append((along - 50, lip + 50))
            self.busy.append((along - 20, lip + 80))
        return []

    def _wall_floor(self, start, end):
        last = start + self.random.uniform(20, 90)
        return [Station(start), Station(last, 0, WALL)]

    def _open_edges(self, start, end):
        self.unwalled.append((start, end + self.random.choice([0, 250]), (-1, 1)))
        return []

    def _dead_end(self, start, end):
        side, depth = self.random.choice([-1, 1]), self.random.uniform(3, 7)
        mouth = [self.point(along, side) for along in (start, start + 30)]
        back = [self.point(along, side * depth) for along in (start, start + 30)]
        self.quads.append(([*mouth, *back[::-1]], ROAD))
        for a, b in ((mouth[0], back[0]), back, (back[1], mouth[1])):
            self.quads.append(([a, b, b + 5 * UP, a + 5 * UP], WALL))
        self.unwalled.append((start, start + 30, (side,)))
        self.calm.append((start - 10, start + 40))
        return [Station(start), Station(start + 30)]

    def _roof(self, start, end):
        height = self.random.uniform(6, 12)
        for along in np.arange(start, end - 36, 36):
            self._across(along, height, along + 36, height, ROAD)
        return []

    def _pillars(self, start, end):
        """The lanes take no notice of them."""
        for along in np.arange(start + 30, end - 40, 110):
            side, size = self.random.uniform(-0.5, 0.5), self.random.uniform(1, 2.5)
            feet = self.point(along, side) + size * np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0)])
            feet = [*feet, feet[0] + feet[2] - feet[1]]
            for a, b in pairwise([*feet, feet[0]]):
                self.quads.append(([a - 3 * UP, b - 3 * UP, b + 9 * UP, a + 9 * UP], WALL))
        self.busy.append((start, end))
        return []

    def _across(self, along, rise, to_along, to_rise, flag=WALL, sides=(-1, 1)):
        near = [self.point(along, side) + rise * UP for side in sides]
        far = [self.point(to_along, side) + to_rise * UP for side in sides[::-1]]
        self.quads.append(([*near, *far], flag))

    def centre(self, along):
        along = np.asarray(along) % self.length
        return np.stack([np.interp(along, self.marks, axis) for axis in self.plan.T], axis=-1)

    def heading(self, along):
        chord = self.centre(along + 0.5) - self.centre(along - 0.5)
        return chord / np.linalg.norm(chord, axis=-1, keepdims=True)

    def point(self, along, side):
        """On the hills, from -1 at the right edge to 1 at the left."""
        left = self.heading(along)[..., ::-1] * [-1, 1]
        x, y = (self.centre(along) + left * self.half * np.asarray(side)[..., None]).T
        return np.stack([x, y, self.hills * np.sin(x / 420) * np.cos(y / 390)], axis=-1)

    def _lay_ribbon(self):
        along, rise, flags = np.array(self.stations).T
        roughness = np.clip(np.hypot(*(self.centre(along) - self.crossing).T) / 60 - 1.5, 0, 1)
        for start, end in [*self.calm, (-130, 20), (self.length - 130, self.length + 1)]:
            roughness[(along > start) & (along < end)] = 0
        # No steeper on short quads than on long ones.
        lengths = np.diff(along, prepend=0, append=self.length)
        roughness *= np.minimum(np.minimum(lengths[:-1], lengths[1:]) / 36, 1)
        self.edges = {}
        for side in (-1, 1):
            edge = self.point(along, side)
            bumps = np.sin(0.9 * edge[:, 0] + 1.3 * edge[:, 1] + 0.004 * edge[:, 0] ** 2 % 7)
            bumps[np.abs(edge[:, 1]) < 1] = 0  # the shared road's seam
            self.edges[side] = edge + (rise + self.warp * roughness * bumps)[:, None] * UP
        right, left = self.edges.values()
        for n in np.flatnonzero(flags[1:] != GAP):
            self.quads.append(([right[n], right[n + 1], left[n + 1], left[n]], int(flags[n + 1])))
        self._lay_walls(along, flags)

    def _lay_walls(self, along, flags):
        random = self.random
        dense = np.arange(0, self.length, 2.0)
        road = self.on_road(dense, 0)
        for side, edge in self.edges.items():
            height = random.uniform(3, 8)
            lean = random.choice([0, 0, 0.3, random.uniform(0.85, 1.2)])
            outwards = (self.point(along, side * 2) - edge) * [1, 1, 0] / self.half
            tops = edge + height * (UP + lean * outwards)
            for n in np.flatnonzero((flags[1:] != GAP) & (np.diff(along) > 0)):
                middle = (along[n] + along[n + 1]) / 2
                if any(a < middle < b and side in sides for a, b, sides in self.unwalled):
                    continue
                others = road[np.abs((dense - middle + 150) % self.length - 150) > 100]
                others = others[np.abs(others - edge[n]).max(axis=1) < 100]
                apart = np.linspace([edge[n], tops[n]], [edge[n + 1], tops[n + 1]], 5)
                apart = apart.reshape(-1, 1, 3) - others
                is_level = np.abs(apart[..., 2]) < height + 2
                if not (is_level & (np.hypot(apart[..., 0], apart[..., 1]) < self.half + 1)).any():
                    self.quads.append(([edge[n], edge[n + 1], tops[n + 1], tops[n]], WALL))

    def on_road(self, along, side):
        """Roughly: it does not know how a warped quad is split."""
        cuts = [station.along for station in self.stations]
        right, left = (np.interp(along % self.length, cuts, e[:, 2]) for e in self.edges.values())
        points = self.point(along, side)
        points[..., 2] = (right + left) / 2 + (left - right) / 2 * side + RIDE_HEIGHT
        return points

    def file(self):
        ends, events, gates = self._section_ends(), [], []
        timed = sorted({0, *(round(n * (len(ends) - 1) / 4) for n in (1, 2, 3))})
        for number, along in enumerate(ends[:-1]):
            names = LAP_LINE if number == 0 else (["Troncon"], [])
            if number in timed[1:]:
                names = ([*CHECKPOINT[0], "Troncon"], CHECKPOINT[1])
            feet = [self.on_road(along, side) for side in (1.05, -1.05)]
            top = self.random.uniform(10, 25)
            corners = np.array([*(f - 4 * UP for f in feet), *(f + top * UP for f in feet[::-1])])
            firsts = [chain(each, events) for each in names]
            gates.append(StoredGate(corners, np.append(self.heading(along), 0), *firsts))
        slots = -18 - 11.0 * np.arange(8)
        forward = np.c_[self.heading(slots), np.zeros(8)]
        places = self.on_road(slots, np.resize([0.35, -0.35], 8))
        grid = np.stack([places, forward, np.cross(UP, forward)], axis=1)
        direction = StoredDirection(events, gates, timed, grid, [self._paths(ends)] * 3)
        types = [EventType(name) for name in EVENT_NAMES]
        return TrackFile(4, "retail", Scenery([Sector(self._mesh())], []), types, [direction], [])

    def _section_ends(self):
        """Gates stand clear of the traits, and of roads that the lap uses twice."""
        busy = [*self.busy]
        for straight in (OUTBOUND, INBOUND):
            busy.append((self.straights[straight][0] - 180, self.straights[straight][1] + 180))
        ends = [0.0]
        while True:
            along = ends[-1] + self.random.uniform(450, 900)
            while any(a < along < b for a, b in busy) or (
                np.hypot(*(self.centre(along) - self.crossing)) < 120
            ):
                along += 10
            if along > self.length - 300:
                return [*ends, self.length]
            ends.append(along)

    def _paths(self, ends):
        random = self.random
        spacing, noise = random.uniform(10, 55), random.uniform(0, 2)
        too_high = random.uniform(-0.45, 1.5)
        nodes = [StoredNode(self.on_road(end, 0), self.length - end, [], []) for end in ends]
        lines, sections, links = [], [], []
        for number, (start, end) in enumerate(pairwise(ends)):
            count = max(round((end - start) / spacing), 3)
            along = start + (np.arange(count) + 0.5) * (end - start) / count
            sections.append([])
            for level, side in enumerate([0, *np.linspace(-0.75, 0.75, 6)], 1):
                errors = random.uniform(-noise, noise, (count, 3)) * [1, 1, 0.4]
                sections[-1].append(StoredLane(level, sum(map(len, lines)), count, 0))
                lines.append(self.on_road(along, side) + errors + too_high * UP)
            lanes = list(range(len(lines) - 6, len(lines) + 1))
            links.append(StoredLink(number + 1, number + 2, lanes, lanes[0], self.length - along))
            nodes[number].out_links.append(number + 1)
            nodes[number + 1].in_links.append(number + 1)
        return StoredPaths(np.concatenate(lines), sections, self.length, nodes, links)

    def _mesh(self):
        vertices = np.array([corners for corners, _ in self.quads], float)
        flags, count = np.array([flag for _, flag in self.quads]), len(vertices)
        normals = np.cross(vertices[:, 2] - vertices[:, 0], vertices[:, 3] - vertices[:, 1])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
        return Mesh(
            vertices.reshape(-1, 3),
            np.full(4 * count, 255, np.uint8),
            np.arange(4 * count).reshape(-1, 4),
            normals,
            np.full(count, NO_PAGE),
            np.where(flags == ROAD, 0x606060, 0xA05030) + 0x080808 * (np.arange(count) % 3),
            np.zeros((count, 4, 2), np.int64),
            flags | VISIBLE,
        )


def _fillet(before, corner, after, radius):
    into, out = ((b - a) / np.hypot(*(b - a)) for a, b in ((before, corner), (corner, after)))
    turn = np.arctan2(into[0] * out[1] - into[1] * out[0], into @ out)
    inwards = np.sign(turn) * np.array([-into[1], into[0]])
    centre = corner - into * radius * np.tan(abs(turn) / 2) + inwards * radius
    angles = np.linspace(0, abs(turn), 2 + int(abs(turn) / 0.25))[:, None]
    return centre + radius * (np.sin(angles) * into - np.cos(angles) * inwards)
