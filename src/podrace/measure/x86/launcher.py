"""The few instructions that start each call and catch its return.

They run inside the emulator, since setting each register from Python costs more than most calls.
"""

import struct
from collections.abc import Sequence

from podrace.measure.x86.conventions import WORD, WORD_MASK
from podrace.measure.x86.image import PAGE
from podrace.measure.x86.memory import CODE, DATA, Memory

INSTRUCTIONS = 14  # of its own, up to the last that stores the outcome

# The words of the block through which Python and the launcher talk.
_EAX, _EDX, _EBX, _ECX, _ESP, _TARGET, _CONTROL_WORD, _RESULT, _FINAL_ESP = range(0, 36, WORD)
_ORDERS = struct.Struct("<9I")
_OUTCOME = struct.Struct("<2I")


class Launcher:
    def __init__(self, memory: Memory) -> None:
        block = memory.add_region(PAGE, DATA)
        self._block = memory.view(block, PAGE)
        self._stack = memory.view(memory.stack_top - 2 * PAGE, PAGE)
        self.stack_pointer = memory.stack_top - 2 * PAGE
        self.start = memory.add_region(PAGE, CODE)

        def at(word: int) -> str:
            return (block + word).to_bytes(WORD, "little").hex()

        code = bytes.fromhex(
            "fc"  # cld
            "dbe3"  # fninit: a call may have left values on the x87's stack
            f"d92d{at(_CONTROL_WORD)}"  # fldcw: Unicorn starts at single precision
            f"a1{at(_EAX)} 8b15{at(_EDX)} 8b1d{at(_EBX)} 8b0d{at(_ECX)} 8b25{at(_ESP)}"
            "31ed 31f6 31ff"  # zero EBP, ESI and EDI, so that no call depends on the last
            f"ff15{at(_TARGET)}"  # call
            f"a3{at(_RESULT)} 8925{at(_FINAL_ESP)}"
            "f4"  # hlt
        )
        memory.write(self.start, code)

    def prepare(
        self, target: int, registers: Sequence[int], stack: Sequence[int], control_word: int
    ) -> None:
        words = [word & WORD_MASK for word in (*registers, 0, 0, 0, 0)[:4]]
        _ORDERS.pack_into(self._block, 0, *words, self.stack_pointer, target, control_word, 0, 0)
        if stack:
            struct.pack_into(f"<{len(stack)}I", self._stack, 0, *[w & WORD_MASK for w in stack])

    def outcome(self) -> tuple[int, int] | None:
        """EAX and the bytes that the callee popped, or None if the call has not returned."""
        result, stack_pointer = _OUTCOME.unpack_from(self._block, _RESULT)
        return (result, stack_pointer - self.stack_pointer) if stack_pointer else None
