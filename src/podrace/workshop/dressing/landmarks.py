"""Buildings and rocks that stand on the land, where the description puts them or scattered."""

from collections.abc import Callable, Iterator

import numpy as np

from podrace.files.scenery import NO_PAGE, WALL
from podrace.support.records import Floats
from podrace.track.geometry import UP
from podrace.workshop.description import Description, Impossible, Obstacle
from podrace.workshop.dressing.faces import (
    CUT_OUT,
    FOOTING,
    SHEET,
    Faces,
    box,
    joined,
    lathe,
    patch,
)
from podrace.workshop.dressing.landscape import SHORE, Land, Terrain
from podrace.workshop.dressing.machines import MACHINES, Site, lattice, launch_pad, pitched, ship
from podrace.workshop.layout.hazards import OBSTACLE_RADIUS
from podrace.workshop.layout.road import Disc, Layout, Road
from podrace.workshop.paint.brushes import Random
from podrace.workshop.paint.materials import Material
from podrace.workshop.paint.themes import Theme

SCATTER_SPACING = 60.0  # of road, for each scattered landmark
MOST_SCATTERED = 300
ROADSIDE = 5.0  # kept free for signs, lamps and pipes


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
    return [
        box((12, 12), FOOTING, 8, Material.METAL, Material.CONCRETE, 0.85),
        lathe([(4.2, 8), (2.6, height)], 6, Material.TANK),
        lathe(
            [(2.6, height), (3.4, height + 1), (3.4, height + 4), (0, height + 4)],
            6,
            Material.HAZARD,
        ),
    ]


def _hall(random: Random) -> list[Faces]:
    height = random.uniform(13, 20)
    walls = box((44, 24), 3, height, Material.WINDOWS, light=0.9)
    walls.uvs[:] = patch(bottom=0.375)
    return [
        box((45, 25), FOOTING, 3, Material.CONCRETE, Material.CONCRETE),
        walls,
        box((44, 24), height, height + 5, Material.METAL, Material.METAL, 0.6),
        *(
            lathe([(2, height), (1.6, height + 18)], 6, Material.TANK).placed([x, 0, 0])
            for x in (-8, 8)
        ),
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
    return [
        joined(ship()).placed(-24 * UP).turned(pitched(random.uniform(1.8, 2.1))).placed(6 * UP)
    ]


def _rocket(random: Random) -> list[Faces]:
    return [*launch_pad(), *(part.placed(3 * UP) for part in ship())]


def _fungus(random: Random) -> list[Faces]:
    parts = []
    for size, away in ((1, 0), (0.55, 7), (0.35, 8)):
        height = random.uniform(20, 30)
        stalk = lathe([(4, FOOTING), (1.5, 0.5 * height), (2.5, height)], 4, Material.CLIFF)
        cap = lathe(
            [(2.5, height), (11, height - 1.5), (7, height + 4), (0, height + 5)],
            6,
            Material.SPORES,
            1,
        )
        stalk, cap = (part.placed([away, 0, 0], 0, size) for part in (stalk, cap))
        parts.append(joined([stalk, cap]).placed([0, 0, 0], random.uniform(0, 7)))
    return parts


# Each kind's maker, and the radius of the ground that it takes up.
KINDS: dict[str, tuple[Callable[[Random], list[Faces]], float]] = {
    "tower": (_tower, 16),
    "tank": (_tank, 11),
    "chimney": (_chimney, 9),
    "hall": (_hall, 26),
    "dome": (_dome, 17),
    "spire": (_spire, 14),
    "crystals": (_crystals, 10),
    "derrick": (_derrick, 10),
    "ruin": (_ruin, 17),
    "hulk": (_hulk, 28),
    "fungus": (_fungus, 11),
    "rocket": (_rocket, 20),
    **{kind: (machine.base, machine.radius) for kind, machine in MACHINES.items()},
}


def _footprint(terrain: Terrain, spot: Floats, radius: float) -> Floats:
    return terrain.height_at(spot + 0.7 * radius * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]))


def landmark_faults(layout: Layout, land: Land) -> Iterator[Impossible]:
    for what, landmark in layout.numbered("landmark"):
        if land.clearance(np.array(landmark.at)) < KINDS[landmark.kind][1] * landmark.size:
            x, y = landmark.at
            cause = f"{what}, the {landmark.kind} at ({x:g}, {y:g}), is on the road"
            yield Impossible(cause, landmark.at)


def landmarks(
    description: Description, theme: Theme, main: Road, terrain: Terrain
) -> Iterator[tuple[Faces, Site]]:
    random, land = np.random.default_rng(description.seed), terrain.land
    taken = [(*lake.centre, SHORE * lake.radius) for lake in land.lakes]

    def raised(kind: str, spot: Floats, turn: float, size: float) -> tuple[Faces, Site]:
        make, radius = KINDS[kind]
        taken.append((*spot, radius * size))
        ground = max(
            _footprint(terrain, spot, radius * size).min(), land.heights(spot[None])[0] - 20
        )
        site = Site(kind, np.append(spot, ground), turn, size)
        return joined(make(random)).placed(*site[1:]), site

    for landmark in description.landmark:
        yield raised(landmark.kind, np.array(landmark.at), np.radians(landmark.turn), landmark.size)

    count = min(int(description.scatter * main.length / SCATTER_SPACING), MOST_SCATTERED)
    for station in np.linspace(0, main.last, count, endpoint=False).astype(int):
        kind, size = str(random.choice(theme.scattered)), random.uniform(0.8, 1.35)
        radius = KINDS[kind][1] * size
        reach = main.half[station] + ROADSIDE + radius + 4 + random.exponential(36)
        spot = main.plan[station] + random.choice([-1, 1]) * reach * main.left[station]
        others = np.reshape(taken, (-1, 3))
        crowded = (np.linalg.norm(others[:, :2] - spot, axis=1) < others[:, 2] + radius).any()
        level = np.ptp(_footprint(terrain, spot, radius)) < -FOOTING
        if level and not crowded and land.clearance(spot) > radius + ROADSIDE:
            yield raised(kind, spot, main.bearing(station), size)


def obstacle_faces(obstacle: Obstacle, disc: Disc, turn: float) -> Faces:
    """Cars meet a plain, unseen hull. It comes to a point, so that none can land on it."""
    match obstacle.kind:
        case "pillar":
            foot = lathe([(2.5, -1), (2.5, 1.6), (1.8, 2)], 8, Material.HAZARD, 1)
            parts = [foot, lathe([(1.8, 2), (1.6, 8), (0, 8.6)], 8, Material.CONCRETE)]
        case "crates":
            lower = box((3.5, 3.5), -1, 2, Material.HAZARD, Material.METAL, light=1)
            parts = [
                lower,
                box((2.4, 2.4), 2, 4, Material.TANK, Material.METAL).placed(0 * UP, 0.5),
            ]
        case "wreck":
            shell = box((4.4, 2.4), -1, 1.3, Material.SCREEN, Material.METAL, 0.9)
            cab = box((2, 2.2), 1.3, 2.5, Material.WINDOWS, Material.HAZARD, 0.7)
            parts = [
                part.placed(0 * UP, 1.1)
                for part in (shell, cab, _beacon(2.5).placed(1.5 * UP, 0, 0.4))
            ]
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
