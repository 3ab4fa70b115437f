"""Measures any function, from Python. docs/functions.md describes it."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from podrace.files.toml_file import suggestion
from podrace.measure.experiment import USUAL_CASES, Experiment
from podrace.measure.measurement import Measurement
from podrace.measure.profile import Profile, load_profile
from podrace.measure.reference import PROFILE
from podrace.measure.run import MeasuringRun
from podrace.measure.sets import case_batch
from podrace.measure.sets.case_batch import Answered, Batch, CaseMaker, CaseSet, Inputs, Reply
from podrace.measure.sets.case_sets import SETS, TANGLE
from podrace.measure.sets.course_map import CourseMap
from podrace.measure.summary import summary_of
from podrace.measure.vocabulary import CALL, CAR_STATE, CARS, GIVEN, ORDER, OUTCOMES, RACE
from podrace.support.errors import InputError
from podrace.track.choices import MOST_CARS, Difficulty, Edition

Version = Callable[[CourseMap, Inputs], Any]
FilePath = str | PathLike[str]

_CAN_CHANGE = (*OUTCOMES, *CAR_STATE, *RACE, *GIVEN, "stamps", "order")
_OPTIONS = {"exe": Path, "save": Path, "track": str, "difficulty": Difficulty, "edition": Edition}


class FunctionResult(Measurement):
    def __str__(self) -> str:
        return summary_of(self)


def measure_function(
    profile: FilePath | None,
    function: str,
    cases: CaseMaker | None = None,
    version: Version | None = None,
    *,
    count: int = USUAL_CASES,
    cars: int = 1,
    answers: Sequence[str] = (),
    **options: Any,
) -> FunctionResult:
    """Calls `[functions.<function>]` of the profile on `count` cases, and compares with `version`.

    `options` are those of `podrace measure`. Without `exe`, it runs the stand-in.
    """
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: kind(given[name]) for name, kind in _OPTIONS.items() if name in given}
    if isinstance(given.get("watch"), str):
        given["watch"] = [given["watch"]]
    path = str(profile) if profile else None
    asked = Experiment(profile=path, sets=[function], cases=count, **given)
    if count < 1 or not 1 <= cars <= MOST_CARS:
        raise InputError(function, f"needs a count of 1 or more, and 1 to {MOST_CARS} cars")
    if asked.check or (version and asked.port):
        raise InputError(function, "takes a version or a port, and no file to check")
    if function in SETS:
        chosen = SETS[function]._replace(make=cases) if cases else SETS[function]
    else:
        chosen = _own_function(load_profile(path or PROFILE), function, cases, cars, answers)
    name = f"your `{getattr(version, '__name__', 'version')}`"
    side = case_batch.Side("yours", name, _Version(version, name).answers) if version else None
    return FunctionResult(**vars(MeasuringRun(asked, None, chosen, side).result()))


def _own_function(
    profile: Profile, name: str, make: CaseMaker | None, cars: int, answers: Sequence[str]
) -> CaseSet:
    if name not in profile.functions or name == TANGLE:
        hint = suggestion(name, [*profile.functions])
        raise InputError(profile.source, f"has no [functions.{name}]; {hint}")
    if make is None:
        raise InputError(name, "is not one of our sets, so it needs a generator of cases")
    function = profile.functions[name]
    pointed_at = {slot.to or slot.address_of for slot in function.arguments or []}
    # Each value that can be read back, and whether it is compared unless `answers` chooses.
    readable = {function.returns.value: True} if function.returns else {}
    for layout in profile.reachable(function.arguments or []):
        for each in layout.fields if layout.rows in (CALL, CARS, ORDER) else ():
            value = layout.answer_in(each)
            if value in _CAN_CHANGE or value in profile.values:
                readable.setdefault(value, layout.name in pointed_at or value in profile.values)
    for value in set(answers).difference(readable):
        raise InputError(profile.source, f"gives {name} no way to answer '{value}'")
    chosen = tuple(answers or (value for value, is_usual in readable.items() if value and is_usual))
    if not chosen:
        cause = f"does not say what {name} answers: give it `returns`, or pass `answers`"
        raise InputError(profile.source, cause)
    return CaseSet(name, make, chosen, cars, own=profile.values)


class _Version:
    """Calls the user's function for each case, and carries its state through a sequence."""

    def __init__(self, version: Version, name: str) -> None:
        self._version, self._name = version, name
        self._course: CourseMap | None = None

    def answers(self, batch: Batch, rules: Answered, _: bool) -> Reply:
        if self._course is None or self._course.course is not batch.course:
            self._course = CourseMap(batch.course)
        names, state, answers = batch.function.answers, Inputs(), []
        given = [name for name in rules.before if name != "carried"]
        rows = case_batch.rows_of(rules.before, given)
        for index, (case, fresh) in enumerate(zip(batch.cases, rows, strict=True)):
            written = {name: fresh[name] for name in case.written() if name in fresh}
            state = state | written if case.carried else fresh
            changes = self._version(self._course, {name: _usable(state[name]) for name in state})
            if not isinstance(changes, Mapping):
                changes = {} if changes is None else {names[0]: changes}
            try:
                state = state | batch.settled(case_batch.plain_values(changes), names)
            except ValueError as error:
                cause = f"{batch.label(index)}: {error}. The answers are: {', '.join(names)}"
                raise InputError(self._name, cause) from error
            answers.append({name: state.get(name, 0) for name in names})
            state = {name: value for name, value in state.items() if name not in OUTCOMES}
        return answers, None


def _usable(value: Any) -> Any:
    """A copy that the version may change, with floats for the words that stand for some."""
    if isinstance(value, list):
        return [_usable(part) for part in value]
    return float(value) if isinstance(value, str) else value
