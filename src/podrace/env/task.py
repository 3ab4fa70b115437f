"""What every environment is made with, and the spaces that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import isfinite
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from podrace.files.car_file import Car
from podrace.files.installed import GameChoice
from podrace.library import all_cars, load_cars, load_raceable_track
from podrace.sim.entrants import Entrant
from podrace.sim.sensors import Sensors, sensors_of
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings, check_number
from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.choices import MOST_CARS, Damage, Difficulty
from podrace.track.model import Track

GENERATED = "generated"
MOST_FRAMES_A_STEP = FRAMES_PER_SECOND
MOST_GENERATED = 1024
LONGEST_SIDE = 4096
NEVER = 1 << 40  # steps or frames

# Steering and pedal, for each discrete action.
DISCRETE_ACTIONS = np.array([(steer, pedal) for pedal in (0, 1, -1) for steer in (0, 1, -1)], float)

TrackChoice = Track | str | Path | None


@dataclass(frozen=True)
class Task:
    """docs/learning.md describes each of these."""

    track: TrackChoice | Sequence[TrackChoice] = None
    generated_tracks: int = 8
    game: GameChoice = None
    opponents: int = 0
    difficulty: Difficulty = Difficulty.NORMAL
    laps: int | None = None
    reverse: bool = False
    damage: Damage = Damage.SECTOR
    car: Car | str | None = None
    start: str = "grid"
    actions: str = "continuous"
    frames: int = 4
    rays: int = 19
    nearby: int = 4
    crash_penalty: float = 0.0
    patience: float | None = 10.0
    max_episode_steps: int | None = None
    render_mode: str | None = None
    render_size: tuple[int, int] = (640, 360)
    camera: str = "chase"

    def __post_init__(self) -> None:
        check_number("opponents", self.opponents, 0, MOST_CARS - 1)
        check_number("generated_tracks", self.generated_tracks, 1, MOST_GENERATED)
        check_number("frames", self.frames, 1, MOST_FRAMES_A_STEP)
        if self.max_episode_steps is not None:
            check_number("max_episode_steps", self.max_episode_steps, 1, NEVER)
        if np.shape(self.render_size) != (2,):
            raise InputError("render_size", "must be a width and a height")
        for side in self.render_size:
            check_number("render_size", side, 1, LONGEST_SIDE)
        for name, choices in (
            ("start", ("grid", "anywhere")),
            ("actions", ("continuous", "discrete")),
            ("render_mode", (None, "rgb_array")),
            ("camera", ("chase", "far", "bonnet")),
        ):
            if (given := getattr(self, name)) not in choices:
                raise InputError(name, f"must be {' or '.join(map(repr, choices))}, not {given!r}")
        for name, number in (("crash_penalty", self.crash_penalty), ("patience", self.patience)):
            is_number = isinstance(number, Real) and isfinite(number) and float(number) >= 0
            if not is_number and (name, number) != ("patience", None):
                raise InputError(name, f"must be a number, 0 or more, not {number!r}")
        self.settings(1, 0)
        self.sensors()

    @property
    def is_bare(self) -> bool:
        """Scenery takes most of the time that a track takes to build."""
        return self.render_mode is None

    def settings(self, learners: int, seed: int) -> RaceSettings:
        cars = learners + self.opponents
        if cars > MOST_CARS:
            most = MOST_CARS - learners
            raise InputError("opponents", f"with {learners} learners, there is room for {most}")
        return RaceSettings(
            self.laps, cars, self.difficulty, self.reverse, seed=seed, damage=self.damage
        )

    def sensors(self) -> Sensors:
        return sensors_of(self.rays, self.nearby)

    def listed_tracks(self) -> list[Track]:
        """Empty, if each seed has a track of its own."""
        if isinstance(self.track, str) and self.track == GENERATED:
            return []
        listed: Any = self.track if isinstance(self.track, list | tuple) else [self.track]
        if not listed or not all(isinstance(track, TrackChoice) for track in listed):
            raise InputError("track", "must be a name, a path, a Track, or a list of them")
        load = partial(load_raceable_track, game=self.game, bare=self.is_bare)
        return [track if isinstance(track, Track) else load(track) for track in listed]

    def cars(self, track: Track) -> list[Car]:
        return load_cars(self.game, track, bare=self.is_bare)

    def learner(self, track: Track) -> Entrant:
        car = self.car or self.cars(track)[0]
        if isinstance(car, str):
            cars = {known.name.casefold(): known for known in all_cars(self.game, track)[::-1]}
            if car.casefold() not in cars:
                names = ", ".join(sorted(known.name for known in cars.values()))
                raise InputError("car", f"must be one of {names}, not {car!r}")
            car = cars[car.casefold()]
        return Entrant("Learner", car, player=True)

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(-1.0, 1.0, self.sensors().sizes.shape, np.float32)

    def action_space(self) -> spaces.Space[Any]:
        if self.actions == "discrete":
            return spaces.Discrete(len(DISCRETE_ACTIONS))
        return spaces.Box(-1.0, 1.0, (2,), np.float32)

    def steering_and_pedal(self, actions: ArrayLike, shape: tuple[int, ...] = ()) -> Floats:
        """For an array of actions of this shape."""
        given, is_discrete = np.asarray(actions), self.actions == "discrete"
        wanted = shape if is_discrete else (*shape, 2)
        if given.shape != wanted:
            raise InputError("action", f"must have the shape {wanted}, not {given.shape}")
        if not is_discrete:
            if given.dtype.kind not in "fiu" or np.isnan(given).any():
                raise InputError("action", "must be numbers from -1 to 1, and not NaN")
            return given
        if given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= len(DISCRETE_ACTIONS):
            last = len(DISCRETE_ACTIONS) - 1
            raise InputError("action", f"must be whole numbers from 0 to {last}")
        return np.asarray(DISCRETE_ACTIONS[given])
