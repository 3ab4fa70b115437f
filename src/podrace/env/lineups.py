"""A lineup is a race that episodes are cut from, with the states at which they may start.

An episode that starts on the lap is a whole race all the same: computer drivers have brought the
learners' cars there from the grid. So the rules need no other start, and nor do recordings.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from podrace.env.task import Task
from podrace.sim.entrants import Entrant, field_of
from podrace.sim.race import NO_LOG, Race, state_of
from podrace.sim.sensors import Sensors, Singles, Surroundings, surroundings_of
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.sim.state import FrameLog
from podrace.sim.world import World
from podrace.support.errors import InputError
from podrace.support.records import Ints
from podrace.track.model import Track

LINEUPS = 8  # on each track; they differ in grid order and in the drivers' form
USUAL_LAP = 4000  # units; each lineup has a start every second, or fewer on a longer lap


class Workspace(NamedTuple):
    """A thread runs each race of a lineup here in turn, by copying its state in and out."""

    world: World
    state: Ints  # the memory of all that changes in `world`
    starts: Ints  # [start, word]
    surroundings: Surroundings
    sensors: Sensors
    scales: Singles  # from readings to observations
    no_log: FrameLog = NO_LOG


@dataclass(frozen=True)
class Lineup:
    track: Track
    settings: RaceSettings
    entrants: list[Entrant]  # the learners last
    starts: Ints
    start_frames: list[int]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Nothing changes it, and a copy of its track would have to be prepared again."""
        return self

    def race(self, state: Ints | None = None) -> Race:
        """A race of its own: at the start signal, or in this state."""
        race = Race(self.track, self.settings, self.entrants)
        if state is not None:
            load_state(race, state)
        return race

    def workspace(self, sensors: Sensors) -> Workspace:
        world, state = self.race()._world, np.zeros_like(self.starts[0])
        arrays = state_of(world)
        views = {id(old): new for old, new in zip(arrays, _views(state, arrays), strict=True)}
        sensing = surroundings_of(self.track, world), sensors, np.reciprocal(sensors.sizes)
        return Workspace(_with_arrays(world, views), state, self.starts, *sensing)


def lineups_on(track: Track, task: Task, learners: int) -> list[Lineup]:
    course = track.course(task.reverse, task.difficulty)
    if len(course.paths.points) == 0:
        raise InputError(track.source, "has no race paths to measure progress along")
    learner, cars, lineups = task.learner(track), task.cars(track), []
    players = [replace(learner, name=f"Learner {n}") for n in range(learners)]
    for seed in range(LINEUPS):
        settings = task.settings(learners, seed)
        race = Race(track, settings, field_of(track, settings, players, cars))
        starts = _run_in(race, learners, seed) if task.start == "anywhere" else {}
        starts = starts or {0: state_words(Race(track, settings, race.entrants))}
        states = np.array(list(starts.values()))
        lineups.append(Lineup(track, settings, race.entrants, states, list(starts)))
    return lineups


def _run_in(race: Race, learners: int, seed: int) -> dict[int, Ints]:
    """States round the first lap, by frame, in which every learner's car is on its wheels."""
    lap = surroundings_of(race.track, race._world).legs[-1]
    interval = FRAMES_PER_SECOND * max(round(lap / USUAL_LAP), 1)
    laps, bodies, starts = race.standings.cars["lap"][-learners:], race.bodies[-learners:], {}
    wheels_down, rescued = bodies["wheels_down"], bodies["rescued"]
    race.controls["autopilot"] = 1
    race.step(interval * seed // LINEUPS)
    while laps.max() < 2 and not race.over:
        if wheels_down.all() and not rescued.any():
            starts[race.frame] = state_words(race)
        race.step(interval)
    return starts


def state_words(race: Race) -> Ints:
    return np.frombuffer(b"".join(array.tobytes() for array in state_of(race._world)), np.int64)


def load_state(race: Race, state: Ints) -> None:
    arrays = state_of(race._world)
    for array, view in zip(arrays, _views(state, arrays), strict=True):
        array[...] = view


def _views(state: Ints, models: list[NDArray[Any]]) -> list[NDArray[Any]]:
    offsets = np.cumsum([0, *(model.nbytes for model in models)]).tolist()
    return [np.ndarray(m.shape, m.dtype, state, at) for m, at in zip(models, offsets, strict=False)]


def _with_arrays(tables: Any, arrays: dict[int, NDArray[Any]]) -> Any:
    """Nested named tuples, with other arrays in the place of those with these identities."""
    if isinstance(tables, tuple):
        return type(tables)(*(_with_arrays(part, arrays) for part in tables))
    return arrays.get(id(tables), tables)
