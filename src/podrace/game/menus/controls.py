"""Rebinding."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from podrace.game.bindings import SEATS, SOLO, Action, bind, restore_usual
from podrace.game.controllers import ACTION_NAMES, input_labels
from podrace.game.devices import Press
from podrace.game.hud.canvas import AMBER, GREY, ITALIC, WHITE, faded
from podrace.game.menus import style
from podrace.game.menus.menu import Item, choice
from podrace.game.menus.page import Page
from podrace.game.scene.camera import Viewport
from podrace.game.screen import Screen
from podrace.game.sound.cues import Effect

if TYPE_CHECKING:
    from podrace.game.app import App

_SEAT_NAMES = ("One player", "Split screen: first", "Split screen: second")
_SECONDS_TO_PRESS = 6.0


class ControlsPage(Page):
    name = "Controls"
    note = "Options"

    def __init__(self, app: "App", over: Screen | None) -> None:
        super().__init__(app, over)
        self.seat = over.first_seat if over else SOLO
        self.on_pad = app.devices.latest_pad is not None

    def items(self) -> list[Item]:
        return [
            choice(
                "Player", SEATS, self.seat, partial(setattr, self, "seat"), _SEAT_NAMES.__getitem__
            ),
            choice(
                "Device",
                (False, True),
                self.on_pad,
                partial(setattr, self, "on_pad"),
                lambda on_pad: "Gamepad" if on_pad else "Keyboard",
            ),
            *map(self._action_item, Action),
            Item("Restore defaults", accept=self._restore, help="For this player and device."),
        ]

    def _action_item(self, action: Action) -> Item:
        app = self.app
        pad = app.devices.latest_pad or next(iter(app.devices.pads), None)
        labels = input_labels(app.settings.bindings[self.seat], action, self.on_pad, pad)
        prompt = partial(_Prompt, app, self, action, partial(self._bind, action))
        return Item(
            ACTION_NAMES[action],
            ", ".join(labels) or "-",
            accept=lambda: app.push(prompt()),
            help="An input that is in use elsewhere is swapped.",
        )

    def _bind(self, action: Action, press: Press) -> None:
        seat, name, on_pad = self.seat, press.name, press.pad is not None
        self.on_pad = on_pad
        self.app.stored.change(lambda stored: bind(stored.bindings, seat, on_pad, action, name))

    def _restore(self) -> None:
        seat, on_pad = self.seat, self.on_pad
        self.app.stored.change(lambda stored: restore_usual(stored.bindings, seat, on_pad))


class _Prompt(Screen):
    """Waits for one press. It gives up by itself, since any button of a pad could be meant."""

    title = "Press a key"

    def __init__(
        self, app: "App", page: Page, action: Action, take: Callable[[Press], None]
    ) -> None:
        super().__init__(app)
        self._page, self._action, self._take = page, action, take
        self._seconds_left = _SECONDS_TO_PRESS
        for pad in app.devices.pads:
            pad.forget_travel()

    def update(self, seconds: float) -> None:
        self._page.update(seconds)
        self._seconds_left -= min(seconds, 0.1)
        press = next(iter(self.app.devices.presses), None)
        if press and press != Press("ESCAPE"):
            self._take(press)
            self.app.sound.play(Effect.ACCEPT)
        if press or self._seconds_left <= 0:
            self.app.pop()

    def draw(self, viewport: Viewport) -> None:
        self._page.draw(viewport)
        canvas = self.app.canvas
        x, y = canvas.width / 2, canvas.height / 2
        canvas.panel(-2, -2, canvas.width + 4, canvas.height + 4, faded(style.INK, 0.7))
        canvas.panel(x - 230, y - 70, 460, 140, style.INK, radius=8)
        canvas.panel(x - 230, y - 70, 460, 140, AMBER, radius=8, outline=1.5)
        canvas.text(
            ACTION_NAMES[self._action].upper(), x, y - 30, 28, WHITE, "centre", slant=ITALIC
        )
        canvas.text(
            "Press a key or a button, or move a stick or a pedal.", x, y + 10, 15, GREY, "centre"
        )
        style.bar(canvas, x - 150, y + 42, 300, self._seconds_left / _SECONDS_TO_PRESS, AMBER)
        canvas.end()
