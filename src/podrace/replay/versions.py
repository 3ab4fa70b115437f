"""The versions of the physics and the rules. tests/helpers/pins.py holds each to its answers."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from podrace.rules.state import Standings

# Whatever decides where the cars go: the bodies, the computer drivers and rescues.
PHYSICS_VERSION = 2
# Whatever turns moves into standings.
RULES_VERSION = 2

# By then, a Troncon gate has set every computer car's tracker afresh.
OPENING_SECONDS = 10

_ORDER = ("place", "order", "final_place")
_TRACKER = ("lane", "link", "point", "path_point", "value")
_WRONG_WAY = ("wrong_way", "wrong_way_frames", "wrong_way_time")


@dataclass(frozen=True)
class Explanation:
    """Fields that differ, and that the rules have changed since the recording was made."""

    fields: list[str]
    why: str


def explain(
    differing: Sequence[str], early: Collection[str], version: int, start: Standings
) -> Explanation | None:
    """For a race that began as `start`, and was recorded under this version of the rules.

    `early` are those of the differing fields that agree again within OPENING_SECONDS.
    """
    changes = {
        f"version {since} changed {what}": altered
        for since, what, altered in _changes_in(differing, early, start)
        if since > version and set(altered) & set(differing)
    }
    fields = [field for field in differing if any(field in each for each in changes.values())]
    why = f"It was raced under version {version} of the rules, and {'; '.join(changes)}."
    return Explanation(fields, why) if changes else None


def _changes_in(
    differing: Sequence[str], early: Collection[str], start: Standings
) -> Iterator[tuple[int, str, Sequence[str]]]:
    """Each change's version, its subject, and the fields of a report that it can alter.

    Only those that can touch this race, so that no other difference is excused.
    """
    if start.cars["lap"].any():
        yield 2, "the first lap of a car that starts past the line", differing
        return
    if start.cars["is_player"].any():
        yield 2, "how a player is followed and placed", _ORDER + _TRACKER + _WRONG_WAY
    else:
        fields = [field for field in _ORDER + _TRACKER if field in early]
        yield 2, "where a tracker starts", fields
    yield 2, "when a car is told of a missed gate", ("missed_checkpoint",)
