"""One frame of physics for a run of cars.

Each stage has a loop of its own, so that the processor can work on several cars at once, and has
each branch's condition ready by the time that it gets there.
"""

from podrace.sim.physics.body import apply_forces, bottom_out, rotate, steer
from podrace.sim.physics.chassis import Chassis
from podrace.sim.physics.collisions import meet_floors, travel
from podrace.sim.physics.ground import Ground, visit_pits
from podrace.sim.physics.wheels import feel_road, find_face, measure_wheels, push_wheels
from podrace.sim.state import Body, Controls
from podrace.sim.vectors import load, minus
from podrace.support.instructions import lowest_bit
from podrace.support.kernel import inline_kernel
from podrace.support.records import Table


@inline_kernel
def move_cars(
    ground: Ground,
    controls: Table[Controls],
    bodies: Table[Body],
    chassis: Table[Chassis],
    first: int,
    end: int,
) -> None:
    for car in range(first, end):
        steer(controls[car], bodies[car], chassis[car])
    for car in range(first, end):
        push_wheels(controls[car], bodies[car], chassis[car])
    for car in range(first, end):
        apply_forces(controls[car], bodies[car], chassis[car])
    for car in range(first, end):
        rotate(bodies[car])
    for car in range(first, end):
        travel(ground, bodies[car], chassis[car])
    # Which wheel leaves its face cannot be foreseen, so they are listed without a branch.
    strays = searched = 0
    for car in range(first, end):
        strays |= measure_wheels(bodies[car], chassis[car]) << 4 * car
    while strays:
        bit, strays = lowest_bit(strays), strays & strays - 1
        car, wheel = bit >> 2, bit & 3
        move = minus(load(bodies[car].position), load(chassis[car].start))
        if not find_face(ground.floors, bodies[car], chassis[car], wheel, move):
            searched |= 1 << car
    for car in range(first, end):
        body = bodies[car]
        if not feel_road(ground.floors, body, chassis[car]) or searched >> car & 1:
            bottom_out(ground.floors, body, chassis[car])
            meet_floors(ground.floors, body, load(chassis[car].start))
        visit_pits(ground.pits, body, chassis[car])
