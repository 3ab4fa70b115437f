"""Reduces a gate's event chain to the actions that the rules run (G2)."""

from podrace.files.track_file import END_OF_CHAIN, EventType, StoredEvent, TrackFile
from podrace.track.course import (
    CHECKPOINT,
    CHECKPOINT_BACKWARDS,
    LAP_LINE,
    LAP_LINE_BACKWARDS,
    NEW_SECTION,
)
from podrace.track.decode.findings import Findings, UnraceableError

MOST_EVENTS_IN_A_CHAIN = 1000

_ACTIONS = {
    "p-chrono tour": LAP_LINE,
    "n-chrono tour": LAP_LINE_BACKWARDS,
    "p-chrono inter": CHECKPOINT,
    "n-chrono inter": CHECKPOINT_BACKWARDS,
    "troncon": NEW_SECTION,
    "tronçon": NEW_SECTION,
}
_MACRO = "macro"


def chain_actions(
    file: TrackFile, events: list[StoredEvent], first: int, findings: Findings
) -> list[int]:
    """Each action once, in the chain's order, with macros expanded. A cycle ends the chain."""
    actions: list[int] = []
    seen: set[tuple[bool, int]] = set()
    pending = [(False, first)]
    while pending:
        in_macro, index = place = pending.pop()
        if index == END_OF_CHAIN or place in seen:
            continue
        seen.add(place)
        if len(seen) > MOST_EVENTS_IN_A_CHAIN:
            raise UnraceableError(f"its chain has over {MOST_EVENTS_IN_A_CHAIN:,} events")
        table = file.macro_events if in_macro else events
        if not 0 <= index < len(table):
            raise UnraceableError(f"its chain names event {index}, of {len(table)}")
        event = table[index]
        pending.append((in_macro, event.next))
        is_named = 0 <= event.type < len(file.event_types)
        kind = file.event_types[event.type] if is_named else EventType(f"type {event.type}")
        name = kind.name.strip().casefold()
        if name in _ACTIONS:
            actions.append(_ACTIONS[name])
        elif name == _MACRO and 0 <= (macro := _macro_number(kind, event)) < len(file.macros):
            pending.append((True, file.macros[macro]))
        else:
            findings.skipped_events.add(kind.name)
    return list(dict.fromkeys(actions))


def _macro_number(kind: EventType, event: StoredEvent) -> int:
    if 0 <= event.parameter < len(kind.parameters) and kind.parameters[event.parameter]:
        return int.from_bytes(kind.parameters[event.parameter][:4], "little", signed=True)
    return event.parameter
