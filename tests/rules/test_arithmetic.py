import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.rules import clock
from podrace.rules.arithmetic import integer_sqrt, normalise, rounded_dot, squared_length
from podrace.support.fixed import LARGEST, ONE

from helpers.field import Field
from helpers.sketch import course_of, straight

differences = st.tuples(*[st.integers(-(1 << 32), 1 << 32) | st.integers(-9, 9)] * 3)
normals = st.tuples(*[st.integers(-ONE, ONE) | st.just(ONE // 2)] * 3)


def leaves(value):
    return (
        [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple) else [value]
    )


def test_standings_and_courses_hold_only_integers():
    field = Field(course_of(straight(0, 100)), -10)
    for leaf in map(np.asarray, leaves((field.course, field.standings))):
        kinds = [leaf.dtype[name].base for name in leaf.dtype.names or ()] or [leaf.dtype]
        assert set(kinds) == {np.dtype(np.int64)}
    assert field.course.paths.points[0].x == 5 << 16


def test_squared_distances_are_whole_units():
    assert squared_length(3 * ONE, -4 * ONE, 12 * ONE) == 169
    assert squared_length(ONE * 3 // 2, 0, 0) == 2
    assert squared_length(10 * ONE - 1, 0, 0) == 99


def test_squared_distances_saturate_at_32_bits():
    assert squared_length(46340 * ONE, 0, 0) == 46340**2
    assert squared_length(46341 * ONE, 0, 0) == LARGEST
    assert squared_length(*[np.int64(1 << 32)] * 3) == LARGEST


def test_the_dot_product_rounds_after_each_addition():
    half = (ONE // 2,) * 3
    assert rounded_dot((1, 1, 1), half) == 0  # rounded once, 1.5 would give 2
    assert rounded_dot((3, 0, 0), half) == 2
    assert rounded_dot((2, 1, 0), half) == 2  # the tie is settled on the sum, not the product
    assert rounded_dot((-1, 0, 0), half) == 0


@given(differences, normals)
def test_the_dot_product_agrees_with_exact_fractions(offset, normal):
    total = 0
    for a, b in zip(offset, normal, strict=True):
        total = round(total + Fraction(a * b, ONE))
    assert rounded_dot(offset, normal) == total


@given(st.integers(0, (1 << 62) - 1))
def test_the_square_root_rounds_down(square):
    assert integer_sqrt(square) == math.isqrt(square)


@given(differences.filter(any))
def test_normalised_vectors_have_length_one(vector):
    exact = np.array(vector) / math.hypot(*vector) * ONE
    assert np.abs(normalise(*vector) - exact).max() < 1.01


def test_a_zero_vector_stays_zero():
    assert normalise(0, 0, 0) == (0, 0, 0)
    assert normalise(0, -1, 0) == (0, -ONE, 0)


@pytest.mark.parametrize(
    ("ticks", "text"),
    [
        (0, '0"00'),
        (327, '0"00'),
        (328, '0"01'),
        (round(23.2 * ONE), '23"20'),
        (60 * ONE - 328, '59"99'),
        (60 * ONE - 327, "1'00\"00"),
        (round(603.05 * ONE), "10'03\"05"),
    ],
)
def test_times_print_as_the_game_prints_them(ticks, text):
    assert clock.format_time(ticks) == text


def test_a_gap_is_subtracted_before_it_is_printed():
    assert (clock.format_time(ONE + 330), clock.format_time(ONE + 320)) == ('1"01', '1"00')
    assert clock.format_gap(ONE + 330, ONE + 320) == '+0"00'
    assert clock.format_gap(ONE, 3 * ONE) == '-2"00'


def test_the_clock_runs_slow():
    one_real_second = 1000 * clock.TICKS_PER_REAL_MILLISECOND
    assert 1 - one_real_second / ONE == pytest.approx(0.0082, abs=5e-5)
