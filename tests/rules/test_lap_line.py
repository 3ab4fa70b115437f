"""Starting on or past the lap line, and going by it without crossing it."""

import numpy as np
import pytest

from podrace.sim.referee import Referee
from podrace.support.fixed import ONE

from helpers.courses import course_and_roads
from helpers.field import Field
from helpers.observe import observe, start
from helpers.shared import SPA
from helpers.sketch import CHECKPOINT, Way, course_of, decoded, sketch, straight


@pytest.mark.parametrize("ways", [(), (straight(0, 1000),)])
@pytest.mark.parametrize(
    ("slot", "lap"),
    [((-1 / ONE, 0), 0), ((0, 0), 1), ((0.6, 19), 1), ((150, 0), 1), ((151, 0), 0), ((5, 80), 0)],
)
def test_a_slot_on_or_past_the_line_begins_lap_1(ways, slot, lap):
    referee = Referee(decoded(sketch(*ways)), [(-20, 0, 0), (*slot, 0)])
    assert referee.standings.cars["lap"].tolist() == [0, lap]
    assert referee.standings.cars[1].place == 2 - lap


@pytest.mark.parametrize("name", ["rough/ONLINE.BL4", SPA])
@pytest.mark.parametrize("players", [[], [0]])
@pytest.mark.parametrize("station", [0.6, 30, 120])
def test_a_car_that_starts_past_the_line_drives_no_extra_lap(name, players, station):
    course, (road, *_) = course_and_roads(name, False)
    positions = road.drive(station, road.length + 20, 0.5, pace=2).positions[:, None]
    seen = observe(course, start(course, positions, players, laps=1), positions, every=4)[:, 0]
    assert seen[-1].finished
    assert abs(seen[2].value / ONE - road.at([station + 16], 0).values[0]) < 20
    assert not seen["missed_checkpoint"].any()


@pytest.mark.parametrize("lap", [0, 1])
@pytest.mark.parametrize("detour", [(0, 0, 15), (0, 25, 0)])
def test_a_player_who_misses_the_lap_line_is_told_at_once(lap, detour):
    course, (road,) = course_and_roads("rough/ONLINE.BL4", False)
    line = lap * road.length
    stations = np.r_[-40 : line + 300, line + 300 : line - 30 : -1, line - 30 : line + 300]
    positions = road.at(stations, 0).positions
    past = line + 40
    positions[past - 20 : past + 20] += detour
    positions[past + 580 : past + 620] += detour
    seen = observe(course, start(course, positions[:, None], [0]), positions[:, None])[:, 0]
    told = np.flatnonzero(seen["missed_checkpoint"])
    assert 0 < told[0] - past <= 55
    assert len(told) == told[-1] - told[0] + 1
    assert (seen[told[-1]].lap, seen[told[-1] + 1].lap, seen[-1].lap) == (lap, lap + 1, lap + 1)


def test_without_race_paths_the_next_checkpoint_tells():
    field = Field(course_of(gates={100: CHECKPOINT, 200: CHECKPOINT}), -10)
    assert not field.move(0, (0, 40), 90).cars[0].missed_checkpoint
    assert field.move(0, 110).cars[0].missed_checkpoint


def test_sparse_points_tell_of_no_miss_before_the_gate():
    ways = [Way((x, 0), [(x + 70, 0)], (x + 140, 0), 930 - x) for x in range(0, 980, 140)]
    field = Field(course_of(*ways, gates={470: CHECKPOINT}), 70, players=[0]).put(0, 70, lap=1)
    assert not any(field.move(0, x).cars[0].missed_checkpoint for x in range(75, 600, 5))
