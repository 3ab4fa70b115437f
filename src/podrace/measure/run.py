"""Runs sets of cases through our rules, and through an executable or against saved answers."""

import importlib.util
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from podrace.files.outputs import check_output
from podrace.library import load_track
from podrace.measure.case_file import CASES, FORMAT, VERSION, CaseWriter, Heading, read_cases
from podrace.measure.experiment import Experiment
from podrace.measure.measurement import Failure, Measurement, Progress, SetResult, case_result
from podrace.measure.needs import gaps_in_sets, missing_for_set, places
from podrace.measure.profile import Profile, load_profile
from podrace.measure.reference import MOST_GATES, executable, stand_in
from podrace.measure.sets.case_batch import Batch
from podrace.measure.sets.case_sets import SETS, TANGLE, CaseSource
from podrace.measure.sets.course_map import CourseMap
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.track.course import Course

if TYPE_CHECKING:
    from podrace.measure.bench import Bench

_EMULATOR, _COMPILER = ("unicorn", "pefile", "capstone"), ("ziglang",)


def run_experiment(asked: Experiment, progress: Progress | None = None) -> Measurement:
    if asked.case is not None and len(set(asked.sets)) != 1:
        raise InputError("--case", "needs one --set, since each set numbers its own cases")
    return _check_saved(asked, asked.check, progress) if asked.check else _measure(asked, progress)


def _check_saved(asked: Experiment, path: Path, progress: Progress | None) -> Measurement:
    for option in ("exe", "profile", "plant", "save", "track"):
        if getattr(asked, option):
            raise InputError(
                path, f"holds its own course and answers, so --{option} does not apply"
            )
    heading, batches = read_cases(path)
    result = Measurement(
        f"{heading.reference}, as saved in {path}", heading.stand_in, heading.track
    )
    wanted = (batch for batch in batches if not asked.sets or batch.set_name in asked.sets)
    _compare(wanted, asked.case, result, progress)
    if absent := [name for name in asked.sets if name not in result.sets]:
        raise InputError(
            path, f"has no {f'case {asked.case}' if asked.case else 'cases'} of {absent[0]}"
        )
    if not result.sets:
        raise InputError(path, "has no cases")
    return result


def _measure(asked: Experiment, progress: Progress | None) -> Measurement:
    given = _complete_profile(asked)
    track = load_track(asked.track, asked.game)
    if asked.save:
        inputs = (asked.exe, asked.profile, track.source)
        check_output(asked.save, CASES, asked.game, *inputs, force=asked.force)
    from podrace.measure.bench import Bench

    reference = executable(asked.exe, given) if asked.exe and given else stand_in(asked.plant)
    course, profile = track.course(asked.reverse, asked.difficulty), reference.profile
    result = Measurement(reference.description, not asked.exe, track.name)
    names = _runnable_sets(asked, profile, course, track.source, result)
    functions = [name for name in SETS if not missing_for_set(profile, name)]
    edition = asked.edition or (None if places(profile, "first_edition") else profile.file.edition)
    source = CaseSource(
        CourseMap(course), asked.seed, edition, functions, places(profile, "racing")
    )
    bench = Bench(reference)
    with ExitStack() as stack:
        heading = Heading(FORMAT, VERSION, result.reference, result.stand_in, result.track)
        file = stack.enter_context(atomic_file(asked.save)) if asked.save else None
        writer = CaseWriter(file, heading) if file else None
        for name in names:
            batches = source.batches(name, asked.cases, asked.case)
            _compare(batches, asked.case, result, progress, bench, writer)
    if asked.case is None:
        result.branches = bench.branches(functions if TANGLE in names else names)
    return result


def _complete_profile(asked: Experiment) -> Profile | None:
    if asked.exe and asked.plant:
        raise InputError(asked.exe, "--plant changes only the stand-in: leave out --exe")
    if asked.exe and not asked.profile:
        raise InputError(asked.exe, "needs --profile: a file, or `gold` or `first` to begin")
    if profile := load_profile(asked.profile) if asked.profile else None:
        gaps_in_sets(profile, asked.sets)
        if asked.exe is None:
            raise InputError(profile.source, "needs --exe, the executable that it describes")
    packages = _EMULATOR if asked.exe else _EMULATOR + _COMPILER
    if absent := [package for package in packages if importlib.util.find_spec(package) is None]:
        cause = f"needs {', '.join(absent)}. In a clone of podrace: pip install -e '.[measure]'"
        raise InputError("podrace measure", cause)
    return profile


def _runnable_sets(
    asked: Experiment, profile: Profile, course: Course, source: str, result: Measurement
) -> list[str]:
    result.not_run = gaps_in_sets(profile, asked.sets)
    needs = {}
    if len(course.paths.points) == 0:
        needs = {name: "a track with race paths" for name in SETS if SETS[name].needs_paths}
    if result.stand_in and len(course.gates.quads) > MOST_GATES:
        needs["frame"] = f"a track with at most {MOST_GATES:,} gates, for the stand-in"
    names = dict.fromkeys(asked.sets) or [*SETS, *[TANGLE] * result.stand_in]
    for name in (name for name in names if name in needs):
        if asked.sets:
            raise InputError(source, f"cannot be used: the {name} set needs {needs[name]}")
        result.not_run.setdefault(name, [needs[name]])
    return [name for name in names if name not in result.not_run]


def _compare(
    batches: Iterable[Batch],
    only: int | None,
    result: Measurement,
    progress: Progress | None,
    bench: "Bench | None" = None,
    writer: CaseWriter | None = None,
) -> None:
    from podrace.measure.sets.ours import our_answers

    for batch in batches:
        if only and not 0 <= only - batch.first_number < len(batch.cases):
            continue
        batch = batch.leading_to(only - batch.first_number) if only else batch
        ours, last = our_answers(batch), len(batch.cases) - 1
        theirs, fault = bench.answers(batch, ours.before) if bench else (batch.saved, None)
        counts = result.sets.setdefault(batch.set_name, SetResult())
        counts.add(batch, ours, theirs, last if only else 0)
        if only:
            result.case = case_result(batch, last, ours, {} if fault else theirs[last])
        if writer:
            writer.add(batch, theirs)
        if progress:
            progress(batch.set_name, len(batch.cases))
        if fault:  # the next case would most likely fail in the same way, and as slowly
            counts.cases += 1
            counts.fault = Failure(only or counts.cases, fault.address, fault.cause)
        if fault or only:
            break
