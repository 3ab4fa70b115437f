"""Hits damage the part that took them, damage slows a car, and a pit repairs it."""

from typing import Annotated

import numpy as np

from podrace.sim.physics.chassis import Chassis
from podrace.sim.settings import FRAME_SECONDS
from podrace.sim.state import Body
from podrace.sim.vectors import Vector, dot, load
from podrace.support.kernel import inline_kernel, kernel
from podrace.support.records import Floats, Record, Table
from podrace.track.model import Track

HARMLESS_IMPACT = 6.0
WRECKING_IMPACT = 60.0  # this much more ruins a part at once
PARTS_TO_WEAR_OUT = 3.0  # ruining so many slows a car as much as it can be slowed
USUAL_REPAIR_SECONDS = 3.0
FRONT, SIDE, REAR = 0, 2, 4  # each left part; the right one follows it


class PitZone(Record):
    corner_x: Annotated[Floats, 4]
    corner_y: Annotated[Floats, 4]
    bottom: float
    top: float
    repair: float  # of each part, in a frame


def pit_zones(track: Track) -> Table[PitZone]:
    corners = np.array([pit.corners for pit in track.pits], np.float64).reshape(-1, 4, 3)
    heights = np.array([max(pit.height, 2.0) for pit in track.pits])
    seconds = track.repair_seconds if track.repair_seconds > 0 else USUAL_REPAIR_SECONDS
    return PitZone.table(
        len(corners),
        corner_x=corners[..., 0],
        corner_y=corners[..., 1],
        bottom=corners[..., 2].min(axis=1) - 1,
        top=corners[..., 2].max(axis=1) + heights,
        repair=FRAME_SECONDS / seconds,
    )


@kernel
def take_hit(body: Body, chassis: Chassis, lever: float, push: Vector, speed: float) -> None:
    """Notes a hit, `lever` ahead of the centre, that pushes along `push`."""
    body.impact = max(body.impact, speed)
    if speed <= HARMLESS_IMPACT or chassis.fragile == 0 or chassis.damage_off:
        return
    ahead = lever - chassis.radius * dot(push, load(body.forward))
    end = 0.6 * chassis.reach
    part = FRONT if ahead > end else REAR if ahead < -end else SIDE
    left_share = min(max(0.5 - dot(push, load(body.left)), 0.0), 1.0)
    harm = (speed - HARMLESS_IMPACT) / WRECKING_IMPACT
    body.damage[part] = min(body.damage[part] + harm * left_share, 1.0)
    body.damage[part + 1] = min(body.damage[part + 1] + harm * (1 - left_share), 1.0)
    _mend(body, chassis, 0.0)


@inline_kernel
def visit_pits(pits: Table[PitZone], body: Body, chassis: Chassis) -> None:
    body.repairing = 0
    if chassis.wear > 0:
        for index in range(len(pits)):
            if _holds(pits[index], load(body.position)):
                body.repairing = 1
                _mend(body, chassis, pits[index].repair)
                break


@inline_kernel
def _holds(pit: PitZone, point: Vector) -> bool:
    if not pit.bottom <= point[2] <= pit.top:
        return False
    on_the_left = 0
    for corner in range(4):
        x, y, following = pit.corner_x[corner], pit.corner_y[corner], (corner + 1) & 3
        along_x, along_y = pit.corner_x[following] - x, pit.corner_y[following] - y
        on_the_left += 1 if along_x * (point[1] - y) > along_y * (point[0] - x) else 0
    # All four edges agree inside, whichever way they wind. A zone with no area holds nothing.
    has_area = pit.corner_x[0] != pit.corner_x[2] or pit.corner_y[0] != pit.corner_y[2]
    return bool(has_area) and on_the_left % 4 == 0


@kernel
def _mend(body: Body, chassis: Chassis, amount: float) -> None:
    total = 0.0
    for part in range(6):
        body.damage[part] = max(body.damage[part] - amount, 0.0)
        total += body.damage[part]
    chassis.wear = min(total / PARTS_TO_WEAR_OUT, 1.0)
