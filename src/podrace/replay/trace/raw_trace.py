"""Takes a recorder's own units, numbering and axes, and tells from a trace which those are."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from podrace.replay.conventions import Convention
from podrace.replay.drive import LEAST_SHARE_ON_ROAD, require_on_road, share_on_road
from podrace.replay.trace.trace_file import POINTS, Trace, read_columns, read_results
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, LARGEST_UNITS, ONE
from podrace.support.records import Floats
from podrace.track.choices import MOST_CARS
from podrace.track.geometry import lengths
from podrace.track.model import Track

_Columns = dict[str, Floats]

_MILLISECOND = 1000
# In units a second. Times in milliseconds put a car under the first, and 16.16 under the second.
_SLOWEST_PACE = 0.2
_SLOWEST_PACE_IN_MILLISECONDS = 0.003
_FASTEST_PACE = 2000
_FEWEST_MOVES, _SHORTEST_DRIVE = 5, 20.0  # that tell a pace
_ROWS_TRIED = 50_000
_CLEARLY_MORE = 0.15  # of the positions, on the road


class RawTrace:
    """A trace as its recorder wrote it."""

    def __init__(self, path: Path, given: Collection[Convention]) -> None:
        self.stored = stored = read_results(path)
        self._path, self._given = path, {*given, *stored.race.conventions}
        self._sheet = read_columns(path, Convention.MILLISECONDS in self._given)
        self.first_car = int(Convention.CARS_FROM_1 in self._given)
        self._some = {name: _signed(c) for name, c in _sampled(self._sheet.columns).items()}
        self._counting_signs = _counting_signs(self._sheet.columns, stored.cars())

    @np.errstate(all="ignore")  # the numbers are not checked yet
    def trace(self, track: Track) -> Trace:
        """Uses the rows up. A refusal names the options that would explain it."""
        try:
            self._convert(self._sheet.columns, track)
            some = _sampled(self._sheet.columns)
            trace = Trace(self._path, self._sheet, self.stored)
            del self._sheet
            share = require_on_road(self._path, track, trace.positions)
            # A short drive along the X axis is partly over the road, whichever way is up.
            is_doubtful = share < 1 - _CLEARLY_MORE and Convention.Y_UP not in self._given
            if is_doubtful and self._signs(track).get(Convention.Y_UP):
                raise InputError(self._path, f"only {share:.0%} of its positions are on the road")
            self._require_pace(some)
        except InputError as error:
            advice = "".join(f". {sentence[:-1]}" for sentence in self.advice(track))
            raise InputError(error.source, error.cause + advice) from error
        return trace

    @np.errstate(all="ignore")
    def advice(self, track: Track) -> list[str]:
        """The options that the numbers call for, and those given that they contradict."""
        signs = self._signs(track)
        lacking = [f"--{name}" for name, seen in signs.items() if seen and name not in self._given]
        wrong = [f"--{name}" for name in sorted(self._given) if signs.get(name) is False]
        advice = [f"Its numbers call for {' '.join(lacking)}."] if lacking else []
        return advice + ([f"Its numbers do not fit {' '.join(wrong)}."] if wrong else [])

    def _convert(self, columns: _Columns, track: Track) -> None:
        given = self._given
        if given & {Convention.RAW_POSITIONS, Convention.RAW_TIMES}:
            for name in columns:
                columns[name] = _signed(columns[name])
        points = [names for names in POINTS if names[0] in columns]
        if Convention.RAW_POSITIONS in given:
            columns |= {name: columns[name] / ONE for names in points for name in names}
        if Convention.Y_UP in given:
            side, _ = _best_side(track, _positions(_sampled(columns)))
            for _, y, z in points:
                columns[y], columns[z] = side * columns[z], columns[y]
        if Convention.MILLISECONDS in given:
            columns["time"] /= _MILLISECOND
        elif Convention.RAW_TIMES in given and _is_whole(columns["time"]):
            columns["time"] /= ONE
        if "crossed_at" in columns:
            columns["crossed_at"] /= self._unit_of(np.fmax.reduce(columns["crossed_at"]), columns)
        columns["car"] -= self.first_car
        if Convention.PLACES_FROM_0 in given and "place" in columns:
            columns["place"] += 1
        self._convert_results(columns)

    def _convert_results(self, columns: _Columns) -> None:
        """The results file follows the same conventions, except where it plainly has ours."""
        records, race, cars = self.stored.results, self.stored.race, np.ptp(columns["car"]) + 1
        if self.first_car and 0 not in [*race.humans, *self.stored.cars()]:
            race.humans = [car - 1 for car in race.humans]
            for record in records:
                record.car -= 1
        from_0 = Convention.PLACES_FROM_0 in self._given and all(r.place != cars for r in records)
        unit = self._unit_of(max((max(r.numbers()) for r in records), default=0), columns)
        for record in records:
            record.place = record.place if record.place is None else record.place + from_0
            record.total = record.total and record.total / unit
            record.laps = record.laps and [lap / unit for lap in record.laps]
            record.splits = record.splits and [[s / unit for s in row] for row in record.splits]

    def _unit_of(self, latest: float, columns: _Columns) -> int:
        """The game's times need not be in the unit of the recorder's own clock."""
        units = [1, *[_MILLISECOND] * (Convention.MILLISECONDS in self._given)]
        units += [ONE] * (Convention.RAW_TIMES in self._given)
        end = max(columns["time"].max(), 1)
        return min(units, key=lambda unit: abs(np.log(latest / unit / end))) if latest > 0 else 1

    def _require_pace(self, columns: _Columns) -> None:
        """Times in the wrong unit give a race that agrees, and is a thousand times too long."""
        pace = _pace(columns, _positions(columns))
        is_scaled = self._given & {Convention.MILLISECONDS, Convention.RAW_TIMES}
        if pace is not None and (pace < _SLOWEST_PACE or (is_scaled and pace > _FASTEST_PACE)):
            raise InputError(self._path, f"its cars move at {pace:.2g} units a second")

    def _signs(self, track: Track) -> dict[Convention, bool]:
        """For each convention that the numbers can tell, whether they follow it."""
        positions = _positions(self._some)
        is_raw = _is_whole(positions) and bool(np.abs(positions).max() > LARGEST_UNITS)
        positions = np.clip(positions / (ONE if is_raw else 1), -LARGEST_UNITS, LARGEST_UNITS)
        signs = {Convention.RAW_POSITIONS: is_raw, **_time_signs(self._some, positions)}
        signs |= self._counting_signs
        share, turned = share_on_road(track, positions), _best_side(track, positions)[1]
        if max(share, turned) >= LEAST_SHARE_ON_ROAD and abs(share - turned) > _CLEARLY_MORE:
            signs[Convention.Y_UP] = turned > share
        return signs


@np.errstate(all="ignore")
def _counting_signs(columns: _Columns, listed: list[int]) -> dict[Convention, bool]:
    signs, lowest, highest = {}, columns["car"].min(), columns["car"].max()
    if lowest < 1 or highest == MOST_CARS or (0 in listed and highest not in listed):
        signs[Convention.CARS_FROM_1] = bool(lowest >= 1)
    if "place" in columns:
        first, last = np.fmin.reduce(columns["place"]), np.fmax.reduce(columns["place"])
        signs[Convention.PLACES_FROM_0] = bool(first == 0 and last <= highest - lowest)
    return signs


def _time_signs(columns: _Columns, positions: Floats) -> dict[Convention, bool]:
    end, pace = columns["time"].max(), _pace(columns, positions)
    if pace is not None:
        unit = 1 if pace >= _SLOWEST_PACE else _MILLISECOND
        unit = ONE if pace < _SLOWEST_PACE_IN_MILLISECONDS else unit
    elif end > LARGEST_UNITS:
        unit = ONE if end > LARGEST_UNITS * _MILLISECOND else _MILLISECOND
    else:
        return {}
    latest = np.fmax.reduce(columns.get("crossed_at", np.zeros(1)))
    has_raw_stamps = bool(latest > max(end / unit, 1) * _MILLISECOND * 2)
    return {
        Convention.RAW_TIMES: unit == ONE or has_raw_stamps,
        Convention.MILLISECONDS: unit == _MILLISECOND,
    }


def _pace(columns: _Columns, positions: Floats) -> float | None:
    """The speed under which half of the distance was driven; None if the cars hardly move."""
    order = np.argsort(columns["car"], kind="stable")
    spans, steps = np.diff(columns["time"][order]), lengths(np.diff(positions[order], axis=0))
    moves = (np.diff(columns["car"][order]) == 0) & (spans > 1e-9) & (steps > 0)
    if moves.sum() < _FEWEST_MOVES or steps[moves].sum() < _SHORTEST_DRIVE:
        return None
    speeds = steps[moves] / spans[moves]
    return float(np.quantile(speeds, 0.5, weights=steps[moves], method="inverted_cdf"))


def _best_side(track: Track, positions: Floats) -> tuple[int, float]:
    """Y-up axes may be of either hand: the sign that makes their Z our Y, and its share of road."""
    turned = np.clip(positions[:, [0, 2, 1]], -LARGEST_UNITS, LARGEST_UNITS)
    shares = {side: share_on_road(track, turned * [1, side, 1]) for side in (-1, 1)}
    return max(shares.items(), key=lambda each: each[1])


def _sampled(columns: _Columns) -> _Columns:
    return {name: c[:: len(c) // _ROWS_TRIED | 1].copy() for name, c in columns.items()}


def _positions(columns: _Columns) -> Floats:
    return np.column_stack([columns[axis] for axis in "xyz"])


def _signed(numbers: Floats) -> Floats:
    """Words that were read as unsigned."""
    return np.where((numbers > LARGEST) & (numbers < 1 << 32), numbers - (1 << 32), numbers)


def _is_whole(numbers: Floats) -> bool:
    return bool((numbers == np.rint(numbers)).all())
