import errno
import logging
import os
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

from podrace.files.car_file import MOST_IN_TOTAL
from podrace.files.installed import find_game
from podrace.game.app import App, Launch
from podrace.game.best_times import BestTimes, Time
from podrace.game.catalogue import LoadedTrack, car_key
from podrace.game.controllers import Driving
from podrace.game.ghosts import (
    MEDALS,
    GhostChoice,
    export_ghost,
    ghosts_on,
    import_ghost,
    medal_for,
    medal_runs,
)
from podrace.game.modes import Elimination, SingleRace, SplitScreen
from podrace.game.player_settings import Settings
from podrace.game.recordings import Recordings
from podrace.game.sound.cues import Effect
from podrace.game.sound.engines import RaceSound
from podrace.game.time_attack import TimeAttack
from podrace.library import load_cars, load_track
from podrace.replay.playback import open_playback
from podrace.replay.replaying import replay_file
from podrace.support.errors import InputError
from podrace.support.fixed import ONE
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.replays import keep_first_release_run
from helpers.shared import FOLDBACK, shared
from helpers.tracks import built_track
from helpers.tracks_to_play import RING

FLAT_OUT = Driving(0.0, 1.0, 0.0, False)
PARKED = Driving(0.0, 0.0, 0.0, False)


class Script:
    driving = PARKED

    def drive(self, seconds):
        return self.driving


def start(mode=SingleRace, track=None, recordings=None, settings=None, ghost=None, **choices):
    app = App(Launch(seed=1, choices={"laps": 1, "cars": 3} | choices))
    app.recordings = recordings or app.recordings
    app.stored.content = settings or app.stored.content
    plan = mode(app).plan
    return mode(app).session(
        plan._replace(ghost=ghost or plan.ghost),
        LoadedTrack(track or built_track(RING), load_cars(), load_cars()),
        [Script() for _ in plan.seats],
    )


def step(session, *drivings):
    for script, driving in zip(session.controllers.values(), drivings, strict=True):
        script.driving = driving
    session.step()


def drive(session, *drivings, until=None):
    while not until() if until else session.driving:
        step(session, *drivings)
        assert session.race.frame < 20_000
    return session


def best_total(session):
    return BestTimes().best(session.plan.total_contest(session.race.track))


def test_the_frame_rate_never_changes_a_race():
    def digest_at(frame_lengths):
        session, digests = start(), {}

        def weave_on():
            weave = float(np.sin(session.race.frame / 20))
            step(session, FLAT_OUT._replace(steer=weave))
            digests[session.race.frame] = session.race.frame == 400 and session.race.digest()

        lengths = cycle(frame_lengths)
        while 400 not in digests:
            session.pace.advance(next(lengths), weave_on)
        session.close()
        return digests[400]

    uneven = np.random.default_rng(1).exponential(0.1, 50)
    assert digest_at([1 / 144]) == digest_at([1 / 24]) == digest_at(uneven)


def test_the_countdown_and_the_clock_are_the_originals():
    pace = start().pace
    for _ in range(549):
        pace.advance(0.01, pace.race.step)
    assert pace.race.frame == 0
    for _ in range(1001):
        pace.advance(0.01, pace.race.step)
    assert pace.seconds == pytest.approx(10 * 65_000 / ONE)
    assert 0 <= pace.race.frame / 64 - pace.seconds < 1 / 64
    before = pace.seconds
    pace.advance(60.0, pace.race.step)
    assert pace.seconds - before == pytest.approx(30_000 / ONE)


def test_drawing_moves_evenly_between_steps():
    pace, places = start().pace, []
    for frame in range(2000):
        pace.advance(1 / 240, pace.race.step)
        if frame >= 1980:
            places.append(pace.bodies()["position"][0])
    moves = np.linalg.norm(np.diff(places, axis=0), axis=1)
    assert 0 < moves.max() < 1.1 * moves.min()


