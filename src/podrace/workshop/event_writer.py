"""Writes a description's events and macros, and those of its tunnels, into a track file."""

import re
import struct
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from podrace.files.track_file import (
    END_OF_CHAIN,
    EventType,
    StoredConstraint,
    StoredEvent,
    StoredGate,
    TrackFile,
)
from podrace.support.fixed import ONE
from podrace.track import course
from podrace.track.choices import MOST_LAPS
from podrace.workshop.description import Impossible
from podrace.workshop.layout.stations import Layout, Road
from podrace.workshop.sections import gate_at, grid_stations

INTO_TUNNEL = ["tunnel in", "reverb on", "ceiling 5"]
OUT_OF_TUNNEL = ["tunnel out", "reverb off", "ceiling off"]

# What a description says, then the file's name for it and the size of its parameter.
_PLAIN = {
    "if player": ("? Joueur", 0),
    "if computer": ("? Concurrent", 0),
    "else": ("...Sinon...", 0),
    "end": ("FIN-COND", 0),
    "break": ("}}} (Rupture)", 0),
    "wrong way off": ("Wrong-Way OFF", 0),
    "wrong way on": ("Wrong-Way ON", 0),
    "damage off": ("Degats Off", 0),
    "damage on": ("Degats On", 0),
    "tunnel in": ("Tunnel Entree", 0),
    "tunnel out": ("Tunnel Sortie", 0),
    "reverb on": ("Reverb Voiture", 4),
    "reverb off": ("Reset Reverb Voit", 4),
    "ceiling off": ("Camera Libre", 0),
    "macros off": ("All Macros OFF", 0),
    "macros on": ("All Macros ON", 0),
}
# The same, with the least and greatest number that may follow, and its scale.
_NUMBERED = {
    "if lap": ("? Tour", 4, 0, MOST_LAPS, 1),
    "if chance": ("? Proba Unique", 4, 0, 100, 1),
    "ceiling": ("Camera Plafond", 4, course.LOWEST_CEILING, course.HIGHEST_CEILING, ONE),
    "start animation": ("Lance Anim", 44, 0, course.MOST_ANIMATIONS - 1, 1),
    "freeze animation": ("Fige Anim", 44, 0, course.MOST_ANIMATIONS - 1, 1),
    "stop animation": ("Arret Anim", 44, 0, course.MOST_ANIMATIONS - 1, 1),
}
_SPEEDS = {"limit": course.LIMIT_SPEED, "require": course.REQUIRE_SPEED}
# The file's name, and how many macros follow. Each but the first is also a table's name.
_ON_MACROS = {
    "macro": ("Macro", 1),
    "reset": ("Init Macro", 1),
    "enable": ("Active Macro", 1),
    "disable": ("Desactive Macro", 1),
    "replace": ("Remplace Macro", 2),
    "swap": ("Echange Macros", 2),
}


def add_events(file: TrackFile, layout: Layout) -> None:
    """The new gates follow the timing gates and the sections', which stay as they are."""
    writer = _Writer(file, list(layout.description.macro))
    for name, lines in layout.description.macro.items():
        with layout.faults.kept():
            file.macros.append(writer.chain(lines, file.macro_events, f'macro "{name}"', None))
    for reverse, direction in enumerate(file.directions):
        for what, road, station, run, back in _event_gates(layout):
            with layout.faults.kept():
                words: set[int] = set()
                chains = [writer.chain(each, direction.events, what, words) for each in (run, back)]
                if len(words) > 1:
                    raise Impossible(f"{what} sets two speeds, and a gate holds only one")
                for paths, word in product(filter(None, direction.paths), words):
                    paths.constraints.append(StoredConstraint(len(direction.gates), 0, word))
                direction.gates.append(StoredGate(*gate_at(road, station, 1), *chains))
        if layout.main.tunnel[grid_stations(layout.main, bool(reverse))[0]]:
            direction.phases["Depart"] = writer.chain(INTO_TUNNEL, direction.phase_events, "", None)


