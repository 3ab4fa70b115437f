"""Ctrl-C, `kill` and a closed terminal."""

import signal
import subprocess
import sys

import pytest

CLOSED_TERMINAL = "SIGBREAK" if sys.platform == "win32" else "SIGHUP"

IN_THE_FOURTH_RACE = """
import signal
from podrace.sim import batch
run_race = batch._run_race
def stopped(fixtures, settings, number):
    if number == 3:
        signal.raise_signal({0:d})
    return run_race(fixtures, settings, number)
batch._run_race = stopped
"""
IN_AN_IMPORT = """
import signal, sys, time, weakref
def interrupt(*_):
    signal.raise_signal(signal.SIGINT)
def in_a_callback():
    kept = weakref.ref(lambda: 0, interrupt)
    for _ in range(2000):
        time.sleep(0.01)
    print("it went on")
def as_another_error():
    try:
        interrupt()
    except KeyboardInterrupt:
        sys.excepthook(*sys.exc_info())
        raise ImportError from None
class Finder:
    def find_spec(name, *_):
        if name == {0!r}:
            {1}()
sys.meta_path.insert(0, Finder)
"""


def run(prelude, *arguments):
    script = f"{prelude}\nfrom podrace.cli.main import main; main()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def batch(prelude, output, races=100_000):
    return run(prelude, "batch", "--laps", 1, "--cars", 1, "--races", races, "-o", output)


@pytest.mark.parametrize("name", ["SIGTERM", CLOSED_TERMINAL])
def test_a_batch_keeps_its_finished_races(tmp_path, name):
    number = getattr(signal, name)
    done = batch(IN_THE_FOURTH_RACE.format(number), tmp_path / "o.csv")
    kept = len((tmp_path / "o.csv").read_text().splitlines()) - 1
    assert (done.returncode, kept >= 3) == (128 + number, True)
    assert f"after {kept} of" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no nohup")
def test_a_batch_under_nohup_goes_on_and_a_stopped_one_does_not_replace_it(tmp_path):
    hang_up = IN_THE_FOURTH_RACE.format(signal.SIGHUP)
    nohup = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    assert batch(nohup + hang_up, tmp_path / "o.csv", 50).returncode == 0
    whole = (tmp_path / "o.csv").read_text()
    assert "o-2.csv" in batch(hang_up, tmp_path / "o.csv").stderr
    assert ((tmp_path / "o.csv").read_text(), whole.count("\n")) == (whole, 51)
    assert (tmp_path / "o-2.csv").read_text().splitlines()[:4] == whole.splitlines()[:4]


@pytest.mark.parametrize("module", ["typer", "numpy"])
@pytest.mark.parametrize("how", ["interrupt", "in_a_callback", "as_another_error"])
def test_ctrl_c_during_start_up_is_quiet(module, how):
    done = run(IN_AN_IMPORT.format(module, how), "race")
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")


def test_recording_needs_neither_fcntl_nor_sighup(tmp_path):
    lacking = "import signal, sys; vars(signal).pop('SIGHUP', 0); sys.modules['fcntl'] = None"
    for seed in (1, 2):
        done = run(lacking, "race", "--laps", 1, "--seed", seed, "--record", tmp_path / "race")
        assert done.returncode == 0, done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["race"]
