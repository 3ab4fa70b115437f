"""Takes one of the original's ghosts as a drive, and compares the times and lanes that it stores.

How the game numbers them is open, and a ghost stores neither the difficulty nor a driver's lane
number. Each is settled once for a whole run, as whatever fits best, and the report says how.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.files.ghost_file import Ghost, GhostSequence, StoredTimes, read_ghost
from podrace.files.installed import find_game, game_around
from podrace.library import load_track
from podrace.replay.comparison import Comparison, Coverage, Difference, FinalRecord, compare_record
from podrace.replay.drive import (
    LEAST_SHARE_ON_ROAD,
    Drive,
    History,
    ReplayOptions,
    blocks_through,
    require_on_road,
    share_on_road,
    standings_at,
)
from podrace.rules.record import CarResult
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Bools, Floats, Ints
from podrace.track.choices import MOST_CARS, MOST_LAPS, Difficulty, Edition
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


class GhostRun(NamedTuple):
    drive: Drive
    sequence: GhostSequence
    first_frame: int  # of the sequence: the last before the start signal, or at it
    times: GhostTimes | None


def open_ghost(path: Path, options: ReplayOptions) -> GhostRun:
    ghost = read_ghost(path)
    number = options.run or next((n for n, s in enumerate(ghost.sequences, 1) if s.stored), 1)
    if not 1 <= number <= len(ghost.sequences):
        raise InputError(path, f"has no run {number}: it has {len(ghost.sequences)}")
    sequence = ghost.sequences[number - 1]
    driven = sequence.cars[0].positions / ONE
    track = options.given_track() or _find_track(path, ghost, driven, options)
    require_on_road(path, track, driven)
    first = max(int(np.searchsorted(sequence.times, 0, "right")) - 1, 0)
    times = settle_times(sequence.stored) if sequence.stored else None
    likely = bool(options.reverse or ghost.reverse)
    ways = [way for way in (likely, not likely) if way in track.directions] or [likely]
    endless = RaceSettings(
        laps=MOST_LAPS,
        cars=min(len(sequence.cars), MOST_CARS),
        difficulty=options.difficulty or Difficulty.NORMAL,
        edition=options.edition or Edition.GOLD,
    )
    drives = [_drive(path, track, sequence, first, replace(endless, reverse=way)) for way in ways]
    survey = max((History(each, ()) for each in drives), key=_gates_passed)
    laps = options.laps or _laps_raced(times, survey) or track.laps
    drive = _drive(path, track, sequence, first, replace(survey.drive.settings, laps=laps))
    if len(ghost.sequences) > 1:
        count = len(ghost.sequences)
        drive.untested.append(f"The other runs: this is run {number} of {count}; see --run.")
    return GhostRun(drive, sequence, first, times)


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


def _drive(
    path: Path,
    track: Track,
    sequence: GhostSequence,
    first: int,
    settings: RaceSettings,
    level: int | None = None,
) -> Drive:
    """The cars are players, unless a computer driver's lane number is given."""
    cars, numbers = sequence.cars[: settings.cars], list(range(settings.cars))
    clocks = np.maximum(sequence.times[first:], 0)
    positions = np.stack([car.positions[first:] for car in cars], axis=1)
    players, levels = (numbers, None) if level is None else ([], [level] * len(cars))
    start = standings_at(track, settings, positions[0], players, levels, clocks[0])
    drivers = [car.driver or "Ghost" for car in cars]
    return Drive(path, track, settings, drivers, numbers, start, blocks_through(clocks, positions))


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
    ours: Ints  # at each boundary, numbered as the ghost does
    misses: Bools
    reading: str


class _Taken(NamedTuple):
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
            comparison.count(field, len(missed), known[field].sum())
            if len(missed):
                values = int(stored[field][missed[0]]), int(fit.ours[missed[0]])
                first = Difference(int(clocks[missed[0]]) / ONE, index, field, *values)
                comparison.differ(first, missed, index)
        readings = "; ".join(f"{field}s {fit.reading}" for field, fit in fits.items())
        drive.untested.append(f"Assumed for car {index}, as the best fit: {readings}.")


def _choices(run: GhostRun, index: int, asked: Difficulty | None) -> Iterator[_Taken]:
    """At each difficulty: for the track's driver of the car's name, or else each lane number."""
    track, name = run.drive.track, run.drive.drivers[index].strip().casefold()
    for difficulty in [asked] if asked else dict.fromkeys([Difficulty.NORMAL, *Difficulty]):
        settings = replace(run.drive.settings, difficulty=difficulty)
        _, lanes, paths, *_ = track.course(settings.reverse, difficulty)
        if len(paths.points) == 0:
            continue
        drivers = track.drivers.get(difficulty, [])
        named = [driver.level for driver in drivers if driver.name.strip().casefold() == name]
        for level in named[:1] or np.unique(lanes.lanes["level"])[:_MOST_LEVELS_TRIED].tolist():
            drive = _drive(run.drive.path, track, run.sequence, run.first_frame, settings, level)
            taken = History(drive, ("lane",))["lane"][:, index]
            sections = lanes.lanes["section"][taken]
            within = taken - lanes.sections["first_lane"][sections]
            assumed = f"on {difficulty} with lane number {level}{' as listed' if named else ''}"
            yield _Taken(
                assumed, sections, {"within the section": within, "through the course": taken}
            )


def _best_fits(ours: _Taken, stored: dict[str, Ints], known: dict[str, Bools]) -> dict[str, _Fit]:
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
