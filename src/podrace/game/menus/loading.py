"""Gets a race ready in the background."""

from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from podrace.game.background import in_background
from podrace.game.catalogue import LoadedTrack
from podrace.game.menus.waiting import WaitingScreen
from podrace.game.racing.plan import Plan
from podrace.game.screen import Screen
from podrace.support.errors import InputError

if TYPE_CHECKING:
    from podrace.game.app import App
    from podrace.game.racing.session import Session


class LoadingScreen(WaitingScreen):
    def __init__(self, app: "App", plan: Plan, demanded: bool = False) -> None:
        super().__init__(app, plan.mode, app.library.label(plan.choices.track), demanded)
        self._plan = plan
        self._session: Future[Session] | None = None

    def awaited(self) -> Screen | None:
        app, choices = self.app, self._plan.choices
        if self._session is None:
            venue = app.library.venues.get(choices.track)
            if isinstance(venue, InputError):
                raise venue
            if venue:
                venue.track.direction(choices.reverse)  # refused now, not after compiling
                self._session = in_background(partial(self._prepare, venue))
        if not (self._session and self._session.done()):
            return None
        from podrace.game.racing.screen import RaceScreen

        session = self._session.result()
        app.backdrop.release()
        return RaceScreen(app, session, lambda: app.push(LoadingScreen(app, session.plan)))

    def _prepare(self, venue: LoadedTrack) -> "Session":
        app = self.app
        app.warm_up.wait()
        from podrace.game.racing.prepare import prepare_session

        return prepare_session(
            self._plan, venue, app.launch, app.settings, app.best_times, app.recordings
        )
