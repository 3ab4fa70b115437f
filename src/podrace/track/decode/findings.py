"""What decoding learns about a file, and how it gives up on part of one."""

from dataclasses import dataclass, field

MOST_ASSUMPTIONS = 100  # that are kept


class UnraceableError(Exception):
    """A direction or a course makes no sense under any reading."""


@dataclass
class Findings:
    readings: dict[str, list[str]] = field(default_factory=dict)
    skipped_events: set[str] = field(default_factory=set)
    assumptions: list[str] = field(default_factory=list)

    def assume(self, what: str) -> None:
        if what not in self.assumptions and len(self.assumptions) < MOST_ASSUMPTIONS:
            self.assumptions.append(what)

    def read_as(self, meaning: str, reading: str) -> None:
        held = self.readings.setdefault(meaning, [])
        if reading not in held:
            held.append(reading)


def refuse_above(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise UnraceableError(f"it has {count:,} {things}, and the limit is {limit:,}")
