"""Bakes sunlight, and the land's shadows, into the corners of faces."""

import numpy as np

from podrace.files.scenery import TWO_SIDED
from podrace.support.records import Floats
from podrace.workshop.dressing.faces import Faces
from podrace.workshop.dressing.terrain import Terrain
from podrace.workshop.layout.curves import smoothed, smoothstep
from podrace.workshop.layout.road import STATIONS_PER_TILE, Road
from podrace.workshop.paint.materials import Material
from podrace.workshop.themes import Theme, towards_sun

SHADOW_STEPS = (9, 18, 30, 46, 70, 110)
FULL_SUN = 0.62  # a face that meets the sun this squarely is fully lit
MOTTLING = 0.38
SHADED_ROAD = 0.6


def sunshine(points: Floats, terrain: Terrain, theme: Theme) -> Floats:
    """1 in the open, and 0 in the shadow of the land."""
    lit, sun = np.ones(points.shape[:-1]), towards_sun(theme)
    for step in SHADOW_STEPS:
        ray = points + step * sun
        lit = np.minimum(lit, smoothstep(-0.1, 0.1, (ray[..., 2] - terrain.height_at(ray)) / step))
    return lit


def road_light(road: Road, terrain: Terrain, theme: Theme) -> Floats:
    """A brightness for each station. In a tunnel it rises under each lamp."""
    sun = sunshine(road.line(), terrain, theme) * np.isinf(road.headroom)
    outside = SHADED_ROAD + (1 - SHADED_ROAD) * smoothed(sun, 3, road.closed)
    lamps = 0.62 - 0.2 * np.cos(2 * np.pi * np.arange(road.last + 1) / STATIONS_PER_TILE)
    return np.where(road.tunnel, lamps, outside)


def bake_light(faces: Faces, terrain: Terrain, theme: Theme) -> None:
    unlit = np.isnan(faces.light)
    facing = faces.facing @ towards_sun(theme)
    facing = np.where(
        faces.properties[:, None] & TWO_SIDED, np.maximum(np.abs(facing), 0.3), facing
    )
    direct = np.clip(facing[unlit] / FULL_SUN, 0, 1) * sunshine(faces.points[unlit], terrain, theme)
    sky = theme.ambient * (0.92 + 0.12 * faces.facing[unlit][:, 2])
    faces.light[unlit] = sky + (1 - theme.ambient) * direct
    # Dark patches, so that the land's one texture does not look the same everywhere.
    ground = faces.pages == Material.GROUND
    patches = terrain.land.waves(faces.points[ground].reshape(-1, 3), 75).reshape(-1, 4)
    faces.light[ground] *= 1 - MOTTLING * smoothstep(-0.1, 0.6, patches)
