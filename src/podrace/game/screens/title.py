"""The first screen."""

from collections.abc import Callable, Sequence
from pathlib import Path

from podrace.game.hud.canvas import AMBER, GREY, ITALIC, WHITE, Canvas, faded
from podrace.game.screens import style
from podrace.game.screens.screen import Flow, Page, Ui


class TitlePage(Page[None]):
    name = "Main menu"
    back = ""
    list_top = 128

    def __init__(
        self,
        ui: Ui,
        links: Sequence[tuple[str, Callable[[], Flow[None]], str]],
        on_drop: Callable[[Path], Flow[None]],
    ) -> None:
        super().__init__(ui)
        self._on_drop = on_drop
        self.fixed_items = [*(self.link(*link) for link in links), self.answer("Quit", None)]

    def take_dropped(self, path: Path) -> None:
        self.open(self._on_drop(path))

    def go_back(self) -> None:
        self.cursor.row = len(self.items()) - 1

    def draw_heading(self, canvas: Canvas) -> None:
        left = style.MARGIN + 6
        width = canvas.text("POD", left, 62, 66, AMBER, slant=ITALIC, shadow=True)
        width += canvas.text("RACE", left + width, 62, 66, slant=ITALIC, shadow=True)
        for stripe, share in enumerate((1.0, 0.7, 0.45)):
            corner = left - 8 - 2 * stripe, 94 + 6 * stripe
            tail = faded(style.RUST, 0)
            canvas.panel(*corner, width * share, 4 - stripe, style.RUST, slant=ITALIC, right=tail)
        canvas.text("An open engine for the 1997 racer", left + 0.5 * width, 112, 12, GREY)

    def draw_side(self, canvas: Canvas) -> None:
        if self.ui.warm_up.compiling:
            words = "First run: compiling the engine for this machine"
            canvas.text(words, canvas.width - style.MARGIN, 30, 13, WHITE, "right", shadow=True)
