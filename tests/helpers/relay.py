"""A host and its clients in simulated time, with every packet between them passing a relay."""

import heapq
import random
from collections import Counter
from itertools import count
from typing import NamedTuple

from podrace.library import load_cars
from podrace.net.client import Client
from podrace.net.content import Holdings
from podrace.net.ledger import CONTROL_BYTES, packed
from podrace.net.udp import TICK_SECONDS
from podrace.net.windowless import Bot, Server
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings

from helpers.key_driver import KeyDriver, computer_run

# These addresses are only keys in a dictionary: no socket is opened.
HOST = ("127.0.0.1", 1)
PASSWORD = "open sesame"
HEADER_BYTES = 28  # of IPv4 and UDP


class Line(NamedTuple):
    round_trip: float = 0.01
    jitter: float = 0.0  # each way takes up to so much more or less
    loss: float = 0.0  # each way


GOOD, POOR, AWFUL = Line(), Line(0.15, 0.03, 0.05), Line(0.4, 0.03, 0.2)


class Relay:
    def __init__(self, line=GOOD, seed=0):
        self.now, self.line, self.random = 1000.0, line, random.Random(seed)
        self.ends = {}  # by address. One that is taken out has been killed.
        self.sent, self.addressed = Counter(), Counter()  # bytes, by source and by target
        self.tap = lambda packet, source, target: None
        self._events, self._order = [], count()

    def sender(self, source):
        def send(packet, target):
            line = self.line
            self.sent[source] += len(packet) + HEADER_BYTES
            self.addressed[target] += len(packet) + HEADER_BYTES
            self.tap(packet, source, target)
            if self.random.random() >= line.loss:
                delay = line.round_trip / 2 + self.random.uniform(-line.jitter, line.jitter)
                self.after(delay, lambda: self.deliver(packet, source, target))

        return send

    def deliver(self, packet, source, target):
        if end := self.ends.get(target):
            end.receive(packet, source, self.now)

    def attach(self, address, end, update=lambda: None):
        def tick():
            if self.ends.get(address) is end:
                update()
                end.tick(self.now)
                self.after(TICK_SECONDS, tick)

        self.ends[address] = end
        self.after(self.random.uniform(0, TICK_SECONDS), tick)

    def after(self, delay, action):
        heapq.heappush(self._events, (self.now + delay, next(self._order), action))

    def run(self, seconds):
        end = self.now + seconds
        while self._events and self._events[0][0] <= end:
            self.now, _, action = heapq.heappop(self._events)
            action()
        self.now = end

    def run_until(self, condition, seconds=300):
        end = self.now + seconds
        while not condition():
            assert self.now < end, f"it did not happen in {seconds} simulated seconds"
            self.run(TICK_SECONDS)


class Meeting(Relay):
    """A windowless host of one race. `results` has each end's checked race, once it is over."""

    def __init__(self, track, players, line=GOOD, seed=0, settings=None, **server):
        super().__init__(line, seed)
        self.track, self.bots, self.results = track, [], {}
        settings = settings or RaceSettings(laps=1)
        self.server = Server(self.sender(HOST), PASSWORD, players, track, settings, **server)
        self.host, self._ports = self.server.host, count(2)
        self.attach(HOST, self.host, self._updating(self.server, self.server.update))

    def client(self, name="Bot", password=PASSWORD, place="127.0.0.1", host=HOST):
        """One that does nothing but connect."""
        address = (place, next(self._ports))
        client = Client(self.sender(address), host, password, name, self.now)
        client.address = address
        self.attach(address, client)
        return client

    def join(self, name="Bot", kind=Bot, **bot):
        client = self.client(name)
        self.bots.append(player := kind(client, Holdings(given=self.track), **bot))
        update = self._updating(player, lambda: player.update(self.now))

        def frame():
            if client.address in self.ends:
                update()
                self.after(1 / 60, frame)

        frame()
        return player

    def kill(self, bot):
        del self.ends[bot.client.address]
        self.bots.remove(bot)

    def run_to_frame(self, frame):
        self.run_until(lambda: self.server.checked and self.server.checked.ledger.frames >= frame)

    def finish(self):
        """Returns the host's checked race, when every bot has its digest."""
        self.run_until(lambda: all(end in self.results for end in [self.server, *self.bots]))
        official = self.results[self.server]
        assert {self.results[bot].race.digest() for bot in self.bots} <= {official.race.digest()}
        return official

    def _updating(self, end, update):
        def until_over():
            if end not in self.results and (finished := update()):
                self.results[end] = finished

        return until_over


class KeyPlayer(Bot):
    """`drivers` are by car. `pressed` is what it sent, by frame."""

    def __init__(self, client, holdings, drivers):
        super().__init__(client, holdings)
        self._drivers, self.pressed = drivers, {}

    def drive(self, prediction, seconds):
        race, car = prediction.race, prediction.car
        for _ in range(prediction.correct(seconds)):
            if not race.standings.cars[car].finished:
                self._drivers[car].drive(race, car)
                race.controls[car].autopilot = 0
                self.pressed[race.frame] = packed(race.controls[car])
            prediction.step()


def keys_online_and_off(track, players, laps, line, seed=0, reaction=0.15):
    """The meeting, the host's race, and the same drivers' race with no network."""
    lap, _ = computer_run(track, load_cars()[0], laps)

    def drivers():
        return [KeyDriver(lap, reaction, 8 * seed + car) for car in range(players)]

    meeting, online = Meeting(track, players, line, seed, RaceSettings(laps, players)), drivers()
    for _ in range(players):
        meeting.join(kind=KeyPlayer, drivers=online)
    official = meeting.finish()
    race, offline = Race(track, official.race.settings, official.race.entrants), drivers()
    while not race.over:
        for car, driver in enumerate(offline):
            if race.standings.cars[car].finished:
                race.controls[car].autopilot = 1
            else:
                driver.drive(race, car)
        race.step()
    return meeting, official, race


def share_on_time(meeting, ledger):
    """Of the controls that key players sent, those that the host ran in their own frame."""
    hits = []
    for player in meeting.bots:
        place = CONTROL_BYTES * ledger.players.index(player.client.entry.ledger.start.car)
        hits += [
            ledger.rows(frame, frame + 1)[place : place + CONTROL_BYTES] == controls
            for frame, controls in player.pressed.items()
        ]
    return sum(hits) / len(hits)
