"""Buildings, rocks and machines, where the description puts them or scattered over the land."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from podrace.files.scenery import NO_PAGE, WALL, AnimationModel, MovingMesh, PlacedAnimation
from podrace.support.records import Floats, Ints
from podrace.track.geometry import UP
from podrace.workshop.description import Impossible, Obstacle
from podrace.workshop.dressing.faces import (
    CUT_OUT,
    FOOTING,
    SHEET,
    Faces,
    box,
    joined,
    lathe,
    patch,
    welded,
    with_area,
    yawed,
)
from podrace.workshop.dressing.landscape import SHORE, Land, Terrain
from podrace.workshop.layout.hazards import OBSTACLE_RADIUS
from podrace.workshop.layout.stations import Disc, Layout
from podrace.workshop.paint.brushes import Random
from podrace.workshop.paint.materials import Material
from podrace.workshop.paint.themes import Theme, towards_sun

FRAME_RATE = 6  # poses are blended, so few are needed
SQUARE = np.eye(3)

SCATTER_SPACING = 60.0  # of road, for each scattered landmark
MOST_SCATTERED = 300
ROADSIDE = 5.0  # kept free for signs, lamps and pipes


class Site(NamedTuple):
    kind: str
    position: Floats
    turn: float
    size: float


class Motion(NamedTuple):
    faces: Faces
    rotations: ArrayLike  # for each frame, or one for all
    positions: ArrayLike


class LandmarkKind(NamedTuple):
    """A machine also has parts that run in a loop."""

    make: Callable[[Random], list[Faces]]
    radius: float  # of the ground that it takes up
    motions: Callable[[Floats], Iterator[Motion]] | None = None  # from each frame's share of it
    seconds: int = 0


def pitched(angles: ArrayLike) -> Floats:
    """Rotations about Y, which tip +Z towards +X."""
    return yawed(angles)[..., [1, 2, 0], :][..., [1, 2, 0]]


def lattice(storeys: int, bottom: float, top: float) -> list[Faces]:
    """A tower of girders, 10 to a storey, on a plinth 2 high."""
    widths = np.linspace(bottom, top, storeys + 1)
    parts = [box((bottom + 2, bottom + 2), FOOTING, 2, Material.CONCRETE, Material.METAL)]
    for storey, width in enumerate(widths[:-1]):
        floor, taper = 2 + 10 * storey, widths[storey + 1] / width
        frame = box((width, width), floor, floor + 10, Material.TRUSS, taper=taper)
        frame.uvs[:], frame.properties[:] = patch(right=0.5), CUT_OUT
        parts.append(frame)
    return parts


def ship() -> list[Faces]:
    booster = lathe([(2.4, 0), (2.4, 18), (0, 24)], 4, Material.HAZARD)
    return [
        lathe([(0, 2), (5.5, 0), (4, 4)], 8, Material.METAL),
        lathe([(4, 4), (5.5, 10), (5.5, 34), (3.6, 44), (0, 52)], 8, Material.TANK),
        *(booster.placed([0, y, 0]) for y in (-7, 7)),
    ]


def launch_pad(random: Random | None = None) -> list[Faces]:
    mast = joined(lattice(4, 6, 5)).placed([12, 0, 0])
    return [box((28, 26), FOOTING, 3, Material.CONCRETE, Material.METAL), mast]


def _crane(loop: Floats) -> Iterator[Motion]:
    jib = box((46, 3), 0, 3.5, Material.TRUSS).placed([13, 0, 0])
    jib.properties[:] = CUT_OUT
    cable = box((0.4, 0.4), -14, 0, Material.METAL).placed([32, 0, 0])
    load = box((9, 4), -18, -14, Material.SCREEN, Material.METAL).placed([32, 0, 0])
    cab = box((8, 5), -2, 4.5, Material.HAZARD, Material.METAL).placed([-5, 0, 0])
    yield Motion(joined([jib, cable, load, cab]), yawed(1.3 * np.sin(2 * np.pi * loop)), 43 * UP)


def _dish(loop: Floats) -> Iterator[Motion]:
    bowl = lathe([(0, 0), (7, 1.5), (13, 5.5)], 10, Material.CONCRETE)
    bowl.properties[:] = SHEET
    horn = box((1, 1), 0, 11, Material.HAZARD, taper=0.4)
    yield Motion(joined([bowl, horn]), pitched(0.9) @ yawed(2 * np.pi * loop), 22 * UP)


def _pump(loop: Floats) -> Iterator[Motion]:
    head = box((3, 2.6), -5, 3, Material.HAZARD, Material.METAL, 0.6).placed([11, 0, 0])
    beam = joined([box((22, 1.8), -1, 1, Material.METAL, Material.METAL), head])
    yield Motion(beam, pitched(0.35 * np.sin(2 * np.pi * loop)), 13 * UP)


def _wheel(loop: Floats) -> Iterator[Motion]:
    spoke = box((1.2, 1.2), 0, 15, Material.METAL)
    arm = joined([spoke, box((5, 4), 14, 18, Material.HAZARD, Material.METAL, 0.7)])
    rim = lathe([(13, -1), (13, 1)], 12, Material.PIPE)
    rim.points, rim.properties[:] = rim.points[..., [0, 2, 1]], SHEET
    arms = [arm.turned(pitched(turn)) for turn in np.arange(8) * np.pi / 4]
    yield Motion(joined([rim, *arms]), pitched(2 * np.pi * loop), [0, -5, 21])


def _geyser(loop: Floats) -> Iterator[Motion]:
    """With no air to stop them, what it throws falls back as an umbrella."""
    jet = lathe([(1.2, 0), (2.6, 22), (7, 40), (15, 47), (24, 40)], 8, Material.PLUME, 1)
    jet.properties[:] = CUT_OUT
    surge = (0.85 + 0.2 * np.sin(4 * np.pi * loop))[:, None, None]
    yield Motion(jet, surge * yawed(2 * np.pi * loop), 4 * UP)
    bomb = lathe([(0, -1.6), (1.5, 0), (0, 1.6)], 4, Material.LAMP, 1)
    for number in range(6):
        flown = (loop + number / 6) % 1
        size = np.minimum(8 * np.minimum(flown, 1 - flown - 1 / len(loop)), 1).clip(0)
        arc = np.c_[34 * flown, 0 * flown, 220 * flown * (1 - flown)] @ yawed(2.4 * number)
        yield Motion(bomb, size[:, None, None] * SQUARE, arc)


def _shuttle(loop: Floats) -> Iterator[Motion]:
    """It waits, lifts off and climbs out of sight. Then the next one stands there."""
    flown = np.clip((loop - 0.2) / 0.8, 0, 1)
    path = np.c_[-500 * flown**4, 0 * flown, 3 + 1500 * flown**2.6]
    yield Motion(joined(ship()), pitched(-0.5 * flown**2), path)
    flame = lathe([(0, -46), (6.5, -9), (4, 1)], 6, Material.LAMP, 1)
    lit = np.minimum(12 * flown, 1) * (0.9 + 0.1 * (-1) ** np.arange(len(loop)))
    yield Motion(flame, lit[:, None, None] * pitched(-0.5 * flown**2), path)


def motions_of(kind: str) -> list[Motion]:
    _, _, motions, seconds = KINDS[kind]
    return list(motions(np.linspace(0, 1, FRAME_RATE * seconds, endpoint=False))) if motions else []


def animation_model(kind: str, theme: Theme, materials: Ints) -> AnimationModel:
    """`materials` are those of the track's pages, in order."""
    frames, parts = FRAME_RATE * KINDS[kind].seconds, []
    for faces, rotations, positions in motions_of(kind):
        faces = with_area(faces)
        sunlit = 0.78 + 0.22 * faces.facing @ towards_sun(theme)
        faces.light = np.where(np.isnan(faces.light), sunlit, faces.light)
        faces.pages = np.searchsorted(materials, faces.pages)
        poses = np.full((frames, 3, 3), rotations, float), np.full((frames, 3), positions, float)
        parts.append(MovingMesh(welded(faces), 0, *poses))
    return AnimationModel(kind, parts)


