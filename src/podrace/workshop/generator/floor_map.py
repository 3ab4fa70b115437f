"""Where a car can stand, as a grid with any number of levels, and where it can drive from there.

A spot is one level of one cell. NONE, as an index, is the last row of each table: a spot that is
nowhere and leads nowhere.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from podrace.support.records import Bools, Floats, Ints
from podrace.track.cells import spread_runs
from podrace.track.course import NONE
from podrace.track.decode.decoder import floors_and_walls
from podrace.track.geometry import LEVEL, UP, Triangles, first_hits, lengths
from podrace.track.model import Surfaces
from podrace.workshop.description import Impossible

# As the rise of a normal: the steepest floor that is flagged as road, and as wall.
STEEPEST_ROAD, STEEPEST_WALL = 0.6, 0.8
STEP = 1.4  # that a car climbs
HEADROOM = 2.2
CRACK = 0.4  # a moving car crosses one twice this wide

FINEST_CELL, COARSEST_CELL = 2.0, 4.0
USUAL_SPOTS, MOST_SPOTS = 500_000, 6_000_000
LEAST_REACH = 200.0  # from the route, to which a large map is cut before its cells grow
MOST_CLEARANCE = 24.0

_LONGEST_EDGE = 200.0
_BUMPERS = (0.6, 1.3)  # the heights at which walls are felt for
# Anticlockwise from +X, and then the diagonal after each.
_MOVES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
_FIELD = 1 << 20  # a key holds a cell's column and row, and a height in eighths


class FloorMap:
    def __init__(self, surfaces: Surfaces, route: Floats, reach: float) -> None:
        """It covers what lies within `reach` of a line of closely spaced points."""
        self.floors, self.walls = floors_and_walls(surfaces, STEEPEST_ROAD, STEEPEST_WALL)
        corners, normals, self.cell = _near_route(self.floors, KDTree(route[:, :2]), reach)
        self._find_spots(corners, normals)
        self.neighbours = self._neighbours()  # (spots, moves)
        self.is_rim = (self.neighbours[:, :4] == NONE).any(axis=1)
        self._steps = self.cell * np.hypot(*_MOVES.T)
        spots = np.arange(len(self.points))
        plain, rim = self.graph(spots, np.ones(len(spots))), np.flatnonzero(self.is_rim)
        clearance = dijkstra(plain, indices=rim, min_only=True, limit=MOST_CLEARANCE)
        self.clearance = np.minimum(clearance[:-1], MOST_CLEARANCE)
        # For each unit driven. It keeps a way off the edges, and off walls that lean.
        steepness = np.maximum(STEEPEST_WALL + 0.05 - self.normals[:, 2], 0)
        self.toll = 1 + 60 / (self.clearance + 1) ** 2 + 30 * steepness

    def under(self, points: Floats, above: float, below: float | Floats) -> Ints:
        """The highest spot within this range of each point's height."""
        keys = self._keys_of(points + above * UP)
        spots = np.searchsorted(self._keys, keys, side="right") - 1
        is_there = self._keys[spots] // _FIELD == keys // _FIELD
        return np.where(is_there & (self.points[spots, 2] >= points[..., 2] - below), spots, NONE)

    def grounded(self, points: Floats, spots: Ints) -> Floats:
        """The points, raised or lowered to the plane of each one's spot, where it has one."""
        normals = self.normals[spots]
        over = ((points - self.points[spots]) * normals).sum(axis=-1) / normals[..., 2]
        return np.asarray(points - np.where(spots == NONE, 0, over)[..., None] * UP)

    def within(self, centre: Floats, radius: float) -> Ints:
        """Seen from above."""
        first, end = np.searchsorted(self.points[:-1, 0], centre[0] + np.array([-radius, radius]))
        apart = self.points[first:end, :2] - centre[:2]
        return np.asarray(first + np.flatnonzero(np.hypot(*apart.T) <= radius))

    def march(
        self, starts: Floats, spots: Ints, ways: Floats, most: float | Floats, bank: float = np.inf
    ) -> tuple[Floats, Ints]:
        """How far a car can go straight along each level way, and the spot where it stops.

        It also stops where the slope ahead differs by `bank` from that at its start.
        """
        gone, spots, most = np.zeros(len(spots)), spots.copy(), np.broadcast_to(most, len(spots))
        usual = self.slopes(spots, ways)
        moving, distance = np.flatnonzero(spots != NONE), 1.0
        while len(moving := moving[most[moving] >= distance]):
            here = spots[moving]
            wanted = starts[moving, :2] + distance * ways[moving, :2]
            shift = np.rint((wanted - self.points[here, :2]) / self.cell)
            x, y = np.where(shift > 0, (0, 1), (2, 3)).T
            ahead = np.where(shift[:, 0] == 0, here, self.neighbours[here, x])
            ahead = np.where(shift[:, 1] == 0, ahead, self.neighbours[ahead, y])
            is_even = np.abs(self.slopes(ahead, ways[moving]) - usual[moving]) < bank
            goes = (ahead != NONE) & is_even
            moving = moving[goes]
            spots[moving], gone[moving] = ahead[goes], distance
            distance += 1
        return gone, spots

    def slopes(self, spots: Ints, ways: Floats) -> Floats:
        normals = self.normals[spots]
        return np.asarray(-(normals[:, :2] * ways[:, :2]).sum(axis=1) / normals[:, 2])

    def graph(self, spots: Ints, toll: Floats | None = None) -> csr_array:
        """The moves among these spots, by their places in the list. One more node is left free."""
        toll = (self.toll if toll is None else toll)[spots]
        places = np.full(len(self.points), NONE, np.int32)
        places[spots] = np.arange(len(spots))
        places[NONE] = NONE
        onward = places[self.neighbours[spots]]
        is_open = onward != NONE
        costs = (toll[:, None] + toll[onward]) * (self._steps / 2)
        firsts = np.cumsum(np.r_[0, is_open.sum(axis=1), 0], dtype=np.int32)
        return csr_array((costs[is_open], onward[is_open], firsts), (len(spots) + 1,) * 2)

    def is_clear(self, starts: Floats, ends: Floats) -> Bools:
        return np.asarray(first_hits(self.walls, starts, ends)[1] < 0)

    def _keys_of(self, points: Floats) -> Ints:
        scaled = np.rint(points / (self.cell, self.cell, 1 / 8)).astype(np.int64) + _FIELD // 2
        return np.asarray((scaled[..., 0] * _FIELD + scaled[..., 1]) * _FIELD + scaled[..., 2])

    def _find_spots(self, corners: Floats, normals: Floats) -> None:
        """Of two floors too close for a car to pass between, the upper is kept."""
        faces, plan = _cells_inside(corners, self.cell, CRACK)
        origins, normals = corners[faces, 0], normals[faces]
        fall = ((plan - origins[:, :2]) * normals[:, :2]).sum(axis=1) / normals[:, 2]
        points = np.c_[plan, origins[:, 2] - fall]
        keys = self._keys_of(points)
        order = np.argsort(keys, kind="stable")
        kept = order[np.diff(keys[order], append=1 << 62) > 8 * HEADROOM]
        self._keys = np.append(keys[kept], 1 << 62)
        self.points = np.vstack([points[kept], np.zeros(3)])
        self.normals = np.vstack([normals[kept], UP])

    def _neighbours(self) -> Ints:
        table = np.full((len(self.points), len(_MOVES)), NONE, np.int64)
        _, by_walls = _cells_inside(self.walls.corners, self.cell, self.cell)
        wall_cells = self._keys_of(np.c_[by_walls, np.zeros(len(by_walls))]) // _FIELD
        is_by_a_wall = np.isin(self._keys // _FIELD, wall_cells)
        climb = STEP * self.cell + 0.1
        for move in (0, 1):
            ahead = self.under(self.points[:-1] + self.cell * np.eye(3)[move], climb, climb)
            here = np.flatnonzero(ahead != NONE)
            there = ahead[here]
            is_open = self._has_no_ledge(here, there)
            near = np.flatnonzero(is_by_a_wall[here])
            starts, ends = self.points[here[near]], self.points[there[near]]
            # Level with the higher end, so as to pass over the risers of stairs.
            starts[:, 2] = ends[:, 2] = np.maximum(starts[:, 2], ends[:, 2])
            for height in _BUMPERS:
                is_open[near] &= self.is_clear(starts + height * UP, ends + height * UP)
            here, there = here[is_open], there[is_open]
            table[here, move], table[there, move + 2] = there, here
        # No car fits a slit one cell wide.
        is_slit = ((table[:, :2] == NONE) & (table[:, 2:4] == NONE)).any(axis=1)
        table[is_slit[table] | is_slit[:, None]] = NONE
        for move, turned in enumerate((1, 2, 3, 0)):
            one, other = table[table[:, move], turned], table[table[:, turned], move]
            table[:, 4 + move] = np.where(one == other, one, NONE)
        return table

    def _has_no_ledge(self, here: Ints, there: Ints) -> Bools:
        """A rise of over a step must be a slope, or several steps."""
        starts, ends = self.points[here], self.points[there]
        rise = ends[:, 2] - starts[:, 2]
        is_even = np.abs(rise) <= STEP
        steep = np.flatnonzero(~is_even)
        way = np.linspace(starts[steep], ends[steep], 7)
        reach = np.abs(rise[steep, None]) * UP
        tops, bottoms = (way + reach).reshape(-1, 3), (way - reach).reshape(-1, 3)
        shares = first_hits(self.floors, tops, bottoms)[0].reshape(7, -1).clip(0, 1)
        heights = way[..., 2] + reach[:, 2] * (1 - 2 * shares)
        is_even[steep] = (np.abs(np.diff(heights, axis=0)) <= STEP).all(axis=0)
        return np.asarray(is_even)


def _near_route(floors: Triangles, route: KDTree, reach: float) -> tuple[Floats, Floats, float]:
    """The floors to map, with large ones cut up so that their far parts can go; and a cell size."""
    corners, normals = floors.corners, floors.normals
    while True:
        sides = lengths((np.roll(corners, -1, axis=1) - corners) * LEVEL)
        apart = route.query(corners.mean(axis=1)[:, :2])[0] - sides.max(axis=1) * 2 / 3
        near = apart < reach
        corners, normals, sides, apart = corners[near], normals[near], sides[near], apart[near]
        areas = np.abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2])
        areas /= 2
        is_long = sides.max(axis=1) > _LONGEST_EDGE
        if not is_long.any():
            break
        if len(corners) > MOST_SPOTS // 4:
            raise Impossible("too many large faces lie over one another near the route")
        turns = (sides[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[is_long], turns[..., None], axis=1).swapaxes(0, 1)
        halves = np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)
        corners = np.concatenate([corners[~is_long], *halves])
        normals = np.concatenate([normals[~is_long], normals[is_long], normals[is_long]])
    order = np.argsort(apart)
    is_affordable = np.cumsum(areas[order]) < USUAL_SPOTS * FINEST_CELL**2
    kept = order[is_affordable | (apart[order] < max(LEAST_REACH, reach / 3))]
    cell = float(np.clip(np.sqrt(areas[kept].sum() / USUAL_SPOTS), FINEST_CELL, COARSEST_CELL))
    if areas[kept].sum() > MOST_SPOTS * cell**2:
        limit = MOST_SPOTS * cell**2 / 1e6
        raise Impossible(f"it has over {limit:.0f} million square units of floor near the route")
    return corners[kept], normals[kept], cell


