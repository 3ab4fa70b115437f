"""Compares the lanes and sections that a ghost stores for its computer cars with ours (P6, P7).

How the game numbers them is open, and a ghost stores neither the difficulty nor a driver's lane
number. Each is settled once for a whole run, as whatever fits best, and the report says how.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from podrace.replay.comparison import Comparison, Difference
from podrace.replay.drive import Drive, History
from podrace.replay.ghost import GhostRun, ghost_start
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Ints
from podrace.track.choices import Difficulty

_MOST_LEVELS_TRIED = 16
_TIMINGS = {0: "", 1: ", a frame late", -1: ", a frame early"}


class _Fit(NamedTuple):
    ours: Ints  # at each boundary, numbered as the ghost does
    misses: Bools
    reading: str


class _Choices(NamedTuple):
    """Ours for one car, at each boundary."""

    assumed: str
    sections: Ints
    lanes: dict[str, Ints]  # by how they are counted


def compare_lanes(comparison: Comparison, run: GhostRun, difficulty: Difficulty | None) -> None:
    drive = run.drive
    for index, car in enumerate(run.sequence.cars[: len(drive.drivers)]):
        # A player's channel, if there is one, presumably stands still.
        if car.lanes is None or car.sections is None or np.ptp(car.sections) == 0:
            continue
        if len(drive.course.paths.points) == 0:
            drive.untested.append(f"Car {index}'s lanes and sections: the track has no race paths.")
            continue
        stored = {"section": car.sections[run.first_frame :], "lane": car.lanes[run.first_frame :]}
        # The grid's lane is not P7's choice, so lanes count from the first change of section.
        under_way = np.cumsum(stored["section"] != stored["section"][0]) > 0
        known = {field: under_way & (numbers >= 0) for field, numbers in stored.items()}
        fits = min(
            (_best_fits(ours, stored, known) for ours in _choices(run, index, difficulty)),
            key=lambda fits: sum(fit.misses.sum() for fit in fits.values()),
        )
        clocks = np.maximum(run.sequence.times[run.first_frame :], 0)
        for field, fit in fits.items():
            missed = np.flatnonzero(fit.misses)
            comparison.count(field, known[field].sum() - len(missed), known[field].sum())
            if len(missed):
                comparison.mark(field, missed, np.full(len(missed), index))
                values = int(stored[field][missed[0]]), int(fit.ours[missed[0]])
                comparison.differ(Difference(int(clocks[missed[0]]) / ONE, index, field, *values))
        readings = "; ".join(f"{field}s {fit.reading}" for field, fit in fits.items())
        drive.untested.append(f"Assumed for car {index}, as the best fit: {readings}.")


def _choices(run: GhostRun, index: int, asked: Difficulty | None) -> Iterator[_Choices]:
    """At each difficulty: for the track's driver of the car's name, or else each lane number."""
    track, name = run.drive.track, run.drive.drivers[index].strip().casefold()
    for difficulty in [asked] if asked else dict.fromkeys([Difficulty.NORMAL, *Difficulty]):
        drive = replace(run.drive, settings=replace(run.drive.settings, difficulty=difficulty))
        if len(drive.course.paths.points) == 0:
            continue
        drivers = track.drivers.get(difficulty, [])
        named = [driver.level for driver in drivers if driver.name.strip().casefold() == name]
        for level in named[:1] or np.unique(drive.course.lanes.lanes["level"])[:_MOST_LEVELS_TRIED]:
            assumed = f"on {difficulty} with lane number {level}{' as listed' if named else ''}"
            yield _Choices(assumed, *_taken(drive, run, index, int(level)))


def _taken(drive: Drive, run: GhostRun, index: int, level: int) -> tuple[Ints, dict[str, Ints]]:
    start = ghost_start(run.sequence, run.first_frame, drive.track, drive.settings, level)
    taken = History(replace(drive, start=start), ("lane",)).complete()["lane"][:, index]
    lanes = drive.course.lanes
    sections = lanes.lanes["section"][taken]
    within = taken - lanes.sections["first_lane"][sections]
    return sections, {"within the section": within, "through the course": taken}


def _best_fits(ours: _Choices, stored: dict[str, Ints], known: dict[str, Bools]) -> dict[str, _Fit]:
    def best(field: str, counted: dict[str, Ints], suffix: str = "") -> _Fit:
        fits = []
        for (late, timing), (way, numbers), first in product(
            _TIMINGS.items(), counted.items(), (0, 1)
        ):
            numbers = numbers.take(np.arange(len(numbers)) - late, mode="clip") + first
            misses = known[field] & (numbers != stored[field])
            fits.append(_Fit(numbers, misses, f"{way} from {first}{timing}{suffix}"))
        return min(fits, key=lambda fit: fit.misses.sum())

    return {
        "section": best("section", {"counted": ours.sections}),
        "lane": best("lane", ours.lanes, f", {ours.assumed}"),
    }
