"""Standard output that cannot take the results."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from helpers.tracks import OVAL

RACE = ("race", "--laps", 1, "--cars", 1)


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_reader_that_leaves_early_is_no_error(podrace, form):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, redirect_stdout(pipe):
        assert podrace(*RACE, *form) == (0, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /dev/full")
@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_full_disk_is_named(podrace, form):
    with Path("/dev/full").open("w") as full, redirect_stdout(full):
        status, _, errors = podrace(*RACE, *form)
    assert status == 2
    assert "standard output: cannot be written: No space" in errors


@pytest.mark.parametrize(("chosen", "shown"), [(None, "Łódź"), ("cp1252", "?ód?")])
def test_a_name_that_the_encoding_lacks_is_still_printed(
    podrace, tmp_path, monkeypatch, chosen, shown
):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    if chosen:
        monkeypatch.setenv("PYTHONIOENCODING", chosen)
    track, printed = tmp_path / "Łódź.toml", tmp_path / "printed.txt"
    track.write_text(OVAL)
    with printed.open("w", encoding="cp1252") as file, redirect_stdout(file):
        assert podrace("batch", track, "--races", 1, "--cars", 1)[0] == 0
    assert shown in printed.read_text(chosen or "utf-8")
