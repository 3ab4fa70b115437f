import json
import re
import subprocess
import sys

import pytest

from helpers.needs import symlink
from helpers.tracks import FORK_AND_PIT, OVAL


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(OVAL)
    return path


def test_it_writes_a_track_that_checks_clean(podrace, source, tmp_path):
    status, output, _ = podrace("build", source, "-o", tmp_path / "mine.bl4", "--json")
    assert status == 0
    assert json.loads(output)["lap_length"] == pytest.approx(1040, abs=3)
    assert podrace("check", tmp_path / "mine.bl4")[0] == 0


def test_it_says_where_a_width_below_a_fork_went(podrace, source, tmp_path):
    source.write_text(re.sub(r"(?m)^width.*", "", FORK_AND_PIT) + "width = 20\n")
    _, output, _ = podrace("build", source, "-o", tmp_path / "A.BL4")
    assert "the lap: width 28, height 0\n" in output
    assert "fork 1: width 20, height 0, " in output
    assert "the pit lane: width 13, " in output


def test_a_description_takes_no_scale(podrace, source, tmp_path):
    status, _, errors = podrace("build", source, "-o", tmp_path / "A.BL4", "--scale", 2)
    assert status == 2
    assert "--scale is for centre lines" in errors


def test_another_process_writes_the_same_bytes_from_a_windows_copy(podrace, source, tmp_path):
    source.write_text(FORK_AND_PIT)
    podrace("build", source, "-o", tmp_path / "A.BL4")
    source.write_text(FORK_AND_PIT, encoding="utf-8-sig", newline="\r\n")
    command = [sys.executable, "-m", "podrace", "build", source, "-o", tmp_path / "B.BL4"]
    subprocess.run(command, check=True, capture_output=True)
    assert (tmp_path / "A.BL4").read_bytes() == (tmp_path / "B.BL4").read_bytes()


def test_a_refusal_leaves_the_old_track(podrace, source, tmp_path):
    source.write_text(f"width = 5\n{OVAL}")
    (tmp_path / "OLD.BL4").write_bytes(b"old")
    status, output, errors = podrace("build", source, "-o", tmp_path / "OLD.BL4", "--force")
    assert (status, output) == (2, "")
    assert "mine.toml: width" in errors
    assert (tmp_path / "OLD.BL4").read_bytes() == b"old"


def test_the_source_is_never_overwritten(podrace, source, tmp_path):
    symlink(tmp_path / "LINK.BL4", source)
    for output in (source, tmp_path / "LINK.BL4"):
        status, _, errors = podrace("build", source, "-o", output)
        assert status == 2
        assert "must end in .BL4" in errors
    assert source.read_text() == OVAL


def test_nothing_is_written_into_a_game(podrace, source, tmp_path):
    circuits = tmp_path / "pod/Data/Binary/Circuits"
    circuits.mkdir(parents=True)
    status, _, errors = podrace("build", source, "-o", circuits / "MINE.BL4")
    assert status == 2
    assert "inside the game's folder" in errors
    assert not list(circuits.iterdir())


@pytest.mark.parametrize(
    ("name", "complaint"), [("none.toml", "no such file"), ("notes.txt", "neither a description")]
)
def test_an_unusable_source_is_named(podrace, tmp_path, name, complaint):
    status, _, errors = podrace("build", tmp_path / name, "-o", tmp_path / "OUT.BL4")
    assert status == 2
    assert name in errors and complaint in errors
