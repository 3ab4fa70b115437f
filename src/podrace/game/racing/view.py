"""Draws a race for one player or two."""

from collections.abc import Sequence
from typing import cast

import moderngl
import numpy as np

from podrace.game.hud.canvas import BLACK, Canvas
from podrace.game.hud.hud import Hud
from podrace.game.hud.overlay import Overlay
from podrace.game.hud.readings import Moment
from podrace.game.racing.pace import Pace
from podrace.game.racing.rival import Rival
from podrace.game.scene.camera import Viewport
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.sim.state import Body
from podrace.support.records import Table


class RaceView:
    def __init__(
        self,
        context: moderngl.Context,
        canvas: Canvas,
        pace: Pace,
        cameras: dict[int, CameraKind],
        rival: Rival | None,
    ) -> None:
        """`cameras` is by player's car."""
        race = pace.race
        self._canvas, self._pace, self._rival = canvas, pace, rival
        cars = [entrant.car for entrant in race.entrants]
        ghosts = [rival.car] if rival else []
        self._scene = Scene(context, race.track.scenery, cars + ghosts, ghosts=[len(cars)])
        self._overlay = Overlay(self._scene, race.course)
        self._hud = Hud(canvas, race.track, race.course, [each.name for each in race.entrants])
        self.rigs = {car: CameraRig(self._scene, kind) for car, kind in cameras.items()}
        self.shows_overlay = False
        self._seconds = pace.seconds
        self.update(looking_back=())

    def update(self, looking_back: Sequence[int]) -> None:
        bodies, now = self._pace.bodies(), self._pace.seconds
        if self._rival:
            both = np.concatenate([bodies, self._rival.body(now)], dtype=Body.dtype)
            bodies = cast("Table[Body]", both.view(Body.dtype))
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
        reference = self._rival.stamps if self._rival else ()
        moment = Moment(standings, self._scene.bodies, self._seconds, reference)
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
