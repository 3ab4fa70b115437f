import os
import struct
import zlib

import numpy as np
import pefile
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.measure.x86.faults import Fault, Runaway, Stopped
from podrace.measure.x86.machine import Machine
from podrace.support.errors import InputError

from helpers.pe import BASE, BSS, CODE, DATA, IMPORT_SLOTS, at, watcom_pe, zlib_dll

# Each takes its arguments as decimal digits: EAX = EAX * 10 + the next one.
WATCOM_DIGITS = "6bc00a01d0 6bc00a01d8 6bc00a01c8 6bc00a03442404 6bc00a03442408 c20800"
STACK_DIGITS = "8b442404 6bc00a03442408 6bc00a0344240c"


def machine_of(code, data=b"", imports=(), **options):
    return Machine(watcom_pe(code, data, imports), name="test.exe", **options)


def test_watcom_passes_four_registers_then_the_stack():
    assert machine_of(WATCOM_DIGITS).call(CODE, 1, 2, 3, 4, 5, 6) == 123456


@pytest.mark.parametrize(("convention", "ending"), [("cdecl", "c3"), ("stdcall", "c20c00")])
def test_the_other_conventions_use_the_stack(convention, ending):
    assert machine_of(STACK_DIGITS + ending).call(CODE, 1, 2, 3, convention=convention) == 123


@pytest.mark.parametrize(
    ("convention", "code"),
    [
        ("fastcall", "6bc10a01d0 6bc00a03442404 c20400"),
        ("thiscall", "6bc10a03442404 6bc00a03442408 c20800"),
    ],
)
def test_microsofts_conventions_start_with_ecx(convention, code):
    assert machine_of(code).call(CODE, 1, 2, 3, convention=convention) == 123


def test_a_fastcall_stub_takes_its_registers_and_pops_the_rest():
    machine = machine_of(f"b901000000 ba02000000 6a03 ff15{at(IMPORT_SLOTS)} c3", imports=["f"])
    machine.stub("f", lambda a, b, c: 100 * a + 10 * b + c, 3, "fastcall")
    assert machine.call(CODE) == 123


@pytest.mark.parametrize(
    ("convention", "add_the_word", "popped"),
    [("watcom", "da442410", "1000"), ("fastcall", "51 da0424 59", "0c00")],
)
def test_floats_go_on_the_stack_and_come_back_on_the_x87(convention, add_the_word, popped):
    machine = machine_of(f"d9442404 dc442408 {add_the_word} c2{popped}")
    assert machine.call_float(CODE, np.float32(0.5), 0.1, 2, convention=convention) == 0.5 + 0.1 + 2


def test_a_function_that_leaves_no_float_is_a_fault():
    with pytest.raises(Fault, match="left no result on the x87"):
        machine_of("d9e8 ddd8 c3").call_float(CODE)


def test_a_wrong_convention_is_a_fault():
    with pytest.raises(Fault, match="popped 12 bytes, where cdecl with 3 arguments pops 0"):
        machine_of(STACK_DIGITS + "c20c00").call(CODE, 1, 2, 3, convention="cdecl")


def test_negative_arguments_are_twos_complement():
    assert machine_of("01d0 c3").call(CODE, -5, 3) == 0xFFFF_FFFE


def test_sections_with_no_virtual_size_are_loaded_whole():
    data = bytes(0x3FC) + struct.pack("<I", 77)
    assert machine_of(f"a1{at(DATA + 0x3FC)} c3", data).call(CODE) == 77


def test_bss_is_zeros_where_pefile_gives_it_the_header():
    content = watcom_pe(f"a1{at(BSS)} c3")
    assert any(pefile.PE(data=content).get_memory_mapped_image()[BSS - BASE :][:0x400])
    machine = Machine(content)
    assert machine.call(CODE) == 0
    assert machine.memory.read(BSS, 0x400) == bytes(0x400)


