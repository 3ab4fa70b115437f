"""Advances a race while recording it. A recording that fails never stops the race."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from podrace.game.recordings import Recordings
from podrace.replay.recorder import Recorder
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND
from podrace.support.errors import InputError

# Restarts must not push real races out of the last few.
_FEWEST_FRAMES_WORTH_KEEPING = 20 * FRAMES_PER_SECOND

log = logging.getLogger(__name__)


class Tape:
    def __init__(self, race: Race, recordings: Recordings) -> None:
        self._race, self._recordings = race, recordings
        self._recorder: Recorder | None = None
        self.whole_recording: Path | None = None  # once the race has been recorded to its end
        with self._failure_reported():
            file = recordings.file_for(race.track.name)
            self._recorder = Recorder(race, file, force=recordings.force)

    def step(self) -> None:
        with self._failure_reported():
            (self._recorder or self._race).step()

    def run_to_end(self) -> None:
        if recorder := self._recorder:
            with self._failure_reported():
                recorder.run()
                recorder.close()
                self._recordings.keep(recorder.path, self._race.track.name, finished=True)
                self.whole_recording = recorder.path
        self._recorder = None
        self._race.run()

    def abandon(self) -> None:
        if recorder := self._recorder:
            with self._failure_reported():
                recorder.close()
                if self._race.frame >= _FEWEST_FRAMES_WORTH_KEEPING:
                    self._recordings.keep(recorder.path, self._race.track.name, finished=False)
                elif self._race.frame:
                    self._recordings.keep_if_asked(recorder.path)
        self._recorder = None

    @contextmanager
    def _failure_reported(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._recorder = None
            log.warning("%s. The race goes on unrecorded.", error)
