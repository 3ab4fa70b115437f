"""What moves in a track's scenery: rigid meshes, whole sectors, and textures.

One that makes no sense is left out and noted, and the track is still raced.
"""

import numpy as np
from ubipod import track as pod
from ubipod.object import Object

from podrace.files.bounded import DamageError, within_limit
from podrace.files.read_mesh import read_mesh, reveal, texture_uvs, vectors
from podrace.files.scenery import (
    NO_CORNER,
    NO_MODEL,
    AnimationModel,
    Mesh,
    MovingMesh,
    PlacedAnimation,
    Sector,
    SectorAnimation,
    TextureAnimation,
)
from podrace.support.records import Floats, Ints

MOST_MESHES = 4096  # in all of a track's animations, and again in its animated sectors

_WRONG_WAY_SIGN = "wrongway.ani"  # the race display has a sign of its own
_LAST_FRAME = 1 << 16
_LARGEST_SCALE = 16.0
_SECTOR_MARGIN = 50.0


def read_animation_models(
    stored: pod.AnimationFile, page_count: int, flaws: list[str]
) -> list[AnimationModel]:
    """One that is left out has no parts."""
    models, meshes = [], 0
    for number, descriptor in enumerate(stored.descriptors):
        model = AnimationModel(descriptor.filename, [])
        models.append(model)
        if descriptor.filename.lower() == _WRONG_WAY_SIGN:
            continue
        if descriptor.file.anim2ds:
            flaws.append(f"animation {number} has sprites, which are not drawn")
        runs = [run for run in descriptor.file.anim3ds if run.frame_object_keys]
        try:
            wanted = meshes + sum(len(run.objects) for run in runs)
            meshes = within_limit(wanted, MOST_MESHES, "moving meshes in all")
            model.parts = [part for run in runs for part in _moving_meshes(run, page_count)]
            reveal([part.mesh for part in model.parts])
        except DamageError as damage:
            flaws.append(f"animation {number} is left out: {damage}")
    return models


def read_placed_animations(
    stored: pod.AnimationFile, models: list[AnimationModel], flaws: list[str]
) -> list[PlacedAnimation]:
    placed = []
    for listing in (stored.global_list, *stored.sector_lists):
        for use in listing.animations:
            model, rotation = use.descriptor_index, vectors(use.rotation)
            if model != NO_MODEL and not 0 <= model < len(models):
                flaws.append("a placed animation names a model that is not there")
                model = NO_MODEL
            elif not (_is_a_turn(rotation) and abs(np.linalg.det(rotation)) > _LARGEST_SCALE**-3):
                flaws.append("a placed animation is left out: its rotation makes no sense")
                model = NO_MODEL
            position = np.array(use.position)
            placed.append(PlacedAnimation(model, position, rotation, bool(use.paused), use.speed))
    return placed


def read_sector_animations(
    stored: pod.Track, sectors: list[Sector], page_count: int, flaws: list[str]
) -> list[SectorAnimation]:
    files = [file for file in stored.ani_files if isinstance(file, pod.SectorAniFile)]
    animations: dict[int, SectorAnimation] = {}
    meshes = 0
    for loop in (loop for file in files for loop in file.descriptors):
        number, steps = loop.sector_index, _steps(loop)
        try:
            if not (steps and 0 <= number < len(sectors)):
                raise DamageError("it names a sector or key that is not there, or takes no time")
            if number in animations:
                raise DamageError("that sector already has one")
            meshes = within_limit(meshes + len(loop.keys), MOST_MESHES, "keys in all")
            keys = [_sector_key(key, sectors[number].mesh, page_count) for key in loop.keys]
            reveal(keys)
            animations[number] = SectorAnimation(number, keys, *steps, loop.duration)
        except DamageError as damage:
            flaws.append(f"an animation of sector {number} is left out: {damage}")
    return list(animations.values())


def read_texture_animations(
    stored: pod.Track, sectors: list[Sector], page_count: int, flaws: list[str]
) -> list[TextureAnimation]:
    faces_by_shape = [_faces_by_shape(sector.mesh) for sector in sectors]
    animations = []
    for file in stored.ani_files:
        if not isinstance(file, pod.TextureAniFile):
            continue
        loops = {number: _loop(loop, page_count) for number, loop in enumerate(file.descriptors)}
        faces: dict[int, list[tuple[int, int]]] = {}
        for use in file.anis:
            found = _animated_faces(use, sectors, faces_by_shape)
            if found is None or loops.get(use.descriptor_index) is None:
                flaws.append("a texture animation names a key, page or face that is not there")
            else:
                faces.setdefault(use.descriptor_index, []).extend(found)
        for number, loop in loops.items():
            if loop is not None and number in faces:
                loop.faces = np.array(faces[number], np.int64).reshape(-1, 2)
                animations.append(loop)
    return animations


