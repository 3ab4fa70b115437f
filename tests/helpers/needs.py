"""Tests that need something from outside skip without it, except in CI, where they fail."""

import os

import pytest


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
