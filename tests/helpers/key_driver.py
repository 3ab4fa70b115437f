"""A scripted driver with a person's limits.

The driver sees the race late and a little wrongly, has only keys that are down or up, and changes
them at most ten times a second. It aims for the line and the speeds of a computer driver's lap in
the same car, and its keys go through the game's own steering ramp.
"""

import math
from collections import deque

import numpy as np

from podrace.game.controllers import keyed_steering
from podrace.sim.entrants import Entrant
from podrace.sim.race import Race
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND, RaceSettings
from podrace.sim.state import FrameLog

FRAMES_A_DECISION = 6
HEADING_ERROR = 0.008  # radians
LOOKS_AHEAD = 0.35  # seconds, beyond where the car is thought to be
GRIP = 2.76  # what the driver expects of the tyres


class KeyDriver:
    def __init__(self, lap, reaction, seed):
        self._line, self._speeds = lap["position"][:, :2], lap["speed"]
        self._seen = deque(maxlen=round(reaction * FRAMES_PER_SECOND))
        self._reaction, self._random = reaction, np.random.default_rng(seed)
        self._at, self._owed = 0, 0.0
        self._keys, self._steer = (0, 0.0, 0.0), 0.0

    def drive(self, race, car):
        """Sets the controls for the next frame."""
        body, controls = race.bodies[car], race.controls[car]
        self._seen.append((body.position[:2].copy(), body.velocity[:2].copy(), body.rotation[2]))
        if race.frame % FRAMES_A_DECISION == 0:
            self._keys = self._decide()
        key, controls.throttle, controls.brake = self._keys
        controls.steer = self._steer = keyed_steering(self._steer, key, FRAME_SECONDS)

    def _decide(self):
        """Steering (-1, 0 or 1), throttle and brake."""
        position, velocity, turning = self._seen[0]
        speed = max(math.hypot(*velocity), 1)
        # It supposes that the car has gone on as it was going.
        heading = math.atan2(velocity[1], velocity[0]) + self._random.normal(0, HEADING_ERROR)
        midway = heading + turning * self._reaction / 2
        position = position + speed * self._reaction * np.array(
            [math.cos(midway), math.sin(midway)]
        )
        heading += turning * self._reaction
        near = self._line[self._at : self._at + 200]
        self._at += int(np.square(near - position).sum(axis=1).argmin())
        ahead = self._line[self._at :] - position
        aim = ahead[np.argmax(np.hypot(*ahead[:400].T) > 12 + LOOKS_AHEAD * speed)]
        bend = 2 * math.sin(math.atan2(aim[1], aim[0]) - heading) / math.hypot(*aim)
        share = np.clip(bend * speed**2 / (GRIP * (9.81 + 0.0011 * speed**2)), -1, 1)
        # Part of full lock is a run of taps.
        key = round(np.clip(share + self._owed, -1, 1)) if speed > 5 else 0
        self._owed = 0.7 * (self._owed + share - key)
        wanted = self._speeds[self._at : self._at + 12].min() + 0.5 if speed > 25 else math.inf
        return key, float(speed < wanted + 1), float(speed > wanted + 4)


def computer_run(track, car, laps):
    race = Race(track, RaceSettings(laps + 1), [Entrant("Computer", car)])
    log = FrameLog.empty(60_000, 1)
    frames = race.run(log=log)
    return log.bodies[:frames, 0], sum(race.results()[0].laps[:laps])
