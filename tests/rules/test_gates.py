import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.rules.gates import AGAINST, ALONG, MISSED, gate_crossing, next_crossing
from podrace.rules.record import results_of
from podrace.support.fixed import ONE
from podrace.track.course import NONE

from helpers.field import Field
from helpers.observe import moves_through
from helpers.sketch import CHECKPOINT, course_of

COURSE = course_of(gates={100: CHECKPOINT, 200: CHECKPOINT})
BACK_TO_THE_GRID = [(250, 90), (-10, 90), -10]
LAP = [110, 210, *BACK_TO_THE_GRID, 10]


def move(start, end):
    return moves_through(np.array([[start], [end]], float))[0, 0]


def progress(field, car=0):
    return field.cars[car].lap, field.cars[car].checkpoint


@pytest.mark.parametrize(
    ("start", "end", "direction"),
    [
        ((-1, 0, 0), (1, 0, 0), ALONG),
        ((1, 0, 0), (-1, 0, 0), AGAINST),
        ((-1, 0, 0), (0, 0, 0), ALONG),
        ((0, 0, 0), (1, 0, 0), MISSED),
        ((0, 0, 0), (-1, 0, 0), AGAINST),
        ((-1, 20, 5), (1, 20, 5), ALONG),
        ((-1, 20.01, 0), (1, 20.01, 0), MISSED),
        ((-1, 0, 5.01), (1, 0, 5.01), MISSED),
        ((-1, -30, 0), (1, 30, 0), ALONG),
        ((-1, 0, 0), (1, 50, 0), MISSED),
        ((-32000, -32000, 0), (32000, 32000, 0), ALONG),
    ],
)
def test_a_move_crosses_only_within_the_quad(start, end, direction):
    assert gate_crossing(COURSE.gates.quads[0], move(start, end))[0] == direction


@given(st.floats(-60, 260), st.floats(-70, 70), st.floats(-12, 12), st.floats(-12, 12))
def test_the_cells_hide_no_gate(x, y, dx, dy):
    step = move((x, y, 0), (x + dx, y + dy, 0))
    crosses = any(gate_crossing(gate, step)[0] != MISSED for gate in COURSE.gates.quads)
    assert (next_crossing(COURSE.gates, step, NONE) != NONE) == crosses


def test_one_long_move_runs_its_gates_in_the_order_met():
    field = Field(COURSE, -10).move(0, 250)
    assert progress(field) == (1, 2)
    assert progress(field.move(0, -10)) == (0, 0)


def test_a_crossing_is_stamped_with_the_start_of_its_frame():
    field = Field(COURSE, -10).move(0, 10, length=700).move(0, 110, length=30_000)
    assert field.cars[0].crossed_at == field.standings.stamps[0, 0] == 700
    assert field.standings.race[0].clock == 30_700


def test_the_first_lap_is_timed_from_the_start_signal():
    field = Field(COURSE, -10).move(0, -8, -5, length=ONE)
    assert progress(field) == (0, 0)
    assert progress(field.move(0, 10, length=ONE)) == (1, 0)
    assert progress(field.move(0, *LAP, length=ONE)) == (2, 0)
    assert results_of(field.standings, ["A"])[0].laps == [8.0]


@pytest.mark.parametrize("length", [1, 700, 1024, 30_000])
def test_any_frame_length_counts_the_same_laps(length):
    field = Field(COURSE, -10, laps=2).move(0, 10, *LAP, *LAP, length=length)
    assert (field.cars[0].finished, field.cars[0].total) == (1, 12 * length)


def test_the_record_holds_laps_splits_best_and_total():
    field = Field(COURSE, -10, laps=2).move(0, 10, *LAP, length=2 * ONE).move(0, *LAP, length=ONE)
    (result,) = results_of(field.standings, ["A"], [3])
    assert (result.laps, result.splits) == ([12, 7], [[2, 2, 8], [2, 1, 4]])
    assert (result.best_lap, result.total, result.finished, result.rescues) == (7, 19, True, 3)


def test_a_backward_crossing_undoes_the_forward_one():
    field = Field(COURSE, -10).move(0, 10, 110, 90)
    assert progress(field) == (1, 0)
    assert progress(field.move(0, *LAP)) == (2, 0)
    assert progress(field.move(0, -10)) == (1, 2)
    assert field.cars[0].best_lap == 0
    assert results_of(field.standings, ["A"])[0].laps == []


def test_a_lap_needs_every_checkpoint():
    field = Field(COURSE, -10).move(0, 10, (90, 90), (110, 90), 190)
    assert not field.cars[0].missed_checkpoint
    assert field.move(0, 210).cars[0].missed_checkpoint
    assert progress(field.move(0, *BACK_TO_THE_GRID, 10)) == (1, 0)
    assert progress(field.move(0, *LAP)) == (2, 0)
    assert not field.cars[0].missed_checkpoint


def test_circling_through_one_checkpoint_counts_it_once():
    circle = [110, (110, 90), (90, 90), 90]
    assert progress(Field(COURSE, -10).move(0, 10, *circle * 3)) == (1, 1)


def test_a_forward_crossing_moves_ahead_of_cars_with_less_progress():
    field = Field(COURSE, -10, -20, -30, -40).move(0, 110).move(3, 10)
    assert field.order == [0, 3, 1, 2]
    assert field.move(3, 110).order == [0, 3, 1, 2]
    assert field.move(3, 210).order == [3, 0, 1, 2]
    assert field.cars["place"].tolist() == [2, 3, 4, 1]


def test_a_backward_crossing_drops_behind_cars_with_more_progress():
    field = Field(COURSE, -10, -20, -30, -40).move(0, 110).move(1, 110).move(2, 110).move(3, 10)
    assert field.move(0, 90).order == [1, 2, 0, 3]


def test_a_finished_car_keeps_its_place():
    field = Field(COURSE, -10, -20, laps=1).move(1, 10, *LAP)
    record = field.cars[1].copy()
    field.move(1, -10).move(0, 10, *LAP, *LAP)
    assert field.order == [1, 0]
    assert field.cars[1] == record
