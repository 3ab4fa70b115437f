"""Dresses a layout, and packs its faces into sectors."""

from collections.abc import Iterator

import numpy as np

from podrace.files.scenery import NO_PAGE, Scenery, Sector, TextureAnimation
from podrace.support.records import Floats
from podrace.workshop.description import MOST_ROAD, Impossible
from podrace.workshop.dressing import landmarks, roadside, roadway
from podrace.workshop.dressing.faces import Faces, Sweep, joined, sector_groups, welded, with_area
from podrace.workshop.dressing.landscape import LAKE_UVS, Land, Terrain, bake_light, road_light
from podrace.workshop.layout.curves import STATION_STEP
from podrace.workshop.layout.stations import Layout
from podrace.workshop.paint.materials import POOL_FRAMES, Banner, Material, material_page
from podrace.workshop.paint.panorama import atmosphere

POOL_LOOP = 1.2  # seconds


def check_scenery(layout: Layout) -> None:
    layout.faults.add(landmarks.landmark_faults(layout))
    total = 0.0
    for what, _, _, stations in layout.stretches("roadside"):
        total += len(stations) * STATION_STEP
        if total > MOST_ROAD:
            raise Impossible(f"with {what}, over {MOST_ROAD:,} units of road are lined")


def dress(layout: Layout, checkpoints: set[int]) -> Scenery:
    sweeps = {road: Sweep(road) for road in (*layout.roads, *layout.plazas)}
    terrain = Terrain(layout, list(sweeps.values()))
    standing = list(landmarks.landmarks(layout, terrain))
    batches = [terrain.faces(), *(faces for faces, _ in standing)]
    batches += _race_furniture(layout, checkpoints, terrain)
    batches += _obstructions(layout)
    for sweep in sweeps.values():
        batches += _road(layout, sweep, terrain)
    for _, item, road, stations in layout.stretches("roadside"):
        batches += roadside.lined(sweeps[road], stations, item, terrain)
    faces, theme = with_area(joined(batches)), terrain.theme
    bake_light(faces, terrain)

    moving = [site for _, site in standing if site.kind in landmarks.MACHINES]
    kinds = sorted({site.kind for site in moving})
    textured = faces.pages != NO_PAGE
    parts = [motion.faces.pages for kind in kinds for motion in landmarks.motions_of(kind)]
    used = np.unique(np.concatenate([faces.pages[textured], *parts]))
    faces.pages[textured] = np.searchsorted(used, faces.pages[textured])
    titled = theme._replace(title=layout.description.name or theme.title)
    pages = [material_page(Material(n), titled if n == Material.BANNERS else theme) for n in used]
    sectors = [Sector(welded(faces[group]), solid) for group, solid in sector_groups(faces)]
    scenery = Scenery(sectors, pages, atmosphere=atmosphere(theme))
    scenery.animation_models = [landmarks.animation_model(kind, theme, used) for kind in kinds]
    scenery.animations = [landmarks.placed_animation(at, kinds.index(at.kind)) for at in moving]
    if Material.POOL in used:
        scenery.texture_animations.append(_simmer(scenery.sectors, list(used).index(Material.POOL)))
    return scenery


def solid_scenery(layout: Layout) -> Scenery:
    """Only the faces of `dress` that cars meet, in the same order, with no light or textures."""
    branches = layout.branches + layout.dead_ends
    batches = [faces for branch in branches for faces in roadway.noses(branch)]
    batches += _obstructions(layout)
    for road in (*layout.roads, *layout.plazas):
        batches += _walls_and_floor(layout, Sweep(road), np.ones(road.last + 1))
    faces = with_area(joined(batches))
    faces.light[:], faces.pages[:] = 1, NO_PAGE
    return Scenery([Sector(welded(faces[own])) for own, solid in sector_groups(faces) if solid], [])


def _walls_and_floor(layout: Layout, sweep: Sweep, light: Floats) -> Iterator[Faces]:
    yield from roadway.walls(sweep, light)
    floor = roadway.plaza_floor if sweep.road in layout.plazas else roadway.road_surface
    yield from floor(sweep, light)


def _road(layout: Layout, sweep: Sweep, terrain: Terrain) -> Iterator[Faces]:
    road, light = sweep.road, road_light(sweep.road, terrain)
    yield from _walls_and_floor(layout, sweep, light)
    if road in layout.plazas:
        return
    yield from roadway.lips(road)
    yield from roadway.bridges(sweep, terrain)
    yield from roadway.tunnels(sweep, light, terrain)
    if road not in [branch.road for branch in layout.branches if branch.is_pit or branch.hidden]:
        yield from roadside.chevrons(sweep, terrain)
        yield from roadside.hoardings(road, terrain)


def _race_furniture(layout: Layout, checkpoints: set[int], land: Land) -> Iterator[Faces]:
    yield roadside.gantry(layout.main, 0, Banner.TITLE, land)
    for station in sorted(checkpoints):
        yield roadside.gantry(layout.main, station, Banner.CHECK, land)
    for branch in layout.branches + layout.dead_ends:
        yield from roadway.noses(branch)
        if branch.is_pit:
            for station in np.flatnonzero(branch.road.repairs)[[0, -1]]:
                yield roadside.gantry(branch.road, station, Banner.PIT, land)
    for branch in layout.branches if layout.reversible else []:
        ways = [(layout.main, branch.start, branch.end), (branch.road, 0, branch.road.last)]
        for (road, start, end), (other, _, _) in (ways, ways[::-1]):
            if road.ledge[start:end].any() and not (branch.hidden and road is branch.road):
                nose = start + np.flatnonzero(road.walled[start:end].all(axis=1))[-1]
                beside = other.plan[np.linalg.norm(other.plan - road.plan[nose], axis=1).argmin()]
                yield roadside.diversion(road, nose, beside)


def _obstructions(layout: Layout) -> Iterator[Faces]:
    for branch in layout.dead_ends:
        yield from roadway.end_wall(branch.road)
    for turn, (obstacle, disc) in enumerate(layout.obstacles):
        yield landmarks.obstacle_faces(obstacle, disc, turn)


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