def _event_gates(layout: Layout) -> Iterator[tuple[str, Road, int, list[str], list[str]]]:
    for road in layout.roads:
        inside = road.tunnel[:-1]
        for station in np.flatnonzero(inside != np.roll(inside, 1)).tolist():
            run, back = (INTO_TUNNEL, OUT_OF_TUNNEL)[:: 1 if inside[station] else -1]
            yield "a tunnel", road, station, run, back
    for what, event, road, station in layout.places("event"):
        yield what, road, station, event.run, event.back


class _Writer:
    def __init__(self, file: TrackFile, macros: list[str]) -> None:
        self._file, self._macros = file, macros
        # Each type's number, and the number of each of its parameters.
        self._types: dict[str, tuple[int, dict[bytes, int]]] = {}
        for number in range(len(macros)):
            self._event("Macro", 8, number)  # so that a macro's parameter has its own number

    def chain(
        self, lines: list[str], events: list[StoredEvent], what: str, words: set[int] | None
    ) -> int:
        """Appends it to `events`, and its constraint words to `words`. Returns its first event."""
        first, depth = len(events), 0
        for before, line in pairwise(["", *lines]):
            try:
                if line in ("else", "end") and depth == 0:
                    raise Impossible('no "if" is open')
                if line == "end" and before.startswith("if "):
                    raise Impossible('its "if" is empty')
                depth += line.startswith("if ") - (line == "end")
                begin = [self._event("DEBUT-COND", 0)] if line.startswith("if ") else []
                for kind, parameter in (*begin, self._line(line, words)):
                    events.append(StoredEvent(kind, parameter, len(events) + 1))
            except Impossible as error:
                raise Impossible(f'{what} says "{line}", but {error}') from error
        if depth:
            raise Impossible(f'{what} has an "if" with no "end"')
        if not lines:
            return END_OF_CHAIN
        events[-1] = events[-1]._replace(next=END_OF_CHAIN)
        return first

    def _line(self, line: str, words: set[int] | None) -> tuple[int, int]:
        if line in _PLAIN:
            return self._event(*_PLAIN[line])
        verb, *names = line.split(" ")
        if verb in _ON_MACROS:
            return self._on_macros(verb, names)
        verb, _, number = line.rpartition(" ")
        if verb in _NUMBERED:
            name, size, least, most, scale = _NUMBERED[verb]
            return self._event(name, size, _number(number, least, most) * scale)
        if verb not in _SPEEDS:
            raise Impossible("there is no such event")
        if words is None:
            raise Impossible("a speed belongs to a gate, not to a macro")
        speed = _number(number, course.LOWEST_SPEED, course.HIGHEST_SPEED)
        words.add(_SPEEDS[verb] | speed << course.SPEED_SHIFT)
        return self._event("Contrainte", 0)

    def _on_macros(self, verb: str, names: list[str]) -> tuple[int, int]:
        name, count = _ON_MACROS[verb]
        if len(names) != count or not set(names) <= set(self._macros):
            raise Impossible(f"it needs the name of {'one macro' if count == 1 else 'two macros'}")
        macros = tuple(map(self._macros.index, names))
        if verb == "macro":
            return self._event(name, 8, *macros)
        kind, parameter = self._event(name, 4 * count, *macros)
        if parameter == len(table := getattr(self._file.macro_tables, verb)):
            table.append(macros if count == 2 else macros[0])
        return kind, parameter

    def _event(self, name: str, size: int, *numbers: int) -> tuple[int, int]:
        """Its type and its parameter's number. Either is added to the file if it is new."""
        types = self._file.event_types
        kind, parameters = self._types.setdefault(name, (len(types), {}))
        stored = struct.pack(f"<{len(numbers)}i", *numbers).ljust(size, b"\0")
        parameter = parameters.setdefault(stored, len(parameters))
        types[kind : kind + 1] = [EventType(name, tuple(parameters) if size else ())]
        return kind, parameter


def _number(text: str, least: int, most: int) -> int:
    if not (re.fullmatch("[0-9]{1,4}", text) and least <= int(text) <= most):
        raise Impossible(f"it needs a whole number from {least} to {most:,}")
    return int(text)
