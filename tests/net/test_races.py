"""Whole races, in simulated time, over good lines and bad."""

import dataclasses

import numpy as np
import pytest
from msgspec.msgpack import encode

from podrace import Race, RaceSettings, Recorder, replay_file
from podrace.files.track_file import Driver, Manoeuvre
from podrace.net.connection import FROM_HOST, decoded
from podrace.net.content import Holdings, start_of
from podrace.net.ledger import AUTOPILOT, CONTROL_BYTES
from podrace.net.windowless import Bot
from podrace.replay.recording.recording_file import Recording
from podrace.support.errors import InputError
from podrace.track.choices import Difficulty

from helpers.pestering import damage_messages, damage_packets, flood
from helpers.relay import (
    AWFUL,
    HOST,
    POOR,
    Line,
    Meeting,
    keys_online_and_off,
    share_on_time,
)


class Parked(Bot):
    def drive(self, prediction, seconds):
        for _ in range(prediction.correct(seconds)):
            prediction.step()


def is_computer_driven(ledger, car, frame):
    place = CONTROL_BYTES * ledger.players.index(car)
    return ledger.rows(frame, frame + 1)[place : place + CONTROL_BYTES] == AUTOPILOT


def mean_total(race):
    return np.mean([result.total for result in race.results()])


def test_eight_on_keys_over_a_poor_line_race_as_they_do_offline(ring):
    meeting, official, offline = keys_online_and_off(ring, 8, 1, POOR)
    assert share_on_time(meeting, official.ledger) > 0.999
    assert mean_total(official.race) == pytest.approx(mean_total(offline), rel=0.01)
    seconds, addresses = meeting.now - 1000, [bot.client.address for bot in meeting.bots]
    assert meeting.sent[HOST] / 8 / seconds < 10_000
    assert max(meeting.sent[address] for address in addresses) / seconds < 10_000


def test_an_awful_line_still_gives_one_result_and_recordings_that_replay(ring, tmp_path):
    def recording(name):
        return {"recorder_for": lambda race: Recorder(race, tmp_path / name)}

    meeting = Meeting(ring, 2, AWFUL, **recording("host"))
    for name in "ab":
        meeting.join(**recording(name))
    official = meeting.finish()
    assert all(result.finished for result in official.race.results())
    assert len({(tmp_path / name).read_bytes() for name in ("host", "a", "b")}) == 1
    assert replay_file(tmp_path / "a").agrees


def test_own_car_answers_in_the_next_frame_on_any_line(ring):
    meeting = Meeting(ring, 1, Line(0.8))
    bot = meeting.join()
    meeting.run_to_frame(100)
    prediction = bot.prediction
    race, car = prediction.race, prediction.car
    assert race.frame - prediction.entry.ledger.frames > 50
    race.controls[car].autopilot, race.controls[car].steer = 0, -1.0
    before = race.bodies[car].steering
    prediction.step()
    assert race.bodies[car].steering < before


def test_a_killed_player_stalls_nobody_and_can_take_the_car_back(ring):
    meeting = Meeting(ring, 2)
    stayer, victim = meeting.join(), meeting.join()
    meeting.run_to_frame(150)
    ledger, car, name = meeting.server.checked.ledger, victim.prediction.car, victim.client.lobby
    meeting.kill(victim)
    returner = meeting.join()  # before the host can know that the other has gone
    for _ in range(20):
        meeting.run(0.1)
        assert stayer.prediction.race.frame - stayer.prediction.entry.ledger.frames < 16
    assert ledger.frames > 150 + 120
    meeting.finish()
    assert returner.client.entry.ledger.start.car == car
    assert returner.client.lobby.members[returner.client.lobby.you].name == (
        name.members[name.you].name
    )
    driven = [is_computer_driven(ledger, car, frame) for frame in (140, 225, 400)]
    assert driven == [False, True, False]


