"""The sets. Case N of one depends on the seed and the course, but not on how many are run."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

from podrace.measure.sets import generators
from podrace.measure.sets.case_batch import BATCH_SIZE, LAPS, Batch, Case, CaseSet, users_sequence
from podrace.measure.sets.course_map import CourseMap
from podrace.measure.sets.tangle import tangled_course, with_mixed_lanes
from podrace.measure.vocabulary import CAR_STATE, ORIGIN, RUN, UNIT
from podrace.track.choices import MOST_CARS, Edition

_TRACKER = ("link", "path_point", "value")
_FOLLOWER = (*RUN, "runs_to_wait", "distance_against", "wrong_way_frames", "wrong_way")
_STANDINGS = ("order", *CAR_STATE, "stamps", "clock", "finishers")
_ALL = (
    CaseSet("normalise", generators.normalise_cases, UNIT),
    CaseSet("gate", generators.gate_cases, ("direction", "crossed", "share")),
    CaseSet("tracker", generators.tracker_cases, (*_TRACKER, "stepped")),
    CaseSet("order", generators.order_cases, ("order", "place"), MOST_CARS),
    CaseSet("relocate", generators.relocate_cases, ("path_point",), restated="path_point"),
    CaseSet("fold", generators.fold_cases, ("found",)),
    CaseSet("human", generators.human_cases, (*_TRACKER, *_FOLLOWER, "stepped")),
    CaseSet("frame", generators.frame_cases, _STANDINGS, MOST_CARS),
    CaseSet("lane", generators.lane_cases, ("lane",), restated="level"),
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
            sequence = list(made) if is_ours else users_sequence(name, made)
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

    def _hold_still(self, batch: Batch, inputs: dict[str, Any]) -> None:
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
