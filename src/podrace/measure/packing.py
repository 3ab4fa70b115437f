"""Turns our values into the numbers that an executable stores, and back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.measure.profile import Field, MemoryLayout, Slot
from podrace.measure.vocabulary import ARRAYS, CALL, FLAGS, OUTCOMES, table_referred_to
from podrace.measure.x86.calling import Argument
from podrace.support.errors import InputError
from podrace.support.records import Ints
from podrace.track.course import NONE

Bytes = NDArray[np.uint8]
Words = NDArray[np.unsignedinteger]
Numbers = NDArray[Any]  # whole, or floats

WILD = -2  # read back for a pointer that points at no row


class Place(NamedTuple):
    """Where a structure's rows lie."""

    address: int
    size: int  # of a row
    rows: int = 1


def values_of(slot: Slot, table: str, numbers: Numbers, places: Mapping[str, Place]) -> Numbers:
    """The values that a slot's numbers stand for."""
    if slot.value in FLAGS:
        return np.asarray(numbers != 0, np.int64)
    start, stride = _scale(slot, places)
    if slot.is_float:
        return numbers if slot.is_real else _whole((numbers - start) * slot.over / stride)
    values: Ints = (numbers - start) // stride
    if slot.to or table_referred_to(table, slot.value or ""):
        values[(values * stride + start != numbers) | (values < 0)] = WILD
        values[(numbers - _none(slot)) % (1 << _bits(slot)) == 0] = NONE
    return values


def _whole(numbers: Numbers) -> Ints:
    if numbers.dtype.kind != "f":
        return numbers
    return np.asarray(np.rint(np.nan_to_num(numbers)).clip(-(1 << 40), 1 << 40), np.int64)


def _bits(slot: Slot) -> int:
    return (slot.mask >> slot.shift).bit_length() if slot.mask else 8 * slot.width


def _into_words(slot: Slot, numbers: Numbers, words: Ints | int = 0) -> Numbers:
    """The words with these numbers in the slot's bits."""
    if slot.is_float:
        return numbers.astype(f"f{slot.width}").view(f"u{slot.width}")
    mask = slot.mask or (1 << 8 * slot.width) - 1
    return (words & ~mask) | ((numbers << slot.shift) & mask)


def out_of_words(slot: Slot, words: Ints) -> Numbers:
    if slot.is_float:
        with np.errstate(invalid="ignore"):  # a signalling NaN
            return words.astype(f"u{slot.width}").view(f"f{slot.width}").astype(np.float64)
    if slot.mask:
        return (words & slot.mask) >> slot.shift
    is_signed = slot.type[0] == "i" and not (slot.to or slot.address_of)
    return words.astype(f"{'i' if is_signed else 'u'}{slot.width}").astype(np.int64)


def words_in(rows: Bytes, field: Field) -> Words:
    """A view of a field in a contiguous array of structures, with its elements on the last axis."""
    width = field.width
    shape, strides = (*rows.shape[:-1], field.count), (*rows.strides[:-1], field.step or width)
    if rows.size == 0:
        return np.zeros(shape, f"<u{width}")
    return np.ndarray(shape, f"<u{width}", rows.data, field.at, strides)


def numbers_in(rows: Bytes, field: Field, most: int | None = None) -> Numbers:
    return out_of_words(field, words_in(rows, field)[..., :most].astype(np.int64))


def _scale(slot: Slot, places: Mapping[str, Place]) -> tuple[int, int]:
    if slot.to:
        return places[slot.to].address + slot.plus, places[slot.to].size
    return slot.plus, slot.times


def _none(slot: Slot) -> int:
    usual = 0 if slot.to else NONE
    return usual if slot.none is None else slot.none


class Packer(NamedTuple):
    source: str
    places: Mapping[str, Place]

    def pack(self, layout: MemoryLayout, columns: Mapping[str, Ints], rows: Bytes) -> None:
        """Writes the layout's fields into `rows`, and leaves the bytes between them alone."""
        for field in layout.fields:
            if field.value in OUTCOMES:
                continue
            words = words_in(rows, field)
            values = columns[field.value] if field.value else np.zeros((), np.int64)
            if field.value not in ARRAYS:
                parts = [(words, values[..., None])]
            elif (count := values.shape[-1]) <= field.count:
                filler = NONE if table_referred_to(layout.rows, field.value) else 0
                parts = [(words[..., :count], values), (words[..., count:], np.array([filler]))]
            else:
                what = f"{field.value} needs a count of {count} on this course"
                raise InputError(self.source, f"{layout.name}: {what}, and has {field.count}")
            for part, held in parts:
                numbers = self._numbers(layout.name, field, layout.rows, held)
                part[:] = _into_words(field, numbers, part.astype(np.int64) if field.mask else 0)

    def arguments(self, slots: Sequence[Slot], call: Mapping[str, Ints]) -> list[list[Argument]]:
        """Each case's arguments."""
        blank = np.zeros(len(call["lap_length"]), np.int64)
        columns = [self.argument(slot, call.get(slot.value or "", blank)) for slot in slots]
        return [[column[case] for column in columns] for case in range(len(blank))]

    def argument(self, slot: Slot, values: Numbers) -> list[Argument]:
        numbers = self._numbers("an argument", slot, CALL, values.reshape(-1))
        if slot.is_float:
            return list(numbers.astype(f"f{slot.width}"))
        return list((_into_words(slot, numbers) if slot.mask else numbers).tolist())

    def _numbers(self, where: str, slot: Slot, table: str, values: Numbers) -> Numbers:
        """What the slot holds for each. For a constant or an address, only the shape counts."""
        (start, stride), bits = _scale(slot, self.places), _bits(slot)
        if slot.value is None:
            number = self.places[slot.address_of].address if slot.address_of else slot.constant or 0
            numbers = np.full(values.shape, number + slot.plus)
        elif slot.is_float:
            return values if slot.is_real else values * float(stride) / slot.over + start
        else:
            numbers = _whole(values) * stride + start
            if slot.to or table_referred_to(table, slot.value):
                numbers[values == NONE] = _none(slot)
        too_wide = numbers[(numbers < -(1 << bits - 1)) | (numbers >= 1 << bits)]
        if too_wide.size and not slot.is_float:
            what = f"{slot.value or 'a constant'} can be {too_wide[0]}"
            raise InputError(self.source, f"{where}: {what}, which does not fit {bits} bits")
        return numbers
