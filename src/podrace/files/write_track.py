"""Writes a track file that ubipod, and so `read_track`, loads."""

import struct
from dataclasses import astuple

import numpy as np
from ubipod import track as pod
from ubipod.pbdf import PbdfFormat, PbdfRelease

from podrace.files.container import record_bytes
from podrace.files.kinds import LARGEST_FILE, LAYOUTS, MEGABYTE
from podrace.files.track_file import (
    Driver,
    EventType,
    Pit,
    StoredDirection,
    StoredEvent,
    StoredGate,
    StoredLink,
    StoredPaths,
    TrackFile,
)
from podrace.files.write_mesh import exact, storable_name
from podrace.files.write_scenery import add_scenery
from podrace.support.errors import InputError

_DIFFICULTIES = ("EASY", "NORMAL", "HARD")
_RELEASES = {"retail": PbdfRelease.RETAIL, "arcade": PbdfRelease.ARCADE}
_FORWARD_TIMING_PREFIX = "P-Chrono"
_LARGEST_SHORT = (1 << 15) - 1


def track_bytes(track: TrackFile, source: str = "the track") -> bytes:
    """The file, in the track's own layout and release. `source` names the track in errors."""
    if track.layout not in LAYOUTS or track.release not in _RELEASES:
        raise InputError(source, f"cannot be written as {track.release} layout {track.layout}")
    layout = PbdfFormat(f"track.BL{track.layout}", _RELEASES[track.release])
    try:
        content = record_bytes(_track(track, layout), layout)
    except struct.error as error:
        raise InputError(source, "cannot be written: a number in it is beyond 32,767") from error
    if len(content) > LARGEST_FILE:
        raise InputError(source, f"would be larger than the limit of {LARGEST_FILE // MEGABYTE} MB")
    return content


def _track(track: TrackFile, layout: PbdfFormat) -> pod.Track:
    record = pod.Track()
    add_scenery(record, track.scenery, layout)
    record.event_type_file.types = [_event_type(kind) for kind in track.event_types]
    record.event_macro_file = pod.EventMacroFile(
        _events(track.macro_events), list(track.macros), *astuple(track.macro_tables)
    )
    if track.pits or track.repair_seconds:
        record.repair_zone_filename = "track.lev"
        zones = [_repair_zone(pit) for pit in track.pits]
        record.repair_zone_file = pod.RepairZoneFile(zones, exact(track.repair_seconds))
    directions = [_direction(direction, track.event_types) for direction in track.directions]
    record.direction_forward, record.direction_reverse = [*directions, pod.TrackDirection()][:2]
    fields = map(_field, _DIFFICULTIES, track.drivers)
    record.concurrent_easy, record.concurrent_medium, record.concurrent_hard = fields
    return record


def _event_type(kind: EventType) -> pod.EventType:
    size = len(kind.parameters[0]) if kind.parameters else 0
    return pod.EventType(storable_name(kind.name), size, b"".join(kind.parameters))


def _events(events: list[StoredEvent]) -> pod.EventList:
    return pod.EventList([pod.Event(*event) for event in events])


def _repair_zone(pit: Pit) -> pod.RepairZone:
    centre = pit.corners.mean(axis=0)
    reach = np.linalg.norm(pit.corners - centre, axis=1).max()
    return pod.RepairZone(exact(pit.corners), exact(centre), exact(pit.height), exact(reach))


def _field(difficulty: str, drivers: list[Driver]) -> pod.TrackConcurrent:
    competitors = [
        pod.Competitor(storable_name(d.name), d.level, d.behaviour, storable_name(d.car))
        for d in drivers
    ]
    return pod.TrackConcurrent(difficulty, "track.lev", pod.CompetitorFile(competitors))


def _direction(direction: StoredDirection, types: list[EventType]) -> pod.TrackDirection:
    beacons = [
        pod.Beacon(exact(g.corners), exact(g.normal), g.positive_chain, g.negative_chain)
        for g in direction.gates
    ]
    easy, normal, hard = map(_difficulty, _DIFFICULTIES, direction.paths)
    return pod.TrackDirection(
        beacon_filename="track.bal",
        beacon_file=pod.BeaconFile(
            _events(direction.events), beacons, _checkpoints(direction, types)
        ),
        phase_file=pod.PhaseFile(
            _events(direction.phase_events),
            [pod.Phase(storable_name(name), first) for name, first in direction.phases.items()],
        ),
        gate_file=pod.GateFile([pod.Gate(*slot) for slot in exact(direction.grid)]),
        difficulty_easy=easy,
        difficulty_medium=normal,
        difficulty_hard=hard,
    )


def _checkpoints(direction: StoredDirection, types: list[EventType]) -> list[pod.Checkpoint]:
    gates = [direction.gates[number] for number in direction.timing_gates]
    lengths = _leg_lengths(gates, next((paths for paths in direction.paths if paths), None))
    return [
        pod.Checkpoint(
            number, _times_forwards(gate, direction, types), length, *exact(gate.corners[:2])
        )
        for number, gate, length in zip(direction.timing_gates, gates, lengths, strict=True)
    ]


def _leg_lengths(gates: list[StoredGate], paths: StoredPaths | None) -> list[int]:
    """How far each timing gate is from the next, by the values of the nodes nearest to them."""
    if paths is None or not paths.nodes or not gates:
        return [0] * len(gates)
    places = np.array([node.position for node in paths.nodes])
    nearest = [np.linalg.norm(places - g.corners.mean(axis=0), axis=1).argmin() for g in gates[1:]]
    values = [paths.lap_length, *(paths.nodes[node].value for node in nearest), 0.0]
    return [int(length) for length in (-np.diff(values)).clip(0, _LARGEST_SHORT)]


def _times_forwards(gate: StoredGate, direction: StoredDirection, types: list[EventType]) -> bool:
    """Whether it is the positive crossing that counts as driving the right way."""
    number, seen = gate.positive_chain, set()
    while 0 <= number < len(direction.events) and number not in seen:
        seen.add(number)
        kind, _, number = direction.events[number]
        if 0 <= kind < len(types) and types[kind].name.startswith(_FORWARD_TIMING_PREFIX):
            return True
    return False


def _difficulty(name: str, paths: StoredPaths | None) -> pod.TrackDifficulty:
    if paths is None:
        return pod.TrackDifficulty(name)
    sections = [
        pod.MapSection([pod.MapTrail(level, n, first, flags) for level, first, n, flags in lanes])
        for lanes in paths.sections
    ]
    nodes = [
        pod.PathNode(exact(node.position), exact(node.value), -1, node.out_links, node.in_links)
        for node in paths.nodes
    ]
    lanes = pod.MapFile(exact(paths.positions), sections)
    if paths.constraints:
        lanes.constraint_name = "PLANS CONTRAINTES"
        lanes.constraints = [pod.MapConstraint(*row) for row in paths.constraints]
    graph = pod.PathFile(exact(paths.lap_length), nodes, [_arc(link) for link in paths.links])
    return pod.TrackDifficulty(name, "track.lev", lanes, "track.lev", graph)


def _arc(link: StoredLink) -> pod.PathArc:
    values = exact(link.values)
    return pod.PathArc(link.start_node, link.end_node, link.lanes, link.measured_lane, values)
