"""Captures a child process that holds a race in its memory, laid out as a game might."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from podrace.measure import capturing as record
from podrace.measure import processes
from podrace.measure.profile import load_profile
from podrace.measure.sampler import Sampler, TornError
from podrace.support.fixed import ONE

from helpers.captured_game import BASE, CARS, CARS_AT, GAME, PROFILE, RECORDS_AT, WORDS, short_race
from helpers.shared import SMALL, shared
from helpers.waiting import wait_until

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no capture")

# On Windows, a virtual environment's python.exe only starts this one.
PYTHON = sys._base_executable


@pytest.fixture
def race():
    return short_race()


class Game:
    def __init__(self, folder):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([PYTHON, "-S", "-c", GAME], text=True, **pipes)
        self.profile, self.trace = folder / "game.toml", folder / "race.csv"
        self.profile.write_text(PROFILE)
        self.command = ["capture", "--pid", self.process.pid, "--profile", self.profile]
        self.command += ["-o", self.trace, "--json"]

    def show(self, image):
        print(image.tobytes().hex(), file=self.process.stdin, flush=True)
        assert self.process.stdout.readline()

    def rows(self):
        return list(csv.DictReader(self.trace.read_text().splitlines()))


@pytest.fixture
def game(tmp_path):
    game = Game(tmp_path)
    with game.process:
        yield game


@pytest.fixture
def capture(podrace, game, monkeypatch):
    """Captures the game as it shows one image between each sample and the next, and then exits."""

    def run(images, *options):
        def advance(_seconds):
            if (image := next(pending, None)) is None:
                game.process.communicate()
            else:
                game.show(image)

        pending = iter(images)
        advance(0)
        monkeypatch.setattr(
            record, "time", SimpleNamespace(sleep=advance, monotonic=time.monotonic)
        )
        status, output, errors = podrace(*game.command, *options)
        return json.loads(output) if status == 0 else errors

    return run


def test_a_whole_race_is_captured_and_replays(podrace, race, game, capture):
    outcome = capture(race.images)
    assert (outcome["samples"], outcome["ended_by"]) == (len(race.images), "the game's exit")
    rows, states = game.rows(), np.concatenate(race.states)
    for name in ("lane", "link", "place", "lap", "checkpoint", "wrong_way"):
        assert [int(row[name]) for row in rows] == states[name].tolist()
    firsts = race.course.paths.links["first_point"][states["link"]]
    assert [int(row["point"]) for row in rows] == (states["path_point"] - firsts).tolist()
    assert float(rows[-1]["x"]) * ONE == race.moves[-1].to_x
    assert float(rows[-1]["from_y"]) * ONE == race.moves[-1].from_y
    assert rows[0]["crossed_at"] == ""

    records = json.loads(Path(outcome["results"]).read_text())["results"]
    expected = [(r.car, r.total, r.laps, r.splits) for r in race.results()]
    assert [(r["car"], r["total"], r["laps"], r["splits"]) for r in records] == expected

    _, output, errors = podrace("replay", game.trace, "--track", shared(SMALL), "--json")
    agreement = json.loads(output or pytest.fail(errors))["agreement"]
    for name in ("lap", "checkpoint", "link", "point", "total"):
        assert agreement[name]["matched"] == agreement[name]["compared"] > 0
    assert agreement["place"]["matched"] > 0.99 * agreement["place"]["compared"]


def test_it_waits_through_menus_and_stops_before_the_next_race(race, game, capture):
    menu, stale = np.zeros(WORDS, "<i4"), race.images[-1]
    outcome = capture([menu, stale, stale, *race.images[:30], menu, *race.images[:5]])
    assert (outcome["samples"], outcome["ended_by"]) == (30, "the end of the race")
    assert float(game.rows()[0]["time"]) == 8 / 64


def test_a_full_disk_keeps_the_whole_samples_so_far(race, game, capture, monkeypatch):
    def write(file, text):
        return os.write(file, text[: 2000 - os.lseek(file, 0, os.SEEK_CUR)])

    monkeypatch.setattr(record, "os", SimpleNamespace(**vars(os) | {"write": write}))
    outcome = capture(race.images)
    assert "No space left" in outcome["ended_by"]
    assert len(game.rows()) == CARS * outcome["samples"] > 0
    assert game.trace.read_text().endswith(",0\n")


def test_with_no_sample_it_says_why_and_keeps_an_older_trace(race, game, capture):
    game.trace.write_text("time,car,x,y,z\n")
    lost = race.images[0].copy()
    lost[4] = 0x10
    assert "gave no sample: it has no memory where the profile puts cars.x" in capture([lost] * 3)
    assert game.trace.read_text() == "time,car,x,y,z\n"


# Windows can send no signal to a program that has no console, so there it raises its own.
SIGNAL_ITSELF = """
import os, signal, threading, time
def stop():
    while not os.path.exists({0!r}):
        time.sleep(0.01)
    signal.raise_signal({1:d})