def test_a_time_attack_becomes_the_next_ones_ghost():
    first = drive(start(TimeAttack), FLAT_OUT._replace(throttle=0.7))
    assert (first.ghost, len(first.race.entrants)) == (None, 1)
    assert first.conclude().records == ["New best lap", "New best total"]

    second = start(TimeAttack)
    drive(second, FLAT_OUT._replace(throttle=0.7), until=lambda: second.race.frame == 320)
    assert second.ghost.body(5.0)["position"] == pytest.approx(
        second.race.bodies["position"], abs=0.01
    )
    assert second.ghost.stamps[-1] == second.ghost.total == best_total(first).ticks
    second.close()

    slower = drive(start(TimeAttack), FLAT_OUT._replace(throttle=0.4))
    assert slower.conclude().records == ["Top ten lap: 2nd"]
    assert best_total(slower).ticks == first.outcome.results[0].total * ONE


def test_a_damaged_ghost_is_reported_and_the_race_goes_on(caplog):
    first = drive(start(TimeAttack), FLAT_OUT)
    first.close()
    BestTimes().ghost(first.plan.total_contest(first.race.track)).write_bytes(b"spoilt")
    assert start(TimeAttack).ghost is None
    assert "without that ghost" in caplog.text


def test_the_originals_ghost_is_found_on_its_own_track_and_sets_the_direction():
    game, track = find_game(shared("game")), load_track(shared(FOLDBACK))
    assert ghosts_on(built_track(RING), game) == []
    (ghost,) = ghosts_on(track, game)
    session = start(TimeAttack, track, ghost=ghost.path, reverse=True, laps=None)
    assert (session.race.settings.reverse, session.race.laps) == (False, 3)
    assert session.ghost.total == session.ghost.stamps[-1] > 60 * ONE


def test_a_car_that_a_computer_drives_to_the_line_sets_no_record():
    session = start()
    drive(session, FLAT_OUT, until=lambda: session.race.frame == 100)
    digest, outcome = session.race.bodies.copy(), session.conclude()
    assert all(result.finished for result in outcome.results)
    assert (outcome.handed_over, outcome.records, best_total(session)) == ([2], [], None)
    assert np.array_equal(session.race.bodies, digest)
    assert open_playback(outcome.recording, session.race.track).results == outcome.results


def test_leaving_a_race_keeps_its_best_lap():
    session = start(laps=3)
    drive(session, FLAT_OUT, until=lambda: session.race.standings.cars[2].lap == 2)
    session.close()
    lap = BestTimes().best(session.plan.lap_contest(session.race.track))
    assert (lap.ticks, best_total(session)) == (session.race.standings.cars[2].best_lap, None)


def test_the_first_of_two_keeps_their_total_when_the_second_gives_up():
    session = start(SplitScreen, cars=1)
    drive(session, FLAT_OUT, PARKED, until=lambda: session.race.standings.cars[0].finished)
    assert session.driving
    session.close()
    assert session.outcome.handed_over == [1]
    assert best_total(session).ticks == session.race.standings.cars[0].total


def test_a_track_without_race_paths_is_raced_alone():
    session = start(track=load_track(shared("oddities/NOPATHS.BL4")), cars=8)
    drive(session, FLAT_OUT, until=lambda: session.race.frame == 200)
    (result,) = session.conclude().results
    assert (result.driver, result.finished) == ("Player", False)


def test_the_rescue_key_waits_for_the_start_and_cannot_be_hammered():
    session = start()
    for _ in range(100):
        step(session, FLAT_OUT._replace(rescue=True))
    session.close()
    assert session.race.bodies[2].rescues == 2


