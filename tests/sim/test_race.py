"""The race loop: players, logs, scripts, snapshots and sameness."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np
import pytest

import podrace
from podrace import (
    CarSettings,
    Entrant,
    FrameLog,
    InputError,
    Race,
    RaceSettings,
    Referee,
    field_of,
)
from podrace.sim.race import FRAMES_PER_CALL
from podrace.track.choices import Difficulty

from helpers.processes import run_python
from helpers.proving_ground import pathless_oval, player
from helpers.tracks import OVAL, built_track


def race_with_player(slot=7, **settings):
    track, settings = built_track(OVAL), RaceSettings(**{"laps": 1, **settings})
    entrants = field_of(track, settings, [player()])
    entrants.insert(slot, entrants.pop())
    return Race(track, settings, entrants)


def steer_round_the_oval(race, car, speed):
    """Aims at a point ahead on the oval's centre line."""
    body = race.bodies[car]
    ahead = body.position[:2] + body.forward[:2] * (8 + 0.3 * body.speed)
    spine = np.array([np.clip(ahead[0], -150, 150), 70])
    aim = spine + 70 * (ahead - spine) / np.linalg.norm(ahead - spine) - body.position[:2]
    race.controls["steer"][car] = 6 * (aim @ body.left[:2]) / np.linalg.norm(aim)
    race.controls["throttle"][car] = 0.5 + 0.3 * (speed - body.speed)


@pytest.mark.parametrize("slot", [0, 3, 7])
def test_any_car_can_be_the_players(slot):
    race, places = race_with_player(slot, difficulty="easy"), []
    assert np.flatnonzero(race.standings.cars["is_player"]).tolist() == [slot]
    while not race.over:
        steer_round_the_oval(race, slot, 45 if slot else 30)  # to pass, or be passed
        race.step(4)
        places.append((race.standings.cars[slot].place, race.standings.cars[slot].crossed_at))
    (result,) = [result for result in race.results() if result.car == slot]
    assert (result.driver, result.finished, result.wrong_way) == ("You", True, 0)
    place, stamp = np.diff(places, axis=0).T
    assert (place[stamp == 0] != 0).any()


def test_a_player_passes_and_is_passed_between_gates():
    track = built_track(OVAL)
    slow = replace(player(acceleration=15), player=False, level=1)
    race, log = (
        Race(track, RaceSettings(), [slow, player(acceleration=100)]),
        FrameLog.empty(480, 2),
    )
    script = log.controls.copy()
    script["throttle"][:140], script["handbrake"][140:] = 1, 1
    race.step(480, log, script)
    changes = np.flatnonzero(np.diff(log.cars["place"][:, 1])) + 1
    assert log.cars["place"][changes, 1].tolist() == [1, 2]
    assert (log.cars["crossed_at"][changes[1]] == log.cars["crossed_at"][changes[1] - 1]).all()


def test_a_player_races_alone_where_there_are_no_race_paths():
    track, settings = pathless_oval(), RaceSettings(laps=2)
    race = Race(track, settings, field_of(track, settings, [player()]))
    while not race.over:
        steer_round_the_oval(race, 0, 40)
        race.step(4)
    (result,) = race.results()
    assert result.laps[1] == pytest.approx(1040 / 40, rel=0.08)
    with pytest.raises(InputError, match="no race paths"):
        Race(track, settings)


def test_a_race_with_an_idle_player_ends_and_a_hand_over_finishes_it():
    race = race_with_player()
    race.run()
    assert race.over
    assert [result.finished for result in race.results()] == [True] * 7 + [False]
    race.hand_over(7)
    assert not race.over
    race.run()
    assert all(result.finished for result in race.results())


@pytest.mark.parametrize("listed", [0, 3, 7, 12])
def test_the_field_is_filled_with_distinct_drivers(listed):
    track = built_track(OVAL)
    drivers = [track.drivers[Difficulty.NORMAL][0]._replace(name=f"D{n}") for n in range(listed)]
    track = replace(track, drivers={Difficulty.NORMAL: drivers})
    names = [entrant.name for entrant in field_of(track, RaceSettings())]
    assert len(set(names)) == 8
    assert names[:listed] == [driver.name for driver in drivers][:8]
    with_player = field_of(track, RaceSettings(cars=3, seed=1), [player()])
    assert [entrant.name for entrant in with_player] == [names[1], names[0], "You"]


