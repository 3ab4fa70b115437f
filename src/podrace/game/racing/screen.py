"""The screen on which a race is driven."""

import gc
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from podrace.game.bindings import Action
from podrace.game.controllers import Seat
from podrace.game.devices import Press
from podrace.game.hud.readings import COUNTDOWN_FROM
from podrace.game.menus.pause import PausePage
from podrace.game.menus.reminder import draw_reminder
from podrace.game.menus.results import ResultsPage
from podrace.game.racing.noise import RaceNoise
from podrace.game.racing.session import Session
from podrace.game.racing.view import RaceView
from podrace.game.scene.camera import Viewport
from podrace.game.screen import Screen
from podrace.game.sound.cues import Effect
from podrace.sim.settings import FRAME_SECONDS

if TYPE_CHECKING:
    from podrace.game.app import App

_SECONDS_FROM_FLAG_TO_RESULTS = 3.0


class RaceScreen(Screen):
    def __init__(self, app: "App", session: Session, start_again: Callable[[], None]) -> None:
        super().__init__(app)
        self.session = session
        self._start_again = start_again
        app.devices.close_ranks()
        seats = [Seat(number, app.devices, app.settings) for number in session.plan.mode.seats]
        self.first_seat = seats[0].number
        self._seats = dict(zip(session.players, seats, strict=True))
        cameras = {car: app.settings.players[n].camera for n, car in enumerate(session.players)}
        self._view = RaceView(app.window.context, app.canvas, session.pace, cameras, session.rival)
        self._noise = RaceNoise(session.race, session.players)
        self._since_flag = 0.0
        # Numba's objects are so many that a full collection of them would drop frames.
        gc.collect()
        gc.freeze()

    @property
    def title(self) -> str:
        session = self.session
        lap = min(max(session.race.standings.cars[session.players[0]].lap, 1), session.race.laps)
        stage = "Get ready" if session.pace.seconds < 0 else f"Lap {lap} of {session.race.laps}"
        return f"{session.race.track.name} - {'Finished' if session.at_flag else stage}"

    def update(self, seconds: float) -> None:
        devices = self.app.devices
        interrupted = devices.unplugged or devices.lost_focus or Press("ESCAPE") in devices.presses
        if self._since_flag > _SECONDS_FROM_FLAG_TO_RESULTS:
            self.show_results()
        elif self.session.at_flag:
            self._since_flag += min(seconds, 0.5)
            self.run(seconds)
        elif interrupted or self.pressed(Action.PAUSE):
            self.app.push(PausePage(self.app, self))
        elif self.pressed(Action.RESTART):
            self.restart()
        else:
            self._obey_players()
            self.run(seconds)

    def run(self, seconds: float, audible: bool = True) -> None:
        """Lets time pass."""
        session, sound = self.session, self.app.sound
        session.pace.advance(seconds, partial(self._step, audible))
        if session.pace.seconds < 0:
            for car, seat in self._seats.items():
                session.rev(car, seat.drive(0.0).throttle)
        racing = [] if session.at_flag else self._seats.items()
        self._view.update([car for car, seat in racing if seat.held(Action.LOOK_BACK)])
        if audible:
            sound.cars, sound.echo = self._noise.cars(seconds), self._noise.echo()
            if beep := self._noise.countdown(session.pace.seconds):
                sound.play(beep)

    def pressed(self, action: Action) -> bool:
        return any(seat.pressed(action) for seat in self._seats.values())

    def restart(self) -> None:
        self.quit()
        self._start_again()

    def quit(self) -> None:
        self.app.pop(down_to=self)

    def show_results(self) -> None:
        self.app.push(ResultsPage(self.app, self, self.session.conclude()))

    def draw(self, viewport: Viewport) -> None:
        on_top = self.app.screens[-1] is self
        self._view.draw(viewport, with_hud=on_top)
        if on_top and self.session.pace.seconds < -COUNTDOWN_FROM:
            for seat, part in zip(
                self._seats.values(), self._view.viewports(viewport), strict=True
            ):
                draw_reminder(self.app.canvas, part, seat, shared=len(self._seats) > 1)

    def leave(self) -> None:
        self.session.close()
        self._view.release()
        gc.unfreeze()

    def _obey_players(self) -> None:
        if self.pressed(Action.OVERLAY):
            self._view.shows_overlay = not self._view.shows_overlay
        for number, (car, seat) in enumerate(self._seats.items()):
            if seat.pressed(Action.RESCUE):
                self.session.rescue(car)
            if seat.pressed(Action.CAMERA):
                self._next_camera(number, car)

    def _next_camera(self, number: int, car: int) -> None:
        rig = self._view.rigs[car]
        rig.kind = kind = rig.kind.following()
        self.app.stored.change(lambda stored: setattr(stored.players[number], "camera", kind))

    def _step(self, audible: bool) -> None:
        self.session.step({car: seat.drive(FRAME_SECONDS) for car, seat in self._seats.items()})
        for car, seat in self._seats.items() if audible else ():
            for effect, strength in self._noise.effects_of_step(car):
                self.app.sound.play(effect, strength)
                if effect == Effect.IMPACT and self.app.settings.rumble:
                    seat.rumble(strength)
