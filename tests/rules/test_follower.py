import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.rules import follower
from podrace.rules.follower import find_fold, follow_player, has_leapt, vote
from podrace.rules.record import results_of
from podrace.rules.relocation import relocate
from podrace.support.fixed import ONE

from helpers.field import Field
from helpers.sketch import Way, at, course_of, straight

TICK = 1 / ONE
ROAD = course_of(straight(0, 1000))
# Opposite carriageways. The outward path hugs its far wall, 38 units from the median.
HOMEWARD = Way((500, 0), [(x, 44) for x in range(496, 0, -10)], (0, 44), 495)
CARRIAGEWAYS = course_of(straight(0, 500), HOMEWARD, walls=[((0, y), (480, y)) for y in (38, 40)])


def player(course=ROAD, x=505, **record):
    return Field(course, 0, players=[0]).put(0, x, lap=1, **record)


def bent(*points):
    """A course of one link through these points."""
    return course_of(Way((0, 0), list(points), points[-1], 900))


def has_relocated(field):
    return field.cars[0].runs_to_wait == 6


def test_a_run_needs_ten_units():
    field = player()
    assert field.move(0, 515 - TICK).tracker() == (505, 0)
    assert field.move(0, 515).tracker() == (515, 0)
    assert field.move(0, 525 - TICK).tracker() == (515, 0)


@pytest.mark.parametrize(("z", "relocates"), [(8, False), (8 + TICK, True), (-8 - TICK, True)])
def test_over_eight_units_of_height_relocates(z, relocates):
    assert has_relocated(player().move(0, (515, 0, z))) == relocates


@pytest.mark.parametrize(
    ("position", "relocates"),
    [
        ((205, 41), False),
        ((205, 41 + TICK), True),
        ((205, -63), False),
        ((205, -63 - TICK), True),
    ],
)
def test_a_large_distance_relocates(position, relocates):
    assert has_relocated(player(CARRIAGEWAYS, 205).move(0, position)) == relocates


@pytest.mark.parametrize(("x", "relocates"), [(491.5, False), (491.5 - TICK, True)])
def test_a_car_well_behind_its_tracker_relocates(x, relocates):
    assert has_relocated(player().move(0, x)) == relocates


def test_a_fork_relocates():
    side_road = straight(100, 300, y=20)._replace(start=(100, 0), end=(300, 0))
    course = course_of(straight(0, 100), straight(100, 300), side_road, straight(300, 400))
    relocating = [
        x for x in (75, 85, 95, 205, 305) if has_relocated(player(course, x).move(0, x + 10))
    ]
    assert relocating == [85, 95, 205]
    assert player(course, 105).move(0, (145, 11)).tracker() == (145, 20)


def test_relocation_waits_six_runs():
    field = player(CARRIAGEWAYS, 105).move(0, (105, 0, 20))
    assert has_relocated(field)
    field.move(0, *[(x, 44) for x in range(406, 346, -10)])
    assert field.tracker()[1] == 0
    assert field.move(0, (346, 44)).tracker() == (346, 44)


def relocated(course, present, *position, heading=(0, 0)):
    point = course.paths.points[relocate(course.paths, present, at(*position), at(*heading))]
    return point.x / ONE, point.y / ONE, point.z / ONE


def test_relocation_prefers_the_road_to_a_nearer_point_behind_a_wall():
    assert relocated(CARRIAGEWAYS, 79, 206, 36.5) == (205, 0, 0)
    assert relocated(CARRIAGEWAYS, 20, 205, 41.5) == (206, 44, 0)


def test_relocation_tells_a_bridge_from_the_road_below():
    bridge = Way((500, 0), [(480, y, 9) for y in range(-55, 100, 10)], (480, 100, 9), 495)
    course = course_of(straight(0, 500), bridge)
    assert relocated(course, 40, 480, 15, 0.5)[2] == 0
    assert relocated(course, 40, 495, 0, 9)[2] == 9
    assert relocated(course, 40, 480, 0, 6, heading=(10, 0))[2] == 0


def test_relocation_reaches_128_units():
    assert relocated(ROAD, 65, 705, 128) == (705, 0, 0)
    assert relocated(ROAD, 65, 705, 128 + TICK) == (655, 0, 0)


@pytest.mark.parametrize("heading", [(10, 0), (-10, 0), (0, 10)])
@pytest.mark.parametrize("z", [0, 4.5, 9, 40])
def test_relocation_keeps_to_its_own_stretch_of_a_shared_road(heading, z):
    assert relocated(course_of(straight(0, 500), HOMEWARD), 20, 205, 50, z, heading=heading)[1] == 0


