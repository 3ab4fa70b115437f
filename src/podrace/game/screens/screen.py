"""Screens, and the flows that say which comes next.

A flow is a generator that yields the screen to show now, and returns what came of it:

    plan = yield from SetupPage(...).show()
"""

import logging
import math
from collections.abc import Callable, Generator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast

import pygame

from podrace.game.bindings import menu_buttons
from podrace.game.devices import Devices
from podrace.game.hud.canvas import AMBER, BLACK, GREY, ITALIC, WHITE, Canvas, faded
from podrace.game.player_settings import Settings
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.backdrop import Backdrop
from podrace.game.screens.menu import Command, Cursor, Item, ItemArea, pointed
from podrace.game.sound.cues import Effect, Sound
from podrace.game.warm_up import WarmUp
from podrace.game.window import Window
from podrace.support.document import Document
from podrace.support.errors import InputError

Result = TypeVar("Result")
Made = TypeVar("Made")
Flow = Generator["Screen[Any]", None, Result]

_COMPILING = "First run: compiling the engine for this machine. It takes under a minute, just once."
_QUIET_SECONDS = 0.3  # a short wait shows nothing, so that a restart does not flash
_STRIPES = 12
_BUTTON_WIDTH = 200
_SIDEWAYS = {Command.LEFT: Command.UP, Command.RIGHT: Command.DOWN}

log = logging.getLogger(__name__)


class Ui(NamedTuple):
    """What any screen is seen, heard and worked through."""

    window: Window
    canvas: Canvas
    sound: Sound
    devices: Devices
    backdrop: Backdrop
    warm_up: WarmUp
    stored: Document[Settings]

    @property
    def settings(self) -> Settings:
        """To read. Changes go through `stored`."""
        return self.stored.content


class Screen(Generic[Result]):
    """It ends by calling `finish`, and can be shown again as it was left."""

    name = ""

    def __init__(self, ui: Ui) -> None:
        self.ui = ui
        self.seconds = 0.0  # that it has been seen for
        self._ending: tuple[Result | None] | None = None
        self._opened: Flow[object] | None = None
        self._kept: dict[object, tuple[object, Any]] = {}

    @property
    def title(self) -> str:
        """For the window's title bar."""
        return self.name

    def show(self) -> Flow[Result | None]:
        """None means that the player went back."""
        self._ending = None
        try:
            while self._ending is None:
                yield self
                if opened := self._opened:
                    self._opened = None
                    yield from reporting(opened)
            return self._ending[0]
        finally:
            self.leave()
            while self._kept:
                self._kept.popitem()[1][1].release()

    def finish(self, result: Result | None = None) -> None:
        self._ending = (result,)

    def open(self, flow: Flow[object]) -> None:
        """This screen comes back when that flow ends, or cannot load what it needs."""
        self._opened = flow

    def kept(self, slot: object, source: object, make: Callable[[], Made]) -> Made:
        """Something on the GPU. It is released when its source changes, or the screen finishes."""
        if slot in self._kept and self._kept[slot][0] is not source:
            self._kept.pop(slot)[1].release()
        if slot not in self._kept:
            self._kept[slot] = source, make()
        return cast(Made, self._kept[slot][1])

    def obey(self, command: Command) -> None:
        pass

    def handle(self, event: pygame.Event) -> None:
        """Takes each event as it comes, for what commands do not cover: the mouse, above all."""

    def update(self, seconds: float) -> None:
        self.seconds += min(seconds, 0.5)  # a stall skips no animation

    def draw(self, viewport: Viewport) -> None:
        """Over all of the viewport, which nothing has cleared."""
        raise NotImplementedError

    def draw_under_menu(self, viewport: Viewport) -> None:
        self.draw(viewport)

    def leave(self) -> None:
        """It has finished, or the game is ending."""


def reporting(flow: Flow[object]) -> Flow[None]:
    """Ends with a message, in place of an error."""
    try:
        yield from flow
    except InputError as error:
        log.warning("%s", error)


