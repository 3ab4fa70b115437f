"""Loads a 32-bit PE file and calls its functions.

There is no operating system behind it. Imports, interrupts, system calls and ports all end the
call, unless a stub answers, so nothing that it runs can reach the host.
"""

import struct
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import unicorn
from unicorn import x86_const as x86

from podrace.files.kinds import file_content
from podrace.measure.x86 import calling
from podrace.measure.x86.calling import WORD, WORD_MASK, Argument, CallingConvention
from podrace.measure.x86.faults import Fault, Runaway, Stopped
from podrace.measure.x86.memory import CODE, DATA, PAGE, Memory, load_image
from podrace.support.errors import InputError

INSTRUCTIONS = 16  # of its own, up to the last that stores the outcome

# The words of the block through which Python and the launcher talk.
_EAX, _EDX, _EBX, _ECX, _ESP, _TARGET, _CONTROL_WORD = range(0, 28, WORD)
_FINAL_ESP, _RESULT, _STATUS_WORD, _ST0 = range(28, 44, WORD)
_ORDERS = struct.Struct("<8I")
_OUTCOME = struct.Struct("<3Id")
_X87_TOP = 0x3800  # of the status word

# A stub is slow, so a call may use one only once for every so many instructions of its budget.
STUB_COST = 500

_BREAKPOINT, _BREAKPOINT_NUMBER, _HALT = b"\xcc", 3, b"\xf4"
_STACK_WORDS_KEPT = 32
_TRANSLATION_BYTES = 32 << 20  # Unicorn would reserve 1 GB
_REGISTERS = (x86.UC_X86_REG_EAX, x86.UC_X86_REG_EDX, x86.UC_X86_REG_EBX, x86.UC_X86_REG_ECX)
_FORBIDDEN = {
    x86.UC_X86_INS_SYSCALL: "made a system call",
    x86.UC_X86_INS_SYSENTER: "made a system call",
    x86.UC_X86_INS_IN: "read a port",
    x86.UC_X86_INS_OUT: "wrote to a port",
}
_BAD_ACCESSES = {
    unicorn.UC_MEM_READ_UNMAPPED: "read unmapped memory at",
    unicorn.UC_MEM_WRITE_UNMAPPED: "wrote to unmapped memory at",
    unicorn.UC_MEM_WRITE_PROT: "wrote to read-only memory at",
}
_ERRORS = {
    unicorn.UC_ERR_INSN_INVALID: "is not a valid instruction",
    unicorn.UC_ERR_FETCH_PROT: "went to what is not code, on the stack",
}


class Launcher:
    """Starts each call from inside the emulator: setting registers from Python is too slow."""

    def __init__(self, memory: Memory) -> None:
        block = memory.add_region(PAGE, DATA)
        self._block = memory.view(block, PAGE)
        self.stack_pointer = memory.stack.stop - 2 * PAGE
        self._stack = memory.view(self.stack_pointer, PAGE)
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
            f"dd3d{at(_STATUS_WORD)} dd1d{at(_ST0)}"  # fnstsw; fstp, as a double
            f"a3{at(_RESULT)} 8925{at(_FINAL_ESP)}"
            "f4"  # hlt
        )
        memory.write(self.start, code)

    def prepare(self, target: int, registers: list[int], stack: bytes, control_word: int) -> None:
        _ORDERS.pack_into(self._block, 0, *registers, self.stack_pointer, target, control_word, 0)
        self._stack[: len(stack)] = stack

    def outcome(self) -> tuple[int, float | None, int] | None:
        """EAX, ST(0) if it holds anything, and the bytes popped; or None if it has not returned."""
        stack_pointer, result, status, top = _OUTCOME.unpack_from(self._block, _FINAL_ESP)
        if not stack_pointer:
            return None
        return result, top if status & _X87_TOP else None, stack_pointer - self.stack_pointer


class _Trap(NamedTuple):
    name: str
    answer: Callable[..., int] | int | None = None
    arguments: int = 0
    convention: str = CallingConvention.CDECL


