import json
import shlex
import sys
from pathlib import Path

import pytest

from helpers.measuring import as_executable, counts, measured

LANE_PORT = (Path(__file__).parents[2] / "examples" / "lane_port.py").read_text()
EACH_CASE = "import json, os, sys, time\nfor n, line in enumerate(sys.stdin, -1):\n    if n > 0: "
# Windows has no signals, and leaves each program to split its own command line.
KILLED = "exited with status" if sys.platform == "win32" else "was killed by signal"
UNPARSED = "cannot be started" if sys.platform == "win32" else "is not a command"


@pytest.fixture
def port(tmp_path):
    def command(source):
        (tmp_path / "port.py").write_text(source)
        return "--port", f'"{sys.executable}" -S "{tmp_path / "port.py"}"'

    return command


def test_a_right_port_matches_and_is_credited(podrace, port, tmp_path):
    saved = tmp_path / "port.jsonl"
    report = measured(podrace, *port(LANE_PORT), "--cases", 600, "--save", saved)
    assert counts(report) == {"lane": (600, 600)}
    assert "human" in report["not_run"]
    for each in (report, measured(podrace, "--check", saved)):
        assert (each["reference"].startswith("the port `"), each["stand_in"]) == (True, False)


def test_a_port_reads_a_header_one_course_and_cases_with_no_answers(podrace, port):
    source = """import json, sys
header, course, *cases = map(json.loads, sys.stdin)
assert header["format"] == "podrace cases" and "points.x" in course["course"]
assert all({"set", "case", "inputs"} <= case.keys() and "answer" not in case for case in cases)
for case in cases: print('{"lane": -1}' if case.get("function", case["set"]) == "lane" else "{}")
"""
    options = ("--set", "fold", "--set", "lane", "--set", "tangle", "--cases", 900)
    report = measured(podrace, *port(source), *options, status=1)
    assert {name: cases for name, (_, cases) in counts(report).items()} == {
        "lane": 900,
        "tangle": 100,
    }


@pytest.mark.parametrize(
    ("change", "evidence"),
    [
        (("(4, 5, 6)", "(4, 5)"), "reported"),
        (("0x80", "0"), "reported"),
        (("min(allowed", "min(allowed[::-1]"), "inferred"),
    ],
)
def test_a_wrong_port_is_caught_on_the_usual_track(podrace, port, change, evidence):
    report = measured(podrace, *port(LANE_PORT.replace(*change)), "--set", "lane", status=1)
    assert [(cause["rule"], cause["evidence"]) for cause in report["causes"]] == [("P7", evidence)]
    tally = report["sets"]["lane"]
    assert tally["smallest"]["differs"] == ["lane"]
    again = shlex.split(tally["first_mismatch"].pop("run_again"))[2:]
    assert measured(podrace, *again, status=1)["case"] == tally["first_mismatch"]


