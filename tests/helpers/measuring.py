"""The stand-in as a user's executable, with a profile that a test can change."""

import json

from podrace.measure.reference import PROFILE, build_stand_in


def as_executable(folder, *changes):
    """The options that name the stand-in's file, and its profile with each (old, new) replaced."""
    text = PROFILE.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "game.exe").write_bytes(build_stand_in())
    (folder / "game.toml").write_text(text)
    return "--exe", folder / "game.exe", "--profile", folder / "game.toml"


def measured(podrace, *options, status=0):
    found, output, errors = podrace("measure", "--json", *options)
    assert found == status, errors + output[:3000]
    return json.loads(output)


def counts(report):
    return {name: (tally["matched"], tally["cases"]) for name, tally in report["sets"].items()}
