"""A ghost to race against: a run of the player's own, or one that the original recorded."""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from podrace.files.installed import Game
from podrace.game.scene.bodies import between
from podrace.sim.state import Body
from podrace.support.errors import InputError
from podrace.support.records import Table
from podrace.track.model import Track


class GhostChoice(StrEnum):
    BEST = "Your best run"
    NONE = "None"


class GhostCar:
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
        before, after = (self._playback.frame(n).bodies[own] for n in (frame, frame + 1))
        return between(before, after, share)


def ghosts_on(track: Track, game: Game) -> list[GhostCar]:
    """Those of the game's ghosts that were driven on this track."""
    ghosts = []
    for path in game.ghosts:
        with suppress(InputError):
            ghosts.append(GhostCar(path, track, game))
    return ghosts
