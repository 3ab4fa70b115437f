"""Reads what a track looks like: its sectors, props and sky, and all that moves in them.

The units of its sky, haze and light are not published, so each is read so that the track can be
seen. Decoration that points at nothing is left out. Whatever had to be assumed is noted.
"""

import numpy as np
from ubipod import track as pod
from ubipod.object import Object

from podrace.files import scenery as ours
from podrace.files.bounded import DamageError, within_limit
from podrace.files.read_mesh import COLOUR_MASK, read_mesh, read_pages, reveal, texture_uvs, vectors
from podrace.files.scenery import NO_CORNER, NO_MODEL, ROAD, TWO_SIDED, USUAL_HAZE, VISIBLE, WALL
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

MOST_MESHES = 4096  # in all of a track's animations, and again in its animated sectors

_WRONG_WAY_SIGN = "wrongway.ani"  # the race display has a sign of its own
_LAST_FRAME = 1 << 16
_LARGEST_SCALE = 16.0
_SECTOR_MARGIN = 50.0

_ByShape = dict[int, Ints]  # a sector's faces, by their count of corners
_StoredLoop = pod.TextureAniDescriptor | pod.SectorAniDescriptor


def read_scenery(stored: pod.Track, layout: int, flaws: list[str]) -> ours.Scenery:
    within_limit(len(stored.route_file.sectors), MOST_SECTORS, "sectors")
    within_limit(len(stored.environment_file.descriptors), MOST_PROP_MODELS, "prop models")
    pages = read_pages(stored.route_file.texture_chapter)
    sectors = _sectors(stored, len(pages), flaws)
    if layout == _LAYOUT_WITHOUT_PROPERTIES:
        for sector in sectors:
            sector.mesh.properties = _properties_by_slope(sector.mesh)
    settle_brightness(sectors, flaws)
    scenery = ours.Scenery(sectors, pages)
    scenery.animation_models = _animation_models(stored, len(pages), flaws)
    scenery.prop_models = _prop_models(stored.environment_file, flaws)
    scenery.props = _props(stored.environment_file, flaws)
    scenery.texture_animations = _texture_loops(stored, scenery, flaws)
    scenery.atmosphere = read_atmosphere(stored.world, stored.light_file, flaws)
    scenery.sector_animations = _sector_loops(stored, scenery, flaws)
    scenery.animations = _placings(stored.animation_file, flaws)
    return scenery


def _sectors(stored: pod.Track, page_count: int, flaws: list[str]) -> list[ours.Sector]:
    zones = stored.zone_file.sectors
    sectors = []
    for number, sector in enumerate(stored.route_file.sectors):
        mesh = read_mesh(sector.object, page_count, f"sector {number}", flaws)
        mesh.brightness = np.array(sector.vertex_brightness, np.uint8)
        sectors.append(ours.Sector(mesh, number >= len(zones) or zones[number].collidable))
    return sectors


def _properties_by_slope(mesh: ours.Mesh) -> Ints:
    is_road = mesh.normals[:, 2] > _STEEPEST_ROAD_COSINE
    is_ceiling = mesh.normals[:, 2] < -_STEEPEST_ROAD_COSINE
    kinds: Ints = np.select([is_road, is_ceiling], [ROAD, TWO_SIDED], WALL | TWO_SIDED)
    return kinds | VISIBLE


def _prop_models(environment: pod.EnvironmentFile, flaws: list[str]) -> list[ours.PropModel]:
    models = []
    for number, model in enumerate(environment.descriptors):
        pages = read_pages(model.texture_chapter)
        mesh = read_mesh(model.file.object, len(pages), f"prop model {number}", flaws)
        models.append(ours.PropModel(model.filename, mesh, pages))
    return models


def _props(environment: pod.EnvironmentFile, flaws: list[str]) -> list[ours.Prop]:
    # A prop may be listed in each sector that it touches.
    placings = dict.fromkeys(
        (prop.descriptor_index, prop.position, prop.rotation)
        for listing in (environment.global_list, *environment.sector_lists)
        for prop in listing.decorations
    )
    within_limit(len(placings), MOST_PROPS, "props")
    props = [
        ours.Prop(model, np.array(position), vectors(rotation))
        for model, position, rotation in placings
        if 0 <= model < len(environment.descriptors)
    ]
    if len(props) < len(placings):
        flaws.append("a prop names a model that is not there")
    return props


