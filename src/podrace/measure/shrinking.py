"""Makes a case smaller for as long as it still shows the same difference."""

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from podrace.measure.sets.case_batch import CaseSet, Inputs
from podrace.support.fixed import ONE

# Each round asks twice, and each asking starts a port afresh.
_ROUNDS = 3

# A name, the car or None for the whole value, and a number, a function of the old one, or None to
# leave it out.
_Change = tuple[str, int | None, Any]
# The places of the cases that still differ, last first; if asked, only for the same cause.
Probe = Callable[[list[Inputs], bool], Iterable[int]]


def shrunk(function: CaseSet, inputs: Inputs, probe: Probe) -> Inputs:
    for _ in range(_ROUNDS):
        edits = list(_edits(function, inputs))
        alone = [_edited(inputs, edit) for edit in edits]
        harmless = [edits[place] for place in sorted(probe(alone, False))]
        together = list(itertools.accumulate(harmless, _edited, initial=inputs))[1:]
        furthest = next(iter(probe(together, True)), None)
        if furthest is None:
            break
        inputs = together[furthest]
        if furthest == len(together) - 1 and function.cars == 1:
            break
    return _given(function, inputs)


def _edits(function: CaseSet, inputs: Inputs) -> Iterator[Sequence[_Change]]:
    """The boldest first: a whole car, a whole value, one car's value, and then rounding."""
    given = _given(function, inputs)
    lists = [n for n in given if isinstance(given[n], list) and n not in ("place", "stamps")]
    blank = {name: function.default(name) for name in lists}
    blank |= {"path_point": 0} if function.needs_paths else {}
    of_cars = [
        [(name, car, blank[name]) for name in lists if given[name][car] != blank[name]]
        for car in range(function.cars)
    ]
    yield from filter(None, of_cars)
    yield from ([(name, None, None)] for name in given)
    yield from ([change] for changes in of_cars for change in changes)
    for name, value in given.items():
        numbers = enumerate(value) if name in lists else [(None, value)]
        yield from ([(name, car, _rounded)] for car, n in numbers if _rounded(n) != n)


def _rounded(number: Any) -> Any:
    if isinstance(number, float):
        return float(round(number))
    return round(number / ONE) * ONE if isinstance(number, int) and abs(number) > ONE else number


def _edited(inputs: Inputs, changes: Sequence[_Change]) -> Inputs:
    result = {name: copy.copy(value) for name, value in inputs.items()}
    for name, car, value in changes:
        if value is None:
            result.pop(name, None)
        elif name in result and car is None:
            result[name] = value(result[name])
        elif name in result:
            result[name][car] = value(result[name][car]) if callable(value) else value
    return result


def _given(function: CaseSet, inputs: Inputs) -> Inputs:
    """Those that are not as they would be if left out."""
    usual = {name: function.default(name) for name in inputs}
    usual |= {"place": 1} if function.cars == 1 else {}
    return {n: v for n, v in inputs.items() if v not in (usual[n], [usual[n]] * function.cars)}
