"""Bare roads and walls to try one car on. Cars start at the origin, heading along +X."""

from dataclasses import replace
from functools import cache

import numpy as np

from podrace.files.car_file import CarSettings
from podrace.library import load_cars
from podrace.sim.entrants import Entrant
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.sim.state import RIDE_HEIGHT, FrameLog
from podrace.track.decode.decoder import decode_track
from podrace.track.geometry import Triangles
from podrace.track.model import Surfaces
from podrace.workshop.builder import build_text

from helpers.tracks import OVAL


@cache
def pathless_oval():
    file = build_text(OVAL)
    directions = [replace(direction, paths=[None] * 3) for direction in file.directions]
    return decode_track(replace(file, directions=directions), "pathless", "pathless")


@cache
def _any_car():
    return load_cars()[0]


def player(name="You", **settings):
    return Entrant(name, replace(_any_car(), settings=CarSettings(**settings)), player=True)


def floor(x=(-4000, 4000), y=(-4000, 4000), z=0, rise=(0, 0)):
    """A quad whose height is `z` at its lowest x and at y = 0."""
    corners = [(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])]
    return [(cx, cy, z + rise[0] * (cx - x[0]) + rise[1] * cy) for cx, cy in corners]


def wall(start, end, bottom=0, top=5):
    return [(*start, bottom), (*end, bottom), (*end, top), (*start, top)]


def _triangles(quads, terrain=0):
    corners = np.array(quads, np.float64).reshape(-1, 4, 3)[:, [[0, 1, 2], [0, 2, 3]]]
    corners = corners.reshape(-1, 3, 3)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return Triangles(corners, normals, np.full(len(corners), terrain))


def ground(roads=None, walls=(), terrain=0, **changes):
    surfaces = Surfaces(_triangles(roads or [floor()], terrain), _triangles(walls))
    return replace(pathless_oval(), surfaces=surfaces, **changes)


def trial(track=None, moving=0, starts=((0, 0, 0, 0),), damage=True, **settings):
    """A race of players, each at (x, y, z of the road, heading in degrees)."""
    track = track or open_ground()
    starts = np.array(starts, np.float64)
    angles = np.radians(starts[:, 3])
    grid = np.zeros((len(starts), 3, 3))
    grid[:, 0] = starts[:, :3] + [0, 0, RIDE_HEIGHT]
    grid[:, 1, 0], grid[:, 1, 1] = np.cos(angles), np.sin(angles)
    track = replace(track, directions={False: replace(track.direction(), grid=grid)})
    race = Race(track, RaceSettings(damage=damage), [player(**settings)] * len(starts))
    race._world.bodies["velocity"] = race.bodies["forward"] * np.reshape(moving, (-1, 1))
    return race


@cache
def open_ground():
    return ground()


def hold(race, seconds, **controls):
    """Holds these controls, and no others. Returns the first car's body in each frame."""
    for name in ("throttle", "brake", "steer", "handbrake"):
        race.controls[name] = controls.pop(name, 0)
    assert not controls
    log = FrameLog.empty(round(seconds * FRAMES_PER_SECOND), len(race.bodies))
    race.step(len(log.order), log)
    return log.bodies[:, 0]


def slide_degrees(bodies):
    """The angle between where a car points and where it is going."""
    sideways = (bodies["velocity"] * bodies["left"]).sum(axis=-1)
    forwards = (bodies["velocity"] * bodies["forward"]).sum(axis=-1)
    return np.degrees(np.arctan2(sideways, forwards))


def speed_of(bodies):
    return np.linalg.norm(bodies["velocity"], axis=-1)