# fild [esp+4]; fld1; faddp; fistp [esp+4]; mov eax, [esp+4]
X87_ADD_ONE = "db442404 d9e8 dec1 db5c2404 8b442404"


@pytest.mark.parametrize(("control_word", "total"), [(0x027F, 2**24 + 1), (0x007F, 2**24)])
def test_the_control_word_sets_the_precision(control_word, total):
    machine = machine_of(X87_ADD_ONE + "c3", control_word=control_word)
    assert machine.call(CODE, 2**24, convention="cdecl") == total


def test_each_call_starts_with_the_control_word_and_an_empty_x87():
    spoil = f"d92d{at(DATA)}" + "d9e8" * 7
    machine = machine_of(X87_ADD_ONE + spoil + "c3", struct.pack("<H", 0x007F))
    assert [machine.call(CODE, 2**24, convention="cdecl") for _ in range(3)] == [2**24 + 1] * 3


def test_memory_lasts_from_a_start_up_routine_to_later_calls():
    fill = f"c705{at(BSS + 4)}09000000 c3"
    read_if_ready = f"a1{at(BSS)} 85c0 7405 a1{at(BSS + 4)} c3"
    machine = machine_of(fill + read_if_ready)
    machine.call(CODE)
    assert machine.call(CODE + 11) == 0
    machine.memory.write(BSS, b"\1")
    assert machine.call(CODE + 11) == 9


# push 7; push eax; call [import]; inc eax
CALLS_IMPORT = f"6a07 50 ff15{at(IMPORT_SLOTS)} 40 c3"


def test_an_import_stops_the_call_and_shows_its_arguments():
    with pytest.raises(Stopped, match=r"case 3: .* called Beep, which has no stub") as stop:
        machine_of(CALLS_IMPORT, imports=["Beep"]).call(CODE, 440, case="case 3")
    assert (stop.value.target, stop.value.address) == ("Beep", CODE + 9)
    assert stop.value.arguments(2, "stdcall") == [440, 7]


def test_an_import_can_be_stubbed():
    machine = machine_of(CALLS_IMPORT, imports=["MulDiv"])
    machine.stub("MulDiv", lambda a, b: a * b, 2, "stdcall")
    assert machine.call(CODE, 6) == 43


def test_a_linked_in_library_function_can_be_stopped_at_or_stubbed():
    machine = machine_of("ba05000000 e802000000 40 c3" + "64a100000000 c3")  # it reads fs:[0]
    with pytest.raises(Fault, match="read unmapped memory at 0x0"):
        machine.call(CODE, 4)
    machine.stop_at(CODE + 12)
    with pytest.raises(Stopped) as stop:
        machine.call(CODE, 4)
    assert stop.value.arguments(2) == [4, 5]
    machine.stub(CODE + 12, 99)
    assert machine.call(CODE, 4) == 100


def test_the_budget_counts_instructions():
    count_down = "48 75fd c3"  # two instructions for each turn, and a return
    assert machine_of(count_down, budget=201).call(CODE, 100) == 0
    with pytest.raises(Runaway):
        machine_of(count_down, budget=200).call(CODE, 100)
    with pytest.raises(Runaway, match=r"case 8: the code at 0x40100. was still running after 201"):
        machine_of(count_down, budget=201).call(CODE, 110, case="case 8")


@pytest.mark.parametrize(("turns", "what"), [(1, "calling Sleep after 20"), (1000, "running")])
def test_a_loop_round_a_stub_is_a_runaway(turns, what):
    code = f"b9{at(turns)} e2fe ff15{at(IMPORT_SLOTS)} ebf1"
    machine = machine_of(code, imports=["Sleep"], budget=10_000)
    machine.stub("Sleep")
    with pytest.raises(Runaway, match=f"0x40100. was still {what}"):
        machine.call(CODE)


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("a110000000", "read unmapped memory at 0x10"),
        ("a300000070", "wrote to unmapped memory at 0x70000000"),
        (f"a3{at(CODE)}", "wrote to read-only memory at 0x401000"),
        ("f7f1", "divided by zero"),
        ("0f0b", "is not a valid instruction"),
        ("ec", "read a port"),
        ("ee", "wrote to a port"),
        ("0f34", "made a system call"),
    ],
)
def test_a_fault_names_its_address_and_case_and_the_machine_goes_on(code, what):
    machine = machine_of(f"40 c3 9090 {code} c3")
    for _ in range(3):
        with pytest.raises(Fault, match=f"test.exe: case 5: the code at 0x401004 {what}"):
            machine.call(CODE + 2, case="case 5")
        assert machine.call(CODE, 1) == 2


