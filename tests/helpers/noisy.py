"""Drivers who wrench the wheel at random, to try the physics everywhere."""

import numpy as np

from podrace import FrameLog, Race, RaceSettings, field_of
from podrace.track.geometry import Triangles, first_hits

from helpers.proving_ground import player


def noisy_race(track, seed, frames=8000):
    """Eight players, whom computer drivers keep taking back so that they get round the lap."""
    random = np.random.default_rng(seed)
    settings, log = RaceSettings(laps=9, difficulty="hard"), FrameLog.empty(frames, 8)
    race = Race(track, settings, field_of(track, settings, [player()] * 8))
    script = log.controls.copy()

    def held(length, values):
        return np.repeat(values((frames // length + 1, 8)), length, axis=0)[:frames]

    script["autopilot"] = held(100, lambda shape: random.random(shape) < 0.7)
    script["steer"] = held(25, lambda shape: random.uniform(-1, 1, shape) ** 3)
    script["throttle"] = 1
    race.step(frames, log, script)
    return log


def falls_through(track, log):
    """The places at which a car's centre went down through a face that is not sheer."""
    solid = Triangles(*map(np.concatenate, zip(*track.surfaces, strict=True)))
    floors = Triangles(*(column[np.abs(solid.normals[:, 2]) > 0.2] for column in solid))
    is_driven = log.bodies["rescued"][1:] == 0
    starts, ends = log.bodies["position"][:-1][is_driven], log.bodies["position"][1:][is_driven]
    _, faces = first_hits(floors, starts, ends)
    normals = floors.normals[faces] * np.sign(floors.normals[faces, 2:])
    return ends[(faces >= 0) & (((ends - starts) * normals).sum(axis=1) < 0)]
