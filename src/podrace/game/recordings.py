"""Where races are recorded. The last few are kept."""

import logging
import re
import secrets
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from podrace.files.outputs import RaceFile, unused_like
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.support.folders import data_folder

MOST_KEPT = 20
SUFFIX = ".podrec"
# Only files named like this are ever removed, so renaming one keeps it for good.
_OUR_NAME = re.compile(rf"\d{{4}}-\d\d-\d\d_\d{{6}}_(?P<track>[\w-]*)_[0-9a-f]{{4}}\{SUFFIX}")
_LONGEST_TRACK_NAME = 40

log = logging.getLogger(__name__)


class Recordings:
    """`asked` is a file that the player wants the race in, as well as among the last few."""

    def __init__(self, asked: Path | None = None, force: bool = False) -> None:
        self.folder = data_folder() / "recordings"
        self.force = force
        self._asked = asked
        self._next_file = RaceFile(asked) if asked else None
        self._abandoned: Path | None = None

    def file_for(self, track: str) -> RaceFile:
        if self._next_file:
            return self._next_file
        with suppress(OSError):  # the recorder reports a folder that is not there
            self.folder.mkdir(parents=True, exist_ok=True)
        return RaceFile(self._new_path(track))

    def keep(self, path: Path, track: str, finished: bool) -> None:
        if self._asked:
            copy_recording(path, self._new_path(track))
            self._follow(path, finished)
        ours = [kept for kept in self.latest() if _OUR_NAME.fullmatch(kept.name)]
        for old in ours[MOST_KEPT:]:
            with suppress(OSError):
                old.unlink()

    def keep_if_asked(self, path: Path) -> None:
        if self._asked:
            self._follow(path, finished=False)
        else:
            with suppress(OSError):
                path.unlink()

    def _follow(self, path: Path, finished: bool) -> None:
        """Readies the next race's file. A restart takes the place of the race that it abandons."""
        assert self._asked and self._next_file
        log.info("The race is recorded in %s.", path)
        if self._abandoned and self._abandoned != path:
            with suppress(OSError):
                self._abandoned.unlink()
        last = self._next_file.asked
        self._abandoned = None if finished or path == last else path
        self._next_file = RaceFile(unused_like(self._asked) if finished else last)

    def latest(self) -> list[Path]:
        """Newest first."""
        written = {}
        with suppress(OSError):
            for path in self.folder.glob(f"*{SUFFIX}"):
                with suppress(OSError):  # another game may have just removed it
                    written[path] = path.stat().st_mtime_ns
        return sorted(written, key=lambda path: (written[path], path), reverse=True)

    def _new_path(self, track: str) -> Path:
        name = plain_name(track)[:_LONGEST_TRACK_NAME]
        when = f"{datetime.now():%Y-%m-%d_%H%M%S}"
        return self.folder / f"{when}_{name}_{secrets.token_hex(2)}{SUFFIX}"


def described(path: Path) -> tuple[str, str]:
    """The track and the time in a recording's name, or else the name alone."""
    if match := _OUR_NAME.fullmatch(path.name):
        when = f"{path.name[:10]} {path.name[11:13]}:{path.name[13:15]}"
        return match["track"].replace("-", " "), when
    return path.stem, ""


def copy_recording(source: Path, target: Path) -> bool:
    """Whether it was copied. If not, the player has been told why."""
    try:
        copy_file(source, target)
    except (OSError, InputError) as error:
        log.warning("A copy of the recording could not be kept: %s", error)
        return False
    return True


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as original, atomic_file(target) as copy:
        shutil.copyfileobj(original, copy)


def plain_name(words: str) -> str:
    """For a file's name on any system."""
    return re.sub(r"\W+", "-", words)
