"""What stands behind the menus: the chosen track, with a race on it once the engine is ready."""

import dataclasses
import math
from random import Random

import moderngl
import numpy as np

from podrace.files.car_file import Car
from podrace.game.catalogue import Catalogue, LoadedTrack
from podrace.game.hud.canvas import WHITE, Canvas, Colour, faded
from podrace.game.scene.bodies import standing
from podrace.game.scene.camera import Camera, Viewport, axes_along, looking_at
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.game.screens.style import INK, LEAST_AREA
from podrace.game.session import Pace
from podrace.game.warm_up import WarmUp
from podrace.sim.entrants import field_of
from podrace.sim.settings import RaceSettings
from podrace.sim.vectors import moved
from podrace.track.choices import MOST_CARS, MOST_LAPS, Damage
from podrace.track.model import Track

_FADE_SECONDS = 0.35
_FOLLOWED_CAR = 4
_LOOK_ASIDE = 0.3  # so that the car stands clear of the menu
HORIZON = 0.72  # of the screen's height
_STARS = 90
_BELTS = ((-0.7, 8), (-0.45, 18), (-0.12, 22), (0.36, 16), (0.62, 10))  # latitude, thickness
_DUSK: Colour = (0.42, 0.15, 0.05, 1.0)
_JUPITER: Colour = (0.93, 0.66, 0.4, 1.0)


class Backdrop:
    def __init__(self, context: moderngl.Context, warm_up: WarmUp, catalogue: Catalogue) -> None:
        self._context, self._warm_up, self._catalogue = context, warm_up, catalogue
        self._show: _Show | None = None
        self._brightness = 0.0

    def update(self, seconds: float) -> None:
        """It fades out before it changes, so tracks that are scrolled past are never built."""
        loaded = self._catalogue.loaded
        step = min(seconds, 0.1) / _FADE_SECONDS
        if self._show and self._show.loaded is loaded:
            self._brightness = min(self._brightness + step, 1.0)
        elif self._brightness > 0:
            self._brightness = max(self._brightness - step, 0.0)
        else:
            self.release()
            if loaded and loaded.track.directions:
                self._show = _Show(self._context, loaded, self._warm_up)
        if self._show:
            self._show.update(seconds)

    def draw(self, canvas: Canvas, viewport: Viewport) -> None:
        if self._show and self._brightness > 0:
            self._show.scene.draw(self._show.camera, viewport)
        if self._brightness < 1:
            canvas.begin(viewport, LEAST_AREA)
            draw_dusk(canvas, 1 - self._brightness)
            canvas.end()

    def release(self) -> None:
        if self._show:
            self._show.scene.release()
        self._show, self._brightness = None, 0.0


class _Show:
    def __init__(self, context: moderngl.Context, loaded: LoadedTrack, warm_up: WarmUp) -> None:
        self.loaded = loaded
        track, cars = loaded.track, loaded.cars
        reverse = min(track.directions)
        self._grid = track.directions[reverse].grid[:MOST_CARS]
        field = [cars[slot % len(cars)] for slot in range(len(self._grid))]
        self.scene = Scene(context, track.scenery, field)
        self._rig = CameraRig(self.scene)
        self._seconds = 0.0
        self._demonstration = warm_up.then(lambda: _demonstration(track, field, reverse))
        self.update(0.0)

    def update(self, seconds: float) -> None:
        self._seconds += seconds
        race = self._demonstration
        if race.done() and not race.exception():
            pace = race.result()
            pace.advance(seconds, pace.race.step)
            self.scene.update(pace.bodies(), pace.seconds, pace.race.standings)
        else:
            self.scene.update(standing(self._grid), self._seconds)
        self.camera = self._follow(seconds)

    def _follow(self, seconds: float) -> Camera:
        if not len(self._grid):
            return looking_at((0, 0, 50), (100, 0, 0))
        camera = self._rig.follow(min(_FOLLOWED_CAR, len(self._grid) - 1), seconds)
        aside = _LOOK_ASIDE + 0.04 * math.sin(self._seconds / 3)
        forward, left, up = camera.axes.tolist()
        return camera._replace(axes=np.array(axes_along(moved(forward, left, aside), up)))


def _demonstration(track: Track, cars: list[Car], reverse: bool) -> Pace:
    """It fails on a track without race paths, whose cars then stay on the grid."""
    from podrace.sim.race import Race

    settings = RaceSettings(MOST_LAPS, len(cars), reverse=reverse, damage=Damage.OFF)
    drivers = zip(field_of(track, settings, cars=cars), cars, strict=True)
    entrants = [dataclasses.replace(driver, car=car) for driver, car in drivers]
    return Pace(Race(track, settings, entrants), countdown=0.0)


def draw_dusk(canvas: Canvas, opacity: float) -> None:
    """Jupiter over Io's horizon."""
    width, height = canvas.width + 4, canvas.height + 4
    horizon, radius = HORIZON * height, 150
    canvas.panel(-2, -2, width, horizon + 2, faded(INK, opacity), bottom=faded(_DUSK, opacity))
    sky = Random(0)
    for _ in range(_STARS):
        x, high = sky.random() * width, sky.random()
        canvas.disc(x, (1 - high) * horizon, 0.5 + 0.7 * sky.random(), faded(WHITE, high * opacity))
    corner = 0.72 * width - radius, horizon - 1.75 * radius
    lit, dark = faded(_JUPITER, 0.8 * opacity), faded(_DUSK, opacity)
    belt = faded(_DUSK, 0.3 * opacity)
    canvas.panel(*corner, 2 * radius, 2 * radius, faded(INK, opacity), radius=radius)
    canvas.panel(*corner, 2 * radius, 2 * radius, lit, radius=radius, bottom=dark)
    for latitude, thickness in _BELTS:
        y, reach = corner[1] + radius * (1 + latitude), abs(latitude) * radius + thickness / 2
        half = math.sqrt(radius**2 - reach**2)
        left = corner[0] + radius - half
        canvas.panel(left, y - thickness / 2, 2 * half, thickness, belt, radius=9)
    canvas.panel(corner[0] + 1.15 * radius, corner[1] + 1.02 * radius, 56, 26, belt, radius=13)
    canvas.panel(-2, horizon - 1, width, height - horizon, faded(INK, opacity))
