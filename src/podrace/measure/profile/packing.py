"""Packs tables of our values into an executable's structures and arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from podrace.measure.profile.fields import (
    Bytes,
    Place,
    bits_of,
    into_words,
    stored_numbers,
    words_in,
)
from podrace.measure.profile.format import Field, Slot
from podrace.measure.profile.model import Layout
from podrace.measure.profile.vocabulary import ARRAYS, CALL, OUTCOMES, table_referred_to
from podrace.support.errors import InputError
from podrace.support.records import Ints
from podrace.track.course import NONE


@dataclass(frozen=True)
class Packer:
    source: str
    places: Mapping[str, Place]

    def pack(self, layout: Layout, columns: Mapping[str, Ints], rows: Bytes) -> None:
        """Writes the layout's fields into `rows`, and leaves the bytes between them alone."""
        for field in layout.fields:
            if field.value in OUTCOMES:
                continue
            words = words_in(rows, field)
            if field.value is None:
                values = np.zeros(1, np.int64)
            elif field.value in ARRAYS:
                values = self._fit_array(layout, field, columns[field.value])
            else:
                values = columns[field.value][..., None]
            numbers = self._numbers(layout.name, field, layout.rows, values)
            words[:] = into_words(field, numbers, words.astype(np.int64) if field.mask else 0)

    def arguments(self, slots: Sequence[Slot], call: Mapping[str, Ints]) -> list[list[int]]:
        """Each case's arguments."""
        blank = np.zeros(len(call["lap_length"]), np.int64)
        words = np.zeros((len(blank), len(slots)), np.int64)
        for place, slot in enumerate(slots):
            values = call.get(slot.value or "", blank).reshape(-1)
            numbers = self._numbers("an argument", slot, CALL, values)
            words[:, place] = into_words(slot, numbers) if slot.mask else numbers
        return list(words.tolist())

    def _numbers(self, where: str, slot: Slot, table: str, values: Ints) -> Ints:
        numbers, bits = stored_numbers(slot, table, values, self.places), bits_of(slot)
        too_wide = numbers[(numbers < -(1 << bits - 1)) | (numbers >= 1 << bits)]
        if too_wide.size:
            what = f"{slot.value or 'a constant'} can be {too_wide[0]}"
            raise InputError(self.source, f"{where}: {what}, which does not fit {bits} bits")
        return numbers

    def _fit_array(self, layout: Layout, field: Field, values: Ints) -> Ints:
        spare = field.count - values.shape[-1]
        if spare < 0:
            what = f"{field.value} needs a count of {values.shape[-1]} on this course"
            raise InputError(self.source, f"{layout.name}: {what}, and has {field.count}")
        filler = NONE if table_referred_to(layout.rows, field.value or "") else 0
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, spare)], constant_values=filler)
