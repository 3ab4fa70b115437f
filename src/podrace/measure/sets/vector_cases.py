"""Cases for the normaliser and the gate test."""

from collections.abc import Iterator
from random import Random

from podrace.measure.profile.vocabulary import ORIGIN, POSITION
from podrace.measure.sets.batch import Case, Inputs
from podrace.measure.sets.terrain import Terrain, about, any_direction, moved, within_32_bits
from podrace.rules.arithmetic import Vector
from podrace.support.fixed import ONE
from podrace.track.course import Gate


def named(vector: Vector, names: tuple[str, ...] = POSITION) -> Inputs:
    return dict(zip(names, vector, strict=True))


def normalise_cases(_terrain: Terrain, rng: Random) -> Iterator[Case]:
    bits = rng.uniform(0, 32)

    def component() -> float:
        kind = rng.random()
        if kind < 0.3:
            return 0 if kind < 0.2 else about(rng, 1 << round(bits)) * rng.choice((-1, 1))
        return rng.uniform(-1, 1) * float(2 ** (bits if kind < 0.8 else rng.uniform(0, 32)))

    # It has no state of its own, and a sequence shows that it keeps none.
    for call in range(8 if rng.random() < 0.03 else 1):
        yield Case(named(within_32_bits(component(), component(), component())), carried=call > 0)


def gate_cases(terrain: Terrain, rng: Random) -> Iterator[Case]:
    """One move, or a few that join up, so that a car that stops on the plane crosses only once."""
    number = rng.randrange(len(terrain.course.gates.quads))
    gate = terrain.course.gates.quads[number]
    aim, side = point_of_gate(gate, rng), rng.choice((-1, 1))
    start = off_gate(gate, rng, aim, side)
    for move in range(rng.choice((1, 1, 1, 4))):
        side = -side if rng.random() < 0.85 else side
        end = off_gate(gate, rng, aim, side)
        yield Case({"gate": number, **named(start, ORIGIN), **named(end)}, carried=move > 0)
        start = end


def point_of_gate(gate: Gate, rng: Random) -> Vector:
    """Inside the quad, on an edge or the diagonal, or a little outside."""

    def share() -> float:
        kind = rng.random()
        if kind < 0.25:
            return rng.choice((0, 1)) + rng.choice((0, rng.gauss(0, 0.0002)))
        return rng.random() if kind < 0.85 else rng.uniform(-0.5, 1.5)

    u = share()
    v = u if rng.random() < 0.1 else share()
    weights = ((1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v)
    x, y, z = (
        sum(weight * corner for weight, corner in zip(weights, corners.tolist(), strict=True))
        for corners in (gate.corner_x, gate.corner_y, gate.corner_z)
    )
    return within_32_bits(x, y, z)


def off_gate(gate: Gate, rng: Random, aim: Vector, side: int) -> Vector:
    """A point on one side of the plane, often so near that the dot product's rounding decides."""
    normal = (int(gate.normal_x), int(gate.normal_y), int(gate.normal_z))
    kind = rng.random()
    if kind > 0.6:
        distance = 2 ** rng.uniform(12, 21 if kind < 0.97 else 31)
        astray = moved(aim, any_direction(rng, 1), distance * rng.choice((0, 0.5)))
        return moved(astray, normal, side * distance)
    corner = (int(gate.corner_x[0]), int(gate.corner_y[0]), int(gate.corner_z[0]))
    offset = [aim[axis] - corner[axis] for axis in range(3)]
    if kind < 0.2:  # an odd half unit makes a product end in exactly one half
        offset = [part // ONE * ONE + ONE // 2 for part in offset]
    main = max(range(3), key=lambda axis: abs(normal[axis]))
    distance = side * (rng.uniform(0, 2) if kind < 0.45 else rng.uniform(0, 1000))
    excess = sum(offset[axis] * normal[axis] for axis in range(3)) - distance * ONE
    offset[main] -= round(excess / (normal[main] or 1))
    return within_32_bits(*(corner[axis] + offset[axis] for axis in range(3)))
