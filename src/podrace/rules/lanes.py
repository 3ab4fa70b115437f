"""What Troncon does: it gives a car its lane, and sets its tracker (P6, P7)."""

from podrace.rules.arithmetic import Vector
from podrace.rules.graph import nearer
from podrace.rules.state import CarState
from podrace.rules.tracker import set_tracker
from podrace.support.kernel import inline_kernel, kernel
from podrace.track.course import (
    DISABLED_LANE,
    LANE_TYPE_MASK,
    NONE,
    RECOVERY_LANE,
    START_LANE,
    Lane,
    Lanes,
    Paths,
)


@inline_kernel
def is_allowed(lane: Lane) -> bool:
    """Whether the ordinary choice may take this lane."""
    is_special = RECOVERY_LANE <= lane.constraint & LANE_TYPE_MASK <= START_LANE
    return not (is_special or lane.constraint & DISABLED_LANE or lane.entry == NONE)


@kernel
def choose_lane(lanes: Lanes, section: int, level: int) -> int:
    """The allowed lane whose level is nearest, or NONE (first edition 0x4593fc)."""
    first = lanes.sections[section].first_lane
    best, best_gap = NONE, 0
    for index in range(first, first + lanes.sections[section].lane_count):
        gap = abs(lanes.lanes[index].level - level)
        if is_allowed(lanes.lanes[index]) and (best == NONE or gap < best_gap):
            best, best_gap = index, gap
    return best


@kernel
def start_section(
    lanes: Lanes, paths: Paths, car: CarState, section: int, wanted_lane: int, position: Vector
) -> None:
    first = lanes.sections[section].first_lane
    end = first + lanes.sections[section].lane_count
    is_usable = first <= wanted_lane < end and lanes.lanes[wanted_lane].entry != NONE
    lane = wanted_lane if is_usable else choose_lane(lanes, section, car.level)
    entry = NONE
    if lane != NONE:
        car.lane = lane
        entry = lanes.lanes[lane].entry
    if car.is_player:
        entry = NONE
        for index in range(first, end):
            entry = nearer(paths, entry, lanes.lanes[index].entry, position)
    if entry != NONE:
        set_tracker(paths, car, entry)