threading.Thread(target=stop, daemon=True).start()
"""


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_the_trace_and_needs_no_emulator(race, game, kind, tmp_path):
    game.show(race.images[0])
    hide = "import sys; sys.modules.update(unicorn=None, pefile=None, capstone=None, ziglang=None)"
    script = SIGNAL_ITSELF.format(str(stop := tmp_path / "stop"), kind)
    script += f"{hide}; from podrace.cli.main import main; main()"
    command = [sys.executable, "-c", script, *map(str, game.command)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as capturing:
        wait_until(lambda: game.trace.exists() or capturing.poll(), "the start")
        if sys.platform == "win32":
            stop.touch()
        else:
            open_files = Path(f"/proc/{capturing.pid}/fd").iterdir()
            (memory,) = [file for file in open_files if "mem" in file.resolve().name]
            assert memory.lstat().st_mode & 0o700 == 0o500  # open for reading alone
            capturing.send_signal(kind)
        assert json.loads(capturing.communicate()[0])["ended_by"] == "an interruption"
    assert (capturing.returncode, len(game.rows())) == (0, CARS)


def sampler_of(tmp_path, images):
    """Each reading sees the next image."""
    (tmp_path / "game.toml").write_text(PROFILE)
    shown = []

    def read(address, size):
        if address == BASE:
            shown.append(images[min(len(shown), len(images) - 1)].tobytes())
        return shown[-1][address - BASE :][:size]

    return Sampler(load_profile(tmp_path / "game.toml"), read, 8)


def test_a_reading_made_during_a_frame_is_made_again(race, tmp_path):
    before, after = race.images[20:22]
    torn = np.concatenate([after[: CARS_AT + 1], before[CARS_AT + 1 :]])
    sample = sampler_of(tmp_path, [torn, after]).sample()
    assert sample["y"].tolist() == after[CARS_AT + 1 :: 8][:CARS].tolist()
    with pytest.raises(TornError):
        sampler_of(tmp_path, race.images).sample()


def test_half_a_pass_is_left_out(race, game, capture):
    half = race.images[1].copy()
    half[RECORDS_AT + 64 + 2] = half[RECORDS_AT + 128 + 2]
    outcome = capture([race.images[0], half, race.images[2]])
    assert (outcome["samples"], outcome["torn"]) == (2, 1)


def test_what_a_shipped_profile_lacks_is_listed(podrace, race, game):
    game.show(race.images[0])
    status, _, errors = podrace(*game.command, "--profile", "first")
    assert status == 2
    assert "capture needs   clock; cars.x; cars.y; cars.z" in errors


def test_the_game_is_found_by_its_name(podrace, race, game, monkeypatch):
    game.show(race.images[0])
    pid = game.process.pid
    listed = {pid: processes.running_programs()[pid]}  # other tests run programs of that name
    monkeypatch.setattr(processes, "running_programs", lambda: listed)

    def capture(name):
        return podrace("capture", "--program", name, *game.command[3:], "--seconds", 0.01)

    name = listed[pid].upper().removesuffix(".EXE")
    assert [json.loads(capture(each)[1])["samples"] for each in (name, f"{name}.exe")] == [1, 1]
    assert "pod.exe: is not running" in capture("pod.exe")[2]
    listed[1] = name
    assert f"give --pid: one of {pid}, 1" in capture(name)[2]


def test_a_process_that_has_gone_is_named(podrace, game):
    game.process.communicate()
    status, _, errors = podrace(*game.command)
    assert (status, f"process {game.process.pid}: is not running" in errors) == (2, True)


def test_it_writes_neither_over_the_profile_nor_into_the_game(podrace, game, tmp_path):
    (tmp_path / "pod" / "Data" / "Binary" / "Circuits").mkdir(parents=True)
    refusals = {game.profile: "also uses that file", tmp_path / "pod" / "race.csv": "game's folder"}
    refusals[tmp_path / ("x" * 300) / "race.csv"] = "no such folder"
    for output, cause in refusals.items():
        status, _, errors = podrace(*game.command, "-o", output)
        assert (status, cause in errors) == (2, True)
    assert game.profile.read_text() == PROFILE


def test_a_capture_that_is_cut_short_is_kept_beside_a_finished_one(race, game, capture):
    capture(race.images)
    pair = [game.trace, game.trace.with_name("race.results.json")]
    finished = [path.read_bytes() for path in pair]
    game.__init__(game.trace.parent)
    with game.process:
        outcome = capture(race.images[:30])
    assert [path.read_bytes() for path in pair] == finished
    assert [Path(outcome[key]).name for key in ("trace", "results")] == [
        "race-2.csv",
        "race-2.results.json",
    ]
    assert len(Path(outcome["trace"]).read_text().splitlines()) == 1 + 30 * CARS


def test_a_finished_capture_replaces_an_earlier_one(race, game, capture):
    game.trace.write_text("time,car,x,y,z\n")
    assert capture(race.images)["trace"] == str(game.trace)
    assert len(game.rows()) == len(race.images) * CARS
    assert not game.trace.with_stem("race-2").exists()


def test_it_replaces_another_kind_of_file_only_by_force(race, game, capture):
    game.trace.write_text("x,y,right,left\n")
    assert "--force" in capture(race.images[:5])
    assert game.trace.read_text() == "x,y,right,left\n"
    assert capture(race.images[:5], "--force")["samples"] == len(game.rows()) / CARS == 5