def _loop(stored: pod.TextureAniDescriptor, page_count: int) -> TextureAnimation | None:
    steps = _steps(stored)
    if not (steps and all(0 <= key.texture_index < page_count for key in stored.keys)):
        return None
    pages = np.array([key.texture_index for key in stored.keys], np.int64)
    uvs = texture_uvs([key.uvs for key in stored.keys])
    return TextureAnimation(pages, uvs, *steps, stored.duration, np.zeros((0, 2), np.int64))


def _faces_by_shape(mesh: Mesh) -> dict[int, Ints]:
    is_triangle = mesh.corners[:, 3] == NO_CORNER
    return {3: np.flatnonzero(is_triangle), 4: np.flatnonzero(~is_triangle)}


def _animated_faces(
    use: pod.TextureAni, sectors: list[Sector], faces_by_shape: list[dict[int, Ints]]
) -> list[tuple[int, int]] | None:
    """A face is counted among its sector's faces of the same shape or, failing that, among all."""
    named = [
        (part.sector_index, face.index_count, face.poly_index)
        for part in use.sectors
        for face in part.polys
    ]
    if not all(0 <= s < len(sectors) and shape in (3, 4) and n >= 0 for s, shape, n in named):
        return None
    if all(n < len(faces_by_shape[s][shape]) for s, shape, n in named):
        return [(s, int(faces_by_shape[s][shape][n])) for s, shape, n in named]
    if all(n < len(sectors[s].mesh.corners) for s, _, n in named):
        return [(s, n) for s, _, n in named]
    return None


def _steps(
    stored: pod.TextureAniDescriptor | pod.SectorAniDescriptor,
) -> tuple[Floats, Ints] | None:
    """A loop's times in order, and the key that each shows."""
    steps = sorted(stored.sync_curve, key=lambda step: step.time)
    keys = [step.key_index for step in steps]
    if not (keys and stored.duration > 0 and 0 <= min(keys) <= max(keys) < len(stored.keys)):
        return None
    return np.array([step.time for step in steps]), np.array(keys, np.int64)


def _moving_meshes(run: pod.Anim3D, page_count: int) -> list[MovingMesh]:
    if not 0 <= run.start_frame < _LAST_FRAME:
        raise DamageError(f"it starts at frame {run.start_frame:,}")
    parts = []
    for stored, keys in zip(run.objects, zip(*run.frame_object_keys, strict=True), strict=True):
        given = [key for key in keys if key.has_transform]
        rotations = vectors([key.rotation for key in given] or np.eye(3)).reshape(-1, 3, 3)
        positions = vectors([key.position for key in given] or np.zeros(3))
        if not _is_a_turn(rotations):
            raise DamageError("a rotation in it makes no sense")
        # A frame without a key keeps the pose before it.
        latest = np.maximum(np.cumsum([key.has_transform for key in keys]) - 1, 0)
        mesh = _whole_mesh(stored, page_count)
        parts.append(MovingMesh(mesh, run.start_frame, rotations[latest], positions[latest]))
    return parts


def _sector_key(stored: Object, sector: Mesh, page_count: int) -> Mesh:
    """Keys store no light, so they take the sector's."""
    key = _whole_mesh(stored, page_count)
    if len(key.vertices) and len(sector.vertices):
        low, high = sector.vertices.min(axis=0), sector.vertices.max(axis=0)
        reach = (high - low).max() + _SECTOR_MARGIN
        if (key.vertices < low - reach).any() or (key.vertices > high + reach).any():
            raise DamageError("a key lies far from the sector")
        alike = len(key.vertices) == len(sector.vertices)
        key.brightness[:] = sector.brightness if alike else sector.brightness.mean()
    return key


def _whole_mesh(stored: Object, page_count: int) -> Mesh:
    flaws: list[str] = []
    mesh = read_mesh(stored, page_count, "a mesh", flaws)
    if flaws:
        raise DamageError("a face in it names a vertex or page that is not there")
    return mesh


def _is_a_turn(matrices: Floats) -> bool:
    """It may also scale, within reason."""
    return bool(np.abs(matrices).max() <= _LARGEST_SCALE)