def placed_animation(site: Site, model: int) -> PlacedAnimation:
    return PlacedAnimation(model, site.position, site.size * yawed(site.turn), speed=FRAME_RATE)


def _beacon(height: float) -> Faces:
    return box((1.4, 1.4), height, height + 2, Material.LAMP, taper=0.3, light=1)


def _tower(random: Random) -> list[Faces]:
    waist, top = random.uniform(30, 46), random.uniform(62, 90)
    return [
        box((22, 22), FOOTING, 5, Material.CONCRETE, Material.CONCRETE),
        box((19, 19), 5, waist, Material.WINDOWS, Material.METAL, light=0.95),
        box((14, 14), waist, top, Material.WINDOWS, Material.METAL, 0.85, light=1),
        box((1.2, 1.2), top, top + 14, Material.METAL, taper=0.3),
        _beacon(top + 14),
    ]


def _tank(random: Random) -> list[Faces]:
    height = random.uniform(12, 20)
    return [
        lathe([(11, FOOTING / 2), (11, height)], 10, Material.TANK),
        lathe([(11, height), (0, height + 3.5)], 10, Material.METAL),
    ]


def _chimney(random: Random) -> list[Faces]:
    height = random.uniform(46, 70)
    crown = [(2.6, height), (3.4, height + 1), (3.4, height + 4), (0, height + 4)]
    return [
        box((12, 12), FOOTING, 8, Material.METAL, Material.CONCRETE, 0.85),
        lathe([(4.2, 8), (2.6, height)], 6, Material.TANK),
        lathe(crown, 6, Material.HAZARD),
    ]


