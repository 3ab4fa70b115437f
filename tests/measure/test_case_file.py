import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from podrace import load_track
from podrace.measure.case_places import case_places
from podrace.measure.experiment import Experiment
from podrace.measure.run import run_experiment
from podrace.measure.sets.case_sets import SETS, TANGLE
from podrace.track.choices import Difficulty

from helpers.measuring import as_executable, counts, measured
from helpers.shared import shared


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("cases") / "cases.jsonl"
    run_experiment(Experiment(cases=120, save=path))
    return path


def changed(saved, path, name, change, carried=False):
    """A copy in which one case of a set, the first of its kind, is changed. Returns its number."""
    lines = [json.loads(line) for line in saved.read_text().splitlines()]
    line = next(n for n in lines if n.get("set") == name and n.get("carried", False) == carried)
    change(line)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return line["case"]


def test_saved_cases_are_checked_with_no_track_and_no_emulator(saved):
    hide = "import sys; sys.modules.update(unicorn=None, pefile=None, capstone=None, ziglang=None)"
    script = f"{hide}; from podrace.cli.main import main; main()"
    command = [sys.executable, "-c", script, "measure", "--check", saved, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert counts(report) == dict.fromkeys([*SETS, TANGLE], (120, 120))
    assert report["stand_in"]


def test_one_changed_answer_is_found_and_can_be_run_again(podrace, saved, tmp_path):
    def add_one(line):
        line["answer"]["clock"] += 1

    path = tmp_path / "changed.jsonl"
    number = changed(saved, path, "frame", add_one, carried=True)
    tally = measured(podrace, "--check", path, status=1)["sets"]["frame"]
    assert (tally["matched"], tally["first_mismatch"]["case"]) == (119, number)
    again = measured(podrace, "--check", path, "--set", "frame", "--case", number, status=1)
    assert again["case"]["differs"] == ["clock"]


def test_the_file_holds_the_executables_answers_not_ours(podrace, tmp_path):
    options = ("--set", "order", "--cases", 600, "--plant", "o3-fixed")
    run = measured(podrace, *options, "--save", tmp_path / "c.jsonl", status=1)
    assert counts(measured(podrace, "--check", tmp_path / "c.jsonl", status=1)) == counts(run)


def test_a_mail_programs_line_ends_and_blank_lines_do_no_harm(podrace, saved, tmp_path):
    path = tmp_path / "mailed.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert counts(measured(podrace, "--check", path, "--set", "gate")) == {"gate": (120, 120)}


@pytest.mark.parametrize(
    ("name", "inputs", "cause"),
    [
        ("human", {"path_point": 10**6}, "human case 1: 'path_point' is out of range"),
        ("gate", {"gate": -1}, "'gate' is out of range"),
        ("order", {"place": [1] * 8}, "'place' is out of range"),
        ("order", {"car": 8}, "'car' is out of range"),
        ("order", {"lap": [1, 2]}, "'lap' has the wrong number of values"),
        ("frame", {"lap": [4] * 8, "finished": [0] * 8}, "'lap' is out of range"),
        ("frame", {"checkpoint": [200] * 8}, "'checkpoint' is out of range"),
        ("fold", {"speed": 1}, "'speed' does not belong here"),
    ],
)
def test_inputs_are_checked_before_they_reach_a_kernel(
    podrace, saved, tmp_path, name, inputs, cause
):
    changed(saved, tmp_path / "bad.jsonl", name, lambda line: line["inputs"].update(inputs))
    status, _, errors = podrace("measure", "--check", tmp_path / "bad.jsonl")
    assert (status, cause in errors) == (2, True)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-20], "is not a line of a case file"),
        (lambda text: text.replace('"version":1', '"version":2'), "version 2 of the format"),
        (lambda text: text.splitlines()[0], "has no cases"),
        (lambda text: "\n".join(text.splitlines()[::2]), "line 2: a case comes before any course"),
    ],
)
def test_a_damaged_file_is_refused(podrace, saved, tmp_path, damage, cause):
    (tmp_path / "bad.jsonl").write_text(damage(saved.read_text()))
    status, _, errors = podrace("measure", "--check", tmp_path / "bad.jsonl", "--set", "fold")
    assert (status, cause in errors) == (2, True)


