"""A profile that has been checked, with every shorthand spelled out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from podrace.measure.profile.format import Address, Field, ProfileFile, Slot
from podrace.measure.x86.conventions import Convention


@dataclass(frozen=True)
class Layout:
    """A structure, with one instance for each row of a table. A global is one as well."""

    name: str
    rows: str
    size: int
    address: Address | None
    fields: list[Field]


@dataclass(frozen=True)
class Callee:
    address: Address | None
    convention: Convention
    arguments: list[Slot] | None
    returns: Slot | None = None
    after_layout: bool = False


@dataclass(frozen=True)
class Profile:
    source: str
    file: ProfileFile
    layouts: dict[str, Layout]
    functions: dict[str, Callee]
    startup: list[Callee]

    def reachable(self, arguments: Iterable[Slot] = ()) -> list[Layout]:
        """The layouts that code can find from these arguments, first, and from fixed addresses."""
        names = list(_pointed_at(arguments))
        names += [name for name, layout in self.layouts.items() if layout.address is not None]
        for name in names:
            names += [new for new in _pointed_at(self.layouts[name].fields) if new not in names]
        return [self.layouts[name] for name in dict.fromkeys(names)]


def _pointed_at(slots: Iterable[Slot]) -> Iterator[str]:
    return iter(dict.fromkeys(name for slot in slots if (name := slot.to or slot.address_of)))
