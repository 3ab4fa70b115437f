"""Waits until a race is ready, and says what for."""

import logging
import math
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from podrace.game.background import in_background
from podrace.game.hud.canvas import ITALIC
from podrace.game.hud.colours import AMBER, GREY, WHITE, faded
from podrace.game.input.commands import Command
from podrace.game.library import Venue
from podrace.game.menus import style
from podrace.game.racing.plan import Plan
from podrace.game.scene.viewport import Viewport
from podrace.game.screen import Screen
from podrace.support.errors import InputError

if TYPE_CHECKING:
    from podrace.game.app import App
    from podrace.game.racing.session import Session

_COMPILING = "First run: compiling the engine for this machine. It takes under a minute, just once."
_QUIET_SECONDS = 0.3  # a short wait shows nothing, so that a restart does not flash
_STRIPES = 12

log = logging.getLogger(__name__)


class LoadingScreen(Screen):
    """A race that cannot be run is reported, or if it is `demanded`, ends the program."""

    def __init__(self, app: "App", plan: Plan, demanded: bool = False) -> None:
        super().__init__(app)
        self._plan, self._demanded = plan, demanded
        self._seconds = 0.0
        self._session: Future[Session] | None = None

    @property
    def title(self) -> str:
        return "Compiling" if self.app.warm_up.compiling else "Loading"

    def obey(self, command: Command) -> None:
        if command == Command.BACK:
            self.app.pop()

    def update(self, seconds: float) -> None:
        self._seconds += seconds
        try:
            self._go_on()
        except InputError as error:
            if self._demanded:
                raise
            self.app.pop()
            log.warning("%s", error)

    def draw(self, viewport: Viewport) -> None:
        canvas = self.app.canvas
        opacity = min(max((self._seconds - _QUIET_SECONDS) * 4, 0), 1)
        canvas.begin(viewport, style.LEAST_AREA)
        x, y = canvas.width / 2, canvas.height / 2
        name = self.app.library.label(self._plan.choices.track).upper()
        canvas.text(self._plan.mode.upper(), x, y - 76, 14, faded(AMBER, opacity), "centre")
        canvas.text(name, x, y - 34, 54, faded(WHITE, opacity), "centre", slant=ITALIC, fit=800)
        for stripe in range(_STRIPES):
            glow = 0.2 + 0.8 * max(math.sin(self._seconds * 4 - stripe * 0.45), 0) ** 2
            left = x + (stripe - _STRIPES / 2) * 26
            canvas.panel(left, y + 14, 20, 10, faded(style.RUST, glow * opacity), slant=2 * ITALIC)
        words = _COMPILING if self.app.warm_up.compiling else "Loading"
        canvas.text(words, x, y + 56, 15, faded(GREY, opacity), "centre")
        canvas.end()

    def _go_on(self) -> None:
        app = self.app
        if self._session is None:
            venue = app.library.venues.get(self._plan.choices.track)
            if isinstance(venue, InputError):
                raise venue
            if venue:
                venue.track.direction(self._plan.choices.reverse)
                self._session = in_background(partial(self._prepare, venue))
        elif self._session.done():
            session = self._session.result()
            from podrace.game.racing.screen import RaceScreen

            app.backdrop.release()
            race = RaceScreen(app, session, lambda: app.push(LoadingScreen(app, session.plan)))
            app.pop()
            app.push(race)

    def _prepare(self, venue: Venue) -> "Session":
        app = self.app
        app.warm_up.wait()
        from podrace.game.racing.prepare import prepare_session

        return prepare_session(
            self._plan, venue, app.launch, app.settings, app.best_times, app.recordings
        )
