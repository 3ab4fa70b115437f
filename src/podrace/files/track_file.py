"""A track file's contents, in our names, with every open meaning still open.

Indices into the race data are as stored, and unchecked: the decoder settles and validates them.
"""

from dataclasses import dataclass, field, is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from podrace.files.scenery import Scenery
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats

END_OF_CHAIN = -1


class EventType(NamedTuple):
    name: str
    parameters: tuple[bytes, ...] = ()


class StoredEvent(NamedTuple):
    type: int
    parameter: int
    next: int


@dataclass
class MacroTables:
    """What each event that changes macros acts on. Its parameter's number picks the entry."""

    reset: list[int] = field(default_factory=list)
    enable: list[int] = field(default_factory=list)
    disable: list[int] = field(default_factory=list)
    replace: list[tuple[int, int]] = field(default_factory=list)
    swap: list[tuple[int, int]] = field(default_factory=list)


class StoredConstraint(NamedTuple):
    gate: int
    guide: int
    constraint: int  # a word like a lane's


@dataclass
class StoredGate:
    corners: Floats  # (4, 3)
    normal: Floats
    positive_chain: int
    negative_chain: int


class StoredLane(NamedTuple):
    level: int
    first_position: int
    position_count: int
    constraint: int  # the type in bits 0-3, and flags


@dataclass
class StoredNode:
    position: Floats
    value: float
    out_links: list[int]
    in_links: list[int]


@dataclass
class StoredLink:
    start_node: int  # from 1
    end_node: int
    lanes: list[int]
    measured_lane: int  # the lane whose points carry the values
    values: Floats


@dataclass
class StoredPaths:
    """One direction at one difficulty."""

    positions: Floats  # (points, 3)
    sections: list[list[StoredLane]]
    lap_length: float
    nodes: list[StoredNode]
    links: list[StoredLink]
    constraints: list[StoredConstraint] = field(default_factory=list)


@dataclass
class StoredDirection:
    events: list[StoredEvent]
    gates: list[StoredGate]
    timing_gates: list[int]  # the lap line, then the checkpoints in the order driven
    grid: Floats  # (slots, 3, 3): position, forward axis, left axis
    paths: list[StoredPaths | None]  # easy, normal, hard
    phase_events: list[StoredEvent] = field(default_factory=list)
    phases: dict[str, int] = field(default_factory=dict)  # each one's first event, by its name


class Manoeuvre(NamedTuple):
    """docs/racing.md lists the kinds."""

    kind: int
    context: int  # where a rival must be: 1 in front, 2 left, 4 right, 8 behind; 0 for anywhere
    chance: int  # percent


class Driver(NamedTuple):
    name: str
    level: int  # the lane number (P7)
    behaviour: int  # 1 passive, 2 defensive, 3 aggressive
    car: str
    manoeuvres: tuple[Manoeuvre, ...] = ()


@dataclass
class Pit:
    corners: Floats  # (4, 3), on the road
    height: float


@dataclass
class TrackFile:
    layout: int  # the extension's digit
    release: str  # "retail", "arcade" or "oem"
    scenery: Scenery
    event_types: list[EventType]
    directions: list[StoredDirection]  # forward, then reverse where the file has it
    drivers: list[list[Driver]]  # easy, normal, hard
    macro_events: list[StoredEvent] = field(default_factory=list)
    macros: list[int] = field(default_factory=list)  # each macro's first event
    macro_tables: MacroTables = field(default_factory=MacroTables)
    pits: list[Pit] = field(default_factory=list)
    repair_seconds: float = 0.0
    flaws: list[str] = field(default_factory=list)  # decoration that the reader had to leave out
    # The format has no place for these, so only a file that podrace built has them.
    name: str = ""
    laps: int = 0


def as_stored(value: Any) -> Any:
    """A track file, or a part of one, with its numbers at the nearest 16.16 values."""
    if isinstance(value, float):
        return float(to_fixed(value) / ONE)
    if isinstance(value, np.ndarray):
        return to_fixed(value) / ONE if value.dtype.kind == "f" else value
    if type(value) in (list, tuple):
        return type(value)(map(as_stored, value))
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: as_stored(field) for name, field in vars(value).items()})
    return value
