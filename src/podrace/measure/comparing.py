"""Puts each case to two sides, and keeps count of where and why they differ."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from podrace.measure.causes import PASS, STEP, Explainer, Rule, Suspects, lane_notes
from podrace.measure.measurement import CaseResult, Cause, Failure, Measurement, SetResult
from podrace.measure.sets.case_batch import RULES, Answer, Batch, Case, Inputs, Side, rows_of
from podrace.measure.sets.ours import our_answers
from podrace.measure.shrinking import shrunk

_OFTEN = 0.2


class Compared:
    """A batch, with both sides' answers cut down to the names that both give."""

    def __init__(self, batch: Batch, ours: Side | None, theirs: Side, is_counted: bool = True):
        self.batch, self.rules, self.fault = batch, our_answers(batch), None
        for side in (theirs, ours):
            if side and side.ask and side.label not in batch.answers:
                batch.answers[side.label], fault = side.ask(batch, self.rules, is_counted)
                self.fault = self.fault or fault
        self.theirs, self._explainer = batch.answers[theirs.label], Explainer(batch, self.rules)
        self.ours: Sequence[Answer] = [{}] * len(self.theirs)
        names = [name for first in self.theirs[:1] for name in first]
        if ours is RULES:  # which have every answer, and in a frame far more than are wanted
            self.ours = rows_of(self.rules.after, names, slice(len(self.theirs))) or self.ours
        elif ours:
            pairs = list(zip(batch.answers[ours.label], self.theirs, strict=False))
            names = [name for name in names if pairs and name in pairs[0][0]]
            self.ours = [{name: one[name] for name in names} for one, _ in pairs]
            self.theirs = [{name: other[name] for name in names} for _, other in pairs]

    def differs(self, index: int) -> list[str]:
        ours, theirs = self.ours[index], self.theirs[index]
        return [] if ours == theirs else [name for name in ours if ours[name] != theirs[name]]

    def blame(self, index: int, earlier: Suspects = ()) -> Suspects:
        return self._explainer.blame(index, (self.theirs[index], self.ours[index]), earlier)

    def case(self, index: int) -> CaseResult:
        """The one that faulted has no answers."""
        batch, function = self.batch, self.batch.function
        number, first = batch.first_number + index, batch.leading_to(index).first_number
        case = CaseResult(number, function.name, first, self._inputs(index), [], {}, {})
        if index < len(self.theirs):
            case.ours, case.theirs = self.ours[index], self.theirs[index]
            case.differs = self.differs(index)
        if case.differs and function.name == "lane":
            section, level = (self.rules.before[n][index].item() for n in ("section", "level"))
            lanes = [case.ours["lane"], case.theirs["lane"]]
            case.notes += lane_notes(batch.course, section, level, lanes)
        return case

    def _inputs(self, index: int) -> Inputs:
        """What the case's sequence gave so far, and the state that it starts from."""
        batch, before, case = self.batch, self.rules.before, self.batch.cases[index]
        names = [name for each in batch.leading_to(index).cases for name in each.inputs]
        if index < len(self.theirs) and not batch.function.restated:
            names += [name for name in self.theirs[index] if name in before]
        (inputs,) = rows_of(before, names, slice(index, index + 1)) or [{}]
        if batch.function.own is not None and case.carried and index <= len(self.theirs):
            left, kept = self.theirs[index - 1], inputs.keys() - case.written()
            inputs |= {name: left[name] for name in left if name in kept}
        return inputs


