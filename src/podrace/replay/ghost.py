"""Takes one of the original's ghosts as a drive, and compares the times and lanes that it stores.

How the game numbers them is open, and a ghost stores neither the difficulty nor a driver's lane
number. Each is settled once for a whole run, as whatever fits best, and the report says how.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.files.ghost_file import Ghost, StoredTimes, read_ghost
from podrace.files.installed import find_game, game_around
from podrace.library import load_track
from podrace.replay.comparison import Comparison, Coverage, Difference, FinalRecord, compare_record
from podrace.replay.drive import (
    LEAST_SHARE_ON_ROAD,
    Drive,
    History,
    ReplayOptions,
    blocks_through,
    boundaries_at,
    choices_in,
    require_on_road,
    share_on_road,
)
from podrace.rules.record import CarResult
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Ints
from podrace.track.choices import MOST_CARS, MOST_LAPS, Damage, Difficulty
from podrace.track.course import NONE
from podrace.track.model import Track

_MOST_LEVELS_TRIED = 16
_TIMINGS = {0: "", 1: ", a frame late", -1: ", a frame early"}


class GhostTimes(NamedTuple):
    """In 16.16."""

    start: int | None  # the run from the signal to the line, where it is timed apart
    laps: list[int]
    total: int  # 0 if it is not set
    splits: Ints | None  # [lap, split], as durations
    split_reading: str

    @property
    def unlisted(self) -> int:
        """How much of the total is in none of the other times."""
        return self.total - sum(self.laps) - (self.start or 0)

    @property
    def omits_laps(self) -> bool:
        return self.total > 0 and 2 * self.unlisted > min(self.laps, default=0)


def settle_times(stored: StoredTimes) -> GhostTimes:
    start = int(stored.laps[0]) if _begins_with_start(stored) else None
    laps = stored.laps if start is None else stored.laps[1:]
    laps = laps[laps > 0]
    if stored.total > 0 and len(laps):
        # Those that add up to the total, or come nearest, are the race's.
        beyond = np.cumsum(laps) - stored.total
        laps = laps[: np.minimum(abs(beyond), abs(beyond + (start or 0))).argmin() + 1]
    splits, reading = _as_durations(stored.splits[: len(laps)], laps, start or 0)
    return GhostTimes(start, laps.tolist(), max(stored.total, 0), splits, reading)


def _begins_with_start(stored: StoredTimes) -> bool:
    """The first row of splits tells which time is lap 1's. Failing that, their sizes do."""
    first, second, _, fourth = stored.laps.tolist()
    spans = {int(stored.splits[0].sum()), int(stored.splits[0].max())} - {0}
    if second <= 0 or first in spans:
        return False
    return bool(spans & {second, first + second} or fourth > 0 or 2 * first < second)


def _as_durations(stored: Ints, laps: Ints, start: int) -> tuple[Ints | None, str]:
    """Splits are durations, or run through the lap or the race: whichever fits the lap times."""
    counts = set((stored > 0).sum(axis=1).tolist())
    if len(counts) != 1 or counts == {0}:
        return None, "not the same number for each lap"
    splits = stored[stored > 0].reshape(len(stored), -1)
    readings = {
        "durations": splits,
        "running times in the lap": np.diff(splits, prepend=0),
        "running times in the race": np.diff(splits.ravel(), prepend=0).reshape(splits.shape),
    }
    for name, durations in list(readings.items()):
        readings[f"{name}, from the signal"] = from_the_line = durations.copy()
        from_the_line[0, 0] -= start
    best = min(readings, key=lambda name: abs(readings[name].sum(1) - laps[: len(splits)]).sum())
    return readings[best], best


def compare_times(
    comparison: Comparison, times: GhostTimes, result: CarResult, history: History
) -> None:
    """Our lap 1 runs from the signal (G4), so ours are first put in the ghost's terms."""
    end, began = int(history.clocks[-1]) / ONE, 0.0
    if times.start is not None:
        start, line = times.start / ONE, _first_crossing(history)
        comparison.check(Difference(min(start, end), 0, "start", start, line), start == line)
        result, began = _from_the_line(result, times, line or 0)
    if times.omits_laps:
        result = replace(result, laps=result.laps[: len(times.laps)])
        history.drive.untested.append(f"Laps after lap {len(times.laps)}: the ghost stores none.")
    per_lap = history.drive.course.gates.checkpoints + 1
    splits = times.splits if times.splits is not None and times.splits.shape[1] == per_lap else None
    if splits is None:
        history.drive.untested.append(f"Splits: the ghost does not store {per_lap} for each lap.")
    record = FinalRecord(
        car=0,
        total=times.total / ONE or None,
        laps=[lap / ONE for lap in times.laps] or None,
        splits=None if splits is None else (splits / ONE).tolist(),
    )
    compare_record(comparison, record, result, Coverage(until=end, began=began), end)


