"""Says exactly what a profile lacks for a job, so that nothing is guessed."""

from collections.abc import Collection, Iterable

from podrace.measure.profile import Callee, MemoryLayout, Profile, Slot
from podrace.measure.sets.case_batch import INPUTS
from podrace.measure.sets.case_sets import SETS
from podrace.measure.vocabulary import CALL, CARS
from podrace.support.errors import InputError


class IncompleteProfileError(InputError):
    def __init__(self, source: str, gaps: dict[str, list[str]]) -> None:
        lists = (f"{job} needs {', '.join(lacking)}" for job, lacking in gaps.items())
        super().__init__(source, f"is incomplete: {'; '.join(lists)}")
        self.gaps = gaps


def gaps_in_sets(profile: Profile, wanted: Collection[str] = ()) -> dict[str, list[str]]:
    """What each set lacks. It is an error if any set named lacks anything, or if all sets do."""
    gaps = {name: gaps for name in SETS if (gaps := missing_for_set(profile, name))}
    named = {name: gaps[name] for name in wanted if name in gaps}
    if named or (not wanted and len(gaps) == len(SETS)):
        raise IncompleteProfileError(profile.source, named or gaps)
    return {} if wanted else gaps


def missing_for_set(profile: Profile, name: str) -> list[str]:
    function = profile.functions.get(name, Callee())
    unknown = [part for part in ("address", "arguments") if getattr(function, part) is None]
    reachable = profile.reachable(function.arguments or [])
    unmet = unmet_needs(SETS[name].needs, reachable, function.arguments or [])
    unmet += unmet_needs(SETS[name].needed_answers, reachable, filter(None, [function.returns]))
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
