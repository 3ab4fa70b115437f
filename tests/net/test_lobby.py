"""Who is let in, what they are told, and what nobody else can learn."""

import dataclasses
import random

import pytest
from msgspec import msgpack
from msgspec.structs import replace

from podrace import CarSettings, load_cars, load_track
from podrace.library import track_names
from podrace.net import door
from podrace.net.client import Client
from podrace.net.connection import FROM_HOST, decoded
from podrace.net.content import Holdings, car_id, setup_of, track_id
from podrace.net.door import Door
from podrace.net.messages import Confirmed, Latest, RaceOver, Status, TrackId
from podrace.net.password import Exchange, made_up_password
from podrace.net.windowless import Bot
from podrace.support.errors import InputError

from helpers.games import small_game
from helpers.pestering import damaged_message
from helpers.relay import PASSWORD, POOR, Meeting


@pytest.fixture
def meeting(ring):
    return Meeting(ring, 8)


def outcome(meeting, client):
    meeting.run_until(lambda: client.lobby or client.ended, seconds=31)
    return client.ended


def own_row(meeting, client):
    meeting.run(0.5)
    return client.lobby.members[client.lobby.you]


def test_the_lobby_has_names_cars_pings_and_readiness(ring):
    meeting = Meeting(ring, 3, POOR)
    meeting.join("Ann")
    meeting.run(4)
    watcher = meeting.client("Ann")
    meeting.run(6)
    ann, namesake = watcher.lobby.members
    assert (ann.name, ann.ready, namesake.name, namesake.ready) == ("Ann", True, "Ann 2", False)
    assert ann.car in map(car_id, load_cars()) and 120 < ann.ping < 220
    assert (watcher.lobby.offer.track.name, watcher.lobby.offer.settings.laps) == ("ring", 1)


def test_a_new_offer_needs_new_readiness(meeting):
    client, car = meeting.client(), load_cars()[0]
    outcome(meeting, client)
    client.say(car=car_id(car), setup=setup_of(car), ready_for=client.lobby.number)
    assert own_row(meeting, client).ready
    meeting.host.offer(replace(client.lobby.offer, rounds=3), load_cars())
    assert not own_row(meeting, client).ready and not meeting.host.ready_players()


def test_a_ninth_player_is_refused(meeting):
    assert [outcome(meeting, meeting.client()) for _ in range(9)] == [
        *[None] * 8,
        "there are 8 players already",
    ]


def test_a_host_that_leaves_says_so(meeting):
    outcome(meeting, client := meeting.client())
    meeting.host.close(meeting.now)
    meeting.run(1)
    assert client.ended == "the host has left"


def test_nobody_there(meeting):
    assert "nobody answers" in outcome(meeting, meeting.client(host=("127.0.0.1", 9)))


def test_another_version_is_refused_by_name(meeting, monkeypatch):
    monkeypatch.setattr("podrace.net.client.our_version", lambda: "podrace 9.9")
    reason = outcome(meeting, meeting.client())
    assert "you have podrace 9.9" in reason and "the host has podrace 0." in reason


def test_names_stay_text(meeting):
    rogue = meeting.client()
    rogue.status = Status("\x1b[2J\n\u202e")
    outcome(meeting, rogue)
    assert own_row(meeting, rogue).name.isprintable()


@pytest.mark.parametrize(
    ("change", "setup", "problem"),
    [
        ({"name": "Dart"}, None, "The car Dart is refused by the host, where it is not installed"),
        ({"wheel_radius": 9.0}, None, "a different car of the same name"),
        ({}, CarSettings(100, 100, 100, 1, 0), "add up to 301"),
    ],
)
def test_the_host_refuses_a_car_by_name(meeting, change, setup, problem):
    car = dataclasses.replace(load_cars()[0], **change)
    outcome(meeting, client := meeting.client())
    client.say(car=car_id(car), setup=tuple(setup or setup_of(car)), ready_for=client.lobby.number)
    row = own_row(meeting, client)
    assert problem in row.problem and car.name in row.problem and not row.ready and not row.car


def test_a_client_says_which_track_or_car_it_lacks(meeting, ring):
    outcome(meeting, client := meeting.client())
    with pytest.raises(InputError, match="The track ring: is not installed"):
        Holdings().check(client.lobby.offer.track)
    with pytest.raises(InputError, match="The track ring: differs from the one in rustbelt"):
        Holdings(given=load_track()).check(client.lobby.offer.track)
    dart = replace(car_id(load_cars()[0]), name="Dart")
    with pytest.raises(InputError, match="The car Dart: is not installed"):
        Holdings(given=ring).check(client.lobby.offer.track, [dart])


