"""Makes a set's cases. Case N depends on the seed and the course, but not on how many are run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from podrace.measure.sets.case_batch import Batch, Case
from podrace.measure.sets.case_sets import TANGLE
from podrace.measure.sets.course_map import CourseMap
from podrace.measure.sets.field_cases import frame_cases, gate_cases, normalise_cases, order_cases
from podrace.measure.sets.path_cases import fold_cases, human_cases, relocate_cases, tracker_cases
from podrace.measure.sets.tangle import tangled_course
from podrace.track.choices import Edition

_BATCH, _TANGLED_BATCH = 500, 100
_SHARE_IDLE = 0.01

# Each yields a single case, or one sequence.
_MAKERS = {
    "normalise": normalise_cases,
    "gate": gate_cases,
    "tracker": tracker_cases,
    "order": order_cases,
    "relocate": relocate_cases,
    "fold": fold_cases,
    "human": human_cases,
    "frame": frame_cases,
}
_DEPEND_ON_EDITION = ("tracker", "human", "frame")


@dataclass(frozen=True)
class CaseSource:
    terrain: CourseMap
    seed: int
    edition: Edition | None  # None mixes both
    tangled_functions: Sequence[str] = tuple(_MAKERS)
    can_idle: bool = False  # the executable has a switch without which its follower does nothing

    def first(self, name: str, count: int) -> Iterator[Batch]:
        size = _size(name)
        for start in range(0, count, size):
            yield self._batch(name, start, min(size, count - start))

    def leading_to(self, name: str, number: int) -> Batch:
        """One case, counted from 1, after those of its sequence that come before it."""
        index = (number - 1) % _size(name)
        batch = self._batch(name, number - 1 - index, index + 1)
        while batch.cases[index].carried:
            index -= 1
        return replace(batch, first_number=batch.first_number + index, cases=batch.cases[index:])

    def _batch(self, name: str, start: int, count: int) -> Batch:
        rng, function, terrain = Random(f"{self.seed} {name} {start}"), name, self.terrain
        if name == TANGLE:
            turns = [(function, True) for function in self.tangled_functions]
            turns += [("frame", False)] * ("frame" in self.tangled_functions)
            function, with_paths = turns[start // _TANGLED_BATCH % len(turns)]
            terrain = CourseMap(tangled_course(rng, with_paths))
        cases: list[Case] = []
        while len(cases) < count:
            either = rng.choice((Edition.GOLD, Edition.FIRST))
            opening, *rest = _MAKERS[function](terrain, rng)
            if function in _DEPEND_ON_EDITION:
                opening.inputs["first_edition"] = int((self.edition or either) == Edition.FIRST)
            if function == "human" and rng.random() < _SHARE_IDLE and self.can_idle and not rest:
                opening.inputs["racing"] = 0
            cases += [opening, *rest]
        return Batch(name, function, terrain.course, start + 1, cases[:count])


def _size(name: str) -> int:
    return _TANGLED_BATCH if name == TANGLE else _BATCH
