"""Rivals' character: the shared counter, manoeuvres, form, short cuts and pit stops."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace import (
    CarBuild,
    FrameLog,
    InputError,
    Manoeuvre,
    Race,
    RaceSettings,
    Recorder,
    field_of,
    load_track,
    replay_file,
)
from podrace.files.track_file import Driver
from podrace.sim.drivers import manoeuvres as m
from podrace.sim.drivers.character import DriverState, take_draw
from podrace.sim.physics.chassis import mend
from podrace.track.choices import Difficulty
from podrace.track.course import LANE_TYPE_MASK, PIT_LANE, SHORT_CUT_LANE

from helpers.proving_ground import player
from helpers.shared import FOLDBACK, MONZA, shared
from helpers.tracks import FORK_AND_PIT, OVAL, built_track


def rival(*listed, level=4, **car):
    """It makes these manoeuvres whenever it can, and no others."""
    manoeuvres = tuple(Manoeuvre(kind, context, 100) for kind, context in listed)
    return replace(
        player(**car), player=False, level=level, manoeuvres=manoeuvres, steady=not listed
    )


def logged(race, frames=30000):
    log = FrameLog.empty(frames, len(race.bodies))
    ran = race.run(log=log)
    return FrameLog(*(table[:ran] for table in log))


def lanes_taken(race, log):
    """The constraint word of each car's lane, in each frame."""
    return race.course.lanes.lanes["constraint"][log.cars["lane"]]


@given(st.integers(0, 99), st.integers(0, 1 << 24))
def test_the_draw_is_the_signed_remainder_of_a_32_bit_counter(start, steps):
    driver = DriverState.table(1, counter=start)[0]
    take_draw(driver, steps)
    assert driver.draw == np.fmod(np.int64(start + steps * 1024).astype(np.int32), 100)


def test_all_cars_share_the_counter_which_gains_a_frame_at_each_step():
    race = Race(built_track(OVAL), RaceSettings(seed=3))
    race.step(8)
    drivers = race._world.drivers.states
    steps = [(-car % 8) * 8 + car + 1 for car in range(8)]  # each looks round once in eight frames
    assert drivers["draw"].tolist() == [(drivers[0].counter + 1024 * n) % 100 for n in steps]


@pytest.mark.parametrize(
    ("draw", "context", "chosen"),
    [
        (10, m.REAR, m.BRAKE),
        (20, m.REAR, m.ZIGZAG),
        (20, m.LEFT | m.FRONT, m.ZIGZAG),
        (20, m.FRONT, 0),
        (60, m.REAR, 0),
        (4, 0, m.MISTAKE),
        (-50, m.REAR, m.MISTAKE),
    ],
)
def test_the_search_goes_on_after_a_manoeuvre_takes_the_draw(draw, context, chosen):
    listed = [(m.ZIGZAG, m.REAR | m.LEFT, 60), (m.BRAKE, m.REAR, 20), (m.MISTAKE, 0, 5)]
    table = m.manoeuvre_table([listed, listed * 2])
    driver = DriverState.table(1, draw=draw, context=context)[0]
    m.search_manoeuvres(driver, table[0], 0)
    assert driver.manoeuvre == chosen


def test_a_tracks_drivers_bring_their_lists():
    listed = (Manoeuvre(m.ZIGZAG, m.REAR, 30),)
    track = replace(built_track(OVAL), drivers={Difficulty.NORMAL: [Driver("Z", 1, 2, "", listed)]})
    assert field_of(track, RaceSettings())[0].manoeuvres == listed


def test_a_manoeuvre_that_has_no_name_is_read_as_one_that_does_nothing():
    drivers = load_track(shared("quirks/ATTACK.BL4")).drivers.values()
    assert {each.kind for field in drivers for d in field for each in d.manoeuvres} == {16}


def duel(front, back):
    return logged(Race(load_track(shared(FOLDBACK)), RaceSettings(1), [front, back])).bodies


def test_a_rammer_hits_the_car_in_front_and_a_steady_driver_does_not():
    slow = rival(speed=40)
    assert not duel(slow, rival())["impact"].any()
    rammed = duel(slow, rival((m.HIT_IN_FRONT, m.FRONT)))
    assert rammed["impact"][:, 0].max() > 3


def test_a_sideswipe_touches_a_car_that_is_passing():
    faster = rival(speed=70)
    assert not duel(rival(speed=35), faster)["impact"].any()
    assert duel(rival((m.HIT_LEFT, m.LEFT), (m.HIT_RIGHT, m.RIGHT), speed=35), faster)[
        "impact"
    ].any()


@pytest.mark.parametrize(("kind", "side"), [(m.TAIL_LEFT, 1), (m.TAIL_RIGHT, -1)])
def test_a_block_cuts_across_the_nose_of_the_car_behind(kind, side):
    driver = DriverState.table(1, manoeuvre=kind, context=m.REAR, rival_across=2.5 * side)[0]
    here = Race(built_track(OVAL))._world.drivers.lines.waypoints[0]
    m.perform(driver, here, 50.0, 0)
    assert driver.wanted_offset == 3.5 * side


