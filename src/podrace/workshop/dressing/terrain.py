"""The land as triangles: small beside the road, and larger with distance."""

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay

from podrace.support.records import Bools, Floats, Ints
from podrace.workshop.dressing.faces import Faces, joined, patch, quads
from podrace.workshop.dressing.land import LAND_REACH, SHORE, UNDER_ROAD, Lake, Land
from podrace.workshop.dressing.roadway import BARRIER_WIDTH
from podrace.workshop.dressing.sweep import Sweep
from podrace.workshop.layout.curves import unit
from podrace.workshop.layout.road import SIGNS, STATIONS_PER_TILE, Road
from podrace.workshop.paint.materials import Material

RINGS = ((7.0, 12), (21.0, 12), (46.0, 24))  # distance from the edge, and stations between points
GRIDS = ((64.0, 70.0, 240.0), (130.0, 270.0, LAND_REACH))  # spacing, nearest and farthest
LONGEST_SIDE = 420.0
MOST_TRIANGULATIONS = 4
GROUNDED = 1.0  # the most that a road can be above the land and still rest on it
TEXTURE_TILE = 44.0
CLIFF_NORMAL = 0.86
LAKE_TILE = 48.0
LAKE_UVS = patch(0.004, 0.004, 0.496, 0.496)


class Terrain:
    def __init__(self, land: Land, sweeps: list[Sweep], seed: int) -> None:
        self.land = land
        random = np.random.default_rng(seed)
        feet = np.concatenate([_barrier_feet(land, sweep) for sweep in sweeps])
        resting = feet[:, 3] < GROUNDED
        verge = feet[resting, :3]
        plan = np.concatenate([sweep.road.plan for sweep in sweeps])
        spots = np.concatenate(
            [
                feet[~resting, :2],
                *(_ring(land, sweeps, reach, stride, random) for reach, stride in RINGS),
                *(_grid(land, plan, *grid, random) for grid in GRIDS),
                *(_shore(land, lake) for lake in land.lakes),
            ]
        )
        self._points = np.concatenate([verge, np.c_[spots, land.heights(spots)]])
        mesh = self._triangulated(np.concatenate([_probes(sweep.road) for sweep in sweeps]))
        corners = self._points[mesh.simplices]
        sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
        keep = sides.max(axis=1) < LONGEST_SIDE
        between_verges = (mesh.simplices < len(verge)).all(axis=1)
        keep[between_verges] &= ~_paved_over(land, corners[between_verges])
        self._triangles: Ints = mesh.simplices[keep]

    def _triangulated(self, probes: Floats) -> Delaunay:
        """Wherever a triangle rises through a road, the land is pinned down and cut again."""
        for attempts_left in reversed(range(MOST_TRIANGULATIONS)):
            mesh = Delaunay(self._points[:, :2])
            self._heights = LinearNDInterpolator(mesh, self._points[:, 2], fill_value=-1e4)
            buried = probes[self.height_at(probes) > probes[:, 2]]
            if not (len(buried) and attempts_left):
                break
            self._points = np.concatenate([self._points, buried - [0, 0, UNDER_ROAD]])
        return mesh

    def height_at(self, spots: Floats) -> Floats:
        return np.asarray(self._heights(spots[..., :2]))

    def faces(self) -> Faces:
        corners = self._triangles[:, [0, 1, 2, 2]]
        faces = quads(self._points[corners], Material.GROUND)
        normals = faces.facing[:, 0]
        steep = normals[:, 2] < CLIFF_NORMAL
        faces.pages[steep] = Material.CLIFF
        faces.uvs = _tiled(faces.points, normals, steep)
        rounded = np.zeros_like(self._points)
        np.add.at(rounded, self._triangles, normals[:, None])
        faces.facing = unit(
            unit(rounded)[corners] + np.where(steep, 0.8, 0)[:, None, None] * faces.facing
        )
        return joined([faces, *map(_lake_surface, self.land.lakes)])


