"""Reads a track file of any layout and release.

The units of its sky, haze and light are not published, so each is read so that the track can be
seen. Decoration that points at nothing is left out. Whatever had to be assumed is noted.
"""

import re
from pathlib import Path

import numpy as np
from ubipod import track as pod
from ubipod.pbdf import PbdfRelease

from podrace.files.bounded import MOST_RECORDS, refusing_damage, within_limit
from podrace.files.container import open_container, parse_container
from podrace.files.kinds import TRACK_SUFFIXES, file_content, require_suffix
from podrace.files.read_animations import (
    read_animation_models,
    read_placed_animations,
    read_sector_animations,
    read_texture_animations,
)
from podrace.files.read_mesh import COLOUR_MASK, read_mesh, read_pages, vectors
from podrace.files.scenery import (
    ROAD,
    TWO_SIDED,
    USUAL_HAZE,
    VISIBLE,
    WALL,
    Atmosphere,
    Mesh,
    Page,
    Prop,
    PropModel,
    Scenery,
    Sector,
)
from podrace.files.track_file import (
    Driver,
    EventType,
    MacroTables,
    Manoeuvre,
    Pit,
    StoredConstraint,
    StoredDirection,
    StoredEvent,
    StoredGate,
    StoredLane,
    StoredLink,
    StoredNode,
    StoredPaths,
    TrackFile,
)
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints

_LUMA = np.array([0.299, 0.587, 0.114])
_DARKEST_HAZE, _MADE_HAZE = 48, 110  # as luma, 0-255
_BACKGROUND_SHARE = 0.15
_DARKEST_SUN = 128
_LOWEST_SUN = 0.2  # the sine of its height
_DARKEST_SECTOR, _DARKEST_MEDIAN = 48, 110
_LIFTED_BLACK, _LIFTED_MEDIAN = 96, 170

MOST_SECTORS = 10_000
MOST_PROP_MODELS = 2_000
MOST_PROPS = 50_000

_LAYOUT_WITHOUT_PROPERTIES = 7
_STEEPEST_ROAD_COSINE = 0.7

_RELEASES_BY_OFFSET_COUNT = {4: [PbdfRelease.OEM], 10: [PbdfRelease.RETAIL, PbdfRelease.ARCADE]}
_OEM_PIT_FLOOR = np.array([(8, 8, -2), (-8, 8, -2), (-8, -8, -2), (8, -8, -2)])
_OEM_PIT_HEIGHT = 6.0
_MOST_WHOLE_SECONDS = 1000


def read_atmosphere(world: pod.World, light: pod.LightFile, flaws: list[str]) -> Atmosphere:
    skies = read_pages(world.sky_texture_chapter)[:1] if world.sky_type else []
    backdrop = read_pages(world.bg_texture_chapter) if world.bg_on else []
    sun = world.sky_sun_color & COLOUR_MASK
    return Atmosphere(
        fog_distance=_fog_distance(world.fog_distance, flaws),
        colour=_haze(world.bg_color, backdrop or skies, flaws),
        backdrop=backdrop,
        backdrop_span=(_length(world.bg_texture_start), _length(world.bg_texture_end)),
        sky=skies[0] if skies else None,
        sky_height=_length(world.sky_z),
        sky_speed=world.sky_speed,
        sun_colour=sun if _channels(sun) @ _LUMA >= _DARKEST_SUN else 0,
        light_direction=_downwards(*light.direction),
    )


def settle_brightness(sectors: list[Sector], flaws: list[str]) -> None:
    """Stretches the vertices' brightness where, taken as 0-255, it would leave the track dark."""
    meshes = [sector.mesh for sector in sectors if len(sector.mesh.vertices)]
    if not meshes:
        return
    stored = np.concatenate([mesh.brightness for mesh in meshes])
    darkest = min(mesh.brightness.mean() for mesh in meshes)
    if darkest >= _DARKEST_SECTOR and np.median(stored) >= _DARKEST_MEDIAN:
        return
    top = np.percentile(stored, 99, method="lower")
    shares = np.minimum(np.arange(256) / top, 1) if top else np.ones(256)
    median = min(float(np.median(shares[stored])), 0.99)
    black = max(_LIFTED_BLACK, (_LIFTED_MEDIAN - 255 * median) / (1 - median))
    levels = np.rint(black + (255 - black) * shares).astype(np.uint8)
    for mesh in meshes:
        mesh.brightness = levels[mesh.brightness]
    flaws.append(f"vertex brightness runs from {stored.min()} to {stored.max()}: it is brightened")


def _length(value: float) -> float:
    """ubipod reads the word as 16.16. If that is under one unit, it was a plain integer."""
    return value * ONE if abs(value) < 1 else value


