"""Puts each case to two sides, and keeps count of where and why they differ."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from podrace.measure.causes import PASS, STEP, Explainer, Rule, Suspects, lane_notes
from podrace.measure.measurement import CaseResult, Cause, Failure, Measurement, SetResult
from podrace.measure.sets.case_batch import (
    Answer,
    Answered,
    Batch,
    Case,
    Inputs,
    out_of_range,
    rows_of,
)
from podrace.measure.sets.ours import our_answers
from podrace.measure.shrinking import shrunk
from podrace.measure.x86.faults import Fault

_OFTEN = 0.2

# The answers, as far as any fault. The flag is false for cases that are only being tried.
Ask = Callable[[Batch, Answered, bool], tuple[Sequence[Answer], Fault | None]]


class Side(NamedTuple):
    label: str
    description: str
    ask: Ask | None = None  # a file cannot be asked: its answers come with its cases


RULES = Side("ours", "our rules")  # which answer every batch anyway


class Compared(NamedTuple):
    """A batch, with both sides' answers cut down to the names that both give."""

    batch: Batch
    rules: Answered
    ours: Sequence[Answer]
    theirs: Sequence[Answer]
    fault: Fault | None
    whole: dict[str, Sequence[Answer]]  # each side's answers as it gave them

    def case(self, index: int) -> CaseResult:
        batch, sequence = self.batch, self.batch.leading_to(index)
        ours, theirs = (
            side[index] if index < len(side) else {} for side in (self.ours, self.theirs)
        )
        names = [name for case in sequence.cases for name in case.inputs]
        names += [] if batch.function.restated else theirs  # the state that it starts from
        (inputs,) = rows_of(
            self.rules.before, [n for n in names if n in self.rules.before], slice(index, index + 1)
        ) or [{}]
        if (
            batch.function.own is not None
            and batch.cases[index].carried
            and index <= len(self.theirs)
        ):
            written = batch.cases[index].written()
            inputs |= {
                n: v for n, v in self.theirs[index - 1].items() if n in inputs and n not in written
            }
        differs = [name for name in ours if ours[name] != theirs[name]]
        number = batch.first_number + index
        result = CaseResult(
            number, batch.function.name, sequence.first_number, inputs, differs, ours, theirs
        )
        if differs and batch.function.name == "lane" and batch.function.own is None:
            section, level = (self.rules.before[n][index].item() for n in ("section", "level"))
            result.notes += lane_notes(batch.course, section, level, [ours["lane"], theirs["lane"]])
        return result


def compare_batch(
    batch: Batch, ours: Side | None, theirs: Side, is_counted: bool = True
) -> Compared:
    rules, whole, fault = our_answers(batch), dict(batch.answers), None
    for side in (theirs, ours):
        if side and side.ask and side.label not in whole:
            whole[side.label], stopped = side.ask(batch, rules, is_counted)
            fault = fault or stopped
    answers = whole[theirs.label]
    if ours is None:
        return Compared(batch, rules, [{}] * len(answers), answers, fault, whole)
    if ours is RULES:  # which have every answer, and in a frame far more than are wanted
        names = list(answers[0]) if answers else []
        our_rows = rows_of(rules.after, names, slice(len(answers))) if names else answers
        return Compared(batch, rules, our_rows, answers, fault, whole)
    pairs = list(zip(whole[ours.label], answers, strict=False))
    names = [name for name in pairs[0][1] if name in pairs[0][0]] if pairs else []
    our_parts = [{name: one[name] for name in names} for one, _ in pairs]
    their_parts = [{name: other[name] for name in names} for _, other in pairs]
    return Compared(batch, rules, our_parts, their_parts, fault, whole)


