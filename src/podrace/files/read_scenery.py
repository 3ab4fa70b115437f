"""What a track file says about its looks.

Decoration that points at nothing is left out and noted, since it need not stop a race.
"""

import numpy as np
from ubipod import track as pod

from podrace.files.bounded import within_limit
from podrace.files.read_mesh import COLOUR_MASK, read_mesh, read_pages, texture_uvs, vectors
from podrace.files.scenery import (
    NO_CORNER,
    ROAD,
    TWO_SIDED,
    VISIBLE,
    WALL,
    Atmosphere,
    Mesh,
    Prop,
    PropModel,
    Scenery,
    Sector,
    TextureAnimation,
)
from podrace.support.records import Ints

MOST_SECTORS = 10_000
MOST_PROP_MODELS = 2_000
MOST_PROPS = 50_000

_LAYOUT_WITHOUT_PROPERTIES = 7
_STEEPEST_ROAD_COSINE = 0.7


def read_scenery(stored: pod.Track, layout: int, flaws: list[str]) -> Scenery:
    within_limit(len(stored.route_file.sectors), MOST_SECTORS, "sectors")
    within_limit(len(stored.environment_file.descriptors), MOST_PROP_MODELS, "prop models")
    pages = read_pages(stored.route_file.texture_chapter)
    sectors = _sectors(stored, len(pages), flaws)
    if layout == _LAYOUT_WITHOUT_PROPERTIES:
        for sector in sectors:
            sector.mesh.properties = _properties_by_slope(sector.mesh)
    return Scenery(
        sectors=sectors,
        pages=pages,
        prop_models=_prop_models(stored.environment_file, flaws),
        props=_props(stored.environment_file, flaws),
        texture_animations=_texture_animations(stored, sectors, len(pages), flaws),
        atmosphere=_atmosphere(stored.world, stored.light_file),
    )


def _sectors(stored: pod.Track, page_count: int, flaws: list[str]) -> list[Sector]:
    zones = stored.zone_file.sectors
    sectors = []
    for number, sector in enumerate(stored.route_file.sectors):
        mesh = read_mesh(sector.object, page_count, f"sector {number}", flaws)
        mesh.brightness = np.array(sector.vertex_brightness, np.uint8)
        sectors.append(Sector(mesh, number >= len(zones) or zones[number].collidable))
    return sectors


def _properties_by_slope(mesh: Mesh) -> Ints:
    is_road = mesh.normals[:, 2] > _STEEPEST_ROAD_COSINE
    is_ceiling = mesh.normals[:, 2] < -_STEEPEST_ROAD_COSINE
    kinds: Ints = np.select([is_road, is_ceiling], [ROAD, TWO_SIDED], WALL | TWO_SIDED)
    return kinds | VISIBLE


def _prop_models(environment: pod.EnvironmentFile, flaws: list[str]) -> list[PropModel]:
    models = []
    for number, model in enumerate(environment.descriptors):
        pages = read_pages(model.texture_chapter)
        mesh = read_mesh(model.file.object, len(pages), f"prop model {number}", flaws)
        models.append(PropModel(model.filename, mesh, pages))
    return models


def _props(environment: pod.EnvironmentFile, flaws: list[str]) -> list[Prop]:
    # A prop may be listed in each sector that it touches.
    placings = dict.fromkeys(
        (prop.descriptor_index, prop.position, prop.rotation)
        for listing in (environment.global_list, *environment.sector_lists)
        for prop in listing.decorations
    )
    within_limit(len(placings), MOST_PROPS, "props")
    props = [
        Prop(model, np.array(position), vectors(rotation))
        for model, position, rotation in placings
        if 0 <= model < len(environment.descriptors)
    ]
    if len(props) < len(placings):
        flaws.append("a prop names a model that is not there")
    return props


def _texture_animations(
    stored: pod.Track, sectors: list[Sector], page_count: int, flaws: list[str]
) -> list[TextureAnimation]:
    faces_by_shape = [_faces_by_shape(sector.mesh) for sector in sectors]
    animations = []
    for file in stored.ani_files:
        if not isinstance(file, pod.TextureAniFile):
            continue
        loops = {number: _loop(loop, page_count) for number, loop in enumerate(file.descriptors)}
        faces: dict[int, list[tuple[int, int]]] = {}
        for use in file.anis:
            found = _animated_faces(use, sectors, faces_by_shape)
            if found is None or loops.get(use.descriptor_index) is None:
                flaws.append("a texture animation names a key, page or face that is not there")
            else:
                faces.setdefault(use.descriptor_index, []).extend(found)
        for number, loop in loops.items():
            if loop is not None and number in faces:
                loop.faces = np.array(faces[number], np.int64).reshape(-1, 2)
                animations.append(loop)
    return animations


def _loop(stored: pod.TextureAniDescriptor, page_count: int) -> TextureAnimation | None:
    steps = sorted(stored.sync_curve, key=lambda step: step.time)
    if not (
        steps
        and stored.duration > 0
        and all(0 <= step.key_index < len(stored.keys) for step in steps)
        and all(0 <= key.texture_index < page_count for key in stored.keys)
    ):
        return None
    return TextureAnimation(
        key_pages=np.array([key.texture_index for key in stored.keys], np.int64),
        key_uvs=texture_uvs([key.uvs for key in stored.keys]),
        step_times=np.array([step.time for step in steps]),
        step_keys=np.array([step.key_index for step in steps], np.int64),
        duration=stored.duration,
        faces=np.zeros((0, 2), np.int64),
    )


def _faces_by_shape(mesh: Mesh) -> dict[int, Ints]:
    is_triangle = mesh.corners[:, 3] == NO_CORNER
    return {3: np.flatnonzero(is_triangle), 4: np.flatnonzero(~is_triangle)}


def _animated_faces(
    use: pod.TextureAni, sectors: list[Sector], faces_by_shape: list[dict[int, Ints]]
) -> list[tuple[int, int]] | None:
    """A face is counted among its sector's faces of the same shape or, failing that, among all."""
    named = [
        (part.sector_index, face.index_count, face.poly_index)
        for part in use.sectors
        for face in part.polys
    ]
    if not all(0 <= s < len(sectors) and shape in (3, 4) and n >= 0 for s, shape, n in named):
        return None
    if all(n < len(faces_by_shape[s][shape]) for s, shape, n in named):
        return [(s, int(faces_by_shape[s][shape][n])) for s, shape, n in named]
    if all(n < len(sectors[s].mesh.corners) for s, _, n in named):
        return [(s, n) for s, _, n in named]
    return None


def _atmosphere(world: pod.World, light: pod.LightFile) -> Atmosphere:
    skies = read_pages(world.sky_texture_chapter)
    return Atmosphere(
        fog_distance=world.fog_distance if world.fog_distance > 0 else Atmosphere.fog_distance,
        colour=world.bg_color & COLOUR_MASK,
        backdrop=read_pages(world.bg_texture_chapter) if world.bg_on else [],
        backdrop_span=(world.bg_texture_start, world.bg_texture_end),
        sky=skies[0] if skies and world.sky_type else None,
        sky_height=world.sky_z,
        sky_speed=world.sky_speed,
        sun_colour=world.sky_sun_color & COLOUR_MASK,
        light_direction=light.direction if any(light.direction) else None,
    )
