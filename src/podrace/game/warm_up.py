"""Gets the compiled race loop ready. Run as a module, it only fills the cache."""

import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from podrace.game.background import Result, in_background, start_module
from podrace.library import load_track
from podrace.support.cache import load_cached, source_digest, store_cached
from podrace.support.errors import InputError

_MODULE = "podrace.game.warm_up"
_CACHE = "warm"


class WarmUp:
    """Compiling holds the GIL for seconds at a time, so a child process does it."""

    def __init__(self) -> None:
        self._compiler = None if load_cached(_CACHE, _build()) else start_module(_MODULE)
        self._is_closed = False
        self._loaded = in_background(self._load)

    @property
    def compiling(self) -> bool:
        """Whether this is a first run that has not yet finished compiling."""
        return self._compiler is not None and not self._loaded.done()

    def wait(self) -> None:
        self._loaded.result()

    def then(self, job: Callable[[], Result]) -> Future[Result]:
        """Does a job that needs the engine, in the background."""

        def when_ready() -> Result:
            self.wait()
            return job()

        return in_background(when_ready)

    def close(self) -> None:
        self._is_closed = True
        if self._compiler:
            with self._compiler as compiler:
                compiler.kill()

    def _load(self) -> None:
        if self._compiler:
            self._compiler.wait()
        # If the child has failed, or could not write the cache, this compiles by itself.
        if not self._is_closed:
            _rehearse()


def _build() -> str:
    return f"{source_digest(_MODULE)} {sys.version} {version('numba')}"


def _rehearse() -> None:
    """Does once all that a race does, so that nothing compiles or loads in the middle of one."""
    from podrace.replay.playback import open_playback
    from podrace.replay.recorder import Recorder
    from podrace.sim.race import Race
    from podrace.sim.settings import RaceSettings

    race = Race(load_track(), RaceSettings(cars=1))
    # A full disk is reported by the first real race.
    with suppress(OSError, InputError), TemporaryDirectory(prefix="podrace-") as folder:
        with Recorder(race, Path(folder, "rehearsal")) as recorder:
            recorder.step(2)
        open_playback(recorder.path, race.track)


if __name__ == "__main__":
    _rehearse()
    store_cached(_CACHE, _build(), b"compiled", keep=8)
