"""What can spoil a race. A fault names places by number only, so it holds no game content."""

from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    UNREADABLE = "unreadable"
    UNRACEABLE = "unraceable"
    UNUSABLE_PATHS = "unusable race paths"
    VALUE_RISES = "value rises"
    UNREACHABLE_LINK = "unreachable link"
    DEAD_END = "dead end"
    LANE_OFF_ROAD = "lane off the road"
    LANE_THROUGH_WALL = "lane through a wall"
    GATE_MISSED = "gate missed"
    GRID_IN_THE_AIR = "grid slot in the air"
    GRID_PAST_THE_LINE = "grid slot past the line"
    BACKWARDS = "faces backwards"
    UNFINISHED = "unfinished"
    OUR_BUG = "bug in podrace"
    TOO_CROWDED = "too crowded"


@dataclass
class Fault:
    kind: Kind
    detail: str
    direction: str | None = None
    difficulties: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        course = " ".join([self.direction or "", "/".join(self.difficulties)]).strip()
        return f"{self.kind}: {self.detail}" + (f" ({course})" if course else "")


def direction_name(reverse: bool) -> str:
    return "reverse" if reverse else "forward"
