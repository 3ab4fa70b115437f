"""The cars in a picture: their bodies, wheels and shadows."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import moderngl
import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, Car
from podrace.game.scene.gpu import (
    PAGES_UNIT,
    PATCH,
    Colour,
    Gpu,
    Patches,
    rewrite,
)
from podrace.game.scene.triangles import (
    PageArray,
    channels,
    joined,
    on_layers,
    visible_sides,
    with_fields,
)
from podrace.sim.state import Body
from podrace.support.records import Floats, Ints, Table
from podrace.track.geometry import RIDE_HEIGHT, lengths, unit

_PARTS = len(BODY_PARTS)
# Faces that meet at less than about 35 degrees are shaded as one curved panel.
_SMOOTH_ABOVE = 0.82
_MOST_FACES_SMOOTHED = 12
_PAINT_SAMPLES = np.array([[a, b, 7 - a - b] for a in range(1, 6) for b in range(1, 7 - a)]) / 7

SHADOW_REACH = 12.0
GHOST_TINT: Colour = (0.1, 0.85, 1.0, 1.0)
_OUT_TINT: Colour = (0.2, 0.2, 0.22, 1.0)
_GHOST_OPACITY = 0.6
_SHADOW_DARKNESS = 0.72
_SHADOW_SPREAD = (1.2, 1.3)
_TUNNEL_GLOOM = 0.3
_CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float64)
# Turned any faster from one picture to the next, spokes seem to stand still or run backwards.
_MOST_ROLL = 0.9


def damage_states(damage: Floats) -> Ints:
    """Which of a part's three looks goes with damage from 0 to 1."""
    return np.clip(damage * DAMAGE_STATES + 0.25, 0, DAMAGE_STATES - 1).astype(np.int64)


def marker_colour(car: Car) -> Colour:
    """The hue that covers most of its body, made bright enough to mark it on a map."""
    mesh = joined(car.look.body[0])
    faces, slots = mesh.triangles()
    points = mesh.vertices[mesh.corners[faces[:, None], slots]]
    areas = lengths(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))
    colours = channels(mesh.colours[faces])[:, None].repeat(len(_PAINT_SAMPLES), axis=1)
    uvs = _PAINT_SAMPLES @ mesh.uvs[faces[:, None], slots] / 256
    for number, page in enumerate(car.look.pages):
        on_page = mesh.pages[faces] == number
        columns, rows = (uvs[on_page] * len(page)).astype(np.int64).clip(0, len(page) - 1).T
        colours[on_page] = page[rows.T, columns.T] / 255
    # Each sample votes for one of a few hues. Dull greys count little.
    brightest = colours.max(axis=2, keepdims=True)
    vivid = np.ptp(colours, axis=2) / np.maximum(brightest[..., 0], 0.4)
    votes = (areas[:, None] * (vivid + colours.min(axis=2) ** 2)).ravel()
    leanings = ((colours / (brightest + 1e-9) * 2.99).astype(np.int64) @ [9, 3, 1]).ravel()
    votes *= leanings == np.bincount(leanings, votes, minlength=1).argmax()
    paint = votes @ colours.reshape(-1, 3) + 1e-9
    red, green, blue = (0.12 + 0.88 * paint / paint.max()).tolist()
    return red, green, blue, 1.0


