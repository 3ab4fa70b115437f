"""Race paths for a track that has gates of its own, which keep their events."""

from dataclasses import replace

from podrace.files.track_file import (
    END_OF_CHAIN,
    EventType,
    StoredDirection,
    StoredEvent,
    StoredGate,
    TrackFile,
)
from podrace.support.errors import InputError
from podrace.track.course import CHECKPOINT, LAP_LINE, NEW_SECTION, NONE
from podrace.track.decode.chains import OEM_NEW_SECTION, TIMING, named_event
from podrace.track.decode.decoder import NO_PATHS, decode_track
from podrace.track.decode.gate_sides import GateSides, orient_gates, read_gates
from podrace.track.decode.graph import decode_graph
from podrace.track.geometry import dots
from podrace.track.model import Direction, Findings, Track
from podrace.workshop.description import Impossible
from podrace.workshop.generator.generate import Route, RoutePoint, lay_lap, map_floor


def generated_direction(file: TrackFile, track: Track, reverse: bool) -> Direction:
    """The direction, decoded as if the file had race paths. `track` is the file as decoded."""
    stored = replace(file.directions[reverse], grid=track.direction(reverse).grid)
    read = read_gates(file, stored, Findings()).sides
    gates = orient_gates(read, decode_graph(NO_PATHS, Findings()), stored.grid, Findings())
    lines = [number for number, gate in enumerate(gates) if gate.runs(LAP_LINE)]
    line = min(lines, key=lambda number: gates[number].distances(stored.grid[:, 0]).min())
    routes = _routes(gates, line, stored.timing_gates)
    try:
        timed = [point.place for point in routes[-1]]
        lap = lay_lap(map_floor(track.surfaces, routes[-1]), routes, file.pits, timed)
        made = next(lap.directions())
    except Impossible as error:
        raise InputError(track.source, str(error)) from error
    is_turned = dots(read[line].forwards(LAP_LINE), gates[line].forwards(LAP_LINE)) < 0
    alone = replace(file, directions=[stored])
    add_paths(alone, 0, made, line, LAP_LINE in read[line].along, bool(is_turned))
    return decode_track(alone, track.name, track.source).direction()


def _routes(gates: list[GateSides], line: int, listed: list[int]) -> list[Route]:
    """By the sections' gates too, in case those are in order; else by the timing gates alone."""

    def route(numbers: list[int]) -> Route:
        points, last = [], None
        for number in numbers:
            gate = gates[number]
            if last is None or not gate.is_abreast_of(last):  # or it is on the other branch
                way, last = None if gate.role is None else gate.way_through(gate.role), gate
                points.append(RoutePoint.at_gate(f"gate {number}", gate.corners, way))
        return points

    onward = [*range(line + 1, len(gates)), *range(line)]
    onward = [n for n in onward if gates[n].runs(CHECKPOINT) or gates[n].runs(NEW_SECTION)]
    in_file = [number for number in onward if gates[number].runs(CHECKPOINT)]
    timed = [number for number in dict.fromkeys(listed) if number in in_file] or in_file
    routes = [route([line, *onward])] if timed == in_file != onward else []
    return [*routes, route([line, *timed])]


def add_paths(
    file: TrackFile, index: int, made: StoredDirection, line: int, along: bool, turned: bool
) -> None:
    """Gives a direction the paths and section gates of `made`, in place of any that it had.

    Its lap line is gate `line`, whose positive chain counts a lap if `along`. In a `turned` file,
    positive chains are for crossings against the normal.
    """

    def without_sections(events: list[StoredEvent]) -> list[StoredEvent]:
        starts = [TIMING.get(named_event(file, event).key) == NEW_SECTION for event in events]
        return [e._replace(type=NONE) if s else e for e, s in zip(events, starts, strict=True)]

    own = file.directions[index]
    events, file.macro_events = without_sections(own.events), without_sections(file.macro_events)
    file.event_types = list(file.event_types)
    if (section := EventType("Troncon")) not in file.event_types:
        file.event_types.append(section)
    kind = OEM_NEW_SECTION if file.release == "oem" else file.event_types.index(section)
    gates, side = list(own.gates), "positive_chain" if along else "negative_chain"
    events += [StoredEvent(kind, 0, END_OF_CHAIN), StoredEvent(kind, 0, getattr(gates[line], side))]
    gates[line] = replace(gates[line], **{side: len(events) - 1})  # type: ignore[arg-type]
    for gate in made.gates[1:]:
        normal = -gate.normal if turned else gate.normal
        gates.append(StoredGate(gate.corners, normal, len(events) - 2, END_OF_CHAIN))
    file.directions[index] = replace(own, events=events, gates=gates, paths=made.paths)
