"""Runs sets of cases through an executable and through our rules."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from podrace.measure.bench import Bench
from podrace.measure.case_file import FORMAT, VERSION, CaseWriter, Heading
from podrace.measure.experiment import Plan
from podrace.measure.measurement import (
    BranchReport,
    Failure,
    Measurement,
    Progress,
    SetResult,
    compare_case,
    count_batch,
)
from podrace.measure.needs import gaps_in_sets, missing_for_set, unmet_needs
from podrace.measure.profile import Profile
from podrace.measure.reference import MOST_GATES, Reference
from podrace.measure.sets.case_batch import Batch
from podrace.measure.sets.case_sets import SETS, TANGLE
from podrace.measure.sets.course_map import CourseMap
from podrace.measure.sets.generate import CaseSource
from podrace.measure.sets.ours import our_answers
from podrace.measure.x86.coverage import branch_report
from podrace.measure.x86.machine import Machine
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.track.course import Course
from podrace.track.model import Track


def measure(
    reference: Reference,
    track: Track,
    plan: Plan,
    save: Path | None = None,
    progress: Progress | None = None,
) -> Measurement:
    course, profile = track.course(plan.reverse, plan.difficulty), reference.profile
    result = Measurement(reference.description, reference.is_stand_in, track.name)
    names = _runnable_sets(reference, track, course, plan, result)
    functions = [name for name in SETS if not missing_for_set(profile, name)]
    edition = plan.edition or (None if _places(profile, "first_edition") else profile.file.edition)
    source = CaseSource(
        CourseMap(course), plan.seed, edition, functions, _places(profile, "racing")
    )
    bench = Bench(Machine(reference.content, name=reference.source), profile)
    with ExitStack() as stack:
        heading = Heading(FORMAT, VERSION, result.reference, result.stand_in, result.track)
        writer = CaseWriter(stack.enter_context(atomic_file(save)), heading) if save else None
        for name in names:
            if plan.case is None:
                batches = source.first(name, plan.cases)
                result.sets[name] = _run_set(bench, batches, writer, progress)
            else:
                _run_one(bench, source.leading_to(name, plan.case), writer, result)
    if plan.case is None:
        result.branches = _branches(bench, functions if TANGLE in names else names)
    return result


def _runnable_sets(
    reference: Reference, track: Track, course: Course, plan: Plan, result: Measurement
) -> list[str]:
    result.not_run = gaps_in_sets(reference.profile, plan.sets)
    usual = [*SETS, TANGLE] if reference.is_stand_in else list(SETS)
    names = [name for name in dict.fromkeys(plan.sets) or usual if name not in result.not_run]
    for name in names:
        if need := _need_of_track(name, course, reference):
            if plan.sets:
                raise InputError(track.source, f"cannot be used: the {name} set needs {need}")
            result.not_run[name] = [need]
    return [name for name in names if name not in result.not_run]


def _need_of_track(name: str, course: Course, reference: Reference) -> str | None:
    if name in SETS and SETS[name].needs_paths and len(course.paths.points) == 0:
        return "a track with race paths"
    if name == "frame" and reference.is_stand_in and len(course.gates.quads) > MOST_GATES:
        return f"a track with at most {MOST_GATES:,} gates, for the stand-in"
    return None


def _places(profile: Profile, value: str) -> bool:
    return not unmet_needs([value], profile.layouts.values())


def _run_set(
    bench: Bench, batches: Iterable[Batch], writer: CaseWriter | None, progress: Progress | None
) -> SetResult:
    tally = SetResult()
    for batch in batches:
        ours = our_answers(batch)
        theirs, fault = bench.answers(batch, ours.before)
        count_batch(tally, batch, ours, theirs)
        if writer:
            writer.add(batch, theirs)
        if progress:
            progress(batch.set_name, len(batch.cases))
        if fault:  # the next case would most likely fail in the same way, and as slowly
            tally.cases += 1
            tally.fault = Failure(tally.cases, fault.address, fault.cause)
            break
    return tally


def _run_one(bench: Bench, batch: Batch, writer: CaseWriter | None, result: Measurement) -> None:
    ours, last = our_answers(batch), len(batch.cases) - 1
    theirs, fault = bench.answers(batch, ours.before)
    if writer:
        writer.add(batch, theirs)
    tally = result.sets[batch.set_name] = SetResult()
    result.case = compare_case(batch, ours, {} if fault else theirs, last)
    if fault:
        tally.cases, tally.fault = 1, Failure(result.case.case, fault.address, fault.cause)
    else:
        tally.add_one(result.case)


def _branches(bench: Bench, functions: Sequence[str]) -> BranchReport:
    machine, profile = bench.machine, bench.profile
    entries = {machine.address_of(profile.functions[name].address or 0): name for name in functions}
    names = entries | {address: name for name, address in machine.image.exports.items()}
    landmarks = {name: machine.address_of(at) for name, at in profile.file.landmarks.items()}
    return branch_report(machine.image, bench.tracer, entries, names, landmarks)
