"""Cars' bodies as drawing needs them: between frames, on a grid, and over the road."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from podrace.game.scene.camera import Axes, axes_along, turned
from podrace.game.scene.rays import Hit, Solids
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, moved
from podrace.support.records import Floats, Ints, Table
from podrace.track.geometry import crosses

LONGEST_MOVE = 45.0
"""A car that moves further in a frame has been put somewhere else."""
SHADOW_REACH = 12.0
_PROBE_ABOVE = 0.4


def rows_of(table: Table[Any], *fields: str) -> Iterator[tuple[Any, ...]]:
    """As plain numbers and lists. It goes by columns, since a record's fields are slow to read."""
    return zip(*[table[field].tolist() for field in fields], strict=True)


def standing(slots: Floats) -> Table[Body]:
    """Cars at rest on a grid: (cars, 3, 3) of position, forward axis and left axis."""
    position, forward, left = slots.transpose(1, 0, 2)
    up = crosses(forward, left)
    return Body.table(len(slots), position=position, forward=forward, left=left, up=up)


def between(before: Table[Body], after: Table[Body], share: float) -> Table[Body]:
    """The bodies a share of the way from one frame to the next. Whole numbers are the next's."""
    mixed = copy_of(after)
    start, end = np.frombuffer(before.tobytes()), np.ndarray(mixed.nbytes // 8, np.float64, mixed)
    places = _float_places(len(after))
    end[places] += (start[places] - end[places]) * (1 - share)
    moves = map(math.dist, before["position"].tolist(), after["position"].tolist())
    rescues = before["rescues"].tolist(), after["rescues"].tolist(), after["rescued"].tolist()
    for car, (move, earlier, later, rescued) in enumerate(zip(moves, *rescues, strict=True)):
        # A rescued car jumps; it does not fly there through the scenery.
        if rescued or earlier != later or move > LONGEST_MOVE:
            mixed[car] = after[car]
    return mixed


def copy_of(*tables: Table[Body]) -> Table[Body]:
    """One after another. It is far quicker than NumPy's own copy, which goes field by field."""
    content = bytearray().join(table.tobytes() for table in tables)
    return cast("Table[Body]", np.frombuffer(content, Body.dtype))


@cache
def _float_places(cars: int) -> Ints:
    """Which of the 64-bit fields in a table of so many are floats."""
    fields = [Body.dtype[name] for name in Body.dtype.names or ()]
    kinds = [field.base.kind for field in fields for _ in range(field.itemsize // 8)] * cars
    return np.flatnonzero(np.array(kinds) == "f")


class Stance(NamedTuple):
    """How a car stands over the road. For so few cars, plain numbers are quicker than arrays."""

    position: Vector
    forward: Vector
    up: Vector
    drop: float  # to the road; SHADOW_REACH where there is none
    road: Hit

    @property
    def axes(self) -> Axes:
        return axes_along(self.forward, self.up)

    def at(self, ahead: float, aside: float, above: float) -> Vector:
        return moved(self.position, turned(self.axes, ahead, aside, above), 1.0)


def stances_of(bodies: Table[Body], solids: Solids) -> list[Stance]:
    stances, length = [], SHADOW_REACH + _PROBE_ABOVE
    for car, ((x, y, z), forward, up) in enumerate(rows_of(bodies, "position", "forward", "up")):
        road = solids.below(car, (x, y, z + _PROBE_ABOVE), length)
        stances.append(Stance((x, y, z), forward, up, road.share * length - _PROBE_ABOVE, road))
    return stances
