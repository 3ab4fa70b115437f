"""Where a command's files may be written."""

import os
from contextlib import suppress
from pathlib import Path

from podrace.files.installed import GameChoice, refuse_output_in_game
from podrace.support.errors import InputError


def check_output(output: Path, game: GameChoice, *inputs: str | Path) -> None:
    """Refuses, before any work is done, a path that cannot or must not be written."""
    refuse_output_in_game(output, game)
    target = Path(os.path.realpath(output))
    for source in inputs:
        with suppress(OSError, ValueError):
            if target == Path(os.path.realpath(source)) or target.samefile(source):
                raise InputError(output, "cannot be written: this command also uses that file")
    if not os.path.isdir(target.parent):  # noqa: PTH112 (which would raise)
        raise InputError(output, "cannot be written: there is no such folder")
    if os.path.exists(target) and not target.is_file():  # noqa: PTH110
        raise InputError(output, "cannot be written: it is not a regular file")
    if not os.access(target.parent, os.W_OK):
        raise InputError(output, "cannot be written: its folder is read-only")