class Comparer:
    """`ours` is what the reference is compared with. Without it, answers are only recorded."""

    def __init__(self, result: Measurement, ours: Side | None, theirs: Side) -> None:
        self._result, self._ours, self._theirs = result, ours, theirs
        self._mismatches: dict[tuple[Suspects, str], list[int]] = {}
        label, result.compared_with, _ = ours or Side("")
        result.labels, result.reference = (label, theirs.label), theirs.description

    def add(self, batch: Batch, only_last: bool = False) -> None:
        compared, result = Compared(batch, self._ours, self._theirs), self._result
        if not compared.fault and not compared.theirs[0]:
            result.not_run[batch.set_name] = ["an answer that both sides give"]
            return
        counts, last = result.sets.setdefault(batch.set_name, SetResult()), len(batch.cases) - 1
        suspects = Suspects()
        for index, theirs in enumerate(compared.theirs):
            differs = compared.differs(index)
            suspects = compared.blame(index, suspects) if differs else ()
            if only_last and index < last:
                continue
            for name in theirs:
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
                result.recorded.append((batch.cases[index].inputs, theirs))
        if only_last:
            result.case = compared.case(last)
        if fault := compared.fault:
            counts.cases += 1
            number = batch.first_number + (last if only_last else len(compared.theirs))
            counts.fault = Failure(number, fault.address, fault.cause)

    def finish(self) -> None:
        self._result.causes = list(grouped(self._mismatches))
        for name in self._result.sets:
            self._result.not_run.pop(name, None)

    def _smallest(self, batch: Batch, first: CaseResult, suspects: Suspects) -> CaseResult | None:
        """The mismatch as a single call with few and round inputs, if both sides can be asked."""
        if not (self._theirs.ask and self._ours and (self._ours.ask or self._ours is RULES)):
            return None
        function, found = batch.function, list[CaseResult]()

        def probe(cases: list[Inputs], is_strict: bool) -> Iterator[int]:
            for place, compared, index in reversed(list(self._differing(batch, cases))):
                if is_strict:
                    now = compared.blame(index)
                    if now != suspects and not (now and set(now) <= set(suspects)):
                        continue
                    found.append(compared.case(index))
                yield place

        start = {name: value for name, value in first.inputs.items() if name in function.inputs()}
        # A port or a version may not survive inputs that no generator makes. What was found stands.
        with suppress(Exception):
            if list(probe([start], True)):
                smallest = shrunk(function, start, probe)
                left_out = (n for n in start if n not in smallest and n not in first.theirs)
                found[-1].inputs = smallest
                found[-1].defaults = {name: function.default(name) for name in left_out}
        return replace(found[-1], case=first.case, sequence_from=first.case) if found else None

    def _differing(self, batch: Batch, cases: list[Inputs]) -> Iterator[tuple[int, Compared, int]]:
        """Each valid case that differs with no fault: its place, its batch and its index there."""
        trial = replace(batch, cases=[Case(inputs) for inputs in cases])
        faults = list(trial.out_of_range().values()) if cases else [True]
        places = np.flatnonzero(~np.any(faults, axis=0)).tolist()
        while places:
            valid = replace(trial, cases=[trial.cases[n] for n in places], answers={})
            compared = Compared(valid, self._ours, self._theirs, is_counted=False)
            answered = len(compared.theirs)
            yield from ((places[n], compared, n) for n in range(answered) if compared.differs(n))
            places = places[answered + 1 :]


def grouped(mismatches: Mapping[tuple[Suspects, str], Sequence[int]]) -> Iterator[Cause]:
    """Puts each down to the suspect that accounts for most. A value is a count and a first case."""
    # A fault in stepping or passing can look like any of their oddities, so those two rules are
    # offered last for such cases. They count there only if they often stand first as well.
    unlikely = set()
    for rule in (STEP, PASS):
        offered = [(key[0][0], count) for key, (count, _) in mismatches.items() if rule in key[0]]
        if sum(n for head, n in offered if head == rule) < _OFTEN * sum(n for _, n in offered):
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
        rules = [r for r in counts if counts[r] == total and all(r in key[0] for key in taken)]
        first: dict[str, int] = {}
        for (_, name), (_, case) in taken.items():
            first[name] = min(first.get(name, case), case)
        name, evidence, what = (" or ".join(dict.fromkeys(p)) for p in zip(*rules, strict=True))
        yield Cause(name, evidence, what, total, first)
