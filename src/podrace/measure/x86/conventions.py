"""How a function takes its arguments, and the machine's defaults. It needs no emulator."""

from enum import StrEnum

MOST_EXECUTABLE_BYTES = 64 << 20
WORD = 4
WORD_MASK = 0xFFFF_FFFF
RACE_CONTROL_WORD = 0x027F  # double precision, round to nearest, exceptions masked
USUAL_BUDGET = 10_000_000  # instructions in one call


class Convention(StrEnum):
    WATCOM = "watcom"
    CDECL = "cdecl"
    STDCALL = "stdcall"


# How many arguments travel in EAX, EDX, EBX and ECX, in that order.
IN_REGISTERS = {Convention.WATCOM: 4, Convention.CDECL: 0, Convention.STDCALL: 0}


def bytes_popped(convention: Convention, arguments: int) -> int:
    """How many bytes of arguments the callee takes off the stack."""
    if convention == Convention.CDECL:
        return 0
    return WORD * max(arguments - IN_REGISTERS[convention], 0)
