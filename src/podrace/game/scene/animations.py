"""Scenery that moves: changing textures, keyframed meshes, and sectors that change shape.

Each is drawn from how long it has played, so a seek shows what play showed.
"""

import logging
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import NO_MODEL, Mesh, MovingMesh, Scenery, TextureAnimation
from podrace.game.scene.gpu import POSES_UNIT, Gpu, View, boxes_in_view
from podrace.game.scene.triangles import (
    VERTEX,
    Sides,
    joined,
    layer_numbers,
    on_layers,
    paint,
    visible_sides,
)
from podrace.rules.state import RUNNING, UNTOUCHED, AnimationState
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints, Table

MOST_PLACED_MESHES = 1024
MOST_PLACED_FACES = 100_000
USUAL_FRAME_RATE = 15
_FRAME_RATES = range(5, 61)  # a stored speed among these is taken as frames a second
_MOST_TURN_BLENDED = 1.2  # between two frames' matrices: a turn of 50 degrees
_MOVING_VERTEX = np.dtype([*VERTEX.descr, ("part", "f4")])

log = logging.getLogger(__name__)


class AnimatedFaces:
    """`chosen` marks the triangles that it takes over. Sectors' faces come first in `sides`."""

    def __init__(
        self, gpu: Gpu, program: moderngl.Program, scenery: Scenery, sides: Sides, layers: Ints
    ) -> None:
        animations = [a for a in scenery.texture_animations if len(a.step_keys) and len(a.faces)]
        firsts = np.cumsum([0] + [len(sector.mesh.corners) for sector in scenery.sectors])
        owners = np.full(max(firsts[-1], sides.faces.max(initial=0)) + 1, -1)
        for number, animation in enumerate(animations):
            owners[firsts[animation.faces[:, 0]] + animation.faces[:, 1]] = number
        self.chosen = owners[sides.faces] >= 0
        self._owners = owners[sides.faces[self.chosen]]
        self._vertices, self._slots = sides.vertices[self.chosen], sides.slots[self.chosen]
        self._shown = b""
        if len(self._owners):
            self._lay_out_steps(animations, layers)
            self._buffer = gpu.buffer(self._vertices, dynamic=True)
            self._array = gpu.vertex_array(program, self._buffer, VERTEX)

    def draw(self, time: float) -> None:
        if not len(self._owners):
            return
        phases = np.arange(len(self._durations)) + time / self._durations % 1 / 2
        steps = np.searchsorted(self._starts, phases, side="right") - 1
        if steps.tobytes() != self._shown:
            self._shown = steps.tobytes()
            steps = steps[self._owners]
            paint(self._vertices, self._layers[steps], self._uvs[steps[:, None], self._slots])
            self._buffer.orphan()
            self._buffer.write(self._vertices.tobytes())
        self._array.render()

    def _lay_out_steps(self, animations: list[TextureAnimation], layers: Ints) -> None:
        """On one rising scale, where animation n runs from n to n + 1/2."""
        self._durations = np.array([max(animation.duration, 1e-3) for animation in animations])
        starts = []
        for number, animation in enumerate(animations):
            shares = np.clip(animation.step_times / self._durations[number], 0, 1)
            shares[0] = 0
            starts.append(number + np.maximum.accumulate(shares) / 2)
        self._starts = np.concatenate(starts)
        pages = np.concatenate([a.key_pages[a.step_keys] for a in animations])
        self._layers = layer_numbers(pages, layers)
        self._uvs = np.concatenate([a.key_uvs[a.step_keys] for a in animations])


def seconds_played(paused: NDArray[np.bool], told: Table[AnimationState], time: float) -> Floats:
    """For each animation. Until an event tells it otherwise, it runs unless it is paused."""
    played = np.where(paused, 0.0, time)
    if count := min(len(told), len(played)):
        rows = told[:count]
        since = np.maximum(time - rows["since"] / ONE, 0) * (rows["motion"] == RUNNING)
        np.copyto(played[:count], rows["played"] / ONE + since, where=rows["motion"] != UNTOUCHED)
    return played