@pytest.mark.parametrize(("kind", "is_faster"), [(m.MISTAKE, False), (m.BREAK_AWAY, True)])
def test_mistakes_cost_time_and_hurrying_gains_it(kind, is_faster):
    track, totals = built_track(OVAL), []
    for each in (kind, 16):
        race = Race(track, RaceSettings(2), [rival((each, 0))])
        race.run()
        totals.append(race.results()[0].total)
    assert (totals[0] < 0.99 * totals[1]) if is_faster else (totals[0] > 1.05 * totals[1])


def test_harder_drivers_attack_more_and_err_less():
    def counts(difficulty):
        seen = set()
        for seed in range(3):
            race = Race(load_track("foundry"), RaceSettings(difficulty=difficulty, seed=seed))
            drivers = race._world.drivers.states
            while race.run(16):
                seen |= {
                    (seed, car, *row)
                    for car, row in enumerate(drivers[["began", "manoeuvre"]].tolist())
                }
        kinds = np.array([row[-1] for row in seen])
        return np.mean((kinds != 0) & (kinds != m.MISTAKE)), np.mean(kinds == m.MISTAKE)

    attacks, mistakes = np.transpose([counts(difficulty) for difficulty in Difficulty])
    assert (np.diff(attacks) > 0).all()
    assert (np.diff(mistakes) < 0).all()


def test_form_varies_from_race_to_race_but_for_a_steady_driver():
    def totals(entrant):
        races = [Race(built_track(OVAL), RaceSettings(1, seed=n), [entrant]) for n in range(12)]
        return [race.run() for race in races]

    assert len(set(totals(rival()))) == 1
    varied = totals(rival((16, 0)))
    assert 1.02 < max(varied) / min(varied) < 1.1


def test_harder_drivers_take_the_short_cut_more_often():
    def cuts(difficulty):
        race = Race(load_track("curfew"), RaceSettings(4, difficulty=difficulty))
        is_in = lanes_taken(race, logged(race)) & SHORT_CUT_LANE != 0
        assert race.done.all()
        assert not race.bodies["rescues"].any()
        return np.count_nonzero(np.diff(is_in.astype(int), axis=0) > 0)

    assert cuts("easy") < cuts("hard") < 8 * 4


@pytest.mark.parametrize("name", [None, FOLDBACK, MONZA])
def test_a_driver_pits_only_when_that_pays(name):
    track = load_track(shared(name)) if name else built_track(FORK_AND_PIT)

    def drive(harm, laps, knows_the_pit=True):
        race = Race(track, RaceSettings(laps), [rival()])
        world = race._world
        if not knows_the_pit:
            lines = world.drivers.lines
            lines = lines._replace(turnings=lines.turnings.copy())
            lines.turnings["pit_lane"] = -1
            vars(race)["_world"] = world._replace(drivers=world.drivers._replace(lines=lines))
        mend(world.bodies[0], world.chassis[0], -harm)
        log = logged(race, 40000)
        has_pitted = (lanes_taken(race, log) & LANE_TYPE_MASK == PIT_LANE).any()
        assert race.results()[0].rescues == 0
        return has_pitted, log.bodies["damage"][-1].sum(), race.results()[0].total

    has_pitted, damage, total = drive(0.4, 3)
    assert has_pitted
    assert damage < 0.3
    assert total < drive(0.4, 3, knows_the_pit=False)[2]
    assert not drive(0.01, 3)[0]


def test_a_recording_holds_builds_manoeuvres_damage_and_elimination(tmp_path):
    heavy = rival((m.ZIGZAG, 0))
    heavy = replace(heavy, car=replace(heavy.car, build=CarBuild(1800, 3, 0.5)))
    settings = RaceSettings(damage="global", elimination=True)
    race = Race(built_track(OVAL), settings, [heavy, rival(), rival(speed=20)])
    with Recorder(race, tmp_path / "race.podrec") as recorder:
        recorder.run()
    report = replay_file(recorder.path, simulate=True)
    assert report.agrees()
    assert report.agreement["digest"].matched > 0
    assert [result.eliminated for result in report.results] == [None, 2, 1]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"manoeuvres": [(1, 0, 5)]}, "manoeuvres"),
        ({"manoeuvres": (Manoeuvre(1, 0, 0.5),)}, "manoeuvres"),
        ({"manoeuvres": (Manoeuvre(1, 0, 5),) * 257}, "manoeuvres"),
        ({"steady": "yes"}, "steady"),
        ({"car": replace(player().car, build=CarBuild(mass=0))}, "mass"),
        ({"car": replace(player().car, build=CarBuild(drive=4))}, "drive"),
        ({"car": replace(player().car, build=CarBuild(balance=float("nan")))}, "balance"),
    ],
)
def test_an_entrant_that_cannot_race_is_refused(change, name):
    with pytest.raises(InputError, match=name):
        replace(rival(), **change)
