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
    return {name: value for name, value in inputs.items() if not _is_default(function, name, value)}


def _edits(function: CaseSet, inputs: Inputs) -> Iterator[Sequence[_Change]]:
    """The boldest first: a whole car, a whole value, one car's value, and then rounding."""
    given = {
        name: value for name, value in inputs.items() if not _is_default(function, name, value)
    }
    lists = [
        name for name in given if isinstance(given[name], list) and name not in ("place", "stamps")
    ]
    blank = {
        name: 0 if name == "path_point" and function.needs_paths else function.default(name)
        for name in lists
    }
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


def _is_default(function: CaseSet, name: str, value: Any) -> bool:
    default = function.default(name)
    return value in (default, [default] * function.cars) or (name == "place" and value == 1)
