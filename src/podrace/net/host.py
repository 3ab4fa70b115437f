"""The host: who is in the lobby, the one true race, and what each guest has yet to be sent."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from podrace.files.car_file import Car
from podrace.net import LONGEST_NICKNAME, messages
from podrace.net.connection import Address, Connection, Send
from podrace.net.content import car_from, sendable, start_of
from podrace.net.door import Door
from podrace.net.ledger import AT_REST, AUTOPILOT, CONTROL_BYTES, Ledger, held
from podrace.net.messages import FRAMES_PER_DIGEST, GAME_SECONDS_PER_REAL, Offer
from podrace.rules.clock import COUNTDOWN_REAL_SECONDS, FRAMES_PER_SECOND
from podrace.sim.entrants import Entrant
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST, ONE
from podrace.track.choices import MOST_CARS

if TYPE_CHECKING:
    from podrace.sim.race import Race

# In frames.
GRACE = 6  # that a frame waits for controls which are on their way
SILENT_AFTER = 48  # and then a computer driver takes the car
FURTHEST_AHEAD = 256
BETWEEN_RESCUES = FRAMES_PER_SECOND
TIME_TO_FINISH = 60 * FRAMES_PER_SECOND  # after the first player has
MOST_AT_ONCE = 256

LOADING_SECONDS = 20.0  # that a race waits for a player to load it
ABSENT_SECONDS = 1.5  # of silence, after which a namesake may take a player's place

_LATEST_FRAMES = 6
_FEWEST_FRAMES_SENT, _MOST_FRAMES_SENT = 4, 512
_NEWS_SECONDS, _PING_SECONDS = 0.1, 1.0
_RECURS = {"recurs": True}  # other notices are shown only once

log = logging.getLogger(__name__)


@dataclass
class RemoteControls:
    """What one player has sent."""

    waiting: dict[int, bytes] = field(default_factory=dict)  # by frame
    newest: int = -1
    current: bytes = AT_REST
    next_rescue: int = 0

    def add(self, first: int, controls: bytes, next_frame: int) -> None:
        for frame in range(first, first + len(controls) // CONTROL_BYTES):
            one, controls = controls[:CONTROL_BYTES], controls[CONTROL_BYTES:]
            if next_frame <= frame < next_frame + FURTHEST_AHEAD:
                self.waiting.setdefault(frame, one)
            elif self.newest < frame < next_frame:
                self.current = one  # too late for its own frame, but the best there is for the next
            else:
                continue
            self.newest = max(self.newest, frame)

    def is_awaited(self, frame: int) -> bool:
        return 0 < frame - self.newest <= SILENT_AFTER

    def take(self, frame: int) -> bytes:
        if frame - self.newest > SILENT_AFTER:
            self.current = AUTOPILOT
        controls = self.waiting.pop(frame, self.current)
        self.current = held(controls)
        if controls == self.current or frame < self.next_rescue:
            return self.current
        self.next_rescue = frame + BETWEEN_RESCUES
        return controls


class HostedRace:
    def __init__(self, race: "Race", number: int) -> None:
        self._race, self.number = race, number
        self.ledger = Ledger(start_of(race, number))
        self.cars = {race.entrants[car].name: car for car in self.ledger.players}
        self._sources = {car: RemoteControls() for car in self.ledger.players}
        self._starts_at: float | None = None
        self._closes_at: int | None = None

    def count_down(self, now: float) -> None:
        self._starts_at = now + COUNTDOWN_REAL_SECONDS

    def clock(self, now: float) -> float | None:
        """The game's seconds from the start signal, once the countdown has begun."""
        return None if self._starts_at is None else (now - self._starts_at) * GAME_SECONDS_PER_REAL

    def take_controls(self, car: int, first: int, controls: bytes) -> None:
        if car in self._sources:
            self._sources[car].add(first, controls, self._race.frame)

    def advance(self, now: float) -> None:
        """Confirms the frames that are due. With no player left to finish, they all are."""
        race, ledger = self._race, self.ledger
        due = (self.clock(now) or 0) * FRAMES_PER_SECOND
        for frame in range(race.frame, race.frame + MOST_AT_ONCE):
            if race.over:
                ledger.last_digest = race.digest()
                return
            self._retire_finishers()
            awaited = any(source.is_awaited(frame) for source in self._sources.values())
            if self._sources and due <= frame + GRACE * awaited:
                return
            row = b"".join(
                self._sources[car].take(frame) if car in self._sources else AUTOPILOT
                for car in ledger.players
            )
            race.step(script=ledger.script(row))
            ledger.add(frame, row)
            if race.frame % FRAMES_PER_DIGEST == 0:
                ledger.digests.append(race.digest())

    def _retire_finishers(self) -> None:
        race, done = self._race, self._race.done.tolist()
        for car in [car for car in self._sources if done[car]]:
            del self._sources[car]
            if race.standings.cars[car].finished:
                self._closes_at = self._closes_at or race.frame + TIME_TO_FINISH
        if race.frame == self._closes_at:
            self._sources.clear()


