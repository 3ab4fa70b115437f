"""Tallies how far recorded answers and ours agree, and compares final records (R1, R5)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from podrace.rules.record import CarResult
from podrace.support.fixed import LARGEST, ONE, to_fixed
from podrace.support.records import Floats, Ints
from podrace.track.choices import MOST_CARS, MOST_LAPS

_MOST_SPLITS = 1000
# A crossing this close to the last sample may have fallen after it.
_LAST_MOMENT = 0.05

Seconds = Annotated[float, Meta(ge=-LARGEST / ONE, le=LARGEST / ONE)]
Splits = Annotated[list[Seconds], Meta(max_length=_MOST_SPLITS)]
# A time's field, when it ended, both values, and how many splits it spans.
_Time = tuple[str, float, float | None, float | None, int]


@dataclass
class Agreement:
    matched: int = 0
    compared: int = 0

    @property
    def share(self) -> float:
        return self.matched / self.compared


@dataclass(frozen=True)
class Difference:
    time: float
    car: int | None  # None for the digest, which is of all cars
    field: str
    recorded: Any
    computed: Any


@dataclass(frozen=True)
class Run:
    """Samples in a row that each differ in something."""

    start: float
    end: float
    samples: int
    fields: list[str]
    cars: list[int]


class Comparison:
    def __init__(self, most_samples: int) -> None:
        self.agreement: dict[str, Agreement] = {}
        self._most_samples = most_samples
        self._firsts: dict[str, Difference] = {}  # by field, in the order that they were found
        self._misses: dict[str, NDArray[np.uint8]] = {}  # for each sample, a bit for each car

    def count(self, field: str, missed: int, compared: int) -> None:
        if compared:
            agreement = self.agreement.setdefault(field, Agreement())
            agreement.matched += int(compared - missed)
            agreement.compared += int(compared)

    def check(self, candidate: Difference, matches: bool) -> None:
        """One value that belongs to no sample, such as a lap time."""
        self.count(candidate.field, not matches, 1)
        if not matches:
            self.differ(candidate)

    def differ(self, first: Difference, samples: Ints | None = None, cars: Ints | int = 0) -> None:
        """Notes that these cars differ in these samples, and the first such difference."""
        if first.time < self._firsts.setdefault(first.field, first).time:
            self._firsts[first.field] = first
        if samples is not None:
            if first.field not in self._misses:
                self._misses[first.field] = np.zeros(self._most_samples, np.uint8)
            np.bitwise_or.at(self._misses[first.field], samples, np.uint8(1 << cars))

    def first_difference(self, explained: Collection[str] = ()) -> Difference | None:
        """One in an explained field comes first only if there is no other."""
        firsts = self._firsts.values()
        return min(firsts, key=lambda each: (each.field in explained, each.time), default=None)

    def differing(self, times: Ints, *fields: str) -> Ints:
        """The times of the samples that differ in any of these fields."""
        return times.compress(self._cars(len(times), fields) != 0)

    def runs(self, times: Ints, most: int) -> tuple[list[Run], int]:
        """The first runs of differing samples, and how many there are in all."""
        cars = self._cars(len(times), self._misses)
        edges = np.flatnonzero(np.diff(cars != 0, prepend=False, append=False)).reshape(-1, 2)
        runs = [
            Run(
                start=int(times[first]) / ONE,
                end=int(times[end - 1]) / ONE,
                samples=end - first,
                fields=[field for field, bits in self._misses.items() if bits[first:end].any()],
                cars=[car for car in range(MOST_CARS) if (cars[first:end] >> car & 1).any()],
            )
            for first, end in edges[:most].tolist()
        ]
        return runs, len(edges)

    def _cars(self, samples: int, fields: Collection[str]) -> NDArray[np.uint8]:
        cars = np.zeros(samples, np.uint8)
        for field in self._misses.keys() & fields:
            cars |= self._misses[field][:samples]
        return cars


class FinalRecord(Struct):
    """One car's. What a recorder leaves out is not compared."""

    car: Annotated[int, Meta(ge=0, lt=MOST_CARS)]
    place: int | None = None
    driver: str | None = None
    finished: bool | None = None
    total: Seconds | None = None
    laps: Annotated[list[Seconds], Meta(max_length=MOST_LAPS)] | None = None
    splits: Annotated[list[Splits], Meta(max_length=MOST_LAPS + 1)] | None = None
    rescues: Annotated[int, Meta(ge=0, le=1 << 31)] = 0

    def finish(self) -> float | None:
        return self.total if self.total and self.finished is not False else None

    def stamps(self) -> Ints:
        """When the car crossed timing gates, as far as the record tells."""
        if durations := list(chain(*self.splits or [])) or self.laps:
            return np.cumsum(to_fixed(durations))
        return to_fixed([finish] if (finish := self.finish()) else [])

    def numbers(self) -> list[float]:
        return [self.total or 0, *(self.laps or []), *chain(*self.splits or [])]