class Machine:
    """One executable, given as a path or as bytes, with memory that lasts from call to call."""

    def __init__(
        self,
        executable: str | PathLike[str] | bytes,
        *,
        name: str = "",
        control_word: int = calling.RACE_CONTROL_WORD,
        budget: int = calling.USUAL_BUDGET,
    ) -> None:
        if not isinstance(executable, bytes):
            name = name or str(Path(executable))
            executable = file_content(Path(executable), calling.MOST_EXECUTABLE_BYTES)
        self.image = load_image(executable, name or "the executable")
        self.control_word, self.budget = control_word, budget
        self.emulator: Any = unicorn.Uc(unicorn.UC_ARCH_X86, unicorn.UC_MODE_32)
        self.emulator.ctl_set_tcg_buffer_size(_TRANSLATION_BYTES)
        self.emulator.ctl_exits_enabled(True)  # no stop address, which each call would translate
        self.memory = Memory(self.emulator, self.image)
        self._launcher = Launcher(self.memory)
        self.kept: list[Any] = []  # what compiled hooks write to, even if their owners have gone
        self._traps: dict[int, _Trap] = {}
        self._trap_imports()
        self._add_hooks()
        self._fresh_processor = self.emulator.context_save()
        self._fault: Fault | None = None
        self._case, self._stub_calls = "", 0

    def address_of(self, target: int | str) -> int:
        """The address of an export or an import. An address stands for itself."""
        if not isinstance(target, str):
            return target & WORD_MASK
        address = self.image.exports.get(target) or self._imports.get(target)
        if address is None:
            raise InputError(self.image.source, f"neither exports nor imports {target!r}")
        return address

    def call(
        self, function: int | str, *arguments: Argument, convention: str = "watcom", case: str = ""
    ) -> int:
        """Calls a function and returns EAX. `case` labels any `Fault`."""
        return self._call(self.address_of(function), arguments, convention, case)[0]

    def call_float(
        self, function: int | str, *arguments: Argument, convention: str = "watcom", case: str = ""
    ) -> float:
        """As `call`, for a function that answers on the x87's stack."""
        address = self.address_of(function)
        _, top = self._call(address, arguments, convention, case)
        if top is None:
            raise Fault(self.image.source, address, "left no result on the x87's stack", case)
        return top

    def _call(
        self, address: int, arguments: Sequence[Argument], convention: str, case: str
    ) -> tuple[int, float | None]:
        registers, stack = calling.place_arguments(CallingConvention(convention), arguments)
        self._launcher.prepare(address, registers, stack, self.control_word)
        self._fault, self._case, self._stub_calls = None, case, 0
        try:
            self._run()
            outcome = self._launcher.outcome()
            if self._fault or outcome is None:
                raise self._fault or self._runaway()
        except BaseException:
            self.emulator.context_restore(self._fresh_processor)
            raise
        result, top, popped = outcome
        if popped != (expected := calling.bytes_popped(convention, stack)):
            what = f"popped {popped} bytes, where {convention} with {len(arguments)} arguments"
            raise Fault(self.image.source, address, f"{what} pops {expected}", case)
        return result, top

    def stub(
        self,
        function: int | str,
        answer: Callable[..., int] | int | None = 0,
        arguments: int = 0,
        convention: str = "watcom",
    ) -> None:
        """Replaces a function or an import by a constant, or by a function of its arguments."""
        address = self.address_of(function)
        name = function if isinstance(function, str) else hex(address)
        self._traps[address] = _Trap(name, answer, arguments, CallingConvention(convention))
        self.memory.write(address, _BREAKPOINT)

    def stop_at(self, function: int | str) -> None:
        """Makes a call to this function raise `Stopped`, as a call to any import does."""
        self.stub(function, None)

    def _trap_imports(self) -> None:
        names = sorted(set(self.image.imports.values()))
        first = self.memory.add_region(len(names) + 1, CODE)
        self._imports = {name: first + number for number, name in enumerate(names)}
        self.memory.write(first, _BREAKPOINT * len(names))
        for slot, name in self.image.imports.items():
            self.memory.write(slot, self._imports[name].to_bytes(WORD, "little"))
            self._traps[self._imports[name]] = _Trap(name)

    def _add_hooks(self) -> None:
        self.emulator.hook_add(unicorn.UC_HOOK_INTR, self._on_interrupt)
        # Unicorn stores slowly to a page with a hook or a right to run, so the stack has neither.
        self.emulator.ctl_set_tlb_mode(unicorn.UC_TLB_VIRTUAL)
        self.emulator.hook_add(unicorn.UC_HOOK_TLB_FILL, self._on_page)
        for span in self.memory.off_stack:
            self.emulator.hook_add(unicorn.UC_HOOK_MEM_INVALID, self._on_bad_access, None, *span)
        for instruction, what in _FORBIDDEN.items():
            self.emulator.hook_add(unicorn.UC_HOOK_INSN, self._on_forbidden, what, aux1=instruction)

    def _run(self) -> None:
        try:
            self.emulator.emu_start(self._launcher.start, 0, count=self.budget + INSTRUCTIONS)
        except unicorn.UcError as error:
            self._fail(_ERRORS.get(error.errno, f"failed: {error}"))

    def _runaway(self) -> Runaway:
        address = self._register(x86.UC_X86_REG_EIP)
        what = f"was still running after {self.budget:,} instructions"
        # Unicorn stops in the same way after a halt, whose byte can also end another instruction.
        offset = address - 1 - self.image.base
        if offset >= 0 and self.image.content[offset : offset + 1] == _HALT:
            what += ", or had halted the processor"
        return Runaway(self.image.source, address, what, self._case)

    def _on_interrupt(self, _emulator: Any, number: int, _data: None) -> None:
        trap = self._traps.get(self._register(x86.UC_X86_REG_EIP) - 1)
        if trap and number == _BREAKPOINT_NUMBER:
            self._on_trap(trap)
        elif number == 0:
            self._fail("divided by zero or overflowed")
        else:
            self._fail(f"raised interrupt {number:#x}")

    def _on_trap(self, trap: _Trap) -> None:
        pointer = self._register(x86.UC_X86_REG_ESP)
        words = 1 + max(_STACK_WORDS_KEPT, trap.arguments)
        try:
            caller, *stack = struct.unpack(f"<{words}I", self.memory.view(pointer, WORD * words))
        except InputError:
            self._fail(f"called {trap.name} with no stack at {pointer:#x}")
            return
        registers = [self._register(register) for register in _REGISTERS]
        what = f"called {trap.name}, which has no stub"
        call = Stopped(self.image.source, caller, what, self._case)
        call.target, call.registers, call.stack = trap.name, registers, stack
        self._stub_calls += 1
        if trap.answer is None:
            self._stop(call)
        elif self._stub_calls * STUB_COST > self.budget:
            what = f"was still calling {trap.name} after {self._stub_calls - 1:,} stubbed calls"
            self._stop(Runaway(self.image.source, caller, what, self._case))
        else:
            arguments = call.arguments(trap.arguments, trap.convention)
            result = trap.answer(*arguments) if callable(trap.answer) else trap.answer
            _, pushed = calling.place_arguments(trap.convention, arguments)
            popped = WORD + calling.bytes_popped(trap.convention, pushed)
            self.emulator.reg_write(x86.UC_X86_REG_EAX, result & WORD_MASK)
            self.emulator.reg_write(x86.UC_X86_REG_ESP, pointer + popped)
            self.emulator.reg_write(x86.UC_X86_REG_EIP, caller)

    def _on_page(self, _emulator: Any, page: int, access: int, entry: Any, _data: None) -> bool:
        is_data = page in self.memory.stack and access != unicorn.UC_MEM_FETCH
        entry.paddr, entry.perms = page, DATA if is_data else DATA | CODE
        return True

    def _on_bad_access(self, _emulator: Any, access: int, address: int, *_: Any) -> bool:
        self._fail(f"{_BAD_ACCESSES.get(access, 'went to what is not code, at')} {address:#x}")
        return False

    def _on_forbidden(self, *details: Any) -> int:
        self._fail(details[-1])
        return 0

    def _fail(self, what: str) -> None:
        self._stop(Fault(self.image.source, self._register(x86.UC_X86_REG_EIP), what, self._case))

    def _stop(self, fault: Fault) -> None:
        self._fault = self._fault or fault
        self.emulator.emu_stop()

    def _register(self, register: int) -> int:
        return int(self.emulator.reg_read(register))
