"""A car's body against walls, floors, ceilings and other cars."""

from math import sqrt

from podrace.sim.physics.chassis import Chassis, take_hit
from podrace.sim.physics.floors import STEP_UP, Floors, height_above, inside_face
from podrace.sim.physics.ground import Ground
from podrace.sim.physics.walls import deepest_wall, wall_near
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import RIDE_HEIGHT, Body
from podrace.sim.vectors import Vector, clamp, dot, load, minus, moved, scaled, store
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Table
from podrace.track.cells import cell_items

LONGEST_STEP = 0.5  # well under any radius, so that no step carries a sphere through a wall
WALL_BOUNCE = 0.12
WALL_FRICTION = 0.55
SCRAPE_DRAG = 0.7  # the share of its speed that a second against a wall takes, besides
WALL_TURNING = 0.25  # a hit turns a car less than it would a rigid block
BELLY = 0.1  # under the centre
ROOF = 1.8  # over it
SHELTER_WHILE_TOUCHING = 16  # frames
CAR_BOUNCE = 0.2
CAR_TURNING = 0.2
CAR_HARM = 0.8  # of what a wall does at the same speed
CAR_HEIGHT = 1.4
TOUCHING_DISTANCE = 6.0  # no two cars further apart can touch
PARTING_RATE = 10.0  # overlapping cars part at this speed for each unit of overlap


@inline_kernel
def _capsule_centre(body: Body, chassis: Chassis) -> Vector:
    return moved(load(body.position), load(body.up), chassis.radius - RIDE_HEIGHT)


@inline_kernel
def travel(ground: Ground, body: Body, chassis: Chassis) -> None:
    """Moves a car by its velocity, as far as walls and ceilings let it."""
    start, move = load(body.position), scaled(load(body.velocity), FRAME_SECONDS)
    store(chassis.start, start)
    spine = scaled(load(body.forward), chassis.reach)
    midway = moved(_capsule_centre(body, chassis), move, 0.5)
    if wall_near(ground.walls, midway, spine, chassis.radius, move):
        _travel_in_steps(ground, body, chassis, 1 + int(sqrt(dot(move, move)) / LONGEST_STEP))
    else:
        store(body.position, moved(start, move, 1.0))
    if body.wheels_down < 4:
        _meet_ceilings(ground.floors, body, start)


@kernel
def meet_floors(floors: Floors, body: Body, start: Vector) -> None:
    """Stops the belly at a floor that the wheels have missed."""
    first, end = cell_items(floors.cells, load(body.position))
    for item in range(first, end):
        face, position = floors.faces[floors.cells.items[item]], load(body.position)
        before, height = height_above(face, start), height_above(face, position)
        if height >= BELLY or before < 0:
            continue
        # A move can cut through the lip of a ramp, and end beyond it.
        share = before / (before - height) if height < 0 else 1.0
        through = moved(start, minus(position, start), share)
        if max(inside_face(face, position), inside_face(face, through)) >= 0:
            normal, up = load(face.normal), load(body.up)
            store(body.position, moved(position, normal, BELLY - height))
            # Along its own tilt, so that a car which hangs over an edge slides off.
            _stop(body, normal, up if dot(up, normal) > 0.5 else normal)


@kernel
def _meet_ceilings(floors: Floors, body: Body, start: Vector) -> None:
    """Any floor is a ceiling to a car that is too far under it to climb it."""
    first, end = cell_items(floors.cells, load(body.position))
    for item in range(first, end):
        face, position = floors.faces[floors.cells.items[item]], load(body.position)
        before, down = height_above(face, start), scaled(load(face.normal), -1.0)
        excess = height_above(face, position) - max(before, -ROOF)
        if before < -STEP_UP and excess > 0 and inside_face(face, position) >= 0:
            store(body.position, moved(position, down, excess))
            _stop(body, down, down)


@inline_kernel
def _stop(body: Body, normal: Vector, push: Vector) -> None:
    closing = max(-dot(load(body.velocity), normal), 0.0)
    store(body.velocity, moved(load(body.velocity), push, closing * dot(push, normal)))
    body.impact = max(body.impact, closing)


@kernel
def _travel_in_steps(ground: Ground, body: Body, chassis: Chassis, steps: int) -> None:
    for _ in range(steps):
        store(body.position, moved(load(body.position), load(body.velocity), FRAME_SECONDS / steps))
        # In a corner, the push out of one wall may be into another.
        for _ in range(4):
            if not _leave_walls(ground, body, chassis):
                break
    if body.scraping:
        store(body.velocity, scaled(load(body.velocity), 1 - SCRAPE_DRAG * FRAME_SECONDS))


