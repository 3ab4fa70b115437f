"""A host and a player with no window, for `serve` and `join --bot`."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from podrace.files.installed import GameChoice
from podrace.library import all_cars, load_cars
from podrace.net import content
from podrace.net.client import Client, Entry
from podrace.net.connection import Send
from podrace.net.host import Host
from podrace.net.messages import FRAMES_PER_DIGEST, Lobby
from podrace.net.rollback import CheckedRace, Prediction
from podrace.sim.entrants import Entrant
from podrace.sim.settings import LARGEST_SEED, RaceSettings
from podrace.support.errors import InputError
from podrace.track.model import Track

if TYPE_CHECKING:
    from podrace.replay.recorder import Recorder
    from podrace.sim.race import Race


def _race(track: Track, settings: RaceSettings, entrants: list[Entrant]) -> "Race":
    from podrace.sim.race import Race  # slow, and a connection that is refused needs none

    return Race(track, settings, entrants)


class Server:
    """It offers one race again and again, and starts when enough players are ready."""

    def __init__(
        self,
        send: Send,
        password: str,
        players: int,
        track: Track,
        settings: RaceSettings,
        game: GameChoice = None,
        recorder_for: "Callable[[Race], Recorder | None]" = lambda race: None,
    ) -> None:
        self._players, self._track, self._settings = players, track, settings
        self._recorder_for = recorder_for
        self._computers = content.computers_for(track, settings, load_cars(game, track))
        offer = content.offer_of(track, settings, self._computers)
        self.host = Host(send, password, offer, all_cars(game, track))
        self.checked: CheckedRace | None = None  # the race that is on

    def prepare(self) -> None:
        """So that the first race does not keep its players waiting."""
        if self._computers:
            _race(self._track, self._settings, self._computers)

    def update(self) -> CheckedRace | None:
        """Returns a race when it is over."""
        if (checked := self.checked) is None:
            if len(players := self.host.ready_players()) >= self._players:
                settings = self._settings
                grid = content.grid_of(self._computers, players, settings)
                race = _race(self._track, settings, grid)
                self._settings = replace(settings, seed=(settings.seed + 1) % (LARGEST_SEED + 1))
                ledger = self.host.start(copy(race))
                self.checked = CheckedRace(race, ledger, self._recorder_for(race))
            return None
        checked.follow()
        if not checked.is_whole:
            return None
        self.close()
        return checked

    def close(self) -> None:
        if self.checked:
            self.checked.close()
        self.checked = None


class Bot:
    """It is ready for whatever the host picks, and raises InputError for what it lacks."""

    def __init__(
        self,
        client: Client,
        holdings: content.Holdings,
        recorder_for: "Callable[[Race], Recorder | None]" = lambda race: None,
    ) -> None:
        self.client, self._holdings, self._recorder_for = client, holdings, recorder_for
        self.prediction: Prediction | None = None  # of the race that is on
        self._lobby: Lobby | None = None
        self._entry: Entry | None = None

    def update(self, now: float) -> CheckedRace | None:
        """Returns a race when it is over."""
        client = self.client
        if self.prediction is None and (entry := client.entry) and entry is not self._entry:
            race, self._entry = self._holdings.race(entry.ledger.start), entry
            checked = CheckedRace(race, entry.ledger, self._recorder_for(race))
            self.prediction = Prediction(copy(race), entry, checked)
            client.say(loaded=entry.ledger.start.race)
        if (prediction := self.prediction) is None:
            if (lobby := client.lobby) and lobby is not self._lobby:
                self._get_ready(lobby)
            return None
        self.drive(prediction, prediction.entry.clock.seconds(now) or 0.0)
        if not prediction.checked.is_whole and client.entry is prediction.entry:
            return None
        self.close()
        client.say(has_results=prediction.entry.ledger.start.race)
        return prediction.checked if prediction.checked.is_whole else None

    def drive(self, prediction: Prediction, seconds: float) -> None:
        # To the host's race this car has no computer driver, so a rollback would wipe its mind.
        race, own = prediction.race, slice(prediction.car, prediction.car + 1)
        minds, frame = race._world.drivers.states, race.frame
        mind = minds[own].copy()
        steps = prediction.correct(seconds)
        if race.frame - frame < FRAMES_PER_DIGEST:
            minds[own] = mind
        for _ in range(steps):
            prediction.step(imitating=True)

    def close(self) -> None:
        if self.prediction:
            self.prediction.checked.close()
        self.prediction = None

    def _get_ready(self, lobby: Lobby) -> None:
        self._lobby = lobby
        try:
            track, garage = self._holdings.check(lobby.offer.track, content.cars_needed(lobby))
        except InputError as error:
            self.client.say(lacks=content.sentence(error))
            raise
        cars = [content.car_from(garage, car) for car in lobby.offer.cars] or garage[-1:]
        car = cars[lobby.you % len(cars)]
        if self.client.status.ready_for != lobby.number:
            # It compiles the engine if need be, and refuses a track that has no race paths.
            _race(track, lobby.offer.settings, [Entrant("", car)])
        setup = content.setup_of(car)
        self.client.say(car=content.car_id(car), setup=setup, ready_for=lobby.number)
