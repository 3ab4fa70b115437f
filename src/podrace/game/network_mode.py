"""Network races as they are played: hosted or joined, and then the lobby and its races in turn."""

import dataclasses
import logging
from contextlib import ExitStack, closing
from functools import partial
from time import perf_counter

from msgspec.structs import replace

from podrace.game.app import Invitation
from podrace.game.background import in_background
from podrace.game.catalogue import LoadedTrack
from podrace.game.championship import Championship, points_for, scoring_places
from podrace.game.championship_mode import new_championship
from podrace.game.controllers import Seat
from podrace.game.group import NETWORK_RACE, Group, Hosting, Pick
from podrace.game.modes import Mode
from podrace.game.network_session import NetworkSession
from podrace.game.screens.championship_pages import ChampionshipPage
from podrace.game.screens.network_pages import (
    EndedPage,
    InLobby,
    LobbyPage,
    NetworkPage,
    PickPage,
    PointsPage,
    ask_password,
)
from podrace.game.screens.network_race import NetworkRaceScreen
from podrace.game.screens.race_screen import RaceScreen
from podrace.game.screens.screen import Flow, Ui, WaitingScreen
from podrace.game.session import RaceOutcome, RacePlan, Session
from podrace.net.client import Client
from podrace.net.content import Holdings
from podrace.net.host import Host
from podrace.net.nearby import announcing
from podrace.net.password import made_up_password
from podrace.net.udp import UdpPort, address_text, resolve
from podrace.support.errors import InputError

log = logging.getLogger(__name__)


