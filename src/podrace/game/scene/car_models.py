"""The cars in a picture: their bodies, wheels, shadows and headlights."""

import math
import struct
from collections.abc import Mapping, Sequence
from typing import cast

import moderngl
import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, Car
from podrace.game.scene.bodies import SHADOW_REACH, Stance, rows_of
from podrace.game.scene.camera import Camera
from podrace.game.scene.gpu import (
    BY_OPACITY,
    MOST_LAMPS,
    PAGES_UNIT,
    Colour,
    Gpu,
    Patches,
    float_fields,
    packed,
    rewrite,
)
from podrace.game.scene.triangles import PageArray, joined, on_layers, visible_sides, with_fields
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, clamp, minus, moved
from podrace.support.records import Floats, Ints, Table
from podrace.track.geometry import RIDE_HEIGHT, lengths, unit
from podrace.workshop.paint.brushes import rgb

_PARTS = len(BODY_PARTS)
# Faces that meet at less than about 35 degrees are shaded as one curved panel.
_SMOOTH_ABOVE = 0.82
_MOST_FACES_SMOOTHED = 12
_PAINT_SAMPLES = np.array([[a, b, 7 - a - b] for a in range(1, 6) for b in range(1, 7 - a)]) / 7

GHOST_TINT: Colour = (0.1, 0.85, 1.0, 1.0)
_OUT_TINT: Colour = (0.2, 0.2, 0.22, 1.0)
_GHOST_OPACITY = 0.6
_SHADOW_SPREAD = (1.2, 1.3)
_TUNNEL_GLOOM = 0.3
_LAMP_HEIGHT, _DIP, _FURTHEST_LAMP, _FADING_OVER = 1.05, 0.01, 250.0, 4.0
# Turned any faster from one picture to the next, spokes seem to stand still or run backwards.
_MOST_ROLL = 0.9

# What the shaders are told of a car: first what moves, and from its tint on what does not.
POSE = float_fields(
    position=3,
    opacity=1,
    forward=3,
    steer=1,
    up=3,
    roll=1,
    road=3,
    drop=1,
    lifts=4,
    damage=6,
    outdoors=1,
    daylight=1,
    tint=3,
    raised=1,
    footprint=4,
    lamp=3,
    spare=1,
)
_MOVING = struct.Struct("28f")


def marker_colour(car: Car) -> Colour:
    """The hue that covers most of its body, made bright enough to mark it on a map."""
    mesh = joined(car.look.body[0])
    faces, slots = mesh.triangles()
    points = mesh.vertices[mesh.corners[faces[:, None], slots]]
    areas = lengths(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))
    colours = rgb(mesh.colours[faces])[:, None].repeat(len(_PAINT_SAMPLES), axis=1)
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
    """One car, and how it stands in the latest frame. A `tint` makes it a ghost."""

    stance: Stance

    def __init__(self, gpu: Gpu, program: moderngl.Program, car: Car, tint: Colour | None) -> None:
        self.colour, self.solid = tint or marker_colour(car), tint is None
        self.in_tunnel = 0.0  # up to 1
        self.camera_ceiling = 0.0  # above it; 0 is none
        self.pose, self._rolled, self._roll = b"", 0.0, 0.0
        self._uniform = cast(moderngl.Uniform, program["pose"])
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
        low, high = whole.min(axis=0), whole.max(axis=0)
        self.low, self.high, self.hubs = low.tolist(), high.tolist(), car.wheel_positions.tolist()
        self._radius = max(float(car.wheel_radius), 0.05)
        raised, lamp = self._radius - RIDE_HEIGHT, high * (0.95, 0.6, 0) + (0, 0, 0.15)
        footprint = *(low + high)[:2] / 2, *((high - low)[:2] / 2 + 0.1) * _SHADOW_SPREAD
        self._build = packed([*(tint or _OUT_TINT)[:3], raised, *footprint, *lamp, 0])
        # Just over the highest thing on the front of the car, so that its nose shows.
        x = self.high[0] * 0.12
        top = float(whole[whole[:, 0] >= x, 2].max(initial=0.2))
        self.bonnet = x, top + 0.32 + raised  # ahead of its body, and above
        self._pages = layers.upload(gpu)
        self._indices = gpu.buffer(np.arange(vertices.size, dtype=np.uint32), dynamic=True)
        self._array = gpu.vertex_array(program, vertices, indices=self._indices)
        self._damage: list[float] = []
        self._shown: list[int] = []
        self._count = 0

    def place(
        self, stance: Stance, steer: float, rolled: float, lifts: list[float], damage: list[float]
    ) -> None:
        turn = clamp((rolled - self._rolled) / self._radius, -_MOST_ROLL, _MOST_ROLL)
        self.stance, self._rolled, self._roll = stance, rolled, (self._roll + turn) % math.tau
        position, forward, up, drop, (_, normal, brightness) = stance
        light = 1 - self.in_tunnel, min(0.4 + 0.75 * brightness, 1 - _TUNNEL_GLOOM * self.in_tunnel)
        frame = *position, 1 if self.solid else _GHOST_OPACITY, *forward, steer, *up, self._roll
        self.pose = _MOVING.pack(*frame, *normal, drop, *lifts, *damage, *light) + self._build
        if damage != self._damage:
            self._show_damage(damage)

    @property
    def lamp(self) -> Vector:
        """One stands for the pair, and is raised so that the road catches its light."""
        position, forward, up, _, _ = self.stance
        return moved(moved(position, forward, 0.95 * self.high[0]), up, _LAMP_HEIGHT)

    def _show_damage(self, damage: list[float]) -> None:
        """Each part has three looks, for its damage from 0 to 1."""
        self._damage = damage
        states = [int(clamp(harm * DAMAGE_STATES + 0.25, 0, DAMAGE_STATES - 1)) for harm in damage]
        if states != self._shown:
            self._shown = states
            wanted = np.array([*states, -1, -1, -1, -1])[self._parts] == self._states
            indices = (np.flatnonzero(wanted)[:, None] * 3 + np.arange(3)).astype(np.uint32)
            rewrite(self._indices, indices.tobytes())
            self._count = indices.size

    def draw(self) -> None:
        self._uniform.write(self.pose)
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


