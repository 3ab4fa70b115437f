"""Overtaking, defending, giving way, and not running into the car in front."""

from math import sqrt
from typing import NamedTuple

from podrace.sim.drivers import manoeuvres
from podrace.sim.drivers.character import DEFENSIVE, PASSIVE, DriverState
from podrace.sim.drivers.manoeuvres import AHEAD, BEHIND, MISTAKE, TO_LEFT, TO_RIGHT
from podrace.sim.drivers.waypoints import Lines, Waypoint, seen_from, waypoint_at
from podrace.sim.physics.chassis import SPEED_LIMIT, Chassis
from podrace.sim.state import Body
from podrace.sim.vectors import clamp, load
from podrace.support.kernel import inline_kernel
from podrace.support.records import Table

NEARBY = 25.0  # a driver minds every car this near, and those that it will soon reach
SIGHT = 360.0
# By behaviour: unused, passive, defensive, aggressive.
SIDE_GAP = (0.0, 1.3, 0.9, 0.5)
FOLLOWING_GAP = (0.0, 4.0, 2.5, 1.0)
PULL_OUT_SECONDS = (0.0, 1.8, 2.2, 2.8)  # before it would reach the car in front
COVER = 2.5  # how far a defensive driver leaves its line to shut the door
NUDGING_SPEED = 4.0
MERGING_DISTANCE = 8.0  # a car going the same way this far beyond the edge may be about to join
SIDESTEP_SECONDS = 0.5
ONCOMING_SECONDS = 2.2  # it makes room for a car that it will meet so soon
DOUBT = 0.03  # of its distance: how far two drivers' lines may disagree on which side it is
CROSSING_SECONDS = 3.0
CROSSING_GAP = 9.0
RIVAL_GAP, RIVAL_ASIDE = 15.0, 7.0  # a car so near is a manoeuvre's context
RACING_SHARE = 0.6  # a car in the way at less of this driver's speed is an obstacle, not a rival


class Sighting(NamedTuple):
    """Another car, placed on this driver's line."""

    across: float
    speed: float
    closing: float  # how fast the gap is shrinking
    gap: float  # lengthways, between the two bodies
    width: float  # the distance across at which they touch


@inline_kernel
def read_traffic(
    lines: Lines,
    driver: DriverState,
    car: int,
    bodies: Table[Body],
    chassis: Table[Chassis],
    attacks: bool,
    frame: int,
) -> None:
    """Chooses the driver's `wanted_offset`, `traffic_speed` and `urge`, and notes its `context`."""
    here, speed = waypoint_at(lines, driver.line, driver.waypoint), max(bodies[car].speed, 0.0)
    spacing = lines.lines[driver.line].spacing
    sidestep = int(speed * SIDESTEP_SECONDS / spacing)
    soon = waypoint_at(lines, driver.line, driver.waypoint + sidestep)
    room = -min(here.room_right, soon.room_right), min(here.room_left, soon.room_left)
    rightmost, leftmost = room
    wanted, nearest_obstacle = 0.0, SIGHT
    driver.traffic_speed, driver.urge, driver.context = SPEED_LIMIT, 1.0, 0
    is_free = manoeuvres.is_calm(here, speed) and (attacks or driver.manoeuvre == MISTAKE)
    for number in range(len(bodies)):
        if number == car or chassis[number].is_out:
            continue
        other = bodies[number]
        if here.to_crossing < CROSSING_SECONDS * speed + CROSSING_GAP:
            _give_way(driver, here, speed, other, number < car)
        if not _might_matter(here, speed, other):
            continue
        position = load(other.position)
        steps = int(seen_from(here, position)[0] / spacing)
        there = waypoint_at(lines, driver.line, driver.waypoint + steps)
        steps += int(clamp(seen_from(there, position)[0] / spacing, -8.0, 8.0))  # round a bend
        there = waypoint_at(lines, driver.line, driver.waypoint + steps)
        along, across, above = seen_from(there, position)
        ahead, its_speed = steps * spacing + along - driver.along, _speed_along(there, other)
        beyond = MERGING_DISTANCE if its_speed > NUDGING_SPEED else 1.0
        if abs(above) > 6 or not -there.edge_right - beyond < across < there.edge_left + beyond:
            continue
        width = chassis[car].radius + chassis[number].radius
        gap = abs(ahead) - width - chassis[car].reach - chassis[number].reach
        closing = speed - its_speed if ahead > 0 else its_speed - speed
        seen = Sighting(across, its_speed, closing, gap, width)
        is_free &= ahead < 0 or its_speed > RACING_SHARE * speed
        _note_rival(driver, seen, ahead)
        if ahead > 0 and its_speed < -NUDGING_SPEED:
            if gap < closing * ONCOMING_SECONDS:
                rightmost, leftmost = _meet(driver, seen, there, rightmost, leftmost)
            continue
        rightmost, leftmost = _leave_room(driver, seen, rightmost, leftmost)
        if ahead > 0:
            _follow(driver, seen, room)
            may_pass = attacks or its_speed < NUDGING_SPEED
            if may_pass and gap < nearest_obstacle and _is_in_the_way(driver, seen):
                wanted, nearest_obstacle = _side_to_pass(driver, seen, here, there), gap
        elif nearest_obstacle == SIGHT and gap > 0 and closing > 0:
            wanted = _answer_mirrors(driver, seen, wanted)
    driver.wanted_offset, driver.manoeuvre = wanted, driver.manoeuvre if is_free else 0
    if driver.manoeuvre and manoeuvres.perform(driver, here, speed, frame):
        rightmost, leftmost = room
    if rightmost > leftmost:
        rightmost = leftmost = clamp(0.5 * (rightmost + leftmost), room[0], room[1])
    driver.wanted_offset = clamp(driver.wanted_offset, rightmost, leftmost)
    driver.offset = clamp(driver.offset, rightmost - 0.5, leftmost + 0.5)