class NetworkMode(Mode):
    """The one who hosts also joins, as everybody else does."""

    name = NETWORK_RACE
    _group: Group
    _number: int  # of the latest race

    def run(self, ui: Ui) -> Flow[None]:
        page = NetworkPage(ui)
        while chosen := (yield from page.show()):
            try:
                if isinstance(chosen, Invitation):
                    yield from self.join(ui, chosen)
                else:
                    yield from self._host(ui, page.password or made_up_password())
            except InputError as error:
                yield from EndedPage(ui, str(error)).show()

    def join(self, ui: Ui, invitation: Invitation, hosting: Hosting | None = None) -> Flow[None]:
        """Raises InputError if the player is not let in."""
        app, waiting = self.app, WaitingScreen(ui, "Joining", invitation.address)
        place = yield from waiting.result_of(in_background(partial(resolve, invitation.address)))
        password = place and (invitation.password or (yield from ask_password(ui)))
        if not (place and password):
            return
        name = invitation.name or app.stored.content.players[0].called(0)
        with ExitStack() as stack:
            port = stack.enter_context(closing(UdpPort(address_text(place[1]), listening=False)))
            client = Client(port.send, port.address, password, name, perf_counter())
            stack.enter_context(port.working(client))

            def answer() -> bool | InputError | None:
                refusal = client.ended and InputError(invitation.address, client.ended)
                return True if client.lobby else refusal or None

            if (yield from waiting.until(answer)):
                self._group = Group(client, Holdings(app.launch.game, invitation.track), hosting)
                yield from self._meet(ui)
            reason = client.ended
        if reason:
            yield from EndedPage(ui, reason).show()

    def screen_for(self, ui: Ui, session: Session) -> RaceScreen:
        screen = NetworkRaceScreen(ui, session, self._group)
        self._group.client.say(loaded=self._number)
        return screen

    def take(self, session: Session, outcome: RaceOutcome) -> RaceOutcome:
        self._group.client.say(has_results=self._number)
        places = scoring_places(outcome.results)
        if hosting := self._group.hosting:
            hosting.pick = hosting.pick.after(session.race.entrants, places)
        points = {car: points_for(place) for car, place in places.items()}
        return outcome._replace(points=points if session.plan.stage else {})

    def _host(self, ui: Ui, password: str) -> Flow[None]:
        if (pick := (yield from self._pick_race(ui))) is None:
            return
        stored = self.app.stored.content
        with ExitStack() as stack:
            port = stack.enter_context(closing(UdpPort(stored.listen, listening=True)))
            host = Host(port.send, password, pick.offer, pick.loaded.garage)
            stack.enter_context(port.working(host))
            title = f"{stored.players[0].called(0)}'s race"
            nearby = stack.enter_context(announcing(title, port.address))
            hosting = Hosting(host, pick, nearby or [port.from_here], password)
            invitation = Invitation(port.from_here, password, track=pick.loaded.track)
            yield from self.join(ui, invitation, hosting)

    def _meet(self, ui: Ui) -> Flow[None]:
        group, hosting = self._group, self._group.hosting
        page = LobbyPage(ui, group)
        while step := (yield from page.show()):
            if step is InLobby.RACE:
                plan = group.plan
                yield from self.race(ui, plan)
                if group.client.status.has_results != self._number:
                    return
                if hosting and hosting.pick.championship:
                    self._offer((yield from self._next_round(ui, hosting.pick.championship)))
                elif hosting:
                    self._offer(self._pick(plan, hosting.pick.loaded))
                if plan.stage:
                    yield from PointsPage(ui, group).show()
            elif step is InLobby.PICK_RACE:
                self._offer((yield from self._pick_race(ui)))
            elif step is InLobby.PICK_CHAMPIONSHIP:
                self._offer((yield from self._pick_championship(ui)))
            elif hosting:
                yield from self._start(ui, hosting)

    def _pick_race(self, ui: Ui) -> Flow[Pick | None]:
        app = self.app
        plan = yield from PickPage(ui, self.plan, app.catalogue, app.best_times).show()
        if plan is None:
            return None
        app.stored.set(race=plan.choices)
        return (yield from self._picked(ui, plan))

    def _pick_championship(self, ui: Ui) -> Flow[Pick | None]:
        app, plan = self.app, self.plan._replace(mode="Championship")
        page = ChampionshipPage(ui, plan, app.catalogue, app.best_times)
        chosen = yield from page.show()
        return chosen and (yield from self._next_round(ui, new_championship(app, chosen)))

    def _next_round(self, ui: Ui, championship: Championship) -> Flow[Pick]:
        """After the last, the track stays as it is."""
        while coming := championship.next_round:
            try:
                plan = self.plan._replace(choices=replace(championship.choices, track=coming.track))
                while (pick := (yield from self._picked(ui, plan))) is None:
                    pass  # the others are waiting for it, so it cannot be given up
                return pick._replace(championship=championship)
            except InputError as error:
                log.warning("%s. That race is called off.", error)
                championship = championship.call_off()
        assert self._group.hosting
        return self._group.hosting.pick._replace(championship=championship)

    def _picked(self, ui: Ui, plan: RacePlan) -> Flow[Pick | None]:
        waiting = WaitingScreen(ui, self.name, self.app.catalogue.label(plan.choices.track))
        loaded = yield from self._track_for(plan, waiting)
        return loaded and self._pick(plan, loaded)

    def _pick(self, plan: RacePlan, loaded: LoadedTrack) -> Pick:
        """An elimination's laps wait until it is known how many have come."""
        rules = self.rules(plan, loaded.track)
        return Pick(loaded, dataclasses.replace(rules, laps=None) if rules.elimination else rules)

    def _offer(self, pick: Pick | None) -> None:
        if pick and (hosting := self._group.hosting):
            hosting.pick, self._group.holdings.given = pick, pick.loaded.track
            hosting.host.offer(pick.offer, pick.loaded.garage)

    def _start(self, ui: Ui, hosting: Hosting) -> Flow[None]:
        pick, group = hosting.pick, self._group

        def start() -> bool:
            from podrace.sim.race import Race

            grid = pick.grid(hosting.host.ready_players())
            hosting.host.start(Race(pick.loaded.track, pick.rules, grid))
            return True

        waiting = WaitingScreen(ui, self.name, pick.loaded.track.name)
        if (yield from waiting.work(start)):
            yield from waiting.until(lambda: group.is_called or group.client.ended)

    def _load(self, ui: Ui, plan: RacePlan) -> Flow[Session | None]:
        app, group = self.app, self._group
        group.raced = entry = group.client.entry
        assert entry
        start, self._number = entry.ledger.start, entry.ledger.start.race
        ui.devices.close_ranks()
        seat = Seat(self.seats[0], ui.devices, ui.settings)

        def session() -> Session:
            race = group.holdings.race(start)
            return NetworkSession(plan, race, entry, seat, app.recordings, app.best_times)

        return WaitingScreen(ui, self.name, start.track.name).work(session)
