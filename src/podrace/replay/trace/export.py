"""Writes a recording as a trace, with its final records beside it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from podrace.replay.drive import Drive
from podrace.replay.recording.reader import Recording
from podrace.replay.rows import Block, write_rows
from podrace.replay.trace.reader import ResultsFile, TraceRace, results_path
from podrace.rules.clock import FRAMES_PER_SECOND
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.support.records import Ints
from podrace.track.geometry import points_of

_RECORDED = ("lane", "link", "path_point", "crossed_at", "place", "lap", "checkpoint", "wrong_way")


def export_trace(source: Path, output: Path, rate: float | None = None, lanes: bool = True) -> None:
    """Takes `rate` samples a second, each at the end of a frame; by default, every frame."""
    if rate is not None and not rate > 0:
        raise InputError("--rate", f"must be above 0, not {rate:g}")
    recording = Recording(source)
    header, drive = recording.header, recording.drive()
    if missing := set(_RECORDED) - {column.name for column in header.frame_columns}:
        raise InputError(source, f"is damaged: it has no column '{min(missing)}'")
    race = TraceRace(
        track=header.track.name,
        laps=header.laps,
        reverse=header.reverse,
        difficulty=header.difficulty,
        edition=header.edition,
        humans=[car for car, stored in enumerate(header.cars) if stored.player],
        rules_version=header.rules_version,
    )
    final = ResultsFile(recording.ending.results if recording.ending else [], race)
    rate = rate if rate is not None and rate < FRAMES_PER_SECOND else None
    # Nested, so that a trace that cannot be written leaves the old pair of files as it was.
    with atomic_file(results_path(output)) as file:
        file.write(msgspec.json.format(msgspec.json.encode(final)) + b"\n")
        file.flush()
        samples = _samples(drive, rate)
        write_rows(output, (_block(drive, *part, lanes, rate is None) for part in samples))


def _samples(drive: Drive, rate: float | None) -> Iterator[tuple[Ints, Ints, dict[str, Ints]]]:
    """Clocks, positions and recorded columns, from the start to the last frame."""
    clock = 0
    for index, load in enumerate(drive.stretches):
        lengths, moves, recorded, _ = load()
        if index == 0:
            start = {name: drive.start.cars[name][None] for name in _RECORDED}
            yield np.zeros(1, np.int64), points_of(moves[:1], "from_"), start
        clocks = np.cumsum(np.r_[clock, lengths])
        kept = np.diff(np.floor(clocks / ONE * rate)) > 0 if rate else np.full(len(lengths), True)
        kept[-1] |= index == len(drive.stretches) - 1
        columns = {name: recorded[name][kept] for name in _RECORDED}
        yield clocks[1:][kept], points_of(moves[kept], "to_"), columns
        clock = int(clocks[-1])


def _block(
    drive: Drive,
    clocks: Ints,
    positions: Ints,
    recorded: dict[str, Ints],
    lanes: bool,
    every_frame: bool,
) -> Block:
    times, cars = np.meshgrid(clocks / ONE, drive.numbers, indexing="ij")
    block: Block = {"time": times, "car": cars}
    block.update(zip("xyz", np.moveaxis(positions, -1, 0) / ONE, strict=True))
    if lanes and len(links := drive.course.paths.links):
        firsts = links["first_point"][np.clip(recorded["link"], 0, len(links) - 1)]
        block.update(lane=recorded["lane"], link=recorded["link"])
        block["point"] = recorded["path_point"] - firsts
    stamps = recorded["crossed_at"]
    block["crossed_at"] = np.where(stamps < 0, np.nan, stamps / ONE)
    block.update({name: recorded[name] for name in ("place", "lap", "checkpoint")})
    if every_frame:  # R4
        block["wrong_way"] = recorded["wrong_way"]
    return block
