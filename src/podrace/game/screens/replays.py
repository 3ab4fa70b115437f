"""The last races, and the viewer of `podrace watch` as a screen of the game."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pygame

from podrace.files.installed import GameChoice
from podrace.game.bindings import menu_buttons
from podrace.game.player_settings import Settings
from podrace.game.recordings import MOST_KEPT, Recordings, described
from podrace.game.scene.camera import Viewport
from podrace.game.screens.menu import Command, Item
from podrace.game.screens.screen import Flow, Page, Screen, Ui, WaitingScreen
from podrace.game.watch.remote import KEY_HINTS, SEEK_SECONDS, Remote
from podrace.game.watch.viewer import Viewer, WatchChoices

if TYPE_CHECKING:
    from podrace.replay.playback import Playback


class ReplaysPage(Page[None]):
    name = "Replays"
    note = f"The last {MOST_KEPT} races"

    def __init__(
        self, ui: Ui, recordings: Recordings, settings: Settings, game: GameChoice
    ) -> None:
        super().__init__(ui)
        help = f"Rename one to keep it for good. They are in {recordings.folder}"
        self.fixed_items = [
            self.link(track, partial(watch, ui, settings, game, path), help, when)
            for path in recordings.latest()
            for track, when in [described(path)]
        ] or [Item("No races yet", dimmed=True, help="Every race is recorded.")]


def watch(ui: Ui, settings: Settings, game: GameChoice, path: Path) -> Flow[None]:
    def load() -> "Playback":
        from podrace.replay.playback import open_playback

        return open_playback(path, game=game)

    if playback := (yield from WaitingScreen(ui, "Replay", described(path)[0]).work(load)):
        choices = WatchChoices(path, camera=settings.players[0].camera)
        yield from ReplayScreen(ui, Viewer(ui.window.context, playback, choices)).show()


class ReplayScreen(Screen[None]):
    title = "Replay"

    def __init__(self, ui: Ui, viewer: Viewer) -> None:
        super().__init__(ui)
        self._viewer, self._remote = viewer, Remote(viewer)

    def obey(self, command: Command) -> None:
        """The viewer has keys of its own, so the other commands are for gamepads."""
        transport = self._viewer.transport
        if command == Command.BACK:
            self.finish()
        elif self.ui.devices.latest_pad is None:
            return
        elif command == Command.ACCEPT:
            transport.toggle()
        elif command in (Command.UP, Command.DOWN):
            self._viewer.change_car(1 if command == Command.DOWN else -1)
        else:
            direction = 1 if command == Command.RIGHT else -1
            transport.seek(transport.seconds + direction * SEEK_SECONDS)

    def handle(self, event: pygame.Event) -> None:
        self._remote.handle(event)

    def update(self, seconds: float) -> None:
        self._remote.advance(seconds)
        self._viewer.make_noise(self.ui.sound, seconds)

    def draw(self, viewport: Viewport) -> None:
        hints: Sequence[tuple[str, str]] = KEY_HINTS
        if pad := self.ui.devices.latest_pad:
            accept, back = menu_buttons(pad)
            hints = (accept, "pause"), ("Left/Right", "seek"), ("Up/Down", "car"), (back, "close")
        self._remote.draw(viewport, hints)

    def leave(self) -> None:
        self.ui.sound.muted = False
        self._viewer.release()
