"""A profile: what is particular to one executable. docs/measuring.md explains each key."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import Field as Limits
from pydantic import Strict

from podrace.files.toml_file import TomlTable, parse_toml, suggestion, toml_text
from podrace.measure import vocabulary
from podrace.measure.sets.case_sets import SETS
from podrace.measure.vocabulary import ARRAYS, CALL, COURSE_VALUES, ORDER, OUR_VALUES, TABLES
from podrace.measure.x86.calling import RACE_CONTROL_WORD, USUAL_BUDGET, CallingConvention
from podrace.support.errors import InputError
from podrace.track.choices import Edition

MOST_STRUCTURE_BYTES = 1 << 16
MOST_BUDGET = 100_000_000

Word = Annotated[int, Limits(ge=-(1 << 31), lt=1 << 32)]
Address = Annotated[int, Limits(ge=0, lt=1 << 32)] | str  # a string names an export
Offset = Annotated[int, Limits(ge=0, lt=MOST_STRUCTURE_BYTES)]
ConventionName = Annotated[CallingConvention, Strict(False)]
Names = Annotated[list[Annotated[str, Limits(pattern=r"^\w{1,40}$")]], Limits(max_length=256)]
NumberType = Literal["i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64"]

SHIPPED = {name: Path(__file__).parent / f"profiles/{name}.toml" for name in ("gold", "first")}
MOST_FIELDS = 256


class Slot(TomlTable):
    """Somewhere that holds a number: one of our values, a constant or a structure's address."""

    value: str | None = None
    constant: Word | float | None = None
    address_of: str | None = None
    type: NumberType = "i32"
    to: str | None = None  # the value is stored as a pointer to that row of this structure
    times: Word = 1
    over: Annotated[int, Limits(ge=1, lt=1 << 32)] = 1  # divides, in a float
    plus: Word = 0
    none: Word | None = None  # stands for "no such row"; by default a null pointer, or -1
    mask: Annotated[int, Limits(gt=0, lt=1 << 32)] | None = None

    @property
    def is_float(self) -> bool:
        return self.type[0] == "f"

    @property
    def is_real(self) -> bool:
        """Whether the value itself is a float. Ours are whole numbers, however they are stored."""
        is_scaled = (self.times, self.over, self.plus) != (1, 1, 0)
        return self.is_float and not is_scaled and self.value not in OUR_VALUES

    @property
    def leads_to(self) -> str | None:
        """The structure whose first row, or whose row of the same number, it points at."""
        return self.address_of or (self.to if self.value == "row" else None)

    @property
    def width(self) -> int:
        return int(self.type[1:]) // 8

    @property
    def shift(self) -> int:
        return (self.mask & -self.mask).bit_length() - 1 if self.mask else 0


AnySlot = TypeVar("AnySlot", bound=Slot)


class Field(Slot):
    at: Offset = 0
    count: Annotated[int, Limits(ge=1, le=MOST_STRUCTURE_BYTES)] = 1
    step: Offset = 0  # between the elements of an array; 0 packs them

    @property
    def end(self) -> int:
        return self.at + (self.count - 1) * (self.step or self.width) + self.width


class Global(Field):
    address: Address


class Structure(TomlTable):
    size: Annotated[int, Limits(ge=1, le=MOST_STRUCTURE_BYTES)]
    rows: str = "call"
    address: Address | None = None
    fields: dict[str, Offset | Field] = {}


Arguments = Annotated[list[Word | str | Slot], Limits(max_length=32)]


class Function(TomlTable):
    address: Address | None = None
    convention: ConventionName | None = None
    arguments: Arguments | None = None
    returns: str | Slot | None = None


class Routine(TomlTable):
    address: Address
    convention: ConventionName | None = None
    arguments: Arguments = []
    after_layout: bool = False  # it reads the course, so it runs once that is in memory


class Stub(TomlTable):
    address: Address
    convention: ConventionName | None = None
    arguments: Annotated[int, Limits(ge=0, le=32)] = 0
    returns: Word = 0


