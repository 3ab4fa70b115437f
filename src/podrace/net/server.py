"""A host with no window: it offers one race again and again, and starts when enough are ready."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

from podrace.files.car_file import Car
from podrace.net.connection import Send
from podrace.net.content import computers_for, grid_of, offer_of
from podrace.net.host import Host
from podrace.net.rollback import CheckedRace
from podrace.replay.recorder import Recorder
from podrace.sim.race import Race
from podrace.sim.settings import LARGEST_SEED, RaceSettings
from podrace.track.model import Track


class Server:
    """`cars` are for the computer drivers, and `garage` holds all that a player may bring."""

    def __init__(
        self,
        send: Send,
        password: str,
        players: int,
        track: Track,
        settings: RaceSettings,
        cars: Sequence[Car],
        garage: Sequence[Car],
        recorder_for: Callable[[Race], Recorder | None] = lambda race: None,
    ) -> None:
        self._players, self._track, self._settings = players, track, settings
        self._recorder_for = recorder_for
        self._computers = computers_for(track, settings, cars)
        self.host = Host(send, password, offer_of(track, settings, self._computers), garage)
        self.checked: CheckedRace | None = None  # the race that is on

    def update(self) -> CheckedRace | None:
        """Returns a race when it is over."""
        if (checked := self.checked) is None:
            if len(players := self.host.ready_players()) >= self._players:
                settings = self._settings
                race = Race(self._track, settings, grid_of(self._computers, players, settings))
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
