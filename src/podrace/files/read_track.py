"""Reads a track file of any layout and release."""

import re
from pathlib import Path

import numpy as np
from ubipod import track as pod
from ubipod.pbdf import PbdfRelease

from podrace.files import track_file as ours
from podrace.files.bounded import MOST_RECORDS, refusing_damage, within_limit
from podrace.files.container import collector_paused, open_container, parse_container
from podrace.files.kinds import TRACK_SUFFIXES, file_content, require_suffix
from podrace.files.read_mesh import vectors
from podrace.files.read_scenery import read_scenery
from podrace.support.errors import InputError
from podrace.support.fixed import ONE

_RELEASES_BY_OFFSET_COUNT = {4: [PbdfRelease.OEM], 10: [PbdfRelease.RETAIL, PbdfRelease.ARCADE]}
_OEM_PIT_FLOOR = np.array([(8, 8, -2), (-8, 8, -2), (-8, -8, -2), (8, -8, -2)])
_OEM_PIT_HEIGHT = 6.0
_MOST_WHOLE_SECONDS = 1000


@collector_paused()
def read_track(path: Path, content: bytes | None = None) -> ours.TrackFile:
    """`path` gives the layout, and names the file in errors."""
    content = content or file_content(path)
    require_suffix(path, TRACK_SUFFIXES, "track")
    container = open_container(content, path, "track")
    releases = _RELEASES_BY_OFFSET_COUNT.get(len(container.offsets))
    if releases is None:
        raise InputError(path, "is a POD file, but not a track")
    stored, layout, flaws = parse_container(container, path, pod.Track, releases)
    is_oem = layout.release == PbdfRelease.OEM
    with refusing_damage(path, "track"):
        scenery = read_scenery(stored, layout.version, flaws)
        event_types = _event_types(stored.event_type_file.types)
    pits, seconds = _oem_pits(stored.pit_file_oem) if is_oem else _pits(stored.repair_zone_file)
    directions, fields = (_oem_race_data if is_oem else _race_data)(stored)
    macros = stored.event_macro_file
    own = re.fullmatch(r"podrace ([0-9]{1,2}) (.{0,40})\.rte", stored.route_filename)
    return ours.TrackFile(
        layout=layout.version,
        release=layout.release.name.lower(),
        scenery=scenery,
        event_types=event_types,
        directions=[_direction(direction) for direction in directions],
        drivers=[[_driver(each) for each in field.competitors] for field in fields],
        macro_events=_events(macros.event_list),
        macros=macros.macro_event_indices,
        macro_tables=ours.MacroTables(
            reset=macros.reset_macro_indices,
            enable=macros.enable_macro_indices,
            disable=macros.disable_macro_indices,
            replace=macros.replace_macro_indices,
            swap=macros.swap_macros_indices,
        ),
        pits=pits,
        repair_seconds=seconds,
        flaws=list(dict.fromkeys(flaws)),
        name=own[2] if own else "",
        laps=int(own[1]) if own else 0,
    )


def _driver(stored: pod.Competitor) -> ours.Driver:
    listed = [ours.Manoeuvre(int(a.type), int(a.context), a.percentage) for a in stored.attacks]
    return ours.Driver(stored.name, stored.level, stored.behavior, stored.car_index, tuple(listed))


def _race_data(stored: pod.Track) -> tuple[list[pod.TrackDirection], list[pod.CompetitorFile]]:
    reverse = stored.direction_reverse
    has_reverse = reverse.beacon_file.beacons or reverse.gate_file.gates
    directions = [stored.direction_forward, reverse] if has_reverse else [stored.direction_forward]
    fields = stored.concurrent_easy, stored.concurrent_medium, stored.concurrent_hard
    return directions, [field.competitor_file for field in fields]