def _hall(random: Random) -> list[Faces]:
    height = random.uniform(13, 20)
    walls = box((44, 24), 3, height, Material.WINDOWS, light=0.9)
    walls.uvs[:] = patch(bottom=0.375)
    stack = lathe([(2, height), (1.6, height + 18)], 6, Material.TANK)
    return [
        box((45, 25), FOOTING, 3, Material.CONCRETE, Material.CONCRETE),
        walls,
        box((44, 24), height, height + 5, Material.METAL, Material.METAL, 0.6),
        *(stack.placed([x, 0, 0]) for x in (-8, 8)),
    ]


def _dome(random: Random) -> list[Faces]:
    turns = np.linspace(0, np.pi / 2, 4)
    drum = lathe([(17, FOOTING), (17, 4)], 10, Material.WINDOWS, light=1)
    drum.uvs[..., 1] *= 0.25
    cap = np.c_[17 * np.cos(turns), 4 + random.uniform(11, 15) * np.sin(turns)]
    return [drum, lathe(cap, 10, Material.CONCRETE), _beacon(cap[-1, 1])]


def _spire(random: Random) -> list[Faces]:
    radii = np.array([13, 7, 5, 6, 0]) * np.append(1, random.uniform(0.75, 1.15, 4))
    heights = np.array([-0.25, 0.25, 0.65, 0.9, 1]) * random.uniform(24, 48)
    rock = lathe(np.c_[radii, heights], 6, Material.CLIFF)
    x, y, z = rock.points.T
    phase = random.uniform(0, 6)
    rock.points += 1.3 * np.sin(np.stack([y + z, x - z, x + y]).round(6).T * 0.4 + phase)
    rock.uvs *= 0.6
    return [rock]


def _crystals(random: Random) -> list[Faces]:
    shards = []
    for count in range(4):
        height = random.uniform(16, 24) / (1 + 0.35 * count)
        shard = lathe([(1.3, -3), (height / 8, 0.75 * height), (0, height)], 4, Material.CRYSTAL)
        shard.points[..., 0] += shard.points[..., 2] * (0.5 if count else 0.1) + 1.5 * bool(count)
        shard.light[:] = np.resize([1, 0.85, 0.7, 0.9], len(shard))[:, None]
        shards.append(shard.placed([0, 0, 0], 2.1 * count + random.uniform(0, 1)))
    return shards