def _cells_inside(corners: Floats, cell: float, margin: float) -> tuple[Ints, Floats]:
    """Pairs of a triangle and the centre of a cell, within a margin of it as seen from above."""
    plan = corners[..., :2]
    low, high = plan.min(axis=1) - margin, plan.max(axis=1) + margin
    faces, y = _multiples(low[:, 1], high[:, 1], cell)
    sides = np.roll(plan, -1, axis=1) - plan
    winding = np.where(sides[:, 0, 0] * sides[:, 1, 1] < sides[:, 0, 1] * sides[:, 1, 0], -1, 1)
    left, right = low[faces, 0], high[faces, 0]
    for edge in range(3):
        dx, dy = (sides[:, edge] * winding[:, None])[faces].T
        # Inside this edge, dy * (x - x0) is at most this.
        most = dx * (y - plan[faces, edge, 1]) + margin * np.hypot(dx, dy)
        bound = plan[faces, edge, 0] + most / np.where(dy == 0, 1, dy)
        left = np.where(dy < 0, np.maximum(left, bound), left)
        right = np.where(dy > 0, np.minimum(right, bound), right)
    rows, x = _multiples(left, right, cell)
    return faces[rows], np.c_[x, y[rows]]


def _multiples(low: Floats, high: Floats, cell: float) -> tuple[Ints, Floats]:
    """Pairs of a range and a multiple of `cell` in it."""
    first = np.ceil(low / cell)
    counts = np.maximum(np.floor(high / cell) - first + 1, 0).astype(np.int64)
    if counts.sum() > 3 * MOST_SPOTS:
        raise Impossible("too many of its faces lie over one another")
    ranges, places = spread_runs(counts)
    return ranges, np.asarray((first[ranges] + places) * cell, np.float64)
