"""Writes a track file that ubipod, and so `read_track`, loads."""

import struct
from dataclasses import astuple
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from ubipod import track as pod
from ubipod.object import Decor, Effect, EffectData, Face, Object
from ubipod.pbdf import PbdfFormat, PbdfRelease
from ubipod.texture import TextureChapter, TextureDescriptor, TextureRegion

from podrace.files import track_file as ours
from podrace.files.container import collector_paused, record_bytes
from podrace.files.kinds import LARGEST_FILE, LAYOUTS, MEGABYTE
from podrace.files.scenery import (
    NO_CORNER,
    NO_PAGE,
    AnimationModel,
    Atmosphere,
    Mesh,
    Page,
    PlacedAnimation,
    PropModel,
    Scenery,
    Sector,
    SectorAnimation,
    TextureAnimation,
)
from podrace.support.errors import InputError
from podrace.support.fixed import ONE, to_fixed
from podrace.support.records import Floats

_PALETTE_LEVELS = np.array([6, 7, 6])
_LONGEST_NAME = 255

LARGE_PAGE = 256
_MOST_VISIBLE_SECTORS = 128

_DIFFICULTIES = ("EASY", "NORMAL", "HARD")
_RELEASES = {"retail": PbdfRelease.RETAIL, "arcade": PbdfRelease.ARCADE}
_FORWARD_TIMING_PREFIX = "P-Chrono"
_LARGEST_SHORT = (1 << 15) - 1


def exact(values: ArrayLike) -> Any:
    """Numbers or nested lists at the nearest 16.16 values, since ubipod's writer truncates."""
    return (to_fixed(values) / ONE).tolist()


def storable_name(name: str) -> str:
    return name.encode("cp1252", "replace")[:_LONGEST_NAME].decode("cp1252")


def mesh_record(mesh: Mesh) -> Object:
    columns = zip(
        np.where(mesh.corners[:, 3] == NO_CORNER, 3, 4).tolist(),
        np.maximum(mesh.corners, 0).tolist(),
        exact(mesh.normals),
        mesh.pages.tolist(),
        mesh.colours.tolist(),
        mesh.uvs.tolist(),
        mesh.properties.astype(np.int32).tolist(),
        strict=True,
    )
    faces = [
        Face(
            index_count=count,
            indices=corners,
            normal=normal,
            effect=Effect.GOURAUD if page == NO_PAGE else Effect.TEXGOU,
            effect_data=EffectData(colour, page, uvs),
            property=properties,
        )
        for count, corners, normal, page, colour, uvs, properties in columns
    ]
    extent = np.ptp(mesh.vertices, axis=0) if len(mesh.vertices) else np.zeros(3)
    radius = exact(np.linalg.norm(extent / 2))
    return Object(exact(mesh.vertices), faces, exact(_vertex_normals(mesh)), radius)


def chapter_record(pages: list[Page], size: int, layout: PbdfFormat) -> TextureChapter:
    """The pages at the size and depth that this layout stores."""
    regions = [TextureRegion(f"PAGE{n}.TGA", 0, 0, size - 1, size - 1) for n in range(len(pages))]
    encode = _to_palette if layout.tex_palette else _to_rgb565
    return TextureChapter(
        descriptors=[TextureDescriptor([region]) for region in regions],
        palette=_palette() if layout.tex_palette else b"",
        pages=[encode(_resized(page, size)) for page in pages],
    )


def _vertex_normals(mesh: Mesh) -> Floats:
    sums = np.zeros((len(mesh.vertices), 3))
    faces, slots = np.nonzero(mesh.corners != NO_CORNER)
    np.add.at(sums, mesh.corners[faces, slots], mesh.normals[faces])
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    return np.where(lengths > 1e-6, sums / np.maximum(lengths, 1e-6), [0.0, 0.0, 1.0])


