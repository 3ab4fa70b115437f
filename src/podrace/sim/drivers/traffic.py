"""Overtaking, defending, giving way, and not running into the car in front."""

from math import sqrt

from podrace.sim.drivers.mind import Mind
from podrace.sim.drivers.waypoints import Lines, seen_from, waypoint_at
from podrace.sim.entrants import AGGRESSIVE, DEFENSIVE
from podrace.sim.physics.chassis import SPEED_LIMIT, Chassis
from podrace.sim.state import Body
from podrace.sim.vectors import clamp, load
from podrace.support.kernel import inline_kernel
from podrace.support.records import Table

SIGHT = 90.0
MIRRORS = 25.0
# By behaviour (unused, passive, defensive, aggressive).
SIDE_GAP = (0.0, 1.3, 0.9, 0.5)
FOLLOWING_GAP = (0.0, 4.0, 2.5, 1.0)
PULL_OUT_SECONDS = (0.0, 1.6, 2.0, 2.6)  # before it would reach the car in front
COVER = 2.5  # how far a defensive driver leaves its line to shut the door
FOLLOWING_BRAKES = 8.0


@inline_kernel
def read_traffic(
    lines: Lines, mind: Mind, car: int, bodies: Table[Body], chassis: Table[Chassis]
) -> None:
    """Chooses `wanted_offset` and `traffic_speed`. Other cars are placed on this driver's line."""
    here, speed = waypoint_at(lines, mind.line, mind.waypoint), max(bodies[car].speed, 0.0)
    per_spacing = 1 / lines.lines[mind.line].spacing
    # A car that is far off its line, as on the grid, comes back gradually.
    lowest, highest = min(-here.room_right, mind.across), max(here.room_left, mind.across)
    wanted, allowed, soonest = 0.0, SPEED_LIMIT, SIGHT
    for number in range(len(bodies)):
        other = bodies[number]
        position = load(other.position)
        ahead, aside, _ = seen_from(here, position)
        if number == car or not -MIRRORS < ahead < SIGHT or abs(aside) > 20 + 0.5 * abs(ahead):
            continue
        steps = int(ahead * per_spacing + 0.5)
        there = waypoint_at(lines, mind.line, mind.waypoint + steps)
        along, across, above = seen_from(there, position)
        if abs(above) > 6 or not -there.edge_right - 1 < across < there.edge_left + 1:
            continue
        ahead = steps / per_spacing + along - mind.along
        its_speed = other.velocity[0] * there.heading_x + other.velocity[1] * there.heading_y
        closing = speed - its_speed
        width = chassis[car].radius + chassis[number].radius
        gap = abs(ahead) - width - chassis[car].reach - chassis[number].reach
        berth = width + SIDE_GAP[mind.behaviour]
        if (
            gap < 1 + max(0.4 * (closing if ahead > 0 else -closing), 0.0)
            and abs(across - mind.across) > 0.8 * width
        ):
            if across > mind.across:
                highest = min(highest, across - berth)
            else:
                lowest = max(lowest, across + berth)
        if ahead < 0:
            if soonest == SIGHT and gap > 0 and closing < 0:
                wanted = _answer_mirrors(mind, wanted, across, berth, gap, -closing)
            continue
        if abs(across - mind.across) < width + 0.2:
            room = gap - FOLLOWING_GAP[mind.behaviour] - 0.15 * closing
            catch_up = sqrt(2 * FOLLOWING_BRAKES * room) if room > 4 else 2 * room
            allowed = min(allowed, max(its_speed + catch_up, 4.0))
        in_the_way = abs(across) < berth or (across - mind.across) * across < berth * berth * 0.25
        if in_the_way and gap < min(6 + closing * PULL_OUT_SECONDS[mind.behaviour], soonest):
            soonest = gap
            room_left, room_right = (
                min(here.room_left, there.room_left),
                min(here.room_right, there.room_right),
            )
            wanted = _side_to_pass(mind, across, berth, room_left, room_right)
    if lowest > highest:
        lowest = highest = clamp(0.5 * (lowest + highest), -here.room_right, here.room_left)
    mind.wanted_offset = clamp(wanted, lowest, highest)
    mind.offset = clamp(mind.offset, lowest - 0.5, highest + 0.5)
    mind.traffic_speed = allowed


@inline_kernel
def _side_to_pass(mind: Mind, across: float, berth: float, left: float, right: float) -> float:
    """The nearer side that has room; failing that, it follows."""
    on_left, on_right = max(across + berth, 0.0), min(across - berth, 0.0)
    if on_left <= left and (on_right < -right or mind.offset > across):
        return on_left
    return on_right if on_right >= -right else 0.0


@inline_kernel
def _answer_mirrors(
    mind: Mind, wanted: float, across: float, berth: float, gap: float, closing: float
) -> float:
    if mind.behaviour == AGGRESSIVE:
        return wanted
    if mind.behaviour == DEFENSIVE:
        # Only while the other car has time to answer.
        return clamp(across, -COVER, COVER) if gap > 4 + closing else wanted
    if abs(across) < berth:
        return across - berth if across > mind.across else across + berth
    return wanted