@inline_kernel
def _speed_along(waypoint: Waypoint, body: Body) -> float:
    speed: float = body.velocity[0] * waypoint.heading_x + body.velocity[1] * waypoint.heading_y
    return speed


@inline_kernel
def _might_matter(here: Waypoint, speed: float, other: Body) -> bool:
    ahead, aside, _ = seen_from(here, load(other.position))
    reach = clamp(NEARBY + 3 * (speed - _speed_along(here, other)), NEARBY, SIGHT)
    return -NEARBY < ahead < reach and abs(aside) < 10 + 0.6 * abs(ahead)


@inline_kernel
def _note_rival(driver: DriverState, seen: Sighting, ahead: float) -> None:
    """Of two in one place, the later on the grid counts."""
    aside = seen.across - driver.across
    if seen.gap < RIVAL_GAP and abs(aside) < RIVAL_ASIDE:
        beside = TO_LEFT if aside > 0 else TO_RIGHT
        place = beside if seen.gap < 0 else AHEAD if ahead > 0 else BEHIND
        driver.context |= 1 << place
        driver.rival_across[place] = seen.across
        if place == AHEAD:
            driver.rival_speed = seen.speed


@inline_kernel
def _slow_to(driver: DriverState, speed: float) -> None:
    driver.traffic_speed = min(driver.traffic_speed, max(speed, NUDGING_SPEED))


@inline_kernel
def _berth(driver: DriverState, seen: Sighting) -> float:
    """How far across from a car the driver passes it: further, the faster."""
    return seen.width + SIDE_GAP[driver.behaviour] + 0.03 * max(seen.closing, 0.0)


@inline_kernel
def _leave_room(
    driver: DriverState, seen: Sighting, rightmost: float, leftmost: float
) -> tuple[float, float]:
    """Narrows the offsets open to the driver, if this car is alongside or about to be."""
    is_level = seen.gap < 1 + 0.4 * max(seen.closing, 0.0)
    if not is_level or abs(seen.across - driver.across) < 0.8 * seen.width:
        return rightmost, leftmost
    if seen.across > driver.across:
        return rightmost, min(leftmost, seen.across - _berth(driver, seen))
    return max(rightmost, seen.across + _berth(driver, seen)), leftmost


