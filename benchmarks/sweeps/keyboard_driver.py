"""How the car drives on keys, for a scripted driver with a person's limits.

The driver sees the race late and a little wrongly, has only keys that are down or up, and changes
them at most ten times a second. It aims for the line and the speeds of a computer driver's lap in
the same car, and its keys go through the game's own steering ramp.
"""

import math
from collections import deque

import numpy as np

from podrace.game.controllers import keyed_steering
from podrace.library import load_cars, load_track
from podrace.sim.entrants import Entrant
from podrace.sim.race import Race
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND, RaceSettings
from podrace.sim.state import FrameLog
from podrace.workshop.builtin import BUILTIN_TRACKS

from report import Table

REACTIONS = (0.15, 0.25, 0.35)  # seconds
LAPS, SEEDS = 2, 3
FRAMES_A_DECISION = 6
HEADING_ERROR = 0.008  # radians
LOOKS_AHEAD = 0.35  # seconds, beyond where the car is thought to be
GRIP = 2.76  # what the driver expects of the tyres
SLIDING, SPUN = math.radians(10), math.radians(45)


class KeyDriver:
    def __init__(self, lap, reaction, seed):
        self._line, self._speeds = lap["position"][:, :2], lap["speed"]
        self._seen = deque(maxlen=round(reaction * FRAMES_PER_SECOND))
        self._reaction, self._random = reaction, np.random.default_rng(seed)
        self._at, self._owed = 0, 0.0

    def see(self, body):
        self._seen.append((body.position[:2].copy(), body.velocity[:2].copy(), body.rotation[2]))

    def keys(self):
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


def computer_run(track, car):
    race = Race(track, RaceSettings(LAPS + 1), [Entrant("Computer", car)])
    log = FrameLog.empty(60_000, 1)
    frames = race.run(log=log)
    return log.bodies[:frames, 0], sum(race.results()[0].laps[:LAPS])


def key_run(track, car, lap, reaction, seed):
    race = Race(track, RaceSettings(LAPS), [Entrant("Keys", car, player=True)])
    driver, body, controls = KeyDriver(lap, reaction, seed), race.bodies[0], race.controls[0]
    key, steer, hits, slips, last_hit = 0, 0.0, 0, [], -math.inf
    while not race.over:
        driver.see(body)
        if race.frame % FRAMES_A_DECISION == 0:
            key, controls.throttle, controls.brake = driver.keys()
        controls.steer = steer = keyed_steering(steer, key, FRAME_SECONDS)
        race.step()
        if body.scraping:
            hits += race.frame - last_hit > FRAMES_PER_SECOND
            last_hit = race.frame
        if body.wheels_down and math.hypot(*body.velocity) > 15:
            slips.append(abs(math.atan2(body.velocity @ body.left, body.speed)))
    return race.results()[0].total or math.nan, hits / LAPS, np.array(slips)


def run():
    car, rows = load_cars()[0], []
    for track in map(load_track, BUILTIN_TRACKS):
        lap, computer = computer_run(track, car)
        for reaction in REACTIONS:
            runs = [key_run(track, car, lap, reaction, seed) for seed in range(SEEDS)]
            totals, hits, slips = zip(*runs, strict=True)
            slip = np.concatenate(slips)
            spins = int(np.count_nonzero(np.diff((slip > SPUN).astype(int)) > 0))
            sliding = [f"{np.mean(slip > SLIDING):.1%}", f"{math.degrees(slip.max()):.0f}°", spins]
            rows.append(
                [track.name, f"{reaction} s", np.mean(totals) / computer, np.mean(hits), *sliding]
            )
    header = [
        "Track",
        "Reaction",
        "Time, over the computer's",
        "Wall hits a lap",
        "Sliding",
        "Worst slip",
        "Spins",
    ]
    yield Table("keyboard_driver", header, rows)