class KeyframedMeshes:
    """One buffer holds them all, and a texture their poses, so an animation is one call."""

    def __init__(self, gpu: Gpu, scenery: Scenery, layers: Ints) -> None:
        self._numbers = _drawable(scenery)
        if not self._numbers:
            return
        placed = [scenery.animations[number] for number in self._numbers]
        models = {each.model: scenery.animation_models[each.model] for each in placed}
        parts = [part for model in models.values() for part in model.parts]
        ends = np.cumsum([len(model.parts) for model in models.values()]).tolist()
        spans = {
            n: range(end - len(models[n].parts), end) for n, end in zip(models, ends, strict=True)
        }
        # A row for each part of each placed animation.
        kinds = [kind for each in placed for kind in spans[each.model]]
        self._owners = np.repeat(np.arange(len(placed)), [len(spans[p.model]) for p in placed])
        self._lay_out_keys(parts, kinds)
        self._lengths = np.array([models[each.model].frames for each in placed])
        self._rates = np.array(
            [p.speed if p.speed in _FRAME_RATES else USUAL_FRAME_RATE for p in placed]
        )
        self._turns = np.array([each.rotation for each in placed])[self._owners]
        self._places = np.array([each.position for each in placed])[self._owners]
        self._bound(np.array([_box(part) for part in parts])[kinds])
        sides = [_triangles(part.mesh, layers) for part in parts]
        self._upload(gpu, [sides[kind] for kind in kinds])

    def draw(self, view: View, played: Floats) -> None:
        seen = boxes_in_view(self._centres, self._reaches, view) if self._numbers else []
        if seen:
            self._poses.write(self._poses_at(played[self._numbers]))
            self._poses.use(POSES_UNIT)
        for number in seen:
            self._array.render(moderngl.TRIANGLES, *self._runs[number])

    def _poses_at(self, played: Floats) -> NDArray[np.float32]:
        """Three axes and a position for each row. One that does not show shrinks to a point."""
        frames = (played * self._rates % self._lengths)[self._owners] - self._first_frames
        keys = self._first_keys + frames.astype(np.int64).clip(0, self._key_counts - 1)
        poses = self._keys[keys] + self._changes[keys] * (frames % 1)[:, None, None]
        poses = poses @ self._turns * ((frames >= 0) & (frames < self._key_counts))[:, None, None]
        poses[:, 3] += self._places
        return np.asarray(poses, np.float32)

    def _lay_out_keys(self, parts: list[MovingMesh], kinds: list[int]) -> None:
        counts = np.array([len(part.positions) for part in parts])
        self._key_counts, self._first_keys = counts[kinds], (np.cumsum(counts) - counts)[kinds]
        self._first_frames = np.array([part.first_frame for part in parts])[kinds]
        self._keys = np.concatenate([np.hstack([p.rotations, p.positions[:, None]]) for p in parts])
        self._changes = np.roll(self._keys, -1, axis=0) - self._keys
        # A last frame leads nowhere, and a blend across a wide turn would crush the mesh.
        self._changes[np.cumsum(counts) - 1] = 0
        self._changes[np.linalg.norm(self._changes[:, :3], axis=(1, 2)) > _MOST_TURN_BLENDED] = 0

    def _bound(self, boxes: Floats) -> None:
        centres = (boxes[:, :1] @ self._turns)[:, 0] + self._places
        reaches = (boxes[:, 1:] @ np.abs(self._turns))[:, 0]
        firsts = np.flatnonzero(np.diff(self._owners, prepend=-1))
        low = np.minimum.reduceat(centres - reaches, firsts)
        high = np.maximum.reduceat(centres + reaches, firsts)
        self._centres, self._reaches = (low + high) / 2, (high - low) / 2

    def _upload(self, gpu: Gpu, rows: list[NDArray[Any]]) -> None:
        counts = [len(row) for row in rows]
        vertices = np.zeros(sum(counts), _MOVING_VERTEX)
        vertices[list(VERTEX.names or ())] = np.concatenate(rows)
        vertices["part"] = np.repeat(np.arange(len(rows)), counts)
        self._runs = _runs(np.bincount(self._owners, counts).astype(np.int64))
        program = gpu.program("track", "CUT_OUT", "MOVING")
        self._array = gpu.vertex_array(program, gpu.buffer(vertices), _MOVING_VERTEX)
        self._poses = gpu.keep(gpu.context.texture((4, len(rows)), 3, dtype="f4"))
        self._poses.filter = moderngl.NEAREST, moderngl.NEAREST


class ChangingSectors:
    def __init__(self, gpu: Gpu, program: moderngl.Program, scenery: Scenery, layers: Ints) -> None:
        self._animations = animations = scenery.sector_animations
        if not animations:
            return
        keys = [_triangles(key, layers) for each in animations for key in each.keys]
        self._runs = _runs(np.array([len(key) for key in keys]))
        self._first_keys = np.cumsum([0] + [len(each.keys) for each in animations]).tolist()
        boxes = np.array([_box_of(joined(each.keys).vertices) for each in animations])
        self._centres, self._reaches = boxes[:, 0], boxes[:, 1]
        self._array = gpu.vertex_array(program, gpu.buffer(np.concatenate(keys)), VERTEX)

    def draw(self, view: View, played: Floats) -> None:
        for number in boxes_in_view(self._centres, self._reaches, view) if self._animations else ():
            loop = self._animations[number]
            step = np.searchsorted(loop.step_times, played[number] % loop.duration, "right") - 1
            key = self._first_keys[number] + loop.step_keys[max(int(step), 0)]
            self._array.render(moderngl.TRIANGLES, *self._runs[key])


def _drawable(scenery: Scenery) -> list[int]:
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
    return visible_sides(on_layers(mesh, layers)).vertices.reshape(-1)


def _runs(counts: Ints) -> list[tuple[int, int]]:
    return list(zip(counts.tolist(), (np.cumsum(counts) - counts).tolist(), strict=True))


def _box(part: MovingMesh) -> Floats:
    """All that it reaches in any frame."""
    centre, reach = _box_of(part.mesh.vertices)
    centres, reaches = centre @ part.rotations + part.positions, reach @ np.abs(part.rotations)
    return _box_of(np.concatenate([centres - reaches, centres + reaches]))


def _box_of(points: Floats) -> Floats:
    """Its centre, and half its size."""
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 3))
    return np.array([(low + high) / 2, (high - low) / 2])
