"""The screen on which a race is driven, and the menu that pauses it."""

import gc
from enum import Enum, auto

from podrace.game.bindings import ACTION_NAMES, Action, input_labels
from podrace.game.controllers import Seat
from podrace.game.devices import Press
from podrace.game.hud.canvas import AMBER, WHITE, Canvas, faded
from podrace.game.hud.hud import LEAST_ROOM, LEAST_ROOM_SHARED
from podrace.game.hud.readings import COUNTDOWN_FROM
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.menu import Command
from podrace.game.screens.options_pages import OptionsPage
from podrace.game.screens.race_view import RaceSound, RaceView
from podrace.game.screens.screen import Page, Screen, Ui
from podrace.game.session import Session
from podrace.game.sound.cues import Effect

SECONDS_FROM_FLAG_TO_RESULTS = 3.0
_REMINDED = list(Action)[: list(Action).index(Action.CAMERA) + 1]
_REMINDER_WIDTH, _REMINDER_ROW = 250, 19
_LEFT_UNFINISHED = "This track has no race paths for a computer driver, so you will not finish."
_ONE_ATTEMPT = "Only on easy can this race be run again. To retire, skip to the results."


class Next(Enum):
    """What a race's screens ask for when they finish."""

    PAUSE = auto()
    RESTART = auto()
    RESULTS = auto()
    QUIT = auto()


class RaceScreen(Screen[Next]):
    """It holds the race's scene and its session until it is closed."""

    def __init__(self, ui: Ui, session: Session) -> None:
        super().__init__(ui)
        self.session = session
        self._seats = {
            car: each for car, each in session.controllers.items() if isinstance(each, Seat)
        }
        cameras = {car: ui.settings.players[n].camera for n, car in enumerate(session.players)}
        ghost, records = session.ghost, (session.best_lap, session.to_beat)
        self._view = RaceView(
            ui.window.context,
            ui.canvas,
            session.pace,
            cameras,
            ghost,
            *records,
            ghost.tint if ghost else None,
        )
        self._sound = RaceSound(session.race, session.players)
        self._since_flag = 0.0
        # Numba's objects are so many that a full collection of them would drop frames.
        gc.collect()
        gc.freeze()

    @property
    def title(self) -> str:
        session = self.session
        lap = min(
            max(session.race.standings.cars["lap"].item(session.players[0]), 1), session.race.laps
        )
        stage = "Get ready" if session.pace.seconds < 0 else f"Lap {lap} of {session.race.laps}"
        return f"{session.race.track.name} - {stage if session.driving else 'Finished'}"

    def update(self, seconds: float) -> None:
        if self._since_flag > SECONDS_FROM_FLAG_TO_RESULTS:
            self.finish(Next.RESULTS)
        elif not self.session.driving:
            self._since_flag += min(seconds, 0.5)
            self.run(seconds)
        elif self.is_interrupted():
            self.finish(Next.PAUSE)
        elif self.pressed(Action.RESTART) and self.session.may_abandon:
            self.finish(Next.RESTART)
        else:
            self._obey_players()
            self.run(seconds)

    def run(self, seconds: float) -> None:
        """Lets time pass."""
        session, sound = self.session, self.ui.sound
        session.pace.advance(seconds, self._step)
        if session.pace.seconds < 0:
            for car, seat in self._seats.items():  # the race's first step sets them afresh
                session.race.controls[car].throttle = seat.drive(0.0).throttle
        racing = self._seats.items() if session.driving else ()
        self._view.update([car for car, seat in racing if seat.held(Action.LOOK_BACK)])
        sound.cars, sound.echo = self._sound.cars(seconds), self._sound.echo()
        if beep := self._sound.countdown(session.pace.seconds):
            sound.play(beep)

    def is_interrupted(self) -> bool:
        devices = self.ui.devices
        asked = Press("ESCAPE") in devices.presses or self.pressed(Action.PAUSE)
        return bool(asked or devices.unplugged or devices.lost_focus)

    def pressed(self, action: Action) -> bool:
        return any(seat.pressed(action) for seat in self._seats.values())

    def draw(self, viewport: Viewport) -> None:
        self._view.draw(viewport, with_hud=True)
        if self.session.pace.seconds < -COUNTDOWN_FROM:
            for seat, part in zip(
                self._seats.values(), self._view.viewports(viewport), strict=False
            ):
                _draw_reminder(self.ui.canvas, part, seat, shared=len(self._seats) > 1)

    def draw_under_menu(self, viewport: Viewport) -> None:
        self._view.draw(viewport, with_hud=False)

    def close(self) -> None:
        self.session.close()
        self._view.release()
        gc.unfreeze()

    def _obey_players(self) -> None:
        if self.pressed(Action.OVERLAY):
            self._view.shows_overlay = not self._view.shows_overlay
        for number, (car, seat) in enumerate(self._seats.items()):
            seat.wants_rescue |= seat.pressed(Action.RESCUE)
            if seat.pressed(Action.CAMERA):
                self._next_camera(number, car)

    def _next_camera(self, number: int, car: int) -> None:
        rig = self._view.rigs[car]
        rig.kind = kind = rig.kind.following()
        self.ui.stored.change(lambda stored: setattr(stored.players[number], "camera", kind))

    def _step(self) -> None:
        driving = self.session.driving
        self.session.step()
        for car, seat in self._seats.items():
            for effect, strength in self._sound.effects_of_step(car) if car in driving else ():
                self.ui.sound.play(effect, strength)
                if effect == Effect.IMPACT and self.ui.settings.rumble:
                    seat.rumble(strength)


