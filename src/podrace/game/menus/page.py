"""A screen that is a list of items."""

from typing import TYPE_CHECKING

import pygame

from podrace.game.commands import Command
from podrace.game.controllers import menu_buttons
from podrace.game.menus import style
from podrace.game.menus.menu import Cursor, Item
from podrace.game.menus.pointer import Target, pointed
from podrace.game.scene.camera import Viewport
from podrace.game.screen import Screen
from podrace.game.sound.cues import Effect

if TYPE_CHECKING:
    from podrace.game.app import App


class Page(Screen):
    """It lies over the screen given, which stands still, or else over the backdrop."""

    name = ""
    note = ""
    back = "Back"
    list_top: float = style.LIST_TOP

    def __init__(self, app: "App", over: Screen | None = None) -> None:
        super().__init__(app)
        self.over = over
        self.cursor = Cursor()
        self.targets: list[Target] = []

    @property
    def title(self) -> str:
        return self.name

    def items(self) -> list[Item]:
        """Made afresh whenever it is wanted, so that it shows what holds now."""
        raise NotImplementedError

    def obey(self, command: Command) -> None:
        if command == Command.BACK:
            self.app.sound.play(Effect.MOVE)
            self.go_back()
        elif effect := self.cursor.obey(command, self.items()):
            self.app.sound.play(effect)

    def handle(self, event: pygame.Event) -> None:
        units_a_point = self.app.canvas.width / self.app.window.width_in_points
        if command := pointed(event, self.targets, self.cursor, units_a_point):
            self.obey(command)

    def go_back(self) -> None:
        self.app.pop()

    def update(self, seconds: float) -> None:
        if self.over is None:
            self.app.backdrop.update(self.app.venue, seconds)

    def draw(self, viewport: Viewport) -> None:
        canvas, items = self.app.canvas, self.items()
        if self.over:
            self.over.draw(viewport)
        else:
            self.app.backdrop.draw(canvas, viewport)
        canvas.begin(viewport, style.LEAST_AREA)
        style.shade_left(canvas)
        self.draw_heading()
        self.targets = style.item_list(canvas, items, self.cursor, self.list_top)
        chosen = items[self.cursor.row]
        style.footer(canvas, chosen.help, self.hints(chosen))
        self.draw_side(viewport)
        canvas.end()

    def draw_heading(self) -> None:
        style.heading(self.app.canvas, self.name, self.note)

    def draw_side(self, viewport: Viewport) -> None:
        """Whatever stands to the right of the list."""

    def hints(self, chosen: Item) -> list[tuple[str, str]]:
        accept, back = menu_buttons(self.app.devices.latest_pad)
        hints = [(accept, "Select")] if chosen.accept else []
        hints += [("Left / Right", "Change")] if chosen.step else []
        return [*hints, (back, self.back)] if self.back else hints