class Comparer:
    """`ours` is what the reference is compared with. Without it, answers are only recorded."""

    def __init__(self, result: Measurement, ours: Side | None, theirs: Side) -> None:
        self._result, self._ours, self._theirs = result, ours, theirs
        self._mismatches: dict[tuple[Suspects, str], list[int]] = {}
        result.labels = (ours.label if ours else "", theirs.label)

    def add(self, batch: Batch, only_last: bool = False) -> Compared:
        compared, result = compare_batch(batch, self._ours, self._theirs), self._result
        if not compared.fault and not compared.theirs[0]:
            result.not_run[batch.set_name] = ["an answer that both sides give"]
            return compared
        counts, last = result.sets.setdefault(batch.set_name, SetResult()), len(batch.cases) - 1
        for index, differs, suspects in self._differences(compared):
            if only_last and index < last:
                continue
            for name in compared.theirs[index]:
                counts.differing[name] = counts.differing.get(name, 0) + (name in differs)
            counts.cases += 1
            counts.matched += bool(self._ours and not differs)
            counts.in_sequences += batch.cases[index].carried
            if suspects:
                key = (suspects, batch.set_name)
                self._mismatches.setdefault(key, [0, batch.first_number + index])[0] += 1
            if differs and counts.first_mismatch is None:
                counts.first_mismatch = compared.case(index)
                counts.smallest = self._smallest(batch, counts.first_mismatch, suspects)
            if not self._ours:
                result.recorded.append((batch.cases[index].inputs, compared.theirs[index]))
        if only_last:
            result.case = compared.case(last)
        if fault := compared.fault:
            counts.cases += 1
            number = batch.first_number + (last if only_last else len(compared.theirs))
            counts.fault = Failure(number, fault.address, fault.cause)
        return compared

    def finish(self) -> None:
        self._result.causes = list(grouped(self._mismatches))
        for name in self._result.sets:
            self._result.not_run.pop(name, None)

    def _differences(self, compared: Compared) -> Iterator[tuple[int, list[str], Suspects]]:
        explainer, suspects = Explainer(compared.batch, compared.rules), Suspects()
        for index, (ours, theirs) in enumerate(zip(compared.ours, compared.theirs, strict=True)):
            differs = [] if ours == theirs else [n for n in ours if ours[n] != theirs[n]]
            suspects = explainer.blame(index, (theirs, ours), suspects) if differs else ()
            yield index, differs, suspects

    def _smallest(self, batch: Batch, first: CaseResult, suspects: Suspects) -> CaseResult | None:
        """The mismatch as a single call with few and round inputs, if both sides can be asked."""
        if not (self._theirs.ask and self._ours and (self._ours.ask or self._ours is RULES)):
            return None
        found: list[CaseResult] = []

        def probe(cases: list[Inputs], is_strict: bool) -> Iterator[int]:
            for place, compared, index in reversed(list(self._tried(batch, cases))):
                ours, theirs = compared.ours[index], compared.theirs[index]
                if ours != theirs and not is_strict:
                    yield place
                elif ours != theirs:
                    now = Explainer(compared.batch, compared.rules).blame(index, (theirs, ours))
                    if now == suspects or (now and set(now) <= set(suspects)):
                        found.append(
                            replace(compared.case(index), case=first.case, sequence_from=first.case)
                        )
                        yield place

        start = {
            name: value for name, value in first.inputs.items() if name in batch.function.inputs()
        }
        # A port or a version may not survive inputs that no generator makes. What was found stands.
        with suppress(Exception):
            if list(probe([start], True)):
                smallest = shrunk(batch.function, start, probe)
                left_out = (n for n in start if n not in smallest and n not in first.theirs)
                found[-1].inputs = smallest
                found[-1].defaults = {name: batch.function.default(name) for name in left_out}
        return found[-1] if found else None

    def _tried(self, batch: Batch, cases: list[Inputs]) -> Iterator[tuple[int, Compared, int]]:
        """Each case that is valid and does not fault: its place, its batch and its index there."""
        trial = replace(batch, cases=[Case(inputs) for inputs in cases], answers={})
        places = (
            np.flatnonzero(~np.any(list(out_of_range(trial).values()), axis=0)).tolist()
            if cases
            else []
        )
        while places:
            valid = replace(trial, cases=[trial.cases[n] for n in places])
            compared = compare_batch(valid, self._ours, self._theirs, is_counted=False)
            yield from ((places[index], compared, index) for index in range(len(compared.theirs)))
            places = places[len(compared.theirs) + 1 :]


def grouped(mismatches: Mapping[tuple[Suspects, str], Sequence[int]]) -> Iterator[Cause]:
    """Puts each down to the suspect that accounts for most. A value is a count and a first case."""
    # A fault in stepping or passing can look like any of their oddities, so those two rules are
    # offered last for such cases. They count there only if they often stand first as well.
    unlikely = set()
    for rule in (STEP, PASS):
        shares = [
            (count, suspects[0] == rule)
            for (suspects, _), (count, _) in mismatches.items()
            if rule in suspects
        ]
        if sum(n for n, is_first in shares if is_first) < _OFTEN * sum(n for n, _ in shares):
            unlikely.add(rule)
    left = dict(mismatches)
    while left:
        counts: Counter[Rule] = Counter()
        for (suspects, _), (count, _) in left.items():
            likely = [suspects[0], *(rule for rule in suspects[1:] if rule not in unlikely)]
            counts.update(dict.fromkeys(likely, count))
        ((best, total),) = counts.most_common(1)
        span = 1 if best in unlikely else None
        taken = {key: left.pop(key) for key in list(left) if best in key[0][:span]}
        rules = [
            rule
            for rule in counts
            if counts[rule] == total and all(rule in suspects for suspects, _ in taken)
        ]
        first: dict[str, int] = {}
        for (_, name), (_, case) in taken.items():
            first[name] = min(first.get(name, case), case)
        name, evidence, what = (" or ".join(dict.fromkeys(p)) for p in zip(*rules, strict=True))
        yield Cause(name, evidence, what, total, first)
