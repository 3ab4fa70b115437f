"""Reads a profile, and refuses one that does not hold together."""

import dataclasses
import os
from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from podrace.files.toml_file import parse_toml, suggestion, toml_text
from podrace.measure.profile.fields import extent_of, width_of
from podrace.measure.profile.format import (
    MOST_STRUCTURE_BYTES,
    Field,
    Function,
    Global,
    ProfileFile,
    Routine,
    Slot,
    Structure,
)
from podrace.measure.profile.model import Callee, Layout, Profile
from podrace.measure.profile.vocabulary import (
    ARRAYS,
    CALL,
    COURSE_VALUES,
    TABLES,
    table_referred_to,
)
from podrace.measure.sets.catalogue import SETS
from podrace.support.errors import InputError

SHIPPED = {name: Path(__file__).with_name(f"{name}.toml") for name in ("gold", "first")}
MOST_FIELDS = 256

AnySlot = TypeVar("AnySlot", bound=Slot)


def load_profile(name_or_path: str | Path) -> Profile:
    """A profile from its file, or one that we ship: `gold` or `first`."""
    path = Path(name_or_path)
    if not os.path.isfile(path):  # noqa: PTH113 (which would raise)
        path = SHIPPED.get(str(name_or_path).lower(), path)
    file = parse_toml(toml_text(path), ProfileFile, str(path))
    return _Checker(str(path), file).profile()


class _Checker:
    def __init__(self, source: str, file: ProfileFile) -> None:
        self._source = source
        self._file = file

    def profile(self) -> Profile:
        file = self._file
        for name, structure in file.structures.items():
            self._require_known(f"structures.{name}", "table", structure.rows, TABLES)
        for name in file.functions:
            self._require_known("functions", "set", name, SETS)
        layouts = [self._structure(*entry) for entry in file.structures.items()]
        layouts += [self._global(*entry) for entry in file.globals.items()]
        functions = {n: self._callee(f"functions.{n}", f) for n, f in file.functions.items()}
        startup = [self._routine(routine) for routine in file.startup]
        by_name = {layout.name: layout for layout in layouts}
        return Profile(self._source, file, by_name, functions, startup)

    def _structure(self, name: str, structure: Structure) -> Layout:
        if "." in name or len(structure.fields) > MOST_FIELDS:
            cause = f"a structure has no dot in its name, and at most {MOST_FIELDS} fields"
            raise self._refusal(f"structures.{name}", cause)
        fields = []
        for key, entry in structure.fields.items():
            where = f"structures.{name}.fields.{key}"
            field = Field(at=entry) if isinstance(entry, int) else entry
            fields.append(self._slot(where, structure.rows, field, key))
            if extent_of(field) > structure.size:
                raise self._refusal(where, f"it ends beyond the structure's {structure.size} bytes")
        return Layout(name, structure.rows, structure.size, structure.address, fields)

    def _global(self, key: str, entry: int | str | Global) -> Layout:
        where = f"globals.{key}"
        field = entry if isinstance(entry, Global) else Global(address=entry)
        if extent_of(field) > MOST_STRUCTURE_BYTES:
            raise self._refusal(where, f"it is over {MOST_STRUCTURE_BYTES:,} bytes long")
        fields: list[Field] = [self._slot(where, CALL, field, key)]
        return Layout(where, CALL, extent_of(field), field.address, fields)

    def _callee(self, where: str, function: Function | Routine) -> Callee:
        arguments = returns = None
        if function.arguments is not None:
            arguments = [self._word(f"{where}.arguments", entry) for entry in function.arguments]
        if isinstance(function, Function) and function.returns is not None:
            returns = self._word(f"{where}.returns", function.returns)
            if returns.value is None:
                raise self._refusal(f"{where}.returns", "it must name a value")
        convention = function.convention or self._file.convention
        return Callee(function.address, convention, arguments, returns)

    def _routine(self, routine: Routine) -> Callee:
        callee = self._callee("startup", routine)
        for slot in callee.arguments or []:
            if slot.value is not None:
                self._require_known("startup", "value of the course", slot.value, COURSE_VALUES)
        return dataclasses.replace(callee, after_layout=routine.after_layout)

    def _word(self, where: str, entry: int | str | Slot) -> Slot:
        if not isinstance(entry, Slot):
            entry = Slot(constant=entry) if isinstance(entry, int) else Slot(value=entry)
        if entry.value in ARRAYS:
            raise self._refusal(where, f"'{entry.value}' is an array: put it in a structure")
        return self._slot(where, CALL, entry, None)

    def _slot(self, where: str, table: str, slot: AnySlot, key: str | None) -> AnySlot:
        contents = sum(part is not None for part in (slot.value, slot.constant, slot.address_of))
        if contents == 0 and key is not None:
            slot = slot.model_copy(update={"value": key})
        elif contents != 1:
            raise self._refusal(where, "give one of value, constant and address_of")
        if slot.value is not None:
            self._require_known(where, f"value of '{table}'", slot.value, TABLES[table])
            if isinstance(slot, Field) and slot.count > 1 and slot.value not in ARRAYS:
                raise self._refusal(where, f"'{slot.value}' is one number, and takes no count")
        if slot.times == 0 or (slot.mask or 0) >> 8 * width_of(slot):
            raise self._refusal(where, "`times` cannot be 0, and a mask must fit its type")
        for target in (slot.to, slot.address_of):
            if target is not None:
                self._require_known(where, "structure", target, self._file.structures)
                if width_of(slot) != 4 or slot.mask:
                    raise self._refusal(where, "a pointer is a whole 32-bit word")
        if slot.to is not None:
            rows = self._file.structures[slot.to].rows
            if rows != table_referred_to(table, slot.value or ""):
                raise self._refusal(where, f"it does not name a row of '{rows}', as `to` needs")
        return slot

    def _require_known(self, where: str, kind: str, name: str, known: Collection[str]) -> None:
        if name not in known:
            hint = suggestion(name, known)
            raise self._refusal(where, f"'{name[:100]}' is not a {kind}; {hint}")

    def _refusal(self, where: str, cause: str) -> InputError:
        return InputError(self._source, f"{where}: {cause}")