def _oem_race_data(stored: pod.Track) -> tuple[list[pod.TrackDirection], list[pod.CompetitorFile]]:
    only = pod.TrackDirection(
        beacon_file=stored.beacon_file_oem,
        phase_file=stored.phase_file_oem,
        gate_file=stored.gate_file_oem,
        difficulty_easy=stored.difficulty_easy_oem,
        difficulty_medium=stored.difficulty_medium_oem,
        difficulty_hard=stored.difficulty_hard_oem,
    )
    return [only], [level.competitor_file_oem for level in _difficulties(only)]


def _difficulties(stored: pod.TrackDirection) -> list[pod.TrackDifficulty]:
    return [stored.difficulty_easy, stored.difficulty_medium, stored.difficulty_hard]


def _event_types(stored: list[pod.EventType]) -> list[ours.EventType]:
    count = sum(len(kind.param_buffer) // max(kind.param_size, 1) for kind in stored)
    within_limit(count, MOST_RECORDS, "event parameters")
    types = []
    for kind in stored:
        size, block = max(kind.param_size, 1), bytes(kind.param_buffer)
        parameters = (block[at : at + size] for at in range(0, len(block), size))
        types.append(ours.EventType(kind.name, tuple(parameters)))
    return types


def _events(stored: pod.EventList) -> list[ours.StoredEvent]:
    return [ours.StoredEvent(event.type, event.param, event.link) for event in stored.events]


def _pits(stored: pod.RepairZoneFile) -> tuple[list[ours.Pit], float]:
    pits = [ours.Pit(vectors(zone.positions), zone.height) for zone in stored.repair_zones]
    return pits, stored.repair_seconds


def _oem_pits(stored: pod.PitFile) -> tuple[list[ours.Pit], float]:
    """Each is one point, so we give it a box. The time is whole seconds, or else 16.16."""
    seconds = stored.repair_seconds / (ONE if stored.repair_seconds > _MOST_WHOLE_SECONDS else 1)
    pits = [ours.Pit(point + _OEM_PIT_FLOOR, _OEM_PIT_HEIGHT) for point in vectors(stored.pits)]
    return pits, seconds


def _direction(stored: pod.TrackDirection) -> ours.StoredDirection:
    slots = [(slot.position, slot.axis_x, slot.axis_y) for slot in stored.gate_file.gates]
    return ours.StoredDirection(
        events=_events(stored.beacon_file.event_list),
        gates=[_gate(beacon) for beacon in stored.beacon_file.beacons],
        timing_gates=[checkpoint.beacon_index for checkpoint in stored.beacon_file.checkpoints],
        grid=vectors(slots).reshape(-1, 3, 3),
        paths=[_paths(level.map_file, level.path_file) for level in _difficulties(stored)],
        phase_events=_events(stored.phase_file.event_list),
        phases={phase.name: phase.event_index for phase in stored.phase_file.phases},
    )


def _gate(beacon: pod.Beacon) -> ours.StoredGate:
    chains = beacon.positive_event_index, beacon.negative_event_index
    return ours.StoredGate(vectors(beacon.points), np.array(beacon.normal), *chains)


def _paths(lanes: pod.MapFile, graph: pod.PathFile) -> ours.StoredPaths | None:
    if not lanes.sections and not graph.arcs:
        return None
    return ours.StoredPaths(
        positions=vectors(lanes.positions),
        sections=[[_lane(trail) for trail in section.trails] for section in lanes.sections],
        lap_length=graph.track_length,
        nodes=[
            ours.StoredNode(np.array(node.position), node.distance, node.out_arcs, node.in_arcs)
            for node in graph.nodes
        ],
        links=[_link(arc) for arc in graph.arcs],
        constraints=[
            ours.StoredConstraint(row.beacon_index, row.guide_index, row.constraint)
            for row in lanes.constraints
        ],
    )


def _lane(lane: pod.MapTrail) -> ours.StoredLane:
    return ours.StoredLane(lane.level, lane.position_start, lane.position_count, lane.constraint)


def _link(arc: pod.PathArc) -> ours.StoredLink:
    values = np.array(arc.distances, np.float64)
    return ours.StoredLink(arc.parent_node, arc.child_node, arc.trails, arc.distance_trail, values)
