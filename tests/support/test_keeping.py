import errno
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.support import cache
from podrace.support.atomic import atomic_file, write_atomically
from podrace.support.errors import InputError, printable, spreadsheet_text
from podrace.support.records import Record


@pytest.fixture
def full_disk(monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", refuse)


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PODRACE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, full_disk):
    (tmp_path / "out").write_bytes(b"old")
    with pytest.raises(InputError, match="out: cannot be written: No space"):
        write_atomically(tmp_path / "out", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out", b"old")]


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "out") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_two_writers_at_once_leave_one_whole_file(tmp_path):
    with atomic_file(tmp_path / "out") as slow:
        slow.write(b"sl")
        write_atomically(tmp_path / "out", b"quick")
        slow.write(b"ow")
    assert (tmp_path / "out").read_bytes() == b"slow"


def test_a_name_that_the_system_refuses_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"cannot be written: [A-Z]"):
        write_atomically(tmp_path / ("x" * 300), b"")


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="not a regular file"):
        write_atomically(tmp_path, b"")


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-1], lambda b: b"", lambda b: b[:9] + b"?" + b[10:]]
)
def test_a_damaged_cache_entry_is_not_used(cache_folder, damage):
    cache.store_cached("kind", "key", b"some content", keep=1)
    assert cache.load_cached("kind", "key") == b"some content"
    (entry,) = (cache_folder / "kind").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.load_cached("kind", "key") is None


def test_a_cache_that_cannot_be_written_is_no_error(cache_folder, full_disk):
    cache.store_cached("kind", "key", b"content", keep=1)
    assert cache.load_cached("kind", "key") is None


def test_a_cache_does_not_grow_without_end(cache_folder):
    for key in "abcde":
        cache.store_cached("kind", key, b"content", keep=2)
    assert len(list((cache_folder / "kind").iterdir())) == 2


def test_the_source_digest_follows_imports(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_SOURCE_ROOT", tmp_path)
    monkeypatch.setattr(cache, "_source_of", cache._source_of.__wrapped__)
    (tmp_path / "podrace").mkdir()
    sources = {
        "a": "from podrace.b import (\n    f,\n)",
        "b": "from podrace import c",
        "c": "",
        "d": "",
    }
    digests = []
    for edited in ("a", "d", "c"):
        sources[edited] += "\n"
        for name, source in sources.items():
            (tmp_path / f"podrace/{name}.py").write_text(source)
        digests.append(cache.source_digest.__wrapped__("podrace.a"))
    assert digests[0] == digests[1] != digests[2]


def test_a_kernel_is_compiled_once_and_again_if_its_cache_is_damaged(cache_folder):
    program = (
        "import logging; logging.basicConfig(level='INFO')\n"
        "from podrace.rules.start import start_standings\n"
        "from helpers.sketch import at, course_of, straight\n"
        "print(start_standings(course_of(straight(0, 500)), [at(306)], [1]).cars[0].path_point)"
    )

    def compiles():
        tests = Path(__file__).parents[1]
        done = subprocess.run([sys.executable, "-c", program], cwd=tests, capture_output=True)
        assert done.stdout.strip() == b"30", done.stderr
        return re.findall(rb"Compiling|Preparing", done.stderr)

    assert (compiles(), compiles()) == ([b"Compiling"], [])
    for entry in (cache_folder / "kernels").rglob("*.bin"):
        entry.write_bytes(entry.read_bytes()[:1000])
    assert compiles() == [b"Preparing"]


def test_a_record_may_not_hide_behind_numpys_attributes():
    with pytest.raises(TypeError, match="flags"):
        type("Bad", (Record,), {"__annotations__": {"flags": int}})


@given(st.text())
def test_names_stay_text(name):
    assert printable(name).isprintable()
    assert not spreadsheet_text(name).lstrip().startswith(("=", "+", "-", "@"))
    assert printable("Grès") == "Grès"