def _derrick(random: Random) -> list[Faces]:
    storeys = int(random.integers(3, 5))
    top = 2 + 10 * storeys
    cabin = box((6, 6), top, top + 3, Material.HAZARD, Material.METAL)
    return [*lattice(storeys, 11, 3.5), cabin, _beacon(top + 3)]


def _ruin(random: Random) -> list[Faces]:
    """A tower that has lost its top, and leans."""
    height = random.uniform(34, 60)
    shell = box((20, 20), FOOTING, height, Material.WINDOWS)
    frame = box((16, 16), height - 16, height + 8, Material.TRUSS)
    shell.properties[:], frame.properties[:] = SHEET, CUT_OUT
    broken = random.uniform(0, 16, 4)
    shell.points[:, 3, 2] -= broken
    shell.points[:, 2, 2] -= np.roll(broken, -1)
    for part in (shell, frame):
        part.points[..., 0] += 0.1 * part.points[..., 2]
    return [shell, frame, lathe([(17, FOOTING / 2), (9, 5)], 6, Material.CLIFF)]


def _hulk(random: Random) -> list[Faces]:
    """A ship that came down nose first."""
    tilt = pitched(random.uniform(1.8, 2.1))
    return [joined(ship()).placed(-24 * UP).turned(tilt).placed(6 * UP)]


def _rocket(random: Random) -> list[Faces]:
    return [*launch_pad(), *(part.placed(3 * UP) for part in ship())]


def _fungus(random: Random) -> list[Faces]:
    parts = []
    for size, away in ((1, 0), (0.55, 7), (0.35, 8)):
        height = random.uniform(20, 30)
        stalk = lathe([(4, FOOTING), (1.5, 0.5 * height), (2.5, height)], 4, Material.CLIFF)
        profile = [(2.5, height), (11, height - 1.5), (7, height + 4), (0, height + 5)]
        cap = lathe(profile, 6, Material.SPORES, 1)
        stalk, cap = (part.placed([away, 0, 0], 0, size) for part in (stalk, cap))
        parts.append(joined([stalk, cap]).placed([0, 0, 0], random.uniform(0, 7)))
    return parts


def _vent(random: Random) -> list[Faces]:
    return [lathe([(15, FOOTING / 2), (6, 3), (2.5, 7)], 8, Material.CLIFF)]


KINDS = {
    "tower": LandmarkKind(_tower, 16),
    "tank": LandmarkKind(_tank, 11),
    "chimney": LandmarkKind(_chimney, 9),
    "hall": LandmarkKind(_hall, 26),
    "dome": LandmarkKind(_dome, 17),
    "spire": LandmarkKind(_spire, 14),
    "crystals": LandmarkKind(_crystals, 10),
    "derrick": LandmarkKind(_derrick, 10),
    "ruin": LandmarkKind(_ruin, 17),
    "hulk": LandmarkKind(_hulk, 28),
    "fungus": LandmarkKind(_fungus, 11),
    "rocket": LandmarkKind(_rocket, 20),
    "crane": LandmarkKind(lambda _: lattice(4, 6, 4), 8, _crane, 16),
    "dish": LandmarkKind(lambda _: lattice(2, 10, 3), 12, _dish, 10),
    "pump": LandmarkKind(lambda _: lattice(1, 6, 2), 13, _pump, 4),
    "wheel": LandmarkKind(lambda _: lattice(2, 8, 5), 18, _wheel, 9),
    "geyser": LandmarkKind(_vent, 15, _geyser, 6),
    "shuttle": LandmarkKind(launch_pad, 20, _shuttle, 24),
}
MACHINES = [name for name, kind in KINDS.items() if kind.motions]


def _footprint(terrain: Terrain, spot: Floats, radius: float) -> Floats:
    return terrain.height_at(spot + 0.7 * radius * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]))


