"""What a track file says about its looks.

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
from podrace.files.read_light import read_atmosphere, settle_brightness
from podrace.files.read_mesh import read_mesh, read_pages, vectors
from podrace.files.scenery import (
    ROAD,
    TWO_SIDED,
    VISIBLE,
    WALL,
    Mesh,
    Prop,
    PropModel,
    Scenery,
    Sector,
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
