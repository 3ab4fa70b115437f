"""Scenery that moves: changing textures, keyframed meshes, and sectors that change shape.

Each is drawn from how long it has played, so a seek shows what play showed.
"""

import logging
from bisect import bisect, bisect_left
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import NO_MODEL, Mesh, MovingMesh, Scenery, TextureAnimation
from podrace.game.scene.gpu import POSES_UNIT, Chunks, Gpu, View, box_of, rewrite
from podrace.game.scene.triangles import (
    Sides,
    first_faces,
    layer_numbers,
    on_layers,
    paint,
    visible_sides,
    with_fields,
)
from podrace.rules.state import RUNNING, UNTOUCHED, AnimationState
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints, Table

MOST_PLACED_MESHES = 1024
MOST_PLACED_FACES = 100_000
USUAL_FRAME_RATE = 15
_FRAME_RATES = range(5, 61)  # a stored speed among these is taken as frames a second
_MOST_TURN_BLENDED = 1.2  # between two frames' matrices: a turn of 50 degrees

log = logging.getLogger(__name__)


class AnimatedFaces:
    """`chosen` marks the triangles that it takes over."""

    def __init__(
        self, gpu: Gpu, program: moderngl.Program, scenery: Scenery, sides: Sides, layers: Ints
    ) -> None:
        animations = [a for a in scenery.texture_animations if len(a.step_keys) and len(a.faces)]
        firsts = first_faces(scenery)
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
            self._array = gpu.vertex_array(program, self._vertices, self._buffer)

    def draw(self, time: float) -> None:
        if not len(self._owners):
            return
        phases = np.arange(len(self._durations)) + time / self._durations % 1 / 2
        steps = np.searchsorted(self._starts, phases, side="right") - 1
        if steps.tobytes() != self._shown:
            self._shown = steps.tobytes()
            steps = steps[self._owners]
            paint(self._vertices, self._layers[steps], self._uvs[steps[:, None], self._slots])
            rewrite(self._buffer, self._vertices)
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

    def __init__(self, gpu: Gpu, scenery: Scenery, numbers: list[int], layers: Ints) -> None:
        self._numbers = numbers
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
        self._upload(gpu, parts, kinds, layers)

    def draw(self, view: View, played: Floats) -> None:
        if seen := self._chunks.in_view(view):
            self._poses.write(self._poses_at(played[self._numbers]))
            self._poses.use(POSES_UNIT)
            self._chunks.draw(seen)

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

    def _upload(self, gpu: Gpu, parts: list[MovingMesh], kinds: list[int], layers: Ints) -> None:
        boxes = np.array([box_of(_reach_of(part)) for part in parts])[kinds]
        extents = _extents(boxes, self._turns, self._places)
        sides = [_triangles(part.mesh, layers) for part in parts]
        rows = [with_fields(sides[kind], ("part", "f4")) for kind in kinds]
        for number, row in enumerate(rows):
            row["part"] = number
        owned = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(self._owners)) + 1)
        groups = [np.concatenate([rows[row] for row in own]) for own in owned]
        program = gpu.program("track", "CUT_OUT", "MOVING")
        self._chunks = Chunks(gpu, program, groups, [extents[own] for own in owned])
        self._poses = gpu.keep(gpu.context.texture((4, len(rows)), 3, dtype="f4"))
        self._poses.filter = moderngl.NEAREST, moderngl.NEAREST


class ChangingSectors:
    def __init__(self, gpu: Gpu, program: moderngl.Program, scenery: Scenery, layers: Ints) -> None:
        self._loops = loops = scenery.sector_animations
        # Events number the placed animations first, and then the animated sectors.
        self._first_number = len(scenery.animations)
        self._owners = [number for number, loop in enumerate(loops) for _ in loop.keys]
        keys = [_triangles(key, layers) for loop in loops for key in loop.keys]
        self._chunks = Chunks(gpu, program, keys)

    def draw(self, view: View, played: Floats) -> None:
        for number in {self._owners[key] for key in self._chunks.in_view(view)}:
            loop, seconds = self._loops[number], played[self._first_number + number]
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
    return visible_sides(on_layers(mesh, layers)).vertices.reshape(-1)


def _reach_of(part: MovingMesh) -> Floats:
    return _extents(box_of(part.mesh.vertices)[None], part.rotations, part.positions)


def _extents(boxes: Floats, turns: Floats, places: Floats) -> Floats:
    """The lowest and highest corners of boxes that are turned and moved."""
    centres, reaches = boxes[:, :1] @ turns + places[:, None], boxes[:, 1:] @ np.abs(turns)
    return np.hstack([centres - reaches, centres + reaches])
