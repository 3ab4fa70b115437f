"""Generated drives that put promises 1 and 2 to the follower. Each returns what went wrong."""

import numpy as np

from podrace.support.fixed import ONE
from podrace.track.geometry import first_hits, in_units

from helpers.observe import observe, run, start
from helpers.roads import UP, Drive

SETTLING_DISTANCE = 80
NEVER_FLAGGED_WITHIN = 20
_VALUE_TOLERANCE = 45  # a run, half a step, and a hairpin's inner wall
_USUAL_SPACING = 15
_RUN_UP = 150


def _follow(course, road, station, side, drive, every=1):
    """Drives from the grid to `station` first, so that the lap and checkpoints are real."""
    approach = road.drive(-30, station, side, pace=2.0).positions
    standings = start(course, approach[:, None], players=[0])
    run(course, standings, np.concatenate([approach, drive.positions[:1]])[:, None])
    return observe(course, standings, drive.positions[:, None], every)[:, 0]


def _value_tolerance(course):
    spacing = np.median(np.abs(np.diff(course.paths.points["value"]))) / ONE
    return _VALUE_TOLERANCE + max(spacing - _USUAL_SPACING, 0) / 2


def off_road_samples(course, road, drive, seen):
    """Where the tracker is not beside the car, on its link or on one with no wall between."""
    lap = course.paths.lap_length / ONE
    gap = np.abs(seen["value"] / ONE - drive.values)
    is_wrong = np.minimum(gap, lap - gap) > _value_tolerance(course)
    links = course.paths.links
    is_twin = links["start_node"][seen["link"]] == links["start_node"][drive.links]
    other = np.flatnonzero(is_twin & (seen["link"] != drive.links))
    points = in_units(course.paths.points[seen["path_point"][other]])
    shares, _ = first_hits(road.surfaces.walls, drive.positions[other] + UP, points + UP)
    is_wrong[other[np.isfinite(shares)]] = True
    return is_wrong


def _stays_lost(course, road, drive, seen):
    """Whether the tracker is ever off the car's road for more than the settling distance."""
    is_wrong, travelled = off_road_samples(course, road, drive, seen), drive.travelled()
    last_right = np.maximum.accumulate(np.where(is_wrong, 0, travelled))
    return (travelled - last_right).max() > SETTLING_DISTANCE


def clean_lap(course, road, rng, side=None):
    """Along a wall, down the middle, or weaving."""
    pace = rng.uniform(0.6, 1.4)
    begin, end = rng.uniform(-40, -20), road.length + 100
    drive = (
        road.weave(begin, end, rng, pace) if side is None else road.drive(begin, end, side, pace)
    )
    positions = drive.positions[:, None]
    seen = observe(course, start(course, positions, players=[0]), positions, every=8)[:, 0]
    sampled = Drive(*(column[::8][: len(seen)] for column in drive))
    return _faults(
        flagged=seen["wrong_way_frames"][-1] > 0,
        lost=_stays_lost(course, road, sampled, seen),
        lap_not_counted=seen["lap"][-1] != 2,
        told_of_a_missed_checkpoint=seen["missed_checkpoint"].any(),
    )


