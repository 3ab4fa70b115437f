"""Captures a race that an executable's `frame` function runs under the emulator, from our moves."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from podrace.files.installed import GameChoice
from podrace.files.outputs import check_output
from podrace.measure.bench import Bench
from podrace.measure.capturing import Captured, TraceWriter, final_records
from podrace.measure.needs import gaps_in_sets
from podrace.measure.reference import MOST_GATES, STAND_IN, Reference
from podrace.measure.sampler import Sample
from podrace.measure.sets.case_batch import Answer, Batch, Case, columns_of
from podrace.measure.sets.case_sets import SETS
from podrace.measure.vocabulary import CAR_STATE, MOVE, Columns
from podrace.replay.drive import Drive, FrameBlock, point_numbers
from podrace.replay.file_kinds import RESULTS, TRACE
from podrace.replay.recording.recording_file import Recording
from podrace.replay.trace.trace_file import ResultsFile, race_of, results_path, writing_trace
from podrace.rules.state import Move
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints
from podrace.track.course import NONE

_MOVE_FIELDS = dict(zip(MOVE, Move.dtype.names or (), strict=True))


def capture_emulated(
    moves: Path,
    reference: Reference,
    output: Path,
    *,
    seconds: float | None = None,
    game: GameChoice = None,
    force: bool = False,
) -> Captured:
    """Writes what the executable holds after each frame of a recording, as a trace."""
    gaps_in_sets(reference.profile, ["frame"])
    for path, kind in ((output, TRACE), (results_path(output), RESULTS)):
        check_output(
            path, kind, game, moves, reference.source, reference.profile.source, force=force
        )
    recording, outcome = Recording(moves), Captured(output, ended_by="the end of the recording")
    drive = recording.drive()
    if reference.source == STAND_IN and len(drive.course.gates.quads) > MOST_GATES:
        raise InputError(moves, f"has more than the {MOST_GATES:,} gates that the stand-in takes")
    final = ResultsFile([], race_of(recording.header))
    with writing_trace(output, final) as file:
        trace = TraceWriter(file.fileno())
        for sample in _samples(drive, Bench(reference)):
            trace.add(sample)
            outcome.samples, outcome.seconds = trace.samples, int(sample["clock"][0]) / ONE
            if outcome.seconds >= (seconds or math.inf):
                outcome.ended_by = "the time limit"
                break
        final.results = final_records(sample)
    outcome.results = results_path(output) if final.results else None
    return outcome


def _samples(drive: Drive, bench: Bench) -> Iterator[Sample]:
    """The executable is given the start, and from then on only the moves and the clock."""
    function, frames, clock = SETS["frame"]._replace(cars=len(drive.drivers)), 0, 0
    for load in drive.blocks:
        block = load()
        clocks = clock + np.cumsum(np.r_[0, block.lengths])
        cases = [Case({"clock": 0}, carried=frames + n > 0) for n in range(len(block.lengths))]
        batch = Batch("frame", function, drive.course, frames + 1, cases)
        given = columns_of(batch) | _inputs(drive, block, clocks[:-1])
        answers, fault = bench.answers(batch, given, False)
        if fault:
            raise fault
        if frames == 0:
            start = {name: given[name][0] for name in answers[0]}
            grid = {name: given[f"from_{name[-1]}"][0] for name in MOVE[:-1]}
            yield _sample(drive, start | grid, 0)
        for frame, answer in enumerate(answers):
            yield _sample(
                drive, answer | {name: given[name][frame] for name in MOVE}, clocks[frame + 1]
            )
        frames, clock = frames + len(cases), clocks[-1]


def _inputs(drive: Drive, block: FrameBlock, clocks: Ints) -> Columns:
    race, cars, order, stamps, *_ = drive.start
    fixed = {name: cars[name] for name in CAR_STATE} | {"order": order, "stamps": stamps}
    fixed |= {name: race[name][0] for name in ("laps", "first_edition")}
    columns = {name: np.repeat([start], len(clocks), axis=0) for name, start in fixed.items()}
    columns |= {name: block.moves[field] for name, field in _MOVE_FIELDS.items()}
    return columns | {"clock": clocks, "frame_length": block.lengths}


def _sample(drive: Drive, values: Answer, clock: int) -> Sample:
    race: Answer = {
        "clock": clock,
        "laps": drive.settings.laps,
        "checkpoints": drive.course.gates.checkpoints,
    }
    sample = {name: np.atleast_1d(value) for name, value in (values | race).items()}
    if "stamps" in sample:
        sample["stamps"] = sample["stamps"].reshape(len(drive.drivers), -1)
    if "order" in sample:
        sample.setdefault("place", np.argsort(sample["order"]) + 1)
    if "path_point" in sample:
        links = np.r_[drive.course.paths.points["link"], NONE][sample["path_point"].clip(NONE)]
        sample.setdefault("link", links)
        sample["point_number"] = point_numbers(drive.course, sample["link"], sample["path_point"])
    return sample
