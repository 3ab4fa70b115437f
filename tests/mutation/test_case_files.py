from podrace.measure.experiment import Experiment
from podrace.measure.run import run_experiment

from helpers.mutation import mutate_text, survive_mutations
from helpers.shared import SMALL, shared


def test_damaged_case_files(tmp_path):
    path = tmp_path / "cases.jsonl"
    run_experiment(Experiment(cases=20, track=str(shared(SMALL)), save=path))

    def mutate(content, rng):
        """One line, often: the courses would otherwise draw nearly all of the damage."""
        lines = content.splitlines(keepends=True)
        if rng.random() < 0.4:
            return mutate_text(content, rng)
        number = rng.randrange(len(lines))
        lines[number] = mutate_text(lines[number], rng)
        return b"".join(lines)

    outcomes = survive_mutations(
        path.read_bytes(), mutate, path, lambda path: run_experiment(Experiment(check=path))
    )
    assert outcomes["accepted"]
    assert outcomes["refused"]
