"""The part of a track that a recording carries: one course, the solid faces, the grid and pits.

Every open meaning is already settled in it, so a later decoder cannot change an old race. The
names below are the format's; they stay, whatever becomes of the tables in memory.
Every index is checked, since kernels check none.
"""

from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from podrace.files.scenery import NO_CORNER, NO_PAGE, TWO_SIDED, VISIBLE, Mesh, Scenery, Sector
from podrace.files.track_file import Pit
from podrace.replay.recording.header import Header
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, LARGEST_UNITS
from podrace.support.records import Floats, Ints, Record, Table
from podrace.track import course as tables
from podrace.track.cells import spread_runs
from podrace.track.course import NONE, Chains, Course, Gates, Lanes, Paths
from podrace.track.decode import graph as limits
from podrace.track.decode.event_chains import MOST_STEPS
from podrace.track.decode.gate_decoder import MOST_CHECKPOINT_GATES, MOST_GATES
from podrace.track.geometry import Triangles, in_units, lengths
from podrace.track.model import Direction, Surfaces, Track

Row = TypeVar("Row", bound=Record)

_MOST_EVENTS = 1 << 20
_LARGEST_WORD = 1 << 32

# Each table's most rows, and its columns.
_STORED = {
    "gates": (
        MOST_GATES,
        "corner_x corner_y corner_z normal_x normal_y normal_z"
        " along_first along_count against_first against_count",
    ),
    "events": (_MOST_EVENTS, "action number"),
    "sections": (limits.MOST_SECTIONS, "first_lane lane_count"),
    "lanes": (limits.MOST_LANES, "section level constraint first_point point_count entry"),
    "lane_points": (limits.MOST_LANE_POINTS, "x y z"),
    "nodes": (limits.MOST_LINKS, "x y z first_out out_count first_in in_count"),
    "links": (limits.MOST_LINKS, "start_node end_node first_point point_count lane"),
    "points": (limits.MOST_PATH_POINTS, "x y z value link heading_x heading_y left right bank"),
    "legs": (MOST_CHECKPOINT_GATES + 1, "highest lowest"),
    "steps": (MOST_STEPS, "action number other"),
    "gate_chains": (MOST_GATES, "along against constraint"),
}

_ROAD_COLOUR, _WALL_COLOUR = 0x55585E, 0xB0A698
_MOST_PITS = 1000
_Type = Literal["<i8", "<f8"]


class Columns:
    """Stored arrays by name. What is missing or out of range raises ValueError."""

    def __init__(self, arrays: dict[str, NDArray[Any]]) -> None:
        self._arrays = arrays

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def take(self, name: str, kind: str, lowest: float, highest: float) -> NDArray[Any]:
        array = self._arrays.get(name)
        if array is None or array.dtype.kind != kind:
            raise ValueError(f"'{name}' is missing")
        _require(name, (array >= lowest) & (array <= highest))
        return array.copy()

    def table(self, name: str, row: type[Row]) -> Table[Row]:
        most_rows, fields = _STORED[name]
        columns = {
            field: self.take(f"{name}.{field}", "i", -_LARGEST_WORD, _LARGEST_WORD).reshape(
                -1, *row.dtype[field].shape
            )
            for field in fields.split()
        }
        counts = {len(column) for column in columns.values()}
        if len(counts) > 1 or max(counts) > most_rows:
            raise ValueError(f"the columns of '{name}' differ in length, or are too long")
        return row.table(counts.pop(), **columns)


def course_columns(course: Course) -> dict[str, Ints]:
    found = {
        "gates": course.gates.quads,
        "events": course.gates.events,
        "steps": course.chains.steps,
        "gate_chains": course.chains.gates,
        **course.lanes._asdict(),
        **course.paths._asdict(),
    }
    return {
        **{
            f"{name}.{field}": found[name][field]
            for name, (_, fields) in _STORED.items()
            for field in fields.split()
        },
        "node_links": course.paths.node_links,
        "lap_ends": course.paths.lap_ends,
        "lap_length": np.array([course.paths.lap_length]),
        "macro_chains": course.chains.macros,
        "phase_chains": course.chains.phases,
    }


