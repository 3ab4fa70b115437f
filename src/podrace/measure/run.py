"""Gathers the cases and the two sides that a measurement asks for, and runs it."""

import gc
import importlib.metadata
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path

from podrace.files.outputs import check_output
from podrace.files.toml_file import suggestion
from podrace.library import load_track
from podrace.measure.case_file import CASES, CaseReader, heading_for, paired, saving_cases
from podrace.measure.experiment import Experiment, Progress
from podrace.measure.measurement import Measurement
from podrace.measure.needs import gaps_in_sets, missing_for_set, placed_inputs, unmet_needs
from podrace.measure.port import Port
from podrace.measure.profile import Profile, load_profile
from podrace.measure.reference import MOST_GATES, load_reference
from podrace.measure.sets.case_batch import RULES, Batch, CaseSet, Side
from podrace.measure.sets.case_sets import SETS, TANGLE, CaseSource
from podrace.measure.sets.course_map import CourseMap
from podrace.support.errors import InputError
from podrace.track.course import Course

THEIRS = "theirs"
# Cases are many small lists with no cycles, and each full collection walks all of Numba's objects.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@dataclass
class MeasuringRun:
    """From Python, `function` takes the place of the sets, and `version` that of our rules."""

    asked: Experiment
    progress: Progress | None = None
    function: CaseSet | None = None
    version: Side | None = None

    def result(self) -> Measurement:
        asked = self.asked
        if asked.case is not None and len(set(asked.sets)) != 1:
            raise InputError("--case", "needs one --set, since each set numbers its own cases")
        if asked.against and (asked.port or not asked.check):
            raise InputError("--against", "compares two case files: give --check, and no --port")
        result = self._from_file(asked.check) if asked.check else self._from_generators()
        result.settings = f"podrace {importlib.metadata.version('podrace')}{result.settings}"
        return result

    def _from_file(self, path: Path) -> Measurement:
        asked = self.asked
        for option in ("exe", "profile", "plant", "track", "watch", *["save"] * (not asked.port)):
            if getattr(asked, option):
                cause = f"holds its own course and answers, so --{option} does not apply"
                raise InputError(path, cause)
        saved = CaseReader(path, "first" if asked.against else THEIRS)
        other = CaseReader(asked.against, "second") if asked.against else None
        self.function = saved.own
        if saved.own and not (other or asked.port):
            cause = f"is of {saved.own.name[:40]}, which our rules lack: add --port or --against"
            raise InputError(path, cause)
        self._check_names()
        self._check_save(path)
        result = Measurement("", False, saved.heading.track)
        batches: Iterable[Batch] = (b for b in saved if not asked.sets or b.set_name in asked.sets)
        batches = paired(batches, other) if other else batches
        self._compare(batches, result, saved.side, other.side if other else None)
        result.reference, result.stand_in = saved.credit()
        if other:
            result.compared_with, is_stand_in = other.credit()
            result.stand_in |= is_stand_in
        what = f"case {asked.case}" if asked.case else "cases"
        shared = f" in common with {other.path}" if other else ""
        if absent := [name for name in asked.sets if name not in result.sets]:
            raise InputError(path, f"has no {what} of {absent[0]}{shared}")
        if not result.sets:
            raise InputError(path, f"has no cases{shared}")
        return result

    def _from_generators(self) -> Measurement:
        asked = self.asked
        self._check_names()
        names_code = asked.exe or asked.plant or asked.profile or self.function
        runs_code = bool(names_code or asked.port is None)
        if asked.watch and not runs_code:
            raise InputError("--watch", "needs x86 code to watch, and only a port would run")
        profile = self._complete_profile() if runs_code else None
        track = load_track(asked.track, asked.game)
        self._check_save(track.source)
        course = track.course(asked.reverse, asked.difficulty)
        result = Measurement("", runs_code and not asked.exe, track.name)
        theirs = bench = None
        if runs_code:
            reference = load_reference("podrace measure", asked.exe, profile, asked.plant)
            from podrace.measure.bench import Bench

            bench, profile = Bench(reference, asked.watch), reference.profile
            theirs = Side(THEIRS, reference.description, bench.answers)
            result.not_run = {} if self.function else gaps_in_sets(profile, asked.sets)
        source = self._source(course, profile)
        names = self._runnable_sets(course, track.source, result)
        each_set = (source.batches(name, asked.cases, asked.case) for name in names)
        batches = (b for made in each_set for b in takewhile(partial(_goes_on, result), made))
        self._compare(batches, result, theirs, self.version)
        for name, counts in result.sets.items():
            counts.not_varied = list(source.not_varied.get(name, ()))
        if bench:
            called = list(source.functions) if TANGLE in names else names
            branches, result.watched = bench.findings(called)
            result.branches = None if asked.case else branches
        way, edition = "reverse" if asked.reverse else "forward", source.edition or "both editions"
        result.settings = f", {way}, {asked.difficulty}, seed {asked.seed}, {edition}"
        return result

    def _source(self, course: Course, profile: Profile | None) -> CaseSource:
        """With a profile, only the cases that its executable can be given."""
        functions = {self.function.name: self.function} if self.function else SETS
        edition, placed = self.asked.edition, None
        if profile:
            lacking = [name for name in SETS if missing_for_set(profile, name)]
            functions = {name: each for name, each in functions.items() if name not in lacking}
            if not edition and unmet_needs(["first_edition"], profile.layouts.values()):
                edition = profile.file.edition
            placed = {name: placed_inputs(profile, name) for name in functions}
        return CaseSource(CourseMap(course), self.asked.seed, edition, functions, placed)

    def _compare(
        self, batches: Iterable[Batch], result: Measurement, theirs: Side | None, ours: Side | None
    ) -> None:
        """A port takes the reference's place if that is free, and otherwise that of our rules."""
        from podrace.measure.comparing import Comparer

        asked, is_own = self.asked, self.function and self.function.own is not None
        if only := asked.case:
            holding = (b for b in batches if 0 <= only - b.first_number < len(b.cases))
            batches = (batch.leading_to(only - batch.first_number) for batch in holding)
        heading = heading_for(result.track, self.function)
        with ExitStack() as stack:
            stack.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            if asked.port is not None:
                port = Port(asked.port, heading, asked.port_timeout)
                batches = stack.enter_context(closing(port.answering(batches)))
                ours, theirs = (port.side, theirs) if theirs else (ours, port.side)
            assert theirs
            ours = ours or (None if is_own else RULES)
            comparer, writer = Comparer(result, ours, theirs), None
            kept = ours if ours and asked.check else theirs  # a file's answers are saved already
            if asked.save:
                heading.reference, heading.stand_in = kept.description, result.stand_in
                writer = stack.enter_context(saving_cases(asked.save, heading))
            for batch in filter(partial(_goes_on, result), batches):
                comparer.add(batch, only_last=bool(only))
                if writer and all(batch.answers[kept.label]):
                    writer.add(batch, batch.answers[kept.label])
                if self.progress:
                    self.progress(batch.set_name, len(batch.cases))
            comparer.finish()
            if asked.port and not result.sets and result.not_run:
                raise InputError(port.name, "gave no answer that can be compared")

    def _check_names(self) -> None:
        known = [self.function.name] if self.function else [*SETS, TANGLE]
        for name in self.asked.sets:
            if name not in known:
                raise InputError("--set", f"'{name[:40]}' is not a set; {suggestion(name, known)}")

    def _check_save(self, source: str | Path) -> None:
        asked = self.asked
        if asked.save:
            inputs = asked.exe, asked.profile, source
            check_output(asked.save, CASES, asked.game, *inputs, force=asked.force)

    def _complete_profile(self) -> Profile | None:
        asked = self.asked
        if asked.exe and asked.plant:
            raise InputError(asked.exe, "--plant changes only the stand-in: leave out --exe")
        if asked.exe and not asked.profile:
            raise InputError(asked.exe, "needs --profile: a file, or `gold` or `first` to begin")
        if profile := load_profile(asked.profile) if asked.profile else None:
            gaps_in_sets(profile, asked.sets)
            if asked.exe is None and self.function is None:
                raise InputError(profile.source, "needs --exe, the executable that it describes")
        return profile

    def _runnable_sets(self, course: Course, source: str, result: Measurement) -> list[str]:
        needs = {}
        if len(course.paths.points) == 0:
            needs = {name: "a track with race paths" for name in SETS if SETS[name].needs_paths}
        if result.stand_in and len(course.gates.quads) > MOST_GATES:
            needs["frame"] = f"a track with at most {MOST_GATES:,} gates, for the stand-in"
        names = dict.fromkeys(self.asked.sets) or [*SETS, *[TANGLE] * result.stand_in]
        for name in (name for name in names if name in needs):
            if self.asked.sets:
                raise InputError(source, f"cannot be used: the {name} set needs {needs[name]}")
            result.not_run.setdefault(name, [needs[name]])
        return [name for name in names if name not in result.not_run]


def _goes_on(result: Measurement, batch: Batch) -> bool:
    """After a fault, a set's next case would most likely fail in the same way, as slowly."""
    return not (batch.set_name in result.sets and result.sets[batch.set_name].fault)


def run_experiment(asked: Experiment, progress: Progress | None = None) -> Measurement:
    return MeasuringRun(asked, progress).result()