class OwnNames(TomlTable):
    call: Names = []
    cars: Names = []


class ProfileFile(TomlTable):
    name: Annotated[str, Limits(min_length=1, max_length=200)]
    edition: Annotated[Edition, Strict(False)] = Edition.GOLD
    sha256: Annotated[str, Limits(pattern="^[0-9a-fA-F]{64}$")] | None = None
    convention: ConventionName = CallingConvention.WATCOM
    control_word: Annotated[int, Limits(ge=0, le=0xFFFF)] = RACE_CONTROL_WORD
    budget: Annotated[int, Limits(ge=1, le=MOST_BUDGET)] = USUAL_BUDGET
    startup: Annotated[list[Routine], Limits(max_length=16)] = []
    stubs: Annotated[list[Stub], Limits(max_length=1000)] = []
    values: OwnNames = OwnNames()
    functions: dict[str, Function] = {}
    structures: Annotated[dict[str, Structure], Limits(max_length=64)] = {}
    globals: Annotated[dict[str, Address | Global], Limits(max_length=200)] = {}
    landmarks: Annotated[dict[str, Address], Limits(max_length=1000)] = {}


class MemoryLayout(NamedTuple):
    """A structure, with one instance for each row of a table. A global is one as well."""

    name: str
    rows: str
    size: int
    address: Address | None
    fields: list[Field]

    def answer_in(self, field: Field) -> str | None:
        return "order" if (self.rows, field.value) == (ORDER, "car") else field.value


class CallSpec(NamedTuple):
    address: Address | None = None
    convention: str = ""
    arguments: list[Slot] | None = None
    returns: Slot | None = None
    after_layout: bool = False


