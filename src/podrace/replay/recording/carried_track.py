"""The part of a track that a recording carries: one course, the solid faces, the grid and pits.

Every open meaning is already settled in it, so a later decoder cannot change an old race. The
names below are the format's; they stay, whatever becomes of the tables in memory.
"""

from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import NO_CORNER, NO_PAGE, TWO_SIDED, VISIBLE, Mesh, Scenery, Sector
from podrace.files.track_file import Pit
from podrace.replay.recording.carried_course import Columns, course_columns, rebuild_course
from podrace.replay.recording.header import Header
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST_UNITS
from podrace.support.records import Floats
from podrace.track.geometry import Triangles, lengths
from podrace.track.model import Direction, Surfaces, Track

_ROAD_COLOUR, _WALL_COLOUR = 0x55585E, 0xB0A698
_MOST_PITS = 1000
_Type = Literal["<i8", "<f8"]


class _Array(msgspec.Struct):
    type: _Type
    bytes: bytes


def pack_track(track: Track, settings: RaceSettings) -> bytes:
    columns: dict[str, NDArray[Any]] = {
        **course_columns(track.course(settings.reverse, settings.difficulty)),
        "grid": track.direction(settings.reverse).grid.astype(float),
        "pits.corners": np.array([pit.corners for pit in track.pits], float),
        "pits.height": np.array([pit.height for pit in track.pits], float),
        "repair_seconds": np.array([track.repair_seconds], float),
    }
    for name, faces in (("road", track.surfaces.road), ("walls", track.surfaces.walls)):
        columns |= {
            f"{name}.{part}": getattr(faces, part) for part in ("corners", "normals", "terrain")
        }
    return msgspec.msgpack.encode({name: _stored(array) for name, array in columns.items()})


def _stored(array: NDArray[Any]) -> _Array:
    kind: _Type = "<f8" if array.dtype.kind == "f" else "<i8"
    return _Array(kind, array.astype(kind).tobytes())


def unpack_track(path: Path, content: bytes, header: Header) -> Track:
    try:
        arrays = msgspec.msgpack.decode(content, type=dict[str, _Array])
        columns = Columns({n: np.frombuffer(a.bytes, a.type) for n, a in arrays.items()})
        return _track(columns, header, path)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(path, f"is damaged: in the track that it carries, {error}") from error


def _track(columns: Columns, header: Header, path: Path) -> Track:
    settings = header.race_settings()
    surfaces = Surfaces(_triangles(columns, "road"), _triangles(columns, "walls"))
    grid = _lengths(columns, "grid", 3, 3)
    if len(grid) == 0 or lengths(np.cross(grid[:, 1], grid[:, 2])).min() < 1e-3:
        raise ValueError("the grid has no usable slot")
    corners, heights = _lengths(columns, "pits.corners", 4, 3), _lengths(columns, "pits.height")
    if len(corners) > _MOST_PITS:
        raise ValueError(f"there are more than {_MOST_PITS:,} pits")
    direction = Direction(grid, {settings.difficulty: rebuild_course(columns)})
    # Something to watch a race on when its track has gone.
    bare = _plain_mesh(surfaces.road, _ROAD_COLOUR), _plain_mesh(surfaces.walls, _WALL_COLOUR)
    return Track(
        name=header.track.name,
        source=str(path),
        layout=4,
        release="retail",
        scenery=Scenery([Sector(mesh) for mesh in bare], []),
        surfaces=surfaces,
        directions={settings.reverse: direction},
        refusals={not settings.reverse: "carries only the direction that was raced"},
        drivers={},
        pits=[Pit(*pit) for pit in zip(corners, heights.tolist(), strict=True)],
        repair_seconds=_lengths(columns, "repair_seconds").item(),
        readings={},
        skipped_events=[],
        laps=header.laps,
        digest=header.track.digest,
    )


def _lengths(columns: Columns, name: str, *shape: int) -> Floats:
    return columns.take(name, "f", -LARGEST_UNITS - 1, LARGEST_UNITS + 1).reshape(-1, *shape)


def _triangles(columns: Columns, name: str) -> Triangles:
    faces = Triangles(
        _lengths(columns, f"{name}.corners", 3, 3),
        _lengths(columns, f"{name}.normals", 3),
        columns.take(f"{name}.terrain", "i", 0, 255),
    )
    if len({len(column) for column in faces}) > 1:
        raise ValueError(f"the columns of '{name}' differ in length")
    if (np.abs(lengths(faces.normals) - 1) > 1e-6).any():
        raise ValueError(f"'{name}.normals' are not of unit length")
    return faces


def _plain_mesh(faces: Triangles, colour: int) -> Mesh:
    count = len(faces.corners)
    return Mesh(
        vertices=faces.corners.reshape(-1, 3),
        brightness=np.full(3 * count, 255, np.uint8),
        corners=np.column_stack([np.arange(3 * count).reshape(-1, 3), np.full(count, NO_CORNER)]),
        normals=faces.normals,
        pages=np.full(count, NO_PAGE),
        colours=np.full(count, colour),
        uvs=np.zeros((count, 4, 2), np.int64),
        properties=np.full(count, VISIBLE | TWO_SIDED),
    )
