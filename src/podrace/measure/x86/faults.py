"""The ways in which a call can end without returning."""

from collections.abc import Sequence

from podrace.measure.x86.calling import REGISTERS, CallingConvention
from podrace.support.errors import InputError


class Fault(InputError):
    """The code at `address` could not go on. `case` is whatever the caller labelled the call."""

    def __init__(self, source: str, address: int, what: str, case: str = "") -> None:
        super().__init__(source, f"{case}{': ' if case else ''}the code at {address:#x} {what}")
        self.address = address
        self.case = case


class Runaway(Fault):
    """A call used up its budget of instructions."""


class Stopped(Fault):
    """The code called an import with no stub, or an address that the machine was to stop at.

    `address` is where that call would have returned to.
    """

    target: str
    registers: Sequence[int]
    stack: Sequence[int]

    def arguments(self, count: int, convention: str = "watcom") -> list[int]:
        registers = [self.registers[place] for place in REGISTERS[CallingConvention(convention)]]
        return [*registers, *self.stack][:count]
