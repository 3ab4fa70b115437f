"""One use of `podrace measure`: checks that its parts fit together, and runs it."""

import importlib.util
import shlex
from pathlib import Path
from typing import NamedTuple

from podrace.files.installed import GameChoice
from podrace.files.outputs import check_output
from podrace.library import load_track
from podrace.measure.experiment import Mistake, Plan
from podrace.measure.measurement import Measurement, Progress
from podrace.measure.needs import gaps_in_sets
from podrace.measure.profile import Profile, load_profile
from podrace.support.errors import InputError

_EMULATOR, _COMPILER = ("unicorn", "pefile", "capstone"), ("ziglang",)


class Request(NamedTuple):
    plan: Plan
    exe: Path | None = None
    profile: str | None = None
    track: str | None = None
    game: GameChoice = None
    plant: Mistake | None = None
    save: Path | None = None
    check: Path | None = None
    force: bool = False

    def run(self, progress: Progress | None = None) -> Measurement:
        if self.plan.case is not None and len(set(self.plan.sets)) != 1:
            raise InputError("--case", "needs one --set, since each set numbers its own cases")
        if self.check:
            return self._check_saved(self.check, progress)
        profile = self._complete_profile()
        _require_installed(_EMULATOR if self.exe else _EMULATOR + _COMPILER)
        track = load_track(self.track, self.game)
        if self.save:
            from podrace.measure.case_file import CASES

            inputs = (self.exe, self.profile, track.source)
            check_output(self.save, CASES, self.game, *inputs, force=self.force)
        from podrace.measure.reference import executable, stand_in
        from podrace.measure.run import measure

        reference = executable(self.exe, profile) if self.exe and profile else stand_in(self.plant)
        return measure(reference, track, self.plan, self.save, progress)

    def command_for(self, name: str, case: int) -> str:
        """The command that runs one of this request's cases again."""
        options = {
            name: getattr(self, name)
            for name in ("exe", "profile", "track", "game", "plant", "check")
        }
        for option in ("difficulty", "edition", "seed"):
            if getattr(self.plan, option) != Plan._field_defaults[option]:
                options[option] = getattr(self.plan, option)
        options |= {"set": name, "case": case}
        words = [w for key, value in options.items() if value for w in (f"--{key}", str(value))]
        return shlex.join(["podrace", "measure", *words, *["--reverse"] * self.plan.reverse])

    def _check_saved(self, path: Path, progress: Progress | None) -> Measurement:
        from podrace.measure.saved import check_saved_cases

        for option in ("exe", "profile", "plant", "save", "track"):
            if getattr(self, option):
                cause = f"holds its own course and answers, so --{option} does not apply"
                raise InputError(path, cause)
        return check_saved_cases(path, self.plan.sets, self.plan.case, progress)

    def _complete_profile(self) -> Profile | None:
        if self.exe and self.plant:
            raise InputError(self.exe, "--plant changes only the stand-in: leave out --exe")
        if self.profile is None:
            if self.exe:
                raise InputError(self.exe, "needs --profile: a file, or `gold` or `first` to begin")
            return None
        profile = load_profile(self.profile)
        gaps_in_sets(profile, self.plan.sets)
        if self.exe is None:
            raise InputError(profile.source, "needs --exe, the executable that it describes")
        return profile


def _require_installed(packages: tuple[str, ...]) -> None:
    if absent := [package for package in packages if importlib.util.find_spec(package) is None]:
        cause = f"needs {', '.join(absent)}. In a clone of podrace: pip install -e '.[measure]'"
        raise InputError("podrace measure", cause)