def test_a_player_who_never_loads_or_never_moves_holds_nobody_up_for_long(ring, monkeypatch):
    monkeypatch.setattr("podrace.net.host.TIME_TO_FINISH", 64)
    monkeypatch.setattr("podrace.net.host.LOADING_SECONDS", 1)
    meeting = Meeting(ring, 3, settings=RaceSettings(1, cars=3))
    meeting.join("Quick"), meeting.join("Parked", kind=Parked)
    frozen = meeting.join("Frozen")
    meeting.run_until(lambda: frozen.client.status.ready_for)
    frozen.update = lambda now: None
    meeting.bots.remove(frozen)
    results = meeting.finish().race.results()
    assert results[-1].driver == "Parked" and results[-1].finished
    assert meeting.now - 1000 < 30


def test_clients_are_told_of_a_killed_host_and_keep_their_recording(ring, tmp_path):
    meeting = Meeting(ring, 1)
    bot = meeting.join(recorder_for=lambda race: Recorder(race, tmp_path / "kept"))
    meeting.run_to_frame(300)
    del meeting.ends[HOST]
    meeting.run_until(lambda: bot.client.ended, seconds=11)
    assert "nothing has come from the host" in bot.client.ended
    assert bot.prediction.race.frame < 300 + 140
    bot.close()
    assert replay_file(tmp_path / "kept").agrees
    assert Recording(tmp_path / "kept").ending.frames >= 256


def test_a_client_that_differs_is_set_right(ring, tmp_path):
    meeting = Meeting(ring, 1)
    bot = meeting.join(recorder_for=lambda race: Recorder(race, tmp_path / "mended"))
    meeting.run_to_frame(200)
    for race in (bot.prediction.race, bot.prediction.checked.race):
        race._world.bodies["velocity"][0] += 3
    meeting.finish()
    assert meeting.results[bot].repairs == 1
    assert replay_file(tmp_path / "mended").agrees


def test_a_client_that_cannot_be_set_right_says_so(ring):
    meeting = Meeting(ring, 1)
    meeting.join()
    meeting.run_to_frame(40)
    meeting.host._race._race._world.bodies["velocity"][0] += 3
    meeting.server.update = meeting.server.checked.follow = lambda: None
    with pytest.raises(InputError, match="comes out differently here than at the host by frame 64"):
        meeting.run(2)


def test_an_elimination_ends_when_its_players_are_out(ring):
    meeting = Meeting(ring, 1, settings=RaceSettings(cars=4, elimination=True))
    meeting.join(kind=Parked)
    race = meeting.finish().race
    assert race.laps == 3 and (race.results()[-1].driver, race.results()[-1].eliminated) == (
        "Bot",
        1,
    )
    assert meeting.now - 1000 < race.frame / 64


def test_a_track_s_own_drivers_race_as_at_the_host(ring):
    listed = {level: [Driver("Ram", 0, 2, "", (Manoeuvre(1, 0, 90),))] for level in Difficulty}
    track = dataclasses.replace(ring, drivers=listed)
    host = Race(track, RaceSettings(1))
    client = Holdings(given=ring).race(decoded(encode(start_of(host, 1)), FROM_HOST))
    assert client.snapshot().race == host.snapshot().race


def test_the_group_stays_together_for_the_next_race(ring):
    meeting = Meeting(ring, 1)
    meeting.join()
    first = meeting.finish()
    meeting.results.clear()
    second = meeting.finish()
    assert (first.race.settings.seed, second.race.settings.seed) == (0, 1)


def test_floods_and_damage_change_no_result(ring):
    calm, rough = Meeting(ring, 1), Meeting(ring, 1)
    calm.join(), rough.join()
    left = damage_packets(rough, 3000, copies=10)
    rough.run_to_frame(1)
    assert left == [0]
    assert damage_messages(rough, 5000) > 200
    guessers = flood(rough, clients=16, knocks=2000)
    assert rough.finish().race.digest() == calm.finish().race.digest()
    assert all("password" in guesser.ended for guesser in guessers)