def _fog_distance(value: float, flaws: list[str]) -> float:
    distance = _length(value)
    if distance < Atmosphere.fog_distance:
        flaws.append(f"the fog distance, {distance:g}, is taken to be unused")
    elif distance != value:
        flaws.append(f"the fog distance, {distance:g}, is taken to be a plain integer")
    return max(distance, Atmosphere.fog_distance)


def _haze(word: int, pictures: list[Page], flaws: list[str]) -> int:
    """The game's files hold three bits, and ours 0xRRGGBB. Three bits are too harsh for a haze."""
    colour = word & COLOUR_MASK
    if colour > 0xFF and _channels(colour) @ _LUMA >= _DARKEST_HAZE:
        return colour
    flaws.append(f"the background colour is taken to be three bits ({word & 7:03b})")
    texels = np.array([page[::4, ::4] for page in pictures]).reshape(-1, 3)
    lit = texels[texels.any(axis=1)]
    haze = lit.mean(axis=0) if len(lit) else _channels(USUAL_HAZE)
    haze += (255 * (word >> np.arange(3) & 1) - haze) * _BACKGROUND_SHARE
    haze += max(_MADE_HAZE - haze @ _LUMA, 0)
    return int.from_bytes(haze.clip(0, 255).astype(np.uint8).tobytes())


def _downwards(x: float, y: float, z: float) -> tuple[float, float, float] | None:
    """Light that rises must be given as the way to the sun. Level light would light no road."""
    if abs(z) <= _LOWEST_SUN * np.linalg.norm([x, y, z]):
        return None
    return (x, y, z) if z < 0 else (-x, -y, -z)


def _channels(colour: int) -> Floats:
    return np.array(list(colour.to_bytes(3)), np.float64)


def read_scenery(stored: pod.Track, layout: int, flaws: list[str]) -> Scenery:
    within_limit(len(stored.route_file.sectors), MOST_SECTORS, "sectors")
    within_limit(len(stored.environment_file.descriptors), MOST_PROP_MODELS, "prop models")
    pages = read_pages(stored.route_file.texture_chapter)
    sectors = _sectors(stored, len(pages), flaws)
    if layout == _LAYOUT_WITHOUT_PROPERTIES:
        for sector in sectors:
            sector.mesh.properties = _properties_by_slope(sector.mesh)
    settle_brightness(sectors, flaws)
    models = read_animation_models(stored.animation_file, len(pages), flaws)
    return Scenery(
        sectors=sectors,
        pages=pages,
        prop_models=_prop_models(stored.environment_file, flaws),
        props=_props(stored.environment_file, flaws),
        texture_animations=read_texture_animations(stored, sectors, len(pages), flaws),
        atmosphere=read_atmosphere(stored.world, stored.light_file, flaws),
        sector_animations=read_sector_animations(stored, sectors, len(pages), flaws),
        animation_models=models,
        animations=read_placed_animations(stored.animation_file, models, flaws),
    )


def _sectors(stored: pod.Track, page_count: int, flaws: list[str]) -> list[Sector]:
    zones = stored.zone_file.sectors
    sectors = []
    for number, sector in enumerate(stored.route_file.sectors):
        mesh = read_mesh(sector.object, page_count, f"sector {number}", flaws)
        mesh.brightness = np.array(sector.vertex_brightness, np.uint8)
        sectors.append(Sector(mesh, number >= len(zones) or zones[number].collidable))
    return sectors


def _properties_by_slope(mesh: Mesh) -> Ints:
    is_road = mesh.normals[:, 2] > _STEEPEST_ROAD_COSINE
    is_ceiling = mesh.normals[:, 2] < -_STEEPEST_ROAD_COSINE
    kinds: Ints = np.select([is_road, is_ceiling], [ROAD, TWO_SIDED], WALL | TWO_SIDED)
    return kinds | VISIBLE


def _prop_models(environment: pod.EnvironmentFile, flaws: list[str]) -> list[PropModel]:
    models = []
    for number, model in enumerate(environment.descriptors):
        pages = read_pages(model.texture_chapter)
        mesh = read_mesh(model.file.object, len(pages), f"prop model {number}", flaws)
        models.append(PropModel(model.filename, mesh, pages))
    return models


def _props(environment: pod.EnvironmentFile, flaws: list[str]) -> list[Prop]:
    # A prop may be listed in each sector that it touches.
    placings = dict.fromkeys(
        (prop.descriptor_index, prop.position, prop.rotation)
        for listing in (environment.global_list, *environment.sector_lists)
        for prop in listing.decorations
    )
    within_limit(len(placings), MOST_PROPS, "props")
    props = [
        Prop(model, np.array(position), vectors(rotation))
        for model, position, rotation in placings
        if 0 <= model < len(environment.descriptors)
    ]
    if len(props) < len(placings):
        flaws.append("a prop names a model that is not there")
    return props


