"""Sound, screen, and the feel of a gamepad."""

from podrace.game.bindings import SOLO
from podrace.game.controllers import Seat
from podrace.game.hud.canvas import AMBER, GREEN, GREY, RED, WHITE
from podrace.game.menus import style
from podrace.game.menus.controls import ControlsPage
from podrace.game.menus.menu import Item, slider, switch
from podrace.game.menus.page import Page
from podrace.game.player_settings import MOST_DEAD_ZONE
from podrace.game.scene.camera import Viewport

_PERCENT = range(0, 101, 5)
_DEAD_ZONE = range(0, MOST_DEAD_ZONE + 1, 2)
_MUSIC = "Of your game's own music."
_NO_MUSIC = "There is music if your game's folder holds Track02.wav or Track02.mp3."


class OptionsPage(Page):
    name = "Options"

    def items(self) -> list[Item]:
        app, settings = self.app, self.app.settings
        return [
            Item(
                "Controls",
                accept=lambda: app.push(ControlsPage(app, self.over)),
                help="Choose the keys and buttons of each player.",
            ),
            self._slider("volume", _PERCENT, "Of the cars and the menus."),
            self._slider("music_volume", _PERCENT, _MUSIC if app.library.music else _NO_MUSIC),
            switch(
                "Full screen",
                app.window.full_screen,
                app.window.set_full_screen,
                "At the desktop's resolution. F11 switches it at any time.",
            ),
            switch(
                "Vsync", settings.vsync, self._set_vsync, "Waits for the screen, against tearing."
            ),
            self._slider("stick_dead_zone", _DEAD_ZONE, "Raise it if the car steers by itself."),
            self._slider("pedal_dead_zone", _DEAD_ZONE, "Raise it if the car brakes by itself."),
            self._slider("steering_curve", _PERCENT, "Higher is gentler near the stick's middle."),
            switch(
                "Rumble",
                settings.rumble,
                lambda on: app.stored.set(rumble=on),
                "The gamepad shakes when the car hits something.",
            ),
        ]

    def draw_side(self, viewport: Viewport) -> None:
        app, canvas, top = self.app, self.app.canvas, style.LIST_TOP
        left, width = style.card(canvas, top, 150) + 20, style.CARD_WIDTH - 40
        if not app.devices.pads:
            canvas.text("NO GAMEPAD", left, top + 28, 15, AMBER)
            advice = "Plug in a gamepad or a wheel at any time, even in the middle of a race."
            style.paragraph(canvas, advice, left, top + 60, width)
            return
        pad = app.devices.latest_pad or app.devices.pads[0]
        canvas.text(pad.name, left, top + 28, 15, AMBER, fit=width)
        driving = Seat(SOLO, app.devices, app.settings).drive(0.0)
        meters = {
            "Steering": ((1 - driving.steer) / 2, WHITE),
            "Throttle": (driving.throttle, GREEN),
            "Brake": (driving.brake, RED),
        }
        for row, (label, (share, colour)) in enumerate(meters.items()):
            canvas.text(label, left, top + 64 + 28 * row, 15, GREY)
            style.bar(canvas, left + 90, top + 64 + 28 * row, width - 90, share, colour)

    def _slider(self, setting: str, allowed: range, help: str) -> Item:
        return slider(
            setting.replace("_", " "),
            allowed,
            getattr(self.app.settings, setting),
            lambda value: self.app.stored.set(**{setting: value}),
            help,
        )

    def _set_vsync(self, wanted: bool) -> None:
        self.app.stored.set(vsync=wanted)
        self.app.window.set_vsync(wanted)