def landmark_faults(layout: Layout) -> Iterator[Impossible]:
    land = Land(layout)
    for what, landmark in layout.numbered("landmark"):
        if land.clearance(np.array(landmark.at)) < KINDS[landmark.kind].radius * landmark.size:
            x, y = landmark.at
            cause = f"{what}, the {landmark.kind} at ({x:g}, {y:g}), is on the road"
            yield Impossible(cause, landmark.at)


def landmarks(layout: Layout, terrain: Terrain) -> Iterator[tuple[Faces, Site]]:
    main, description = layout.main, layout.description
    random = np.random.default_rng(description.seed)
    taken = [(*lake.centre, SHORE * lake.radius) for lake in terrain.lakes]

    def raised(kind: str, spot: Floats, turn: float, size: float) -> tuple[Faces, Site]:
        radius = KINDS[kind].radius * size
        taken.append((*spot, radius))
        ground = max(_footprint(terrain, spot, radius).min(), terrain.heights(spot[None])[0] - 20)
        site = Site(kind, np.append(spot, ground), turn, size)
        return joined(KINDS[kind].make(random)).placed(*site[1:]), site

    for landmark in description.landmark:
        yield raised(landmark.kind, np.array(landmark.at), np.radians(landmark.turn), landmark.size)

    count = min(int(description.scatter * main.length / SCATTER_SPACING), MOST_SCATTERED)
    for station in np.linspace(0, main.last, count, endpoint=False).astype(int):
        kind, size = str(random.choice(terrain.theme.scattered)), random.uniform(0.8, 1.35)
        radius = KINDS[kind].radius * size
        reach = main.half[station] + ROADSIDE + radius + 4 + random.exponential(36)
        spot = main.plan[station] + random.choice([-1, 1]) * reach * main.left[station]
        others = np.reshape(taken, (-1, 3))
        crowded = (np.linalg.norm(others[:, :2] - spot, axis=1) < others[:, 2] + radius).any()
        level = np.ptp(_footprint(terrain, spot, radius)) < -FOOTING
        if level and not crowded and terrain.clearance(spot) > radius + ROADSIDE:
            yield raised(kind, spot, main.bearing(station), size)


def obstacle_faces(obstacle: Obstacle, disc: Disc, turn: float) -> Faces:
    """Cars meet a plain, unseen hull. It comes to a point, so that none can land on it."""
    match obstacle.kind:
        case "pillar":
            foot = lathe([(2.5, -1), (2.5, 1.6), (1.8, 2)], 8, Material.HAZARD, 1)
            parts = [foot, lathe([(1.8, 2), (1.6, 8), (0, 8.6)], 8, Material.CONCRETE)]
        case "crates":
            lower = box((3.5, 3.5), -1, 2, Material.HAZARD, Material.METAL, light=1)
            upper = box((2.4, 2.4), 2, 4, Material.TANK, Material.METAL)
            parts = [lower, upper.placed(0 * UP, 0.5)]
        case "wreck":
            shell = box((4.4, 2.4), -1, 1.3, Material.SCREEN, Material.METAL, 0.9)
            cab = box((2, 2.2), 1.3, 2.5, Material.WINDOWS, Material.HAZARD, 0.7)
            beacon = _beacon(2.5).placed(1.5 * UP, 0, 0.4)
            parts = [part.placed(0 * UP, 1.1) for part in (shell, cab, beacon)]
        case "boulder":
            parts = [lathe([(2.2, -1), (2.6, 1.2), (1.7, 3), (0, 3.8)], 6, Material.CLIFF)]
        case "growth":
            profile = [(2.5, -1), (2.5, 0.8), (1.1, 2.6), (2.4, 4.6), (0, 6)]
            parts = [lathe(profile, 6, Material.SPORES, 1)]
    seen = joined(parts)
    top = seen.points[..., 2].max() / 2
    hull = lathe([(OBSTACLE_RADIUS, -1), (OBSTACLE_RADIUS, top), (0, top + 5)], 8, NO_PAGE, 1)
    hull.properties[:] = WALL
    return joined([seen, hull]).placed(disc.centre, turn, obstacle.size)
