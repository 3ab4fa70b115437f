"""Compares our rules with answers that were saved. It needs no emulator."""

from collections.abc import Collection
from pathlib import Path

from podrace.measure.case_file import read_cases
from podrace.measure.measurement import Measurement, Progress, SetResult, compare_case, count_batch
from podrace.measure.sets.ours import our_answers
from podrace.support.errors import InputError


def check_saved_cases(
    path: Path,
    sets: Collection[str] = (),
    case: int | None = None,
    progress: Progress | None = None,
) -> Measurement:
    """Compares our rules with the answers in a file: all of them, some sets' or one case's."""
    heading, batches = read_cases(path)
    result = Measurement(
        f"{heading.reference}, as saved in {path}", heading.stand_in, heading.track
    )
    for batch, theirs in batches:
        index = 0 if case is None else case - batch.first_number
        if (sets and batch.set_name not in sets) or not 0 <= index < len(batch.cases):
            continue
        ours, tally = our_answers(batch), result.sets.setdefault(batch.set_name, SetResult())
        if case is not None:
            result.case = compare_case(batch, ours, theirs, index)
            tally.add_one(result.case)
            break
        count_batch(tally, batch, ours, theirs)
        if progress:
            progress(batch.set_name, len(batch.cases))
    if absent := [name for name in sets if name not in result.sets]:
        raise InputError(
            path, f"has no {'cases' if case is None else f'case {case}'} of {absent[0]}"
        )
    if not result.sets:
        raise InputError(path, "has no cases")
    return result