def _barrier_feet(land: Land, sweep: Sweep) -> Floats:
    """Rows of a point under a barrier and its drop to the land. A bridge has fewer of them."""
    road, rows, lines = sweep.road, sweep.rows, []
    wanted = (road.drop[rows] < GROUNDED) | (rows % STATIONS_PER_TILE == 0)
    for side, sign in enumerate(SIGNS):
        walled = road.walled[rows, side] | road.walled[rows - 1, side]
        line = sweep.line(road.edge(side) + sign * BARRIER_WIDTH, -UNDER_ROAD)
        lines.append(np.c_[line, road.drop[rows]][walled & wanted])
    feet = np.concatenate(lines)
    return np.asarray(feet[land.roads_below(feet[:, :3], 0) < 3])


def _probes(road: Road) -> Floats:
    return np.concatenate([road.line(share * road.half)[::3] for share in (-0.95, 0, 0.95)])


def _paved_over(land: Land, corners: Floats) -> Bools:
    """Which triangles lie just under a road, where nobody can see them."""
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    return np.asarray((land.clearance(middles) < BARRIER_WIDTH + 0.6).all(axis=1))


def _ring(
    land: Land, sweeps: list[Sweep], reach: float, stride: int, random: np.random.Generator
) -> Floats:
    lines = []
    for road in (sweep.road for sweep in sweeps):
        stations = np.arange(stride // 2, road.last, stride)
        for sign in SIGNS:
            offsets = road.half[stations] + reach * random.uniform(0.85, 1.2, len(stations))
            lines.append(road.surface(stations, sign * offsets)[:, :2])
    spots = np.concatenate(lines)
    spots = spots[land.clearance(spots) > 0.7 * reach]
    return np.asarray(spots[np.sort(np.unique(spots // stride, axis=0, return_index=True)[1])])


def _grid(
    land: Land,
    plan: Floats,
    spacing: float,
    nearest: float,
    farthest: float,
    random: np.random.Generator,
) -> Floats:
    reach = int(farthest / spacing) + 1
    steps = np.arange(-reach, reach + 1)
    cells = np.unique(np.floor(plan[::8] / spacing) @ [1, 1j])
    cells = np.unique(cells[:, None, None] + steps[:, None] + 1j * steps)
    spots = spacing * (np.c_[cells.real, cells.imag] + random.uniform(0.15, 0.85, (len(cells), 2)))
    gap = land.clearance(spots)
    return np.asarray(spots[(gap > nearest) & (gap < farthest)])


def _shore(land: Land, lake: Lake) -> Floats:
    turns = np.linspace(0, 2 * np.pi, 10 + int(lake.radius / 7), endpoint=False)
    circle = lake.radius * np.stack([np.cos(turns), np.sin(turns)], axis=1)
    spots = lake.centre + np.concatenate([0.82 * circle, SHORE * circle])
    return np.asarray(spots[land.clearance(spots) > 8])


def _tiled(points: Floats, normals: Floats, steep: Bools) -> Floats:
    """UVs on a page that repeats twice. A large face takes the texture at a coarser scale."""
    along = np.where(
        np.abs(normals[:, :1]) > np.abs(normals[:, 1:2]), points[..., 1], points[..., 0]
    )
    upright = np.stack([along, -points[..., 2]], axis=2)
    tiles = np.where(steep[:, None, None], upright, points[..., :2]) / TEXTURE_TILE
    while True:
        shifted = tiles - np.floor(tiles.min(axis=1, keepdims=True))
        too_large = shifted.max(axis=(1, 2)) > 2
        if not too_large.any():
            return np.asarray(shifted / 2)
        tiles[too_large] /= 2


def _lake_surface(lake: Lake) -> Faces:
    """Square tiles, whose outer corners are drawn in to end under the shore."""
    reach = SHORE * lake.radius
    count = int(np.ceil(reach / LAKE_TILE))
    cells = np.mgrid[-count:count, -count:count].reshape(2, -1).T
    corners = (cells[:, None] + [[0, 0], [1, 0], [1, 1], [0, 1]]) * reach / count
    away = np.linalg.norm(corners, axis=2, keepdims=True)
    corners = (corners * reach / np.maximum(away, reach))[away.min(axis=(1, 2)) < reach - 1]
    points = np.concatenate(
        [lake.centre + corners, np.full((len(corners), 4, 1), lake.level)], axis=2
    )
    return quads(points, Material.POOL, LAKE_UVS, light=1)
