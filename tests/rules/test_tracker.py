import pytest

from podrace.files.track_file import StoredLane
from podrace.rules.tracker import choose_lane
from podrace.track.course import DISABLED_LANE, NONE

from helpers.field import Field
from helpers.sketch import Way, course_of, decoded, sketch, straight

LEFT = Way((100, 0), [(120, 10), (130, 20)], (150, 0), 890)
RIGHT = Way((100, 0), [(120, -10), (130, -20)], (150, 0), 890)
FORK = course_of(straight(0, 100), LEFT, RIGHT, straight(150, 300))
# A closed graph: its last link ends at the first node, on the lap line.
WAY_HOME = Way((300, 0), [(300, 50), (150, 50), (-20, 50), (-5, 0)], (0, 0), 690)
LOOP = course_of(straight(0, 300), WAY_HOME)


def test_the_tracker_steps_while_the_following_point_is_closer():
    field = Field(FORK, 0).put(0, 15)
    assert field.move(0, 20).tracker() == (15, 0)
    assert field.move(0, 20.1).tracker() == (25, 0)
    assert field.move(0, 74).tracker() == (75, 0)
    assert field.move(0, 30).tracker() == (75, 0)


@pytest.mark.parametrize(("y", "first_point"), [(2, (120, 10)), (-2, (120, -10)), (0, (120, 10))])
def test_the_tracker_takes_the_nearest_branch_entered(y, first_point):
    assert Field(FORK, 0).put(0, 95).move(0, (103, y)).tracker() == first_point


def test_a_nearer_branch_that_is_not_entered_is_passed_over():
    doubling_back = Way((100, 0), [(106, 2), (96, 12)], (150, 0), 890)
    course = course_of(straight(0, 100), doubling_back, RIGHT, straight(150, 300))
    assert Field(course, 0).put(0, 95).move(0, (104, 1)).tracker() == (120, -10)


def test_the_tracker_waits_until_a_branch_is_entered():
    field = Field(FORK, 0).put(0, 95)
    assert field.move(0, 99.9).tracker() == (95, 0)
    assert field.move(0, 100).tracker() == (120, 10)


def test_gold_compares_the_node_at_a_fork():
    # The node is nearer than the last point here; the branches' mean, at 120, is not.
    assert Field(FORK, 0, edition="gold").put(0, 95).move(0, 101).tracker() == (120, 10)


def test_the_first_edition_compares_the_mean_at_a_fork():
    field = Field(FORK, 0, edition="first").put(0, 95)
    assert field.move(0, 107.5).tracker() == (95, 0)
    assert field.move(0, 107.6).tracker() == (120, 10)


@pytest.mark.parametrize("edition", ["gold", "first"])
def test_one_link_onwards_compares_its_first_point(edition):
    course = course_of(straight(0, 100), Way((100, 0), [(125, 0), (135, 0)], (150, 0), 890))
    field = Field(course, 0, edition=edition).put(0, 95)
    assert field.move(0, 110).tracker() == (95, 0)
    assert field.move(0, 110.1).tracker() == (125, 0)


def test_only_troncon_takes_a_tracker_over_the_lap_line():
    beside_the_gate = [(-5, 25), (14, 25)]
    assert Field(LOOP, 0).put(0, -5).move(0, *beside_the_gate).tracker() == (-5, 0)
    assert Field(LOOP, 0).put(0, -5).move(0, 14).tracker() == (15, 0)


def test_backing_over_the_line_returns_the_tracker():
    assert Field(LOOP, -5).move(0, 14, -1).tracker() == (-5, 0)


def lanes_with(*levels_and_constraints):
    file = sketch(straight(0, 100))
    paths = file.directions[0].paths[0]
    paths.sections[0][:] = [
        StoredLane(level, 0, 10, constraint) for level, constraint in levels_and_constraints
    ]
    return decoded(file).course()


@pytest.mark.parametrize("constraint", [4, 5, 6, DISABLED_LANE, 0x1234_0005])
def test_special_and_disabled_lanes_are_never_chosen(constraint):
    assert choose_lane(lanes_with((9, 0), (1, constraint)).lanes, 0, level=1) == 0


@pytest.mark.parametrize("constraint", [1, 2, 3, 7, 0x40, 0x0500])
def test_other_kinds_of_lane_are_chosen(constraint):
    assert choose_lane(lanes_with((9, 0), (1, constraint)).lanes, 0, level=1) == 1


def test_a_section_of_special_lanes_offers_none():
    assert choose_lane(lanes_with((1, 5)).lanes, 0, level=1) == NONE


def test_the_lane_with_the_nearest_level_is_chosen():
    course = lanes_with((2, 0), (8, 0), (4, 0))
    field = Field(course, -1, -2, -3, -4, levels=[1, 3, 5, 99])
    for car in range(4):
        field.move(car, 1)
    assert field.cars["lane"].tolist() == [0, 0, 2, 1]


@pytest.mark.parametrize(("wanted", "lane"), [(1, 1), (2, 0), (3, 0), (-7, 0)])
def test_a_recorded_lane_replaces_the_choice_if_it_can(wanted, lane):
    course = lanes_with((1, 0), (1, 5), (1, DISABLED_LANE))
    assert Field(course, -1).move(0, 1, lane=wanted).cars[0].lane == lane


def test_the_tracker_takes_any_number_of_steps_at_once():
    fine = Way((0, 0), [(x, 0) for x in range(5, 1000, 2)], (1000, 0), 5000)
    assert Field(course_of(fine), 5).put(0, 5).move(0, 905).tracker() == (905, 0)
