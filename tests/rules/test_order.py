import pytest

from helpers.field import Field
from helpers.sketch import CHECKPOINT, course_of, straight

COURSE = course_of(straight(0, 1000), gates={500: CHECKPOINT})


def standing(*cars, players=()):
    """Cars in the order given, each as its X, lap and checkpoint."""
    field = Field(COURSE, *[0] * len(cars), players=players)
    for index, (x, lap, checkpoint) in enumerate(cars):
        field.put(index, x, lap=lap, checkpoint=checkpoint)
    return field


def test_only_a_step_starts_a_scan():
    field = standing((105, 1, 0), (205, 1, 0))
    assert field.move(1, 209).order == [0, 1]
    assert field.move(0, 115).order == [0, 1]
    assert field.move(1, 211).order == [1, 0]


@pytest.mark.parametrize(
    ("ahead", "passes"),
    [
        ((205, 1, 0), True),
        ((215, 1, 0), False),
        ((225, 1, 0), False),
        ((105, 2, 0), False),
        ((105, 1, 1), False),
        ((105, 0, 0), False),
    ],
)
def test_a_pass_needs_equal_progress_and_a_smaller_value(ahead, passes):
    assert standing(ahead, (205, 1, 0)).move(1, 215).order == ([1, 0] if passes else [0, 1])


def test_a_pass_can_jump_over_a_car():
    assert standing((105, 1, 0), (305, 1, 0), (205, 1, 0)).move(2, 215).order == [2, 1, 0]


@pytest.mark.parametrize("players", [(), [0], [2], [0, 1, 2]])
def test_later_comparisons_ignore_the_checkpoint(players):
    for nearest, order in (((105, 1, 1), [2, 1, 0]), ((105, 1, 0), [2, 0, 1])):
        field = standing((105, 1, 1), nearest, (205, 1, 0), players=players)
        assert field.move(2, 215).order == order


def test_later_comparisons_still_test_the_lap():
    assert standing((105, 2, 0), (305, 1, 0), (205, 1, 0)).move(2, 215).order == [0, 1, 2]


def test_a_pass_swaps_two_entries():
    field = standing((105, 1, 0), (305, 1, 0), (405, 1, 0), (205, 1, 0)).move(3, 215)
    assert field.order == [3, 1, 2, 0]
    assert field.cars["place"].tolist() == [4, 2, 3, 1]


def test_a_player_passes_and_is_passed_between_gates():
    field = standing((205, 1, 0), (195, 1, 0), players=[1])
    assert field.move(1, 215).order == [1, 0]
    assert field.move(0, 225).order == [0, 1]


def test_a_player_who_skips_a_checkpoint_can_lead():
    field = standing((605, 1, 1), (555, 1, 1), (485, 1, 0), players=[2])
    field.move(2, (495, 30), (505, 30), *range(520, 800, 10))
    assert field.tracker(2)[0] >= 785
    assert field.order == [2, 1, 0]
    assert field.cars[2].missed_checkpoint


def test_a_player_is_told_of_a_missed_checkpoint_before_the_next_gate():
    field = standing((485, 1, 0), players=[0]).move(0, (495, 30), (505, 30), 545)
    assert not field.cars[0].missed_checkpoint
    assert field.move(0, 556).cars[0].missed_checkpoint
    assert not field.move(0, 490, 510).cars[0].missed_checkpoint
