import importlib.util
import re
import shlex
from pathlib import Path

import pytest

from podrace.cli.measure import SET_NAMES
from podrace.measure import causes
from podrace.measure.comparing import grouped
from podrace.measure.experiment import Mistake
from podrace.measure.reference import FOLDER
from podrace.measure.sets.case_sets import SETS, TANGLE

from helpers.measuring import as_executable, counts, measured
from helpers.shared import FOLDBACK, GAME_TRACKS, shared

CAUGHT_BY = {
    Mistake.P5_MEAN_KEPT: ("tracker", "Gold compares the node"),
    Mistake.F6_HEIGHT_KEPT: ("human", "height is dropped"),
    Mistake.O3_FIXED: ("order", "goes on"),
    Mistake.O4_FIXED: ("order", "ignore the checkpoint"),
    Mistake.F1_LIMIT: ("human", "10 units"),
    Mistake.F2_LIMIT: ("human", "8 units of height"),
    Mistake.F3_LIMIT: ("human", "6 runs"),
    Mistake.F6_LIMIT: ("human", "30 units"),
    Mistake.N3_ROUNDED_DOWN: ("gate", "rounds"),
}


def test_the_command_lists_every_set_and_mistake():
    assert SET_NAMES.split(", ") == [*SETS, TANGLE]
    macros = set(re.findall(r"MISTAKE_(\w+)", "".join(c.read_text() for c in FOLDER.glob("*.c"))))
    assert sorted(macros) == sorted(mistake.name for mistake in Mistake)


def test_every_set_matches_and_only_f8_goes_one_way(podrace):
    report = measured(podrace, "--track", shared(FOLDBACK), "--cases", 2000)
    assert "stand-in" in report["reference"]
    assert counts(report) == dict.fromkeys([*SETS, TANGLE], (2000, 2000))
    assert all(tally["in_sequences"] for tally in report["sets"].values())
    assert report["branches"]["never_reached"] == []
    assert [branch["landmarks"] for branch in report["branches"]["one_way"]] == [["F8's constant"]]


@pytest.mark.parametrize("track", GAME_TRACKS[1:])
def test_every_set_matches_on_the_other_tracks(podrace, track):
    options = ("--cases", 200, "--reverse", "--difficulty", "hard", "--seed", 5)
    report = measured(podrace, "--track", shared(track), *options)
    assert counts(report) == dict.fromkeys([*SETS, TANGLE], (200, 200))


def test_the_text_calls_it_a_stand_in_and_points_at_f8(podrace):
    status, output, _ = podrace("measure", "--set", "human", "--cases", 300)
    assert status == 0
    assert re.search(r"human +300 +300", output)
    assert "beside F8's constant" in output
    assert "says nothing about the original" in output


def test_human_compares_the_four_things_that_the_follower_writes(podrace):
    compared = measured(podrace, "--set", "human", "--cases", 10)["sets"]["human"]["differing"]
    tracker, own_state = {"link", "path_point"}, {"run_x", "runs_to_wait", "distance_against"}
    assert set(compared) >= tracker | own_state | {"wrong_way_frames", "wrong_way"}


@pytest.mark.parametrize("mistake", Mistake)
def test_a_planted_mistake_is_caught_within_300_cases_and_put_down_to_its_rule(podrace, mistake):
    name, words = CAUGHT_BY[mistake]
    options = ("--track", shared(FOLDBACK), "--set", name, "--set", "frame", "--cases", 300)
    report = measured(podrace, *options, "--plant", mistake, status=1)
    tally = report["sets"][name]
    assert 0 < tally["matched"] < tally["cases"] == 300
    (cause,) = report["causes"]
    assert (cause["rule"], cause["evidence"]) == (mistake.name[:2], "reported")
    assert words in cause["what"]
    assert cause["cases"] == sum(cases - matched for matched, cases in counts(report).values())
    assert cause["first"][name] == tally["first_mismatch"]["case"]
    assert tally["smallest"]["differs"]
    assert len(str(tally["smallest"]["inputs"])) < len(str(tally["first_mismatch"]["inputs"]))


def test_every_rule_that_can_be_blamed_is_a_row_of_the_rules_page():
    page = (Path(__file__).parents[2] / "docs" / "rules.md").read_text("utf-8")
    rows = set(re.findall(r"(?m)^\| (\w\d) \|[^|]*\| (\w+) \|", page))
    rules = {each[:2] for each in vars(causes).values() if isinstance(each, causes.Rule)}
    assert rules - rows == {causes.UNEXPLAINED[:2]}


@pytest.mark.parametrize(
    ("alone", "verdicts"), [(0, [("O4", 100)]), (1, [("O4", 100), ("O2", 1)]), (60, [("O2", 160)])]
)
def test_a_general_rule_takes_the_blame_for_an_oddity_only_on_its_own_evidence(alone, verdicts):
    mismatches = {((causes.LATER, causes.PASS), "order"): [100, 1]}
    mismatches |= {((causes.PASS,), "order"): [alone, 2]} if alone else {}
    assert [(cause.rule, cause.cases) for cause in grouped(mismatches)] == verdicts


def test_rules_that_the_cases_cannot_tell_apart_are_both_named():
    (cause,) = grouped({((causes.GOES_ON, causes.LATER, causes.PASS), "frame"): [2, 7]})
    assert (cause.rule, cause.first) == ("O3 or O4", {"frame": 7})


