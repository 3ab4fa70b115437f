"""What a command's output may replace, and what is left when a run is stopped."""

import json
import os
import random
import shutil
import stat
import string
import subprocess
import sys
from pathlib import Path

import pytest

from podrace import InputError, Race, RaceSettings, Recorder, replay_file
from podrace.files.outputs import MODEL, PICTURE, TRACK, RaceFile
from podrace.replay.file_kinds import RECORDING, RESULTS, TRACE
from podrace.support import atomic
from podrace.support.atomic import atomic_file, write_atomically

from helpers.games import SLAB
from helpers.needs import symlink
from helpers.replays import record, small_track
from helpers.shared import SMALL, shared
from helpers.tracks import OVAL

WRITERS = {
    "race": "race oval.toml --laps 1 --cars 2 --record out.BL4",
    "batch": "batch oval.toml --laps 1 --cars 2 --races 1 -o out.csv",
    "trace": "replay race.podrec --trace out.csv",
    "states": "replay race.podrec --states out.csv",
    "paths": "plot paths oval.toml -o out.svg",
    "places": "plot places race.podrec -o out.pdf",
    "build": "build oval.toml -o out.BL4",
    "export": "export oval.toml -o out.glb",
    "measure": "measure --set normalise --cases 2 --save out.jsonl",
}
WINDOWED = ["watch race.podrec --screenshot out.png", "play --record out.BL4"]


def short_race(seed=0):
    return Race(small_track(), RaceSettings(1, 2, seed=seed))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("oval.toml").write_text(OVAL)
    record(short_race(), tmp_path / "race.podrec")
    return tmp_path


@pytest.mark.parametrize("command", [*WRITERS.values(), *WINDOWED])
def test_a_file_of_another_kind_is_refused(podrace, folder, command):
    words = command.split()
    for content in (b"x,y,right,left\n0,0,5,5\n", b"\xff\0\1" * 999, shared(SLAB).read_bytes()):
        Path(words[-1]).write_bytes(content)
        before = files(folder)
        status, output, errors = podrace(*words)
        assert (status, output, files(folder)) == (2, "", before)
        assert f"{words[-1]}: already exists, and is not " in errors
        assert "--force" in errors


@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
def test_force_replaces_it_and_its_own_kind_needs_none(podrace, folder, command):
    words = command.split()
    (output := Path(words[-1])).write_text("notes")
    output.chmod(0o600)
    assert podrace(*words, "--force")[0] == 0
    written = files(folder)
    assert written[output.name] != b"notes"
    os.utime(output, (1, 1))
    assert podrace(*words)[0] == 0
    assert (files(folder), output.stat().st_mtime > 1) == (written, True)
    assert sys.platform == "win32" or stat.S_IMODE(output.stat().st_mode) == 0o600


def test_no_kind_of_csv_replaces_another(podrace, folder):
    commands = [WRITERS[name].split() for name in ("batch", "trace", "states")]
    for first in commands:
        assert podrace(*first, "--force")[0] == 0
        assert [podrace(*then)[0] for then in commands] == [2 * (c != first) for c in commands]
        Path("out.csv").write_text(Path("out.csv").read_text().replace("\n", ",notes\n", 1))
        assert podrace(*first)[0] == 2


@pytest.mark.parametrize("seed", range(40))
def test_arbitrary_content_is_of_no_kind(tmp_path, seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(string.printable + "éŁ€", k=rng.randrange(200))).encode()
    content = rng.choice([rng.randbytes(rng.randrange(200)), text, b"glTF notes " + text])
    (path := tmp_path / "arbitrary").write_bytes(content * rng.choice([1, rng.randint(2, 5000)]))
    kinds = (TRACK, MODEL, PICTURE, RECORDING, TRACE, RESULTS)
    assert [kind.name for kind in kinds if kind.matches(path)] == []


def test_the_file_beside_a_trace_is_guarded_too(podrace, folder):
    Path("out.results.json").write_text('{"results": [], "notes": "mine"}')
    before = files(folder)
    assert "out.results.json: already exists" in podrace(*WRITERS["trace"].split())[2]
    assert files(folder) == before


def test_two_outputs_never_share_a_file(podrace, folder):
    status, _, errors = podrace(*WRITERS["trace"].split(), "--states", "./out.csv", "--force")
    assert (status, "another output" in errors) == (2, True)


