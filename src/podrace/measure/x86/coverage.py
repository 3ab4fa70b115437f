"""Finds the conditional branches that a run never took both ways, such as tests that cannot pass.

Unicorn calls the hook for every block, some hundred million times in a long run. A hook in Python
would take minutes, so this one is compiled, and is added through Unicorn's C interface.
"""

import bisect
import ctypes
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import capstone
import numpy as np
from unicorn import UC_HOOK_BLOCK, UcError
from unicorn.unicorn_py3.unicorn import uclib

from podrace.measure.measurement import BranchReport, OneWayBranch
from podrace.measure.x86.calling import WORD_MASK
from podrace.measure.x86.machine import Machine
from podrace.measure.x86.memory import Image
from podrace.support.compiler import compiled_callback

ENTERED, FELL_THROUGH, JUMPED = 1, 2, 4

# The hook's words: three of its own, then marks for each address from the first byte of code.
_FIRST, _SIZE, _LAST_END, _MARKS = range(4)

MOST_INSTRUCTIONS = 200_000

_DISASSEMBLER = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_32)
_LONGEST_INSTRUCTION = 15
_LEAD_SHOWN = 3
_DEAD_ENDS = ("ret", "retf", "jmp", "ljmp", "iretd", "int3", "hlt", "ud2")

Names = Sequence[tuple[int, str]]  # in order of address
_Instruction = tuple[int, int, str, str]  # address, size, mnemonic, operands


def add_compiled_hook(
    machine: Machine, kind: int, hook: Any, middle: str, words: Any, on_stack: bool = True
) -> None:
    """`hook` takes the emulator, arguments of the `middle` types, and then `words`."""
    callback = compiled_callback(hook, f"void(voidptr, {middle}, CPointer({words.dtype}))")
    for first, last in [(0, WORD_MASK)] if on_stack else machine.memory.off_stack:
        status = uclib.uc_hook_add(
            machine.emulator._uch,
            ctypes.byref(ctypes.c_size_t()),
            kind,
            ctypes.c_void_p(callback.address),
            ctypes.c_void_p(words.ctypes.data),
            ctypes.c_uint64(first),
            ctypes.c_uint64(last),
        )
        if status:
            raise UcError(status)
    machine.kept.append(words)
    machine.emulator.ctl_flush_tb()


def describe_address(address: int, names: Names) -> str:
    """The nearest name before it, and the offset from there."""
    before = bisect.bisect_right(names, address, key=lambda named: named[0])
    return f"{names[before - 1][1]}+{address - names[before - 1][0]:#x}" if before else ""


def instruction_at(image: Image, address: int) -> _Instruction | None:
    offset = address - image.base
    code = image.content[offset : offset + _LONGEST_INSTRUCTION] if offset >= 0 else b""
    return next(_DISASSEMBLER.disasm_lite(code, address, 1), None) if code else None


class Tracer:
    """Traces what a machine runs while it is switched on."""

    def __init__(self, machine: Machine) -> None:
        self._image = machine.image
        code = [section for section in self._image.sections if section.executable]
        self._first = min((section.address for section in code), default=0)
        size = max((section.address + section.size for section in code), default=0) - self._first
        self._words = np.zeros(_MARKS + size + 1, np.uint32)
        self._words[_FIRST] = self._first
        add_compiled_hook(machine, UC_HOOK_BLOCK, _on_block, "int64, uint32", self._words)

    def switch(self, is_on: bool) -> None:
        self._words[_SIZE] = len(self._words) - _MARKS - 1 if is_on else 0
        self._words[_LAST_END] = 0

    def _marked(self, mark: int) -> set[int]:
        """Where blocks were ENTERED; or the ends of those that FELL_THROUGH, or JUMPED away."""
        return set((np.flatnonzero(self._words[_MARKS:] & mark) + self._first).tolist())

    def report(
        self, entries: Iterable[int], names: Names, landmarks: Mapping[str, int]
    ) -> BranchReport:
        """Covers all that direct jumps and calls can reach from the entries, and all that ran."""
        reached = _reachable(self._image, {*entries, *self._marked(ENTERED)})
        by_end = {instruction[0] + instruction[1]: instruction for instruction in reached}
        jumped, fell = self._marked(JUMPED), self._marked(FELL_THROUGH)
        report = BranchReport(0, [], [])
        for end, (address, _, mnemonic, _) in sorted(by_end.items()):
            if not _is_conditional(mnemonic):
                continue
            if end in jumped and end in fell:
                report.both_ways += 1
                continue
            went = "never jumped" if end in fell else "never reached"
            went = "always jumped" if end in jumped else went
            lead = _straight_code_to(by_end, end)
            code = [f"{mnemonic} {operands}".strip() for _, _, mnemonic, operands in lead]
            marks = [
                name
                for name, at in landmarks.items()
                if lead[0][0] <= at < end or any(f"{at:#x}]" in line for line in code)
            ]
            within = describe_address(address, names)
            branch = OneWayBranch(address, within, went, code[-_LEAD_SHOWN - 1 :], marks)
            (report.never_reached if went == "never reached" else report.one_way).append(branch)
        return report


def _on_block(_emulator: Any, address: int, size: int, words: Any) -> None:
    start, last_end = address - words[_FIRST], words[_LAST_END]
    if last_end:
        words[_MARKS + last_end] |= FELL_THROUGH if start == last_end else JUMPED
    if 0 <= start <= words[_SIZE] - np.int64(size):
        words[_MARKS + start] |= ENTERED
        words[_LAST_END] = start + size
    else:
        words[_LAST_END] = 0


def _reachable(image: Image, entries: set[int]) -> Iterator[_Instruction]:
    pending, seen = sorted(entries), set[int]()
    while pending and len(seen) < MOST_INSTRUCTIONS:
        address = pending.pop()
        if address not in seen and (instruction := instruction_at(image, address)):
            seen.add(address)
            yield instruction
            _, size, mnemonic, operands = instruction
            is_direct = operands.startswith("0x") and ":" not in operands
            if is_direct and mnemonic.startswith(("j", "call", "loop")):
                pending.append(int(operands, 16))
            if mnemonic not in _DEAD_ENDS:
                pending.append(address + size)


def _is_conditional(mnemonic: str) -> bool:
    return mnemonic.startswith(("j", "loop")) and mnemonic != "jmp"


def _straight_code_to(by_end: Mapping[int, _Instruction], end: int) -> list[_Instruction]:
    lead = [by_end[end]]
    while (earlier := by_end.get(lead[-1][0])) and not (
        _is_conditional(earlier[2]) or earlier[2] in _DEAD_ENDS
    ):
        lead.append(earlier)
    return lead[::-1]
