"""A measurement as text, in 100 columns and with all that its reader needs, so it can be pasted."""

import itertools
import json
import textwrap
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from podrace.measure.measurement import Access, BranchReport, CaseResult, Measurement, Watched
from podrace.support.errors import printable

STAND_IN_NOTE = "Agreement with the stand-in says nothing about the original game."

_WIDTH = 100
_BRANCHES_SHOWN = 20

# Given a set and a case, how to run that case again.
Again = Callable[[str, int], str]


def summary_of(result: Measurement, again: Again = lambda _, case: f"pass case={case}") -> str:
    parts: list[Iterable[str]] = [_heading(result), _counts(result), _causes(result)]
    parts += [_troubles(result, name, again) for name in result.sets]
    if result.not_run:
        parts.append(["Not run:", *gap_lines(result.not_run)])
    if result.branches and not result.watched:
        parts.append(_branch_lines(result.branches))
    parts += map(_watched_lines, result.watched)
    parts.append([STAND_IN_NOTE] if result.stand_in else [])
    return "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in parts)))


def gap_lines(gaps: dict[str, list[str]]) -> Iterator[str]:
    for job, lacking in gaps.items():
        yield from _wrapped(f"  {job + ' needs':<16}", "; ".join(lacking))


def _heading(result: Measurement) -> Iterator[str]:
    ours, theirs = result.labels
    yield f"Reference: {result.reference} ({theirs})"
    against = f"{result.compared_with} ({ours})" if ours else "nothing; only recorded"
    yield f"Against:   {against}"
    yield f"Track:     {result.track}"
    yield f"Run with:  {result.settings}"


def _counts(result: Measurement) -> Iterator[str]:
    is_compared, width = bool(result.compared_with), max(10, *map(len, [*result.sets, ""]))
    last = "Compared" if is_compared else "Recorded"
    yield f"{'Set':<{width}}{'Matched':>10}{'Cases':>11}  {last}"
    for name, counts in result.sets.items():
        matched = f"{counts.matched:,}" if is_compared else "-"
        start = f"{name:<{width}}{matched:>10}{counts.cases:>11,}  "
        answers = (f"{key} ({n:,} differ)" if n else key for key, n in counts.differing.items())
        yield from _wrapped(start, ", ".join(answers) or "nothing")
        if counts.not_varied:
            still = ", ".join(counts.not_varied)
            yield from _wrapped(" " * len(start), f"Not placed, so not varied: {still}")


def _causes(result: Measurement) -> Iterator[str]:
    if not result.causes:
        return
    yield f"{'Rule':<10}{'Evidence':<12}{'Cases':>9}  What decided them, and the first"
    for cause in result.causes:
        first = ", ".join(f"{name} case {case}" for name, case in cause.first.items())
        start = f"{cause.rule:<9} {cause.evidence:<12}{cause.cases:>9,}  "
        yield from _wrapped(start, f"{cause.what}: {first}")
    broken = dict.fromkeys(cause.rule for cause in result.causes if cause.evidence == "reported")
    if broken:
        yield f"This breaks what is reported of the original: {', '.join(broken)}."
    elif all(cause.evidence and "reported" not in cause.evidence for cause in result.causes):
        yield "It differs only where we guessed or inferred."


def _troubles(result: Measurement, name: str, again: Again) -> Iterator[str]:
    counts = result.sets[name]
    if case := result.case or counts.first_mismatch:
        title = f"{'' if result.case else 'First mismatch: '}{name} case {case.case}"
        if case.function != name:
            title += f" ({case.function})"
        if case.sequence_from != case.case:
            title += f", in a sequence from case {case.sequence_from}"
        if result.case or not counts.smallest:
            yield from (title, *_case_lines(case, result.labels))
        if counts.smallest:
            yield f"{'The same' if result.case else title}, shrunk to a single call"
            yield from _case_lines(counts.smallest, result.labels)
        if not result.case:
            yield f"  Run it again: {again(name, case.case)}"
    if counts.fault:
        yield f"Stopped at {counts.fault.what}"
        if not result.case:
            yield f"  Run it again: {again(name, counts.fault.case)}"


def _case_lines(case: CaseResult, labels: tuple[str, str]) -> Iterator[str]:
    yield from _wrapped("  Inputs: ", _assignments(case.inputs) or "all as they are when left out")
    if case.defaults:
        yield from _wrapped("  Left out, so: ", _assignments(case.defaults))
    # A whole field's answers would bury the few that matter.
    is_long = len(_value(case.ours)) > 4 * _WIDTH and case.differs
    for key in case.differs if is_long else case.theirs:
        if key in case.differs:
            yield f"  {key:<18}{labels[0]:<8}{_value(case.ours[key])}"
        label = labels[1] if key in case.differs or not case.ours else "both"
        yield f"  {'' if key in case.differs else key:<18}{label:<8}{_value(case.theirs[key])}"
    if is_long:
        yield "  The other answers agree."
    yield from (f"  {note}" for note in case.notes)


def _assignments(values: dict[str, object]) -> str:
    return " ".join(f"{name}={_value(value)}" for name, value in values.items())


def _branch_lines(report: BranchReport) -> Iterator[str]:
    yield (
        f"Conditional branches: {report.both_ways} went both ways, {len(report.one_way)} only one"
        f" way, and {len(report.never_reached)} were never reached."
    )
    branches = sorted(report.one_way, key=lambda each: not each.landmarks) + report.never_reached
    for branch in branches[:_BRANCHES_SHOWN]:
        landmarks = f", beside {' and '.join(branch.landmarks)}" if branch.landmarks else ""
        yield f"  {branch.address:#x}  {branch.within}  {branch.went}{landmarks}"
        if branch.landmarks:
            yield from (f"      {line}" for line in branch.code)
    if len(branches) > _BRANCHES_SHOWN:
        yield f"  ... and {len(branches) - _BRANCHES_SHOWN} more, which --json lists."


def _watched_lines(watched: Watched) -> Iterator[str]:
    where = "" if watched.asked.startswith(watched.structure) else f", in {watched.structure}"
    if not watched.accesses:
        yield f"Nothing read or wrote {watched.asked}{where}."
    elif watched.is_whole:
        yield f"Offsets of {watched.asked} that were touched:"
        yield f"  {'Offset':>6}{'Bytes':>7}{'Reads':>11}{'Writes':>11}  In the profile"
        for first, counts in _summed(watched, "offset", "size"):
            yield f"  {first.offset:>6}{first.size:>7}{counts}  {', '.join(first.fields) or '?'}"
    else:
        yield f"Instructions that read or wrote {watched.asked}{where}:"
        yield f"  {'Address':<12}{'Within':<26}{'Reads':>11}{'Writes':>11}  Instruction"
        for first, counts in _summed(watched, "address"):
            yield f"  {first.address:<#12x}{first.within:<26}{counts}  {first.code}"


def _summed(watched: Watched, *names: str) -> Iterator[tuple[Access, str]]:
    key = attrgetter(*names)
    for _, group in itertools.groupby(sorted(watched.accesses, key=key), key):
        alike = list(group)
        yield alike[0], f"{sum(a.reads for a in alike):>11,}{sum(a.writes for a in alike):>11,}"


def _value(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _wrapped(start: str, text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start))
