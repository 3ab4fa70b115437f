"""A championship's calendar, drivers and points, as championship.json holds them. No screen."""

import dataclasses
import secrets
from collections.abc import Container, Mapping, Sequence
from itertools import chain, count
from typing import Annotated, NamedTuple, Self

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from podrace.files.car_file import Car
from podrace.game.catalogue import car_key
from podrace.game.player_settings import Choices
from podrace.rules.record import CarResult
from podrace.sim.entrants import Entrant, known_behaviour
from podrace.support.document import Document
from podrace.support.folders import data_folder
from podrace.track.choices import MOST_CARS

VERSION = 1
POINTS = (10, 8, 6, 5, 4, 3, 2, 1)  # ours: the original's are not known

Place = Annotated[int, Meta(ge=0, le=MOST_CARS)]  # 0 is retired, or did not finish


def points_for(place: int) -> int:
    return POINTS[place - 1] if place else 0


class Contender(Struct, frozen=True):
    name: str
    car: str  # its key
    player: bool
    behaviour: int


class Round(Struct, frozen=True):
    track: str  # as `load_track` takes it
    label: str
    places: dict[str, Place] | None = None  # by name. None is yet to be run, and empty called off


class Standing(NamedTuple):
    contender: Contender
    points: int
    places: list[int]  # in each race that was run


class Championship(Struct, frozen=True):
    """Its first race decides who the rivals are. Each change makes a new one."""

    rounds: Annotated[tuple[Round, ...], Meta(min_length=1)]
    choices: Choices  # for every race, but for the track
    contenders: tuple[Contender, ...] = ()
    identity: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))

    @property
    def done(self) -> int:
        """How many rounds are behind it."""
        waiting = (number for number, each in enumerate(self.rounds) if each.places is None)
        return next(waiting, len(self.rounds))

    @property
    def is_under_way(self) -> bool:
        return 0 < self.done < len(self.rounds)

    @property
    def next_round(self) -> Round | None:
        return self.rounds[self.done] if self.done < len(self.rounds) else None

    @property
    def stage(self) -> str:
        return f"Race {self.done + 1} of {len(self.rounds)}" if self.next_round else "Finished"

    def table(self, rounds: int | None = None) -> list[Standing]:
        """After all or so many rounds. Ties go by wins, seconds and so on, then the latest race."""
        run = [each.places for each in self.rounds[:rounds] if each.places]
        table = []
        for contender in self.contenders:
            places = [race.get(contender.name, 0) for race in run]
            table.append(Standing(contender, sum(map(points_for, places)), places))

        def merit(standing: Standing) -> tuple[int, ...]:
            counts = (standing.places.count(place) for place in range(1, MOST_CARS + 1))
            return standing.points, *counts, *map(points_for, reversed(standing.places))

        # Among those who are level even so, a player has yet to beat anyone.
        return sorted(
            table, key=lambda each: (merit(each), not each.contender.player), reverse=True
        )

    def grid(self, field: Sequence[Entrant], cars: Sequence[Car]) -> list[Entrant]:
        """A track's usual field, with these rivals in it and the leader at the back."""
        players = [entrant for entrant in field if entrant.player]
        slots = [entrant for entrant in field if not entrant.player]
        rivals = [contender for contender in self.contenders if not contender.player]
        # A track that lists one of the rivals keeps that driver's lane and manoeuvres for them.
        listed = {slot.name: slot for slot in slots}
        own = {each.name: listed[each.name] for each in rivals if each.name in listed}
        free = [slot for slot in slots if all(slot is not taken for taken in own.values())]
        by_key, entrants = {car_key(car): car for car in cars}, []
        for rival in rivals:
            if slot := own.get(rival.name) or (free.pop(0) if free else None):
                car, behaviour = by_key.get(rival.car, slot.car), known_behaviour(rival.behaviour)
                manoeuvres = slot.manoeuvres if rival.name in own else ()
                entrants.append(Entrant(rival.name, car, False, slot.level, behaviour, manoeuvres))
        places = {each.contender.name: place for place, each in enumerate(self.table())}
        named = _named_apart([*players, *entrants, *free])
        unplaced = len(places)
        return sorted(named, key=lambda each: (-places.get(each.name, unplaced), each.player))

    def take(self, entrants: Sequence[Entrant], places: Mapping[int, int]) -> Self:
        """After the next race. `places` is by car, from `scoring_places`."""
        contenders = {each.name: each for each in self.contenders} | {
            each.name: Contender(each.name, car_key(each.car), each.player, each.behaviour)
            for each in entrants
        }
        by_name = {entrants[car].name: place for car, place in places.items()}
        return replace(self._with_next(by_name), contenders=tuple(contenders.values()))

    def call_off(self) -> Self:
        """Without the next race, whose track has gone."""
        return self._with_next({})

    def _with_next(self, places: dict[str, int]) -> Self:
        rounds = list(self.rounds)
        rounds[self.done] = replace(rounds[self.done], places=places)
        return replace(self, rounds=tuple(rounds))


def scoring_places(results: Sequence[CarResult], retired: Container[int] = ()) -> dict[int, int]:
    """By car. Only those who drive to the line score, and they close up on any who did not."""
    places = dict.fromkeys((each.car for each in results), 0)
    scorers = (each for each in results if each.finished and each.car not in retired)
    ranked = sorted(scorers, key=lambda each: each.place)
    return places | {each.car: place for place, each in enumerate(ranked, 1)}


def _named_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Points are kept by name, and a track can list two drivers under one."""
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        names = chain([entrant.name], (f"{entrant.name} {number}" for number in count(2)))
        name = next(name for name in names if name not in named)
        named[name] = dataclasses.replace(entrant, name=name)
    return list(named.values())


class SavedChampionship(Struct):
    championship: Championship | None = None  # the one that was played last
    others: list[Championship] = []  # under way in games that ran at the same time

    @property
    def all(self) -> list[Championship]:
        return [self.championship, *self.others] if self.championship else self.others

    def keep(self, new: Championship, given_up: Championship | None = None) -> None:
        """Another game may have taken either of these further, or be playing a third."""
        held = self.all
        same = [each for each in held if each.identity == new.identity]
        self.championship = max([*same, new], key=lambda each: each.done)
        self.others = [e for e in held if e.is_under_way and e not in (*same, given_up)]


def open_championship() -> Document[SavedChampionship]:
    return Document(data_folder() / "championship.json", SavedChampionship, VERSION)