def test_a_port_is_compared_with_an_executable_or_its_saved_answers(podrace, port, tmp_path):
    """Both ignore the lanes' types, so they agree with each other and not with our rules."""
    game, saved = as_executable(tmp_path, ("constraint = 8\n", "")), tmp_path / "game.jsonl"
    blind = LANE_PORT.replace("0x80, 15,", "0, 0,")
    options = ("--set", "lane", "--cases", 300)
    report = measured(podrace, *game, *port(blind), *options, "--save", saved)
    assert ("game.exe" in report["reference"], "the port" in report["compared_with"]) == (
        True,
        True,
    )
    assert counts(measured(podrace, "--check", saved, *port(blind))) == {"lane": (300, 300)}
    measured(podrace, "--check", saved, status=1)
    wrong = measured(
        podrace, "--check", saved, *port(LANE_PORT), "--save", tmp_path / "p.jsonl", status=1
    )
    assert counts(
        measured(podrace, "--check", saved, "--against", tmp_path / "p.jsonl", status=1)
    ) == counts(wrong)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (
            "import time; time.sleep(60)",
            "was silent for 1.5 s, while podrace waited for lane case 1",
        ),
        (
            EACH_CASE + "print(json.dumps({'lane': 0})) if n < 8 else sys.exit(3)",
            "exited with status 3 after 7 answers, with none for lane case 8",
        ),
        ("import os; os.kill(os.getpid(), 9)", f"{KILLED} 9 after 0 answers"),
        (
            EACH_CASE + "print('\\x1b[2Jhello')",
            "printed `\\x1b[2Jhello` for lane case 1, which is not a JSON object",
        ),
        ("while True: print('x' * 9999, end='')", "which is not a JSON object"),
        (
            EACH_CASE + "print(json.dumps({'lanes': 0}))",
            "'lanes' does not belong here. An answer may have: lane",
        ),
        (EACH_CASE + "print(json.dumps({'lane': 0.5}))", "'lane' is not a whole number"),
        (EACH_CASE + "print(json.dumps({'lane': [0]}))", "'lane' has the wrong number of values"),
        (
            EACH_CASE + "print(json.dumps({'lane': 0} if n % 2 else {}))",
            "gave 'lane' for only one of lane case 1 and lane case 2",
        ),
        (
            "import sys\nfor _ in sys.stdin: print('{\"lane\": 0}')",
            "printed more lines than the 20 cases",
        ),
        (EACH_CASE + "print('{}')", "gave no answer that can be compared"),
        (LANE_PORT + "sys.exit(5)", "answered every case, and then exited with status 5"),
    ],
    ids=range(12),
)
def test_a_port_that_stalls_dies_or_prints_nonsense_is_named(
    podrace, port, tmp_path, source, cause
):
    patience = 1.5 if "sleep(60)" in source else 30
    options = (
        "--set",
        "lane",
        "--cases",
        20,
        "--port-timeout",
        patience,
        "--save",
        tmp_path / "c.jsonl",
    )
    status, output, errors = podrace("measure", *port(source), *options)
    assert (status, output) == (2, "")
    assert "podrace: the port `" in errors
    assert cause in errors
    assert not (tmp_path / "c.jsonl").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [("./absent", "cannot be started"), ("'", UNPARSED), (" ", "needs a command")],
)
def test_a_command_that_cannot_run_is_refused(podrace, monkeypatch, tmp_path, command, cause):
    monkeypatch.chdir(tmp_path)
    status, _, errors = podrace("measure", "--port", command, "--set", "lane")
    assert (status, cause in errors) == (2, True)


@pytest.mark.parametrize("wild", [-(1 << 62), 7, 1 << 62])
def test_any_numbers_from_a_port_are_only_a_mismatch(podrace, tmp_path, wild):
    """They reach the code that finds causes, which uses some as indices."""
    path = tmp_path / "cases.jsonl"
    measured(podrace, "--cases", 30, "--save", path)
    lines = [json.loads(line) for line in path.read_text().splitlines()]

    def spoiled(value):
        return [spoiled(part) for part in value] if isinstance(value, list) else wild

    for line in lines[1:]:
        for name in list(line.get("answer", ()))[line.get("case", 0) % 30 :][:1] or list(
            line.get("answer", ())
        ):
            line["answer"][name] = spoiled(line["answer"][name])
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    report = measured(podrace, "--check", path, status=1)
    assert sum(c["cases"] for c in report["causes"]) == sum(
        b - a for a, b in counts(report).values()
    )


def test_a_port_cannot_give_up_on_a_set_half_way(podrace, port):
    source = EACH_CASE + "print(json.dumps({'lane': 0} if n <= 500 else {}))"
    status, _, errors = podrace("measure", *port(source), "--set", "lane", "--cases", 600)
    assert (status, "only one of lane case 1 and lane case 501" in errors) == (2, True)


def test_a_port_that_counts_lanes_within_the_section_is_told_so(podrace, port):
    source = EACH_CASE + "print(json.dumps({'lane': 0}))"
    status, output, _ = podrace("measure", *port(source), "--set", "lane", "--cases", 100)
    assert (status, "only where we guessed" in output) == (1, False)
    assert "Lane 0 is not in the section. Lanes count through the course" in output


def test_a_lane_mismatch_describes_both_lanes_and_names_a_tie(podrace, port):
    source = LANE_PORT.replace("min(allowed", "min(allowed[::-1]")
    output = podrace("measure", *port(source), "--set", "lane", "--cases", 100)[1]
    assert (output.count(", not disabled."), "They tie" in output) == (2, True)
    assert "Left out, so: level=0" in output
    assert "lane case " in output.partition("tie for the nearest level")[2].partition("It diff")[0]