def _draw_reminder(canvas: Canvas, viewport: Viewport, seat: Seat, shared: bool) -> None:
    """The main controls, shown while a player waits on the grid."""
    canvas.begin(viewport, LEAST_ROOM_SHARED if shared else LEAST_ROOM)
    left, top, pad = (canvas.width - _REMINDER_WIDTH) / 2, 92, seat.pad_in_use
    canvas.panel(
        left,
        top,
        _REMINDER_WIDTH,
        _REMINDER_ROW * len(_REMINDED) + 14,
        faded(style.INK, 0.92),
        radius=6,
    )
    for row, action in enumerate(_REMINDED):
        labels = input_labels(seat.settings.bindings[seat.number], action, pad is not None, pad)
        y = top + 7 + (row + 0.5) * _REMINDER_ROW
        canvas.text(ACTION_NAMES[action], left + 12, y, 12, WHITE)
        canvas.text(
            ", ".join(labels[:2]), left + _REMINDER_WIDTH - 12, y, 12, AMBER, "right", fit=124
        )
    canvas.end()


class PausePage(Page[Next]):
    name = "Paused"
    back = "Resume"

    def __init__(self, ui: Ui, race: RaceScreen, skipping: str) -> None:
        super().__init__(ui, race)
        self._race, plan, track = race, race.session.plan, race.session.race.track
        self.note = plan.summary(track)
        skipping = skipping if plan.has_paths(track) else _LEFT_UNFINISHED
        self.fixed_items = [
            self.answer("Resume", None),
            self.answer("Restart", Next.RESTART).only_if(race.session.may_abandon, _ONE_ATTEMPT),
            self.link("Options", OptionsPage(ui, race, plan.seats[0]).show),
            self.answer("Skip to the results", Next.RESULTS, skipping),
            self.answer("Quit the race", Next.QUIT).only_if(race.session.may_abandon, _ONE_ATTEMPT),
        ]

    def obey(self, command: Command) -> None:
        # Elsewhere Start selects. Here it resumes, wherever the cursor is.
        if not any(press.name == "start" for press in self.ui.devices.presses):
            super().obey(command)

    def update(self, seconds: float) -> None:
        if self._race.pressed(Action.PAUSE):
            self.finish()