@pytest.mark.parametrize("link", [symlink, Path.hardlink_to])
def test_an_input_is_known_by_any_name(podrace, folder, link):
    link(Path("link"), "race.podrec")
    before = files(folder)
    for name in ("race.podrec", "link", f"../{folder.name}/race.podrec"):
        status, _, errors = podrace("play", "oval.toml", "--ghost", "race.podrec", "--record", name)
        assert (status, "also uses that file" in errors) == (2, True)
    assert files(folder) == before


def test_the_recorder_follows_the_rule(tmp_path):
    track = Path(shutil.copy(shared(SMALL), tmp_path))
    with pytest.raises(InputError, match="is not a recording"):
        Recorder(short_race(), track)
    with Recorder(short_race(), track, force=True) as recorder:
        recorder.run(10)
    assert replay_file(track).samples == 10


def test_a_stub_is_kept_beside_a_finished_race(tmp_path, caplog):
    finished = record(short_race(), best := tmp_path / "best.podrec").read_bytes()
    with pytest.raises(KeyboardInterrupt), Recorder(short_race(1), best, force=True) as recorder:
        recorder.step(300)
        assert replay_file(recorder.path).samples == 256  # what a killed run leaves
        raise KeyboardInterrupt
    assert (best.read_bytes(), recorder.path.name) == (finished, "best-2.podrec")
    assert replay_file(recorder.path).samples == 300
    assert "best-2.podrec" in caplog.text


def test_a_stub_gives_way_to_a_later_run(tmp_path):
    for frames in (300, 10, None):
        record(race := short_race(), tmp_path / "race", frames)
        assert [replay_file(path).samples for path in tmp_path.iterdir()] == [race.frame]


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize(
    "turns", ["AaBb", "ABab", "ABba", "A1Bba", "A1Bab", "A1B2ab", "A1B2ba", "AB1b2a"]
)
def test_two_runs_to_one_path_lose_no_race(tmp_path, turns, earlier):
    """A capital starts a run, a digit writes its first frames, and a small letter finishes it."""
    path, runs = tmp_path / "race", {}
    if earlier:
        record(short_race(9), path)
    both_started = {name: RaceFile(path) for name in "AB"} if turns == "AaBb" else {}
    for turn in turns:
        if turn.isupper():
            runs[turn] = Recorder(short_race(ord(turn)), both_started.get(turn, path))
        elif turn.isdigit():
            runs["AB"[int(turn) - 1]].run(300)
        else:
            with runs[turn.upper()] as recorder:
                recorder.run()
    assert {run.path for run in runs.values()} == set(tmp_path.iterdir()) > {path}
    for run in runs.values():
        assert replay_file(run.path).results == run.race.results()


def test_two_commands_at_once_keep_both_races(folder):
    command = [sys.executable, "-m", "podrace", "race", "--laps", "1", "--json", "--record", "both"]
    runs = [subprocess.Popen([*command, "--seed", seed], stdout=subprocess.PIPE) for seed in "12"]
    raced = [json.loads(run.communicate()[0])["results"][0]["total"] for run in runs]
    kept = [replay_file(path).results[0].total for path in folder.glob("both*")]
    assert sorted(kept) == sorted(raced)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no POSIX permissions")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o444])
def test_permissions_hold_while_a_file_is_replaced(tmp_path, mode):
    path = record(short_race(), tmp_path / "race")
    path.chmod(mode)
    with atomic_file(path) as file, Recorder(short_race(), path) as recorder:
        file.write(path.read_bytes())
        recorder.run()
        assert [stat.S_IMODE(p.stat().st_mode) for p in tmp_path.iterdir()] == [mode] * 3
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_killed_runs_part_is_removed_and_a_running_ones_is_not(tmp_path):
    script = (
        "import sys; from podrace.support.atomic import atomic_file\n"
        "with atomic_file(sys.modules['pathlib'].Path('out')): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        os.utime(*tmp_path.glob(".*.part"), (1, 1))  # Windows goes by age, and by what is open
        write_atomically(tmp_path / "other", b"")
        assert len(list(tmp_path.glob(".*.part"))) == 1
        writer.kill()
        writer.stdout.read()
    write_atomically(tmp_path / "other", b"")
    assert list(files(tmp_path)) == ["other"]


def test_without_locks_a_part_is_removed_by_its_age(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic, "_WINDOWS", True)
    old, new = (tmp_path / f".podrace-{digit * 12}.part" for digit in "01")
    old.touch(), new.touch(), os.utime(old, (1, 1))
    write_atomically(tmp_path / "out", b"")
    assert set(files(tmp_path)) == {"out", new.name}