def test_a_car_that_holds_its_course_past_an_island_keeps_its_stretch():
    assert relocated(CARRIAGEWAYS, 20, 205, 50, heading=(10, 0))[1] == 0
    assert relocated(CARRIAGEWAYS, 20, 205, 50, heading=(-10, 0))[1] == 44


@pytest.mark.parametrize("heading", [(0, 10), (0, -10), (-10, 0)])
def test_a_dead_end_beside_another_road_keeps_the_stretch(heading):
    far_side = Way((500, 0), [(500, 20), *[(x, 200) for x in range(496, 0, -10)]], (0, 200), 495)
    course = course_of(straight(0, 500), far_side, walls=[((0, y), (480, y)) for y in (15, 185)])
    assert relocated(course, 20, 205, 178, heading=heading)[1] == 0
    assert relocated(course, 20, 205, 190, heading=heading)[1] == 200


def test_a_car_under_its_road_is_found_whichever_way_it_heads():
    deck = Way((500, 0), [(x, 10, -9) for x in range(496, 0, -10)], (0, 10, -9), 495)
    course = course_of(straight(0, 500), deck)
    assert [relocated(course, 20, 205, 0, -9, heading=(x, 0))[2] for x in (10, -10)] == [-9, -9]


def test_cutting_an_open_hairpin_short_is_not_turning_round():
    homeward = Way((500, 0), [(505, 20), *[(x, 40) for x in range(496, 0, -10)]], (0, 40), 495)
    course = course_of(straight(0, 500), homeward)
    for apex, flagged in ((470, False), (400, True)):
        turn = [(apex + 20 * math.sin(a), 20 - 20 * math.cos(a)) for a in np.linspace(0, np.pi, 60)]
        field = player(course, 305).move(0, *range(306, apex), *turn)
        field.move(0, *[(x, 40) for x in range(apex, 300, -1)])
        assert (field.cars[0].wrong_way_frames > 0) == flagged


def test_relocation_leaves_the_lap_line_to_its_gate():
    home = Way((300, 0), [(300, 50), (150, 50), (-35, 0), (-20, 0), (-5, 0)], (0, 0), 690)
    loop = course_of(straight(0, 300), home)
    assert relocated(loop, len(loop.paths.points) - 1, 5, 0) == (-5, 0, 0)
    assert relocated(loop, 4, 5, 0) == (5, 0, 0)


def test_a_reversing_car_leaves_its_tracker_until_it_relocates():
    field = player(runs_to_wait=3)
    seen = [field.move(0, x).tracker()[0] for x in range(495, 455, -10)]
    assert seen == [505, 505, 505, 465]


HAIRPIN = [(5, 0), (15, 0), (25, 0), (35, 0), (45, 0), (55, 0), (54, 9), (45, 9), (35, 9)]


def folds(course, point, *position):
    return find_fold(course.paths, point, at(*position))


def test_a_fold_is_found_ahead_and_behind():
    assert folds(bent(*HAIRPIN), 4, 45, 0)
    assert folds(bent(*HAIRPIN), 8, 35, 9)
    assert not folds(ROAD, 50, 505, 0)


def test_in_a_fold_the_tracker_backs_up_without_stepping():
    field = player(bent(*HAIRPIN), 55, runs_to_wait=3)
    assert not follow_player(field.course.paths, field.cars[0], at(44, -3), first_edition=0)
    assert field.tracker() == (45, 0)


def test_the_fold_search_has_limits():
    hairpin = bent(*HAIRPIN)
    assert folds(hairpin, 2, 25, 0)
    assert not folds(hairpin, 1, 25, 0)
    assert folds(hairpin, 2, 14, 9)
    assert not folds(hairpin, 2, 13.9, 9)


@pytest.mark.parametrize("folded", range(3))
def test_a_fold_is_found_down_every_branch(folded):
    def fan(bend):
        """Three branches of two points, between two short straights."""
        shapes = [[(105, 5 * n), (115, 5 * n)] for n in range(3)]
        shapes[folded] = bend or shapes[folded]
        ways = [Way((100, 0), points, (120, 0), 895) for points in shapes]
        return course_of(straight(0, 100), *ways, straight(120, 200))

    before, after = 8, 17
    assert not folds(fan(None), before, 95, 0)
    assert not folds(fan(None), after, 125, 0)
    assert folds(fan([(112, 3), (108, 8)]), before, 95, 0)
    assert folds(fan([(112, 3), (108, 8)]), after, 125, 0)


def zigzag(*slopes):
    """Seven points; the six steps rise or fall in Y as given, so each votes as given."""
    heights = np.cumsum([0, *slopes])
    return bent(*[(5 + 10 * n, int(y)) for n, y in enumerate(heights)])