def read_track(path: Path, content: bytes | None = None) -> TrackFile:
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
    pits, repair_seconds = _oem_pits(stored.pit_file_oem) if is_oem else _pits(stored)
    directions, fields = (_oem_race_data if is_oem else _race_data)(stored)
    macros = stored.event_macro_file
    own = re.fullmatch(r"podrace ([0-9]{1,2}) (.{0,40})\.rte", stored.route_filename)
    return TrackFile(
        layout=layout.version,
        release=layout.release.name.lower(),
        scenery=scenery,
        event_types=event_types,
        directions=[_direction(direction) for direction in directions],
        drivers=[[_driver(each) for each in field.competitors] for field in fields],
        macro_events=_events(macros.event_list),
        macros=macros.macro_event_indices,
        macro_tables=MacroTables(
            reset=macros.reset_macro_indices,
            enable=macros.enable_macro_indices,
            disable=macros.disable_macro_indices,
            replace=macros.replace_macro_indices,
            swap=macros.swap_macros_indices,
        ),
        pits=pits,
        repair_seconds=repair_seconds,
        flaws=list(dict.fromkeys(flaws)),
        name=own[2] if own else "",
        laps=int(own[1]) if own else 0,
    )


def _driver(stored: pod.Competitor) -> Driver:
    listed = tuple(Manoeuvre(int(a.type), int(a.context), a.percentage) for a in stored.attacks)
    return Driver(stored.name, stored.level, stored.behavior, stored.car_index, listed)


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


def _event_types(stored: list[pod.EventType]) -> list[EventType]:
    count = sum(len(kind.param_buffer) // max(kind.param_size, 1) for kind in stored)
    within_limit(count, MOST_RECORDS, "event parameters")
    types = []
    for kind in stored:
        size, block = max(kind.param_size, 1), bytes(kind.param_buffer)
        parameters = (block[at : at + size] for at in range(0, len(block), size))
        types.append(EventType(kind.name, tuple(parameters)))
    return types


def _events(stored: pod.EventList) -> list[StoredEvent]:
    return [StoredEvent(event.type, event.param, event.link) for event in stored.events]


def _pits(stored: pod.Track) -> tuple[list[Pit], float]:
    zones = stored.repair_zone_file
    return [Pit(vectors(z.positions), z.height) for z in zones.repair_zones], zones.repair_seconds


def _oem_pits(stored: pod.PitFile) -> tuple[list[Pit], float]:
    """Each is one point, so we give it a box. The time is whole seconds, or else 16.16."""
    seconds = stored.repair_seconds / (ONE if stored.repair_seconds > _MOST_WHOLE_SECONDS else 1)
    return [Pit(point + _OEM_PIT_FLOOR, _OEM_PIT_HEIGHT) for point in vectors(stored.pits)], seconds


def _direction(stored: pod.TrackDirection) -> StoredDirection:
    slots = [(slot.position, slot.axis_x, slot.axis_y) for slot in stored.gate_file.gates]
    return StoredDirection(
        events=_events(stored.beacon_file.event_list),
        gates=[_gate(beacon) for beacon in stored.beacon_file.beacons],
        timing_gates=[checkpoint.beacon_index for checkpoint in stored.beacon_file.checkpoints],
        grid=vectors(slots).reshape(-1, 3, 3),
        paths=[_paths(level.map_file, level.path_file) for level in _difficulties(stored)],
        phase_events=_events(stored.phase_file.event_list),
        phases={phase.name: phase.event_index for phase in stored.phase_file.phases},
    )


def _gate(beacon: pod.Beacon) -> StoredGate:
    chains = beacon.positive_event_index, beacon.negative_event_index
    return StoredGate(vectors(beacon.points), np.array(beacon.normal), *chains)


def _paths(lanes: pod.MapFile, graph: pod.PathFile) -> StoredPaths | None:
    if not lanes.sections and not graph.arcs:
        return None
    return StoredPaths(
        positions=vectors(lanes.positions),
        sections=[
            [StoredLane(t.level, t.position_start, t.position_count, t.constraint) for t in trails]
            for trails in (section.trails for section in lanes.sections)
        ],
        lap_length=graph.track_length,
        nodes=[
            StoredNode(np.array(node.position), node.distance, node.out_arcs, node.in_arcs)
            for node in graph.nodes
        ],
        links=[_link(arc) for arc in graph.arcs],
        constraints=[
            StoredConstraint(row.beacon_index, row.guide_index, row.constraint)
            for row in lanes.constraints
        ],
    )


def _link(arc: pod.PathArc) -> StoredLink:
    values = np.array(arc.distances, np.float64)
    return StoredLink(arc.parent_node, arc.child_node, arc.trails, arc.distance_trail, values)
