"""Puts a track's looks into ubipod's record."""

import numpy as np
from ubipod import track as pod
from ubipod.object import Decor
from ubipod.pbdf import PbdfFormat

from podrace.files.scenery import (
    NO_CORNER,
    AnimationModel,
    Atmosphere,
    PlacedAnimation,
    PropModel,
    Scenery,
    Sector,
    SectorAnimation,
    TextureAnimation,
)
from podrace.files.write_mesh import chapter_record, exact, mesh_record, storable_name

LARGE_PAGE = 256
_MOST_VISIBLE_SECTORS = 128


def add_scenery(track: pod.Track, scenery: Scenery, layout: PbdfFormat) -> None:
    sectors = [_sector(sector) for sector in scenery.sectors]
    track.route_filename = "track.rte"
    pages = chapter_record(scenery.pages, LARGE_PAGE, layout)
    track.route_file = pod.RouteFile("TRACK", pages, False, sectors)
    track.zone_file = pod.ZoneFile(_zones(scenery, sectors))
    track.world = _world(scenery.atmosphere, layout)
    # Layouts 8 and 9 always store these two lists.
    track.animation_file.sector_lists = [pod.AnimationList() for _ in sectors]
    track.light_file.sector_lists = [pod.LightList() for _ in sectors]
    if scenery.atmosphere.light_direction is not None:
        track.light_filename = "track.lum"
        track.light_file.direction = exact(scenery.atmosphere.light_direction)
    if scenery.prop_models:
        track.environment_filename = "track.env"
        track.environment_file = _environment(scenery, layout)
    if animations := scenery.texture_animations:
        loops = [_loop(number, animation) for number, animation in enumerate(animations)]
        uses = [_use(number, animation, scenery) for number, animation in enumerate(animations)]
        track.ani_filenames, track.ani_files = ["ANIME TEXTURE"], [pod.TextureAniFile(loops, uses)]
    if scenery.sector_animations:
        track.ani_filenames.append("ANIME SECTEUR")
        track.ani_files.append(pod.SectorAniFile([*map(_sector_loop, scenery.sector_animations)]))
    if scenery.animation_models or scenery.animations:
        track.animation_filename = "track.anc"
        track.animation_file.descriptors = [*map(_animation_model, scenery.animation_models)]
        track.animation_file.global_list.animations = [*map(_placed, scenery.animations)]


def _sector(sector: Sector) -> pod.Sector:
    record = mesh_record(sector.mesh)
    return pod.Sector(record, sector.mesh.brightness.tolist(), record.calc_bbox())


def _zones(scenery: Scenery, records: list[pod.Sector]) -> list[pod.ZoneSector]:
    """From each sector, the nearest of those within the fog are visible."""
    low = np.array([record.bbox.min for record in records])
    high = np.array([record.bbox.max for record in records])
    zones = []
    for number, sector in enumerate(scenery.sectors):
        gaps = np.maximum(low - high[number], low[number] - high).clip(0)
        distances = np.linalg.norm(gaps, axis=1)
        distances[number] = np.inf
        near = np.flatnonzero(distances < scenery.atmosphere.fog_distance)
        nearest = near[np.argsort(distances[near], kind="stable")[:_MOST_VISIBLE_SECTORS]]
        zones.append(pod.ZoneSector(sector.collidable, sorted(nearest.tolist())))
    return zones


def _world(air: Atmosphere, layout: PbdfFormat) -> pod.World:
    skies = [] if air.sky is None else [air.sky]
    return pod.World(
        fog_distance=exact(air.fog_distance),
        bg_on=bool(air.backdrop),
        bg_color=air.colour,
        bg_texture_chapter_name="BACKDROP" if air.backdrop else "",
        bg_texture_chapter=chapter_record(air.backdrop, LARGE_PAGE, layout),
        bg_texture_start=exact(air.backdrop_span[0]),
        bg_texture_end=exact(air.backdrop_span[1]),
        sky_type=len(skies),
        sky_z=exact(air.sky_height),
        sky_speed=air.sky_speed,
        sky_texture_chapter_name="SKY" if skies else "",
        sky_texture_chapter=chapter_record(skies, layout.tex_size_small, layout),
        sky_sun_color=air.sun_colour,
    )


def _environment(scenery: Scenery, layout: PbdfFormat) -> pod.EnvironmentFile:
    props = [
        pod.Decoration(prop.model, [], exact(prop.position), exact(np.ravel(prop.rotation)))
        for prop in scenery.props
    ]
    return pod.EnvironmentFile(
        descriptors=[_prop_model(model, layout) for model in scenery.prop_models],
        global_list=pod.DecorationList(props),
        sector_lists=[pod.DecorationList() for _ in scenery.sectors],
    )


def _prop_model(model: PropModel, layout: PbdfFormat) -> pod.DecorDescriptor:
    record, name = mesh_record(model.mesh), storable_name(model.name)
    pages = chapter_record(model.pages, layout.tex_size_small, layout)
    return pod.DecorDescriptor(name, name, pages, Decor(object=record, prism=record.calc_prism()))


def _loop(number: int, animation: TextureAnimation) -> pod.TextureAniDescriptor:
    keys = map(pod.TextureAniKey, animation.key_pages.tolist(), animation.key_uvs.tolist())
    duration = exact(animation.duration)
    return pod.TextureAniDescriptor(f"loop{number}.ani", list(keys), duration, _steps(animation))


def _sector_loop(animation: SectorAnimation) -> pod.SectorAniDescriptor:
    keys, duration = [*map(mesh_record, animation.keys)], exact(animation.duration)
    return pod.SectorAniDescriptor(animation.sector, False, keys, duration, _steps(animation))


def _steps(animation: TextureAnimation | SectorAnimation) -> list[pod.SyncStep]:
    return [*map(pod.SyncStep, exact(animation.step_times), animation.step_keys.tolist())]


def _animation_model(model: AnimationModel) -> pod.AnimDescriptor:
    runs = []
    for part in model.parts:
        poses = zip(exact(part.rotations.reshape(-1, 9)), exact(part.positions), strict=True)
        keys = [[pod.Anim3DKey(True, *pose)] for pose in poses]
        runs.append(pod.Anim3D(part.first_frame, False, "TRACK", [mesh_record(part.mesh)], keys))
    return pod.AnimDescriptor(storable_name(model.name), file=pod.Anim(model.frames, runs))


def _placed(animation: PlacedAnimation) -> pod.Animation:
    return pod.Animation(
        animation.model,
        paused=int(animation.paused),
        speed=animation.speed,
        position=exact(animation.position),
        rotation=exact(np.ravel(animation.rotation)),
    )


def _use(number: int, animation: TextureAnimation, scenery: Scenery) -> pod.TextureAni:
    """Each face is counted among its sector's faces of the same shape."""
    parts: dict[int, pod.TextureAniSector] = {}
    for sector, face in animation.faces.tolist():
        is_quad = scenery.sectors[sector].mesh.corners[: face + 1, 3] != NO_CORNER
        place = int(np.count_nonzero(is_quad[:face] == is_quad[face]))
        part = parts.setdefault(sector, pod.TextureAniSector(sector))
        part.polys.append(pod.TextureAniPoly(1, 4 if is_quad[face] else 3, place))
    return pod.TextureAni(number, list(parts.values()))
