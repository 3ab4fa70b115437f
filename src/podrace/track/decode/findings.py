"""What decoding learns about a file, and how it gives up on part of one."""

from dataclasses import dataclass, field


class UnraceableError(Exception):
    """A direction or a course makes no sense under any reading."""


@dataclass
class Findings:
    readings: dict[str, list[str]] = field(default_factory=dict)
    skipped_events: set[str] = field(default_factory=set)

    def read_as(self, meaning: str, reading: str) -> None:
        held = self.readings.setdefault(meaning, [])
        if reading not in held:
            held.append(reading)


def refuse_above(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise UnraceableError(f"it has {count:,} {things}, and the limit is {limit:,}")