def test_a_halt_ends_the_call():
    with pytest.raises(Fault, match=r"0x401001 .* halted"):
        machine_of("f4 c3").call(CODE)


def test_a_call_to_an_import_with_no_stack_is_a_fault():
    with pytest.raises(Fault, match=r"case 1: .* called Beep with no stack at 0x0"):
        machine_of(f"31e4 ff25{at(IMPORT_SLOTS)}", imports=["Beep"]).call(CODE, case="case 1")


def test_a_jump_into_data_is_a_fault():
    with pytest.raises(Fault, match="went to what is not code, at 0x402000"):
        machine_of("ffe0", b"\xc3").call(CODE, DATA)


def test_the_stack_is_not_code_and_has_two_ends():
    machine = machine_of("6ac3 ffe4" + "8900 c3")  # push a `ret`, and jump to it; mov [eax], eax
    with pytest.raises(Fault, match="went to what is not code"):
        machine.call(CODE)
    stack = machine.memory.stack
    assert machine.call(CODE + 4, stack.start) == stack.start
    for address in (stack.start - 4, stack.stop - 2, stack.stop):
        with pytest.raises(Fault, match="0x401004 wrote to unmapped memory"):
            machine.call(CODE + 4, address)


def test_endless_recursion_is_a_fault():
    with pytest.raises(Fault, match="wrote to unmapped memory"):
        machine_of("e8fbffffff").call(CODE)


@pytest.mark.parametrize("call", ["cd80", "cd2e", "0f34", "0f05"])
def test_a_system_call_does_not_reach_the_host(call, tmp_path):
    machine = machine_of(call + "c3")
    path = machine.memory.put(os.fsencode(tmp_path / "made") + b"\0")
    linux_creat = 8
    with pytest.raises(Fault):
        machine.call(CODE, linux_creat, 0, path, 0o644)
    assert not list(tmp_path.iterdir())


def test_the_file_is_never_written(tmp_path):
    path = tmp_path / "test.exe"
    path.write_bytes(content := watcom_pe(f"a3{at(DATA)} c3"))
    Machine(path).call(CODE, 1)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda pe: b"#!/bin/sh\n" * 20, "is not a PE file"),
        (lambda pe: pe.replace(b"PE\0\0\x4c\x01", b"PE\0\0\x64\x86"), "not a 32-bit x86"),
        (lambda pe: pe[:-100], "ends inside its section at 0x404000"),
    ],
)
def test_what_cannot_be_loaded_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        Machine(change(watcom_pe("c3")))


def test_an_unknown_export_is_named():
    with pytest.raises(InputError, match="neither exports nor imports 'crc33'"):
        Machine(zlib_dll()).call("crc33")


@pytest.fixture(scope="module")
def zlib_machine():
    return Machine(zlib_dll())


@pytest.mark.parametrize("name", ["crc32", "adler32"])
@given(data=st.binary(max_size=64), repeats=st.integers(1, 400), start=st.integers(0, 65520))
def test_zlib_under_the_machine_agrees_with_pythons(zlib_machine, name, data, repeats, start):
    data *= repeats
    address = zlib_machine.memory.put(data)
    answer = zlib_machine.call(name, start, address, len(data), convention="cdecl")
    assert answer == getattr(zlib, name)(data, start)
