"""An open engine for the 1997 racer POD. docs/api.md describes these names."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would lengthen the time in which Ctrl-C is not handled

if TYPE_CHECKING:
    from podrace.files.car_file import CarBuild as CarBuild
    from podrace.files.car_file import CarSettings as CarSettings
    from podrace.files.track_file import Manoeuvre as Manoeuvre
    from podrace.library import load_cars as load_cars
    from podrace.library import load_track as load_track
    from podrace.measure.function import measure_function as measure_function
    from podrace.replay.recorder import Recorder as Recorder
    from podrace.replay.replaying import replay_file as replay_file
    from podrace.sim.entrants import Entrant as Entrant
    from podrace.sim.entrants import field_of as field_of
    from podrace.sim.race import Race as Race
    from podrace.sim.referee import Referee as Referee
    from podrace.sim.settings import RaceSettings as RaceSettings
    from podrace.sim.state import FrameLog as FrameLog
    from podrace.support.errors import InputError as InputError

# Each name is imported when first used, so that the command line starts quickly.
_HOMES = {
    "CarBuild": "files.car_file",
    "CarSettings": "files.car_file",
    "Entrant": "sim.entrants",
    "FrameLog": "sim.state",
    "InputError": "support.errors",
    "Manoeuvre": "files.track_file",
    "Race": "sim.race",
    "RaceSettings": "sim.settings",
    "Recorder": "replay.recorder",
    "Referee": "sim.referee",
    "field_of": "sim.entrants",
    "load_cars": "library",
    "load_track": "library",
    "measure_function": "measure.function",
    "replay_file": "replay.replaying",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'podrace' has no attribute {name!r}")
        return getattr(import_module(f"podrace.{_HOMES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *_HOMES})
