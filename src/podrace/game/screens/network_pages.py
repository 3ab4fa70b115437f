"""The pages of a network game: the way in, the lobby and its standings, and the way out."""

from contextlib import closing
from enum import Enum, auto
from typing import Literal

from podrace.files.car_file import MOST_PER_SETTING
from podrace.game.app import Invitation
from podrace.game.best_times import ELIMINATION, RACE
from podrace.game.group import Group
from podrace.game.hud.canvas import AMBER, BLUE, GREEN, GREY, ITALIC, RED, WHITE, Canvas, faded
from podrace.game.screens import style
from podrace.game.screens.garage import car_item, name_item
from podrace.game.screens.menu import Item, choice, switch
from podrace.game.screens.prompts import TextPage
from podrace.game.screens.screen import Flow, Page, Ui, WidePage
from podrace.game.screens.setup import SetupPage
from podrace.net import USUAL_LISTEN, USUAL_PORT
from podrace.net.messages import Member
from podrace.net.nearby import Finder
from podrace.net.password import LONGEST_PASSWORD
from podrace.track.choices import MOST_CARS

_LONGEST_ADDRESS = 100
_LISTEN_HELP = "0.0.0.0 is every network of this machine, and 127.0.0.1 is this machine alone."

_CARD_TOP, _CARD_HEIGHT, _MEMBERS_TOP, _MEMBER_ROW = 40, 410, 124, 40
_NOTES_TOP = 342
_POINTS_WIDTH = 560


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


class InLobby(Enum):
    RACE = auto()  # one has begun
    START = auto()
    PICK_RACE = auto()
    PICK_CHAMPIONSHIP = auto()


class PickPage(SetupPage):
    def items(self) -> list[Item]:
        items = super().items()
        items[0].label = "To the lobby"
        return items

    def track_items(self) -> list[Item]:
        """An elimination has a lap for each car but one."""
        *items, laps = super().track_items()
        is_on, help = self.given.event == ELIMINATION, "The last car on each lap is out."
        laps = Item(laps.label, "One for each rival", dimmed=True) if is_on else laps
        return [*items, laps, switch("Elimination", is_on, self._set_elimination, help)]

    def _set_elimination(self, is_on: bool) -> None:
        self.given = self.given._replace(event=ELIMINATION if is_on else RACE)

    def rival_items(self) -> list[Item]:
        catalogue, help = self.catalogue, "Computer cars fill the places that players leave."
        sizes, now = range(1, MOST_CARS + 1), catalogue.choices.cars
        grid = choice("Cars", sizes, now, lambda cars: catalogue.choose(cars=cars), help=help)
        rivals, *others = super().rival_items()
        return [rivals if rivals.dimmed else grid, *others]

    def player_items(self) -> list[Item]:
        return []


