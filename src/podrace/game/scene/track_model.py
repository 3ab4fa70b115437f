"""The track's faces and props, ready to draw."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import ROAD, TWO_SIDED, VISIBLE, Mesh, Prop, Scenery
from podrace.game.scene.animation import AnimatedFaces
from podrace.game.scene.chunks import Chunks
from podrace.game.scene.gpu import PAGES_UNIT, Gpu
from podrace.game.scene.moving import ChangingSectors, KeyframedMeshes, seconds_played
from podrace.game.scene.pages import Layers
from podrace.game.scene.triangles import joined, on_layers, visible_sides
from podrace.game.scene.view import Light, View
from podrace.rules.state import AnimationState
from podrace.support.records import Table

MOST_PROP_FACES = 300_000
_LEAST_PROP_SIZE = 10

log = logging.getLogger(__name__)


class TrackModel:
    def __init__(self, gpu: Gpu, scenery: Scenery, light: Light) -> None:
        layers = Layers()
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
        opaque, cut_out = gpu.program("track"), gpu.program("track", "CUT_OUT")
        self._animated = AnimatedFaces(gpu, cut_out, scenery, sides, track_layers)
        self._keyframed = KeyframedMeshes(gpu, scenery, track_layers)
        self._changing = ChangingSectors(gpu, cut_out, scenery, track_layers)
        # Events number the placed animations first, and then the animated sectors.
        waiting = [placed.paused for placed in scenery.animations]
        self._paused = np.array(waiting + [False] * len(scenery.sector_animations), bool)
        self._placed_count = len(waiting)
        still = ~self._animated.chosen
        has_holes = sides.vertices["tint"][:, 0, 3] > 0
        # A shader that can discard is slower, so only faces with holes get it.
        self._groups = [
            Chunks(gpu, opaque, sides.vertices[still & ~has_holes]),
            Chunks(gpu, cut_out, sides.vertices[still & has_holes]),
        ]

    def draw(self, view: View, time: float, told: Table[AnimationState]) -> None:
        self._pages.use(PAGES_UNIT)
        for group in self._groups:
            group.draw(view)
        self._animated.draw(time)
        if len(self._paused):
            played = seconds_played(self._paused, told, time)
            self._keyframed.draw(view, played)
            self._changing.draw(view, played[self._placed_count :])


def _without_changing_sectors(mesh: Mesh, scenery: Scenery) -> Mesh:
    """Their keys are drawn instead. Sectors' faces come first in the mesh."""
    properties = mesh.properties.copy()
    firsts = np.cumsum([0] + [len(sector.mesh.corners) for sector in scenery.sectors])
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