class Profile:
    """A profile's file, checked, with each short form spelled out."""

    def __init__(self, source: str, file: ProfileFile) -> None:
        self.source, self.file = source, file
        self.values = dict.fromkeys(file.values.call, vocabulary.OwnValue("call", "int"))
        self.values |= dict.fromkeys(file.values.cars, vocabulary.OwnValue("cars", "int"))
        for name, structure in file.structures.items():
            self._require_known(f"structures.{name}", "table", structure.rows, TABLES)
        for name in OUR_VALUES.intersection(self.values):
            raise self._refusal("values", f"'{name}' is already one of our values")
        for name, function in file.functions.items():
            if name not in SETS and None in (function.address, function.arguments):
                hint = f"{suggestion(name, SETS)} (One of your own needs an address and arguments.)"
                raise self._refusal("functions", f"'{name[:100]}' is not a set; {hint}")
        layouts = [self._structure(*entry) for entry in file.structures.items()]
        layouts += [self._global(*entry) for entry in file.globals.items()]
        self.layouts = {layout.name: layout for layout in layouts}
        self.functions = {n: self._spec(f"functions.{n}", f) for n, f in file.functions.items()}
        self.startup = [self._routine(routine) for routine in file.startup]

    def reachable(self, arguments: Iterable[Slot] = ()) -> list[MemoryLayout]:
        """The layouts that code can find from these arguments, first, and from fixed addresses."""
        names = _pointed_at(arguments)
        names += [name for name, layout in self.layouts.items() if layout.address is not None]
        for name in names:
            names += [new for new in _pointed_at(self.layouts[name].fields) if new not in names]
        return [self.layouts[name] for name in dict.fromkeys(names)]

    def _structure(self, name: str, structure: Structure) -> MemoryLayout:
        if "." in name or len(structure.fields) > MOST_FIELDS:
            cause = f"a structure has no dot in its name, and at most {MOST_FIELDS} fields"
            raise self._refusal(f"structures.{name}", cause)
        fields = []
        for key, entry in structure.fields.items():
            where = f"structures.{name}.fields.{key}"
            field = Field(at=entry) if isinstance(entry, int) else entry
            fields.append(self._slot(where, structure.rows, field, key))
            if field.end > structure.size:
                raise self._refusal(where, f"it ends beyond the structure's {structure.size} bytes")
        return MemoryLayout(name, structure.rows, structure.size, structure.address, fields)

    def _global(self, key: str, entry: int | str | Global) -> MemoryLayout:
        where = f"globals.{key}"
        field = entry if isinstance(entry, Global) else Global(address=entry)
        if field.end > MOST_STRUCTURE_BYTES:
            raise self._refusal(where, f"it is over {MOST_STRUCTURE_BYTES:,} bytes long")
        fields: list[Field] = [self._slot(where, CALL, field, key)]
        return MemoryLayout(where, CALL, field.end, field.address, fields)

    def _spec(self, where: str, function: Function | Routine) -> CallSpec:
        arguments = returns = None
        if function.arguments is not None:
            arguments = [self._word(f"{where}.arguments", entry) for entry in function.arguments]
        if isinstance(function, Function) and function.returns is not None:
            returns = self._word(f"{where}.returns", function.returns)
            if returns.value is None:
                raise self._refusal(f"{where}.returns", "it must name a value")
        convention = function.convention or self.file.convention
        return CallSpec(function.address, convention, arguments, returns)

    def _routine(self, routine: Routine) -> CallSpec:
        spec = self._spec("startup", routine)
        for slot in spec.arguments or []:
            if slot.value is not None:
                self._require_known("startup", "value of the course", slot.value, COURSE_VALUES)
        return spec._replace(after_layout=routine.after_layout)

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
            own = [name for name, value in self.values.items() if table in (CALL, value.table)]
            self._require_known(where, f"value of '{table}'", slot.value, [*TABLES[table], *own])
            if slot.is_real and self.values[slot.value].type != "f32":
                self.values[slot.value] = self.values[slot.value]._replace(type=slot.type)  # type: ignore[arg-type]
            if isinstance(slot, Field) and slot.count > 1 and slot.value not in ARRAYS:
                raise self._refusal(where, f"'{slot.value}' is one number, and takes no count")
        if slot.times == 0 or (slot.mask or 0) >> 8 * slot.width:
            raise self._refusal(where, "`times` cannot be 0, and a mask must fit its type")
        if slot.is_float and (slot.mask or slot.to or slot.address_of):
            raise self._refusal(where, "a float is not a pointer, and takes no mask")
        if not slot.is_float and (slot.over != 1 or isinstance(slot.constant, float)):
            raise self._refusal(where, "`over` and a fraction need the type f32 or f64")
        for target in (slot.to, slot.address_of):
            if target is not None:
                self._require_known(where, "structure", target, self.file.structures)
                if slot.width != 4 or slot.mask:
                    raise self._refusal(where, "a pointer is a whole 32-bit word")
        if slot.to is not None and slot.value not in self.values:
            rows = self.file.structures[slot.to].rows
            if rows != vocabulary.table_referred_to(table, slot.value or ""):
                raise self._refusal(where, f"it does not name a row of '{rows}', as `to` needs")
        return slot

    def _require_known(self, where: str, kind: str, name: str, known: Collection[str]) -> None:
        if name not in known:
            hint = suggestion(name, known)
            raise self._refusal(where, f"'{name[:100]}' is not a {kind}; {hint}")

    def _refusal(self, where: str, cause: str) -> InputError:
        return InputError(self.source, f"{where}: {cause}")


def _pointed_at(slots: Iterable[Slot]) -> list[str]:
    return [name for slot in slots if (name := slot.to or slot.address_of)]


def load_profile(name_or_path: str | Path) -> Profile:
    """A profile from its file, or one that we ship: `gold` or `first`."""
    path = Path(name_or_path)
    if not os.path.isfile(path):  # noqa: PTH113 (which would raise)
        path = SHIPPED.get(str(name_or_path).lower(), path)
    return Profile(str(path), parse_toml(toml_text(path), ProfileFile, str(path)))
