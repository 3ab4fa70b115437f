"""How a function takes its arguments, and the machine's defaults. It needs no emulator."""

import struct
from collections.abc import Iterable
from enum import StrEnum

import numpy as np

MOST_EXECUTABLE_BYTES = 64 << 20
WORD = 4
WORD_MASK = 0xFFFF_FFFF
RACE_CONTROL_WORD = 0x027F  # double precision, round to nearest, exceptions masked
USUAL_BUDGET = 10_000_000  # instructions in one call


# A `float` is a double, and a `numpy.float32` a single.
Argument = int | float | np.float32


class CallingConvention(StrEnum):
    WATCOM = "watcom"
    CDECL = "cdecl"
    STDCALL = "stdcall"
    FASTCALL = "fastcall"
    THISCALL = "thiscall"


# The registers that take the first arguments, as places among EAX, EDX, EBX and ECX.
REGISTERS: dict[str, tuple[int, ...]] = {
    CallingConvention.WATCOM: (0, 1, 2, 3),
    CallingConvention.CDECL: (),
    CallingConvention.STDCALL: (),
    CallingConvention.FASTCALL: (3, 1),
    CallingConvention.THISCALL: (3,),
}


def place_arguments(convention: str, arguments: Iterable[Argument]) -> tuple[list[int], bytes]:
    """EAX, EDX, EBX and ECX, and the stack, which takes every float."""
    registers, stack, free = [0] * 4, b"", REGISTERS[convention]
    for argument in arguments:
        if isinstance(argument, float | np.float32):
            stack += struct.pack("<d" if isinstance(argument, float) else "<f", argument)
            if convention == CallingConvention.WATCOM:
                free = ()  # the rest follow it there
        elif free:
            registers[free[0]], free = int(argument) & WORD_MASK, free[1:]
        else:
            stack += struct.pack("<I", int(argument) & WORD_MASK)
    return registers, stack


def bytes_popped(convention: str, stack: bytes) -> int:
    return 0 if convention == CallingConvention.CDECL else len(stack)
