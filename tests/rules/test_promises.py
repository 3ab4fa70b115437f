import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.frame import run_frame
from podrace.rules.tracker import choose_lane
from podrace.support.fixed import ONE
from podrace.track.geometry import in_units

from helpers.courses import ROUGH_COURSES, TRACKS, course_and_roads, generated_course_and_roads
from helpers.drives import all_drives
from helpers.observe import moves_through, observe, run, start
from helpers.shared import FOLDBACK

courses = st.tuples(st.sampled_from(TRACKS), st.booleans())
seeds = st.integers(0, 1 << 32)
TRUE_ORDER_GAP = 40


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("track", TRACKS)
def test_generated_drives_keep_promises_1_and_2(track, reverse):
    drives = all_drives(*course_and_roads(track, reverse), np.random.default_rng(1), 4, 8)
    assert [drive for drive in drives if drive[-1]] == []


@pytest.mark.parametrize("which", [*ROUGH_COURSES, *range(8)], ids=str)
def test_promises_1_and_2_hold_on_rough_ground(which):
    ground = (
        course_and_roads(*which) if which in ROUGH_COURSES else generated_course_and_roads(which)
    )
    drives = all_drives(*ground, np.random.default_rng(1), 4, 6)
    assert [drive for drive in drives if drive[-1]] == []


def lane_lap(course, level):
    """A lap on the lanes that P7 gives a driver: its points, and the share of the lap at each."""
    chosen = {choose_lane(course.lanes, s, level) for s in range(len(course.lanes.sections))}
    lanes = course.lanes.lanes[sorted(chosen)]
    points, values = [], []
    for lane in lanes[np.argsort(-course.paths.points["value"][lanes["entry"]])]:
        link = course.paths.links[course.paths.points[lane.entry].link]
        path = course.paths.points[link.first_point : link.first_point + link.point_count]
        own = in_units(
            course.lanes.lane_points[lane.first_point : lane.first_point + lane.point_count]
        )
        points.append(own)
        places = np.linspace(0, len(path) - 1, len(own))
        values.append(np.interp(places, np.arange(len(path)), path["value"]))
    return np.concatenate(points), (course.paths.lap_length - np.concatenate(values)) / ONE


def on_lanes(course, distances):
    """Positions for cars, of levels 1 upwards, that have come these distances from the line."""
    lap = course.paths.lap_length / ONE
    cars = []
    for level, travelled in enumerate(distances.T, 1):
        points, marks = lane_lap(course, level)
        cars.append([np.interp(travelled, marks, axis, period=lap) for axis in points.T])
    return np.transpose(cars, (2, 0, 1))


def jostling(rng, frames, cars=8):
    """Distances for cars that leave the grid in order and keep changing pace."""
    paces = rng.uniform(0.5, 1.5, (frames // 100 + 1, cars)).repeat(100, axis=0)[:frames]
    return -10 * np.arange(1, cars + 1) + np.cumsum(paces, axis=0)


@settings(max_examples=20)
@given(courses, seeds, st.sets(st.integers(0, 7), max_size=2))
def test_the_order_is_true_among_moving_cars(which, seed, players):
    course, _ = course_and_roads(*which)
    lap = course.paths.lap_length / ONE
    distances = jostling(np.random.default_rng(seed), int(2.5 * lap))
    positions = on_lanes(course, distances)
    standings = start(course, positions, players, laps=2)
    seen = observe(course, standings, positions, every=4)
    places, distances = seen["place"], distances[::4][: len(seen)]
    assert (np.sort(places, axis=1) == np.arange(1, 9)).all()
    is_well_ahead = distances[:, :, None] - distances[:, None, :] > TRUE_ORDER_GAP
    is_placed_behind = places[:, :, None] > places[:, None, :]
    assert not (is_well_ahead & is_placed_behind & (seen["finished"] == 0)[:, None, :]).any()
    assert standings.cars["finished"].all()
    assert (np.diff(standings.cars["total"][standings.order]) >= 0).all()
    same_leg = (np.diff(seen["checkpoint"], axis=0) == 0).all(axis=1)
    assert np.diff(places, axis=0)[same_leg].any()


def last_of_three(course, station, detour, player):
    """The records of a car that follows `detour` from `station`, behind two parked cars."""
    approach = np.linspace(-40, station, int(station / 2) + 100)
    own = np.concatenate([approach, station + detour])
    parked = [np.minimum(np.arange(len(own)) * 3.0 - 30 + n, station + 80 + n) for n in (20, 10)]
    positions = on_lanes(course, np.stack([*parked, own], axis=1))
    seen = observe(course, start(course, positions, [2] if player else []), positions)
    return seen[len(approach) - 1 :, 2]


@settings(max_examples=25)
@given(courses, st.integers(0, 99), st.floats(2, 45), st.booleans())
def test_shuttling_gains_nothing(which, gate, reach, player):
    course, _ = course_and_roads(*which)
    lap = course.paths.lap_length / ONE
    timing_gates = [0, lap, *(lap - (course.paths.legs["lowest"][:-1] / ONE - 6))]
    there_and_back = 20 * np.sin(np.linspace(0, np.pi, 80)) * (1 + reach / 20)
    station = timing_gates[gate % len(timing_gates)] - 15
    seen = last_of_three(course, station, np.tile(there_and_back, 6), player)
    assert len(set(seen["crossed_at"])) >= 12
    assert (seen["place"] == 3).all()
    assert (seen[-1].lap, seen[-1].checkpoint) == (seen[0].lap, seen[0].checkpoint)


@settings(max_examples=15)
@given(courses, st.floats(0.02, 1.9), st.booleans())
def test_a_backward_lap_gains_nothing(which, share, player):
    course, _ = course_and_roads(*which)
    lap = course.paths.lap_length / ONE
    seen = last_of_three(course, share * lap, -np.arange(0, lap + 50, 2.0), player)
    # Without the follower, P3 can lead a tracker down the far side of a hairpin.
    assert (seen["place"] == 3).all() or not player
    assert (np.diff(seen["lap"] * 100 + seen["checkpoint"]) <= 0).all()
    assert seen[-1].lap < seen[0].lap


@pytest.mark.parametrize("edition", ["gold", "first"])
def test_compiled_and_plain_rules_agree(edition):
    course, _ = course_and_roads(FOLDBACK, False)
    rng = np.random.default_rng(5)
    paces = rng.uniform(-5, 22, (40, 4)).repeat(25, axis=0)
    positions = on_lanes(course, np.cumsum(paces, axis=0) - 30)
    positions += rng.normal(0, (1, 4, 1), positions.shape)
    positions[500::100] = rng.uniform(-32000, 32000, positions[500::100].shape)
    compiled, plain = (start(course, positions, [0, 2], edition=edition) for _ in range(2))
    run(course, compiled, positions)
    for moves in moves_through(positions):
        run_frame(course, plain, moves, FRAME_LENGTH)
    assert compiled.cars["wrong_way_frames"].any()
    assert compiled.stamps.any()
    assert [part.tobytes() for part in compiled] == [part.tobytes() for part in plain]
