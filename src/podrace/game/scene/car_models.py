"""The cars in a picture: their bodies, wheels and shadows."""

import math
import struct
from collections.abc import Mapping, Sequence
from typing import cast

import moderngl
import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, Car
from podrace.game.scene.bodies import SHADOW_REACH, Stance
from podrace.game.scene.gpu import (
    PAGES_UNIT,
    Colour,
    Gpu,
    Patches,
    float_fields,
    packed,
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
from podrace.sim.vectors import Vector, clamp
from podrace.support.records import Floats, Ints, Table
from podrace.track.geometry import RIDE_HEIGHT, lengths, unit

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
        self.low: Vector = whole.min(axis=0).tolist()
        self.high: Vector = whole.max(axis=0).tolist()
        self.hubs = car.wheel_positions
        self.radius = max(float(car.wheel_radius), 0.05)
        low, high = np.array([self.low, self.high])
        reach = ((high - low) / 2 + 0.1)[:2] * _SHADOW_SPREAD
        lamp = 0.95 * self.high[0], 0.6 * self.high[1], 0.15
        middle = (low + high)[:2] / 2
        self.build = packed([self.radius - RIDE_HEIGHT, *middle, *reach, *lamp, 0])
        # Just over the highest thing on the front of the car, so that its nose shows.
        x = self.high[0] * 0.12
        top = float(whole[whole[:, 0] >= x, 2].max(initial=0.2))
        self.bonnet = x, top + 0.32 + self.radius - RIDE_HEIGHT  # ahead of its body, and above
        self._pages = layers.upload(gpu)
        self._indices = gpu.buffer(np.arange(vertices.size, dtype=np.uint32), dynamic=True)
        self._array = gpu.vertex_array(program, vertices, indices=self._indices)
        self._damage: list[float] = []
        self._shown: list[int] = []
        self._count = 0

    def show_damage(self, damage: list[float]) -> None:
        """Each part has three looks, for its damage from 0 to 1."""
        if damage == self._damage:
            return
        self._damage = damage
        states = [int(clamp(harm * DAMAGE_STATES + 0.25, 0, DAMAGE_STATES - 1)) for harm in damage]
        if states != self._shown:
            self._shown = states
            wanted = np.array([*states, -1, -1, -1, -1])[self._parts] == self._states
            indices = (np.flatnonzero(wanted)[:, None] * 3 + np.arange(3)).astype(np.uint32)
            rewrite(self._indices, indices.tobytes())
            self._count = indices.size

    def draw(self) -> None:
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
    def __init__(self, gpu: Gpu, cars: Sequence[Car], ghosts: Mapping[int, Colour] = {}) -> None:
        self._context = gpu.context
        program = gpu.program("car")
        self._pose = cast(moderngl.Uniform, program["pose"])
        self.models = [CarModel(gpu, program, car) for car in cars]
        self.solid = [car not in ghosts for car in range(len(cars))]
        self.colours = [ghosts.get(n) or marker_colour(car) for n, car in enumerate(cars)]
        tints = (packed(ghosts.get(n, _OUT_TINT)[:3]) for n in range(len(cars)))
        self._builds = [tint + model.build for tint, model in zip(tints, self.models, strict=True)]
        self.shadows = Patches(gpu, gpu.program("patch", f"SHADOW {SHADOW_REACH}"), POSE, len(cars))
        self.poses: list[bytes] = []
        self._rolled, self._rolls = [0.0] * len(cars), [0.0] * len(cars)

    def place(self, bodies: Table[Body], stances: list[Stance], in_tunnel: Sequence[float]) -> None:
        """`in_tunnel` is from 0 to 1 for each car."""
        names = "steering_angle", "rolled", "suspension", "damage"
        rows = zip(self.models, stances, *(bodies[name].tolist() for name in names), strict=True)
        self.poses = []
        for car, (model, stance, steer, rolled, lifts, damage) in enumerate(rows):
            turn = clamp((rolled - self._rolled[car]) / model.radius, -_MOST_ROLL, _MOST_ROLL)
            self._rolled[car] = rolled
            self._rolls[car] = roll = (self._rolls[car] + turn) % math.tau
            position, forward, up, drop, (_, normal, brightness) = stance
            daylight = min(0.4 + 0.75 * brightness, 1 - _TUNNEL_GLOOM * in_tunnel[car])
            frame = *position, 1 if self.solid[car] else _GHOST_OPACITY, *forward, steer, *up, roll
            pose = _MOVING.pack(
                *frame, *normal, drop, *lifts, *damage, 1 - in_tunnel[car], daylight
            )
            self.poses.append(pose + self._builds[car])
            model.show_damage(damage)
        self.shadows.replace(b"".join([pose * 4 for pose in self.poses]))

    def placed(self) -> range:
        """None is culled: for so few, the test would cost more than the drawing."""
        return range(len(self.poses))

    def draw(self, cars: list[int]) -> None:
        for car in cars:
            self._pose.write(self.poses[car])
            self.models[car].draw()

    def draw_ghosts(self, cars: list[int]) -> None:
        """Depth first, so that only a ghost's nearest surface shows."""
        if cars:
            self._context.blend_func = moderngl.ZERO, moderngl.ONE
            self.draw(cars)
            self._context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
            self.draw(cars)