def u_turn(course, road, rng, station, reversing=False):
    """Turns at `station`, drives back, turns again and drives on. Reversing keeps to one line."""
    side = rng.choice([-1, 1, rng.uniform(-1, 1)])
    back_side = side if reversing else rng.choice([-1, 1, rng.uniform(-1, 1)])
    pace, back_to = rng.uniform(0.3, 1.3), station - rng.uniform(130, 300)
    stages = [
        road.drive(station - _RUN_UP, station, side, pace),
        road.turn(station, side, back_side, 1),
        road.drive(station, back_to, back_side, pace),
        road.turn(back_to, back_side, side, -1),
        road.drive(back_to, back_to + 220, side, pace),
    ]
    drive = Drive(*map(np.concatenate, zip(*stages, strict=True)))
    seen = _follow(course, road, station - _RUN_UP, side, drive)
    ends = np.cumsum([len(stage.values) for stage in stages])
    travelled, flagged = drive.travelled(), seen["wrong_way"] == 1
    since_apex = travelled - travelled[(ends[0] + ends[1]) // 2]
    driven_back, driven_on = travelled - travelled[ends[1]], travelled - travelled[ends[3]]
    should_show = (driven_back >= SETTLING_DISTANCE) & (np.arange(len(seen)) < ends[2])
    lap = course.paths.lap_length / ONE
    lead = (
        drive.values[ends[0]] - seen["value"][ends[0] : ends[3]] / ONE + lap / 2
    ) % lap - lap / 2
    return _faults(
        gained=lead.max() > _value_tolerance(course),
        flagged_early=flagged[since_apex <= NEVER_FLAGGED_WITHIN].any(),
        missed=not (should_show.any() and flagged[should_show].all()),
        not_cleared=flagged[driven_on >= SETTLING_DISTANCE].any(),
        lost=_stays_lost(course, road, drive, seen),
    )


def spin(course, road, rng, station):
    """Three turns round a point as far off as a car's nose, or as a tight doughnut's rim."""
    side = rng.uniform(-0.4, 0.4)
    angles, radius = np.linspace(0, 6 * np.pi, 200), rng.uniform(0.5, 6)
    still = road.at(np.full(len(angles), station), side)
    circle = radius * np.stack([np.cos(angles) - 1, np.sin(angles), 0 * angles], axis=1)
    spun = still._replace(positions=still.positions + circle)
    return _recovery(course, road, station, side, spun, road.drive(station, station + 200, side))


def jump(course, road, rng, station):
    side, length = rng.uniform(-1, 1), rng.uniform(60, 150)
    flight = road.drive(station, station + length, side)
    # Level with a gate's top, a car would rightly miss the gate.
    is_clear = _gate_distances(course, flight.positions) > 12
    arc = np.sin(np.linspace(0, np.pi, len(flight.values))) * rng.uniform(4, 40)
    flight.positions[:, 2] += np.where(is_clear, arc, np.minimum(arc, 4))
    onward = road.drive(station + length, station + length + 200, side)
    return _recovery(course, road, station, side, flight, onward)


def rescue(course, road, rng, station):
    """Put back on the road, up to 150 units behind, in one move. F6 counts that as driving back."""
    side, placed = rng.uniform(-1, 1), station - rng.uniform(0, 150)
    stuck = road.at([station], side)
    return _recovery(course, road, station, side, stuck, road.drive(placed, placed + 250), True)


def bridges(road):
    """Pairs of stations, the first directly above the second."""
    pairs = []
    for upper in range(0, road.length, 2):
        offsets = road.centre - road.centre[upper]
        below = np.flatnonzero((np.hypot(*offsets[:, :2].T) < 1.5) & (offsets[:, 2] < -5))
        below = below[np.abs(below - upper) > 100]  # and not the foot of a cliff
        if len(below) and not (pairs and upper - pairs[-1][0] < 30):
            pairs.append((upper, int(below[0])))
    return pairs


def falling(road, upper, lower, side, rng):
    """The drop from a bridge, and the drive on along the road below."""
    top, onward = road.at([upper], side), road.drive(lower, lower + 300, rng.uniform(-1, 1))
    share = np.linspace(0, 1, 40)[:, None]
    drop = (onward.positions[0] - top.positions) * np.hstack([share, share, share**2])
    return Drive(top.positions + drop, top.values.repeat(40), top.links.repeat(40)), onward


def fall(course, road, rng, upper, lower):
    side, upper = rng.uniform(-1, 1), upper + rng.uniform(-8, 8)
    drop, onward = falling(road, upper, lower + rng.uniform(-15, 15), side, rng)
    # While F3 makes it wait, the follower judges the car by the road above.
    return _recovery(course, road, upper, side, drop, onward, True)


def _recovery(course, road, station, side, upset, onward, may_flag=False):
    drive = road.drive(station - _RUN_UP, station, side).then(upset).then(onward)
    seen = _follow(course, road, station - _RUN_UP, side, drive)
    lost = _stays_lost(course, road, onward, seen[-len(onward.values) :])
    if may_flag:
        seen = seen[-len(onward.values) :][onward.travelled() >= SETTLING_DISTANCE]
    return _faults(flagged=seen["wrong_way"].any(), lost=lost)


def _gate_distances(course, positions):
    quads = course.gates.quads
    centres = np.stack([quads[f"corner_{axis}"].mean(axis=1) for axis in "xy"], axis=1) / ONE
    return np.linalg.norm(positions[:, None, :2] - centres, axis=2).min(axis=1) - 30


def _faults(**checks):
    return [name for name, failed in checks.items() if failed]


def all_drives(course, roads, rng, laps, turns):
    """Yields the kind, the place and the faults of every drive."""
    for road in roads:
        for lap in range(laps):
            side = (-1, 0, 1)[lap] if lap < 3 else None
            yield "clean lap", side, clean_lap(course, road, rng, side)
        # Every lap line and fork is among the places; the second lap has a line behind it.
        is_fork = course.paths.nodes["out_count"][course.paths.links["start_node"]] > 1
        forks = np.flatnonzero(np.diff(is_fork[road.links].astype(int)))
        near = [s + rng.uniform(-60, 160) for s in (0, *forks) for _ in range(max(turns // 8, 1))]
        for station in (0, *near, *rng.uniform(0, road.length, turns)):
            yield "U-turn", station, u_turn(course, road, rng, road.length + station)
        for station in rng.uniform(0, road.length, max(turns // 4, 1)) + road.length:
            yield "reversing", station, u_turn(course, road, rng, station, reversing=True)
            for upset in (spin, jump, rescue):
                yield upset.__name__, station, upset(course, road, rng, station)
        for upper, lower in bridges(road) * max(turns // 2, 1):
            yield "fall", upper, fall(course, road, rng, road.length + upper, road.length + lower)
        for station in rng.permutation(wide_stations(road))[:turns] + road.length:
            yield "U-turn on open ground", station, u_turn(course, road, rng, station)
            yield "jump over open ground", station, jump(course, road, rng, station - 50)


def wide_stations(road):
    """Shared roads, crossings and the mouths of dead ends."""
    width = road.room[1] + road.room[-1]
    return np.flatnonzero(width > 1.25 * np.percentile(width, 20))