def _first_crossing(history: History) -> float | None:
    """As any crossing, it is stamped with the start of its frame."""
    started = np.flatnonzero(history["lap"][:, 0] > 0)
    return int(history.clocks[max(started[0] - 1, 0)]) / ONE if len(started) else None


def _from_the_line(result: CarResult, times: GhostTimes, line: float) -> tuple[CarResult, float]:
    """Also when lap 1 then begins. A total that is only the laps' sum begins where they do."""
    if not result.laps:
        return result, line
    is_sum_of_laps = 2 * times.unlisted < -(times.start or 0)
    if is_sum_of_laps and times.laps[0] / ONE > result.laps[0] - line / 2:
        return result, 0.0
    (first_lap, *laps), ((first_split, *splits), *rows) = result.laps, result.splits
    return replace(
        result,
        laps=[first_lap - line, *laps],
        splits=[[first_split - line, *splits], *rows],
        total=result.total and result.total - line * is_sum_of_laps,
    ), line


class GhostRun:
    """One run of a ghost. Its cars are players, and its drive begins at the start signal."""

    def __init__(self, path: Path, options: ReplayOptions) -> None:
        ghost = read_ghost(path)
        count = len(ghost.sequences)
        number = options.run or next((n for n, s in enumerate(ghost.sequences, 1) if s.stored), 1)
        if not 1 <= number <= count:
            raise InputError(path, f"has no run {number}: it has {count}")
        sequence = ghost.sequences[number - 1]
        driven = sequence.cars[0].positions / ONE
        track = options.given_track() or _find_track(path, ghost, driven, options)
        require_on_road(path, track, driven)
        self.times = settle_times(sequence.stored) if sequence.stored else None
        self.cars, self.first = sequence.cars[:MOST_CARS], boundaries_at(sequence.times, 0)
        self.clocks = clocks = np.maximum(sequence.times[self.first :], 0)
        positions = self.stacked("positions")
        drivers, numbers = [car.driver or "Ghost" for car in self.cars], list(range(len(self.cars)))
        settings = RaceSettings(cars=len(numbers), damage=Damage.OFF, **choices_in(options))
        blocks, field = blocks_through(clocks, positions), (drivers, numbers, positions[0], numbers)
        drive = Drive(path, track, settings, blocks, *field, clock=clocks[0])
        likely = bool(options.reverse or ghost.reverse)
        ways = [way for way in (likely, not likely) if way in track.directions] or [likely]
        surveys = (History(_raced_with(drive, laps=MOST_LAPS, reverse=way), ()) for way in ways)
        survey = max(surveys, key=_gates_passed)
        laps = options.laps or _laps_raced(self.times, survey) or track.laps
        self.drive = _raced_with(survey.drive, laps=laps)
        if count > 1:
            self.drive.untested += [f"The other runs: this is run {number} of {count}; see --run."]

    def stacked(self, name: str) -> NDArray[Any]:
        """One of the cars' arrays, as [boundary, car]."""
        return np.stack([getattr(car, name)[self.first :] for car in self.cars], axis=1)


def _find_track(path: Path, ghost: Ghost, driven: Floats, options: ReplayOptions) -> Track:
    game = (None if options.game else game_around(path)) or find_game(options.game)
    if game is None:
        raise InputError(path, "a ghost needs its track: give --track, or --game DIR")
    if ghost.track_index is None:
        entries = [entry for entry in game.tracks if entry.id == ghost.track_id]
    else:
        # Whether the index counts from 0 or from 1 is open.
        positions = (ghost.track_index, ghost.track_index - 1)
        entries = [entry for at in positions for entry in game.tracks if entry.position == at]
    for entry in entries:
        track = load_track(entry.path, game)
        if share_on_road(track, driven) >= LEAST_SHARE_ON_ROAD:
            return track
    named = f"does not lie on {entries[0].name}, which it names" if entries else ""
    cause = named or f"names a track that is not in {game.folder}"
    raise InputError(path, f"{cause}; give --track")