def test_a_stored_setup_is_used_and_held_to_the_limit():
    settings, car = Settings(), load_cars()[3]
    settings.players[0].car = car_key(car)
    settings.players[0].tune(car_key(car), (100, 100, 100, 100, 0))
    driven = start(settings=settings).race.entrants[-1].car
    assert (driven.name, driven.settings) == (car.name, (MOST_IN_TOTAL // 4,) * 4 + (0,))


def test_a_second_race_does_not_replace_a_finished_recording(tmp_path):
    recordings = Recordings(tmp_path / "race.podrec")
    abandoned = start(recordings=recordings)
    drive(abandoned, FLAT_OUT, until=lambda: abandoned.race.frame == 10).close()
    paths = [drive(start(recordings=recordings), FLAT_OUT).conclude().recording for _ in range(2)]
    assert [path.name for path in paths] == ["race.podrec", "race-2.podrec"]
    assert [kept.read_bytes() for kept in recordings.latest()] == [p.read_bytes() for p in paths][
        ::-1
    ]


def test_a_full_disk_does_not_stop_a_race(monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    caplog.set_level(logging.WARNING)
    monkeypatch.setattr(os, "fsync", full)
    outcome = drive(start(TimeAttack), FLAT_OUT).conclude()
    assert (outcome.results[0].finished, outcome.recording) == (True, None)
    assert caplog.text.count("goes on unrecorded") == 1
    assert not list(Path(os.environ["PODRACE_HOME"]).rglob("*.part"))


def test_a_race_is_heard():
    session, heard = start(laps=2), []
    noise = RaceSound(session.race, session.players)
    beeps = [noise.countdown(seconds) for seconds in np.arange(-5.5, 2, 0.05)]
    assert [beep for beep in beeps if beep] == [Effect.COUNT] * 3 + [Effect.GO]
    _, rival, own = noise.cars(0.1)
    assert 0 < rival.loudness < own.loudness / 2
    _, rival_place, own_place = session.race.bodies["position"]
    assert rival.pan * (rival_place[1] - own_place[1]) < 0  # the grid faces +X, so +Y is left
    scraped = False
    while session.driving:
        step(session, FLAT_OUT)
        heard += [effect for effect, _ in noise.effects_of_step(2)]
        scraped = scraped or noise.cars(1 / 64)[2].scrape > 0
    session.close()
    assert scraped
    assert Effect.IMPACT in heard
    assert [effect for effect in heard if effect != Effect.IMPACT] == [Effect.LAP, Effect.FINISH]


def test_a_time_and_ghost_of_release_one_outlive_new_physics_and_a_new_track_file():
    keep_first_release_run()
    track = replace(load_track("foundry"), digest="of a later release's file")
    session = start(TimeAttack, track)
    contest, times = session.plan.total_contest(track), BestTimes()
    old, old_ghost = times.older_best(contest), times.ghost(contest)
    assert (times.best(contest), old.ticks) == (None, session.ghost.total)
    session.close()
    for ticks in (old.ticks + 1, old.ticks - 1):
        assert times.offer(contest, Time(ticks, "Ember", "2027-01-02"), old_ghost)
        times.save()
    times = BestTimes()
    assert (times.best(contest).ticks, times.older_best(contest)) == (old.ticks - 1, old)
    assert set(old_ghost.parent.iterdir()) == {old_ghost, times.ghost(contest)}
    assert times.older_best(session.plan.total_contest(replace(track, source="mine.toml"))) is None


@pytest.mark.parametrize("frames", [6 * 64, 21 * 64])
def test_an_abandoned_race_is_kept_beside_a_finished_one(tmp_path, frames):
    best = tmp_path / "best.podrec"
    drive(start(recordings=Recordings(best)), FLAT_OUT).conclude()
    finished, recordings = best.read_bytes(), Recordings(best)
    for last in (100, frames):  # a restart
        session = start(recordings=recordings)
        drive(session, PARKED, until=lambda: session.race.frame == last).close()  # noqa: B023
    (stub,) = set(tmp_path.iterdir()) - {best}
    assert best.read_bytes() == finished
    assert replay_file(stub).samples == frames

    drive(start(recordings=recordings, cars=2), FLAT_OUT).conclude()
    assert list(tmp_path.iterdir()) == [best]
    assert len(replay_file(best).results) == 2


def test_only_confirmed_frames_are_recorded_whatever_the_race_on_the_screen_guesses():
    session = start()
    for frame in range(600):
        if frame % 50 == 0:
            before = session.race.snapshot()
            session.race.controls[2].steer = 1.0
            session.race.step(16)
            session.race.restore(before)
        step(session, FLAT_OUT if frame < 400 else None)
    assert not session.driving
    outcome = session.conclude()
    session.race.run()
    assert outcome.digest == session.race.digest()
    assert replay_file(outcome.recording).results == outcome.results


@pytest.mark.parametrize("name", BUILTIN_TRACKS)
def test_every_track_has_three_medals_that_differ(name):
    for reverse in (False, True):
        runs = medal_runs(load_track(name), reverse, 1)
        bronze, silver, gold = (runs[medal].total for medal in MEDALS)
        assert bronze > 1.02 * silver > 1.02**2 * gold
        won = [medal_for(ticks, runs) for ticks in (None, bronze + 1, bronze, gold + 1, gold)]
        assert won == [None, None, "Bronze", "Silver", "Gold"]


def test_a_medals_ghost_drives_the_time_to_beat():
    session = start(TimeAttack, ghost=GhostChoice.SILVER)
    silver = medal_runs(session.race.track, False, 1)[GhostChoice.SILVER].total
    assert session.to_beat == session.ghost.total == silver
    assert session.ghost.tint == MEDALS[GhostChoice.SILVER]
    assert medal_runs(load_track(shared("oddities/NOPATHS.BL4")), False, 1) == {}


def test_a_stored_best_lap_and_total_are_there_from_the_start():
    first = drive(start(TimeAttack), FLAT_OUT)
    assert first.best_lap is None
    total = first.conclude().results[0].total * ONE
    second = start(TimeAttack, ghost=GhostChoice.NONE)
    assert (second.best_lap, second.to_beat) == (first.race.standings.cars[0].best_lap, total)


def test_ghosts_go_out_and_come_in_without_replacing_anything(tmp_path):
    session, game = drive(start(TimeAttack), FLAT_OUT), find_game(shared("game"))
    run, track = session.conclude().recording, session.race.track
    (tmp_path / "my-run.podrec").write_text("someone's")
    sent = export_ghost(run, tmp_path, "my/run", None)
    assert (sent.name, sent.read_bytes()) == ("my-run-2.podrec", run.read_bytes())
    kept = {import_ghost(sent, track, None).path for _ in range(2)}
    sent.unlink()
    assert [ghost.path for ghost in ghosts_on(track, None)] == list(kept)
    for path, other in ((run, load_track("foundry")), (tmp_path / "my-run.podrec", track)):
        with pytest.raises(InputError):
            import_ghost(path, other, None)
    assert ghosts_on(load_track("foundry"), None) == []
    with pytest.raises(InputError, match="never changes"):
        export_ghost(run, game.folder, "run", game)


@pytest.mark.parametrize("first", range(8))
def test_no_two_drivers_share_a_car_while_one_is_unused(first):
    settings = Settings()
    settings.players[0].car = car_key(load_cars()[first])
    for mode in (SingleRace, SplitScreen):
        race = start(mode, load_track(), settings=settings, cars=8).race
        assert len({entrant.car.name for entrant in race.entrants}) == 8


def test_both_players_laps_go_in_the_top_ten_by_name():
    settings = Settings()
    settings.players[1].name = " Zoë\x1b "
    slower = FLAT_OUT._replace(throttle=0.6)
    session = drive(start(SplitScreen, settings=settings, cars=2), slower, FLAT_OUT)
    session.close()
    top = BestTimes().top_ten(session.plan.lap_contest(session.race.track))
    laps = dict(zip(["Player 1", "Zoë"], session.race.standings.cars["best_lap"], strict=True))
    assert len(set(laps.values()) - {0}) == 2
    assert [lap.driver for lap in top] == sorted(laps, key=laps.get)


def test_a_player_who_is_last_on_a_lap_is_out_and_the_others_race_on():
    session = drive(start(Elimination, cars=4, laps=9), PARKED)
    assert (session.race.laps, session.race.over, session.is_decided) == (3, False, True)
    outcome = session.conclude()
    assert [each.eliminated for each in outcome.results] == [None, 3, 2, 1]
    assert (outcome.results[-1].driver, outcome.handed_over, outcome.records) == ("Player", [], [])
    assert open_playback(outcome.recording, session.race.track).results == outcome.results
