"""Dresses a layout, and packs its faces into sectors."""

from collections.abc import Iterator

import numpy as np

from podrace.files.scenery import NO_PAGE, ROAD, WALL, Scenery, Sector, TextureAnimation
from podrace.workshop.description import MOST_ROAD, Description, Impossible, Roadside
from podrace.workshop.dressing.faces import Faces, Sweep, joined, welded, with_area
from podrace.workshop.dressing.landmarks import landmarks
from podrace.workshop.dressing.landscape import LAKE_UVS, Land, Terrain, bake_light, road_light
from podrace.workshop.dressing.roadside import chevrons, gantry, hoardings, lined
from podrace.workshop.dressing.roadway import bridges, noses, road_surface, tunnels, walls
from podrace.workshop.layout.road import STATION_STEP, Layout, find_stretch
from podrace.workshop.paint.materials import POOL_FRAMES, Material, material_page
from podrace.workshop.paint.panorama import atmosphere
from podrace.workshop.paint.themes import THEMES, Theme

SECTOR_SIZE = {True: 200.0, False: 400.0}  # by whether it is solid
POOL_LOOP = 1.2  # seconds


def dress(layout: Layout, description: Description, checkpoints: set[int]) -> Scenery:
    theme = THEMES[description.theme]
    sweeps = [Sweep(road) for road in layout.roads]
    land = Land(layout, description.pool, theme.hills, description.seed)
    terrain = Terrain(land, sweeps, description.seed)
    batches = [terrain.faces(), *landmarks(description, theme, layout.main, terrain)]
    batches += _race_furniture(layout, checkpoints, land)
    for sweep in sweeps:
        batches += _road(sweep, terrain, theme)
    batches += _roadsides(layout, description.roadside, sweeps, land)
    faces = with_area(joined(batches))
    bake_light(faces, terrain, theme)

    textured = faces.pages != NO_PAGE
    used, faces.pages[textured] = np.unique(faces.pages[textured], return_inverse=True)
    materials = [Material(number) for number in used]
    scenery = Scenery(_sectors(faces), [material_page(material, theme) for material in materials])
    scenery.atmosphere = atmosphere(theme)
    if Material.POOL in materials:
        scenery.texture_animations.append(_simmer(scenery.sectors, materials.index(Material.POOL)))
    return scenery


def _road(sweep: Sweep, terrain: Terrain, theme: Theme) -> Iterator[Faces]:
    light = road_light(sweep.road, terrain, theme)
    yield from road_surface(sweep, light)
    yield from walls(sweep, light)
    yield from bridges(sweep, terrain)
    yield from tunnels(sweep, light, terrain)
    if not sweep.road.repairs.any():
        yield from chevrons(sweep.road, terrain)
        yield from hoardings(sweep.road, terrain.land)


def _roadsides(
    layout: Layout, items: list[Roadside], sweeps: list[Sweep], land: Land
) -> Iterator[Faces]:
    total = 0.0
    for number, item in enumerate(items, 1):
        road, stations = find_stretch(layout, item, f"roadside {number}")
        total += len(stations) * STATION_STEP
        if total > MOST_ROAD:
            raise Impossible(f"with roadside {number}, over {MOST_ROAD:,} units of road are lined")
        yield from lined(sweeps[layout.roads.index(road)], stations, item, land)


def _race_furniture(layout: Layout, checkpoints: set[int], land: Land) -> Iterator[Faces]:
    yield gantry(layout.main, 0, "PODRACE", land)
    for station in sorted(checkpoints):
        yield gantry(layout.main, station, "CHECK", land)
    for branch in layout.branches:
        yield from noses(branch)
        if branch.is_pit:
            for station in np.flatnonzero(branch.road.repairs)[[0, -1]]:
                yield gantry(branch.road, station, "PIT", land)


def _sectors(faces: Faces) -> list[Sector]:
    solid = faces.properties & (ROAD | WALL) != 0
    sizes = np.where(solid, SECTOR_SIZE[True], SECTOR_SIZE[False])
    keys = np.c_[faces.points[..., :2].mean(axis=1) // sizes[:, None], ~solid]
    order = np.lexsort(keys.T)
    groups = np.split(order, 1 + np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)))
    return [Sector(welded(faces[group]), bool(solid[group[0]])) for group in groups]


def _simmer(sectors: list[Sector], page: int) -> TextureAnimation:
    keys = np.arange(POOL_FRAMES)
    quarters = np.c_[keys % 2, keys // 2] / 2
    faces = [
        (number, face)
        for number, sector in enumerate(sectors)
        for face in np.flatnonzero(sector.mesh.pages == page)
    ]
    return TextureAnimation(
        key_pages=np.full(POOL_FRAMES, page),
        key_uvs=np.rint(255 * (LAKE_UVS + quarters[:, None])).astype(np.int64),
        step_times=keys * POOL_LOOP / POOL_FRAMES,
        step_keys=keys,
        duration=POOL_LOOP,
        faces=np.array(faces, np.int64),
    )
