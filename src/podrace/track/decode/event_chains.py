"""Follows a file's event chains, finds their timing events, and compiles the rest into steps.

Timing events run on every crossing, so that no wrong guess about another event can lose a lap.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from podrace.files.track_file import (
    END_OF_CHAIN,
    MacroTables,
    StoredDirection,
    StoredEvent,
    TrackFile,
)
from podrace.support.fixed import ONE
from podrace.track import course
from podrace.track.decode.graph import reachable
from podrace.track.model import Findings

MOST_EVENTS_IN_A_CHAIN = 1000
# In a direction's gates, and again in the macros. Where there are many chains, they share it.
MOST_EVENTS = 100_000
MOST_STEPS = 1 << 18

BEGIN, ELSE, CLOSE, BREAK, MACRO = "debut-cond", "...sinon...", "fin-cond", "}}} (rupture)", "macro"
TESTS = {
    "? joueur": course.IF_PLAYER,
    "? concurrent": course.IF_COMPUTER,
    "? tour": course.IF_LAP,
    "? proba unique": course.IF_CHANCE,
}
TIMING = {
    "p-chrono tour": course.LAP_LINE,
    "n-chrono tour": course.LAP_LINE_BACKWARDS,
    "p-chrono inter": course.CHECKPOINT,
    "n-chrono inter": course.CHECKPOINT_BACKWARDS,
    "troncon": course.NEW_SECTION,
    "tronçon": course.NEW_SECTION,
}
_SWITCHES = {
    "wrong-way off": (course.SET_WRONG_WAY_OFF, 1),
    "wrong-way on": (course.SET_WRONG_WAY_OFF, 0),
    "degats off": (course.SET_DAMAGE_OFF, 1),
    "degats on": (course.SET_DAMAGE_OFF, 0),
    "tunnel entree": (course.SET_TUNNEL, 1),
    "tunnel sortie": (course.SET_TUNNEL, 0),
    "reverb voiture": (course.SET_REVERB, 1),
    "reset reverb voit": (course.SET_REVERB, 0),
    "camera libre": (course.SET_CEILING, 0),
    "all macros off": (course.DISABLE_ALL_MACROS, 1),
    "all macros on": (course.DISABLE_ALL_MACROS, 0),
    "contrainte": (course.CONSTRAIN, 0),
}
_MACRO_CHANGES = {
    "init macro": (course.RESET_MACRO, "reset"),
    "active macro": (course.ENABLE_MACRO, "enable"),
    "desactive macro": (course.DISABLE_MACRO, "disable"),
    "remplace macro": (course.REPLACE_MACRO, "replace"),
    "echange macros": (course.SWAP_MACROS, "swap"),
}
_ANIMATING = {
    "lance anim": course.START_ANIMATION,
    "fige anim": course.FREEZE_ANIMATION,
    "arret anim": course.STOP_ANIMATION,
}
_CEILING = "camera plafond"
_PHASES = ("charge", "depart", "arrivee", "fincourse")  # in the order of `course.PHASES`

OEM_NEW_SECTION = 36
# An OEM file names no type. These are inferred from their parameters' sizes.
_OEM_NAMES = {
    1: "Active Macro",
    **dict(enumerate(("Aff Env OFF", "Aff Env ON", "All Macros OFF", "All Macros ON"), 2)),
    6: "Arret Anim",
    **dict(enumerate(("Deplace Anim", "Desactive Macro", "Echange Macros", "Fige Anim"), 12)),
    **dict(enumerate(("Init Macro", "Lance Anim", "Macro"), 19)),
    **dict(enumerate(("N-Chrono Inter", "N-Chrono Tour", "P-Chrono Inter", "P-Chrono Tour"), 22)),
    **dict(enumerate(("Pistes cachees", "Reinit Anim", "Relance Anim", "Remplace Macro"), 26)),
    **dict(enumerate(("Reset Reverb Voit", "Reverb Voiture"), 30)),
    **dict(enumerate(("Son Localisé", "Son Source", "Son Statique", "Stop Anim"), 32)),
    **dict(enumerate(("Troncon", "Tue Sons Localisés"), OEM_NEW_SECTION)),
}

BACKWARDS = {
    course.LAP_LINE: course.LAP_LINE_BACKWARDS,
    course.CHECKPOINT: course.CHECKPOINT_BACKWARDS,
}

# The actions in the chain's order, each with whether the file runs it on every crossing.
Timing = dict[int, bool]


class Named(NamedTuple):
    """An event, with its type looked up."""

    name: str  # as the file spells it
    key: str  # as the tables above do
    number: int  # of its parameter
    word: int | None  # that parameter's first


Chain = list[Named]


def follow_chains(
    file: TrackFile, events: list[StoredEvent], firsts: Sequence[int], findings: Findings, of: str
) -> dict[int, Chain]:
    """The chain from each first event. It ends at a cycle, and at an event that is not there."""
    chains: dict[int, Chain] = {first: [] for first in firsts}
    uses = sum(first != END_OF_CHAIN for first in firsts)
    most = min(MOST_EVENTS // max(uses, 1), MOST_EVENTS_IN_A_CHAIN)
    for first, chain in chains.items():
        index, seen = first, set[int]()
        while 0 <= index < len(events) and index not in seen and len(seen) < most:
            seen.add(index)
            chain.append(named_event(file, events[index]))
            index = events[index].next
        if index != END_OF_CHAIN:
            why = f"names event {index}, of {len(events)}"
            if 0 <= index < len(events):
                why = "loops" if index in seen else f"has over {most:,} events"
            findings.assume(f"a chain of {of} {why}, and is taken to end there")
    return chains


def macro_chains(file: TrackFile, findings: Findings) -> list[Chain]:
    if len(file.macros) > course.MOST_MACROS:
        findings.assume(f"only the first {course.MOST_MACROS:,} macros are run")
    firsts = file.macros[: course.MOST_MACROS]
    chains = follow_chains(file, file.macro_events, firsts, findings, "the macros")
    return [chains[first] for first in firsts]


def named_event(file: TrackFile, event: StoredEvent) -> Named:
    name, word = "", None
    if 0 <= event.type < len(file.event_types):
        name, parameters = file.event_types[event.type]
        if 0 <= event.parameter < len(parameters):
            word = int.from_bytes(parameters[event.parameter][:4], "little", signed=True)
    if file.release == "oem":
        name = _OEM_NAMES.get(event.type, "")
    return Named(name or f"type {event.type}", name.strip().casefold(), event.parameter, word)


class Compiler:
    """Gathers the steps of one direction's chains. Timing events are `TimingFinder`'s to find."""

    def __init__(self, file: TrackFile, macros: list[Chain], findings: Findings) -> None:
        self._file, self._macro_count, self._findings = file, len(macros), findings
        self._steps = [[course.END, 0, 0]]
        self._macros = [self.add(chain) for chain in macros]

    def add(self, chain: Chain) -> int:
        """The chain's first step, or NO_CHAIN if it does nothing."""
        steps, first = self._steps, len(self._steps)
        # For each open condition, the steps that jump to its else or its end.
        blocks: list[list[list[int]]] = [[]]
        breaks, tests = [], 0
        begins = [place for place, event in enumerate(chain) if event.key == BEGIN]
        tests_come_first = all(place and chain[place - 1].key in TESTS for place in begins)
        for event in chain:
            waiting, step = blocks[-1], None
            if event.key == BEGIN:
                blocks.append([waiting.pop() for _ in range(tests if tests_come_first else 0)])
            elif event.key == ELSE:
                steps.append([course.JUMP, 0, 0])
                self._land(waiting)
                waiting.append(steps[-1])
            elif event.key == CLOSE:
                # Tests with nothing to guard inside their brackets guard what follows.
                unused = [waiting.pop() for _ in range(tests if tests == len(waiting) else 0)]
                self._land(blocks.pop() if len(blocks) > 1 else waiting)
                blocks[-1] += unused
            elif event.key == BREAK:
                steps.append([course.JUMP, 0, 0])
                breaks.append(steps[-1])
            elif event.key not in TIMING and (step := self._step(event)):
                steps.append(step)
            if step and event.key in TESTS:
                waiting.append(step)
            tests = tests + bool(step) if event.key in TESTS else 0
        for waiting in (*blocks, breaks):
            self._land(waiting)
        if all(action <= course.IF_CHANCE for action, _, _ in steps[first:]):
            del steps[first:]
            return course.NO_CHAIN
        steps.append([course.END, 0, 0])
        return first

    def finish(self, direction: StoredDirection) -> course.Chains:
        """With the phases' chains, and as yet no row for any gate."""
        named = {name.strip().casefold(): first for name, first in direction.phases.items()}
        firsts = [named.get(phase, END_OF_CHAIN) for phase in _PHASES]
        events = direction.phase_events
        chains = follow_chains(self._file, events, firsts, self._findings, "the phases")
        phases = [self.add(chains[first]) for first in firsts]
        if len(self._steps) == 1:
            return course.NO_CHAINS
        actions, numbers, others = np.array(self._steps).T
        return course.NO_CHAINS._replace(
            steps=course.Step.table(len(actions), action=actions, number=numbers, other=others),
            macros=np.array(self._macros, np.int64),
            phases=np.array(phases, np.int64),
        )

    def _land(self, jumps: list[list[int]]) -> None:
        while jumps:
            jumps.pop()[2] = len(self._steps)

    def _step(self, event: Named) -> list[int] | None:
        if event.key in _SWITCHES:
            return [*_SWITCHES[event.key], 0]
        if event.key in TESTS:
            step = _test(TESTS[event.key], event.word)
        elif event.key == MACRO:
            step = self._on_macros(course.RUN_MACRO, event.number)
        elif event.key in _MACRO_CHANGES:
            action, name = _MACRO_CHANGES[event.key]
            table = getattr(self._file.macro_tables, name)
            is_listed = 0 <= event.number < len(table)
            step = self._on_macros(action, table[event.number]) if is_listed else None
        elif event.key in _ANIMATING:
            is_known = event.word is not None and 0 <= event.word < course.MOST_ANIMATIONS
            step = [_ANIMATING[event.key], event.word or 0, 0] if is_known else None
        elif event.key == _CEILING:
            step = _ceiling(event.word or 0)
        else:
            self._findings.skipped_events.add(event.name)
            return None
        if step is None:
            self._findings.assume(f"'{event.name}' is left out where its parameter makes no sense")
        return step

    def _on_macros(self, action: int, named: int | tuple[int, int]) -> list[int] | None:
        macros = named if isinstance(named, tuple) else (named, 0)
        return [action, *macros] if min(macros) >= 0 and max(macros) < self._macro_count else None