class Page(Screen[Result]):
    """A list of items. It lies over the screen given, which stands still, or over the backdrop."""

    note = ""
    back = "Back"
    list_top: float = style.LIST_TOP

    def __init__(self, ui: Ui, over: Screen[Any] | None = None) -> None:
        super().__init__(ui)
        self.over = over
        self.cursor = Cursor()
        self.fixed_items: list[Item] = []
        self.areas: list[ItemArea] = []

    def link(
        self, label: str, flow: Callable[[], Flow[object]], help: str = "", value: str = ""
    ) -> Item:
        return Item(label, value, lambda: self.open(flow()), help=help)

    def answer(self, label: str, result: Result | None, help: str = "", value: str = "") -> Item:
        return Item(label, value, lambda: self.finish(result), help=help)

    def items(self) -> list[Item]:
        """A page whose items change makes them afresh here, whenever they are wanted."""
        return self.fixed_items

    def obey(self, command: Command) -> None:
        if command == Command.BACK:
            self.ui.sound.play(Effect.MOVE)
            self.go_back()
        elif effect := self.cursor.obey(command, self.items()):
            self.ui.sound.play(effect)

    def handle(self, event: pygame.Event) -> None:
        units_a_point = self.ui.canvas.width / self.ui.window.width_in_points
        if event.type == pygame.DROPFILE:
            self.take_dropped(Path(event.file))
        elif command := pointed(event, self.areas, self.cursor, units_a_point):
            self.obey(command)

    def take_dropped(self, path: Path) -> None:
        """A file or a folder has been dropped on the window."""

    def go_back(self) -> None:
        self.finish()

    def update(self, seconds: float) -> None:
        super().update(seconds)
        if self.over is None:
            self.ui.backdrop.update(seconds)

    def draw(self, viewport: Viewport) -> None:
        canvas = self.ui.canvas
        self.draw_behind(viewport)
        style.shade_left(canvas)
        self.draw_heading(canvas)
        self.draw_list(canvas, self.items())
        self.draw_side(canvas)
        canvas.end()

    def draw_list(self, canvas: Canvas, items: list[Item]) -> None:
        self.areas = style.item_list(canvas, items, self.cursor, self.list_top)
        chosen = items[self.cursor.row]
        style.footer(canvas, chosen.help, self.hints(chosen))

    def draw_behind(self, viewport: Viewport) -> None:
        canvas = self.ui.canvas
        if self.over:
            self.over.draw_under_menu(viewport)
        else:
            self.ui.backdrop.draw(canvas, viewport)
        canvas.begin(viewport, style.LEAST_AREA)

    def draw_heading(self, canvas: Canvas) -> None:
        style.heading(canvas, self.name, self.note)

    def draw_side(self, canvas: Canvas) -> None:
        """Whatever stands to the right of the list."""

    def hints(self, chosen: Item) -> list[tuple[str, str]]:
        accept, back = menu_buttons(self.ui.devices.latest_pad)
        hints = [(accept, "Select")] if chosen.accept else []
        hints += [("Left / Right", "Change")] if chosen.step else []
        return [*hints, (back, self.back)] if self.back else hints


class WidePage(Page[Result]):
    """A table or a picture across the screen, with its items as buttons along the bottom."""

    def obey(self, command: Command) -> None:
        super().obey(_SIDEWAYS.get(command, command))

    def draw(self, viewport: Viewport) -> None:
        canvas, items = self.ui.canvas, self.items()
        self.draw_behind(viewport)
        left, y = (canvas.width - style.WIDE) / 2, canvas.height - 72
        self.draw_body(canvas, left)
        self.cursor.row, self.areas = min(self.cursor.row, len(items) - 1), []
        for row, item in enumerate(items):
            x = left + row * (_BUTTON_WIDTH + 16)
            canvas.panel(x - 6, y - 15, _BUTTON_WIDTH + 6, 30, faded(WHITE, 0.1), slant=ITALIC)
            self.areas.append(style.item_row(canvas, item, row, self.cursor, x, y, _BUTTON_WIDTH))
        chosen, y = items[self.cursor.row], canvas.height - 30
        style.button_hints(canvas, self.hints(chosen), left, y)
        canvas.text(chosen.help, left + style.WIDE, y, 14, GREY, "right", fit=style.WIDE - 260)
        canvas.end()

    def draw_behind(self, viewport: Viewport) -> None:
        super().draw_behind(viewport)
        style.veil(self.ui.canvas, 0.86, 0.62)

    def draw_body(self, canvas: Canvas, left: float) -> None:
        raise NotImplementedError


class WaitingScreen(Screen[None]):
    """Says what is awaited. Its flows return None if the player gives up."""

    def __init__(self, ui: Ui, note: str, name: str) -> None:
        super().__init__(ui)
        self.name, self._note = name, note

    @property
    def title(self) -> str:
        return "Compiling" if self.ui.warm_up.compiling else "Loading"

    def until(self, poll: Callable[[], Result | InputError | None]) -> Flow[Result | None]:
        while self._ending is None:
            yield self
            if isinstance(answer := poll(), InputError):
                raise answer
            if answer is not None and self._ending is None:
                return answer
        return None

    def work(self, job: Callable[[], Result]) -> Flow[Result | None]:
        """Does it in the background, once the engine is ready."""
        return self.result_of(self.ui.warm_up.then(job))

    def result_of(self, future: Future[Result]) -> Flow[Result | None]:
        return self.until(lambda: future.result() if future.done() else None)

    def obey(self, command: Command) -> None:
        if command == Command.BACK:
            self.finish()

    def draw(self, viewport: Viewport) -> None:
        canvas = self.ui.canvas
        opacity = min(max((self.seconds - _QUIET_SECONDS) * 4, 0), 1)
        canvas.begin(viewport, style.LEAST_AREA)
        canvas.panel(-2, -2, canvas.width + 4, canvas.height + 4, BLACK)
        x, y, name = canvas.width / 2, canvas.height / 2, self.name.upper()
        canvas.text(self._note.upper(), x, y - 76, 14, faded(AMBER, opacity), "centre")
        canvas.text(name, x, y - 34, 54, faded(WHITE, opacity), "centre", slant=ITALIC, fit=800)
        for stripe in range(_STRIPES):
            glow = 0.2 + 0.8 * max(math.sin(self.seconds * 4 - stripe * 0.45), 0) ** 2
            left = x + (stripe - _STRIPES / 2) * 26
            canvas.panel(left, y + 14, 20, 10, faded(style.RUST, glow * opacity), slant=2 * ITALIC)
        words = _COMPILING if self.ui.warm_up.compiling else "Loading"
        canvas.text(words, x, y + 56, 15, faded(GREY, opacity), "centre")
        canvas.end()