def test_a_difference_in_what_we_guessed_stands_apart(podrace, tmp_path):
    options = as_executable(tmp_path, ("left = 28\nright = 32\n", ""))
    sets = ("--set", "relocate", "--set", "human", "--cases", 200)
    status, output, _ = podrace("measure", *options, *sets)
    assert status == 1
    assert re.search(r"F2 +ours +\d+ +which point relocation chooses: relocate", output)
    assert "It differs only where we guessed or inferred." in output
    assert (
        "reported of the original: O4."
        in podrace("measure", "--plant", "o4-fixed", "--set", "order", "--cases", 50)[1]
    )


def test_the_mean_kept_is_the_first_editions_rule(podrace):
    options = ("--track", shared(FOLDBACK), "--set", "tracker", "--cases", 300)
    measured(podrace, *options, "--plant", "p5-mean-kept", "--edition", "first")
    measured(podrace, *options, "--plant", "p5-mean-kept", "--edition", "gold", status=1)


def test_a_mismatch_can_be_run_again(podrace):
    options = ("--set", "human", "--seed", 3, "--reverse", "--plant", "f3-limit")
    mismatch = measured(podrace, *options, status=1)["sets"]["human"]["first_mismatch"]
    assert mismatch["theirs"]["runs_to_wait"] == mismatch["ours"]["runs_to_wait"] + 1
    again = shlex.split(mismatch.pop("run_again"))[2:]
    assert measured(podrace, *again, status=1)["case"] == mismatch
    assert re.search(r"runs_to_wait +ours +6\n +theirs +7\n", podrace("measure", *again)[1])


@pytest.mark.parametrize(
    ("name", "line"),
    [("human", "runs_to_wait = 72"), ("frame", "finished = 24"), ("frame", "is_player = 84")],
)
def test_what_the_profile_leaves_out_is_neither_varied_nor_compared(podrace, tmp_path, name, line):
    options = (*as_executable(tmp_path, (f"\n{line}\n", "\n")), "--set", name, "--cases", 300)
    tally = measured(podrace, *options, "--save", tmp_path / "cases.jsonl")["sets"][name]
    value = line.split()[0]
    assert (tally["matched"], tally["not_varied"]) == (300, [value])
    assert f'"{value}"' not in (tmp_path / "cases.jsonl").read_text()


def test_a_case_inside_a_sequence_runs_from_the_sequences_start(podrace):
    cases = (measured(podrace, "--set", "frame", "--case", n)["case"] for n in range(502, 520))
    case = next(case for case in cases if case["sequence_from"] < case["case"])
    before = measured(podrace, "--set", "frame", "--case", case["case"] - 1)["case"]
    assert case["inputs"]["clock"] == before["theirs"]["clock"]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("gate", ("control_word = 0x027f", "control_word = 0x007f")),
        ("human", ('racing = "race_running"', "")),
        ("normalise", ('[[startup]]\naddress = "watcom_start_up"\nafter_layout = true', "")),
    ],
)
def test_the_control_word_a_global_and_start_up_all_matter(podrace, tmp_path, name, change):
    measured(podrace, *as_executable(tmp_path), "--set", name, "--cases", 50)
    measured(podrace, *as_executable(tmp_path, change), "--set", name, "--cases", 50, status=1)


def test_cdecl_gives_the_same_answers(podrace, tmp_path):
    options = as_executable(tmp_path, ('"watcom_', '"'), ('"watcom"', '"cdecl"'))
    assert counts(measured(podrace, *options, "--cases", 50)) == dict.fromkeys(SETS, (50, 50))


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (('address_of = "course" }', "constant = 0 }"), "start-up: the code at 0x"),
        (('end_node = { at = 4, to = "node" }', "end_node = 4"), "tracker case"),
    ],
)
def test_a_fault_names_the_address_and_the_case(podrace, tmp_path, change, what):
    status, output, errors = podrace(
        "measure", *as_executable(tmp_path, change), "--set", "tracker"
    )
    assert status == (2 if "start-up" in what else 1)
    assert re.search(rf"{what}.* read unmapped memory at 0x", output + errors)


def test_a_track_without_race_paths_runs_what_it_can(podrace):
    track = shared("oddities/NOPATHS.BL4")
    report = measured(podrace, "--track", track, "--cases", 50)
    assert list(report["sets"]) == ["normalise", "gate", "frame", "tangle"]
    assert report["not_run"]["human"] == ["a track with race paths"]
    status, _, errors = podrace("measure", "--track", track, "--set", "fold")
    assert (status, "needs a track with race paths" in errors) == (2, True)


def test_another_executable_is_refused_by_its_hash(podrace, tmp_path):
    options = as_executable(tmp_path, ("convention =", f'sha256 = "{"0" * 64}"\nconvention ='))
    status, _, errors = podrace("measure", *options)
    assert status == 2
    assert re.search("game.exe: is not the executable .* SHA-256 is [0-9a-f]{64}", errors)


def test_without_the_extra_it_says_how_to_install_it(podrace, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "unicorn" else find(n))
    status, _, errors = podrace("measure")
    assert (status, "pip install -e '.[measure]'" in errors) == (2, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--exe", "pod.exe"], "needs --profile"),
        (["--case", 3], "needs one --set"),
        (["--set", "lanes"], "did you mean 'lane'"),
        (["--against", "b.jsonl"], "give --check"),
        (["--port", "port", "--watch", "car"], "needs x86 code"),
        (["--exe", "pod.exe", "--plant", "o3-fixed"], "only the stand-in"),
        (["--check", "cases.jsonl", "--track", "x"], "--track does not apply"),
    ],
)
def test_options_that_do_not_fit_are_refused(podrace, options, cause):
    status, _, errors = podrace("measure", *options)
    assert (status, cause in errors) == (2, True)
