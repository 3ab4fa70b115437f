"""A run of the game, apart from its window: what it was asked for, and what it keeps."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from podrace.files.game_setting import save_folders
from podrace.files.installed import Game, GameChoice
from podrace.files.outputs import check_output
from podrace.game.best_times import BestTimes
from podrace.game.catalogue import Catalogue
from podrace.game.player_settings import Choices, open_settings
from podrace.game.recordings import Recordings
from podrace.game.session import RaceOutcome
from podrace.game.sound.cues import playlist
from podrace.replay.file_kinds import RECORDING
from podrace.track.choices import Edition
from podrace.track.model import Track


class Invitation(NamedTuple):
    """A network race to join at once."""

    address: str
    password: str | None = None
    name: str | None = None
    track: Track | None = None  # one that is not installed


@dataclass(frozen=True)
class Launch:
    """What the command line asks of a game."""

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
    join: Invitation | None = None


class App:
    """Modes are given this. Screens are given only the parts that they use."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.stored = open_settings()
        # A track from the command line is raced as that says, whatever the menu last held.
        remembered = self.stored.content.race if launch.track is None else Choices()
        self.catalogue = Catalogue(launch.game, launch.track, replace(remembered, **launch.choices))
        if launch.record:
            inputs = launch.track and self.catalogue.choices.track, launch.ghost
            check_output(launch.record, RECORDING, self.catalogue.game, *inputs, force=launch.force)
        self.best_times = BestTimes()
        self.recordings = Recordings(launch.record, launch.force)
        self.latest_outcome: RaceOutcome | None = None

    @property
    def music(self) -> Sequence[Path]:
        return playlist(self.stored.content.music_folder, self.catalogue.music)

    def adopt(self, game: Game) -> None:
        """From now on, and in later runs."""
        self.launch = dataclasses.replace(self.launch, game=game)
        self.catalogue.stock(game)
        save_folders(game.folders)
