"""Drivers with one skill missing, and one with a person's limits and a keyboard."""

import math
from collections import deque

import numpy as np
from scipy.spatial import KDTree

from podrace import Entrant, FrameLog, Race, RaceSettings, load_cars
from podrace.game.controllers import keyed_steering
from podrace.sim.settings import FRAME_SECONDS, FRAMES_PER_SECOND

FRAMES_A_DECISION = 6
HEADING_ERROR = 0.008  # radians
LOOKS_AHEAD = 0.35  # seconds, beyond where the car is thought to be
GRIP = 2.76  # what the driver expects of the tyres
PERSONS_NERVE = 0.8  # the share of that which it dares to use
PASSING_BERTH = 3.6
COASTING = 3.0  # the deceleration of a car that only lifts


def steady_race(track, difficulty, laps, car=None):
    car = car or load_cars(track=track)[0]
    entrant = Entrant("Steady", car, level=4, steady=True)
    return Race(track, RaceSettings(laps, difficulty=difficulty), [entrant])


def total_of(race, frames=None):
    race.run(frames)
    return race.results()[0].total or math.inf


def never_steering(track, laps, seconds):
    """Its time with the throttle held, or inf if that is over so many seconds."""
    race = Race(track, RaceSettings(laps), [Entrant("You", load_cars(track=track)[0], player=True)])
    race.controls["throttle"] = 1
    return total_of(race, int(seconds * FRAMES_PER_SECOND))


def never_braking(track, laps, lifts):
    """The hard driver in a car without brakes. It lifts in time for each bend, or is flat out."""
    race = steady_race(track, "hard", laps)
    drivers, chassis = race._world.drivers, race._world.chassis
    drivers.states["power"] = 1
    drivers.speeds[:] = 0 if lifts else 200
    chassis["brakes"] = COASTING / drivers.states["nerve"]
    race.step(FRAMES_PER_SECOND // 2)  # in which it makes its plan
    chassis["brakes"] = 0
    return total_of(race)


class Coach:
    """The line and speeds that a person aims for: a computer's, but flat out between the bends."""

    def __init__(self, track, laps):
        race = steady_race(track, "normal", laps + 1)
        drivers = race._world.drivers
        drivers.states["cruise"], drivers.states["power"] = 200, 1
        drivers.states["nerve"] = PERSONS_NERVE
        log = FrameLog.empty(60_000, 1)
        bodies = log.bodies[: race.run(log=log), 0]
        self.total = sum(race.results()[0].laps[:laps])
        self.line, self.speeds = bodies["position"], bodies["speed"].copy()
        self.speeds[: np.argmax(self.speeds > 25)] = np.inf
        self.lefts = bodies["left"]
        own = drivers.lines.lines[drivers.states[0].own_line]
        waypoints = drivers.lines.waypoints[own.first : own.first + own.count]
        nearest = waypoints[KDTree(waypoints["position"]).query(self.line)[1]]
        self.room = np.column_stack([-nearest["room_right"], nearest["room_left"]])


class KeyDriver:
    """Sees the race late and a little wrongly, and changes its keys at most ten times a second."""

    def __init__(self, coach, car, reaction, seed):
        self._coach, self._car = coach, car
        self._reaction, self._random = reaction, np.random.default_rng(seed)
        self._at, self._owed, self._offset = 0, 0.0, 0.0

    def drive(self, race):
        """To the line. Returns its car's body in every frame."""
        log, steer, stuck = FrameLog.empty(FRAMES_A_DECISION, len(race.bodies)), 0.0, 0
        script, driven = log.controls.copy(), []
        seen = deque([race.bodies.copy()], round(self._reaction * FRAMES_PER_SECOND) + 1)
        while not (race.done[self._car] or race.over):
            key, script["throttle"], script["brake"] = self._keys(seen[0])
            for row in script:
                row["steer"] = steer = keyed_steering(steer, key, FRAME_SECONDS)
            stuck = stuck + FRAMES_A_DECISION if race.bodies[self._car].speed < 5 else 0
            script["rescue"][0] = stuck > 2 * FRAMES_PER_SECOND
            stuck *= not script["rescue"][0, 0]
            race.step(FRAMES_A_DECISION, log, script)
            seen.extend(bodies := log.bodies.copy())
            driven.append(bodies[:, self._car])
        return np.concatenate(driven)

    def _keys(self, bodies):
        """Steering (-1, 0 or 1), throttle and brake."""
        body, coach = bodies[self._car], self._coach
        speed, turning = max(math.hypot(*body.velocity[:2]), 1), body.rotation[2]
        # It supposes that the car has gone on as it was going.
        way = body.velocity if speed > 5 else body.forward
        heading = math.atan2(way[1], way[0]) + self._random.normal(0, HEADING_ERROR)
        midway, travelled = heading + turning * self._reaction / 2, speed * self._reaction
        position = body.position + travelled * np.array([math.cos(midway), math.sin(midway), 0])
        heading += turning * self._reaction
        first = max(self._at - 100, 0)
        at = self._at = first + int(_squares(coach.line[first : first + 400] - position).argmin())
        is_far = _squares(coach.line[at : at + 400] - position) > (12 + LOOKS_AHEAD * speed) ** 2
        target = at + int(is_far.argmax())
        limit = self._mind_traffic(bodies, speed, coach.room[target])
        aim = coach.line[target] + self._offset * coach.lefts[target] - position
        bend = 2 * math.sin(math.atan2(aim[1], aim[0]) - heading) / math.hypot(*aim[:2])
        share = _held(bend * speed**2 / (GRIP * 9.81), -1, 1)
        # Part of full lock is a run of taps.
        key = round(_held(share + self._owed, -1, 1)) if speed > 5 else 0
        self._owed = 0.7 * (self._owed + share - key)
        wanted = min(coach.speeds[at : at + 12].min() + 0.5 if speed > 25 else math.inf, limit)
        return key, float(speed < wanted + 1), float(speed > wanted + 4)

    def _mind_traffic(self, bodies, speed, room):
        """Moves aside for a car that it is catching. Returns the speed that it must keep under."""
        body, line, lefts = bodies[self._car], self._coach.line, self._coach.lefts
        wanted, limit, first = 0.0, math.inf, max(self._at - 40, 0)
        aheads = (bodies["position"] - body.position) @ body.forward
        is_near = _squares(bodies["position"] - body.position) < 60**2
        for car in np.flatnonzero(is_near & (aheads > -6))[::-1]:
            other, closing = bodies[car], speed - bodies[car].speed
            if car == self._car or aheads[car] > 12 + 2 * max(closing, 0):
                continue
            at = first + _squares(line[first : first + 200] - other.position).argmin()
            across = (other.position - line[at]) @ lefts[at]
            sides = [
                s for s in (across - PASSING_BERTH, across + PASSING_BERTH) if room[0] < s < room[1]
            ]
            if abs(across - wanted) < PASSING_BERTH and sides:
                wanted = min(sides, key=lambda side: abs(side - self._offset))
            if aheads[car] > 4 and abs(across - self._offset) < 2.6:
                limit = min(limit, other.speed + aheads[car] - 8)
        self._offset += _held(_held(wanted, *room) - self._offset, -0.4, 0.4)
        return max(limit, 8)


def _squares(vectors):
    return np.einsum("ij,ij->i", vectors, vectors)


def _held(number, lowest, highest):
    return min(max(number, lowest), highest)
