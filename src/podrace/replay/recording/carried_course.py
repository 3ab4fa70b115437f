"""A course as named columns, and back. Every index is checked, since kernels check none."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from podrace.support.fixed import LARGEST
from podrace.support.records import Ints, Record, Table
from podrace.track import course as tables
from podrace.track.cells import spread_runs
from podrace.track.course import NONE, Chains, Course, Gates, Lanes, Paths
from podrace.track.decode import graph as limits
from podrace.track.decode.event_chains import MOST_STEPS
from podrace.track.decode.gate_decoder import MOST_CHECKPOINT_GATES, MOST_GATES
from podrace.track.geometry import in_units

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
