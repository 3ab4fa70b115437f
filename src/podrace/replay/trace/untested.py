"""What a trace leaves untested, in words."""

import numpy as np

from podrace.replay.drive import Drive, History
from podrace.replay.trace.reader import ANSWERS, Trace, results_path
from podrace.support.fixed import ONE

_LONGEST_TO_THE_LINE = 20  # seconds


def untested_by(
    trace: Trace, drive: Drive, under_way: bool, are_frames: bool, guesses: int
) -> list[str]:
    columns, notes = trace.optional, []
    has_records = bool(trace.final.results)
    if missing := [name for name in ANSWERS if name not in columns]:
        notes.append(f"Columns that the trace does not have: {', '.join(missing)}.")
    if not has_records:
        notes.append(f"Lap and split times: there are none in {results_path(trace.path).name}.")
    if "crossed_at" not in columns:
        source = "the final records, where the samples allow" if has_records else "the positions"
        notes.append(f"Exact crossing times: without `crossed_at` they come from {source}.")
    if guesses:
        notes.append(f"Lane choice: {guesses:,} lanes were guessed from where cars drove (R3).")
    notes.append("Trackers: a trace's are not compared, but for their effect on the order.")
    if "wrong_way" in columns and not drive.start.cars["is_player"].any():
        notes.append("The player's follower: no car was named with --human.")
    elif "wrong_way" in columns and not are_frames:
        notes.append(
            "The wrong-way bit's exact frame: that takes the position in every frame (R4)."
        )
    if under_way:
        notes.append(
            "The start: the trace begins away from it. Lap, checkpoint and place start as in its"
            " first sample, or else as on the grid, and a lap already begun is not timed."
        )
    return notes


def hints_for(trace: Trace, history: History) -> list[str]:
    """Likely reasons why the rules saw less of a race than the trace holds."""
    laps, settings = history["lap"], history.drive.settings
    duration = int(history.clocks[-1] - history.clocks[0]) / ONE
    if laps.max() == 0 and duration > _LONGEST_TO_THE_LINE:
        way = "in reverse" if settings.reverse else "forwards"
        return [f"Laps: no car crossed the lap line {way}. See --reverse."]
    if "lap" in trace.optional and np.nanmax(trace.optional["lap"]) > (settings.laps or 0) + 1:
        return [f"Laps after the first {settings.laps}: the trace has more. See --laps."]
    return []
