"""The screen on which a network race is driven, and its menu, under which the race goes on."""

from time import perf_counter

from podrace.game.bindings import Action
from podrace.game.group import Group
from podrace.game.hud.canvas import AMBER, faded
from podrace.game.network_session import NetworkSession
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.menu import Item
from podrace.game.screens.options_pages import OptionsPage
from podrace.game.screens.race_screen import SECONDS_FROM_FLAG_TO_RESULTS, Next, RaceScreen
from podrace.game.screens.screen import Page, Ui
from podrace.game.session import Session
from podrace.net.content import sentence
from podrace.support.errors import InputError

_WORRYING_SILENCE = 1.0


class NetworkRaceScreen(RaceScreen):
    session: NetworkSession

    def __init__(self, ui: Ui, session: Session, group: Group) -> None:
        super().__init__(ui, session)
        self._client, self.is_host, self._has_failed = group.client, bool(group.hosting), False

    @property
    def ending(self) -> Next | None:
        """How it is to be left, once there is nothing more to wait for."""
        if self.session.checked.is_whole:
            return Next.RESULTS if self._since_flag > SECONDS_FROM_FLAG_TO_RESULTS else None
        is_cut_off = self._client.ended and not self.session.checked.ledger.last_digest
        return Next.QUIT if is_cut_off or self._has_failed else None

    def update(self, seconds: float) -> None:
        if ending := self.ending:
            self.finish(ending)
        elif self.is_interrupted():
            self.open(AwayPage(self.ui, self).show())
        else:
            self._obey_players()
            self.run(seconds)

    def run(self, seconds: float) -> None:
        self._since_flag += 0 if self.session.driving else seconds
        try:
            super().run(seconds)
        except InputError as error:
            self._client.ended = sentence(error)
            self._has_failed = True

    def draw(self, viewport: Viewport) -> None:
        super().draw(viewport)
        if words := self._news():
            canvas = self.ui.canvas
            canvas.begin(viewport, style.LEAST_AREA)
            x, y = canvas.width / 2, canvas.height - 130
            canvas.panel(x - 190, y - 16, 380, 32, faded(style.INK, 0.85), radius=6)
            canvas.text(words, x, y, 16, AMBER, "centre", fit=360)
            canvas.end()

    def _news(self) -> str:
        session, now = self.session, perf_counter()
        if session.checked.is_whole:
            return ""
        if session.prediction.entry.clock.seconds(now) is None:
            return "Waiting for the others to load"
        if self._client.silence(now) > _WORRYING_SILENCE:
            return "Nothing is coming from the host"
        return "" if session.driving else "Waiting for the others to finish"


class AwayPage(Page[None]):
    name = "Race menu"
    note = "A computer driver has your car"
    back = "Resume"

    def __init__(self, ui: Ui, race: NetworkRaceScreen) -> None:
        super().__init__(ui, race)
        self._race = race
        help = "It ends for everyone." if race.is_host else "Join again to take your car back."
        self.fixed_items = [
            self.answer("Resume", None),
            self.link("Options", OptionsPage(ui, race).show),
            Item("Leave the race", accept=self._quit, help=help),
        ]

    def update(self, seconds: float) -> None:
        self._race.session.is_away = True
        self._race.run(seconds)
        if self._race.ending or self._race.pressed(Action.PAUSE):
            self.finish()

    def leave(self) -> None:
        self._race.session.is_away = False

    def _quit(self) -> None:
        self._race.finish(Next.QUIT)
        self.finish()