def _raced_with(drive: Drive, **settings: Any) -> Drive:
    return replace(drive, settings=replace(drive.settings, **settings))


def _gates_passed(survey: History) -> tuple[int, int]:
    car = survey.standings.cars[0]
    return car.lap, car.checkpoint


def _laps_raced(times: GhostTimes | None, survey: History) -> int | None:
    """There is room for few lap times. A longer race ended with the lap nearest to its total."""
    if times is None or not times.omits_laps:
        return len(times.laps) if times else None
    ends = survey.standings.stamps[0].reshape(MOST_LAPS, -1)[:, -1]
    return max(int(np.abs(ends - times.total).argmin()) + 1, len(times.laps))


class _Fit(NamedTuple):
    misses: Ints  # the boundaries that differ
    ours: Ints  # at each boundary, numbered as the ghost does
    reading: str


def compare_lanes(comparison: Comparison, run: GhostRun, difficulty: Difficulty | None) -> None:
    drive = run.drive
    for index, car in enumerate(run.cars):
        # A player's channel, if there is one, presumably stands still.
        if car.lanes is None or car.sections is None or np.ptp(car.sections) == 0:
            continue
        if len(drive.course.paths.points) == 0:
            drive.untested.append(f"Car {index}'s lanes and sections: the track has no race paths.")
            continue
        stored = np.array([car.sections, car.lanes])[:, run.first :]
        # The grid's lane is not P7's choice, so lanes count from the first change of section.
        stored[:, np.cumsum(stored[0] != stored[0, 0]) == 0] = NONE
        choices = _lane_fits(drive, index, difficulty, *stored)
        fits = min(choices, key=lambda fits: sum(len(fit.misses) for fit in fits))
        for field, theirs, (missed, ours, _) in zip(("section", "lane"), stored, fits, strict=True):
            comparison.count(field, len(missed), (theirs >= 0).sum())
            if len(missed):
                values = int(theirs[missed[0]]), int(ours[missed[0]])
                first = Difference(int(run.clocks[missed[0]]) / ONE, index, field, *values)
                comparison.differ(first, missed, index)
        readings = f"sections {fits[0].reading}; lanes {fits[1].reading}"
        drive.untested.append(f"Assumed for car {index}, as the best fit: {readings}.")


def _lane_fits(
    drive: Drive, car: int, asked: Difficulty | None, stored_sections: Ints, stored_lanes: Ints
) -> Iterator[tuple[_Fit, _Fit]]:
    """At each difficulty: for the track's driver of the car's name, or else each lane number."""
    name = drive.drivers[car].strip().casefold()
    for difficulty in [asked] if asked else dict.fromkeys([Difficulty.NORMAL, *Difficulty]):
        raced = _raced_with(drive, difficulty=difficulty)
        _, lanes, paths, *_ = raced.course
        if len(paths.points) == 0:
            continue
        drivers = drive.track.drivers.get(difficulty, [])
        named = [driver.level for driver in drivers if driver.name.strip().casefold() == name]
        for level in named[:1] or np.unique(lanes.lanes["level"])[:_MOST_LEVELS_TRIED].tolist():
            computers = replace(raced, players=(), levels=[level] * len(drive.drivers))
            taken = History(computers, ("lane",))["lane"][:, car]
            sections = lanes.lanes["section"][taken]
            within = taken - lanes.sections["first_lane"][sections]
            ways = {"within the section": within, "through the course": taken}
            note = f", on {difficulty} with lane number {level}{' as listed' if named else ''}"
            section_fit = _best_fit(stored_sections, {"counted": sections})
            yield section_fit, _best_fit(stored_lanes, ways, note)


def _best_fit(stored: Ints, counted: dict[str, Ints], note: str = "") -> _Fit:
    fits = []
    for (late, timing), (way, ours), first in product(_TIMINGS.items(), counted.items(), (0, 1)):
        ours = ours.take(np.arange(len(ours)) - late, mode="clip") + first
        misses = np.flatnonzero((stored >= 0) & (ours != stored))
        fits.append(_Fit(misses, ours, f"{way} from {first}{timing}{note}"))
    return min(fits, key=lambda fit: len(fit.misses))