def read_atmosphere(world: pod.World, light: pod.LightFile, flaws: list[str]) -> ours.Atmosphere:
    skies = read_pages(world.sky_texture_chapter)[:1] if world.sky_type else []
    backdrop = read_pages(world.bg_texture_chapter) if world.bg_on else []
    sun = world.sky_sun_color & COLOUR_MASK
    return ours.Atmosphere(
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


def settle_brightness(sectors: list[ours.Sector], flaws: list[str]) -> None:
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
    if distance < ours.Atmosphere.fog_distance:
        flaws.append(f"the fog distance, {distance:g}, is taken to be unused")
    elif distance != value:
        flaws.append(f"the fog distance, {distance:g}, is taken to be a plain integer")
    return max(distance, ours.Atmosphere.fog_distance)


def _haze(word: int, pictures: list[ours.Page], flaws: list[str]) -> int:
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


def _animation_models(
    stored: pod.Track, page_count: int, flaws: list[str]
) -> list[ours.AnimationModel]:
    """One that is left out has no parts."""
    models, meshes = [], 0
    for number, descriptor in enumerate(stored.animation_file.descriptors):
        model = ours.AnimationModel(descriptor.filename, [])
        models.append(model)
        if descriptor.filename.lower() == _WRONG_WAY_SIGN:
            continue
        if descriptor.file.anim2ds:
            flaws.append(f"animation {number} has sprites, which are not drawn")
        runs = [run for run in descriptor.file.anim3ds if run.frame_object_keys]
        try:
            wanted = meshes + sum(len(run.objects) for run in runs)
            meshes = within_limit(wanted, MOST_MESHES, "moving meshes in all")
            model.parts = [part for run in runs for part in _moving_meshes(run, page_count)]
            reveal([part.mesh for part in model.parts])
        except DamageError as damage:
            flaws.append(f"animation {number} is left out: {damage}")
    return models


def _placings(stored: pod.AnimationFile, flaws: list[str]) -> list[ours.PlacedAnimation]:
    placed = []
    for listing in (stored.global_list, *stored.sector_lists):
        for use in listing.animations:
            model, rotation = use.descriptor_index, vectors(use.rotation)
            if model != NO_MODEL and not 0 <= model < len(stored.descriptors):
                flaws.append("a placed animation names a model that is not there")
                model = NO_MODEL
            elif not (_is_a_turn(rotation) and abs(np.linalg.det(rotation)) > _LARGEST_SCALE**-3):
                flaws.append("a placed animation is left out: its rotation makes no sense")
                model = NO_MODEL
            position, paused = np.array(use.position), bool(use.paused)
            placed.append(ours.PlacedAnimation(model, position, rotation, paused, use.speed))
    return placed


def _sector_loops(
    stored: pod.Track, scenery: ours.Scenery, flaws: list[str]
) -> list[ours.SectorAnimation]:
    files = [file for file in stored.ani_files if isinstance(file, pod.SectorAniFile)]
    animations: dict[int, ours.SectorAnimation] = {}
    meshes, sectors, page_count = 0, scenery.sectors, len(scenery.pages)
    for loop in (loop for file in files for loop in file.descriptors):
        number, steps = loop.sector_index, _steps(loop)
        try:
            if not (steps and 0 <= number < len(sectors)):
                raise DamageError("it names a sector or key that is not there, or takes no time")
            if number in animations:
                raise DamageError("that sector already has one")
            meshes = within_limit(meshes + len(loop.keys), MOST_MESHES, "keys in all")
            keys = [_sector_key(key, sectors[number].mesh, page_count) for key in loop.keys]
            reveal(keys)
            animations[number] = ours.SectorAnimation(number, keys, *steps, loop.duration)
        except DamageError as damage:
            flaws.append(f"an animation of sector {number} is left out: {damage}")
    return list(animations.values())


def _texture_loops(
    stored: pod.Track, scenery: ours.Scenery, flaws: list[str]
) -> list[ours.TextureAnimation]:
    faces_by_shape = [_faces_by_shape(sector.mesh) for sector in scenery.sectors]
    animations, page_count = [], len(scenery.pages)
    for file in stored.ani_files:
        if not isinstance(file, pod.TextureAniFile):
            continue
        loops = {number: _loop(loop, page_count) for number, loop in enumerate(file.descriptors)}
        faces: dict[int, list[tuple[int, int]]] = {}
        for use in file.anis:
            found = _animated_faces(use, faces_by_shape)
            if found is None or loops.get(use.descriptor_index) is None:
                flaws.append("a texture animation names a key, page or face that is not there")
            else:
                faces.setdefault(use.descriptor_index, []).extend(found)
        for number, loop in loops.items():
            if loop is not None and number in faces:
                loop.faces = np.array(faces[number], np.int64).reshape(-1, 2)
                animations.append(loop)
    return animations


def _loop(stored: pod.TextureAniDescriptor, page_count: int) -> ours.TextureAnimation | None:
    steps = _steps(stored)
    if not (steps and all(0 <= key.texture_index < page_count for key in stored.keys)):
        return None
    pages = np.array([key.texture_index for key in stored.keys], np.int64)
    uvs = texture_uvs([key.uvs for key in stored.keys])
    return ours.TextureAnimation(pages, uvs, *steps, stored.duration, np.zeros((0, 2), np.int64))


def _faces_by_shape(mesh: ours.Mesh) -> _ByShape:
    is_triangle = mesh.corners[:, 3] == NO_CORNER
    return {3: np.flatnonzero(is_triangle), 4: np.flatnonzero(~is_triangle)}


def _animated_faces(use: pod.TextureAni, sectors: list[_ByShape]) -> list[tuple[int, int]] | None:
    """A face is counted among its sector's faces of the same shape or, failing that, among all."""
    named = [
        (part.sector_index, face.index_count, face.poly_index)
        for part in use.sectors
        for face in part.polys
    ]
    if not all(0 <= s < len(sectors) and shape in (3, 4) and n >= 0 for s, shape, n in named):
        return None
    if all(n < len(sectors[s][shape]) for s, shape, n in named):
        return [(s, int(sectors[s][shape][n])) for s, shape, n in named]
    if all(n < len(sectors[s][3]) + len(sectors[s][4]) for s, _, n in named):
        return [(s, n) for s, _, n in named]
    return None


def _steps(stored: _StoredLoop) -> tuple[Floats, Ints] | None:
    """A loop's times in order, and the key that each shows."""
    steps = sorted(stored.sync_curve, key=lambda step: step.time)
    keys = [step.key_index for step in steps]
    if not (keys and stored.duration > 0 and 0 <= min(keys) <= max(keys) < len(stored.keys)):
        return None
    return np.array([step.time for step in steps]), np.array(keys, np.int64)


def _moving_meshes(run: pod.Anim3D, page_count: int) -> list[ours.MovingMesh]:
    if not 0 <= run.start_frame < _LAST_FRAME:
        raise DamageError(f"it starts at frame {run.start_frame:,}")
    parts = []
    for stored, keys in zip(run.objects, zip(*run.frame_object_keys, strict=True), strict=True):
        given = [key for key in keys if key.has_transform]
        rotations = vectors([key.rotation for key in given] or np.eye(3)).reshape(-1, 3, 3)
        positions = vectors([key.position for key in given] or np.zeros(3))
        if not _is_a_turn(rotations):
            raise DamageError("a rotation in it makes no sense")
        # A frame without a key keeps the pose before it.
        latest = np.maximum(np.cumsum([key.has_transform for key in keys]) - 1, 0)
        mesh = _whole_mesh(stored, page_count)
        parts.append(ours.MovingMesh(mesh, run.start_frame, rotations[latest], positions[latest]))
    return parts


def _sector_key(stored: Object, sector: ours.Mesh, page_count: int) -> ours.Mesh:
    """Keys store no light, so they take the sector's."""
    key = _whole_mesh(stored, page_count)
    if len(key.vertices) and len(sector.vertices):
        low, high = sector.vertices.min(axis=0), sector.vertices.max(axis=0)
        reach = (high - low).max() + _SECTOR_MARGIN
        if (key.vertices < low - reach).any() or (key.vertices > high + reach).any():
            raise DamageError("a key lies far from the sector")
        alike = len(key.vertices) == len(sector.vertices)
        key.brightness[:] = sector.brightness if alike else sector.brightness.mean()
    return key


def _whole_mesh(stored: Object, page_count: int) -> ours.Mesh:
    flaws: list[str] = []
    mesh = read_mesh(stored, page_count, "a mesh", flaws)
    if flaws:
        raise DamageError("a face in it names a vertex or page that is not there")
    return mesh


def _is_a_turn(matrices: Floats) -> bool:
    """It may also scale, within reason."""
    return bool(np.abs(matrices).max() <= _LARGEST_SCALE)