class CarModel:
    def __init__(self, gpu: Gpu, program: moderngl.Program, car: Car) -> None:
        layers = PageArray()
        pages = layers.add(car.look.pages)
        meshes = [*(part for state in car.look.body for part in state), *car.look.wheels]
        sides = visible_sides(on_layers(joined(meshes), pages))
        owners = np.repeat(np.arange(len(meshes)), [len(m.corners) for m in meshes])[sides.faces]
        wheels = owners - DAMAGE_STATES * _PARTS
        self._states = np.where(wheels < 0, owners // _PARTS, -1)
        self._parts = np.where(wheels < 0, owners % _PARTS, _PARTS + wheels)
        vertices = with_fields(sides.vertices, ("hub", "f4", 3), ("part", "f4"))
        vertices["part"] = self._parts[:, None]
        vertices["hub"][wheels >= 0] = car.wheel_positions[wheels[wheels >= 0], None]
        vertices["normal"] = _smoothed(vertices["position"], vertices["normal"], self._states)
        whole = (vertices["position"] + vertices["hub"])[self._states <= 0].reshape(-1, 3)
        whole = np.vstack([whole, car.wheel_positions])
        self.low, self.high = whole.min(axis=0), whole.max(axis=0)
        # Just over the highest thing on the front of the car, so that its nose shows.
        x = self.high[0] * 0.12
        self.bonnet = np.array([x, 0, whole[whole[:, 0] >= x, 2].max(initial=0.2) + 0.32])
        self._pages = layers.upload(gpu)
        self._indices = gpu.buffer(np.arange(vertices.size, dtype=np.uint32), dynamic=True)
        self._array = gpu.vertex_array(program, vertices, indices=self._indices)
        self._shown: list[int] = []
        self._count = 0

    def draw(self, states: list[int]) -> None:
        if states != self._shown:
            self._shown = states
            wanted = np.array([*states, -1, -1, -1, -1])[self._parts] == self._states
            indices = (np.flatnonzero(wanted)[:, None] * 3 + np.arange(3)).astype(np.uint32)
            rewrite(self._indices, indices)
            self._count = indices.size
        self._pages.use(PAGES_UNIT)
        self._array.render(moderngl.TRIANGLES, self._count)


def _smoothed(positions: Floats, normals: Floats, groups: Ints) -> Floats:
    """Each corner's normal, averaged with those of the like-facing corners at the same place."""
    flat = normals.reshape(-1, 3)
    places = np.column_stack([np.rint(positions.reshape(-1, 3) * 500), np.repeat(groups, 3)])
    order = np.lexsort(places.T)
    places, ordered = places[order], flat[order]
    sums = ordered.copy()
    for gap in range(1, min(_MOST_FACES_SMOOTHED, len(flat))):
        a, b = ordered[:-gap], ordered[gap:]
        alike = (places[:-gap] == places[gap:]).all(axis=1) & ((a * b).sum(axis=1) > _SMOOTH_ABOVE)
        sums[:-gap] += b * alike[:, None]
        sums[gap:] += a * alike[:, None]
    return unit(sums)[np.argsort(order)].reshape(normals.shape)


class RoadBelow(NamedTuple):
    """What is under each car."""

    drops: Floats  # from its position; SHADOW_REACH where there is nothing
    normals: Floats
    brightness: Floats


class Cars:
    def __init__(self, gpu: Gpu, cars: Sequence[Car], ghosts: Mapping[int, Colour] = {}) -> None:
        self._context = gpu.context
        program = gpu.program("car")
        self._pose = cast(moderngl.Uniform, program["pose"])
        self.models = [CarModel(gpu, program, car) for car in cars]
        self.solid = np.array([car not in ghosts for car in range(len(cars))], bool)
        self.hubs = np.array([car.wheel_positions for car in cars]).reshape(-1, 4, 3)
        self.radii = np.array([max(car.wheel_radius, 0.05) for car in cars])
        boxes = np.array([(model.low, model.high) for model in self.models]).reshape(-1, 2, 3)
        middles, halves = boxes.mean(axis=1)[:, None, :2], np.diff(boxes, axis=1)[..., :2] / 2
        self._footprints = middles + (halves + 0.1) * _CORNERS * _SHADOW_SPREAD
        self._rows = np.zeros((len(cars), 8, 4), np.float32)  # `pose` in car.glsl
        self.colours = [ghosts.get(n) or marker_colour(car) for n, car in enumerate(cars)]
        self._rows[:, 7] = np.reshape([ghosts.get(n, _OUT_TINT) for n in range(len(cars))], (-1, 4))
        self._patches = np.zeros((len(cars), 4), PATCH)
        self._patches["uv"] = _CORNERS
        self.shadows = Patches(gpu, len(cars))
        self._states: list[list[int]] = []
        self._rolled = np.zeros(len(cars))

    def place(
        self, bodies: Table[Body], axes: Floats, ground: RoadBelow, in_tunnel: Floats | float = 0.0
    ) -> None:
        """`in_tunnel` is from 0 to 1 for each car."""
        rows = self._rows
        rows[:, :3, :3] = axes
        rows[:, 3, :3] = bodies["position"] + axes[:, 2] * (self.radii - RIDE_HEIGHT)[:, None]
        rolled = (bodies["rolled"] - self._rolled) / self.radii
        self._rolled = bodies["rolled"].copy()
        rows[:, 0, 3] = bodies["steering_angle"]
        rows[:, 1, 3] = (rows[:, 1, 3] + rolled.clip(-_MOST_ROLL, _MOST_ROLL)) % math.tau
        rows[:, 2, 3] = np.minimum(0.4 + 0.75 * ground.brightness, 1 - _TUNNEL_GLOOM * in_tunnel)
        rows[:, 3, 3] = np.where(self.solid, 1, _GHOST_OPACITY)
        rows[:, 6, 2] = 1 - in_tunnel
        rows[:, 4] = bodies["suspension"]
        rows[:, 5], rows[:, 6, :2] = bodies["damage"][:, :4], bodies["damage"][:, 4:]
        self._states = damage_states(bodies["damage"]).tolist()
        self._cast_shadows(bodies["position"], axes, ground)

    def placed(self) -> range:
        """None is culled: for so few, the test would cost more than the drawing."""
        return range(len(self._states))

    def draw(self, cars: list[int]) -> None:
        for car in cars:
            self._pose.write(self._rows[car])
            self.models[car].draw(self._states[car])

    def draw_ghosts(self, cars: list[int]) -> None:
        """Depth first, so that only a ghost's nearest surface shows."""
        if cars:
            self._context.blend_func = moderngl.ZERO, moderngl.ONE
            self.draw(cars)
            self._context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
            self.draw(cars)

    def _cast_shadows(self, positions: Floats, axes: Floats, ground: RoadBelow) -> None:
        spread = self._footprints @ axes[:, :2]
        spread[..., 2] = heights_on(ground, spread)
        self._patches["position"] = positions[:, None] + spread
        fading = np.clip((SHADOW_REACH - ground.drops) / (SHADOW_REACH - 1), 0, 1) ** 2
        self._patches["strength"] = (_SHADOW_DARKNESS * fading * self.solid)[:, None]
        self.shadows.write(self._patches)


def heights_on(ground: RoadBelow, offsets: Floats) -> Floats:
    """For (cars, points, 3) offsets from each car: the ground's height there, from the car."""
    slopes = ground.normals[:, :2] / np.maximum(ground.normals[:, 2:], 0.3)
    return -ground.drops[:, None] - (offsets[..., :2] @ slopes[..., None])[..., 0]
