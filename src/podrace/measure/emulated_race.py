"""Captures a race that an executable's `frame` function runs under the emulator, from our moves."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from podrace.files.installed import GameChoice
from podrace.measure.bench import Bench
from podrace.measure.capturing import Captured, TraceWriter, check_trace, final_records
from podrace.measure.needs import gaps_in_sets
from podrace.measure.reference import MOST_GATES, STAND_IN, Reference
from podrace.measure.sampler import Sample
from podrace.measure.sets.case_batch import Batch, Case
from podrace.measure.sets.case_sets import SETS
from podrace.measure.vocabulary import CAR_STATE, MOVE, Columns, look_up
from podrace.replay.drive import Drive, FrameBlock, point_numbers
from podrace.replay.recording.recording_file import Recording
from podrace.replay.trace.trace_file import ResultsFile, race_of, results_path, writing_trace
from podrace.rules.state import Move
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints

_MOVE_FIELDS = dict(zip(MOVE, Move.dtype.names or (), strict=True))


def capture_emulated(
    moves: Path, code: Reference, output: Path, seconds: float | None, game: GameChoice, force: bool
) -> Captured:
    """Writes what the executable holds after each frame of a recording, as a trace."""
    gaps_in_sets(code.profile, ["frame"])
    check_trace(output, game, [moves, code.source, code.profile.source], force)
    recording, outcome = Recording(moves), Captured(output, ended_by="the end of the recording")
    drive = recording.drive()
    if code.source == STAND_IN and len(drive.course.gates.quads) > MOST_GATES:
        raise InputError(moves, f"has more than the {MOST_GATES:,} gates that the stand-in takes")
    final = ResultsFile([], race_of(recording.header))
    with writing_trace(output, final) as file:
        trace = TraceWriter(file.fileno())
        for samples in _samples(drive, Bench(code)):
            times = samples["clock"][:, 0] / ONE
            last = min(int(np.searchsorted(times, seconds or math.inf)), len(times) - 1)
            trace.add({name: column[: last + 1] for name, column in samples.items()})
            outcome.samples, outcome.seconds = trace.samples, float(times[last])
            if outcome.seconds >= (seconds or math.inf):
                outcome.ended_by = "the time limit"
                break
        final.results = final_records({name: column[last] for name, column in samples.items()})
    outcome.results = results_path(output) if final.results else None
    return outcome


def _samples(drive: Drive, bench: Bench) -> Iterator[Sample]:
    """A block of frames at a time. After the start, the executable gets only moves and clocks."""
    function, frames, clock = SETS["frame"]._replace(cars=len(drive.drivers)), 0, 0
    for load in drive.blocks:
        block = load()
        clocks = clock + np.cumsum(np.r_[0, block.lengths])
        cases = [Case({"clock": 0}, carried=frames + n > 0) for n in range(len(block.lengths))]
        batch = Batch("frame", function, drive.course, frames + 1, cases)
        given = batch.columns() | _inputs(drive, block, clocks[:-1])
        answers, _, fault = bench.run(batch, given, False)
        if fault:
            raise fault
        if frames == 0:
            start = {name: given[name][:1] for name in answers}
            grid = {name: given[f"from_{name[-1]}"][:1] for name in MOVE[:-1]}
            yield _filled_out(drive, start | grid, clocks[:1])
        yield _filled_out(drive, answers | {name: given[name] for name in MOVE}, clocks[1:])
        frames, clock = frames + len(cases), clocks[-1]


def _inputs(drive: Drive, block: FrameBlock, clocks: Ints) -> Columns:
    race, cars, order, stamps, *_ = drive.start
    fixed = {name: cars[name] for name in CAR_STATE} | {"order": order, "stamps": stamps}
    fixed |= {name: race[name][0] for name in ("laps", "first_edition")}
    columns = {name: np.repeat([start], len(clocks), axis=0) for name, start in fixed.items()}
    columns |= {name: block.moves[field] for name, field in _MOVE_FIELDS.items()}
    return columns | {"clock": clocks, "frame_length": block.lengths}


def _filled_out(drive: Drive, values: Columns, clocks: Ints) -> Sample:
    race = {"laps": drive.settings.laps, "checkpoints": drive.course.gates.checkpoints}
    samples = values | {name: np.full((len(clocks), 1), value) for name, value in race.items()}
    samples["clock"] = clocks[:, None]
    if "order" in samples:
        samples.setdefault("place", np.argsort(samples["order"]) + 1)
    if "path_point" in samples:
        links = look_up(drive.course.paths.points["link"], samples["path_point"])
        samples.setdefault("link", links)
        samples["point_number"] = point_numbers(drive.course, samples)
    return samples
