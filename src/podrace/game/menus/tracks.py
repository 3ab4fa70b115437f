"""Every track, in a list that scrolls."""

from typing import TYPE_CHECKING

from podrace.game.commands import Command
from podrace.game.menus.menu import Item
from podrace.game.menus.page import Page
from podrace.game.menus.track_card import TrackCard
from podrace.game.racing.plan import Mode, Plan
from podrace.game.scene.camera import Viewport
from podrace.game.sound.cues import Effect
from podrace.workshop.builtin import BUILTIN_TRACKS

if TYPE_CHECKING:
    from podrace.game.app import App

_LEAPS = {Command.LEFT: -10, Command.RIGHT: 10}


class TracksPage(Page):
    name = "Tracks"

    def __init__(self, app: "App", mode: Mode, card: TrackCard) -> None:
        super().__init__(app)
        self.note = self._mode = mode
        self._card = card
        self._before = app.choices.track
        self.cursor.row = app.library.names.index(self._before)
        help = (
            "" if app.library.game else "Own POD? Start with --game DIR to add its tracks and cars."
        )
        self._items = [
            Item(app.library.label(name), "Built in" * (name in BUILTIN_TRACKS), app.pop, help=help)
            for name in app.library.names
        ]

    def items(self) -> list[Item]:
        return self._items

    def obey(self, command: Command) -> None:
        if command in _LEAPS:
            self.cursor.row = min(max(self.cursor.row + _LEAPS[command], 0), len(self._items) - 1)
            self.app.sound.play(Effect.MOVE)
        else:
            super().obey(command)
        if command == Command.ACCEPT:
            self._choose_row()

    def go_back(self) -> None:
        self.app.choose(track=self._before)
        super().go_back()

    def update(self, seconds: float) -> None:
        self._choose_row()
        super().update(seconds)

    def hints(self, chosen: Item) -> list[tuple[str, str]]:
        is_long = len(self._items) > _LEAPS[Command.RIGHT]
        return [("Left / Right", "Ten at a time")] * is_long + super().hints(chosen)

    def draw_side(self, viewport: Viewport) -> None:
        self._card.draw(viewport, Plan(self._mode, self.app.choices))

    def _choose_row(self) -> None:
        self.app.choose(track=self.app.library.names[self.cursor.row])
