"""What each set gives a function, and what it compares.

A need is written `table.value`, or bare for the calling car's or the call's own. `a|b` is met by
either, and `a+b` only by both.
"""

from typing import NamedTuple

from podrace.measure.vocabulary import CAR_STATE, ORIGIN, POSITION
from podrace.track.choices import MOST_CARS


class CaseSet(NamedTuple):
    cars: int
    needs: tuple[str, ...]  # the least that a profile must place
    needed_answers: tuple[str, ...]
    answers: tuple[str, ...]  # each is compared if the profile places it
    needs_paths: bool = True


TRACKER = "path_point|link+point_number"
TRACKER_VALUES = ("link", "path_point", "value")
FOLLOWER_STATE = ("run_x", "run_y", "run_z", "runs_to_wait", "distance_against")
UNIT_VECTOR = ("unit_x", "unit_y", "unit_z")

_QUADS = tuple(f"gates.{part}_{axis}" for part in ("corner", "normal") for axis in POSITION)
_GRAPH = (
    *(f"points.{axis}|lane_points.{axis}" for axis in POSITION),
    "links.first_point|links.lane",
    "links.point_count|links.last_point|points.next",
    "links.end_node",
    "nodes.out_links|nodes.first_out",
)
_FORKS = tuple(f"nodes.{axis}" for axis in POSITION)
_WAY_BACK = ("links.start_node", "nodes.in_links|nodes.first_in")
_PLACES = "cars.place|order.car"
_PROGRESS = ("cars.lap", "cars.checkpoint")

SETS = {
    "normalise": CaseSet(1, POSITION, UNIT_VECTOR, UNIT_VECTOR, needs_paths=False),
    "gate": CaseSet(
        1,
        (*ORIGIN, *POSITION, "gate", *_QUADS),
        ("direction|crossed",),
        ("direction", "crossed", "share"),
        needs_paths=False,
    ),
    "tracker": CaseSet(
        1, (*POSITION, TRACKER, *_GRAPH, *_FORKS), (TRACKER,), (*TRACKER_VALUES, "stepped")
    ),
    "order": CaseSet(
        MOST_CARS, ("car", *_PROGRESS, "cars.value|points.value"), (_PLACES,), ("order", "place")
    ),
    "relocate": CaseSet(1, (*POSITION, *_GRAPH), (TRACKER,), ("path_point",)),
    "fold": CaseSet(1, (*POSITION, TRACKER, *_GRAPH, *_WAY_BACK), ("found",), ("found",)),
    "human": CaseSet(
        1,
        (*POSITION, TRACKER, *_GRAPH, *_FORKS, *_WAY_BACK),
        (TRACKER, *FOLLOWER_STATE[:3], "wrong_way_frames", "wrong_way"),
        (*TRACKER_VALUES, *FOLLOWER_STATE, "wrong_way_frames", "wrong_way", "stepped"),
    ),
    "frame": CaseSet(
        MOST_CARS,
        (*(f"cars.{value}" for value in (*ORIGIN, *POSITION)), *_QUADS, *_GRAPH, "frame_length"),
        (_PLACES, *_PROGRESS),
        ("order", *CAR_STATE, "stamps", "clock", "finishers"),
        needs_paths=False,
    ),
}

# One more set calls each of those functions in turn, on small generated courses.
TANGLE = "tangle"
