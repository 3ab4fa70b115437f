import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ubipod.pbdf import PbdfFormat, PbdfReader
from ubipod.track import Track

from podrace.files.read_track import read_track
from podrace.files.scenery import ROAD, VISIBLE, WALL
from podrace.files.track_file import Driver
from podrace.files.write_track import track_bytes
from podrace.support.errors import InputError

from helpers.games import decorated
from helpers.same import assert_same
from helpers.shared import SMALL, shared


@pytest.fixture
def track():
    return decorated(read_track(shared(SMALL)))


def rewritten(track):
    return read_track(Path(f"written.bl{track.layout}"), track_bytes(track))


@pytest.mark.parametrize(("layout", "release"), [(4, "retail"), (4, "arcade"), (9, "retail")])
def test_a_written_track_reads_back_the_same(track, layout, release):
    track = replace(track, layout=layout, release=release)
    assert_same(track, rewritten(track))


@pytest.mark.parametrize("layout", [3, 6, 8])
def test_a_paletted_track_loses_only_colour_depth(track, layout):
    track.layout = layout
    again = rewritten(track)
    assert_same(track, again, ignore=["pages", "sky", "backdrop"])
    assert np.abs(np.array(again.scenery.pages, int) - track.scenery.pages).max() <= 51


def test_layout_7_gets_its_roads_and_walls_from_their_slope(track):
    track.layout = 7
    again = rewritten(track)
    assert_same(track, again, ignore=["properties"])
    for old, new in zip(track.scenery.sectors, again.scenery.sectors, strict=True):
        solid = old.mesh.properties & (ROAD | WALL) != 0
        kinds = [mesh.properties[solid] & (ROAD | WALL | VISIBLE) for mesh in (old.mesh, new.mesh)]
        assert np.array_equal(*kinds)


def test_plain_ubipod_loads_it(track):
    with PbdfReader(io.BytesIO(track_bytes(track))) as reader:
        reader.format = PbdfFormat("written.bl4")
        record = reader.any(Track)
    assert len(record.route_file.sectors) == len(track.scenery.sectors)
    assert record.concurrent_hard.competitor_file.competitors[6].name == "Grès"
    checkpoints = record.direction_forward.beacon_file.checkpoints
    assert [checkpoint.positive for checkpoint in checkpoints] == [1, 1, 1, 1]
    lap = track.directions[0].paths[0].lap_length
    assert sum(checkpoint.distance_to_next for checkpoint in checkpoints) == pytest.approx(
        lap, abs=4
    )


def test_a_track_can_have_one_direction_and_no_paths(track):
    track.directions = [replace(track.directions[0], paths=[None] * 3)]
    assert_same(track, rewritten(track))


def test_names_outside_the_games_alphabet_are_written_as_well_as_they_can_be(track):
    track.drivers[0][0] = Driver("Zoë 速" + "x" * 300, 1, 1, "1")
    assert rewritten(track).drivers[0][0].name == ("Zoë ?" + "x" * 300)[:255]


def test_a_number_beyond_16_16_is_refused(track):
    track.directions[0].grid[0, 0, 0] = 40_000
    with pytest.raises(InputError, match="beyond 32,767"):
        track_bytes(track)
