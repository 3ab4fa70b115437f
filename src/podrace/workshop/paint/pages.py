"""Paints the page of each material."""

from collections.abc import Callable
from functools import cache

import numpy as np

from podrace.files.scenery import Page
from podrace.support.records import Floats
from podrace.workshop.paint import building_pages, land_pages, road_pages
from podrace.workshop.paint.brushes import Random, page_of
from podrace.workshop.paint.materials import Material
from podrace.workshop.themes import Theme

_PAINTERS: dict[Material, Callable[[Theme, Random], Floats]] = {
    Material.ROAD: road_pages.road,
    Material.SLIPPERY: road_pages.slippery,
    Material.SHOULDER: road_pages.shoulder,
    Material.KERB: road_pages.kerb,
    Material.BARRIER: road_pages.barrier,
    Material.HAZARD: road_pages.hazard,
    Material.RAMP: road_pages.ramp,
    Material.REPAIR: road_pages.repair,
    Material.CHEQUER: road_pages.chequer,
    Material.TUNNEL: road_pages.tunnel,
    Material.CHEVRON: road_pages.chevron,
    Material.BANNERS: road_pages.banners,
    Material.GROUND: land_pages.ground,
    Material.CLIFF: land_pages.cliff,
    Material.POOL: land_pages.pool,
    Material.CRYSTAL: land_pages.crystal,
    Material.CONCRETE: building_pages.concrete,
    Material.METAL: building_pages.metal,
    Material.PIPE: building_pages.pipe,
    Material.TANK: building_pages.tank,
    Material.WINDOWS: building_pages.windows,
    Material.CROWD: building_pages.crowd,
    Material.LAMP: building_pages.lamp,
    Material.FENCE: building_pages.steel,
    Material.TRUSS: building_pages.painted_steel,
}
_CUT_OUTS = {Material.FENCE: building_pages.fence_wires, Material.TRUSS: building_pages.truss_bars}


@cache
def material_page(material: Material, theme: Theme) -> Page:
    picture = _PAINTERS[material](theme, np.random.default_rng(int(material)))
    return page_of(picture, _CUT_OUTS[material]() if material in _CUT_OUTS else None)
