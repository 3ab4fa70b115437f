"""Says exactly what a profile lacks for a job, so that nothing is guessed."""

from collections.abc import Collection, Iterable

from podrace.measure.profile import CallSpec, MemoryLayout, Profile, Slot
from podrace.measure.sets.case_batch import INPUTS
from podrace.measure.vocabulary import CALL, CARS, ORIGIN, POSITION, RUN, UNIT
from podrace.support.errors import InputError

# A need is written `table.value`, or bare for the calling car's or the call's own. `a|b` is met by
# either, and `a+b` only by both.
_MOVE = (*ORIGIN, *POSITION)
_QUADS = tuple(f"gates.{part}_{axis}" for part in ("corner", "normal") for axis in POSITION)
_GRAPH = (
    *(f"points.{axis}|lane_points.{axis}" for axis in POSITION),
    "links.first_point|links.lane",
    "links.point_count|links.last_point|points.next",
    "links.end_node",
    "nodes.out_links|nodes.first_out",
)
_POINT, _PLACES = "path_point|link+point_number", "cars.place|order.car"
_TRACKED = (*POSITION, _POINT, *_GRAPH)
_FORKS = tuple(f"nodes.{axis}" for axis in POSITION)
_WAY_BACK = ("links.start_node", "nodes.in_links|nodes.first_in")
_LANE_CHOICE = ("section", "level", "sections.first_lane", "sections.lane_count", "lanes.level")
_MOVES, _PROGRESS = [f"cars.{value}" for value in _MOVE], ("cars.lap", "cars.checkpoint")
# The least that a profile must place: for each set's inputs, and for its answers.
_NEEDS = {
    "normalise": (POSITION, UNIT),
    "gate": ((*_MOVE, "gate", *_QUADS), ("direction|crossed",)),
    "tracker": ((*_TRACKED, *_FORKS), (_POINT,)),
    "order": (("car", *_PROGRESS, "cars.value|points.value"), (_PLACES,)),
    "relocate": ((*POSITION, *_GRAPH), (_POINT,)),
    "fold": ((*_TRACKED, *_WAY_BACK), ("found",)),
    "human": ((*_TRACKED, *_FORKS, *_WAY_BACK), (_POINT, *RUN, "wrong_way_frames", "wrong_way")),
    "frame": ((*_MOVES, *_QUADS, *_GRAPH, "frame_length"), (_PLACES, *_PROGRESS)),
    "lane": (_LANE_CHOICE, ("lane",)),
}


class IncompleteProfileError(InputError):
    def __init__(self, source: str, gaps: dict[str, list[str]]) -> None:
        lists = (f"{job} needs {', '.join(lacking)}" for job, lacking in gaps.items())
        super().__init__(source, f"is incomplete: {'; '.join(lists)}")
        self.gaps = gaps


def gaps_in_sets(profile: Profile, wanted: Collection[str] = ()) -> dict[str, list[str]]:
    """What each set lacks. It is an error if any set named lacks anything, or if all sets do."""
    gaps = {name: gaps for name in _NEEDS if (gaps := missing_for_set(profile, name))}
    named = {name: gaps[name] for name in wanted if name in gaps}
    if named or (not wanted and len(gaps) == len(_NEEDS)):
        raise IncompleteProfileError(profile.source, named or gaps)
    return {} if wanted else gaps


def missing_for_set(profile: Profile, name: str) -> list[str]:
    function, (inputs, answers) = profile.functions.get(name, CallSpec()), _NEEDS[name]
    unknown = [part for part in ("address", "arguments") if getattr(function, part) is None]
    reachable = profile.reachable(function.arguments or [])
    unmet = unmet_needs(inputs, reachable, function.arguments or [])
    unmet += unmet_needs(answers, reachable, filter(None, [function.returns]))
    gaps = [f"functions.{name}.{part}" for part in unknown]
    return gaps + describe_needs(profile, dict.fromkeys(unmet), reachable)


def unmet_needs(
    needs: Iterable[str], layouts: Iterable[MemoryLayout], words: Iterable[Slot] = ()
) -> list[str]:
    placed = {slot.value for slot in words}
    for layout in layouts:
        values = [field.value for field in layout.fields]
        placed.update(f"{layout.rows}.{value}" for value in values)
        placed.update(values if layout.rows in (CALL, CARS) else [])
    return [n for n in needs if not any(placed >= set(way.split("+")) for way in n.split("|"))]


def describe_needs(
    profile: Profile, unmet: Collection[str], reachable: list[MemoryLayout]
) -> list[str]:
    """A need that a structure would meet, if only it could be found, is put down to that."""
    gaps = []
    for layout in profile.layouts.values():
        left = unmet_needs(unmet, [layout])
        if layout not in reachable and len(left) < len(unmet):
            gaps.append(f"structures.{layout.name}.address (or a pointer to it)")
            unmet = left
    return gaps + [_in_words(need) for need in unmet]


def _in_words(need: str) -> str:
    first, *others = need.replace("+", " and ").split("|")
    return f"{first} (or {', or '.join(others)})" if others else first


def placed_inputs(profile: Profile, name: str) -> set[str]:
    """The inputs that a function can be given, in whatever form."""
    arguments = profile.functions[name].arguments or []
    layouts = profile.reachable(arguments)
    forms = {"path_point": "path_point|point_number|link|value", "place": "place|order.car"}
    needs = {value: forms.get(value, value) for value in (*INPUTS, *profile.values)}
    unmet = unmet_needs(needs.values(), layouts, arguments)
    return {value for value, need in needs.items() if need not in unmet}
