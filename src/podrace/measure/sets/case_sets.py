"""The sets. Case N of one depends on the seed and the course, but not on how many are run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from podrace.measure.sets.case_batch import BATCH_SIZE, Batch, Case, CaseSet
from podrace.measure.sets.course_map import CourseMap
from podrace.measure.sets.field_cases import frame_cases, gate_cases, normalise_cases, order_cases
from podrace.measure.sets.path_cases import fold_cases, human_cases, relocate_cases, tracker_cases
from podrace.measure.sets.tangle import tangled_course
from podrace.measure.vocabulary import CAR_STATE, ORIGIN, POSITION, RUN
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
_PLACES = "cars.place|order.car"
_PROGRESS = ("cars.lap", "cars.checkpoint")

_ALL = (
    CaseSet("normalise", normalise_cases, POSITION, _UNIT, _UNIT, needs_paths=False),
    CaseSet(
        "gate",
        gate_cases,
        (*_MOVE, "gate", *_QUADS),
        ("direction|crossed",),
        ("direction", "crossed", "share"),
        needs_paths=False,
    ),
    CaseSet("tracker", tracker_cases, (*_TRACKED, *_FORKS), (_POINT,), (*_TRACKER, "stepped")),
    CaseSet(
        "order",
        order_cases,
        ("car", *_PROGRESS, "cars.value|points.value"),
        (_PLACES,),
        ("order", "place"),
        MOST_CARS,
    ),
    CaseSet("relocate", relocate_cases, (*POSITION, *_GRAPH), (_POINT,), ("path_point",)),
    CaseSet("fold", fold_cases, (*_TRACKED, *_WAY_BACK), ("found",), ("found",)),
    CaseSet(
        "human",
        human_cases,
        (*_TRACKED, *_FORKS, *_WAY_BACK),
        (_POINT, *RUN, *_WRONG_WAY),
        (*_TRACKER, *RUN, "runs_to_wait", "distance_against", *_WRONG_WAY, "stepped"),
    ),
    CaseSet(
        "frame",
        frame_cases,
        (*(f"cars.{value}" for value in _MOVE), *_QUADS, *_GRAPH, "frame_length"),
        (_PLACES, *_PROGRESS),
        ("order", *CAR_STATE, "stamps", "clock", "finishers"),
        MOST_CARS,
        needs_paths=False,
    ),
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
    tangled_functions: Sequence[str]
    can_idle: bool  # the executable has a switch without which its follower does nothing

    def batches(self, name: str, count: int, only: int | None) -> Iterator[Batch]:
        """The first so many cases, or only the batch that holds one."""
        size, last = _TANGLED_BATCH if name == TANGLE else BATCH_SIZE, only or count
        for start in range((only - 1) // size * size if only else 0, last, size):
            yield self._batch(name, start, min(size, last - start))

    def _batch(self, name: str, start: int, count: int) -> Batch:
        rng, function, course_map = Random(f"{self.seed} {name} {start}"), name, self.course_map
        if name == TANGLE:
            turns = [(function, True) for function in self.tangled_functions]
            turns += [("frame", False)] * ("frame" in self.tangled_functions)
            function, with_paths = turns[start // _TANGLED_BATCH % len(turns)]
            course_map = CourseMap(tangled_course(rng, with_paths))
        cases: list[Case] = []
        while len(cases) < count:
            either = rng.choice((Edition.GOLD, Edition.FIRST))
            opening, *rest = SETS[function].make(course_map, rng)
            if function in ("tracker", "human", "frame"):
                opening.inputs["first_edition"] = int((self.edition or either) == Edition.FIRST)
            if function == "human" and rng.random() < _SHARE_IDLE and self.can_idle and not rest:
                opening.inputs["racing"] = 0
            cases += [opening, *rest]
        return Batch(name, SETS[function], course_map.course, start + 1, cases[:count])
