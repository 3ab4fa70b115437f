"""Takes one sample of the race from a process, by following a profile's addresses and pointers."""

from dataclasses import dataclass, field

import numpy as np

from podrace.measure.needs import IncompleteProfileError, describe_needs, unmet_needs
from podrace.measure.packing import Bytes, Place, numbers_in, values_of
from podrace.measure.processes import ReadMemory
from podrace.measure.profile import Field, MemoryLayout, Profile
from podrace.measure.vocabulary import ARRAYS, CALL, CARS, ORDER, ORIGIN, POSITION
from podrace.support.errors import InputError
from podrace.support.records import Ints
from podrace.track.course import NONE

Sample = dict[str, Ints]  # each car's values; the race's are one element long

_NEEDS = ("clock", "cars.x", "cars.y", "cars.z")
_TRACKER = ("lane", "link", "path_point", "point_number")
_RECORD = ("place", "lap", "checkpoint", "crossed_at", "wrong_way", "finished", "total", "stamps")
_WANTED = {
    CALL: ("clock", "laps", "checkpoints", "number_of_cars"),
    ORDER: ("car",),
    CARS: (*POSITION, *ORIGIN, *_TRACKER, *_RECORD, "is_player"),
}
_TRIES = 8


class UnreadableError(Exception):
    """The game holds no race just now."""


class TornError(Exception):
    """The game was writing its cars throughout."""


@dataclass
class _Reading:
    cars: int
    starts: dict[str, list[int]]  # each structure's rows, or its first
    numbers: list[tuple[MemoryLayout, Field, Ints]] = field(default_factory=list)


class Sampler:
    def __init__(self, profile: Profile, read: ReadMemory, cars: int) -> None:
        reachable = profile.reachable()
        if unmet := unmet_needs(_NEEDS, reachable):
            gaps = describe_needs(profile, unmet, reachable)
            raise IncompleteProfileError(profile.source, {"capture": gaps})
        for layout in reachable:
            if isinstance(layout.address, str):
                cause = f"{layout.name}: capture needs a number, not the export {layout.address!r}"
                raise InputError(profile.source, cause)
        self._layouts = {layout.name: layout for layout in reachable}
        self._read, self._cars = read, cars

    def sample(self) -> Sample:
        """The first values that two readings in a row agree on.

        The game does not pause for us, so one reading may hold parts of two frames.
        """
        last = None
        for _ in range(_TRIES):
            reading = self._reading()
            content = [numbers.tobytes() for _, _, numbers in reading.numbers]
            if content == last:
                sample = self._decode(reading)
                # A game that is held up half-way through a pass reads the same twice, but is torn.
                if len(set(places := sample.get("place", ()))) == len(places):
                    return sample
            last = content
        raise TornError

    def _reading(self) -> _Reading:
        fixed = {name: each.address for name, each in self._layouts.items()}
        reading = _Reading(self._cars, {n: [at] for n, at in fixed.items() if isinstance(at, int)})
        pending = [layout for layout in self._layouts.values() if layout.rows in _WANTED]
        while ready := [layout for layout in pending if layout.name in reading.starts]:
            # The number of cars may be among the globals, so they go first.
            layout = min(ready, key=lambda each: each.rows != CALL)
            pending.remove(layout)
            if (rows := self._rows(layout, reading)) is not None:
                self._note_fields(layout, rows, reading)
        return reading

    def _rows(self, layout: MemoryLayout, reading: _Reading) -> Bytes | None:
        starts, count = reading.starts[layout.name], 1 if layout.rows == CALL else reading.cars
        if len(starts) == 1:
            parts = [self._read(starts[0], count * layout.size)]
        else:
            parts = [self._read(start, layout.size) for start in starts[:count]]
        content = b"".join(part or b"" for part in parts)
        if len(content) < count * layout.size:
            return None
        return np.frombuffer(content, np.uint8).reshape(count, layout.size)

    def _note_fields(self, layout: MemoryLayout, rows: Bytes, reading: _Reading) -> None:
        for each in layout.fields:
            if not each.leads_to and each.value not in _WANTED[layout.rows]:
                continue
            numbers = numbers_in(rows, each, None if each.value in ARRAYS else 1)
            if each.leads_to:
                starts = (numbers[: 1 if each.address_of else None, 0] - each.plus).tolist()
                reading.starts.setdefault(each.leads_to, starts)
                continue
            if each.value == "number_of_cars":
                count = int(values_of(each, CALL, numbers, {})[0, 0])
                if count < 1:
                    raise UnreadableError("it has no cars")
                reading.cars = min(count, reading.cars)
            reading.numbers.append((layout, each, numbers))

    def _decode(self, reading: _Reading) -> Sample:
        places = {n: Place(at[0], self._layouts[n].size) for n, at in reading.starts.items()}
        sample: Sample = {}
        for layout, each, numbers in reading.numbers:
            name, numbers = each.value or "", numbers[: reading.cars]
            if each.to is None or each.to in places:
                values = values_of(each, layout.rows, numbers, places)
                sample.setdefault(name, values if name in ARRAYS else values[:, 0])
        if absent := [need for need in _NEEDS if need.removeprefix("cars.") not in sample]:
            raise UnreadableError(f"it has no memory where the profile puts {absent[0]}")
        if not sample.keys() >= set(ORIGIN):
            sample = {name: values for name, values in sample.items() if name not in ORIGIN}
        if "car" in sample:
            order = sample.pop("car")
            is_whole = sorted(order.tolist()) == list(range(len(order)))
            sample.setdefault("place", np.argsort(order) + 1 if is_whole else order * 0)
        if "point_number" not in sample and {"link", "path_point"} <= sample.keys():
            self._add_point_numbers(sample, places)
        return sample

    def _add_point_numbers(self, sample: Sample, places: dict[str, Place]) -> None:
        """By each link's first point, from whichever structure holds it."""
        for name, (start, size, _) in places.items():
            for each in self._layouts[name].fields if self._layouts[name].rows == "links" else ():
                if each.value == "first_point" and (each.to is None or each.to in places):
                    offsets = (size * sample["link"]).tolist()
                    parts = [self._read(start + n, size) if n >= 0 else None for n in offsets]
                    rows = np.frombuffer(b"".join(part or bytes(size) for part in parts), np.uint8)
                    numbers = numbers_in(rows.reshape(-1, size), each)[:, 0]
                    firsts = values_of(each, "links", numbers, places)
                    is_lost = np.array([part is None for part in parts]) | (firsts < 0)
                    sample["point_number"] = np.where(is_lost, NONE, sample["path_point"] - firsts)