class Coverage(NamedTuple):
    """How much of a car's race was seen, and how precisely, in seconds."""

    until: float = np.inf
    first_lap: int = 1  # the first that was seen whole
    tolerance: float = 0.0
    tolerance_per_term: float = 0.0  # for a time summed from rounded ones
    began: float = 0.0  # when the record's first lap did


def rounding_of(seconds: Floats) -> float:
    """The step to which these times were rounded when written; 0 if they are exact in 16.16."""

    def off_step(step: float) -> float:
        return float(np.abs(seconds / step - np.rint(seconds / step)).max(initial=0))

    if off_step(1 / ONE) < 0.04:
        return 0.0
    for step in (1e-2, 1e-3, 1e-4):
        if off_step(step) < 1e-4:
            return step
    # Five decimals are a third of a 16.16 step at worst, so they still name it exactly.
    return 0.0 if off_step(1 / ONE) < 0.34 else 1 / ONE


def record_of(result: CarResult) -> FinalRecord:
    return FinalRecord(**{name: getattr(result, name) for name in FinalRecord.__struct_fields__})


def compare_record(
    comparison: Comparison, record: FinalRecord, result: CarResult, seen: Coverage, end: float
) -> None:
    """Compares what lies within the part of the race that was seen. It ended at `end`."""

    def check(field: str, time: float, recorded: object, computed: object, same: bool) -> None:
        comparison.check(Difference(min(time, end), result.car, field, recorded, computed), same)

    for field, time, recorded, computed, terms in _times(record, result, seen):
        if computed is None and field != "splits" and time > seen.until - _LAST_MOMENT:
            continue
        # Half a step, so that exact times are compared exactly.
        allowed = seen.tolerance + terms * seen.tolerance_per_term + 0.5 / ONE
        same = recorded is not None and computed is not None and abs(recorded - computed) <= allowed
        check(field, time, recorded, computed, same)
    finish = record.finish()
    is_over = result.finished or seen.until == np.inf
    if record.finished is not None and (is_over or (finish or end) < seen.until - _LAST_MOMENT):
        same = record.finished == result.finished
        check("finished", finish or end, record.finished, result.finished, same)
    if record.place is not None and is_over:
        same = record.place == result.place
        check("final_place", finish or end, record.place, result.place, same)


def _times(record: FinalRecord, result: CarResult, seen: Coverage) -> Iterator[_Time]:
    per_lap = max((len(splits) for splits in result.splits), default=1)
    skipped = seen.first_lap - 1
    if record.laps is not None:
        began = seen.began + sum(record.laps[:skipped])
        yield from _paired("laps", record.laps[skipped:], result.laps, began, per_lap)
    if record.splits is not None:
        # Results list whole laps only; `laps` tells of one that is missing.
        started = seen.began + sum(chain(*record.splits[:skipped]))
        for stored, ours in zip(record.splits[skipped:], result.splits, strict=False):
            yield from _paired("splits", stored, ours, started, 1) if stored else ()
            started += sum(stored)
    if (finish := record.finish()) is not None:
        yield "total", finish, finish, result.total, per_lap * len(result.laps)


def _paired(
    field: str, recorded: Sequence[float], computed: Sequence[float], time: float, terms: int
) -> Iterator[_Time]:
    for stored, ours in zip_longest(recorded, computed):
        time += ours if stored is None else stored
        yield field, time, stored, ours, terms
