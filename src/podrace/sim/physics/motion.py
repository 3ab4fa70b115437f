"""One frame of physics for a run of cars.

Each stage has a loop of its own, so that the processor can work on several cars at once, and has
each branch's condition ready by the time that it gets there.
"""

from podrace.sim.physics.body import apply_forces, bottom_out, rotate, steer
from podrace.sim.physics.chassis import Chassis
from podrace.sim.physics.collisions import find_walls, meet_floors, travel
from podrace.sim.physics.ground import Ground, visit_pits
from podrace.sim.physics.wheels import feel_road, measure_leeway, push_wheels
from podrace.sim.state import Body, Controls
from podrace.sim.vectors import load, minus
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
        find_walls(ground, bodies[car], chassis[car])
    for car in range(first, end):
        travel(ground, bodies[car], chassis[car])
    for car in range(first, end):
        measure_leeway(bodies[car], chassis[car])
    for car in range(first, end):
        body, start = bodies[car], load(chassis[car].start)
        if not feel_road(ground.floors, body, chassis[car], minus(load(body.position), start)):
            bottom_out(ground.floors, body, chassis[car])
            meet_floors(ground.floors, body, start)
        visit_pits(ground.pits, body, chassis[car])
