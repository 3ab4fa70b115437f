"""The sets. Case N of one depends on the seed and the course, but not on how many are run."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any

from podrace.measure.sets import generators as make
from podrace.measure.sets.case_batch import (
    BATCH_SIZE,
    LAPS,
    LONGEST_SEQUENCE,
    Batch,
    Case,
    CaseSet,
    Inputs,
    plain_values,
)
from podrace.measure.sets.course_map import CourseMap
from podrace.measure.sets.tangle import tangled_course, with_mixed_lanes
from podrace.measure.vocabulary import CAR_STATE, ORIGIN, POSITION, RUN
from podrace.support.errors import InputError
from podrace.track.choices import MOST_CARS, Edition

_UNIT = ("unit_x", "unit_y", "unit_z")
_MOVE = (*ORIGIN, *POSITION)
_QUADS = tuple(f"gates.{part}_{axis}" for part in ("corner", "normal") for axis in POSITION)
_GRAPH = (
    *(f"points.{axis}|lane_points.{axis}" for axis in POSITION),
    "links.first_point|links.lane",
    "links.point_count|links.last_point|points.next",
    "links.end_node",
    "nodes.out_links|nodes.first_out",
)
_POINT = "path_point|link+point_number"
_TRACKED = (*POSITION, _POINT, *_GRAPH)
_TRACKER = ("link", "path_point", "value")
_WRONG_WAY = ("wrong_way_frames", "wrong_way")
_FORKS = tuple(f"nodes.{axis}" for axis in POSITION)
_WAY_BACK = ("links.start_node", "nodes.in_links|nodes.first_in")
_LANE_CHOICE = ("section", "level", "sections.first_lane", "sections.lane_count", "lanes.level")
_PLACES = "cars.place|order.car"
_PROGRESS = ("cars.lap", "cars.checkpoint")
_SCANNED = ("car", *_PROGRESS, "cars.value|points.value")

_ALL = (
    CaseSet("normalise", make.normalise_cases, _UNIT, POSITION, _UNIT),
    CaseSet(
        "gate",
        make.gate_cases,
        answers=("direction", "crossed", "share"),
        needs=(*_MOVE, "gate", *_QUADS),
        needed_answers=("direction|crossed",),
    ),
    CaseSet("tracker", make.tracker_cases, (*_TRACKER, "stepped"), (*_TRACKED, *_FORKS), (_POINT,)),
    CaseSet("order", make.order_cases, ("order", "place"), _SCANNED, (_PLACES,), MOST_CARS),
    CaseSet(
        "relocate",
        make.relocate_cases,
        ("path_point",),
        (*POSITION, *_GRAPH),
        (_POINT,),
        restated="path_point",
    ),
    CaseSet("fold", make.fold_cases, ("found",), (*_TRACKED, *_WAY_BACK), ("found",)),
    CaseSet(
        "human",
        make.human_cases,
        answers=(*_TRACKER, *RUN, "runs_to_wait", "distance_against", *_WRONG_WAY, "stepped"),
        needs=(*_TRACKED, *_FORKS, *_WAY_BACK),
        needed_answers=(_POINT, *RUN, *_WRONG_WAY),
    ),
    CaseSet(
        "frame",
        make.frame_cases,
        answers=("order", *CAR_STATE, "stamps", "clock", "finishers"),
        needs=(*(f"cars.{value}" for value in _MOVE), *_QUADS, *_GRAPH, "frame_length"),
        needed_answers=(_PLACES, *_PROGRESS),
        cars=MOST_CARS,
    ),
    CaseSet("lane", make.lane_cases, ("lane",), _LANE_CHOICE, ("lane",), restated="level"),
)
SETS = {each.name: each for each in _ALL}
# One more set calls each of those functions in turn, on small generated courses.
TANGLE = "tangle"

_TANGLED_BATCH = 100
_SHARE_IDLE = 0.01


@dataclass(frozen=True)
class CaseSource:
    course_map: CourseMap
    seed: int
    edition: Edition | None  # None mixes both
    functions: Mapping[str, CaseSet]
    # For each function, the inputs that its profile can give it. Without a profile, all vary.
    placed: Mapping[str, Collection[str]] | None = None
    not_varied: dict[str, dict[str, None]] = field(default_factory=dict)  # for each set so far

    def batches(self, name: str, count: int, only: int | None) -> Iterator[Batch]:
        """The first so many cases, or only the batch that holds one."""
        size, last = _TANGLED_BATCH if name == TANGLE else BATCH_SIZE, only or count
        for start in range((only - 1) // size * size if only else 0, last, size):
            yield self._batch(name, start, min(size, last - start))

    @cached_property
    def _mixed_lanes(self) -> CourseMap:
        return CourseMap(with_mixed_lanes(self.course_map.course, Random(f"{self.seed} lanes")))

    def _batch(self, name: str, start: int, count: int) -> Batch:
        rng, chosen, course_map = Random(f"{self.seed} {name} {start}"), name, self.course_map
        if name == TANGLE:
            turns = [(function, True) for function in self.functions]
            turns += [("frame", False)] * ("frame" in self.functions)
            chosen, with_paths = turns[start // _TANGLED_BATCH % len(turns)]
            course_map = CourseMap(tangled_course(rng, with_paths))
        elif self.functions[name] is SETS["lane"]:
            course_map = self._mixed_lanes
        batch = Batch(name, self.functions[chosen], course_map.course, start + 1, [])
        is_ours = batch.function is SETS.get(chosen)
        while len(batch.cases) < count:
            either = rng.choice((Edition.GOLD, Edition.FIRST))
            made = batch.function.make(course_map, rng)
            sequence = list(made) if is_ours else _users_sequence(name, made)
            if chosen in ("tracker", "human", "frame"):
                is_first = (self.edition or either) == Edition.FIRST
                sequence[0].setdefault("first_edition", int(is_first))
            if chosen == "human" and is_ours and rng.random() < _SHARE_IDLE and len(sequence) == 1:
                sequence[0]["racing"] = 0
            batch.cases += [Case(inputs, step > 0) for step, inputs in enumerate(sequence)]
        del batch.cases[count:]
        if not is_ours:
            batch.check("the generator")
        for case in batch.cases if self.placed else ():
            self._hold_still(batch, case.inputs)
        return batch

    def _hold_still(self, batch: Batch, inputs: Inputs) -> None:
        """Leaves out what the executable cannot be given, since it could never agree on that."""
        placed = (self.placed or {})[batch.function.name]
        for name in [name for name in inputs if name not in placed and name != "first_edition"]:
            inputs.pop(name, None)
            self.not_varied.setdefault(batch.set_name, {})[name] = None
            if name in ORIGIN and batch.function.name == "relocate":  # so that it has not moved
                inputs[name] = inputs.get(name.removeprefix("from_"), 0)
            if name == "finished" and batch.function.name == "frame":
                inputs["lap"] = [min(lap, LAPS) for lap in inputs.get("lap", [0] * MOST_CARS)]
                inputs.pop("finishers", None)


def _users_sequence(name: str, made: Any) -> list[Inputs]:
    is_single = isinstance(made, Mapping) or not isinstance(made, Iterable)
    given = [made] if is_single else list(islice(made, LONGEST_SEQUENCE + 1))
    try:
        if not 0 < len(given) <= LONGEST_SEQUENCE:
            most = f"{LONGEST_SEQUENCE:,}"
            raise ValueError(f"each call must give one case, or a sequence of up to {most}")
        return [plain_values(inputs) for inputs in given]
    except ValueError as error:
        raise InputError("the generator", f"{name}: {error}") from error
