"""Finds the timing events (G2) that a crossing could ever run, whatever conditions and macros do.

They are then run on every crossing, so that no wrong guess about another event can lose a lap.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from podrace.files.track_file import MacroTables
from podrace.track.course import CHECKPOINT, CHECKPOINT_BACKWARDS, LAP_LINE, LAP_LINE_BACKWARDS
from podrace.track.decode.chains import BREAK, ELSE, MACRO, TESTS, TIMING, Chain, Named

BACKWARDS = {LAP_LINE: LAP_LINE_BACKWARDS, CHECKPOINT: CHECKPOINT_BACKWARDS}

# The actions in the chain's order, each with whether the file runs it on every crossing.
Timing = dict[int, bool]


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
    for reached in holders.values():
        pending = list(reached)
        while pending:
            found = callers[pending.pop()] - reached
            reached |= found
            pending += found
    return dict(holders)
