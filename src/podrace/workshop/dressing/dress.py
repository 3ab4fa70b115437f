"""Dresses a layout, and packs its faces into sectors."""

from collections.abc import Iterator

import numpy as np

from podrace.files.scenery import NO_PAGE, Scenery, Sector, TextureAnimation
from podrace.support.records import Floats
from podrace.workshop.description import MOST_ROAD, Impossible
from podrace.workshop.dressing.faces import Faces, Sweep, joined, sector_groups, welded, with_area
from podrace.workshop.dressing.landmarks import landmark_faults, landmarks, obstacle_faces
from podrace.workshop.dressing.landscape import LAKE_UVS, Land, Terrain, bake_light, road_light
from podrace.workshop.dressing.machines import (
    MACHINES,
    animation_model,
    motions_of,
    placed_animation,
)
from podrace.workshop.dressing.roadside import chevrons, diversion, gantry, hoardings, lined
from podrace.workshop.dressing.roadway import (
    bridges,
    end_wall,
    lips,
    noses,
    plaza_floor,
    road_surface,
    tunnels,
    walls,
)
from podrace.workshop.layout.road import STATION_STEP, Layout
from podrace.workshop.paint.materials import (
    CHECK_BANNER,
    PIT_BANNER,
    POOL_FRAMES,
    TITLE_BANNER,
    Material,
    material_page,
)
from podrace.workshop.paint.panorama import atmosphere
from podrace.workshop.paint.themes import THEMES, Theme

POOL_LOOP = 1.2  # seconds


def check_scenery(layout: Layout) -> None:
    layout.faults.add(landmark_faults(layout, Land(layout, [], 0, 0)))
    total = 0.0
    for what, _, _, stations in layout.stretches("roadside"):
        total += len(stations) * STATION_STEP
        if total > MOST_ROAD:
            raise Impossible(f"with {what}, over {MOST_ROAD:,} units of road are lined")


def dress(layout: Layout, checkpoints: set[int]) -> Scenery:
    description = layout.description
    theme = THEMES[description.theme]
    sweeps = {road: Sweep(road) for road in (*layout.roads, *layout.plazas)}
    land = Land(layout, description.pool, theme.hills, description.seed)
    terrain = Terrain(land, list(sweeps.values()), description.seed)
    standing = list(landmarks(description, theme, layout.main, terrain))
    batches = [terrain.faces(), *(faces for faces, _ in standing)]
    batches += _race_furniture(layout, checkpoints, land)
    batches += _obstructions(layout)
    for sweep in sweeps.values():
        batches += _road(layout, sweep, terrain, theme)
    for _, item, road, stations in layout.stretches("roadside"):
        batches += lined(sweeps[road], stations, item, land)
    faces = with_area(joined(batches))
    bake_light(faces, terrain, theme)

    moving = [site for _, site in standing if site.kind in MACHINES]
    kinds = sorted({site.kind for site in moving})
    textured = faces.pages != NO_PAGE
    parts = [motion.faces.pages for kind in kinds for motion in motions_of(kind)]
    used = np.unique(np.concatenate([faces.pages[textured], *parts]))
    faces.pages[textured] = np.searchsorted(used, faces.pages[textured])
    titled = theme._replace(title=description.name or theme.title)
    pages = [material_page(Material(n), titled if n == Material.BANNERS else theme) for n in used]
    sectors = [Sector(welded(faces[group]), solid) for group, solid in sector_groups(faces)]
    scenery = Scenery(sectors, pages, atmosphere=atmosphere(theme))
    scenery.animation_models = [animation_model(kind, theme, used) for kind in kinds]
    scenery.animations = [placed_animation(site, kinds.index(site.kind)) for site in moving]
    if Material.POOL in used:
        scenery.texture_animations.append(_simmer(scenery.sectors, list(used).index(Material.POOL)))
    return scenery


def solid_scenery(layout: Layout) -> Scenery:
    """Only the faces of `dress` that cars meet, in the same order, with no light or textures."""
    batches = [faces for branch in layout.branches + layout.dead_ends for faces in noses(branch)]
    batches += _obstructions(layout)
    for road in (*layout.roads, *layout.plazas):
        batches += _walls_and_floor(layout, Sweep(road), np.ones(road.last + 1))
    faces = with_area(joined(batches))
    faces.light[:], faces.pages[:] = 1, NO_PAGE
    return Scenery([Sector(welded(faces[own])) for own, solid in sector_groups(faces) if solid], [])


def _walls_and_floor(layout: Layout, sweep: Sweep, light: Floats) -> Iterator[Faces]:
    yield from walls(sweep, light)
    yield from (plaza_floor if sweep.road in layout.plazas else road_surface)(sweep, light)


def _road(layout: Layout, sweep: Sweep, terrain: Terrain, theme: Theme) -> Iterator[Faces]:
    road, light = sweep.road, road_light(sweep.road, terrain, theme)
    yield from _walls_and_floor(layout, sweep, light)
    if road in layout.plazas:
        return
    yield from lips(road)
    yield from bridges(sweep, terrain)
    yield from tunnels(sweep, light, terrain)
    if not any(
        branch.road is road and (branch.is_pit or branch.hidden) for branch in layout.branches
    ):
        yield from chevrons(sweep, terrain)
        yield from hoardings(road, terrain.land)


def _race_furniture(layout: Layout, checkpoints: set[int], land: Land) -> Iterator[Faces]:
    yield gantry(layout.main, 0, TITLE_BANNER, land)
    for station in sorted(checkpoints):
        yield gantry(layout.main, station, CHECK_BANNER, land)
    for branch in layout.branches + layout.dead_ends:
        yield from noses(branch)
        if branch.is_pit:
            for station in np.flatnonzero(branch.road.repairs)[[0, -1]]:
                yield gantry(branch.road, station, PIT_BANNER, land)
    for branch in layout.branches if layout.reversible else []:
        ways = [(layout.main, branch.start, branch.end), (branch.road, 0, branch.road.last)]
        for (road, start, end), (other, _, _) in (ways, ways[::-1]):
            if road.ledge[start:end].any() and not (branch.hidden and road is branch.road):
                nose = start + np.flatnonzero(road.walled[start:end].all(axis=1))[-1]
                beside = other.plan[np.linalg.norm(other.plan - road.plan[nose], axis=1).argmin()]
                yield diversion(road, nose, beside)


def _obstructions(layout: Layout) -> Iterator[Faces]:
    for branch in layout.dead_ends:
        yield from end_wall(branch.road)
    for turn, (obstacle, disc) in enumerate(layout.obstacles):
        yield obstacle_faces(obstacle, disc, turn)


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
