"""The viewer of `podrace watch`, as a screen of the game."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pygame

from podrace.game.commands import Command
from podrace.game.controllers import menu_buttons
from podrace.game.scene.camera import Viewport
from podrace.game.screen import Screen
from podrace.game.watch.remote import KEY_HINTS, SEEK_SECONDS, Remote
from podrace.game.watch.viewer import Viewer, WatchChoices
from podrace.replay.playback import Playback

if TYPE_CHECKING:
    from podrace.game.app import App


class ReplayScreen(Screen):
    title = "Replay"

    def __init__(self, app: "App", playback: Playback, path: Path) -> None:
        super().__init__(app)
        choices = WatchChoices(path, camera=app.settings.players[0].camera)
        self._viewer = Viewer(app.window.context, playback, choices)
        self._remote = Remote(self._viewer)

    def obey(self, command: Command) -> None:
        """The viewer has keys of its own, so the other commands are for gamepads."""
        transport = self._viewer.transport
        if command == Command.BACK:
            self.app.pop()
        elif self.app.devices.latest_pad is None:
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
        self._viewer.make_noise(self.app.sound, seconds)

    def draw(self, viewport: Viewport) -> None:
        hints: Sequence[tuple[str, str]] = KEY_HINTS
        if pad := self.app.devices.latest_pad:
            accept, back = menu_buttons(pad)
            hints = (accept, "pause"), ("Left/Right", "seek"), ("Up/Down", "car"), (back, "close")
        self._remote.draw(viewport, hints)

    def leave(self) -> None:
        self.app.sound.muted = False
        self._viewer.release()
