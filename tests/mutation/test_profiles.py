from contextlib import suppress

from podrace.measure.capturing import TraceWriter, final_records
from podrace.measure.experiment import Experiment
from podrace.measure.profile import load_profile
from podrace.measure.run import run_experiment
from podrace.measure.sampler import Sampler, TornError, UnreadableError

from helpers.captured_game import BASE, PROFILE, WORDS, short_race
from helpers.measuring import as_executable
from helpers.mutation import mutate_text, survive_mutations


def test_damaged_measuring_profiles(tmp_path):
    _, exe, _, profile = as_executable(tmp_path)

    def use(path):
        run_experiment(Experiment(exe, str(path), cases=3))

    outcomes = survive_mutations(profile.read_bytes(), mutate_text, profile, use, usual=25)
    assert outcomes["accepted"]
    assert outcomes["refused"]


def test_damaged_capture_profiles(tmp_path):
    memory = short_race().images[-1].tobytes()

    def read(address, size):
        return (
            memory[address - BASE :][:size] if BASE <= address <= BASE + 4 * WORDS - size else None
        )

    def use(path):
        with suppress(TornError, UnreadableError), (tmp_path / "race.csv").open("wb") as trace:
            sample = Sampler(load_profile(path), read, 8).sample()
            TraceWriter(trace.fileno()).add(sample)
            final_records(sample)

    assert survive_mutations(PROFILE.encode(), mutate_text, tmp_path / "game.toml", use)["accepted"]
