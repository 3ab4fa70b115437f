"""What a measurement can be asked to do. It imports nothing heavy, so that `--help` stays quick."""

import shlex
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from podrace.track.choices import Difficulty, Edition

USUAL_CASES = 2000
USUAL_PATIENCE = 10.0  # seconds that a port may stay silent

# Told each set's name, and how many more of its cases are done.
Progress = Callable[[str, int], None]


class Mistake(StrEnum):
    """What can be planted in the stand-in. Each is a macro in its C."""

    P5_MEAN_KEPT = "p5-mean-kept"
    F6_HEIGHT_KEPT = "f6-height-kept"
    O3_FIXED = "o3-fixed"
    O4_FIXED = "o4-fixed"
    F1_LIMIT = "f1-limit"
    F2_LIMIT = "f2-limit"
    F3_LIMIT = "f3-limit"
    F6_LIMIT = "f6-limit"
    N3_ROUNDED_DOWN = "n3-rounded-down"


class Experiment(NamedTuple):
    """One use of `podrace measure`. Each field is the option of that name."""

    exe: Path | None = None
    profile: str | None = None
    track: str | None = None
    game: Sequence[Path] | None = None
    plant: Mistake | None = None
    port: str | None = None
    port_timeout: float = USUAL_PATIENCE
    check: Path | None = None
    against: Path | None = None
    difficulty: Difficulty = Difficulty.NORMAL
    edition: Edition | None = None  # by default the profile's, or both if it can be switched
    seed: int = 0
    reverse: bool = False
    sets: Sequence[str] = ()  # by default, all that the profile and the track allow
    cases: int = USUAL_CASES
    case: int | None = None  # this one alone, of the one set named
    watch: Sequence[str] = ()
    save: Path | None = None
    force: bool = False

    def command_for(self, name: str, case: int) -> str:
        """The command that runs one of its cases again."""
        words = ["podrace", "measure"]
        for option in self._fields[: self._fields.index("reverse")]:
            value = getattr(self, option)
            if value and value != self._field_defaults[option]:
                for each in value if option == "game" else [value]:
                    words += [f"--{option.replace('_', '-')}", str(each)]
        words += ["--set", name, "--case", str(case), *["--reverse"] * self.reverse]
        return shlex.join(words)
