"""The file that a description names. Its content counts as the description's own."""

from contextlib import suppress
from os.path import realpath
from pathlib import Path

from podrace.files.kinds import CENTRE_LINE_SUFFIXES, file_content
from podrace.support.errors import InputError


def named_centre_line(description: Path, name: str) -> Path:
    """Descriptions get shared, so one reads nothing outside its own folder."""
    path = description.parent / name
    if "\0" in name or not Path(realpath(path)).is_relative_to(realpath(description.parent)):
        raise InputError(description, "its `centre_line` must be in the same folder, or below it")
    if path.suffix.lower() not in CENTRE_LINE_SUFFIXES:
        kinds = ", ".join(CENTRE_LINE_SUFFIXES)
        raise InputError(description, f"its `centre_line` must end in one of {kinds}")
    return path


def with_centre_line(description: Path, content: bytes) -> bytes:
    """What a built track depends on. Whatever is wrong with it is left for the builder to say."""
    if description.suffix.lower() == ".toml" and b"centre_line" in content:
        from podrace.files.toml_file import parse_toml, toml_text
        from podrace.workshop.description import Description

        with suppress(InputError):
            if name := parse_toml(toml_text(description), Description, "").centre_line:
                return content + file_content(named_centre_line(description, name))
    return content
