"""The way into a network race, and the way out."""

from contextlib import closing
from typing import Literal

from podrace.game.app import Invitation
from podrace.game.hud.canvas import WHITE, Canvas
from podrace.game.screens import style
from podrace.game.screens.garage import name_item
from podrace.game.screens.menu import Item
from podrace.game.screens.screen import Flow, Page, Ui
from podrace.game.screens.text_entry import TextPage
from podrace.net import USUAL_LISTEN, USUAL_PORT
from podrace.net.nearby import Finder
from podrace.net.password import LONGEST_PASSWORD

_LONGEST_ADDRESS = 100
_LISTEN_HELP = "0.0.0.0 is every network of this machine, and 127.0.0.1 is this machine alone."


def ask_password(ui: Ui) -> Flow[str | None]:
    return TextPage(ui, "Password", "", LONGEST_PASSWORD, "The host's lobby shows it.").show()


class NetworkPage(Page[Invitation | Literal["host"]]):
    """It neither listens nor asks the network anything."""

    name = "Network"
    password = ""  # to host with. It is never saved.

    def items(self) -> list[Item]:
        settings, password = self.ui.settings, self.password or "Made up"
        return [
            self.answer("Host a race", "host", "Pick a race, and open a lobby for up to eight."),
            self.link("Races nearby", self._look_nearby, "Those on your local network."),
            self.link("Join by address", self._ask_address, value=settings.last_joined),
            name_item(self, 0, shared=False),
            self.link("Host on", self._ask_listen, _LISTEN_HELP, settings.listen),
            self.link("Host's password", self._ask_own_password, "For races you host.", password),
        ]

    def _look_nearby(self) -> Flow[None]:
        with closing(Finder()) as finder:
            address = yield from NearbyPage(self.ui, finder).show()
        if address:
            self.finish(Invitation(address))

    def _ask_address(self) -> Flow[None]:
        last, help = self.ui.settings.last_joined, f"Such as 192.168.1.20:{USUAL_PORT}"
        page = TextPage(self.ui, "Address", last, _LONGEST_ADDRESS, help)
        if address := (yield from page.show()):
            self.ui.stored.set(last_joined=address)
            self.finish(Invitation(address))

    def _ask_listen(self) -> Flow[None]:
        page = TextPage(self.ui, "Host on", self.ui.settings.listen, _LONGEST_ADDRESS, _LISTEN_HELP)
        if (listen := (yield from page.show())) is not None:
            self.ui.stored.set(listen=listen or USUAL_LISTEN)

    def _ask_own_password(self) -> Flow[None]:
        help = "Leave it empty to have one made up."
        page = TextPage(self.ui, "Password", self.password, LONGEST_PASSWORD, help)
        if (password := (yield from page.show())) is not None:
            self.password = password


class NearbyPage(Page[str]):
    """It finishes with an address."""

    name = "Races nearby"
    note = "Network"

    def __init__(self, ui: Ui, finder: Finder) -> None:
        super().__init__(ui)
        self._finder = finder

    def items(self) -> list[Item]:
        races = self._finder.races
        items = [self.answer(r.title or "A race", r.address, value=r.address) for r in races]
        help = "A race appears here as soon as someone on your network hosts one."
        return items or [Item("Looking for races", help=help, dimmed=True)]


class EndedPage(Page[None]):
    name = "Not connected"
    note = "Network"
    list_top = 250

    def __init__(self, ui: Ui, reason: str) -> None:
        super().__init__(ui)
        self.reason = f"{reason[:1].upper()}{reason[1:]}."
        self.fixed_items = [self.answer("Continue", None)]

    def draw_side(self, canvas: Canvas) -> None:
        left, top = style.MARGIN, style.LIST_TOP + 16
        style.paragraph(canvas, self.reason[:260], left, top, style.LIST_WIDTH, WHITE)
