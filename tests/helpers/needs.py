"""Tests that need something from outside skip without it, except in CI, where they fail."""

import os
from contextlib import suppress

import pytest


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def symlink(link, target):
    with suppress(OSError):
        link.symlink_to(target)
    if not link.is_symlink():
        pytest.skip("needs symbolic links: Windows has them in developer mode, and Wine not at all")