@dataclass
class _Guest:
    connection: Connection
    status: messages.Status
    name: str = ""
    car: Car | None = None
    problem: str = ""  # with the car
    race: HostedRace | None = None  # the last that it had a car in
    frames_sent: int | None = None  # None unless some of that race is still to be sent


class Host:
    """One thread calls `receive` and `tick`. Another may pick and start the races."""

    def __init__(self, send: Send, password: str, offer: Offer, garage: Sequence[Car]) -> None:
        self._door = Door(send, password)
        self._lock = threading.RLock()
        self._guests: dict[Connection, _Guest] = {}
        self._offer, self._garage, self._offers = offer, garage, 1
        self._race: HostedRace | None = None
        self._stops_waiting: float | None = None
        self._told: tuple[float, object] = (-float("inf"), None)

    @property
    def is_racing(self) -> bool:
        return self._race is not None and self._race.ledger.last_digest is None

    @property
    def has_delivered(self) -> bool:
        """Whether all who were in the last race, and are still here, have its results."""
        with self._lock:
            guests = self._guests.values()
            return all(each.status.has_results == each.race.number for each in guests if each.race)

    def offer(self, offer: Offer, garage: Sequence[Car]) -> None:
        with self._lock:
            if offer != self._offer:
                self._offer, self._garage, self._offers = offer, garage, self._offers + 1
                for guest in self._guests.values():
                    self._inspect_car(guest)

    def ready_players(self) -> list[Entrant]:
        with self._lock:
            return [
                Entrant(guest.name, guest.car, player=True)
                for guest in self._guests.values()
                if guest.car and self._is_ready(guest)
            ]

    def start(self, race: "Race") -> Ledger:
        """The race becomes the host's own. Each player's car goes to the guest of that name."""
        with self._lock:
            self._offers += 1
            self._race, self._stops_waiting = HostedRace(race, self._offers), None
            return self._race.ledger

    def receive(self, packet: bytes, address: Address, now: float) -> None:
        with self._lock:
            for connection, message in self._door.receive(packet, address, now):
                self._take(connection, message, now)

    def tick(self, now: float) -> None:
        with self._lock:
            for connection in [each for each in self._guests if each.reason is not None]:
                why = f" ({connection.reason})" if connection.reason else ""
                log.info("%s has left%s.", self._guests.pop(connection).name, why, extra=_RECURS)
            if self._race and self.is_racing:
                self._run(self._race, now)
            for guest in self._guests.values():
                if guest.race and guest.frames_sent is not None:
                    self._send_frames(guest, guest.frames_sent, guest.race, now)
            self._send_lobby(now)
            self._door.transmit(now)

    def close(self, now: float) -> None:
        with self._lock:
            self._door.close("the host has left", now)

    def _take(self, connection: Connection, message: messages.Part, now: float) -> None:
        guest = self._guests.get(connection)
        match message:
            case messages.Status() if guest:
                guest.status = message
                self._inspect_car(guest)
            case messages.Status():
                self._admit(_Guest(connection, message), now)
            case messages.Driven(number, first, controls):
                if guest and (race := guest.race) and number == race.number:
                    race.take_controls(race.cars[guest.name], first, controls)
            case _:
                connection.close("a message came out of turn")

    def _admit(self, guest: _Guest, now: float) -> None:
        self._name(guest, now)
        if len(self._guests) == MOST_CARS:
            self._door.refuse(guest.connection, f"there are {MOST_CARS} players already", now)
            return
        self._guests[guest.connection] = guest
        self._inspect_car(guest)
        log.info("%s has joined.", guest.name, extra=_RECURS)

    def _name(self, guest: _Guest, now: float) -> None:
        """Namesakes are numbered. One that has fallen silent gives way, so a player can return."""
        asked = sendable(guest.status.name, LONGEST_NICKNAME).strip() or "Player"
        others = {each.name: each for each in self._guests.values() if each is not guest}
        absent = {n for n, each in others.items() if now - each.connection.heard > ABSENT_SECONDS}
        names = [asked, *(f"{asked} {number}" for number in range(2, MOST_CARS + 2))]
        free = [name for name in names if name in absent or name not in others]
        cars = self._race.cars if self._race else {}
        if seated := [name for name in free if name in cars]:
            guest.name = seated[0]
        guest.name = guest.name or free[0]
        if replaced := others.get(guest.name):
            replaced.connection.close("someone of your name has taken your place")
            del self._guests[replaced.connection]

    def _inspect_car(self, guest: _Guest) -> None:
        guest.car, guest.problem = None, ""
        try:
            if guest.status.car:
                guest.car = car_from(self._garage, guest.status.car, guest.status.setup)
        except InputError as error:
            guest.problem = f"{error.source} is refused by the host, where it {error.cause}"

    def _is_ready(self, guest: _Guest) -> bool:
        return bool(guest.car) and not guest.status.lacks and guest.status.ready_for == self._offers

    def _run(self, race: HostedRace, now: float) -> None:
        for guest in list(self._guests.values()):
            is_waiting = guest.name not in race.cars and guest.frames_sent is None
            if is_waiting and guest.connection.reason is None:
                self._name(guest, now)
        for guest in self._guests.values():
            if guest.name in race.cars and guest.race is not race:
                guest.race, guest.frames_sent = race, 0
                guest.connection.send(replace(race.ledger.start, car=race.cars[guest.name]))
        if race.clock(now) is not None:
            race.advance(now)
            return
        self._stops_waiting = self._stops_waiting or now + LOADING_SECONDS
        drivers = [guest.status for guest in self._guests.values() if guest.race is race]
        if now > self._stops_waiting or all(s.loaded == race.number or s.lacks for s in drivers):
            race.count_down(now)

    def _send_frames(self, guest: _Guest, sent: int, race: HostedRace, now: float) -> None:
        ledger, send = race.ledger, guest.connection.send
        if (clock := race.clock(now)) is None:
            return
        first, ticks = max(ledger.frames - _LATEST_FRAMES, 0), min(round(clock * ONE), LARGEST)
        send(messages.Latest(race.number, ticks, first, ledger.rows(first, ledger.frames)))
        end = min(ledger.frames, sent + _MOST_FRAMES_SENT)
        if end - sent >= _FEWEST_FRAMES_SENT or ledger.last_digest:
            digests = ledger.digests[sent // FRAMES_PER_DIGEST : end // FRAMES_PER_DIGEST]
            send(messages.Confirmed(ledger.rows(sent, end), digests))
            guest.frames_sent = end
        if ledger.last_digest and end == ledger.frames:
            send(messages.RaceOver(ledger.last_digest))
            guest.frames_sent = None

    def _send_lobby(self, now: float) -> None:
        """When it has changed, and between races for the pings as well."""
        then, told = self._told
        if now - then < _NEWS_SECONDS:
            return
        members = [self._member(guest) for guest in self._guests.values()]
        news = self._offers, list(self._guests), [replace(each, ping=0) for each in members]
        if news != told or (now - then > _PING_SECONDS and not self.is_racing):
            self._told = now, news
            for place, connection in enumerate(self._guests):
                connection.send(messages.Lobby(self._offers, self._offer, members, place))

    def _member(self, guest: _Guest) -> messages.Member:
        status = guest.status
        return messages.Member(
            guest.name,
            status.car if guest.car else None,
            status.setup,
            ping=round(1000 * guest.connection.round_trip[0]),
            ready=self._is_ready(guest),
            racing=guest.frames_sent is not None,
            problem=sendable(status.lacks or guest.problem),
        )
