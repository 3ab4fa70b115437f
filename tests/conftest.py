import faulthandler
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from podrace.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Compiled kernels and decoded tracks are shared by all tests, apart from the user's own.
os.environ.setdefault("PODRACE_CACHE", str(Path(__file__).parents[1] / ".podrace_cache"))


def pytest_sessionstart():
    # There Unicorn grows its memory by catching its own faults, and each would be printed as fatal.
    if sys.platform == "win32":
        faulthandler.disable()


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PODRACE_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("PODRACE_GAME", raising=False)


@pytest.fixture
def podrace(capsys):
    """Runs the command line in this process, and returns its status, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return (stopped.value.code, *capsys.readouterr())

    return run
