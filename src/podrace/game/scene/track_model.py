"""The track's faces and props, and land of our own under one that has no backdrop."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import ROAD, TWO_SIDED, VISIBLE, Mesh, Prop, Scenery
from podrace.game.scene import animations
from podrace.game.scene.atmosphere import grid_triangles
from podrace.game.scene.gpu import PAGES_UNIT, Chunks, Gpu, Light, View, compact_groups
from podrace.game.scene.triangles import (
    TINTED,
    PageArray,
    first_faces,
    joined,
    on_layers,
    visible_sides,
)
from podrace.rules.state import AnimationState
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats, Table
from podrace.track.cells import index_boxes
from podrace.track.geometry import unit
from podrace.workshop.paint.brushes import noise

MOST_PROP_FACES = 300_000
_LEAST_PROP_SIZE = 10

log = logging.getLogger(__name__)

_FINEST_SHIFT = 20  # cells of 16 units
_MOST_CELLS = 1 << 16
_CLEARANCE = 0.5
_HILL_HEIGHT = 75.0
_RUST, _SULPHUR, _BASALT = np.array([[0.56, 0.33, 0.19], [0.76, 0.63, 0.27], [0.27, 0.2, 0.18]])


class TrackModel:
    def __init__(self, gpu: Gpu, scenery: Scenery, light: Light) -> None:
        layers = PageArray()
        track_layers = layers.add(scenery.pages)
        sectors = on_layers(joined([sector.mesh for sector in scenery.sectors]), track_layers)
        models = [on_layers(model.mesh, layers.add(model.pages)) for model in scenery.prop_models]
        self.mesh = joined([sectors, *_placed_props(models, scenery.props)])
        self._pages = layers.upload(gpu)
        if not scenery.atmosphere.backdrop:
            # A track so bare has no undersides to its bridges, and the sky would show through.
            self.mesh.properties[self.mesh.properties & ROAD != 0] |= TWO_SIDED
        sides = visible_sides(_without_changing_sectors(self.mesh, scenery))
        if scenery.atmosphere.light_direction is None:
            _shade(sides.vertices, light)
        hour = "NIGHT" if light.is_night else "DAY"
        opaque, cut_out = gpu.program("track", hour), gpu.program("track", hour, "CUT_OUT")
        self._animated = animations.AnimatedFaces(gpu, cut_out, scenery, sides, track_layers)
        self._moving: list[animations.KeyframedMeshes | animations.ChangingSectors] = []
        if numbers := animations.drawable_animations(scenery):
            self._moving.append(animations.KeyframedMeshes(gpu, scenery, numbers, track_layers))
        if scenery.sector_animations:
            self._moving.append(animations.ChangingSectors(gpu, cut_out, scenery, track_layers))
        still = sides.vertices[~self._animated.chosen]
        has_holes = still["tint"][:, 0, 3] > 0
        # A shader that can discard is slower, so only faces with holes get it.
        self._still = [
            Chunks(gpu, program, compact_groups(part))
            for program, part in ((opaque, still[~has_holes]), (cut_out, still[has_holes]))
            if len(part)
        ]
        if not scenery.atmosphere.backdrop and len(self.mesh.corners):
            land = compact_groups(land_triangles(self.mesh, light))
            self._still.append(Chunks(gpu, gpu.program("land"), land))

    def draw(self, view: View, time: float, told: Table[AnimationState]) -> None:
        self._pages.use(PAGES_UNIT)
        self._animated.draw(time)
        for each in self._moving:
            each.draw(view, time, told)
        for chunks in self._still:
            chunks.draw(chunks.in_view(view))


def _without_changing_sectors(mesh: Mesh, scenery: Scenery) -> Mesh:
    """Their keys are drawn instead."""
    properties = mesh.properties.copy()
    firsts = first_faces(scenery)
    for animation in scenery.sector_animations:
        properties[firsts[animation.sector] : firsts[animation.sector + 1]] &= ~VISIBLE
    return replace(mesh, properties=properties)


def _shade(vertices: NDArray[Any], light: Light) -> None:
    """A track with no light of its own gets a little of our sun, so that its walls have shape."""
    sunlit = np.clip(0.86 + 0.24 * (vertices["normal"] @ light.towards_sun), 0, 1)
    vertices["tint"][..., :3] = vertices["tint"][..., :3] * sunlit[..., None]


def _placed_props(models: list[Mesh], props: list[Prop]) -> list[Mesh]:
    """A small file can place a large model very often, so the total is limited."""
    sizes = [max(len(model.corners), len(model.vertices), _LEAST_PROP_SIZE) for model in models]
    fitting = np.searchsorted(np.cumsum([sizes[p.model] for p in props]), MOST_PROP_FACES, "right")
    if fitting < len(props):
        log.warning("Only the first %d of this track's %d props are drawn.", fitting, len(props))
    return [_placed(models[prop.model], prop) for prop in props[:fitting]]


def _placed(mesh: Mesh, prop: Prop) -> Mesh:
    vertices = np.asarray(mesh.vertices @ prop.rotation + prop.position)
    return replace(mesh, vertices=vertices, normals=mesh.normals @ prop.rotation)


def land_triangles(mesh: Mesh, light: Light) -> NDArray[Any]:
    """So that a bare track's roads do not hang in the air. It lies under every face."""
    from scipy import ndimage

    faces, slots = mesh.triangles()
    ceiling, corner, cell = _ceiling(mesh.vertices[mesh.corners[faces[:, None], slots]], light)
    gaps, nearest = ndimage.distance_transform_edt(np.isinf(ceiling), cell, return_indices=True)
    beside = ceiling[tuple(nearest)]
    wildness = np.clip(gaps / 260, 0, 1)
    level = beside + (ndimage.gaussian_filter(beside, 4) - beside) * np.clip(gaps / 40, 0, 1)
    hills = noise(np.random.default_rng(1), 700 / cell, shape=ceiling.shape, roughness=1.85)
    mesas = 0.55 + 0.45 * np.tanh(hills * 2.2) + 0.16 * hills
    heights = level + _HILL_HEIGHT * mesas * wildness**2 * (3 - 2 * wildness)
    grid = np.zeros(ceiling.shape, TINTED)
    rows, columns = np.indices(ceiling.shape) * cell
    grid["position"] = np.dstack([corner[0] + columns, corner[1] + rows, heights])
    grid["tint"][..., :3] = np.clip(_colours(heights, cell, light), 0, 1) * 255
    in_sight = np.repeat(gaps[:-1, :-1].ravel() < light.distance + cell, 2)
    return grid_triangles(grid).compress(in_sight, axis=0)


