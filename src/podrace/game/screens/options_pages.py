"""Sound, screen, the feel of a gamepad, and rebinding."""

from functools import partial
from typing import Any

from podrace.game.bindings import ACTION_NAMES, SOLO, Action, bind, input_labels, restore_usual
from podrace.game.controllers import Seat
from podrace.game.devices import Press
from podrace.game.hud.canvas import AMBER, GREEN, GREY, ITALIC, RED, WHITE, Canvas
from podrace.game.player_settings import MOST_DEAD_ZONE
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.menu import Item, field_choice, slider, switch
from podrace.game.screens.prompts import FilesPage
from podrace.game.screens.screen import Flow, Page, Screen, Ui
from podrace.game.sound.cues import Effect, music_folder

_PERCENT = range(0, 101, 5)
_DEAD_ZONE = range(0, MOST_DEAD_ZONE + 1, 2)
_MUSIC = "Of the music in your folder, or else your game's Track02.wav or Track02.mp3."
_FULL_SCREEN = "At the desktop's resolution. F11 switches it at any time."
_VSYNC = "Waits for the screen, against tearing."
_RUMBLE = "The gamepad shakes when the car hits something."
_PRESS = "Press a key or a button, or move a stick or a pedal."
_SEAT_NAMES = dict(enumerate(("One player", "Split screen: first", "Split screen: second")))
_SECONDS_TO_PRESS = 6.0


class OptionsPage(Page[None]):
    """`seat` is whose controls it shows first."""

    name = "Options"

    def __init__(self, ui: Ui, over: Screen[Any] | None = None, seat: int = SOLO) -> None:
        super().__init__(ui, over)
        self._seat = seat

    def items(self) -> list[Item]:
        window, stored = self.ui.window, self.ui.stored
        music = music_folder(stored.content.music_folder)
        controls = ControlsPage(self.ui, self.over, self._seat)
        return [
            self.link("Controls", controls.show, "Choose the keys and buttons of each player."),
            self._slider("volume", _PERCENT, "Of the cars and the menus."),
            self._slider("music_volume", _PERCENT, _MUSIC),
            self.link("Music folder", self._choose_music, f"Now {music}", music.name),
            switch("Full screen", window.full_screen, window.set_full_screen, _FULL_SCREEN),
            switch("Vsync", stored.content.vsync, self._set_vsync, _VSYNC),
            self._slider("stick_dead_zone", _DEAD_ZONE, "Raise it if the car steers by itself."),
            self._slider("pedal_dead_zone", _DEAD_ZONE, "Raise it if the car brakes by itself."),
            self._slider("steering_curve", _PERCENT, "Higher is gentler near the stick's middle."),
            switch("Rumble", stored.content.rumble, lambda on: stored.set(rumble=on), _RUMBLE),
        ]

    def draw_side(self, canvas: Canvas) -> None:
        devices, top = self.ui.devices, style.LIST_TOP
        left, width = style.card(canvas, top, 150)
        if not devices.pads:
            canvas.text("NO GAMEPAD", left, top + 28, 15, AMBER)
            advice = "Plug in a gamepad or a wheel at any time, even in the middle of a race."
            style.paragraph(canvas, advice, left, top + 60, width)
            return
        pad = devices.latest_pad or devices.pads[0]
        canvas.text(pad.name, left, top + 28, 15, AMBER, fit=width)
        driving = Seat(SOLO, devices, self.ui.settings).drive(0.0)
        meters = {
            "Steering": ((1 - driving.steer) / 2, WHITE),
            "Throttle": (driving.throttle, GREEN),
            "Brake": (driving.brake, RED),
        }
        for row, (label, (share, colour)) in enumerate(meters.items()):
            canvas.text(label, left, top + 64 + 28 * row, 15, GREY)
            style.bar(canvas, left + 90, top + 64 + 28 * row, width - 90, share, colour)

    def _slider(self, setting: str, allowed: range, help: str) -> Item:
        label, now = setting.replace("_", " "), getattr(self.ui.settings, setting)
        return slider(label, allowed, now, lambda new: self.ui.stored.set(**{setting: new}), help)

    def _choose_music(self) -> Flow[None]:
        page = FilesPage(self.ui, "Music folder", music_folder(self.ui.settings.music_folder))
        page.over = self.over
        if folder := (yield from page.show()):
            self.ui.stored.set(music_folder=str(folder if folder.is_dir() else folder.parent))

    def _set_vsync(self, wanted: bool) -> None:
        self.ui.stored.set(vsync=wanted)
        self.ui.window.set_vsync(wanted)


class ControlsPage(Page[None]):
    name = "Controls"
    note = "Options"

    def __init__(self, ui: Ui, over: Screen[Any] | None, seat: int) -> None:
        super().__init__(ui, over)
        self.seat = seat
        self.on_pad = ui.devices.latest_pad is not None

    def items(self) -> list[Item]:
        return [
            field_choice("Player", self, "seat", _SEAT_NAMES),
            field_choice("Device", self, "on_pad", {False: "Keyboard", True: "Gamepad"}),
            *map(self._action_item, Action),
            Item("Restore defaults", accept=self._restore, help="For this player and device."),
        ]

    def _action_item(self, action: Action) -> Item:
        pad = self.ui.devices.latest_pad or next(iter(self.ui.devices.pads), None)
        labels = input_labels(self.ui.settings.bindings[self.seat], action, self.on_pad, pad)
        help = "An input that is in use elsewhere is swapped."
        rebind = partial(self._rebind, action)
        return self.link(ACTION_NAMES[action], rebind, help, ", ".join(labels) or "-")

    def _rebind(self, action: Action) -> Flow[None]:
        if press := (yield from _Prompt(self.ui, self, ACTION_NAMES[action]).show()):
            seat, name, on_pad = self.seat, press.name, press.pad is not None
            self.on_pad = on_pad
            self.ui.stored.change(lambda stored: bind(stored.bindings, seat, on_pad, action, name))

    def _restore(self) -> None:
        seat, on_pad = self.seat, self.on_pad
        self.ui.stored.change(lambda stored: restore_usual(stored.bindings, seat, on_pad))


class _Prompt(Screen[Press]):
    """Waits for one press. It gives up by itself, since any button of a pad could be meant."""

    name = "Press a key"

    def __init__(self, ui: Ui, page: Page[None], label: str) -> None:
        super().__init__(ui)
        self._page, self._label, self._seconds_left = page, label, _SECONDS_TO_PRESS
        for pad in ui.devices.pads:
            pad.forget_travel()

    def update(self, seconds: float) -> None:
        self._page.update(seconds)
        self._seconds_left -= min(seconds, 0.1)
        press = next(iter(self.ui.devices.presses), None)
        if press and press != Press("ESCAPE"):
            self.finish(press)
            self.ui.sound.play(Effect.ACCEPT)
        elif press or self._seconds_left <= 0:
            self.finish()

    def draw(self, viewport: Viewport) -> None:
        self._page.draw(viewport)
        canvas = self.ui.canvas
        x, y = canvas.width / 2, canvas.height / 2
        style.veil(canvas, 0.7, 0.7)
        canvas.panel(x - 230, y - 70, 460, 140, style.INK, radius=8)
        canvas.panel(x - 230, y - 70, 460, 140, AMBER, radius=8, outline=1.5)
        canvas.text(self._label.upper(), x, y - 30, 28, WHITE, "centre", slant=ITALIC)
        canvas.text(_PRESS, x, y + 10, 15, GREY, "centre")
        style.bar(canvas, x - 150, y + 42, 300, self._seconds_left / _SECONDS_TO_PRESS, AMBER)
        canvas.end()
