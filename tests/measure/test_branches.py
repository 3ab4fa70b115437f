import gc
import weakref

from podrace.measure.x86.coverage import Tracer
from podrace.measure.x86.machine import Machine

from helpers.pe import CODE, DATA, at, watcom_pe

BRANCHES = (
    "85c0 7401 90"  # 0x00  test eax, eax; jz
    f"3b05{at(DATA)} 7f05"  # 0x05  cmp eax, [limit]; jg, to the last part
    "90909090 c3"  # 0x0d
    "85db 7401 90 c3"  # 0x12  test ebx, ebx; jz
)


def report_after(*values):
    machine = Machine(watcom_pe(BRANCHES, (1000).to_bytes(4, "little")))
    tracer = Tracer(machine)
    machine.call(CODE, 2000, 0, 1)  # not watched
    tracer.switch(True)
    for value in values:
        machine.call(CODE, value)
    return tracer.report([CODE], [(CODE, "f")], {"the limit": DATA})


def test_a_test_that_never_passes_is_named_with_what_it_reads():
    report = report_after(0, 5, 1000)
    (branch,) = report.one_way
    assert (report.both_ways, branch.within, branch.went) == (1, "f+0xb", "never jumped")
    assert branch.landmarks == ["the limit"]
    assert [branch.address for branch in report.never_reached] == [CODE + 0x14]


def test_one_case_that_passes_it_takes_it_off_the_list():
    report = report_after(0, 5, 1001)
    assert [(branch.within, branch.went) for branch in report.one_way] == [
        ("f+0x14", "always jumped")
    ]
    assert (report.both_ways, report.never_reached) == (2, [])


def test_a_machine_can_outlive_its_tracers():
    machine = Machine(watcom_pe(BRANCHES))
    for _ in range(3):
        words = weakref.ref(Tracer(machine)._words)
        gc.collect()
        assert words() is not None
    assert machine.call(CODE, 7) == 7