def _ceiling(triangles: Floats, light: Light) -> tuple[Floats, Floats, float]:
    """How high the land may be at each point of a grid; the grid's low corner; its spacing."""
    low, high = triangles.min(axis=1), triangles.max(axis=1)
    extent = high.max(axis=0)[:2] - low.min(axis=0)[:2] + 2 * light.distance
    shift = max(_FINEST_SHIFT, int(np.ceil(np.log2(np.sqrt(extent.prod() / _MOST_CELLS) * ONE))))
    cells = index_boxes(to_fixed(low), to_fixed(high), shift)
    floors = np.full(cells.rows * cells.columns, np.inf)
    used = np.flatnonzero(np.diff(cells.starts))
    floors[used] = np.minimum.reduceat(low[cells.items, 2], cells.starts[used]) - _CLEARANCE
    cell = (1 << cells.shift) / ONE
    margin = int(light.distance / cell) + 2
    padded = np.pad(floors.reshape(cells.rows, cells.columns), margin, constant_values=np.inf)
    # A point is a corner of four cells.
    padded = np.minimum(padded[1:], padded[:-1])
    corner = np.array([cells.x, cells.y]) / ONE - (margin - 1) * cell
    return np.minimum(padded[:, 1:], padded[:, :-1]), corner, cell


def _colours(heights: Floats, cell: float, light: Light) -> Floats:
    north, east = np.gradient(heights, cell)
    normals = unit(np.dstack([-east, -north, np.ones_like(east)]))
    deposits = noise(np.random.default_rng(2), 500 / cell, shape=heights.shape)
    colours = _RUST + (_SULPHUR - _RUST) * np.clip(deposits * 0.6 + 0.1, 0, 1)[..., None]
    steepness = np.clip((1 - normals[..., 2]) * 4 - deposits * 0.12, 0, 0.8)
    colours += (_BASALT - colours) * steepness[..., None]
    sunlit = np.maximum(normals @ light.towards_sun, 0)
    return np.asarray(colours * (0.35 + 0.75 * sunlit[..., None] * light.sun))