def rebuild_course(columns: Columns) -> Course:
    nodes, links = columns.table("nodes", tables.Node), columns.table("links", tables.Link)
    points, legs = columns.table("points", tables.PathPoint), columns.table("legs", tables.Leg)
    sections, lanes = columns.table("sections", tables.Section), columns.table("lanes", tables.Lane)
    lane_points = columns.table("lane_points", tables.LanePoint)
    quads, events = columns.table("gates", tables.Gate), columns.table("events", tables.Event)
    node_links = columns.take("node_links", "i", 0, len(links) - 1)
    lap_ends = columns.take("lap_ends", "i", 0, len(points) - 1)
    lap_length = columns.take("lap_length", "i", 0, _LARGEST_WORD).item()
    for name, lowest, end in (
        *((f"links.{side}_node", 0, len(nodes)) for side in ("start", "end")),
        *((f"nodes.{way}_count", 0, limits.MOST_LINKS_AT_A_NODE + 1) for way in ("out", "in")),
        ("links.point_count", 1, len(points) + 1),
        ("links.lane", 0, len(lanes)),
        ("lanes.entry", NONE, len(points)),
        ("events.action", 0, tables.NEW_SECTION + 1),
    ):
        columns.take(name, "i", lowest, end - 1)
    for way in ("out", "in"):
        _check_runs("nodes", nodes[f"first_{way}"], nodes[f"{way}_count"], len(node_links))
    for way in ("along", "against"):
        _check_runs("gates", quads[f"{way}_first"], quads[f"{way}_count"], len(events))
    _check_runs("lanes", lanes["first_point"], lanes["point_count"], len(lane_points))
    _check_owners("links", links["first_point"], links["point_count"], points["link"])
    _check_owners("sections", sections["first_lane"], sections["lane_count"], lanes["section"])
    _require("legs", len(legs) > 0)
    _require("lap_ends", len(lap_ends) <= len(points) and (len(lap_ends) or not len(points)))
    _require("lanes.point_count", lanes["point_count"].sum() <= limits.MOST_LANE_POINTS)
    _require("lanes.entry", (lanes["entry"] == NONE) | (lanes["point_count"] > 0))
    highest = np.where(events["action"] == tables.NEW_SECTION, len(sections) - 1, LARGEST)
    _require("events.number", (events["number"] >= 0) & (events["number"] <= highest))
    _require("gates.normal", np.abs(in_units(quads, "normal_")) <= 2)
    cells = tables.point_cells(points)
    return Course(
        Gates(quads, events, tables.gate_cells(quads), len(legs) - 1),
        Lanes(sections, lanes, lane_points),
        Paths(nodes, links, node_links, points, legs, lap_ends, cells, lap_length),
        # Version 1 carries no chains.
        _chains(columns, len(quads)) if "steps.action" in columns else tables.NO_CHAINS,
    )


def _chains(columns: Columns, gate_count: int) -> Chains:
    steps = columns.table("steps", tables.Step)
    gates = columns.table("gate_chains", tables.GateChains)
    macros = columns.take("macro_chains", "i", 0, len(steps) - 1)
    phases = columns.take("phase_chains", "i", 0, len(steps) - 1)
    _require("macro_chains", len(macros) <= tables.MOST_MACROS)
    _require("phase_chains", len(phases) == len(tables.PHASES))
    _require("gate_chains", len(gates) in (0, gate_count))
    for way in ("along", "against"):
        _require("gate_chains", (gates[way] >= 0) & (gates[way] < len(steps)))
    actions, rows = steps["action"], np.arange(len(steps))
    _require("steps.action", (actions >= 0) & (actions <= tables.CONSTRAIN))
    _require("steps.action", actions[[0, -1]] == tables.END)
    for first, last, field, lowest, end in (
        (tables.JUMP, tables.IF_CHANCE, "other", rows + 1, len(steps)),
        (tables.RUN_MACRO, tables.SWAP_MACROS, "number", 0, len(macros)),
        (tables.REPLACE_MACRO, tables.SWAP_MACROS, "other", 0, len(macros)),
        (tables.START_ANIMATION, tables.STOP_ANIMATION, "number", 0, tables.MOST_ANIMATIONS),
        (tables.SET_WRONG_WAY_OFF, tables.SET_REVERB, "number", 0, 2),
        (tables.SET_CEILING, tables.SET_CEILING, "number", 0, LARGEST),
    ):
        is_within = (steps[field] >= lowest) & (steps[field] < end)
        _require(f"steps.{field}", is_within | (actions < first) | (actions > last))
    return Chains(steps, gates, macros, phases)


def _check_runs(name: str, firsts: Ints, counts: Ints, available: int) -> None:
    _require(name, (firsts >= 0) & (counts >= 0) & (firsts + counts <= available))


def _check_owners(name: str, firsts: Ints, counts: Ints, owners: Ints) -> None:
    """The runs lie end to end, and each element names the run that holds it."""
    _check_runs(name, firsts, counts, len(owners))
    _require(name, counts.sum() == len(owners))
    _require(name, (firsts == np.cumsum(counts) - counts) | (counts == 0))
    _require(name, spread_runs(counts)[0] == owners)


def _require(name: str, holds: Any) -> None:
    if not np.all(holds):
        raise ValueError(f"'{name}' is out of range")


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
