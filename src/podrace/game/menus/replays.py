"""The last races, to watch again."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from podrace.game.background import in_background
from podrace.game.menus.menu import Item
from podrace.game.menus.page import Page
from podrace.game.menus.waiting import WaitingScreen
from podrace.game.recordings import MOST_KEPT, described
from podrace.game.screen import Screen

if TYPE_CHECKING:
    from podrace.game.app import App
    from podrace.replay.playback import Playback


class ReplaysPage(Page):
    name = "Replays"
    note = f"The last {MOST_KEPT} races"

    def __init__(self, app: "App") -> None:
        super().__init__(app)
        help = f"Rename one to keep it for good. They are in {app.recordings.folder}"
        self._items = [
            Item(*described(path), partial(watch, app, path), help=help)
            for path in app.recordings.latest()
        ]

    def items(self) -> list[Item]:
        return self._items or [Item("No races yet", dimmed=True, help="Every race is recorded.")]


def watch(app: "App", path: Path) -> None:
    app.push(_OpeningReplay(app, path))


class _OpeningReplay(WaitingScreen):
    def __init__(self, app: "App", path: Path) -> None:
        super().__init__(app, "Replay", described(path)[0])
        self._path = path
        self._playback = in_background(self._open)

    def awaited(self) -> Screen | None:
        if not self._playback.done():
            return None
        from podrace.game.racing.replay import ReplayScreen

        return ReplayScreen(self.app, self._playback.result(), self._path)

    def _open(self) -> "Playback":
        self.app.warm_up.wait()
        from podrace.replay.playback import open_playback

        return open_playback(self._path, game=self.app.launch.game)
