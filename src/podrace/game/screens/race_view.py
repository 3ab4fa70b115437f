"""How a race looks and sounds, for one player or two."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import moderngl

from podrace.game.ghosts import RacedGhost
from podrace.game.hud.canvas import BLACK, Canvas, Colour
from podrace.game.hud.hud import Hud
from podrace.game.hud.overlay import Overlay
from podrace.game.hud.readings import Moment, countdown
from podrace.game.scene.bodies import copy_of
from podrace.game.scene.camera import Viewport
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.car_models import GHOST_TINT
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.game.session import Pace
from podrace.game.sound.cues import CarSound, Effect
from podrace.game.sound.engines import Engines, echo_around

if TYPE_CHECKING:
    from podrace.sim.race import Race

_LIGHTEST_IMPACT, _HARDEST_IMPACT = 1.5, 25.0
_STEPS_BETWEEN_IMPACTS = 8


class RaceView:
    def __init__(
        self,
        context: moderngl.Context,
        canvas: Canvas,
        pace: Pace,
        cameras: dict[int, CameraKind],
        ghost: RacedGhost | None,
        best_lap: int | None = None,
        to_beat: int | None = None,
        tint: Colour | None = None,
    ) -> None:
        """`cameras` is by player's car. Times are 16.16, and `tint` is the ghost's."""
        race = pace.race
        self._canvas, self._pace, self._ghost = canvas, pace, ghost
        self._records = best_lap, to_beat
        cars = [entrant.car for entrant in race.entrants]
        ghosts = [ghost.car] if ghost else []
        self._scene = Scene(
            context, race.track.scenery, cars + ghosts, {len(cars): tint or GHOST_TINT}
        )
        self._overlay = Overlay(self._scene, race.course)
        names, colours = [each.name for each in race.entrants], self._scene.cars.colours
        self._hud = Hud(canvas, race.track, race.course, names, colours, race.settings.damage)
        self.rigs = {car: CameraRig(self._scene, kind) for car, kind in cameras.items()}
        self.shows_overlay = False
        self._seconds = pace.seconds
        self.update(looking_back=())

    def update(self, looking_back: Sequence[int]) -> None:
        bodies, now = self._pace.bodies(), self._pace.seconds
        if self._ghost:
            bodies = copy_of(bodies, self._ghost.body(now))
        self._scene.update(bodies, now, self._pace.race.standings)
        self._cameras = {
            car: rig.follow(car, now - self._seconds, car in looking_back)
            for car, rig in self.rigs.items()
        }
        self._seconds = now

    def viewports(self, whole: Viewport) -> tuple[Viewport, ...]:
        return whole.halves() if len(self.rigs) > 1 else (whole,)

    def draw(self, whole: Viewport, with_hud: bool) -> None:
        standings, shared = self._pace.race.standings, len(self.rigs) > 1
        reference = self._ghost.stamps if self._ghost else ()
        moment = Moment(standings, self._scene.bodies, self._seconds, reference, *self._records)
        viewports = self.viewports(whole)
        for (car, camera), viewport in zip(self._cameras.items(), viewports, strict=True):
            self._scene.draw(camera, viewport)
            if self.shows_overlay:
                self._overlay.draw(standings)
            if with_hud:
                self._hud.draw(viewport, moment, car, shared, legend=self.shows_overlay)
        if shared:
            self._draw_divider(whole, side_by_side=viewports[1].x > viewports[0].x)

    def release(self) -> None:
        self._hud.release()
        self._scene.release()

    def _draw_divider(self, whole: Viewport, side_by_side: bool) -> None:
        canvas = self._canvas
        canvas.begin(whole)
        if side_by_side:
            canvas.panel(canvas.width / 2 - 1.5, 0, 3, canvas.height, BLACK)
        else:
            canvas.panel(0, canvas.height / 2 - 1.5, canvas.width, 3, BLACK)
        canvas.end()


class RaceSound:
    def __init__(self, race: "Race", players: Sequence[int]) -> None:
        self._race = race
        self._players = players
        self._engines = Engines(len(race.bodies))
        self._word = ""
        self._out: set[int] = set()
        self._laps = dict.fromkeys(players, 1)
        self._last_impacts = dict.fromkeys(players, (0, 0.0))

    def countdown(self, seconds: float) -> Effect | None:
        before, self._word = self._word, (countdown(seconds) or ("", 0))[0]
        if self._word in ("", before):
            return None
        return Effect.GO if seconds >= 0 else Effect.COUNT

    def effects_of_step(self, car: int) -> list[tuple[Effect, float]]:
        """For a player's car, after each step."""
        bodies, cars = self._race.bodies, self._race.standings.cars
        effects = [(Effect.RESCUE, 1.0)] if bodies["rescued"].item(car) else []
        if (lap := cars["lap"].item(car)) > self._laps[car]:
            self._laps[car] = lap
            effects.append((Effect.FINISH if cars[car].finished else Effect.LAP, 1.0))
        if cars["eliminated"].item(car) and car not in self._out:
            self._out.add(car)
            effects.append((Effect.OUT, 1.0))
        if (impact := bodies["impact"].item(car)) > _LIGHTEST_IMPACT:
            strength = math.sqrt(min(impact / _HARDEST_IMPACT, 1.0))
            frame, last_strength = self._last_impacts[car]
            if self._race.frame - frame > _STEPS_BETWEEN_IMPACTS or strength > 1.5 * last_strength:
                self._last_impacts[car] = self._race.frame, strength
                effects.append((Effect.IMPACT, strength))
        return effects

    def cars(self, seconds: float) -> list[CarSound]:
        bodies, controls = self._race.bodies, self._race.controls
        pedals = bodies["speed"].tolist(), controls["brake"].tolist(), controls["throttle"].tolist()
        pulls = [back if speed < -1 else on for speed, back, on in zip(*pedals, strict=True)]
        return self._engines.heard(bodies, pulls, self._players, seconds, self._race.frame > 0)

    def echo(self) -> float:
        return echo_around(self._race.standings, self._players)
