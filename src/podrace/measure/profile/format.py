"""The shape of a profile, as its TOML file has it. docs/measuring.md explains each key."""

from typing import Annotated, Literal

from pydantic import Field as Limits
from pydantic import Strict

from podrace.files.toml_file import TomlTable
from podrace.measure.x86.conventions import RACE_CONTROL_WORD, USUAL_BUDGET, Convention
from podrace.track.choices import Edition

MOST_STRUCTURE_BYTES = 1 << 16
MOST_BUDGET = 100_000_000

Word = Annotated[int, Limits(ge=-(1 << 31), lt=1 << 32)]
Address = Annotated[int, Limits(ge=0, lt=1 << 32)] | str  # a string names an export
Offset = Annotated[int, Limits(ge=0, lt=MOST_STRUCTURE_BYTES)]
ConventionName = Annotated[Convention, Strict(False)]
NumberType = Literal["i8", "u8", "i16", "u16", "i32", "u32"]


class Slot(TomlTable):
    """Somewhere that holds a number: one of our values, a constant or a structure's address."""

    value: str | None = None
    constant: Word | None = None
    address_of: str | None = None
    type: NumberType = "i32"
    to: str | None = None  # the value is stored as a pointer to that row of this structure
    times: Word = 1
    plus: Word = 0
    none: Word | None = None  # stands for "no such row"; by default a null pointer, or -1
    mask: Annotated[int, Limits(gt=0, lt=1 << 32)] | None = None


class Field(Slot):
    at: Offset = 0
    count: Annotated[int, Limits(ge=1, le=MOST_STRUCTURE_BYTES)] = 1
    step: Offset = 0  # between the elements of an array; 0 packs them


class Global(Field):
    address: Address


class Structure(TomlTable):
    size: Annotated[int, Limits(ge=1, le=MOST_STRUCTURE_BYTES)]
    rows: str = "call"
    address: Address | None = None
    fields: dict[str, Offset | Field] = {}


class Function(TomlTable):
    address: Address | None = None
    convention: ConventionName | None = None
    arguments: Annotated[list[Word | str | Slot], Limits(max_length=32)] | None = None
    returns: str | Slot | None = None


class Routine(TomlTable):
    address: Address
    convention: ConventionName | None = None
    arguments: Annotated[list[Word | str | Slot], Limits(max_length=32)] = []
    after_layout: bool = False  # it reads the course, so it runs once that is in memory


class Stub(TomlTable):
    address: Address
    convention: ConventionName | None = None
    arguments: Annotated[int, Limits(ge=0, le=32)] = 0
    returns: Word = 0


class ProfileFile(TomlTable):
    name: Annotated[str, Limits(min_length=1, max_length=200)]
    edition: Annotated[Edition, Strict(False)] = Edition.GOLD
    sha256: Annotated[str, Limits(pattern="^[0-9a-fA-F]{64}$")] | None = None
    convention: ConventionName = Convention.WATCOM
    control_word: Annotated[int, Limits(ge=0, le=0xFFFF)] = RACE_CONTROL_WORD
    budget: Annotated[int, Limits(ge=1, le=MOST_BUDGET)] = USUAL_BUDGET
    startup: Annotated[list[Routine], Limits(max_length=16)] = []
    stubs: Annotated[list[Stub], Limits(max_length=1000)] = []
    functions: dict[str, Function] = {}
    structures: Annotated[dict[str, Structure], Limits(max_length=64)] = {}
    globals: Annotated[dict[str, Address | Global], Limits(max_length=200)] = {}
    landmarks: Annotated[dict[str, Address], Limits(max_length=1000)] = {}
