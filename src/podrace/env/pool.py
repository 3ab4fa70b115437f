"""Any number of races with their episodes. Each environment is an interface to one pool."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from podrace.env.episodes import (
    DRAW_MODULUS,
    ON_REQUEST,
    Cut,
    Episode,
    Learner,
    Tables,
    Terms,
    step_races,
    work_controls,
)
from podrace.env.generated import generated_track
from podrace.env.handles import handles_of
from podrace.env.lineups import LINEUPS, Lineup, lineups_on
from podrace.env.task import NEVER, Task
from podrace.sim.loop import quick_entry
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, LARGEST_SEED, check_number
from podrace.support.records import Bools, Floats
from podrace.track.model import Track

if TYPE_CHECKING:
    from podrace.env.pictures import Pictures

# Steps of actions, which doubles as episodes need it. Rows of a power of two would crowd the cache.
FIRST_ROOM = 275


class RacePool:
    def __init__(
        self,
        task: Task,
        races: int = 1,
        learners: int = 1,
        threads: int = 1,
        resets: int = ON_REQUEST,
    ) -> None:
        task.settings(learners, 0)
        self.task, self._learners = task, learners
        patience = NEVER if task.patience is None else task.patience * FRAMES_PER_SECOND
        limits = task.frames, min(patience, NEVER), task.max_episode_steps or NEVER
        frames, patience, most_steps = map(int, limits)
        self._terms = Terms(frames, patience, most_steps, float(task.crash_penalty), resets)
        self._bounds = np.linspace(0, races, min(threads, races) + 1).astype(int).tolist()
        self.tables = _tables(races, learners, len(task.sensors().sizes))
        self._lineups = self._lineups_on(task.listed_tracks())
        self._is_generated, self._is_started, self._room = not self._lineups, False, 0
        self._open()

    def _lineups_on(self, tracks: Sequence[Track]) -> list[Lineup]:
        return [lineup for t in tracks for lineup in lineups_on(t, self.task, self._learners)]

    def _open(self) -> None:
        """Makes what belongs to this process."""
        self._turn = threading.RLock()  # compiled code runs without the GIL
        self._helpers: ThreadPoolExecutor | None = None
        self._pictures: Pictures | None = None
        self._make_workspaces()

    def _make_workspaces(self) -> None:
        self._workspaces = [
            [lineup.workspace(sensors) for lineup in self._lineups]
            for sensors in (self.task.sensors() for _ in self._bounds[1:])
        ]
        self._handles = [handles_of(own) for own in self._workspaces if own]
        self._step_races: Callable[..., None] = step_races
        words = max((lineup.starts.shape[1] for lineup in self._lineups), default=0)
        more = max(words - self.tables.states.shape[1], 0)
        self.tables = self.tables._replace(states=np.pad(self.tables.states, ((0, 0), (0, more))))

    def __getstate__(self) -> dict[str, Any]:
        own = ("_turn", "_helpers", "_pictures", "_workspaces", "_handles", "_step_races")
        return {name: value for name, value in vars(self).items() if name not in own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def reset(self, seeds: Sequence[int | None], chosen: Bools | None = None) -> None:
        """A race with no seed goes on with its draws, and on its generated track."""
        with self._turn:
            if chosen is not None:
                self._require_start()
            if not self._is_started:
                fresh = int(np.random.default_rng().integers(1 << 32))
                seeds = [fresh + n if seed is None else seed for n, seed in enumerate(seeds)]
            given = {
                race: seed
                for race, seed in enumerate(seeds)
                if seed is not None and (chosen is None or chosen[race])
            }
            for seed in given.values():
                check_number("seed", seed, 0, LARGEST_SEED)
            episodes = self.tables.episodes
            if self._is_generated and given:
                self._generate(given)
            episodes["lineups"] = LINEUPS if self._is_generated else len(self._lineups)
            for race, seed in given.items():
                episodes["draw"][race] = np.random.default_rng(seed).integers(1, DRAW_MODULUS)
            waiting = episodes["must_reset"].copy()
            episodes["must_reset"] = True if chosen is None else chosen
            self._run(only_resets=True)
            episodes["must_reset"] = 0 if chosen is None else waiting * ~chosen
            self._is_started = True

    def _generate(self, seeds: dict[int, int]) -> None:
        """Races beyond `generated_tracks` share those of the first."""
        firsts, races = self.tables.episodes["first_lineup"], list(seeds)
        owners = list(seeds.values())[: self.task.generated_tracks]
        made = self._lineups_on([generated_track(seed, bare=self.task.is_bare) for seed in owners])
        lineups = [*self._lineups, *made]
        self._is_started = False  # until the reset is through, no state fits its lineup
        firsts[races] = len(self._lineups) + LINEUPS * (np.arange(len(races)) % len(owners))
        self.tables.last_cuts["steps"][races] = 0
        # Tracks that no race is on any more are dropped.
        used, numbers = np.unique(firsts, return_inverse=True)
        self._lineups = [lineup for first in used for lineup in lineups[first : first + LINEUPS]]
        firsts[:] = LINEUPS * numbers
        for cuts in (self.tables.cuts, self.tables.last_cuts):
            cuts["lineup"] = firsts + cuts["lineup"] % LINEUPS
        self._make_workspaces()

    def step(self, actions: Floats) -> Tables:
        """`actions` spread over [race, learner, 2]."""
        with self._turn:
            self._require_start()
            if self._terms.resets == ON_REQUEST and self.tables.episodes["has_ended"].any():
                raise ResetNeeded("the episode has ended: call reset() before step()")
            if self._room <= 0:
                self._make_room()
            self._room -= 1
            self.tables.actions[:] = actions
            self._run(only_resets=False)
            return self.tables

    def _require_start(self) -> None:
        if not self._is_started:
            raise ResetNeeded("call reset() first")

    def _make_room(self) -> None:
        played, longest = self.tables.played, int(self.tables.cuts["steps"].max())
        if 4 * longest > 3 * played.shape[1]:
            played = np.concatenate([played, np.zeros_like(played)], axis=1)
            self.tables = self.tables._replace(played=played)
        self._room = played.shape[1] - longest

    def _run(self, only_resets: bool) -> None:
        calls = [
            (*handles, self.tables, self._terms, *races, only_resets)
            for handles, races in zip(self._handles, pairwise(self._bounds), strict=True)
        ]
        if len(calls) > 1 and self._helpers is None:
            self._helpers = ThreadPoolExecutor(len(calls) - 1, "podrace-env")
        others = [self._helpers.submit(self._step_races, *c) for c in calls[1:] if self._helpers]
        try:
            self._step_races(*calls[0])
        finally:
            for other in others:
                other.result()
        if self._step_races is step_races:
            self._step_races = quick_entry(step_races)

    def race(self, race: int) -> Race:
        with self._turn:
            self._require_start()
            return self._lineups[self.tables.cuts[race].lineup].race(self.tables.states[race])

    def save_recording(self, race: int, path: str | Path, force: bool) -> Path:
        """Runs the episode of the latest step again, from the start signal."""
        from podrace.replay.recorder import Recorder

        with self._turn:
            self._require_start()
            cut = self.tables.last_cuts[race]
            lineup = self._lineups[cut.lineup]
            run_in, played = lineup.start_frames[cut.start], self.tables.played[race, : cut.steps]
            if cut.steps == 0:
                raise ValueError("there is no episode to save: none has been stepped on this track")
            again = lineup.race()
            with Recorder(again, path, self.task.game, force=force) as recorder:
                again.controls["autopilot"] = 1
                recorder.step(run_in)
                rows = list(again.controls[-self._learners :])
                for actions in played.tolist():
                    for controls, (steer, pedal) in zip(rows, actions, strict=True):
                        work_controls(controls, steer, pedal)
                    recorder.step(self._terms.frames)
                if again.done[-self._learners :].all():
                    again.controls["autopilot"] = 1
                    recorder.run()
            return recorder.path

    def picture(self, race: int, learner: int = 0) -> NDArray[np.uint8]:
        from podrace.env.pictures import Pictures

        with self._turn:
            self._require_start()
            self._pictures = self._pictures or Pictures(self.task.render_size, self.task.camera)
            lineup = self._lineups[self.tables.cuts[race].lineup]
            state = self.tables.states[race]
            return self._pictures.draw(race, lineup, state, learner - self._learners)

    def close(self) -> None:
        with self._turn:
            if self._helpers:
                self._helpers.shutdown()
            if self._pictures:
                self._pictures.close()
            self._helpers = self._pictures = None


def _tables(races: int, learners: int, readings: int) -> Tables:
    shape = races, learners
    return Tables(
        states=np.zeros((races, 0), np.int64),
        episodes=Episode.table(races),
        cuts=Cut.table(races),
        learners=Learner.table(shape),
        actions=np.zeros((*shape, 2)),
        played=np.zeros((races, FIRST_ROOM, learners, 2), np.int8),
        observations=np.zeros((*shape, readings), np.float32),
        rewards=np.zeros(shape),
        terminated=np.zeros(shape, np.bool_),
        truncated=np.zeros(shape, np.bool_),
        last_cuts=Cut.table(races),
        last_learners=Learner.table(shape),
        last_observations=np.zeros((*shape, readings), np.float32),
    )
