"""Counts the cases in which two sides agree, and keeps the first in which they do not."""

import numpy as np

from podrace.measure.course_tables import Columns
from podrace.measure.result import Comparison, Tally
from podrace.measure.sets.batch import Batch, plain
from podrace.measure.sets.ours import Answered


def count_batch(tally: Tally, batch: Batch, ours: Answered, theirs: Columns) -> None:
    """`theirs` may stop short of the batch's end."""
    count = len(next(iter(theirs.values())))
    wrong = np.zeros(count, bool)
    for name, column in theirs.items():
        differs = (column != ours.after[name][:count]).any(axis=tuple(range(1, column.ndim)))
        tally.differing[name] = tally.differing.get(name, 0) + int(differs.sum())
        wrong |= differs
    tally.cases += count
    tally.matched += count - int(wrong.sum())
    tally.in_sequences += int(ours.before["carried"][:count].sum())
    if tally.first_mismatch is None and wrong.any():
        tally.first_mismatch = compare_case(batch, ours, theirs, int(wrong.argmax()))


def compare_case(batch: Batch, ours: Answered, theirs: Columns, index: int) -> Comparison:
    opening = index
    while batch.cases[opening].carried:
        opening -= 1
    names = [*batch.cases[opening].inputs, *batch.cases[index].inputs, *theirs]
    inputs = {name: plain(ours.before[name][index]) for name in names if name in ours.before}
    our_answer = {name: plain(ours.after[name][index]) for name in theirs}
    their_answer = {name: plain(column[index]) for name, column in theirs.items()}
    differs = [name for name in theirs if our_answer[name] != their_answer[name]]
    number, first = batch.first_number + index, batch.first_number + opening
    return Comparison(number, batch.function, first, inputs, differs, our_answer, their_answer)