def _test(action: int, word: int | None) -> list[int] | None:
    if action in (course.IF_PLAYER, course.IF_COMPUTER):
        return [action, 0, 0]
    if word is None or word < 0:
        return None
    if action == course.IF_LAP:
        return [action, word if word % ONE else word // ONE, 0]
    return [action, word * ONE // 100 if word <= 100 else word, 0]


def _ceiling(word: int) -> list[int] | None:
    height = word * ONE if word <= course.HIGHEST_CEILING else word
    if not 0 < height <= course.HIGHEST_CEILING * ONE:
        return None
    return [course.SET_CEILING, max(height, course.LOWEST_CEILING * ONE), 0]


class TimingFinder:
    def __init__(self, macros: list[Chain], tables: MacroTables) -> None:
        pairs = [*tables.replace, *tables.swap]
        changed = {*tables.disable, *(macro for pair in pairs for macro in pair)}
        steady = {n: list(_unguarded(c)) for n, c in enumerate(macros) if n not in changed}
        self._surely = _reach(steady, [])
        # Which of a pair replaces which is a guess, as is the field by which `Macro` names one.
        calls = [(n, e.word) for n, chain in enumerate(macros) for e in chain if e.key == MACRO]
        self._possibly = _reach(
            dict(enumerate(macros)), [*pairs, *((b, a) for a, b in pairs), *calls]
        )

    def timing(self, chain: Chain) -> Timing:
        sure = set(_actions(_unguarded(chain), self._surely, by_word=False))
        return {action: action in sure for action in _actions(chain, self._possibly, by_word=True)}


def settle_sides(along: Timing, against: Timing) -> tuple[Timing, Timing]:
    """Leaves no crossing that both counts and undoes, and no doubtful undoing on its own."""
    sides = dict(along), dict(against)
    for forwards, backwards in BACKWARDS.items():
        leads = [_weight(side, forwards) - _weight(side, backwards) for side in sides]
        best = max((n for n, s in zip(leads, sides, strict=True) if forwards in s), default=None)
        for side, lead in zip(sides, leads, strict=True):
            # Where doubts leave the two sides level, counting on both would count a shuttle.
            is_second = side is sides[1] and forwards in sides[0] and not side.get(forwards)
            if forwards in side and lead == best and not is_second:
                side.pop(backwards, None)
            elif best is not None:
                side.pop(forwards, None)
            elif not side.get(backwards):
                side.pop(backwards, None)
    return sides


def _weight(side: Timing, action: int) -> int:
    return (action in side) + side.get(action, False)


def _unguarded(chain: Chain) -> Iterator[Named]:
    for event in chain:
        if event.key in TESTS or event.key in (ELSE, BREAK):
            return
        yield event


def _actions(events: Iterable[Named], reach: dict[int, set[int]], by_word: bool) -> Iterator[int]:
    for event in events:
        if event.key in TIMING:
            yield TIMING[event.key]
        elif event.key == MACRO:
            named = {event.number, event.word if by_word else None}
            yield from (action for action, macros in reach.items() if named & macros)


def _reach(
    macros: dict[int, Chain], stand_ins: list[tuple[int, int | None]]
) -> dict[int, set[int]]:
    """For each action, the macros that lead to it. The first of a pair can run the second."""
    callers, holders = defaultdict(set), defaultdict(set)
    for caller, called in stand_ins:
        callers[called].add(caller)
    for number, chain in macros.items():
        for event in chain:
            if event.key == MACRO:
                callers[event.number].add(number)
            elif event.key in TIMING:
                holders[TIMING[event.key]].add(number)
    return {action: reachable(own, callers.__getitem__) for action, own in holders.items()}
