"""Scenery that moves: changing textures, keyframed meshes, and sectors that change shape.

Each is drawn from how long it has played, so a seek shows what play showed.
"""

import logging
import struct
from bisect import bisect, bisect_left
from functools import lru_cache
from typing import Any, cast

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import NO_MODEL, Mesh, MovingMesh, Scenery, TextureAnimation
from podrace.game.scene import triangles
from podrace.game.scene.gpu import POSES_UNIT, Chunks, Gpu, View, box_of, packed, rewrite
from podrace.game.scene.triangles import Sides
from podrace.rules.state import RUNNING, UNTOUCHED, AnimationState
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints, Table

MOST_PLACED_MESHES = 1024
MOST_PLACED_FACES = 100_000
USUAL_FRAME_RATE = 15
_FRAME_RATES = range(5, 61)  # a stored speed among these is taken as frames a second
_MOST_BYTES_KEPT = 4 << 20  # of faces that have been painted for one step or another
_KEYS_A_ROW = 128  # as in track.glsl
_MOST_TURN_BLENDED = 1.2  # between two frames' matrices: a turn of 50 degrees

log = logging.getLogger(__name__)


class AnimatedFaces:
    """`chosen` marks the triangles that it takes over."""

    def __init__(
        self, gpu: Gpu, program: moderngl.Program, scenery: Scenery, sides: Sides, layers: Ints
    ) -> None:
        animations = [a for a in scenery.texture_animations if len(a.step_keys) and len(a.faces)]
        firsts = triangles.first_faces(scenery)
        owners = np.full(max(firsts[-1], sides.faces.max(initial=0)) + 1, -1)
        for number, animation in enumerate(animations):
            owners[firsts[animation.faces[:, 0]] + animation.faces[:, 1]] = number
        self.chosen = owners[sides.faces] >= 0
        self._owners = owners[sides.faces[self.chosen]]
        self._vertices, self._slots = sides.vertices[self.chosen], sides.slots[self.chosen]
        self._shown: tuple[int, ...] = ()
        if len(self._owners):
            self._lay_out_steps(animations, layers)
            self._painted = lru_cache(_MOST_BYTES_KEPT // self._vertices.nbytes)(self._paint)
            self._buffer = gpu.buffer(self._vertices, dynamic=True)
            self._array = gpu.vertex_array(program, self._vertices, self._buffer)

    def draw(self, time: float) -> None:
        if not len(self._owners):
            return
        phases = (number + time / length % 1 / 2 for number, length in enumerate(self._durations))
        if (steps := tuple([bisect(self._starts, phase) - 1 for phase in phases])) != self._shown:
            self._shown = steps
            rewrite(self._buffer, self._painted(steps))
        self._array.render()

    def _paint(self, steps: tuple[int, ...]) -> bytes:
        own = np.array(steps)[self._owners]
        triangles.paint(self._vertices, self._layers[own], self._uvs[own[:, None], self._slots])
        return self._vertices.tobytes()

    def _lay_out_steps(self, animations: list[TextureAnimation], layers: Ints) -> None:
        """On one rising scale, where animation n runs from n to n + 1/2."""
        self._durations = [max(animation.duration, 1e-3) for animation in animations]
        starts = []
        for number, animation in enumerate(animations):
            shares = np.clip(animation.step_times / self._durations[number], 0, 1)
            shares[0] = 0
            starts.append(number + np.maximum.accumulate(shares) / 2)
        self._starts = np.concatenate(starts).tolist()
        pages = np.concatenate([a.key_pages[a.step_keys] for a in animations])
        self._layers = triangles.layer_numbers(pages, layers)
        self._uvs = np.concatenate([a.key_uvs[a.step_keys] for a in animations])


def seconds_played(told: Table[AnimationState], number: int, time: float, paused: bool) -> float:
    """Until an event tells it otherwise, an animation runs unless it is paused."""
    motion, since, played = told.item(number) if number < len(told) else (UNTOUCHED, 0, 0)
    if motion == UNTOUCHED:
        return 0.0 if paused else time
    return played / ONE + max(time - since / ONE, 0) * (motion == RUNNING)


class KeyframedMeshes:
    """A texture holds every part's keys, which the shader blends: an animation is one call."""

    def __init__(self, gpu: Gpu, scenery: Scenery, numbers: list[int], layers: Ints) -> None:
        placed = [scenery.animations[number] for number in numbers]
        keys: list[Floats] = []
        vertices, boxes, first_key = {}, {}, 0
        for model in dict.fromkeys(each.model for each in placed):
            parts, rows = scenery.animation_models[model].parts, []
            for part in parts:
                rows.append(triangles.with_fields(_triangles(part.mesh, layers), ("keys", "f4", 3)))
                rows[-1]["keys"] = first_key, len(part.positions), part.first_frame
                keys.append(_keys_and_changes(part))
                first_key += len(part.positions)
            vertices[model] = np.concatenate(rows)
            reaches = (_extents(box_of(p.mesh.vertices), p.rotations, p.positions) for p in parts)
            boxes[model] = np.array(list(map(box_of, reaches)))
        extents = [_extents(boxes[p.model], p.rotation, p.position) for p in placed]
        program = gpu.program("track", "CUT_OUT", "MOVING")
        self._placing = cast(moderngl.Uniform, program["placing"])
        self._chunks = Chunks(gpu, program, [vertices[p.model] for p in placed], extents)
        height = -(-first_key // _KEYS_A_ROW)
        texels = np.resize(np.concatenate(keys), (height * _KEYS_A_ROW, 8, 3)).astype(np.float32)
        self._keys = gpu.keep(gpu.context.texture((8 * _KEYS_A_ROW, height), 3, texels, dtype="f4"))
        self._keys.filter = moderngl.NEAREST, moderngl.NEAREST
        lengths = {model: scenery.animation_models[model].frames for model in vertices}
        self._placed = [
            (number, each, lengths[each.model], packed([*each.rotation.ravel(), *each.position]))
            for number, each in zip(numbers, placed, strict=True)
        ]

    def draw(self, view: View, time: float, told: Table[AnimationState]) -> None:
        self._keys.use(POSES_UNIT)
        for group in self._chunks.in_view(view):
            number, placed, length, placing = self._placed[group]
            rate = placed.speed if placed.speed in _FRAME_RATES else USUAL_FRAME_RATE
            frames = seconds_played(told, number, time, placed.paused) * rate
            self._placing.write(placing + struct.pack("3f", *divmod(frames % length, 1), 0))
            self._chunks.draw([group])


def _keys_and_changes(part: MovingMesh) -> Floats:
    """For each frame: three axes and a position, and how each changes by the next."""
    keys = np.hstack([part.rotations, part.positions[:, None]])
    # A last frame leads nowhere, and a blend across a wide turn would crush the mesh.
    changes = np.diff(keys, axis=0, append=keys[-1:])
    changes[np.linalg.norm(changes[:, :3], axis=(1, 2)) > _MOST_TURN_BLENDED] = 0
    return np.hstack([keys, changes])


class ChangingSectors:
    def __init__(self, gpu: Gpu, program: moderngl.Program, scenery: Scenery, layers: Ints) -> None:
        self._loops = loops = scenery.sector_animations
        # Events number the placed animations first, and then the animated sectors.
        self._first_number = len(scenery.animations)
        self._owners = [number for number, loop in enumerate(loops) for _ in loop.keys]
        keys = [_triangles(key, layers) for loop in loops for key in loop.keys]
        self._chunks = Chunks(gpu, program, keys)

    def draw(self, view: View, time: float, told: Table[AnimationState]) -> None:
        for number in {self._owners[key] for key in self._chunks.in_view(view)}:
            loop = self._loops[number]
            seconds = seconds_played(told, self._first_number + number, time, paused=False)
            step = max(bisect(loop.step_times, seconds % loop.duration) - 1, 0)
            self._chunks.draw([bisect_left(self._owners, number) + loop.step_keys[step]])


def drawable_animations(scenery: Scenery) -> list[int]:
    """A small file can place a large animation very often, so the totals are limited."""
    models = scenery.animation_models
    sizes = [(len(m.parts), sum(len(part.mesh.corners) for part in m.parts)) for m in models]
    numbers, meshes, faces, left_out = [], 0, 0, 0
    for number, placed in enumerate(scenery.animations):
        more_meshes, more_faces = (0, 0) if placed.model == NO_MODEL else sizes[placed.model]
        if meshes + more_meshes > MOST_PLACED_MESHES or faces + more_faces > MOST_PLACED_FACES:
            left_out += 1
        elif more_faces:
            numbers.append(number)
            meshes, faces = meshes + more_meshes, faces + more_faces
    if left_out:
        log.warning("This track has too many animations, so %d are not drawn.", left_out)
    return numbers


def _triangles(mesh: Mesh, layers: Ints) -> NDArray[Any]:
    return triangles.visible_sides(triangles.on_layers(mesh, layers)).vertices.reshape(-1)


def _extents(boxes: Floats, turns: Floats, places: Floats) -> Floats:
    """The lowest and highest corners of boxes that are turned and moved."""
    centres, reaches = boxes[..., 0, :] @ turns + places, boxes[..., 1, :] @ np.abs(turns)
    return np.array([centres - reaches, centres + reaches])
