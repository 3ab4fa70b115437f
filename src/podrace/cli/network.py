"""`podrace serve` and `podrace join`"""

import logging
import time
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from podrace.cli import options
from podrace.cli.race import print_race, recorders
from podrace.net import LONGEST_NICKNAME, USUAL_LISTEN, USUAL_PORT
from podrace.support.errors import InputError
from podrace.track.choices import MOST_CARS

if TYPE_CHECKING:
    from podrace.net.rollback import CheckedRace
    from podrace.sim.settings import RaceSettings

_TURN_SECONDS = 1 / 64
_PARTING_SECONDS = 10.0  # for the results to reach everyone

log = logging.getLogger(__name__)


@options.with_race_settings
def serve(
    players: Annotated[
        int, Option(min=1, max=MOST_CARS, help="A race starts when so many are ready.")
    ],
    track: options.TrackArgument = None,
    listen: Annotated[
        str, Option(metavar="HOST:PORT", help="By default, on every network of this machine.")
    ] = USUAL_LISTEN,
    password: Annotated[
        str | None, Option(metavar="TEXT", help="By default, one is made up and shown.")
    ] = None,
    game: options.GameOption = None,
    *,
    settings: "RaceSettings",
    record: options.RecordOption = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Host network races without a window, until Ctrl-C. With --json, host one."""
    from podrace.library import load_raceable_track
    from podrace.net.nearby import announcing
    from podrace.net.password import made_up_password
    from podrace.net.udp import UdpPort, address_text
    from podrace.net.windowless import Server

    loaded = load_raceable_track(track, game, bare=True)
    recorder_for = recorders(record, game, track, force)
    secret = password or made_up_password()
    with ExitStack() as stack:
        port = stack.enter_context(closing(UdpPort(listen, listening=True)))
        server = Server(port.send, secret, players, loaded, settings, game, recorder_for)
        stack.callback(server.close)
        work = stack.enter_context(port.working(server.host))
        log.info("Hosting %s on %s (UDP).", loaded.name, address_text(port.address))
        for address in stack.enter_context(announcing(loaded.name, port.address)):
            log.info("Players nearby join %s.", address)
        if not password:
            log.info("The password is %s", secret)
        server.prepare()
        while not work.done():
            time.sleep(_TURN_SECONDS)
            if finished := server.update():
                print_race(finished.race, as_json)
                if as_json:
                    leaves_at = time.monotonic() + _PARTING_SECONDS
                    while not server.host.has_delivered and time.monotonic() < leaves_at:
                        time.sleep(_TURN_SECONDS)
                    return _raise_failure(finished)


def join(
    address: Annotated[
        str, Argument(metavar="HOST:PORT", help=f"The port is {USUAL_PORT} unless given.")
    ],
    password: Annotated[
        str | None, Option(metavar="TEXT", help="Without it, the window asks.")
    ] = None,
    name: Annotated[
        str | None, Option(metavar="TEXT", help=f"Up to {LONGEST_NICKNAME} characters.")
    ] = None,
    track: Annotated[
        str | None, Option(metavar="FILE", help="The host's track, if it is not installed.")
    ] = None,
    bot: Annotated[
        bool, Option("--bot", help="No window: a computer driver works the controls.")
    ] = False,
    game: options.GameOption = None,
    record: options.RecordOption = None,
    size: options.SizeOption = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Join a network race. With --bot and --json, leave after one race."""
    from podrace.library import load_raceable_track

    given = load_raceable_track(track, game, bare=bot) if track else None
    if not bot:
        from podrace.cli.play import run_game
        from podrace.game.app import Invitation, Launch

        invitation, window = Invitation(address, password, name, given), options.parse_size(size)
        launch = Launch(game=game, record=record, force=force, size=window, join=invitation)
        return run_game(launch, as_json)
    if not password:
        raise BadParameter("a bot needs the one that the host shows", param_hint="--password")

    from podrace.net.client import Client
    from podrace.net.content import Holdings
    from podrace.net.udp import UdpPort
    from podrace.net.windowless import Bot

    holdings, recorder_for = Holdings(game, given, bare=True), recorders(record, game, track, force)
    with ExitStack() as stack:
        port = stack.enter_context(closing(UdpPort(address, listening=False)))
        client = Client(port.send, port.address, password, name or "Bot", time.perf_counter())
        work = stack.enter_context(port.working(client))
        player = stack.enter_context(closing(Bot(client, holdings, recorder_for)))
        finished = None
        while True:
            ended = client.ended or work.done()  # first, since the results may have come before it
            if latest := player.update(time.perf_counter()):
                finished = latest
                print_race(finished.race, as_json)
            if finished and player.prediction is None and (as_json or ended):
                return _raise_failure(finished)
            if ended:
                raise InputError(address, client.ended or "the connection has failed")
            time.sleep(_TURN_SECONDS)


def _raise_failure(finished: "CheckedRace") -> None:
    if finished.failure:
        raise finished.failure