def test_an_added_driver_takes_a_car_that_nobody_else_has():
    assert len({entrant.car.name for entrant in Race(built_track(OVAL)).entrants}) == 8


def test_a_short_grid_is_continued_backwards():
    track = built_track(OVAL)
    direction = replace(track.direction(), grid=track.direction().grid[:1])
    race = Race(replace(track, directions={False: direction}), RaceSettings(1))
    race.run()
    assert all(result.finished for result in race.results())


@pytest.mark.parametrize(
    "bad",
    [
        *({"laps": laps} for laps in (0, 100, 1.5, True, np.nan)),
        *({"cars": 9}, {"seed": -1}, {"difficulty": "x"}, {"reverse": "no"}, {"damage": None}),
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))}: must be"):
        RaceSettings(**bad)


@pytest.mark.parametrize(
    "bad",
    [{"name": 3}, {"car": "Ember"}, {"player": "no"}, {"level": 0.5}, {"level": 1 << 63},
     {"behaviour": 4}],
)  # fmt: skip
def test_bad_entrants_are_named(bad):
    with pytest.raises(InputError, match=f"{next(iter(bad))}: must be"):
        replace(player(), **bad)


@pytest.mark.parametrize("points", [np.nan, np.inf, -1, 100.5, "60", None])
def test_a_car_with_a_bad_setting_cannot_enter(points):
    entrant = player()
    entrant.car.settings = CarSettings(grip=points)
    for enter in (
        lambda: Entrant("You", entrant.car),
        lambda: Race(built_track(OVAL), None, [entrant]),
    ):
        with pytest.raises(InputError, match=f"grip: must be from 0 to 100, not {points!r}"):
            enter()


def test_a_car_needs_four_wheels_that_are_somewhere():
    car = player().car
    for wheels in (car.wheel_positions * np.nan, car.wheel_positions[:3]):
        with pytest.raises(InputError, match="wheel_positions"):
            Entrant("You", replace(car, wheel_positions=wheels))


def test_a_tracks_driver_with_an_unknown_behaviour_is_defensive():
    track = built_track(OVAL)
    drivers = [track.drivers[Difficulty.NORMAL][0]._replace(behaviour=9)]
    track = replace(track, drivers={Difficulty.NORMAL: drivers})
    assert field_of(track, RaceSettings())[0].behaviour == 2


def test_only_the_controls_can_be_written_to():
    race = race_with_player()
    referee = Referee(race.track, race.bodies["position"])
    tables = [race.bodies, race.moves, *race.standings, *referee.standings, *race.snapshot().arrays]
    for table in (*tables, race.course.paths.links, referee.course.gates.quads):
        with pytest.raises(ValueError, match="read-only"):
            table[...] = table
    for write in (
        race.standings.order.sort,
        lambda: setattr(race.standings.cars[0], "place", 99),
        lambda: race.bodies[0].position.fill(np.nan),
    ):
        with pytest.raises((ValueError, RuntimeError), match=r"read-only|writeable"):
            write()
    with pytest.raises(AttributeError, match="controls cannot be replaced"):
        race.controls = race.controls.copy()
    for car in (8, True):
        with pytest.raises(InputError, match="car: must be from 0 to 7"):
            race.hand_over(car)


@pytest.mark.parametrize("has_paths", [True, False])
def test_no_controls_upset_a_race(has_paths):
    race = race_with_player() if has_paths else Race(pathless_oval(), None, [player()] * 3)
    rng, count = np.random.default_rng(1), len(race.controls)
    for _ in range(300):
        for name in ("throttle", "brake", "steer"):
            race.controls[name] = rng.choice([np.nan, np.inf, -np.inf, 1e300, -1, 0, 1], count)
        for name in ("handbrake", "rescue", "autopilot"):
            race.controls[name] = rng.choice([0, 0, 0, 0, 1, -1, 2**63 - 1, -(2**63)], count)
        race.step(rng.integers(1, 40))
        assert np.abs(race.bodies["position"]).max() < 500
    assert sorted(race.standings.order) == list(range(count))


