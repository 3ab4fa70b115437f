"""What a track file says about its looks: sectors, props, sky, haze and light.

The units of these words are not published. Each is read so that the track can be seen, and what
had to be assumed is noted.

Decoration that points at nothing is left out and noted, since it need not stop a race.
"""

import numpy as np
from ubipod import track as pod

from podrace.files.bounded import within_limit
from podrace.files.read_animations import (
    read_animation_models,
    read_placed_animations,
    read_sector_animations,
    read_texture_animations,
)
from podrace.files.read_mesh import COLOUR_MASK, read_mesh, read_pages, vectors
from podrace.files.scenery import (
    ROAD,
    TWO_SIDED,
    USUAL_HAZE,
    VISIBLE,
    WALL,
    Atmosphere,
    Mesh,
    Page,
    Prop,
    PropModel,
    Scenery,
    Sector,
)
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints

_LUMA = np.array([0.299, 0.587, 0.114])
_DARKEST_HAZE, _MADE_HAZE = 48, 110  # as luma, 0-255
_BACKGROUND_SHARE = 0.15
_DARKEST_SUN = 128
_LOWEST_SUN = 0.2  # the sine of its height
_DARKEST_SECTOR, _DARKEST_MEDIAN = 48, 110
_LIFTED_BLACK, _LIFTED_MEDIAN = 96, 170

MOST_SECTORS = 10_000
MOST_PROP_MODELS = 2_000
MOST_PROPS = 50_000

_LAYOUT_WITHOUT_PROPERTIES = 7
_STEEPEST_ROAD_COSINE = 0.7


def read_atmosphere(world: pod.World, light: pod.LightFile, flaws: list[str]) -> Atmosphere:
    skies = read_pages(world.sky_texture_chapter)[:1] if world.sky_type else []
    backdrop = read_pages(world.bg_texture_chapter) if world.bg_on else []
    sun = world.sky_sun_color & COLOUR_MASK
    return Atmosphere(
        fog_distance=_fog_distance(world.fog_distance, flaws),
        colour=_haze(world.bg_color, backdrop or skies, flaws),
        backdrop=backdrop,
        backdrop_span=(_length(world.bg_texture_start), _length(world.bg_texture_end)),
        sky=skies[0] if skies else None,
        sky_height=_length(world.sky_z),
        sky_speed=world.sky_speed,
        sun_colour=sun if _channels(sun) @ _LUMA >= _DARKEST_SUN else 0,
        light_direction=_downwards(*light.direction),
    )


def settle_brightness(sectors: list[Sector], flaws: list[str]) -> None:
    """Stretches the vertices' brightness where, taken as 0-255, it would leave the track dark."""
    meshes = [sector.mesh for sector in sectors if len(sector.mesh.vertices)]
    if not meshes:
        return
    stored = np.concatenate([mesh.brightness for mesh in meshes])
    darkest = min(mesh.brightness.mean() for mesh in meshes)
    if darkest >= _DARKEST_SECTOR and np.median(stored) >= _DARKEST_MEDIAN:
        return
    top = np.percentile(stored, 99, method="lower")
    shares = np.minimum(np.arange(256) / top, 1) if top else np.ones(256)
    median = min(float(np.median(shares[stored])), 0.99)
    black = max(_LIFTED_BLACK, (_LIFTED_MEDIAN - 255 * median) / (1 - median))
    levels = np.rint(black + (255 - black) * shares).astype(np.uint8)
    for mesh in meshes:
        mesh.brightness = levels[mesh.brightness]
    flaws.append(f"vertex brightness runs from {stored.min()} to {stored.max()}: it is brightened")


def _length(value: float) -> float:
    """ubipod reads the word as 16.16. If that is under one unit, it was a plain integer."""
    return value * ONE if abs(value) < 1 else value


def _fog_distance(value: float, flaws: list[str]) -> float:
    distance = _length(value)
    if distance < Atmosphere.fog_distance:
        flaws.append(f"the fog distance, {distance:g}, is taken to be unused")
    elif distance != value:
        flaws.append(f"the fog distance, {distance:g}, is taken to be a plain integer")
    return max(distance, Atmosphere.fog_distance)


def _haze(word: int, pictures: list[Page], flaws: list[str]) -> int:
    """The game's files hold three bits, and ours 0xRRGGBB. Three bits are too harsh for a haze."""
    colour = word & COLOUR_MASK
    if colour > 0xFF and _channels(colour) @ _LUMA >= _DARKEST_HAZE:
        return colour
    flaws.append(f"the background colour is taken to be three bits ({word & 7:03b})")
    texels = np.array([page[::4, ::4] for page in pictures]).reshape(-1, 3)
    lit = texels[texels.any(axis=1)]
    haze = lit.mean(axis=0) if len(lit) else _channels(USUAL_HAZE)
    haze += (255 * (word >> np.arange(3) & 1) - haze) * _BACKGROUND_SHARE
    haze += max(_MADE_HAZE - haze @ _LUMA, 0)
    return int.from_bytes(haze.clip(0, 255).astype(np.uint8).tobytes())


def _downwards(x: float, y: float, z: float) -> tuple[float, float, float] | None:
    """Light that rises must be given as the way to the sun. Level light would light no road."""
    if abs(z) <= _LOWEST_SUN * np.linalg.norm([x, y, z]):
        return None
    return (x, y, z) if z < 0 else (-x, -y, -z)


def _channels(colour: int) -> Floats:
    return np.array(list(colour.to_bytes(3)), np.float64)


def read_scenery(stored: pod.Track, layout: int, flaws: list[str]) -> Scenery:
    within_limit(len(stored.route_file.sectors), MOST_SECTORS, "sectors")
    within_limit(len(stored.environment_file.descriptors), MOST_PROP_MODELS, "prop models")
    pages = read_pages(stored.route_file.texture_chapter)
    sectors = _sectors(stored, len(pages), flaws)
    if layout == _LAYOUT_WITHOUT_PROPERTIES:
        for sector in sectors:
            sector.mesh.properties = _properties_by_slope(sector.mesh)
    settle_brightness(sectors, flaws)
    models = read_animation_models(stored.animation_file, len(pages), flaws)
    return Scenery(
        sectors=sectors,
        pages=pages,
        prop_models=_prop_models(stored.environment_file, flaws),
        props=_props(stored.environment_file, flaws),
        texture_animations=read_texture_animations(stored, sectors, len(pages), flaws),
        atmosphere=read_atmosphere(stored.world, stored.light_file, flaws),
        sector_animations=read_sector_animations(stored, sectors, len(pages), flaws),
        animation_models=models,
        animations=read_placed_animations(stored.animation_file, models, flaws),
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