@inline_kernel
def _meet(
    driver: DriverState, seen: Sighting, there: Waypoint, rightmost: float, leftmost: float
) -> tuple[float, float]:
    """Narrows the offsets for an oncoming car. In doubt, both drivers keep right."""
    berth = seen.width + 0.02 * seen.closing + 1
    fits_right = seen.across - seen.width > -there.room_right - 1
    fits_left = seen.across + seen.width < there.room_left + 1
    if abs(seen.across - driver.across) < seen.width and seen.gap < 0.8 * seen.closing:
        _slow_to(driver, seen.gap / 2)
    doubt = 1 + DOUBT * max(seen.gap, 0.0)
    is_plainly_left = seen.across > driver.across + 1
    if is_plainly_left or (seen.across > driver.across - doubt and (fits_right or not fits_left)):
        return rightmost, min(leftmost, seen.across - berth)
    return max(rightmost, seen.across + berth), leftmost


@inline_kernel
def _give_way(
    driver: DriverState, here: Waypoint, speed: float, other: Body, has_priority: bool
) -> None:
    """Slows to pass behind a car that will cross the road ahead no later than this one arrives."""
    ahead, aside, above = seen_from(here, load(other.position))
    ahead, aside = ahead - driver.along, aside - driver.across
    leftwards = other.velocity[1] * here.heading_x - other.velocity[0] * here.heading_y
    if abs(leftwards) < 2 * NUDGING_SPEED or abs(above) > 6 + 0.2 * abs(ahead):
        return
    its_seconds, clearing = -aside / leftwards, CROSSING_GAP / abs(leftwards)
    ahead += _speed_along(here, other) * its_seconds
    is_at_crossing = abs(ahead - here.to_crossing) < 6 * CROSSING_GAP
    if ahead < 0 or not is_at_crossing or not -clearing < its_seconds < CROSSING_SECONDS + 1:
        return
    lead = its_seconds - ahead / (speed + 1)
    if lead < (0.03 if has_priority else -0.03):
        _slow_to(driver, (ahead - CROSSING_GAP) / (its_seconds + clearing))


@inline_kernel
def _follow(driver: DriverState, seen: Sighting, room: tuple[float, float]) -> None:
    """Stays behind a car that is dead ahead, and drops behind one that leaves no room beside it."""
    is_behind = abs(seen.across - driver.across) < seen.width + 0.2
    beside = seen.across - room[0] if seen.across > driver.across else room[1] - seen.across
    if is_behind or beside < seen.width:
        spare = seen.gap - FOLLOWING_GAP[driver.behaviour] - 0.15 * seen.closing
        catch_up = sqrt(2 * driver.braking * (spare - 3)) if spare > 6 else max(1.4 * spare, -6.0)
        _slow_to(driver, seen.speed + catch_up)


@inline_kernel
def _is_in_the_way(driver: DriverState, seen: Sighting) -> bool:
    """Whether the driver will soon reach it, on its line or on the way back there."""
    berth = _berth(driver, seen)
    is_between = min(driver.across, 0.0) - berth < seen.across < max(driver.across, 0.0) + berth
    return is_between and seen.gap < 6 + seen.closing * PULL_OUT_SECONDS[driver.behaviour]


@inline_kernel
def _side_to_pass(driver: DriverState, seen: Sighting, here: Waypoint, there: Waypoint) -> float:
    """The offset on the nearer side that has room. With none, the driver follows."""
    on_left = max(seen.across + _berth(driver, seen), 0.0)
    on_right = min(seen.across - _berth(driver, seen), 0.0)
    left_fits = on_left <= min(here.room_left, there.room_left)
    right_fits = -on_right <= min(here.room_right, there.room_right)
    if left_fits and (driver.offset > seen.across or not right_fits):
        return on_left
    if right_fits:
        return on_right
    if seen.speed > NUDGING_SPEED:
        return 0.0
    # It squeezes past a car that has stopped.
    return on_left if there.room_left - on_left > there.room_right + on_right else on_right


@inline_kernel
def _answer_mirrors(driver: DriverState, seen: Sighting, wanted: float) -> float:
    if driver.behaviour == DEFENSIVE and seen.gap > 4 + seen.closing:  # while it has time to answer
        return clamp(seen.across, -COVER, COVER)
    berth = _berth(driver, seen)
    if driver.behaviour == PASSIVE and abs(seen.across) < berth:
        return seen.across - berth if seen.across > driver.across else seen.across + berth
    return wanted
