"""A player's place in a network group, and what the one who hosts it has picked. No screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from podrace.game.background import OnDemand
from podrace.game.best_times import ELIMINATION, RACE
from podrace.game.catalogue import LoadedTrack, one_car_each, tuned_car
from podrace.game.championship import Championship
from podrace.game.player_settings import Choices, Player
from podrace.game.session import RacePlan
from podrace.net import content
from podrace.net.client import Client, Entry
from podrace.net.content import Holdings
from podrace.net.host import Host
from podrace.net.messages import CarId, Lobby, Member, Offer, TrackId
from podrace.sim.entrants import Entrant
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.track.choices import MOST_CARS

NETWORK_RACE = "Network race"


class Pick(NamedTuple):
    """The host's next race. A championship that is over stays for its table to be seen."""

    loaded: LoadedTrack
    rules: RaceSettings
    championship: Championship | None = None

    @property
    def offer(self) -> Offer:
        offer = content.offer_of(self.loaded.track, self.rules, self._rivals())
        if (championship := self.championship) is None:
            return offer
        standings = championship.table()[:MOST_CARS]
        return replace(
            offer,
            round=championship.done + 1 if self.running else 0,
            rounds=len(championship.rounds),
            table=[(content.sendable(each.contender.name), each.points) for each in standings],
        )

    @property
    def running(self) -> Championship | None:
        return self.championship if self.championship and self.championship.next_round else None

    def after(self, entrants: Sequence[Entrant], places: Mapping[int, int]) -> "Pick":
        return self._replace(championship=self.running and self.running.take(entrants, places))

    def grid(self, players: Sequence[Entrant]) -> list[Entrant]:
        grid = self._in_order(content.grid_of(self._computers(), players, self.rules))
        cars = {content.car_id(each.car): each.car for each in self._rivals()}
        return one_car_each(grid, list(cars.values()))

    def _computers(self) -> list[Entrant]:
        return content.computers_for(self.loaded.track, self.rules, self.loaded.cars)

    def _rivals(self) -> list[Entrant]:
        """In every car that one of them may have, however many players come."""
        return [*self._computers(), *self._in_order(self._computers())]

    def _in_order(self, field: list[Entrant]) -> list[Entrant]:
        return self.running.grid(field, self.loaded.garage) if self.running else field


@dataclass
class Hosting:
    host: Host
    pick: Pick
    addresses: list[str]  # for the host to pass on, with the password
    password: str


class Group:
    def __init__(self, client: Client, holdings: Holdings, hosting: Hosting | None = None) -> None:
        self.client, self.holdings, self.hosting = client, holdings, hosting
        self.loaded: LoadedTrack | None = None  # the offer's track, once all that it needs is here
        self.raced: Entry | None = None
        self._checks = OnDemand(self._check, keep=2)

    @property
    def lobby(self) -> Lobby:
        assert self.client.lobby
        return self.client.lobby

    @property
    def own(self) -> Member:
        lobby = self.lobby
        return lobby.members[lobby.you]

    @property
    def is_ready(self) -> bool:
        return self.client.status.ready_for == self.lobby.number

    @property
    def is_called(self) -> bool:
        """Whether a race has begun that this player has a car in."""
        return self.client.entry is not self.raced

    @property
    def plan(self) -> RacePlan:
        offer = self.lobby.offer
        rules, stage = offer.settings, f"Race {offer.round} of {offer.rounds}" * bool(offer.round)
        choices = Choices(
            offer.track.name, rules.laps, rules.cars, rules.difficulty, rules.reverse, rules.damage
        )
        event = ELIMINATION if rules.elimination else RACE
        return RacePlan(NETWORK_RACE, choices, event=event, stage=stage)

    def set_ready(self, ready: bool) -> None:
        self.client.say(ready_for=self.lobby.number if ready else 0)

    def report(self, players: Sequence[Player]) -> None:
        """Tells the host which car this player has chosen, or what is missing here."""
        lobby = self.lobby
        found = self._checks.get((lobby.offer.track, content.cars_needed(lobby)))
        if isinstance(found, InputError):
            self.loaded = None
            self.client.say(lacks=content.sentence(found), ready_for=0)
        elif found:
            self.loaded, car = found, tuned_car(players, 0, found.garage)
            self.client.say(car=content.car_id(car), setup=content.setup_of(car), lacks="")
        elif self.loaded and self.loaded.track.digest != lobby.offer.track.digest:
            self.loaded = None

    def _check(self, needed: tuple[TrackId, tuple[CarId, ...]]) -> LoadedTrack:
        track, garage = self.holdings.check(*needed)
        return LoadedTrack(track, garage, garage)