@pytest.mark.parametrize(("step", "verdict"), list(enumerate([0, 1, 1, 1, 1, 0])))
def test_exactly_four_steps_vote(step, verdict):
    course = zigzag(*np.eye(6, dtype=int)[step])
    assert vote(course.paths, 3, at(35), at(0, 10)) == verdict


def test_a_tied_vote_falls_to_the_step_beside_the_car():
    paths = zigzag(0, 1, -1, 1, -1, 0).paths
    assert [vote(paths, 3, at(x), at(0, 10)) for x in (33, 37)] == [-1, 1]


@pytest.mark.parametrize("runs_to_wait", [0, 6])
@pytest.mark.parametrize(("y", "z"), [(0, 7), (0, 30), (0, -30), (200, 0)])
def test_a_car_off_the_road_is_judged_like_any_other(runs_to_wait, y, z):
    field = player(runs_to_wait=runs_to_wait).move(0, *[(x, y, z) for x in range(495, 455, -10)])
    assert (field.cars[0].wrong_way, field.cars[0].distance_against) == (1, 40 * ONE)


@pytest.mark.parametrize(("last", "flagged"), [(475, 0), (475 - TICK, 1)])
def test_over_thirty_units_against_sets_the_bit(last, flagged):
    assert player().move(0, 495, 485, last).cars[0].wrong_way == flagged


def test_the_steps_height_is_dropped():
    # 30 units on the flat are 37.5 along this slope, which would set the bit.
    hill = bent(*[(x, 0, 0.75 * x) for x in range(5, 200, 10)])
    field = player(hill, 105).move(0, *[(x, 0, 0.75 * x) for x in (95, 85, 75)])
    assert (field.cars[0].wrong_way, field.cars[0].distance_against) == (0, 30 * ONE)


def test_only_the_part_of_a_run_that_is_against_the_path_counts():
    assert player().move(0, (499, 8)).cars[0].distance_against == 6 * ONE


def test_one_long_run_sets_the_bit():
    car = player().move(0, 460).cars[0]
    assert (car.wrong_way, car.distance_against) == (1, 45 * ONE)


def test_a_run_with_the_path_clears_the_bit():
    field = player().move(0, 490, 475, 460, 469)
    assert field.cars[0].wrong_way
    assert not field.move(0, 470).cars[0].wrong_way
    assert not field.move(0, 455, 440).cars[0].wrong_way


def test_backing_round_a_bend_from_the_tracker_does_not_clear_the_bit():
    bend = bent(*[(40 * math.sin(a), 40 * math.cos(a)) for a in np.arange(-15, 5) / 5], (45, 0))
    field = player(bend, 0, runs_to_wait=6, wrong_way=1)
    field.move(0, *[(40 * math.sin(a), 40 * math.cos(a)) for a in np.arange(1, 7) / -2.5])
    assert field.cars[0].wrong_way_frames == 6


def test_a_car_beside_a_waiting_trackers_road_stays_flagged_until_it_relocates():
    field = player(CARRIAGEWAYS, 105, runs_to_wait=2, wrong_way=1)
    assert [field.move(0, (x, 50)).cars[0].wrong_way for x in (115, 125, 135)] == [1, 1, 0]


def test_the_count_gains_one_each_flagged_frame():
    field = player().move(0, 490, 475).move(0, 460, 460, 459, length=ONE // 2).move(0, 475, 490)
    assert field.cars[0].wrong_way_frames == 3
    assert results_of(field.standings, ["A"])[0].wrong_way == 1.5


words = st.integers(-(1 << 31), (1 << 32) - 1)


@given(words, words)
def test_the_dead_condition_cannot_hold_for_32_bit_values(before, after):
    assert not has_leapt(before, after)
    # The difference is greatest between the extremes, signed or not.
    assert not has_leapt(-(1 << 31), (1 << 32) - 1)


def test_the_follower_asks_the_dead_condition(monkeypatch):
    for limit, relocates in ((100, False), (99, True)):
        field = player()  # first, so that no kernel is compiled with the changed limit
        monkeypatch.setattr(follower, "DEAD_LEAP_LIMIT", limit)
        follow_player(ROAD.paths, field.cars[0], at(515), first_edition=0)
        assert has_relocated(field) == relocates


def test_the_dead_condition_is_fifty_units_in_the_wrong_scale():
    limit = (50 * ONE) ** 2
    assert math.isclose(limit, 1.07e13, rel_tol=0.005)
    assert (has_leapt(0, limit), has_leapt(0, limit + 1), has_leapt(limit + 1, 0)) == (0, 1, 1)
