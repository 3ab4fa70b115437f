"""Runs one of our modules in a process of its own."""

import os
import subprocess
import sys


def start_module(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    """The child is silent, and its standard input is a pipe that closes when the game ends."""
    return subprocess.Popen(
        # With -P and our own path it imports what we do, whatever is in the working folder.
        [sys.executable, "-P", "-m", module, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
