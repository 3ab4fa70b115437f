"""The rules alone, for positions that come from anywhere."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from podrace.rules.frame import run_frames
from podrace.rules.results import CarResult, results_of
from podrace.rules.start import start_standings
from podrace.rules.state import Move
from podrace.sim.settings import FRAME_SECONDS, RaceSettings
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, LARGEST_UNITS, to_fixed
from podrace.support.records import Ints
from podrace.track.choices import MOST_CARS
from podrace.track.course import NONE
from podrace.track.model import Track


class Referee:
    """Keeps the standings of cars that start at `positions`, a row of x, y and z for each.

    `players` have the player's follower, and by default all do. The others are computer cars with
    the lane numbers in `levels`.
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
        self.course = track.course(settings.reverse, settings.difficulty)
        self._last = _fixed(positions, "positions")
        count = len(self._last)
        if self._last.shape != (count, 3) or not 1 <= count <= MOST_CARS:
            raise InputError("positions", f"must be x, y and z for each of 1 to {MOST_CARS} cars")
        players = range(count) if players is None else players
        if not set(players) <= set(range(count)):
            raise InputError("players", f"must be cars from 0 to {count - 1}")
        self.standings = start_standings(
            self.course,
            self._last,
            _one_each(levels, count, "levels", "car").tolist(),
            players,
            settings.laps or track.laps,
            settings.edition,
        )

    def move(self, positions: ArrayLike, seconds: ArrayLike = FRAME_SECONDS) -> None:
        """Runs a frame that ends at `positions[car]`, or several: `positions[frame, car]`."""
        ends = _fixed(positions, "positions")
        if ends.shape[-2:] != self._last.shape or ends.ndim > 3:
            raise InputError("positions", f"must be x, y and z for each of {len(self._last)} cars")
        path = np.concatenate([self._last[None], ends.reshape(-1, *self._last.shape)])
        lengths = _one_each(_fixed(seconds, "seconds"), len(path) - 1, "seconds", "frame")
        if (lengths < 0).any() or self.standings.race[0].clock + lengths.sum() > LARGEST:
            raise InputError("seconds", f"must not be negative, or add up to over {LARGEST_UNITS}")
        moves = np.zeros((len(lengths), len(self._last)), Move.dtype)
        moves["lane"] = NONE
        for axis, name in enumerate("xyz"):
            moves[f"from_{name}"], moves[f"to_{name}"] = path[:-1, :, axis], path[1:, :, axis]
        run_frames(self.course, self.standings, moves, lengths)  # type: ignore[arg-type]
        self._last = path[-1].copy()

    def results(self) -> list[CarResult]:
        return results_of(self.standings, [f"Car {car}" for car in range(len(self._last))])


def _one_each(numbers: ArrayLike, count: int, name: str, thing: str) -> Ints:
    if np.shape(numbers) not in ((), (1,), (count,)):
        raise InputError(name, f"must be one number, or one for each {thing}")
    return np.full(count, numbers, np.int64)


def _fixed(numbers: ArrayLike, name: str) -> Ints:
    units = np.atleast_1d(np.asarray(numbers, np.float64))
    if not (np.abs(units) <= LARGEST_UNITS).all():
        raise InputError(name, f"must be numbers from -{LARGEST_UNITS} to {LARGEST_UNITS}")
    return to_fixed(units)
