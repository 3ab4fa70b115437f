"""The tables and values that a profile can place in memory."""

from podrace.rules.state import CarState, RaceState
from podrace.support.records import Record
from podrace.track.course import Event, Gate, Lane, LanePoint, Leg, Link, Node, PathPoint, Section

CALL, CARS, ORDER = "call", "cars", "order"


def _names(record: type[Record]) -> tuple[str, ...]:
    return record.dtype.names or ()


POSITION, ORIGIN = ("x", "y", "z"), ("from_x", "from_y", "from_z")
MOVE = (*ORIGIN, *POSITION, "wanted_lane")  # in the order of the rules' Move
CHOICES = ("car", "gate", "frame_length", "racing")
RACE, CAR_STATE = _names(RaceState), _names(CarState)
# Given afresh in every case. All else is state, which a sequence carries from call to call.
GIVEN = (*CHOICES, *MOVE)
# What a function returns, or writes through a pointer.
OUTCOMES = ("unit_x", "unit_y", "unit_z", "direction", "crossed", "share", "stepped", "found")
# Read back as 1 whenever they are not 0.
FLAGS = ("crossed", "stepped", "found", "wrong_way", "finished", "missed_checkpoint")

COURSE_TABLES = {
    "points": (*_names(PathPoint), "point_number", "next", "previous"),
    "links": (*_names(Link), "last_point"),
    "nodes": (*_names(Node), "out_links", "in_links"),
    "node_links": ("link",),
    "legs": _names(Leg),
    "lap_ends": ("point",),
    "gates": _names(Gate),
    "events": _names(Event),
    "sections": _names(Section),
    "lanes": _names(Lane),
    "lane_points": _names(LanePoint),
}
COURSE_VALUES = (
    "lap_length",
    "checkpoints",
    *(f"number_of_{table}" for table in COURSE_TABLES),
)
CAR_VALUES = (*CAR_STATE, *MOVE, "point_number", "stamps")

# `row` is a row's own number. The one row of `call` includes the calling car's values.
TABLES = {
    **{table: ("row", *values) for table, values in COURSE_TABLES.items()},
    CARS: ("row", *CAR_VALUES),
    ORDER: ("row", "car"),
    CALL: (*COURSE_VALUES, "number_of_cars", *RACE, *CHOICES, *CAR_VALUES, *OUTCOMES),
}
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


def table_referred_to(table: str, value: str) -> str | None:
    """The table whose row this value names, if it names one."""
    if value == "row":
        return table
    if (table, value) == ("lanes", "first_point"):
        return "lane_points"
    return next((target for target, values in _REFERENCES.items() if value in values), None)