def test_threads_that_step_one_race_take_turns():
    race, alone = Race(built_track(OVAL)), Race(built_track(OVAL))
    with ThreadPoolExecutor(4) as pool:
        alone.step(sum(pool.map(race.step, [1000] * 8)))
    assert (race.frame, race.digest()) == (8000, alone.digest())


COPIERS = [copy.copy, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_a_race_goes_its_own_way_to_the_same_end(copier):
    race = race_with_player()
    race.step(600)
    twin, before = copier(race), race.digest()
    for each in (twin, race):
        assert (each.frame, each.digest()) == (600, before)
        each.controls["throttle"][7] = 1
        each.step(100)
        assert each.bodies["speed"][7] > 10
        each.hand_over(7)
        each.run()
        assert each.over
    assert (twin.frame, twin.digest(), twin.results()) == (
        race.frame,
        race.digest(),
        race.results(),
    )
    twin.restore(race_with_player().snapshot())
    assert twin.frame == 0


def test_a_snapshot_fits_no_race_with_other_cars_drivers_or_ground():
    track, you = built_track(OVAL), player()
    kept = Race(track, None, [you]).snapshot()
    Race(replace(track), None, [player("Renamed")]).restore(kept)
    road = track.surfaces.road
    icy = replace(
        track, surfaces=track.surfaces._replace(road=road._replace(terrain=road.terrain + 90))
    )
    for other in (
        Race(track, None, [player(grip=61)]),
        Race(track, None, [replace(you, behaviour=3)]),
        Race(track, RaceSettings(seed=1), [you]),
        Race(track, None, [you, you]),
        Race(icy, None, [you]),
    ):
        with pytest.raises(InputError, match="different race"):
            other.restore(kept)


def test_stepping_running_and_logging_give_one_race():
    whole, stepped, logged = (Race(built_track(OVAL), RaceSettings(1)) for _ in range(3))
    frames, log = whole.run(), FrameLog.empty(500, 8)
    while not stepped.over:
        stepped.step()
    while ran := logged.run(log=log):
        last = ran - 1
    assert frames == whole.frame == stepped.frame == logged.frame
    assert whole.digest() == stepped.digest() == logged.digest()
    assert whole.standings.race[0].clock == 1024 * frames
    live = (logged.moves, logged.bodies, logged.standings.cars, logged.standings.order)
    assert all((table[last] == now).all() for table, now in zip(log[1:], live, strict=True))


def test_other_threads_run_while_a_race_does():
    race, frames, seen = Race(built_track(OVAL)), FRAMES_PER_CALL, set()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(race.step, frames)
        while not wait([running], timeout=0.001).done:
            seen.add(race.frame)
    assert seen - {0, frames}


def test_the_logged_controls_give_the_same_race_again():
    rng, log = np.random.default_rng(3), FrameLog.empty(3000, 8)
    script = log.controls.copy()
    for name in ("throttle", "steer"):
        script[name] = np.repeat(rng.uniform(-0.5, 1.2, (100, 8)), 30, axis=0)
    script["rescue"][700::400], script["autopilot"][2000:] = 1, 1
    first, again, other = race_with_player(), race_with_player(), race_with_player()
    first.step(3000, log, script)
    again.step(3000, script=log.controls)
    log.controls["steer"][40, 7] = -1
    other.step(3000, script=log.controls)
    assert first.digest() == again.digest() != other.digest()


def test_a_snapshot_brings_everything_back():
    race = race_with_player(laps=2)
    race.controls["throttle"][7] = 1
    race.step(600)
    kept, bodies = race.snapshot(), race.bodies
    endings = []
    for target in (race, race, race_with_player(laps=2)):
        target.restore(kept)
        assert (target.frame, target.over) == (600, False)
        target.hand_over(7)
        target.run()
        endings.append(target.digest())
    assert len(set(endings)) == 1
    assert race.bodies is bodies
    with pytest.raises(ValueError, match="different race"):
        race_with_player(laps=2, reverse=True).restore(kept)


def test_a_log_or_script_of_the_wrong_shape_is_refused():
    race = race_with_player()
    with pytest.raises(ValueError, match="the log"):
        race.step(1, FrameLog.empty(4, 7))
    with pytest.raises(ValueError, match="the script"):
        race.step(1, script=np.zeros((4, 8)))
    assert race.step(9, FrameLog.empty(4, 8)) == 4
    assert race.step(9, FrameLog.empty(0, 8)) == race.step(-1) == 0


def test_the_referee_reaches_a_races_results_from_its_positions():
    race, log = Race(built_track(OVAL), RaceSettings(2)), FrameLog.empty(5000, 8)
    levels = [entrant.level for entrant in race.entrants]
    referee = Referee(race.track, race.bodies["position"], race.settings, (), levels)
    positions = log.bodies["position"][: race.run(log=log)]
    referee.move(positions[0])
    referee.move(positions[1:])
    assert [(r.car, r.splits) for r in referee.results()] == [
        (r.car, r.splits) for r in race.results()
    ]
    for bad in (positions[0, :3], positions[0] * np.nan, positions[0] * 1e6):
        with pytest.raises(InputError, match="positions"):
            referee.move(bad)


def test_the_referee_names_an_argument_that_does_not_fit_its_cars():
    track, positions = built_track(OVAL), np.zeros((2, 3))
    wrong = {"players": ([2], [-1], [True], [0.5], [1, 1]), "levels": ([1, 2, 3], np.nan, 0.5)}
    for name, choices in wrong.items():
        for numbers in choices:
            with pytest.raises(InputError, match=name):
                Referee(track, positions, **{name: numbers})
    with pytest.raises(InputError, match="seconds"):
        Referee(track, positions).move([positions] * 2, [0.1] * 3)


@pytest.mark.parametrize("players", [[2], {2}, [False, False, True], np.arange(3) == 2])
def test_the_referees_players_are_numbers_or_booleans(players):
    referee = Referee(built_track(OVAL), np.zeros((3, 3)), players=players)
    assert referee.standings.cars["is_player"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("copier", COPIERS)
def test_the_referee_keeps_true_time_and_so_does_a_copy(copier):
    referee = Referee(built_track(OVAL), np.zeros((1, 3)))
    for _ in range(1000):
        referee.move(np.zeros((1, 3)), seconds=0.001)
    twin = copier(referee)
    twin.move(np.zeros((59_000, 1, 3)), seconds=0.001)
    assert [each.standings.race[0].clock for each in (referee, twin)] == [1 << 16, 60 << 16]


def test_every_top_level_name_is_there_and_costs_nothing_until_used():
    assert all(getattr(podrace, name).__name__ == name for name in podrace.__all__)
    assert not hasattr(podrace, "missing")
    assert run_python("import sys, podrace; print('numpy' in sys.modules)") == "False"


# Through the lap line, with traffic, a wall, damage and a rescue.
SHORT_RACE = """
import podrace
track, settings = podrace.load_track({path!r}), podrace.RaceSettings(cars=3, seed=5)
you = podrace.Entrant("You", podrace.load_cars()[0], player=True)
race = podrace.Race(track, settings, podrace.field_of(track, settings, [you]))
race.controls["throttle"][2] = 1
race.step(150)
race.controls["steer"][2] = 1
race.step(130)
assert race.bodies["damage"].any()
race.controls["rescue"][2] = 1
race.hand_over(2)
race.step(40)
print(race.digest())
"""


@pytest.mark.parametrize("variable", [{"NUMBA_DISABLE_JIT": "1"}, {"NUMBA_CPU_NAME": "generic"}])
def test_the_digest_is_the_same_however_the_code_runs(variable, tmp_path, capsys):
    path = tmp_path / "small.toml"
    corners = [[0, 0], [130, 0], [130, 90], [-130, 90], [-130, 0]]
    path.write_text(f"road = [{', '.join(f'{{ at = {corner} }}' for corner in corners)}]")
    code = SHORT_RACE.format(path=str(path))
    exec(code)
    assert run_python(code, **variable) == capsys.readouterr().out.strip()