class LobbyPage(Page[InLobby]):
    """None is for leaving, or for a connection that has ended."""

    name = "Lobby"
    note = "Network"
    back = ""

    def __init__(self, ui: Ui, group: Group) -> None:
        super().__init__(ui)
        self.group = group

    @property
    def title(self) -> str:
        is_awaited = not (self.group.hosting or self.group.is_ready or self._hindrance())
        return f"Lobby - {self._count()}{' - waiting for you' * is_awaited}"

    def go_back(self) -> None:
        self.cursor.row = len(self.items()) - 1

    def update(self, seconds: float) -> None:
        super().update(seconds)
        group = self.group
        if group.client.ended or group.is_called:
            self.finish(None if group.client.ended else InLobby.RACE)
            return
        group.report(self.ui.settings.players)
        if group.hosting and self._hindrance() is None:
            group.set_ready(True)

    def items(self) -> list[Item]:
        group = self.group
        car = car_item(self, 0, group.loaded, on_opening=lambda: group.set_ready(False))
        items = [self._first_item(), car]
        if group.hosting:
            ending = "It ends this championship." * bool(group.lobby.offer.round)
            items.append(self.answer("Pick a race", InLobby.PICK_RACE, ending))
            items.append(self.answer("Pick a championship", InLobby.PICK_CHAMPIONSHIP, ending))
        if group.lobby.offer.table:
            items.append(self.link("Standings", PointsPage(self.ui, group).show))
        closing = "The lobby closes for everyone." * bool(group.hosting)
        return [*items, self.answer("Leave", None, closing)]

    def draw_side(self, canvas: Canvas) -> None:
        lobby = self.group.lobby
        left, width = style.card(canvas, _CARD_TOP, _CARD_HEIGHT, padding=18)
        rules, stage = lobby.offer.settings, self.group.plan.stage
        facts = [stage, style.counted(rules.laps or 0, "lap"), f"{rules.cars} cars"]
        facts += [rules.difficulty, f"damage {rules.damage}", "reverse" * rules.reverse]
        facts.append("elimination" * rules.elimination)
        name = lobby.offer.track.name.upper()
        canvas.text(name, left, _CARD_TOP + 30, 24, slant=ITALIC, fit=width)
        canvas.text("  ·  ".join(filter(None, facts)), left, _CARD_TOP + 58, 14, AMBER, fit=width)
        for row, member in enumerate(lobby.members):
            self._draw_member(member, left, _MEMBERS_TOP + row * _MEMBER_ROW, row == lobby.you)
        self._draw_notes()

    def _first_item(self) -> Item:
        group, members = self.group, self.group.lobby.members
        label = "Start" if group.hosting else "Ready"
        if hindrance := self._hindrance():
            return Item(label, help=hindrance, dimmed=True)
        if not group.hosting:
            help = "The race begins when the host starts it."
            text = ("No", "Yes").__getitem__
            return choice(label, (False, True), group.is_ready, group.set_ready, text, help)
        help = "Whoever is not ready sits this race out." * any(not each.ready for each in members)
        return self.answer(label, InLobby.START, help, self._count()).only_if(group.own.ready)

    def _count(self) -> str:
        members = self.group.lobby.members
        return f"{sum(member.ready for member in members)} of {len(members)} ready"

    def _hindrance(self) -> str | None:
        group = self.group
        if group.own.problem:
            return "You cannot race until the trouble above is put right."
        if self.ui.warm_up.compiling:
            return "First run: compiling the engine for this machine."
        return None if group.loaded else "Loading the track."

    def _draw_member(self, member: Member, left: float, top: float, is_own: bool) -> None:
        canvas, width = self.ui.canvas, style.CARD_WIDTH - 36
        right, paper = left + width, faded(AMBER, 0.2) if is_own else faded(WHITE, 0.07)
        canvas.panel(left - 6, top, width + 12, _MEMBER_ROW - 3, paper, radius=3)
        canvas.text(member.name, left + 2, top + 12, 15, AMBER if is_own else WHITE, fit=165)
        canvas.text(member.car.name if member.car else "", left + 2, top + 28, 11, GREY, fit=165)
        for column, points in enumerate(member.setup if member.car else ()):
            x, height = left + 178 + 8 * column, 25 * points / MOST_PER_SETTING
            canvas.panel(x, top + 6, 5, 25, faded(WHITE, 0.12))
            canvas.panel(x, top + 31 - height, 5, height, AMBER)
        canvas.text(f"{member.ping} ms", right - 88, top + 19, 12, GREY, "right", fit=50)
        if member.racing:
            word, colour = "RACING", BLUE
        elif member.problem:
            word, colour = "CANNOT", RED
        else:
            word, colour = ("READY", GREEN) if member.ready else ("NOT READY", GREY)
        canvas.text(word, right - 2, top + 19, 12, colour, "right", fit=78)

    def _draw_notes(self) -> None:
        canvas, group, y = self.ui.canvas, self.group, _NOTES_TOP
        if hosting := group.hosting:
            facts = {"ADDRESS": ",  ".join(hosting.addresses[:2]), "PASSWORD": hosting.password}
            for label, fact in facts.items():
                canvas.text(label, style.MARGIN, y + 1, 11, GREY)
                canvas.text(fact, style.MARGIN + 90, y, 18, WHITE, fit=style.LIST_WIDTH - 90)
                y += 27
        if troubled := [each for each in (group.own, *group.lobby.members) if each.problem]:
            words = f"{troubled[0].name}: {troubled[0].problem}"[:160]
            style.paragraph(canvas, words, style.MARGIN, y, style.LIST_WIDTH, RED)


class PointsPage(WidePage[None]):
    name = "Standings"

    def __init__(self, ui: Ui, group: Group) -> None:
        super().__init__(ui)
        self._group = group
        self.fixed_items = [self.answer("Lobby", None)]

    def update(self, seconds: float) -> None:
        super().update(seconds)
        if self._group.is_called or self._group.client.ended:
            self.finish()

    def draw_body(self, canvas: Canvas, left: float) -> None:
        group, offer = self._group, self._group.lobby.offer
        name, note = self.name, f"Next: {offer.track.name}  ·  {group.plan.stage}"
        if offer.table and not offer.round:
            name, note = f"{offer.table[0][0]} wins", "Final standings"
        style.heading(canvas, name, note, left)
        for row, (name, points) in enumerate(offer.table):
            y, ink = style.table_row(canvas, left, row, _POINTS_WIDTH, name == group.own.name)
            canvas.text(name, left + 62, y, 17, ink, fit=320)
            canvas.text(str(points), left + _POINTS_WIDTH - 14, y, 20, ink, "right", slant=ITALIC)
