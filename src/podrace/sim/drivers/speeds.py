"""How fast a driver means to be at each waypoint: for bends, crests, jumps and braking."""

from math import sqrt

from podrace.sim.drivers.character import DriverState
from podrace.sim.drivers.waypoints import Lines, Waypoint, seen_from, waypoint_at, wrapped
from podrace.sim.physics.chassis import GRAVITY, SPEED_LIMIT, Chassis
from podrace.sim.physics.wheels import DROOP
from podrace.sim.vectors import load
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats

LIGHTEST = 0.25 * GRAVITY  # the least load that is counted on over a crest
SLOWEST = 7.0
BRAKING_SHARE = 0.92
FLIGHT_DRIFT = 2.5  # how far from its line a car may always land
AIM = 0.025  # how far aside a car may stray for each unit that it flies
SPARE_SPEED = 1.08  # a car may take off this much faster than its driver meant
MOST_FLIGHT_SECONDS = 3.0
GATE_CLEARANCE = 3.0
COMMITTED = 40.0  # so near a jump, no bend is worth slowing for
UTMOST_NERVE = 0.92  # in a bend on the way to a jump
# In waypoints.
SHORTEST_FLIGHT = 4
LONGEST_FLIGHT = 128
LONGEST_BRAKING = 256


@kernel
def plan_speeds(lines: Lines, driver: DriverState, chassis: Chassis, speeds: Floats) -> None:
    """Fills `speeds` for the driver's present line, working backwards round the lap."""
    line = lines.lines[driver.line]
    speeds[: line.count] = driver.cruise
    speed = driver.cruise
    for step in range(line.count + LONGEST_BRAKING, -1, -1):
        index = wrapped(step, line.count)
        waypoint = lines.waypoints[line.first + index]
        grip = chassis.grip * driver.nerve * waypoint.grip
        braking = _braking(waypoint, chassis.brakes * driver.nerve, grip, speed)
        climb = waypoint_at(lines, driver.line, index + 1).position[2] - waypoint.position[2]
        cornering = _cornering(waypoint, grip * chassis.poise)
        squared = speed * speed + 2 * (braking * line.spacing + GRAVITY * climb)
        speed = min(sqrt(max(min(squared, cornering), 0.0)), driver.cruise)
        least = waypoint.least_speed
        if least > speed and waypoint.to_take_off > COMMITTED:
            utmost = chassis.grip * chassis.poise * UTMOST_NERVE * waypoint.grip
            least = min(least, sqrt(_cornering(waypoint, utmost)))
        if waypoint.grip > 0:
            slowest = max(SPARE_SPEED * least, 2 * SLOWEST)
            while speed > slowest and not _lands_safely(lines, driver.line, index, speed, speeds):
                speed *= 0.95
        speeds[index] = speed = max(speed, least, SLOWEST)


@inline_kernel
def _cornering(waypoint: Waypoint, grip: float) -> float:
    """The square of the fastest speed through a waypoint's bend."""
    if grip == 0:
        return SPEED_LIMIT * SPEED_LIMIT
    bend = abs(waypoint.curvature)
    bank = waypoint.bank if waypoint.curvature > 0 else -waypoint.bank
    level = 1 - 0.5 * bank * bank
    # Load that grows with speed (banking, a dip) eases the bend.
    eased = bend * level - grip * (bend * bank + min(waypoint.dip, 0.002))
    loaded = GRAVITY * (grip * level + bank) / max(eased, 1e-6)
    return max(loaded, grip * LIGHTEST / max(bend, 1e-6))


@inline_kernel
def _braking(waypoint: Waypoint, brakes: float, grip: float, speed: float) -> float:
    """What the bend leaves of the tyres' grip for slowing down."""
    squared = speed * speed
    hold = grip * max(GRAVITY + min(waypoint.dip, 0.0) * squared, 0.0)
    turning = 0.9 * squared * waypoint.curvature
    return min(
        brakes, BRAKING_SHARE * sqrt(max(hold * hold - turning * turning, 0.04 * hold * hold))
    )


@inline_kernel
def _lands_safely(lines: Lines, line: int, index: int, speed: float, speeds: Floats) -> bool:
    """Whether a car that flies from a waypoint lands on its line, slowly enough to carry on."""
    count, spacing = lines.lines[line].count, lines.lines[line].spacing
    lip = waypoint_at(lines, line, index)
    pace = spacing * sqrt(1 + lip.slope * lip.slope) / speed / SPARE_SPEED  # seconds a waypoint
    for step in range(1, LONGEST_FLIGHT):
        below = waypoint_at(lines, line, index + step)
        _, across, rise = seen_from(lip, load(below.position))
        height = step * (lip.slope * spacing - 0.5 * GRAVITY * pace * pace * step) - rise
        if below.grip > 0 and height < (0.0 if step < SHORTEST_FLIGHT else DROOP):
            break
        if height > below.headroom - GATE_CLEARANCE or pace * step > MOST_FLIGHT_SECONDS:
            return False
        room = below.room_right if across > 0 else below.room_left
        is_wide = abs(across) + AIM * step * spacing > FLIGHT_DRIFT + 0.5 * room
        is_too_fast = 0.97 * speed > speeds[wrapped(index + step, count)]
        if step >= SHORTEST_FLIGHT and below.grip > 0 and (is_too_fast or is_wide):
            return False
    return True