@inline_kernel
def _leave_walls(ground: Ground, body: Body, chassis: Chassis) -> bool:
    """Pushes the capsule's three spheres out of the walls. True if any had to move far."""
    deepest, up = 0.0, load(body.up)
    for sphere in range(3):
        lever = (1 - sphere) * chassis.reach
        centre = moved(_capsule_centre(body, chassis), load(body.forward), lever)
        depth, way_out = deepest_wall(ground.floors, ground.walls, centre, chassis.radius, up)
        if depth > 0:
            store(body.position, moved(load(body.position), way_out, depth))
            _bounce_off_wall(body, chassis, lever, way_out)
            deepest = max(deepest, depth)
    return deepest > 0.02


@inline_kernel
def _bounce_off_wall(body: Body, chassis: Chassis, lever: float, way_out: Vector) -> None:
    body.scraping = 1
    closing = -_speed_towards(body, lever, way_out)
    if closing <= 0:
        return
    impulse = (1 + WALL_BOUNCE) * closing / _give(body, chassis, lever, way_out, WALL_TURNING)
    _push(body, chassis, lever, way_out, impulse, WALL_TURNING)
    velocity = load(body.velocity)
    along = moved(velocity, way_out, -dot(velocity, way_out))
    lost = min(WALL_FRICTION * impulse / (sqrt(dot(along, along)) + 1e-9), 1.0)
    store(body.velocity, moved(velocity, along, -lost))
    take_hit(body, chassis, lever, way_out, impulse / (1 + WALL_BOUNCE))


@inline_kernel
def _speed_towards(body: Body, lever: float, direction: Vector) -> float:
    """Of the point `lever` ahead of the centre."""
    return dot(moved(load(body.velocity), load(body.left), body.rotation[2] * lever), direction)


@inline_kernel
def _give(body: Body, chassis: Chassis, lever: float, direction: Vector, turning: float) -> float:
    """How much a unit push changes that speed."""
    arm = lever * dot(load(body.left), direction)
    agility: float = chassis.agility[2]
    return 1 + arm * arm * agility * turning


@inline_kernel
def _push(
    body: Body, chassis: Chassis, lever: float, direction: Vector, impulse: float, turning: float
) -> None:
    store(body.velocity, moved(load(body.velocity), direction, impulse))
    arm = lever * dot(load(body.left), direction)
    body.rotation[2] += arm * impulse * chassis.agility[2] * turning


@inline_kernel
def collide_cars(bodies: Table[Body], chassis: Table[Chassis]) -> None:
    """Changes velocities only, so that no car can be shoved through a wall."""
    for one in range(1, len(bodies)):
        position = load(bodies[one].position)
        for other in range(one):
            apart = minus(position, load(bodies[other].position))
            if dot(apart, apart) < TOUCHING_DISTANCE * TOUCHING_DISTANCE:
                _collide(bodies[one], chassis[one], bodies[other], chassis[other])


@kernel
def _collide(one: Body, one_chassis: Chassis, other: Body, other_chassis: Chassis) -> None:
    apart = minus(load(one.position), load(other.position))
    forward, other_forward = load(one.forward), load(other.forward)
    # Each spine's nearest point to the other's, starting midway so that flanks meet squarely.
    lever = clamp(-0.5 * dot(apart, forward), -one_chassis.reach, one_chassis.reach)
    other_lever = dot(moved(apart, forward, lever), other_forward)
    other_lever = clamp(other_lever, -other_chassis.reach, other_chassis.reach)
    apart = moved(apart, other_forward, -other_lever)
    lever = clamp(-dot(apart, forward), -one_chassis.reach, one_chassis.reach)
    apart = moved(apart, forward, lever)
    distance = sqrt(apart[0] * apart[0] + apart[1] * apart[1])
    overlap = one_chassis.radius + other_chassis.radius - distance
    if overlap <= 0 or abs(apart[2]) > CAR_HEIGHT:
        return
    if one_chassis.is_out or other_chassis.is_out:
        return
    if one_chassis.sheltered or other_chassis.sheltered:
        for chassis in (one_chassis, other_chassis):
            chassis.sheltered = chassis.sheltered and max(chassis.sheltered, SHELTER_WHILE_TOUCHING)
        return
    away = (apart[0] / distance, apart[1] / distance, 0.0) if distance > 1e-6 else load(one.left)
    closing = _speed_towards(other, other_lever, away) - _speed_towards(one, lever, away)
    change = closing + max(CAR_BOUNCE * closing, PARTING_RATE * min(overlap, 0.5))
    if change <= 0:
        return
    give = _give(one, one_chassis, lever, away, CAR_TURNING) / one_chassis.mass
    give += _give(other, other_chassis, other_lever, away, CAR_TURNING) / other_chassis.mass
    _push(one, one_chassis, lever, away, change / give / one_chassis.mass, CAR_TURNING)
    _push(other, other_chassis, other_lever, away, -change / give / other_chassis.mass, CAR_TURNING)
    take_hit(one, one_chassis, lever, away, CAR_HARM * closing)
    take_hit(other, other_chassis, other_lever, scaled(away, -1.0), CAR_HARM * closing)
