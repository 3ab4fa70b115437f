"""Events that the builder writes, through a file, a race and a recording."""

import re
from pathlib import Path

import numpy as np
import pytest

from podrace import replay_file
from podrace.files.read_track import read_track
from podrace.files.write_track import track_bytes
from podrace.replay.playback import open_playback
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.sim.state import FrameLog
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.track.course import (
    HIGHEST_SPEED,
    LIMIT_SPEED,
    LOWEST_SPEED,
    REQUIRE_SPEED,
    SPEED_SHIFT,
)
from podrace.track.decode.decoder import decode_track
from podrace.workshop.builder import build_text

from helpers.replays import record
from helpers.shared import shared
from helpers.tracks import EVENTFUL, OVAL, built_track


def logged(track, **settings):
    race, log = Race(track, RaceSettings(**settings)), FrameLog.empty(6000, settings["cars"])
    frames = race.run(log=log)
    assert race.standings.cars["finished"].all()
    return log.bodies[:frames], log.cars[:frames]


def test_events_survive_a_file_and_all_make_sense(tmp_path):
    track = built_track(EVENTFUL)
    read = read_track(tmp_path / "T.BL4", track_bytes(build_text(EVENTFUL)))
    again = decode_track(read, "t", "t")
    assert (again.assumptions, again.skipped_events) == ([], [])
    assert all(map(np.array_equal, track.course().chains, again.course().chains))
    assert len(set(again.course().chains.steps["action"])) == 22


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(("start", "end", "y"), [(450, 590, 140), (920, 70, 0)])
def test_a_car_is_in_a_tunnel_while_it_is_in_it(start, end, y, reverse):
    track = built_track(OVAL + f"tunnel = [{{ from = {start}, to = {end} }}]")
    bodies, cars = logged(track, cars=1, laps=1, reverse=reverse)
    portals = track.course().gates.quads["corner_x"][-2:, 0] / ONE
    xs, ys, _ = bodies["position"][:, 0].T
    inside = (xs > portals.min()) & (xs < portals.max()) & (np.abs(ys - y) < 20)
    assert np.ptp(portals) == pytest.approx((end - start) % 1040, abs=4)
    for name, value in (("in_tunnel", 1), ("reverb", 1), ("camera_ceiling", 5 * ONE)):
        assert np.array_equal(cars[name][:, 0], inside * value)


def test_events_leave_the_timing_gates_alone():
    plain, eventful = (built_track(text).course().gates for text in (OVAL, EVENTFUL))
    assert np.array_equal(plain.events, eventful.events)
    assert np.array_equal(plain.quads, eventful.quads[: len(plain.quads)])


def test_a_snapshot_and_a_recording_hold_the_events_state(tmp_path):
    track, settings = built_track(EVENTFUL), RaceSettings(laps=2, cars=3)
    path = record(Race(track, settings), tmp_path / "race.podrec")
    assert replay_file(path).agrees()
    race, playback, seen = Race(track, settings), open_playback(path), set()
    first = race.snapshot(), race.digest()
    while race.run(70):
        assert all(map(np.array_equal, playback.frame(race.frame).standings, race.standings))
        seen.add((race.standings.animations[2].motion, race.standings.macros[0].holds))
    assert len(seen) > 2
    race.restore(first[0])
    assert race.digest() == first[1]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('"fly"', 'event 1 says "fly", but there is no such event'),
        ('"limit 5"', "whole number from 40 to 400"),
        ('"macro b"', "the name of one macro"),
        ('"swap a"', "the name of two macros"),
        ('"else"', 'no "if" is open'),
        ('"if player", "end"', 'its "if" is empty'),
        ('"if player", "break"', 'an "if" with no "end"'),
        ('"limit 50", "limit 60"', "two speeds"),
    ],
)
def test_a_chain_that_makes_no_sense_is_refused(lines, cause):
    with pytest.raises(InputError, match=cause):
        build_text(OVAL + f"macro = {{ a = [] }}\nevent = [{{ at = 9, run = [{lines}] }}]")


def test_the_manuals_example_builds():
    manual = (Path(__file__).parents[2] / "docs/tracks.md").read_text(encoding="utf-8")
    example = re.search(r"```toml\n(event = .*?)```", manual, re.DOTALL)[1]
    _, cars = logged(built_track(OVAL + example), cars=1, laps=2)
    assert set(cars["lap"][cars["damage_off"] == 1]) == {1}
    assert cars["speed_limit"].max() / ONE == pytest.approx(120 / 3.6)


@pytest.mark.parametrize("kind", [LIMIT_SPEED, REQUIRE_SPEED])
@pytest.mark.parametrize("speed", [1, LOWEST_SPEED, HIGHEST_SPEED, 0xFFFF])
def test_computer_cars_finish_whatever_speed_the_lanes_ask(kind, speed):
    file = read_track(shared("rough/LEAP.BL4"))
    for lanes in file.directions[0].paths[1].sections:
        word = kind | speed << SPEED_SHIFT
        lanes[:] = [lane._replace(constraint=lane.constraint or word) for lane in lanes]
    race = Race(decode_track(file, "t", "t"), RaceSettings(laps=2, cars=4))
    race.run()
    assert race.standings.cars["finished"].all()
