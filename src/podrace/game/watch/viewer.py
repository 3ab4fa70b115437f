"""Draws a playback or a tour at any time in it."""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import moderngl
import numpy as np

from podrace.game.hud.canvas import Canvas
from podrace.game.hud.hud import Hud
from podrace.game.hud.overlay import Overlay
from podrace.game.hud.readings import Moment
from podrace.game.scene.bodies import between
from podrace.game.scene.camera import Camera, Viewport
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.game.sound.cues import Sound
from podrace.game.sound.engines import Engines, echo_around
from podrace.game.watch.tour import Tour
from podrace.game.watch.trackside import Trackside
from podrace.support.errors import InputError
from podrace.support.fixed import ONE

if TYPE_CHECKING:  # it imports Numba, which a tour and the game's menus do without
    from podrace.replay.playback import Frame, Playback

Watchable: TypeAlias = "Playback | Tour"

SPEEDS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# After a stall, such as a window being dragged, playing goes on from where it stopped.
_LONGEST_FRAME = 0.25

_RUN_UP_SECONDS, _RUN_UP_FRAMES = 1.5, 45
_LEAST_SLOWING = 0.02  # in a frame


class WatchChoices(NamedTuple):
    path: Path
    at: float = 0.0
    car: int | None = None
    camera: CameraKind = CameraKind.CHASE
    hud: bool = True
    overlay: bool = False
    size: tuple[int, int] | None = None


class Transport:
    """Times are seconds on the race's clock."""

    def __init__(self, start: float, end: float) -> None:
        self.start, self.end = start, end
        self.seconds = start
        self.speed = 1.0
        self.paused = False

    @property
    def share(self) -> float:
        return self.share_at(self.seconds)

    def share_at(self, seconds: float) -> float:
        return (seconds - self.start) / max(self.end - self.start, 1e-9)

    def advance(self, real_seconds: float) -> None:
        if not self.paused:
            self.seek(self.seconds + min(real_seconds, _LONGEST_FRAME) * self.speed)
            self.paused = self.seconds >= self.end

    def seek(self, seconds: float) -> None:
        self.seconds = min(max(seconds, self.start), self.end)

    def seek_share(self, share: float) -> None:
        self.seek(self.start + share * (self.end - self.start))

    def toggle(self) -> None:
        """Playing from the end starts again."""
        self.paused = not self.paused
        if not self.paused and self.seconds >= self.end:
            self.seconds = self.start

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]


def check_choices(playback: Watchable, choices: WatchChoices) -> None:
    cars, at = len(playback.drivers), choices.at
    if choices.car is not None and not 0 <= choices.car < cars:
        known = f"cars 0 to {cars - 1}" if cars > 1 else "only car 0"
        raise InputError(choices.path, f"it has {known}, so --car {choices.car} names none")
    if not min(playback.clocks[0] / ONE, 0) <= at <= playback.duration:
        length = np.floor(playback.duration * 100) / 100
        raise InputError(choices.path, f"it lasts {length:g} seconds, so --at {at:g} is outside it")


class Viewer:
    def __init__(
        self, context: moderngl.Context, playback: Watchable, choices: WatchChoices
    ) -> None:
        self.playback = playback
        self.transport = Transport(int(playback.clocks[0]) / ONE, playback.duration)
        self.transport.seek(choices.at)
        # From the back of the grid there are rivals to see.
        usual = playback.players[0] if playback.players else len(playback.drivers) - 1
        self.car = usual if choices.car is None else choices.car
        self.shows_hud, self.shows_overlay = choices.hud, choices.overlay
        self.canvas = Canvas(context)
        self.scene = Scene(context, playback.track.scenery, playback.cars)
        self.rig = CameraRig(self.scene, choices.camera)
        self._overlay = Overlay(self.scene, playback.course)
        field = playback.drivers, self.scene.cars.colours, playback.damage
        self._hud = Hud(self.canvas, playback.track, playback.course, *field)
        frame: Callable[[int], Frame | Moment] = playback.frame
        self._frame = lru_cache(maxsize=4)(frame)
        self._trackside = Trackside(self.scene.solids, lambda car, at: self._at(at).bodies[car])
        self.muted = False
        self._engines = Engines(len(playback.drivers))
        self.run_up()

    def run_up(self) -> None:
        """Plays the moments before, unseen, so that smoke, marks and the camera are as in play."""
        now = self.transport.seconds
        first = max(now - _RUN_UP_SECONDS, self.transport.start)
        for seconds in np.linspace(first, now, _RUN_UP_FRAMES).tolist():
            self._move_to(seconds)

    def draw(self, viewport: Viewport, footer: float = 0) -> None:
        moment, camera = self._move_to(self.transport.seconds)
        self.scene.draw(camera, viewport)
        if self.shows_overlay:
            self._overlay.draw(moment.standings)
        if self.shows_hud and isinstance(self.playback, Tour):
            self._hud.draw_tour(viewport, moment, footer, legend=self.shows_overlay)
        elif self.shows_hud:
            self._hud.draw(viewport, moment, self.car, footer=footer, legend=self.shows_overlay)

    def make_noise(self, sound: Sound, real_seconds: float) -> None:
        """From the followed car's seat. Ghosts and traces hold no pedals, so speed stands in."""
        sound.muted = self.muted
        if self.transport.paused or isinstance(self.playback, Tour):
            return
        now, after = self._at(self.transport.seconds), self._at(self.transport.seconds, 1)
        speed = np.abs(now.bodies["speed"])
        pulling = (np.abs(after.bodies["speed"]) > speed - _LEAST_SLOWING) & (speed > 0)
        sound.cars = self._engines.heard(
            now.bodies, (pulling * 1.0).tolist(), [self.car], real_seconds
        )
        sound.echo = echo_around(now.standings, [self.car])

    def step_frames(self, frames: int) -> None:
        index, share = self.playback.frame_at(self.transport.seconds)
        clocks = self.playback.clocks
        wanted = min(max(round(index + share) + frames, 0), len(clocks) - 1)
        self.transport.seek(int(clocks[wanted]) / ONE)
        self.transport.paused = True

    def change_car(self, places: int) -> None:
        """To the car so many places behind."""
        order = self._at(self.transport.seconds).standings.order.tolist()
        self.car = order[(order.index(self.car) + places) % len(order)]

    def marks(self) -> list[float]:
        """When the followed car's laps end, or when a tour cuts to a fork."""
        if isinstance(self.playback, Tour):
            return self.playback.cuts
        return list(accumulate(next(r.laps for r in self.playback.results if r.car == self.car)))

    def release(self) -> None:
        for part in (self.scene, self.canvas, self._hud):
            part.release()

    def _move_to(self, seconds: float) -> tuple[Moment, Camera]:
        index, share = self.playback.frame_at(seconds)
        before, after = self._frame(index), self._frame(index + 1)
        bodies = between(before.bodies, after.bodies, share) if share else before.bodies
        passed = seconds - self.scene.time
        self.scene.update(bodies, seconds, before.standings)
        camera = self.rig.follow(self.car, abs(passed))
        if self.rig.kind == CameraKind.TRACKSIDE:
            camera = self._trackside.watch(self.car, bodies[self.car].position, seconds) or camera
        return Moment(before.standings, bodies, seconds), camera

    def _at(self, seconds: float, frames_on: int = 0) -> "Frame | Moment":
        return self._frame(self.playback.frame_at(seconds)[0] + frames_on)
