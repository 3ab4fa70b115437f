"""Tallies how far the recorded answers and ours agree."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from podrace.support.fixed import ONE
from podrace.support.records import Bools, Ints

# Fields in 16.16, which are reported in seconds or units.
_FIXED_FIELDS = ("value", "crossed_at", "best_lap", "total", "wrong_way_time")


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


class _Misses(NamedTuple):
    samples: Ints  # ascending, each once
    cars: Ints  # a bit for each car


class Comparison:
    def __init__(self) -> None:
        self.agreement: dict[str, Agreement] = {}
        self._firsts: dict[str, Difference] = {}  # by field, in the order that they were found
        self._misses: dict[str, list[_Misses]] = {}

    def count(self, field: str, matched: int, compared: int) -> None:
        if compared:
            agreement = self.agreement.setdefault(field, Agreement())
            agreement.matched += int(matched)
            agreement.compared += int(compared)

    def check(self, candidate: Difference, matches: bool) -> None:
        """One value that belongs to no sample, such as a lap time."""
        self.count(candidate.field, matches, 1)
        if not matches:
            self.differ(candidate)

    def differ(self, difference: Difference) -> None:
        first = self._firsts.get(difference.field)
        if first is None or difference.time < first.time:
            self._firsts[difference.field] = difference

    def differing_fields(self) -> list[str]:
        return [field for field, agreement in self.agreement.items() if agreement.share < 1]

    def first_difference(self, explained: Collection[str] = ()) -> Difference | None:
        """One in an explained field comes first only if there is no other."""
        firsts = self._firsts.values()
        return min(firsts, key=lambda each: (each.field in explained, each.time), default=None)

    def mark(self, field: str, samples: Ints, cars: Ints) -> None:
        """Notes that these cars differ in these samples."""
        distinct, places = np.unique(samples, return_inverse=True)
        bits = np.zeros(len(distinct), np.int64)
        np.bitwise_or.at(bits, places, 1 << cars)
        self._misses.setdefault(field, []).append(_Misses(distinct, bits))

    def differing(self, samples: int, *fields: str) -> Bools:
        """Which samples differ in any of these fields."""
        differs = np.zeros(samples, bool)
        for field in fields:
            for misses in self._misses.get(field, []):
                differs[misses.samples] = True
        return differs

    def runs(self, times: Ints, most: int) -> tuple[list[Run], int]:
        """The first runs of differing samples, and how many there are in all."""
        by_field = {field: self.differing(len(times), field) for field in self._misses}
        cars = np.zeros(len(times), np.int64)
        for misses in (each for listed in self._misses.values() for each in listed):
            cars[misses.samples] |= misses.cars
        edges = np.flatnonzero(np.diff(cars != 0, prepend=False, append=False)).reshape(-1, 2)
        runs = []
        for first, end in edges[:most].tolist():
            bits = int(np.bitwise_or.reduce(cars[first:end]))
            runs.append(
                Run(
                    start=int(times[first]) / ONE,
                    end=int(times[end - 1]) / ONE,
                    samples=end - first,
                    fields=[f for f, differs in by_field.items() if differs[first:end].any()],
                    cars=[car for car in range(bits.bit_length()) if bits >> car & 1],
                )
            )
        return runs, len(edges)


def shown(field: str, number: int) -> float:
    return int(number) / ONE if field in _FIXED_FIELDS else int(number)
