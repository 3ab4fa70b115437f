"""The tables and values that a profile can place in memory, and a course as such tables."""

from typing import Literal, NamedTuple

import numpy as np

from podrace.rules.state import CarState, RaceState
from podrace.support.records import Ints, Record
from podrace.track import course as records
from podrace.track.cells import spread_runs
from podrace.track.course import NONE, Course

CALL, CARS, ORDER = "call", "cars", "order"

Columns = dict[str, Ints]
Tables = dict[str, Columns]


def _names(record: type[Record]) -> tuple[str, ...]:
    return record.dtype.names or ()


POSITION, ORIGIN = ("x", "y", "z"), ("from_x", "from_y", "from_z")
MOVE = (*ORIGIN, *POSITION, "wanted_lane")  # in the order of the rules' Move
RUN, UNIT = ("run_x", "run_y", "run_z"), ("unit_x", "unit_y", "unit_z")
CHOICES = ("car", "gate", "section", "frame_length", "racing")
RACE, CAR_STATE = _names(RaceState), _names(CarState)
# Given afresh in every case. All else is state, which a sequence carries from call to call.
GIVEN = (*CHOICES, *MOVE)
# What a function returns, or writes through a pointer.
OUTCOMES = (*UNIT, "direction", "crossed", "share", "stepped", "found")
# Read back as 1 whenever they are not 0.
FLAGS = ("crossed", "stepped", "found", "wrong_way", "finished", "missed_checkpoint")

COURSE_TABLES = {
    "points": (*_names(records.PathPoint), "point_number", "next", "previous"),
    "links": (*_names(records.Link), "last_point"),
    "nodes": (*_names(records.Node), "out_links", "in_links"),
    "node_links": ("link",),
    "legs": _names(records.Leg),
    "lap_ends": ("point",),
    "gates": _names(records.Gate),
    "events": _names(records.Event),
    "sections": _names(records.Section),
    "lanes": _names(records.Lane),
    "lane_points": _names(records.LanePoint),
}
COURSE_VALUES = ("lap_length", "checkpoints", *(f"number_of_{name}" for name in COURSE_TABLES))
CAR_VALUES = (*CAR_STATE, *MOVE, "point_number", "stamps")

# `row` is a row's own number. The one row of `call` includes the calling car's values.
TABLES = {
    **{table: ("row", *values) for table, values in COURSE_TABLES.items()},
    CARS: ("row", *CAR_VALUES),
    ORDER: ("row", "car"),
    CALL: (*COURSE_VALUES, "number_of_cars", *RACE, *CHOICES, *CAR_VALUES, *OUTCOMES),
}
OUR_VALUES = frozenset().union(*TABLES.values(), ["order", "carried"])
ARRAYS = ("corner_x", "corner_y", "corner_z", "out_links", "in_links", "stamps")

_REFERENCES = {
    "points": ("point", "path_point", "first_point", "last_point", "next", "previous", "entry"),
    "links": ("link", "out_links", "in_links"),
    "nodes": ("start_node", "end_node"),
    "node_links": ("first_out", "first_in"),
    "gates": ("gate",),
    "events": ("along_first", "against_first"),
    "sections": ("section",),
    "lanes": ("lane", "first_lane", "wanted_lane"),
    CARS: ("car",),
}


class OwnValue(NamedTuple):
    """A value that a profile adds to ours."""

    table: Literal["call", "cars"]
    type: Literal["int", "f32", "f64"]


def table_referred_to(table: str, value: str) -> str | None:
    """The table whose row this value names, if it names one."""
    if value == "row":
        return table
    if (table, value) == ("lanes", "first_point"):
        return "lane_points"
    return next((target for target, values in _REFERENCES.items() if value in values), None)


def course_tables(course: Course) -> Tables:
    """A course but for its chains, in each way that a game might hold it. `call` has one row."""
    gates, paths = course.gates, course.paths
    stored = {"gates": gates.quads, "events": gates.events, **course.lanes._asdict()}
    stored |= paths._asdict()
    call = {"lap_length": paths.lap_length, "checkpoints": gates.checkpoints}
    call |= {f"number_of_{name}": len(stored[name]) for name in COURSE_TABLES}
    tables = {CALL: {name: np.array([number]) for name, number in call.items()}}
    for name, values in COURSE_TABLES.items():
        table = stored[name]
        columns = {field: table[field] for field in table.dtype.names or ()} or {values[0]: table}
        tables[name] = columns | {"row": np.arange(len(table))}
    points, links, nodes = tables["points"], tables["links"], tables["nodes"]
    links["last_point"] = links["first_point"] + links["point_count"] - 1
    row = points["row"]
    points["point_number"] = row - links["first_point"][points["link"]]
    points["next"] = np.where(row < links["last_point"][points["link"]], row + 1, NONE)
    points["previous"] = np.where(points["point_number"] > 0, row - 1, NONE)
    for way in ("out", "in"):
        first, degree = nodes[f"first_{way}"], nodes[f"{way}_count"]
        node, place = spread_runs(degree)
        nodes[f"{way}_links"] = np.full((len(degree), degree.max(initial=1)), NONE)
        nodes[f"{way}_links"][node, place] = paths.node_links[first[node] + place]
    return tables


def look_up(column: Ints, rows: Ints, otherwise: int = NONE) -> Ints:
    """The column at each row, or `otherwise` where there is no such row."""
    exists = (rows >= 0) & (rows < len(column))
    return np.append(column, otherwise)[np.where(exists, rows, -1)]
