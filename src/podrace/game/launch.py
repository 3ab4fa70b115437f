"""What the command line asks of a game."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from podrace.files.installed import GameChoice
from podrace.track.choices import Edition


@dataclass(frozen=True)
class Launch:
    track: str | None = None  # to race on at once
    game: GameChoice = None
    choices: dict[str, Any] = field(default_factory=dict)  # in place of the remembered ones
    edition: Edition = Edition.GOLD
    seed: int | None = None  # None is a new one for each race
    record: Path | None = None
    force: bool = False
    ghost: Path | None = None
    size: tuple[int, int] | None = None
    full_screen: bool | None = None
