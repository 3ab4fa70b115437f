"""Ghosts to race against: the player's own, the original's, imported ones and medal runs."""

import copy
import dataclasses
import filecmp
import os
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import TYPE_CHECKING, NamedTuple

from podrace.files.installed import Game, refuse_output_in_game
from podrace.files.kinds import GHOST_SUFFIXES
from podrace.files.outputs import unused_like
from podrace.game.best_times import lap_contest
from podrace.game.recordings import SUFFIX, copy_file, plain_name
from podrace.game.scene.bodies import between
from podrace.game.scene.gpu import Colour
from podrace.library import builtin_cars
from podrace.sim.entrants import field_of
from podrace.sim.settings import RaceSettings
from podrace.sim.state import Body
from podrace.support.atomic import naming_failure
from podrace.support.errors import InputError
from podrace.support.folders import data_folder
from podrace.support.records import Table
from podrace.track.choices import Difficulty
from podrace.track.model import Track

if TYPE_CHECKING:
    from podrace.sim.race import Race

IMPORTED_SUFFIXES = (SUFFIX, *GHOST_SUFFIXES)


class GhostChoice(StrEnum):
    BEST = "Your best run"
    BRONZE = "Bronze"
    SILVER = "Silver"
    GOLD = "Gold"
    NONE = "None"


MEDALS: dict[GhostChoice, Colour] = {
    GhostChoice.BRONZE: (0.87, 0.5, 0.24, 1.0),
    GhostChoice.SILVER: (0.8, 0.86, 0.95, 1.0),
    GhostChoice.GOLD: (1.0, 0.8, 0.16, 1.0),
}


class RacedGhost:
    tint: Colour | None = None

    def __init__(self, path: Path, track: Track, game: Game | None) -> None:
        from podrace.replay.playback import open_playback

        self.path = path
        self._playback = playback = open_playback(path, track, game)
        self._index = index = next(iter(playback.players), 0)
        last = playback.frame(len(playback) - 1).standings
        self.car = playback.cars[index]
        self.reverse = playback.settings.reverse
        self.laps = int(last.race[0].laps)
        self.stamps: list[int] = last.stamps[index].tolist()
        self.total = int(last.cars[index].total) or None

    def body(self, seconds: float) -> Table[Body]:
        """A table of one row."""
        frame, share = self._playback.frame_at(seconds)
        own = slice(self._index, self._index + 1)
        before, after = (self._playback.bodies(n)[own] for n in (frame, frame + 1))
        return between(before, after, share)


def ghosts_on(track: Track, game: Game | None) -> list[RacedGhost]:
    """The game's ghosts that were driven on this track, and those imported for it."""
    ghosts = []
    for path in [*(game.ghosts if game else ()), *sorted(_imports_for(track).glob("*"))]:
        with suppress(InputError):
            ghosts.append(RacedGhost(path, track, game))
    return ghosts


def import_ghost(path: Path, track: Track, game: Game | None) -> RacedGhost:
    """Keeps a copy, unless it has one. A ghost of another track is refused."""
    ghost = RacedGhost(path, track, game)
    ghost.path = _copy_into(_imports_for(track), path.name, path)
    return ghost


def export_ghost(path: Path, folder: Path, words: str, game: Game | None) -> Path:
    name = plain_name(words) + SUFFIX
    refuse_output_in_game(folder / name, game)
    return _copy_into(folder, name, path)


def _imports_for(track: Track) -> Path:
    return data_folder() / "ghosts" / "imported" / lap_contest(track, False).track_digest[:16]


def _copy_into(folder: Path, name: str, source: Path) -> Path:
    """It replaces nothing: another file of that name makes this one NAME-2."""
    target = folder / name
    with naming_failure(target):
        if not (target.is_file() and filecmp.cmp(source, target, shallow=False)):
            target = unused_like(target) if os.path.lexists(target) else target
            copy_file(source, target)
    return target


class MedalRun(NamedTuple):
    total: int
    start: "Race"  # a race that is still on the grid

    def ghost(self, game: Game | None) -> RacedGhost:
        from podrace.replay.recorder import Recorder

        with naming_failure(Path(gettempdir())), TemporaryDirectory(prefix="podrace-") as folder:
            with Recorder(copy.copy(self.start), Path(folder, "medal")) as recorder:
                recorder.run()
            return RacedGhost(recorder.path, self.start.track, game)


def medal_runs(track: Track, reverse: bool, laps: int) -> dict[GhostChoice, MedalRun]:
    """A lone computer driver's run at each difficulty, slowest first. Gold is the quickest."""
    from podrace.sim.race import Race

    runs, car = [], builtin_cars()[0]  # so that a medal is the same with any game
    for difficulty in Difficulty:
        with suppress(InputError):  # it has no race paths
            rules = RaceSettings(laps, 1, difficulty, reverse)
            (driver,) = field_of(track, rules, cars=[car])
            start = Race(track, rules, [dataclasses.replace(driver, car=car, steady=True)])
            race = copy.copy(start)
            race.run()
            if total := int(race.standings.cars[0].total):
                runs.append(MedalRun(total, start))
    runs.sort(key=lambda run: run.total, reverse=True)
    return dict(zip(list(MEDALS)[len(MEDALS) - len(runs) :], runs, strict=True))


def medal_for(ticks: int | None, runs: Mapping[GhostChoice, MedalRun]) -> GhostChoice | None:
    won = [medal for medal, run in runs.items() if ticks and ticks <= run.total]
    return won[-1] if won else None
