"""Cars' bodies as drawing needs them: between frames, or standing on a grid."""

from typing import cast

import numpy as np

from podrace.sim.state import Body
from podrace.support.records import Floats, Table
from podrace.track.geometry import crosses, unit

LONGEST_MOVE = 45.0
"""A car that moves further in a frame has been put somewhere else."""

_IS_FLOAT = np.concatenate(
    [
        np.full(Body.dtype[name].itemsize // 8, Body.dtype[name].base.kind == "f")
        for name in Body.dtype.names or ()
    ]
)
_FLOATS = np.flatnonzero(_IS_FLOAT)


def standing(slots: Floats) -> Table[Body]:
    """Cars at rest on a grid: (cars, 3, 3) of position, forward axis and left axis."""
    position, forward, left = slots.transpose(1, 0, 2)
    up = crosses(forward, left)
    return Body.table(len(slots), position=position, forward=forward, left=left, up=up)


def between(before: Table[Body], after: Table[Body], share: float) -> Table[Body]:
    """The bodies a share of the way from one frame to the next. Whole numbers are the next's."""
    mixed = _numbers(after).copy()  # far quicker than a copy field by field
    start, end = _numbers(before).take(_FLOATS, axis=1), mixed.take(_FLOATS, axis=1)
    # A rescued car jumps; it does not fly there through the scenery.
    moves = np.square(after["position"] - before["position"]).sum(axis=1)
    jumped = (after["rescues"] != before["rescues"]) | (after["rescued"] != 0)
    left = np.where(jumped | (moves > LONGEST_MOVE**2), 0, 1 - share)
    mixed[:, _FLOATS] = end + (start - end) * left[:, None]
    return cast("Table[Body]", np.ndarray(len(after), Body.dtype, mixed))


def axes_of(bodies: Table[Body]) -> Floats:
    """(cars, 3, 3): each car's forward, left and up, made square and of unit length."""
    axes = np.empty((len(bodies), 3, 3))
    axes[:, 0] = unit(bodies["forward"])
    axes[:, 1] = unit(crosses(bodies["up"], axes[:, 0]))
    axes[:, 2] = crosses(axes[:, 0], axes[:, 1])
    return axes


def _numbers(bodies: Table[Body]) -> Floats:
    return np.ascontiguousarray(bodies).view(np.float64).reshape(len(bodies), len(_IS_FLOAT))
