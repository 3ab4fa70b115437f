"""The first screen."""

from podrace.game.hud.canvas import AMBER, GREY, ITALIC, WHITE, faded
from podrace.game.menus import style
from podrace.game.menus.menu import Item
from podrace.game.menus.options import OptionsPage
from podrace.game.menus.page import Page
from podrace.game.menus.replays import ReplaysPage
from podrace.game.menus.setup import SetupPage
from podrace.game.racing.plan import Mode
from podrace.game.scene.camera import Viewport

_MODES = {
    Mode.RACE: "Start at the back of the grid, and fight your way to the front.",
    Mode.TIME_ATTACK: "Alone against the clock, and the ghost of your best run.",
    Mode.SPLIT_SCREEN: "Two players at one keyboard, or with a gamepad each.",
}


class TitlePage(Page):
    name = "Main menu"
    back = ""
    list_top = 236

    def items(self) -> list[Item]:
        return [
            *(self._mode_item(mode) for mode in _MODES),
            Item(
                "Replays",
                accept=lambda: self.app.push(ReplaysPage(self.app)),
                help="Watch your last races again.",
            ),
            Item(
                "Options",
                accept=lambda: self.app.push(OptionsPage(self.app)),
                help="Sound, screen and controls.",
            ),
            Item("Quit", accept=self.app.pop),
        ]

    def go_back(self) -> None:
        self.cursor.row = len(self.items()) - 1

    def draw_heading(self) -> None:
        canvas, left = self.app.canvas, style.MARGIN + 6
        width = canvas.text("POD", left, 122, 88, AMBER, slant=ITALIC, shadow=True)
        width += canvas.text("RACE", left + width, 122, 88, slant=ITALIC, shadow=True)
        for stripe, share in enumerate((1.0, 0.7, 0.45)):
            corner = left - 8 - 2 * stripe, 166 + 8 * stripe
            tail = faded(style.RUST, 0)
            canvas.panel(*corner, width * share, 5 - stripe, style.RUST, slant=ITALIC, right=tail)
        canvas.text("An open engine for the 1997 racer", left - 6, 206, 15, GREY)

    def draw_side(self, viewport: Viewport) -> None:
        canvas = self.app.canvas
        if self.app.warm_up.compiling:
            words = "First run: compiling the engine for this machine"
            canvas.text(words, style.MARGIN, 30, 13, faded(WHITE, 0.7))

    def _mode_item(self, mode: Mode) -> Item:
        return Item(
            mode, accept=lambda: self.app.push(SetupPage(self.app, mode)), help=_MODES[mode]
        )
