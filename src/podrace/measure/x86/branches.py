"""Finds the conditional branches that a run never took both ways.

A test that can never pass shows up here, however many cases are run.
"""

import bisect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import capstone

from podrace.measure.x86.branch_report import Branch, BranchReport
from podrace.measure.x86.image import Image
from podrace.measure.x86.tracer import ENTERED, FELL_THROUGH, JUMPED, Tracer

MOST_INSTRUCTIONS = 200_000

_LONGEST_INSTRUCTION = 15
_LEAD_SHOWN = 3
_DEAD_ENDS = ("ret", "retf", "jmp", "ljmp", "iretd", "int3", "hlt", "ud2")

_Instruction = tuple[int, int, str, str]  # address, size, mnemonic, operands


def branch_report(
    image: Image,
    tracer: Tracer,
    entries: Iterable[int],
    names: Mapping[int, str],
    landmarks: Mapping[str, int],
) -> BranchReport:
    """Covers all that direct jumps and calls can reach from the entries, and all that ran."""
    by_end = {i[0] + i[1]: i for i in _reachable(image, {*entries, *tracer.marked(ENTERED)})}
    jumped, fell = tracer.marked(JUMPED), tracer.marked(FELL_THROUGH)
    named = sorted(names)
    report = BranchReport(0, [], [])
    for end, (address, _, mnemonic, _) in sorted(by_end.items()):
        if not _is_conditional(mnemonic):
            continue
        if end in jumped and end in fell:
            report.both_ways += 1
            continue
        went = (
            "always jumped" if end in jumped else "never jumped" if end in fell else "never reached"
        )
        lead = _straight_code_to(by_end, end)
        code = [f"{mnemonic} {operands}".strip() for _, _, mnemonic, operands in lead]
        marks = [
            name
            for name, at in landmarks.items()
            if lead[0][0] <= at < end or any(f"{at:#x}]" in line for line in code)
        ]
        before = named[: bisect.bisect_right(named, address)][-1:]
        within = "".join(f"{names[start]}+{address - start:#x}" for start in before)
        branch = Branch(address, within, went, code[-_LEAD_SHOWN - 1 :], marks)
        (report.never_reached if went == "never reached" else report.one_way).append(branch)
    return report


def _reachable(image: Image, entries: set[int]) -> Iterator[_Instruction]:
    disassembler: Any = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_32)
    pending, seen = sorted(entries), set[int]()
    while pending and len(seen) < MOST_INSTRUCTIONS:
        address = pending.pop()
        offset = address - image.base
        if address in seen or offset < 0:
            continue
        seen.add(address)
        code = image.content[offset : offset + _LONGEST_INSTRUCTION]
        for instruction in disassembler.disasm_lite(code, address, 1):
            yield instruction
            _, size, mnemonic, operands = instruction
            if (
                mnemonic.startswith(("j", "call", "loop"))
                and operands.startswith("0x")
                and ":" not in operands
            ):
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
