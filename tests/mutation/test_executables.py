import zlib

from podrace.measure.experiment import Experiment
from podrace.measure.run import run_experiment
from podrace.measure.x86.machine import Machine

from helpers.measuring import as_executable
from helpers.mutation import mutate_bytes, mutate_word, survive_mutations
from helpers.pe import zlib_dll

HEADER_BYTES = 0x400


def mutate(content, rng):
    if rng.random() < 0.4:
        return mutate_word(content, rng, rng.randrange(0, HEADER_BYTES, 4))
    return mutate_bytes(content, rng)


def test_damaged_executables_are_measured_or_refused(tmp_path):
    _, exe, _, profile = as_executable(tmp_path)

    def use(path):
        run_experiment(Experiment(path, str(profile), cases=3))

    outcomes = survive_mutations(exe.read_bytes(), mutate, exe, use, usual=20)
    assert outcomes["accepted"]
    assert outcomes["refused"]


def test_a_damaged_library_with_imports_is_called_or_refused(tmp_path):
    answers = []

    def use(path):
        machine = Machine(path)
        answers.append(machine.call("crc32", 0, machine.memory.put(b"POD"), 3, convention="cdecl"))

    assert survive_mutations(zlib_dll().read_bytes(), mutate, tmp_path / "zlib1.dll", use)[
        "refused"
    ]
    assert answers[0] == zlib.crc32(b"POD")
