"""Turns our values into the numbers that an executable stores, and back."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.measure.profile.format import Field, Slot
from podrace.measure.profile.vocabulary import FLAGS, table_referred_to
from podrace.support.records import Ints
from podrace.track.course import NONE

Bytes = NDArray[np.uint8]

WILD = -2  # read back for a pointer that points at no row


class Place(NamedTuple):
    """Where a structure's rows lie."""

    address: int
    size: int


def width_of(slot: Slot) -> int:
    return int(slot.type[1:]) // 8


def extent_of(field: Field) -> int:
    """The offset of the first byte after the field."""
    return field.at + (field.count - 1) * (field.step or width_of(field)) + width_of(field)


def stored_numbers(slot: Slot, table: str, values: Ints, places: Mapping[str, Place]) -> Ints:
    """What the slot holds for each value. For a constant or an address, only the shape counts."""
    if slot.value is None:
        number = places[slot.address_of].address if slot.address_of else slot.constant or 0
        return np.full_like(values, number + slot.plus)
    start, stride = _scale(slot, places)
    numbers = values * stride + start
    if table_referred_to(table, slot.value):
        numbers[values == NONE] = _none(slot)
    return numbers


def values_of(slot: Slot, table: str, numbers: Ints, places: Mapping[str, Place]) -> Ints:
    """The reverse of `stored_numbers`, for a slot that holds a value."""
    if slot.value in FLAGS:
        return np.asarray(numbers != 0, np.int64)
    start, stride = _scale(slot, places)
    steps, rest = np.divmod(numbers - start, stride)
    values: Ints = steps
    if table_referred_to(table, slot.value or ""):
        values[(rest != 0) | (values < 0)] = WILD
        values[(numbers - _none(slot)) % (1 << bits_of(slot)) == 0] = NONE
    return values


def bits_of(slot: Slot) -> int:
    return (slot.mask >> _shift(slot)).bit_length() if slot.mask else 8 * width_of(slot)


def into_words(slot: Slot, numbers: Ints, words: Ints | int = 0) -> Ints:
    """The words with these numbers in the slot's bits."""
    mask = slot.mask or (1 << 8 * width_of(slot)) - 1
    return (words & ~mask) | ((numbers << _shift(slot)) & mask)


def out_of_words(slot: Slot, words: Ints) -> Ints:
    if slot.mask:
        return (words & slot.mask) >> _shift(slot)
    is_signed = slot.type[0] == "i" and not (slot.to or slot.address_of)
    return words.astype(f"{'i' if is_signed else 'u'}{width_of(slot)}").astype(np.int64)


def words_in(rows: Bytes, field: Field) -> NDArray[np.unsignedinteger]:
    """A view of a field in a contiguous array of structures, with its elements on the last axis."""
    width = width_of(field)
    shape, strides = (*rows.shape[:-1], field.count), (*rows.strides[:-1], field.step or width)
    if rows.size == 0:
        return np.zeros(shape, f"<u{width}")
    return np.ndarray(shape, f"<u{width}", rows.data, field.at, strides)


def _scale(slot: Slot, places: Mapping[str, Place]) -> tuple[int, int]:
    if slot.to:
        return places[slot.to].address + slot.plus, places[slot.to].size
    return slot.plus, slot.times


def _none(slot: Slot) -> int:
    return slot.none if slot.none is not None else 0 if slot.to else NONE


def _shift(slot: Slot) -> int:
    return (slot.mask & -slot.mask).bit_length() - 1 if slot.mask else 0
