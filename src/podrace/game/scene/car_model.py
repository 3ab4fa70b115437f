"""One car's body and wheels, ready to draw in a single call."""

import moderngl
import numpy as np

from podrace.files.car_file import BODY_PARTS, DAMAGE_STATES, Car
from podrace.game.scene.gpu import PAGES_UNIT, Gpu
from podrace.game.scene.pages import Layers
from podrace.game.scene.poses import unit_rows
from podrace.game.scene.triangles import VERTEX, joined, on_layers, visible_sides
from podrace.support.records import Floats, Ints

_CAR_VERTEX = np.dtype([*VERTEX.descr, ("hub", "f4", 3), ("part", "f4")])
_PARTS = len(BODY_PARTS)
# Faces that meet at less than about 35 degrees are shaded as one curved panel.
_SMOOTH_ABOVE = 0.82
_MOST_FACES_SMOOTHED = 12


def damage_states(damage: Floats) -> Ints:
    """Which of a part's three looks goes with damage from 0 to 1."""
    return np.clip(damage * DAMAGE_STATES + 0.25, 0, DAMAGE_STATES - 1).astype(np.int64)


class CarModel:
    def __init__(self, gpu: Gpu, program: moderngl.Program, car: Car) -> None:
        layers = Layers()
        pages = layers.add(car.look.pages)
        meshes = [*(part for state in car.look.body for part in state), *car.look.wheels]
        sides = visible_sides(on_layers(joined(meshes), pages))
        owners = np.repeat(np.arange(len(meshes)), [len(m.corners) for m in meshes])[sides.faces]
        wheels = owners - DAMAGE_STATES * _PARTS
        self._states = np.where(wheels < 0, owners // _PARTS, -1)
        self._parts = np.where(wheels < 0, owners % _PARTS, _PARTS + wheels)
        vertices = np.zeros(sides.vertices.shape, _CAR_VERTEX)
        vertices[list(VERTEX.names or ())] = sides.vertices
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
        self._array = gpu.vertex_array(program, gpu.buffer(vertices), _CAR_VERTEX, self._indices)
        self._shown: list[int] = []
        self._count = 0

    def draw(self, states: list[int]) -> None:
        if states != self._shown:
            self._shown = states
            wanted = np.array([*states, -1, -1, -1, -1])[self._parts] == self._states
            indices = (np.flatnonzero(wanted)[:, None] * 3 + np.arange(3)).astype(np.uint32)
            self._indices.orphan()
            self._indices.write(indices.tobytes())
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
    return unit_rows(sums)[np.argsort(order)].reshape(normals.shape)
