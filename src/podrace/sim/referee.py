"""The rules alone, for positions that come from anywhere."""

import copy
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from podrace.rules.frame import run_frames
from podrace.rules.record import CarResult, results_of
from podrace.rules.start import start_standings
from podrace.rules.state import Move, Standings
from podrace.sim.entrants import check_level
from podrace.sim.race import read_only
from podrace.sim.settings import FRAME_SECONDS, RaceSettings, check_number
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, LARGEST_UNITS, to_fixed
from podrace.support.records import Floats
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE, Course
from podrace.track.model import Track


class Referee:
    """Keeps the standings of cars that start at `positions`, a row of x, y and z for each.

    `players` have the player's follower, and by default all do. They are the cars' numbers, or a
    boolean for each car. The others are computer cars with the lane numbers in `levels`.
    """

    def __init__(
        self,
        track: Track,
        positions: ArrayLike,
        settings: RaceSettings | None = None,
        players: Collection[int] | None = None,
        levels: ArrayLike = 0,
    ) -> None:
        settings = settings or RaceSettings()
        self._course = track.course(settings.reverse, settings.difficulty)
        self._last = to_fixed(_numbers(positions, "positions"))
        self._seconds = 0.0  # unrounded, so that the clock never drifts from it
        count = len(self._last)
        if self._last.shape != (count, 3) or not 1 <= count <= MOST_CARS:
            raise InputError("positions", f"must be x, y and z for each of 1 to {MOST_CARS} cars")
        levels = _one_each(levels, count, "levels", "car").tolist()
        for level in levels:
            check_level("levels", level)
        self._standings = start_standings(
            self._course,
            self._last,
            levels,
            range(count) if players is None else _cars_among(players, count),
            settings.laps_for(track.laps, count),
            settings.edition,
            settings.elimination,
        )

    @property
    def course(self) -> Course:
        return read_only(self._course)

    @property
    def standings(self) -> Standings:
        """Live, and read-only."""
        return read_only(self._standings)

    def __copy__(self) -> Self:
        return copy.deepcopy(self, {id(self._course): self._course})

    def move(self, positions: ArrayLike, seconds: ArrayLike = FRAME_SECONDS) -> None:
        """Runs a frame that ends at `positions[car]`, or several: `positions[frame, car]`."""
        ends = to_fixed(_numbers(positions, "positions"))
        if ends.shape[-2:] != self._last.shape or ends.ndim > 3:
            raise InputError("positions", f"must be x, y and z for each of {len(self._last)} cars")
        path = np.concatenate([self._last[None], ends.reshape(-1, *self._last.shape)])
        spans = _one_each(_numbers(seconds, "seconds"), len(path) - 1, "seconds", "frame")
        times = np.concatenate([[self._seconds], spans]).cumsum()
        clocks = to_fixed(times)
        lengths = clocks[1:] - clocks[:-1]
        if (spans < 0).any() or clocks[-1] > LARGEST:
            raise InputError("seconds", f"must not be negative, or add up to over {LARGEST_UNITS}")
        moves = Move.table((len(lengths), len(self._last)), lane=NONE)
        for axis, name in enumerate("xyz"):
            moves[f"from_{name}"], moves[f"to_{name}"] = path[:-1, :, axis], path[1:, :, axis]
        run_frames(self._course, self._standings, moves, lengths)
        self._last, self._seconds = path[-1].copy(), times[-1]

    def results(self) -> list[CarResult]:
        return results_of(self._standings, [f"Car {car}" for car in range(len(self._last))])


def _cars_among(players: Collection[int], count: int) -> list[int]:
    cars = list(players)
    if cars and all(isinstance(car, bool | np.bool_) for car in cars):
        if len(cars) != count:
            raise InputError("players", f"must be cars' numbers, or {count} booleans")
        return [car for car in range(count) if cars[car]]
    for car in cars:
        check_number("players", car, 0, count - 1)
    if len(set(cars)) < len(cars):
        raise InputError("players", "names a car twice; to mark each car, use True and False")
    return cars


def _one_each(numbers: ArrayLike, count: int, name: str, thing: str) -> NDArray[Any]:
    if np.shape(numbers) not in ((), (1,), (count,)):
        raise InputError(name, f"must be one number, or one for each {thing}")
    return np.full(count, numbers)


def _numbers(numbers: ArrayLike, name: str) -> Floats:
    with suppress(TypeError, ValueError):
        units = np.atleast_1d(np.asarray(numbers, np.float64))
        if (np.abs(units) <= LARGEST_UNITS).all():
            return units
    raise InputError(name, f"must be numbers from -{LARGEST_UNITS} to {LARGEST_UNITS}")
