"""The built-in tracks. Each is a description beside this module."""

from pathlib import Path

BUILTIN_TRACKS = ("rustbelt", "foundry", "brimstone")  # the first is the default


def builtin_source(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.toml")
