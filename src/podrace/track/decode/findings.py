"""What decoding learns about a file, and how it gives up on part of one."""

from dataclasses import dataclass, field

MOST_ASSUMPTIONS = 100  # that are kept


class UnraceableError(Exception):
    """A direction or a course makes no sense under any reading."""


@dataclass
class Findings:
    readings: dict[str, list[str]] = field(default_factory=dict)
    skipped_events: set[str] = field(default_factory=set)
    where: str = ""  # the direction, or the course, that is being decoded
    assumed: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # and where
    unusable_paths: list[str] = field(default_factory=list)

    def assume(self, assumption: str) -> None:
        """Says how a doubt was settled, naming things by number only."""
        if assumption in self.assumed or len(self.assumed) < MOST_ASSUMPTIONS:
            way, _, difficulty = self.where.partition(" ")
            levels = self.assumed.setdefault(assumption, {}).setdefault(way, [])
            if difficulty not in levels:
                levels.append(difficulty)

    def assumptions(self) -> list[str]:
        def courses(ways: dict[str, list[str]]) -> str:
            return ", ".join(f"{way} {'/'.join(levels)}".strip() for way, levels in ways.items())

        return [f"{assumption} ({courses(ways)})" for assumption, ways in self.assumed.items()]

    def read_as(self, meaning: str, reading: str) -> None:
        held = self.readings.setdefault(meaning, [])
        if reading not in held:
            held.append(reading)


def refuse_above(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise UnraceableError(f"it has {count:,} {things}, and the limit is {limit:,}")