class Cars:
    """None is culled: for so few, the test would cost more than the drawing."""

    def __init__(
        self, gpu: Gpu, cars: Sequence[Car], ghosts: Mapping[int, Colour] = {}, lit: bool = False
    ) -> None:
        self._context, program = gpu.context, gpu.program("car")
        self.models = [CarModel(gpu, program, car, ghosts.get(n)) for n, car in enumerate(cars)]
        self.colours = [model.colour for model in self.models]
        self.shadows = Patches(gpu, gpu.program("patch", f"SHADOW {SHADOW_REACH}"), POSE, len(cars))
        self.beams = Patches(gpu, gpu.program("beam"), POSE, 4 * len(cars)) if lit else None

    def place(self, bodies: Table[Body], stances: list[Stance]) -> None:
        states = rows_of(bodies, "steering_angle", "rolled", "suspension", "damage")
        for model, stance, state in zip(self.models, stances, states, strict=True):
            model.place(stance, *state)
        self.shadows.replace([model.pose * 4 for model in self.models])
        if self.beams:
            self.beams.replace([model.pose * 16 for model in self.models if model.solid])

    def lamps(self, camera: Camera) -> list[float]:
        """`lamps` in common.glsl. One fades as another car is about to take its turn."""
        lit = [(each.lamp, each.stance) for each in self.models if each.pose and each.solid]
        eye, numbers = camera.eye.tolist(), list[float]()
        focus = eye if camera.subject is None else self.models[camera.subject].lamp
        lamps = sorted([(math.dist(lamp, focus), lamp, stance) for lamp, stance in lit])
        limit = min(lamps[MOST_LAMPS][0], _FURTHEST_LAMP) if lamps[MOST_LAMPS:] else _FURTHEST_LAMP
        for distance, lamp, stance in lamps[:MOST_LAMPS]:
            strength = clamp((limit - distance) / _FADING_OVER, 0, 1)
            numbers += *minus(lamp, eye), strength, *moved(stance.forward, stance.up, -_DIP), 0
        return numbers

    def draw(self, hidden: int | None = None, solid: bool = True) -> None:
        for car, model in enumerate(self.models):
            if model.pose and model.solid == solid and car != hidden:
                model.draw()

    def draw_ghosts(self, hidden: int | None) -> None:
        """Depth first, so that only a ghost's nearest surface shows."""
        if all(model.solid for model in self.models):
            return
        for blending in ((moderngl.ZERO, moderngl.ONE), BY_OPACITY):
            self._context.blend_func = blending
            self.draw(hidden, solid=False)
