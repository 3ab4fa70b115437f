"""The land round the roads: its shape, its triangles, and the shadows that it casts."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.ndimage import map_coordinates
from scipy.spatial import Delaunay, KDTree

from podrace.files.scenery import TWO_SIDED
from podrace.support.records import Bools, Floats, Ints
from podrace.track.geometry import unit
from podrace.workshop.description import Pool
from podrace.workshop.dressing.faces import Faces, Sweep, joined, patch, quads
from podrace.workshop.layout import curves
from podrace.workshop.layout.curves import STATIONS_PER_TILE
from podrace.workshop.layout.stations import BARRIER_WIDTH, LEFT, RIGHT, SIGNS, Layout, Road
from podrace.workshop.paint.brushes import Random
from podrace.workshop.paint.materials import Material
from podrace.workshop.paint.themes import THEMES, towards_sun

UNDER_ROAD = 0.5
TUNNEL_CUTTING = 26.0  # a tunnel lies in a canyon at least this deep
STEEPEST_SIDE = 3.2
LAND_REACH = 620.0  # from the road to the far side of the mountains that close the view
SHORE = 1.25  # of a pool's radius: where the land has its own height again
FINE, COARSE = 2, 16  # stations

RINGS = ((7.0, 12), (21.0, 12), (46.0, 24))  # distance from the edge, and stations between points
GRIDS = ((64.0, 70.0, 240.0), (130.0, 270.0, LAND_REACH))  # spacing, nearest and farthest
LONGEST_SIDE = 420.0
MOST_TRIANGULATIONS = 4
GROUNDED = 1.0  # the most that a road can be above the land and still rest on it
TEXTURE_TILE = 44.0
CLIFF_NORMAL = 0.86
LAKE_TILE = 48.0
LAKE_UVS = patch(0.004, 0.004, 0.496, 0.496)

SHADOW_STEPS = (9, 18, 30, 46, 70, 110)
FULL_SUN = 0.62  # a face that meets the sun this squarely is fully lit
MOTTLING = 0.38
SHADED_ROAD = 0.6


class Lake(NamedTuple):
    centre: Floats
    radius: float
    level: float


class Land:
    """Where the roads leave room."""

    def __init__(self, layout: Layout) -> None:
        roads, self._plazas = [*layout.roads, *layout.plazas], list(layout.plazas.values())
        self._stations = np.concatenate([_stations(road)[::FINE] for road in roads])
        self._fine_tree = KDTree(self._stations["plan"])

    def clearance(self, spots: Floats) -> Floats:
        """The level distance to the edge of the nearest road; negative on it or under it."""
        away, nearest = self._fine_tree.query(spots[..., :2], k=4)
        gap = (away - self._stations["half"][nearest]).min(axis=-1)
        for centre, radius in self._plazas:
            gap = np.minimum(gap, np.linalg.norm(spots[..., :2] - centre[:2], axis=-1) - radius)
        return np.asarray(gap)

    def roads_below(self, points: Floats, margin: float) -> Floats:
        """How far each point is above the lowest road within the margin, seen from above."""
        away, nearest = self._fine_tree.query(points[:, :2], k=48)
        near = self._stations[nearest]
        drops = points[:, 2:] - near["height"]
        return np.asarray(np.where(away < near["half"] + margin, drops, -np.inf).max(axis=1))


class Terrain(Land):
    """Its heights, and the triangles that cover them."""

    def __init__(self, layout: Layout, sweeps: list[Sweep]) -> None:
        super().__init__(layout)
        self.theme, seed = THEMES[layout.description.theme], layout.description.seed
        self._lattice = np.random.default_rng(seed).uniform(-1, 1, (64, 64))
        self._coarse = self._stations[:: COARSE // FINE]
        self._coarse_tree = KDTree(self._coarse["plan"])
        self.lakes: list[Lake] = []
        self.lakes = [self._lake(pool) for pool in layout.description.pool]
        roads, random = [sweep.road for sweep in sweeps], np.random.default_rng(seed)
        feet = np.concatenate([_barrier_feet(self, sweep) for sweep in sweeps])
        resting = feet[:, 3] < GROUNDED
        verge = feet[resting, :3]
        rings = [_ring(self, roads, reach, stride, random) for reach, stride in RINGS]
        grids = [_grid(self, roads, grid, random) for grid in GRIDS]
        shores = [_shore(self, lake) for lake in self.lakes]
        spots = np.concatenate([feet[~resting, :2], *rings, *grids, *shores])
        self._points = np.concatenate([verge, np.c_[spots, self.heights(spots)]])
        mesh = self._triangulated(np.concatenate([_probes(road) for road in roads]))
        corners = self._points[mesh.simplices]
        sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
        keep = sides.max(axis=1) < LONGEST_SIDE
        between_verges = (mesh.simplices < len(verge)).all(axis=1)
        keep[between_verges] &= ~_paved_over(self, corners[between_verges])
        self._triangles: Ints = mesh.simplices[keep]

    def waves(self, spots: Floats, length: float) -> Floats:
        """Smooth noise, from about -1 to 1."""
        at = spots[:, :2].T / length + length
        return np.asarray(map_coordinates(self._lattice, at, order=2, mode="grid-wrap"))

    def heights(self, spots: Floats) -> Floats:
        away, nearest = self._fine_tree.query(spots, k=32)
        near = self._stations[nearest]
        across = ((spots[:, None] - near["plan"]) * near["left"]).sum(axis=2)
        edges = near["height"] + near["bank"] * np.clip(across, -near["half"], near["half"])
        gaps = away - near["half"]
        for centre, radius in self._plazas:
            gaps = np.c_[gaps, np.linalg.norm(spots - centre[:2], axis=1) - radius]
            edges = np.c_[edges, np.full(len(spots), centre[2])]
        gap = gaps.min(axis=1)
        beside = edges[:, 0] - near["depth"][:, 0] - UNDER_ROAD
        height = beside + curves.smoothstep(2, 50, gap) * (self._spread(spots, "ground") - beside)
        height += self._relief(spots, gap)
        for lake in self.lakes:
            out = np.linalg.norm(spots - lake.centre, axis=1) / lake.radius
            height += (1 - curves.smoothstep(0.8, SHORE, out)) * (lake.level - 3 - height)
        ceiling = edges - UNDER_ROAD + STEEPEST_SIDE * np.maximum(gaps - 3, 0)
        return np.asarray(np.minimum(height, ceiling.min(axis=1)))

    def _relief(self, spots: Floats, gap: Floats) -> Floats:
        rough, ridges = self.waves(spots, 31), 1 - np.abs(self.waves(spots, 260))
        rolling = np.maximum(self.waves(spots, 170) + 0.25, -0.1)
        mesas = curves.smoothstep(0.3, 0.5, rolling)
        canyon = self._spread(spots, "cliffs") * (0.95 + 0.25 * rough + 0.3 * self.waves(spots, 90))
        return np.asarray(
            canyon * curves.smoothstep(7, 23, gap) * (1 - curves.smoothstep(70, 220, gap))
            + 2.2 * (rough + 0.6) * curves.smoothstep(5, 26, gap)
            + self.theme.hills * (0.5 * rolling + 0.5 * mesas) * curves.smoothstep(45, 190, gap)
            + (30 + 1.4 * self.theme.hills) * (0.25 + ridges**2) * curves.smoothstep(260, 500, gap)
        )

    def _spread(self, spots: Floats, name: str) -> Floats:
        """A property of the roads, averaged with the nearest counting most."""
        away, nearest = self._coarse_tree.query(spots, k=min(8, len(self._coarse)))
        weights = (away**2 + 400) ** -2
        return np.asarray((weights * self._coarse[name][nearest]).sum(axis=1) / weights.sum(axis=1))

    def _lake(self, pool: Pool) -> Lake:
        """Its surface lies below all of its shore, and below any road that crosses it."""
        centre = np.array(pool.at)
        shore = centre + SHORE * pool.radius * curves.circle(47)
        near = self._fine_tree.query_ball_point(centre, SHORE * pool.radius + 40)
        crossing = self._stations[near]
        edges = crossing["height"] - np.abs(crossing["bank"]) * crossing["half"]
        return Lake(centre, pool.radius, float(np.append(self.heights(shore), edges).min()) - 1.2)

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
        faces.uvs = tiled(faces.points, normals, steep)
        rounded = np.zeros_like(self._points)
        np.add.at(rounded, self._triangles, normals[:, None])
        sharpness = np.where(steep, 0.8, 0)[:, None, None]
        faces.facing = unit(unit(rounded)[corners] + sharpness * faces.facing)
        return joined([faces, *map(_lake_surface, self.lakes)])


def _stations(road: Road) -> np.ndarray:
    numbers = [(name, "f8") for name in ("half", "height", "bank", "depth", "ground", "cliffs")]
    table = np.zeros(road.last + 1, [("plan", "f8", 2), ("left", "f8", 2), *numbers])
    for name in ("plan", "left", "half", "height", "bank", "depth"):
        table[name] = getattr(road, name)
    table["ground"] = road.height - road.depth
    cutting = np.minimum(2 * curves.smoothed(road.tunnel.astype(np.float64), 20, road.closed), 1)
    table["cliffs"] = np.maximum(road.cliffs, TUNNEL_CUTTING * cutting)
    return table


def _barrier_feet(land: Land, sweep: Sweep) -> Floats:
    """Rows of a point under a barrier and its drop to the land. A bridge has fewer of them."""
    road, rows, lines = sweep.road, sweep.rows, []
    wanted = (road.depth[rows] < GROUNDED) | (rows % STATIONS_PER_TILE == 0)
    for side in (RIGHT, LEFT):
        walled = road.walled[rows, side] | road.walled[rows - 1, side]
        line = sweep.wall_line(side, BARRIER_WIDTH, -UNDER_ROAD)
        lines.append(np.c_[line, road.depth[rows]][walled & wanted])
    feet = np.concatenate(lines)
    return np.asarray(feet[land.roads_below(feet[:, :3], 0) < 3])


def _probes(road: Road) -> Floats:
    return np.concatenate([road.line(share * road.half)[::3] for share in (-0.95, 0, 0.95)])


def _paved_over(land: Land, corners: Floats) -> Bools:
    """Which triangles lie just under a road, where nobody can see them."""
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    return np.asarray((land.clearance(middles) < BARRIER_WIDTH + 0.6).all(axis=1))


def _ring(land: Land, roads: list[Road], reach: float, stride: int, random: Random) -> Floats:
    lines = []
    for road in roads:
        stations = np.arange(stride // 2, road.last, stride)
        for sign in SIGNS:
            offsets = road.half[stations] + reach * random.uniform(0.85, 1.2, len(stations))
            lines.append(road.surface(stations, sign * offsets)[:, :2])
    spots = np.concatenate(lines)
    spots = spots[land.clearance(spots) > 0.7 * reach]
    return np.asarray(spots[curves.first_of_each(spots // stride)])


def _grid(land: Land, roads: list[Road], grid: tuple[float, ...], random: Random) -> Floats:
    spacing, nearest, farthest = grid
    plan = np.concatenate([road.plan for road in roads])
    reach = int(farthest / spacing) + 1
    steps = np.arange(-reach, reach + 1)
    cells = np.unique(np.floor(plan[::8] / spacing) @ [1, 1j])
    cells = np.unique(cells[:, None, None] + steps[:, None] + 1j * steps)
    spots = spacing * (np.c_[cells.real, cells.imag] + random.uniform(0.15, 0.85, (len(cells), 2)))
    gap = land.clearance(spots)
    return np.asarray(spots[(gap > nearest) & (gap < farthest)])


def _shore(land: Land, lake: Lake) -> Floats:
    ring = lake.radius * curves.circle(10 + int(lake.radius / 7))[:-1]
    spots = lake.centre + np.concatenate([0.82 * ring, SHORE * ring])
    return np.asarray(spots[land.clearance(spots) > 8])


def tiled(points: Floats, normals: Floats, steep: Bools) -> Floats:
    """UVs on a page that repeats twice. A large face takes the texture at a coarser scale."""
    faces_x = np.abs(normals[:, :1]) > np.abs(normals[:, 1:2])
    along = np.where(faces_x, points[..., 1], points[..., 0])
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
    points = np.insert(lake.centre + corners, 2, lake.level, axis=2)
    return quads(points, Material.POOL, LAKE_UVS, light=1)


def _sunshine(points: Floats, terrain: Terrain) -> Floats:
    """1 in the open, and 0 in the shadow of the land."""
    lit, sun = np.ones(points.shape[:-1]), towards_sun(terrain.theme)
    for step in SHADOW_STEPS:
        ray = points + step * sun
        slope = (ray[..., 2] - terrain.height_at(ray)) / step
        lit = np.minimum(lit, curves.smoothstep(-0.1, 0.1, slope))
    return lit


def road_light(road: Road, terrain: Terrain) -> Floats:
    """A brightness for each station. In a tunnel it rises under each lamp."""
    sun = _sunshine(road.line(), terrain) * np.isinf(road.headroom)
    outside = SHADED_ROAD + (1 - SHADED_ROAD) * curves.smoothed(sun, 3, road.closed)
    lamps = 0.62 - 0.2 * np.cos(2 * np.pi * np.arange(road.last + 1) / STATIONS_PER_TILE)
    return np.where(road.tunnel, lamps, outside)


def bake_light(faces: Faces, terrain: Terrain) -> None:
    theme, unlit = terrain.theme, np.isnan(faces.light)
    facing, is_sheet = faces.facing @ towards_sun(theme), faces.properties[:, None] & TWO_SIDED
    facing = np.where(is_sheet, np.maximum(np.abs(facing), 0.3), facing)
    direct = np.clip(facing[unlit] / FULL_SUN, 0, 1) * _sunshine(faces.points[unlit], terrain)
    sky = theme.ambient * (0.92 + 0.12 * faces.facing[unlit][:, 2])
    faces.light[unlit] = sky + (1 - theme.ambient) * direct
    # Dark patches, so that the land's one texture does not look the same everywhere.
    ground = faces.pages == Material.GROUND
    patches = terrain.waves(faces.points[ground].reshape(-1, 3), 75).reshape(-1, 4)
    faces.light[ground] *= 1 - MOTTLING * curves.smoothstep(-0.1, 0.6, patches)