def _resized(page: Page, size: int) -> Page:
    rows, columns = (np.arange(size) * side // size for side in page.shape[:2])
    return np.asarray(page[rows][:, columns])


def _to_rgb565(page: Page) -> bytes:
    red, green, blue = np.moveaxis((page.astype(np.uint16) * [31, 63, 31] + 127) // 255, 2, 0)
    words = red << 11 | green << 5 | blue
    # Black can mean clear, so a dark colour must not round to it.
    return bytes(np.where(page.any(axis=2), np.maximum(words, 1), 0).astype("<u2").tobytes())


def _to_palette(page: Page) -> bytes:
    levels = (page * (_PALETTE_LEVELS - 1) + 127) // 255
    entries = np.ravel_multi_index(tuple(np.moveaxis(levels, 2, 0)), tuple(_PALETTE_LEVELS))
    return bytes(np.where(page.any(axis=2), np.maximum(entries, 1), 0).astype(np.uint8).tobytes())


def _palette() -> bytes:
    levels = np.indices(tuple(_PALETTE_LEVELS)).reshape(3, -1).T
    colours = levels * 255 // (_PALETTE_LEVELS - 1)
    return bytes(colours.astype(np.uint8).tobytes().ljust(256 * 3, b"\0"))


def add_scenery(track: pod.Track, scenery: Scenery, layout: PbdfFormat) -> None:
    sectors = [_sector(sector) for sector in scenery.sectors]
    track.route_filename = "track.rte"
    pages = chapter_record(scenery.pages, LARGE_PAGE, layout)
    track.route_file = pod.RouteFile("TRACK", pages, False, sectors)
    track.zone_file = pod.ZoneFile(_zones(scenery, sectors))
    track.world = _world(scenery.atmosphere, layout)
    # Layouts 8 and 9 always store these two lists.
    track.animation_file.sector_lists = [pod.AnimationList() for _ in sectors]
    track.light_file.sector_lists = [pod.LightList() for _ in sectors]
    if scenery.atmosphere.light_direction is not None:
        track.light_filename = "track.lum"
        track.light_file.direction = exact(scenery.atmosphere.light_direction)
    if scenery.prop_models:
        track.environment_filename = "track.env"
        track.environment_file = _environment(scenery, layout)
    if animations := scenery.texture_animations:
        loops = [_loop(number, animation) for number, animation in enumerate(animations)]
        uses = [_use(number, animation, scenery) for number, animation in enumerate(animations)]
        track.ani_filenames, track.ani_files = ["ANIME TEXTURE"], [pod.TextureAniFile(loops, uses)]
    if scenery.sector_animations:
        track.ani_filenames.append("ANIME SECTEUR")
        track.ani_files.append(pod.SectorAniFile([*map(_sector_loop, scenery.sector_animations)]))
    if scenery.animation_models or scenery.animations:
        track.animation_filename = "track.anc"
        track.animation_file.descriptors = [*map(_animation_model, scenery.animation_models)]
        track.animation_file.global_list.animations = [*map(_placed, scenery.animations)]


def _sector(sector: Sector) -> pod.Sector:
    record = mesh_record(sector.mesh)
    return pod.Sector(record, sector.mesh.brightness.tolist(), record.calc_bbox())


def _zones(scenery: Scenery, records: list[pod.Sector]) -> list[pod.ZoneSector]:
    """From each sector, the nearest of those within the fog are visible."""
    low = np.array([record.bbox.min for record in records])
    high = np.array([record.bbox.max for record in records])
    zones = []
    for number, sector in enumerate(scenery.sectors):
        gaps = np.maximum(low - high[number], low[number] - high).clip(0)
        distances = np.linalg.norm(gaps, axis=1)
        distances[number] = np.inf
        near = np.flatnonzero(distances < scenery.atmosphere.fog_distance)
        nearest = near[np.argsort(distances[near], kind="stable")[:_MOST_VISIBLE_SECTORS]]
        zones.append(pod.ZoneSector(sector.collidable, sorted(nearest.tolist())))
    return zones


def _world(air: Atmosphere, layout: PbdfFormat) -> pod.World:
    skies = [] if air.sky is None else [air.sky]
    return pod.World(
        fog_distance=exact(air.fog_distance),
        bg_on=bool(air.backdrop),
        bg_color=air.colour,
        bg_texture_chapter_name="BACKDROP" if air.backdrop else "",
        bg_texture_chapter=chapter_record(air.backdrop, LARGE_PAGE, layout),
        bg_texture_start=exact(air.backdrop_span[0]),
        bg_texture_end=exact(air.backdrop_span[1]),
        sky_type=len(skies),
        sky_z=exact(air.sky_height),
        sky_speed=air.sky_speed,
        sky_texture_chapter_name="SKY" if skies else "",
        sky_texture_chapter=chapter_record(skies, layout.tex_size_small, layout),
        sky_sun_color=air.sun_colour,
    )


def _environment(scenery: Scenery, layout: PbdfFormat) -> pod.EnvironmentFile:
    props = [
        pod.Decoration(prop.model, [], exact(prop.position), exact(np.ravel(prop.rotation)))
        for prop in scenery.props
    ]
    return pod.EnvironmentFile(
        descriptors=[_prop_model(model, layout) for model in scenery.prop_models],
        global_list=pod.DecorationList(props),
        sector_lists=[pod.DecorationList() for _ in scenery.sectors],
    )


def _prop_model(model: PropModel, layout: PbdfFormat) -> pod.DecorDescriptor:
    record, name = mesh_record(model.mesh), storable_name(model.name)
    pages = chapter_record(model.pages, layout.tex_size_small, layout)
    return pod.DecorDescriptor(name, name, pages, Decor(object=record, prism=record.calc_prism()))


def _loop(number: int, animation: TextureAnimation) -> pod.TextureAniDescriptor:
    keys = map(pod.TextureAniKey, animation.key_pages.tolist(), animation.key_uvs.tolist())
    duration = exact(animation.duration)
    return pod.TextureAniDescriptor(f"loop{number}.ani", list(keys), duration, _steps(animation))


def _sector_loop(animation: SectorAnimation) -> pod.SectorAniDescriptor:
    keys, duration = [*map(mesh_record, animation.keys)], exact(animation.duration)
    return pod.SectorAniDescriptor(animation.sector, False, keys, duration, _steps(animation))


def _steps(animation: TextureAnimation | SectorAnimation) -> list[pod.SyncStep]:
    return [*map(pod.SyncStep, exact(animation.step_times), animation.step_keys.tolist())]


def _animation_model(model: AnimationModel) -> pod.AnimDescriptor:
    runs = []
    for part in model.parts:
        poses = zip(exact(part.rotations.reshape(-1, 9)), exact(part.positions), strict=True)
        keys = [[pod.Anim3DKey(True, *pose)] for pose in poses]
        runs.append(pod.Anim3D(part.first_frame, False, "TRACK", [mesh_record(part.mesh)], keys))
    return pod.AnimDescriptor(storable_name(model.name), file=pod.Anim(model.frames, runs))


def _placed(animation: PlacedAnimation) -> pod.Animation:
    return pod.Animation(
        animation.model,
        paused=int(animation.paused),
        speed=animation.speed,
        position=exact(animation.position),
        rotation=exact(np.ravel(animation.rotation)),
    )


def _use(number: int, animation: TextureAnimation, scenery: Scenery) -> pod.TextureAni:
    """Each face is counted among its sector's faces of the same shape."""
    parts: dict[int, pod.TextureAniSector] = {}
    for sector, face in animation.faces.tolist():
        is_quad = scenery.sectors[sector].mesh.corners[: face + 1, 3] != NO_CORNER
        place = int(np.count_nonzero(is_quad[:face] == is_quad[face]))
        part = parts.setdefault(sector, pod.TextureAniSector(sector))
        part.polys.append(pod.TextureAniPoly(1, 4 if is_quad[face] else 3, place))
    return pod.TextureAni(number, list(parts.values()))


@collector_paused()
def track_bytes(track: ours.TrackFile, source: str = "the track") -> bytes:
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


def _track(track: ours.TrackFile, layout: PbdfFormat) -> pod.Track:
    record = pod.Track()
    add_scenery(record, track.scenery, layout)
    if track.name or track.laps:
        record.route_filename = storable_name(f"podrace {track.laps} {track.name}.rte")
    record.event_type_file.types = [_event_type(kind) for kind in track.event_types]
    macros = _events(track.macro_events), list(track.macros)
    record.event_macro_file = pod.EventMacroFile(*macros, *astuple(track.macro_tables))
    if track.pits or track.repair_seconds:
        record.repair_zone_filename = "track.lev"
        zones = [_repair_zone(pit) for pit in track.pits]
        record.repair_zone_file = pod.RepairZoneFile(zones, exact(track.repair_seconds))
    directions = [_direction(direction, track.event_types) for direction in track.directions]
    record.direction_forward, record.direction_reverse = [*directions, pod.TrackDirection()][:2]
    fields = map(_field, _DIFFICULTIES, track.drivers)
    record.concurrent_easy, record.concurrent_medium, record.concurrent_hard = fields
    return record


def _event_type(kind: ours.EventType) -> pod.EventType:
    size = len(kind.parameters[0]) if kind.parameters else 0
    return pod.EventType(storable_name(kind.name), size, b"".join(kind.parameters))


def _events(events: list[ours.StoredEvent]) -> pod.EventList:
    return pod.EventList([pod.Event(*event) for event in events])


def _repair_zone(pit: ours.Pit) -> pod.RepairZone:
    centre = pit.corners.mean(axis=0)
    reach = np.linalg.norm(pit.corners - centre, axis=1).max()
    return pod.RepairZone(exact(pit.corners), exact(centre), exact(pit.height), exact(reach))


def _field(difficulty: str, drivers: list[ours.Driver]) -> pod.TrackConcurrent:
    competitors = [
        pod.Competitor(storable_name(d.name), d.level, d.behaviour, storable_name(d.car))
        for d in drivers
    ]
    return pod.TrackConcurrent(difficulty, "track.lev", pod.CompetitorFile(competitors))


def _direction(direction: ours.StoredDirection, types: list[ours.EventType]) -> pod.TrackDirection:
    beacons = [
        pod.Beacon(exact(g.corners), exact(g.normal), g.positive_chain, g.negative_chain)
        for g in direction.gates
    ]
    easy, normal, hard = map(_difficulty, _DIFFICULTIES, direction.paths)
    checkpoints = _checkpoints(direction, types)
    phases = [pod.Phase(storable_name(name), first) for name, first in direction.phases.items()]
    return pod.TrackDirection(
        beacon_filename="track.bal",
        beacon_file=pod.BeaconFile(_events(direction.events), beacons, checkpoints),
        phase_file=pod.PhaseFile(_events(direction.phase_events), phases),
        gate_file=pod.GateFile([pod.Gate(*slot) for slot in exact(direction.grid)]),
        difficulty_easy=easy,
        difficulty_medium=normal,
        difficulty_hard=hard,
    )


def _checkpoints(
    direction: ours.StoredDirection, types: list[ours.EventType]
) -> list[pod.Checkpoint]:
    gates = [direction.gates[number] for number in direction.timing_gates]
    lengths = _leg_lengths(gates, next((paths for paths in direction.paths if paths), None))
    return [
        pod.Checkpoint(n, _times_forwards(gate, direction, types), length, *exact(gate.corners[:2]))
        for n, gate, length in zip(direction.timing_gates, gates, lengths, strict=True)
    ]


def _leg_lengths(gates: list[ours.StoredGate], paths: ours.StoredPaths | None) -> list[int]:
    """How far each timing gate is from the next, by the values of the nodes nearest to them."""
    if paths is None or not paths.nodes or not gates:
        return [0] * len(gates)
    places = np.array([node.position for node in paths.nodes])
    nearest = [np.linalg.norm(places - g.corners.mean(axis=0), axis=1).argmin() for g in gates[1:]]
    values = [paths.lap_length, *(paths.nodes[node].value for node in nearest), 0.0]
    return [int(length) for length in (-np.diff(values)).clip(0, _LARGEST_SHORT)]


def _times_forwards(
    gate: ours.StoredGate, direction: ours.StoredDirection, types: list[ours.EventType]
) -> bool:
    """Whether it is the positive crossing that counts as driving the right way."""
    number, seen = gate.positive_chain, set()
    while 0 <= number < len(direction.events) and number not in seen:
        seen.add(number)
        kind, _, number = direction.events[number]
        if 0 <= kind < len(types) and types[kind].name.startswith(_FORWARD_TIMING_PREFIX):
            return True
    return False


def _difficulty(name: str, paths: ours.StoredPaths | None) -> pod.TrackDifficulty:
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


def _arc(link: ours.StoredLink) -> pod.PathArc:
    values = exact(link.values)
    return pod.PathArc(link.start_node, link.end_node, link.lanes, link.measured_lane, values)