def test_saving_never_replaces_an_input_or_enters_the_game(podrace, tmp_path):
    options = as_executable(tmp_path)
    for kept in options[1::2]:
        content = kept.read_bytes()
        assert podrace("measure", *options, "--save", kept)[0] == 2
        assert kept.read_bytes() == content
    circuits = tmp_path / "pod" / "DATA" / "BINARY" / "CIRCUITS"
    circuits.mkdir(parents=True)
    shutil.copy(shared("oddities/SMALL.BL4"), circuits)
    status, _, errors = podrace("measure", "--save", tmp_path / "pod" / "cases.jsonl")
    assert (status, "inside the game's folder" in errors) == (2, True)


def test_a_case_file_of_the_first_release_is_checked(podrace):
    report = measured(podrace, "--check", Path(__file__).with_name("0.1.0-cases.jsonl"))
    assert counts(report) == {"tangle": (4, 4)}


def test_two_files_are_compared_on_the_cases_that_both_have(podrace, saved, tmp_path):
    other = tmp_path / "other.jsonl"
    options = ("--set", "order", "--set", "lane", "--cases", 80, "--plant", "o4-fixed")
    run = measured(podrace, *options, "--save", other, status=1)
    for first, second in ((saved, other), (other, saved)):
        report = measured(podrace, "--check", first, "--against", second, status=1)
        assert counts(report) == counts(run)
        assert [cause["rule"] for cause in report["causes"]] == ["O4"]
    assert "o4-fixed" in report["reference"]
    assert "o4-fixed" not in report["compared_with"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--seed", 1], "has other inputs for fold case 1"), (["--reverse"], "has another course")],
)
def test_files_of_different_cases_are_not_compared(podrace, saved, tmp_path, options, cause):
    measured(podrace, "--set", "fold", "--cases", 5, *options, "--save", tmp_path / "other.jsonl")
    status, _, errors = podrace("measure", "--check", saved, "--against", tmp_path / "other.jsonl")
    assert (status, cause in errors) == (2, True)


def test_changed_answers_are_not_credited_to_whoever_gave_the_old_ones(podrace, saved, tmp_path):
    path = tmp_path / "port.jsonl"
    changed(saved, path, "fold", lambda line: None)
    assert measured(podrace, "--check", path, "--set", "fold")["stand_in"]
    changed(saved, path, "fold", lambda line: line["answer"].update(found=2))
    status, output, _ = podrace("measure", "--check", path, "--set", "fold")
    assert (status, "stand-in" in output) == (1, False)
    assert "port.jsonl, whose answers were changed" in output


def test_a_plot_marks_the_mismatches_on_the_files_own_course(podrace, tmp_path):
    path, picture = tmp_path / "cases.jsonl", tmp_path / "cases.svg"
    run = measured(
        podrace, "--cases", 60, "--reverse", "--plant", "f3-limit", "--save", path, status=1
    )
    found = case_places(path, load_track("rustbelt"), False, Difficulty.NORMAL)
    assert found.reverse
    assert len(found.positions) == 60 * (len(SETS) - 1)
    differing = (found.outcomes == found.kinds.index("human differs")).sum()
    assert differing == 60 - run["sets"]["human"]["matched"] > 0
    assert podrace("plot", "paths", "rustbelt", "--cases", path, "-o", picture)[0] == 0
    assert f"human differs ({differing})" in picture.read_text("utf-8")
    status, _, errors = podrace(
        "plot", "paths", shared("oddities/SMALL.BL4"), "--cases", path, "-o", picture
    )
    assert (status, "was saved on rustbelt" in errors) == (2, True)
