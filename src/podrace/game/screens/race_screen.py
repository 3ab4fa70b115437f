"""The screen on which a race is driven, and the menu that pauses it."""

import gc
from enum import Enum, auto

from podrace.game.bindings import ACTION_NAMES, Action, input_labels
from podrace.game.controllers import Seat
from podrace.game.devices import Press
from podrace.game.hud.canvas import AMBER, BLACK, WHITE, Canvas, faded
from podrace.game.hud.hud import Hud
from podrace.game.hud.overlay import Overlay
from podrace.game.hud.readings import COUNTDOWN_FROM, Moment
from podrace.game.scene.bodies import copy_of
from podrace.game.scene.camera import Viewport
from podrace.game.scene.car_models import GHOST_TINT
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.game.screens import style
from podrace.game.screens.menu import Command
from podrace.game.screens.options_pages import OptionsPage
from podrace.game.screens.screen import Page, Screen, Ui
from podrace.game.session import Session
from podrace.game.sound.cues import Effect
from podrace.game.sound.engines import RaceSound, echo_around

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
        race, ghost = session.race, session.ghost
        cars, names = [each.car for each in race.entrants], [each.name for each in race.entrants]
        ghosts = {len(cars): ghost.tint or GHOST_TINT} if ghost else {}
        cars += [ghost.car] if ghost else []
        self._scene = scene = Scene(ui.window.context, race.track.scenery, cars, ghosts)
        self._overlay, self._shows_overlay = Overlay(scene, race.course), False
        field = names, scene.cars.colours, race.settings.damage
        self._hud = Hud(ui.canvas, race.track, race.course, *field)
        cameras = zip(session.players, ui.settings.players, strict=False)
        self._rigs = {car: CameraRig(scene, player.camera) for car, player in cameras}
        self._move_scene(looking_back=[])
        self._sound = RaceSound(session.race, session.players)
        self._since_flag = 0.0
        # Numba's objects are so many that a full collection of them would drop frames.
        gc.collect()
        gc.freeze()

    @property
    def title(self) -> str:
        session, race = self.session, self.session.race
        lap = min(max(race.standings.cars["lap"].item(session.players[0]), 1), race.laps)
        stage = "Get ready" if session.pace.seconds < 0 else f"Lap {lap} of {race.laps}"
        return f"{race.track.name} - {stage if session.driving else 'Finished'}"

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
        self._move_scene([car for car, seat in racing if seat.held(Action.LOOK_BACK)])
        sound.cars = self._sound.cars(seconds)
        sound.echo = echo_around(session.race.standings, session.players)
        if beep := self._sound.countdown(session.pace.seconds):
            sound.play(beep)

    def is_interrupted(self) -> bool:
        devices = self.ui.devices
        asked = Press("ESCAPE") in devices.presses or self.pressed(Action.PAUSE)
        return bool(asked or devices.unplugged or devices.lost_focus)

    def pressed(self, action: Action) -> bool:
        return any(seat.pressed(action) for seat in self._seats.values())

    def draw(self, viewport: Viewport) -> None:
        self._draw(viewport, with_hud=True)

    def draw_under_menu(self, viewport: Viewport) -> None:
        self._draw(viewport, with_hud=False)

    def close(self) -> None:
        self.session.close()
        self._hud.release()
        self._scene.release()
        gc.unfreeze()

    def _draw(self, viewport: Viewport, with_hud: bool) -> None:
        session, scene, shared = self.session, self._scene, len(self._rigs) > 1
        records = session.ghost.stamps if session.ghost else (), session.best_lap, session.to_beat
        moment = Moment(session.race.standings, scene.bodies, scene.time, *records)
        parts = viewport.halves() if shared else (viewport,)
        for (car, camera), part in zip(self._cameras.items(), parts, strict=True):
            scene.draw(camera, part)
            if self._shows_overlay:
                self._overlay.draw(moment.standings)
            if with_hud:
                self._hud.draw(part, moment, car, shared, legend=self._shows_overlay)
            if with_hud and scene.time < -COUNTDOWN_FROM and car in self._seats:
                _draw_reminder(self.ui.canvas, self._seats[car])
        if shared:
            _draw_divider(self.ui.canvas, viewport, side_by_side=parts[-1].x > parts[0].x)

    def _move_scene(self, looking_back: list[int]) -> None:
        pace, ghost, before = self.session.pace, self.session.ghost, self._scene.time
        bodies = copy_of(pace.bodies(), ghost.body(pace.seconds)) if ghost else pace.bodies()
        self._scene.update(bodies, pace.seconds, pace.race.standings)
        self._cameras = {
            car: rig.follow(car, pace.seconds - before, car in looking_back)
            for car, rig in self._rigs.items()
        }

    def _obey_players(self) -> None:
        self._shows_overlay ^= self.pressed(Action.OVERLAY)
        for number, (car, seat) in enumerate(self._seats.items()):
            seat.wants_rescue |= seat.pressed(Action.RESCUE)
            if seat.pressed(Action.CAMERA):
                self._next_camera(number, car)

    def _next_camera(self, number: int, car: int) -> None:
        rig = self._rigs[car]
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


def _draw_reminder(canvas: Canvas, seat: Seat) -> None:
    """The main controls, over the display of a player who waits on the grid."""
    left, top, pad = (canvas.width - _REMINDER_WIDTH) / 2, 92, seat.pad_in_use
    right, height = left + _REMINDER_WIDTH, _REMINDER_ROW * len(_REMINDED) + 14
    canvas.panel(left, top, _REMINDER_WIDTH, height, faded(style.INK, 0.92), radius=6)
    for row, action in enumerate(_REMINDED):
        labels = input_labels(seat.settings.bindings[seat.number], action, pad is not None, pad)
        y = top + 7 + (row + 0.5) * _REMINDER_ROW
        canvas.text(ACTION_NAMES[action], left + 12, y, 12, WHITE)
        canvas.text(", ".join(labels[:2]), right - 12, y, 12, AMBER, "right", fit=124)
    canvas.end()


def _draw_divider(canvas: Canvas, whole: Viewport, side_by_side: bool) -> None:
    canvas.begin(whole)
    width, height = (3, canvas.height) if side_by_side else (canvas.width, 3)
    canvas.panel((canvas.width - width) / 2, (canvas.height - height) / 2, width, height, BLACK)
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