def test_an_installed_track_is_found_and_a_path_from_the_host_is_not_followed(tmp_path, ring):
    small_game(tmp_path)
    track = load_track(track_names(tmp_path)[-1], tmp_path)
    assert Holdings(tmp_path).check(track_id(track))[0].source == track.source
    with pytest.raises(InputError, match="is not installed"):
        Holdings().check(TrackId(ring.source, ring.source, ring.digest))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\xff\xff", "a message was too long"),
        (b"\0\1\xc1", "a message was damaged"),
        ((b"\0\3" + msgpack.encode([3, ""])) * 200, "too many messages were sent"),
    ],
)
def test_a_player_who_breaks_the_limits_is_dropped(meeting, content, reason):
    outcome(meeting, client := meeting.client())
    client.connection.quic.send_stream_data(0, content)
    meeting.run(1)
    assert client.ended == reason


def test_nothing_is_taken_before_the_password(meeting):
    client = meeting.client()
    meeting.run_until(lambda: client.connection.certificate)
    client.connection.send(Status("Gatecrasher"))
    assert outcome(meeting, client) == "a message came out of turn" and not client.lobby


def test_guessing_is_slowed_for_the_guesser_alone(meeting):
    def guess(password, place="127.0.0.2"):
        return outcome(meeting, meeting.client(password=password, place=place))

    assert [guess(f"guess {n}") for n in range(5)] == ["the password is wrong"] * 5
    assert "too many wrong passwords" in guess(PASSWORD)  # so that one was not tested
    assert guess(PASSWORD, "127.0.0.3") is None
    meeting.run(5)
    assert guess(PASSWORD) is None


def test_strangers_are_limited_in_number_and_in_time(meeting, monkeypatch):
    monkeypatch.setattr(Client, "_greet", lambda *_: True)  # they never answer
    monkeypatch.setattr(door, "MOST_FROM_ONE_PLACE", 3)
    clients = [meeting.client() for _ in range(5)]
    meeting.run(2)
    assert len(meeting.host._door._strangers) == 3
    for client in clients:
        del meeting.ends[client.address]
    meeting.run(door.STRANGER_SECONDS)
    assert not meeting.host._door._connections


def test_nothing_on_the_line_is_readable(meeting):
    packets = []
    meeting.tap = lambda packet, *_: packets.append(packet)
    assert outcome(meeting, meeting.client("Annabel")) is None
    assert not any(secret in b"".join(packets) for secret in (PASSWORD.encode(), b"Annabel"))


def test_someone_in_the_middle_cannot_pass_the_exchange_on():
    def agree(seen, shown):
        player, host = Exchange("é", seen, False), Exchange("e\u0301", shown, True)
        player.take_key(host.key), host.take_key(player.key)
        return host.accepts(player.proof), player.accepts(host.proof), player.accepts(player.proof)

    assert agree(b"host", b"host") == (True, True, False)
    assert agree(b"middle", b"host") == (False, False, False)


def test_the_password_is_bound_to_the_certificate_of_the_connection(meeting):
    meeting.host._door._fingerprint = Door(None, PASSWORD)._fingerprint
    assert outcome(meeting, meeting.client()) == "the password is wrong"


def test_a_false_host_is_not_believed(meeting, monkeypatch):
    real = Exchange.accepts
    monkeypatch.setattr(Exchange, "accepts", lambda self, proof: self._is_host or real(self, proof))
    client = meeting.client(password="what the host does not know")
    assert outcome(meeting, client) == "this host does not know the password"
    assert not meeting.host._guests


@pytest.mark.parametrize("key", [b"", b"A", b"B" + bytes(32), b"A" + bytes(32), b"A" + b"\2" * 40])
def test_a_bad_key_is_as_a_wrong_password(key):
    exchange = Exchange(made_up_password(), b"", is_host=True)
    exchange.take_key(key)
    assert not exchange.accepts(b"")


def test_damaged_messages_from_a_host_end_in_a_refusal_at_worst(ring):
    meeting, chance = Meeting(ring, 1), random.Random(0)
    client = meeting.join().client
    meeting.run_to_frame(40)
    ledger, holdings = client.entry.ledger, Holdings(given=ring)
    rows, start = ledger.rows(0, 32), ledger.start
    story = [client.lobby, start, Confirmed(rows, ledger.digests[:1])]
    story += [Latest(start.race, 9000, 30, rows[:18]), RaceOver("0")]
    refusals = set()
    for _ in range(300):
        client.lobby = client.entry = None
        bot, odd = Bot(client, holdings), chance.choice(story)
        try:
            for message in story:
                if message is odd:
                    message = decoded(damaged_message(odd, chance), FROM_HOST)
                if not (message and client._take(message, meeting.now)):
                    break
                bot.update(meeting.now)
        except InputError as error:
            refusals.add(error.source.split()[:2][-1])
    assert {"car", "track", "race"} <= refusals
