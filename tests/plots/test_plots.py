from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

from podrace import Race, RaceSettings, field_of, replay_file
from podrace.plots.follower_cases import follower_cases
from podrace.plots.paths import CourseDrawing
from podrace.plots.picture import RED
from podrace.plots.places import places_figure

from helpers.replays import at_rate, race_truth, record, sample, small_track, write_trace
from helpers.shared import shared


def test_cases_are_seeded_and_reach_every_outcome():
    cases, again, other = (follower_cases(small_track().course(), 1000, s) for s in (1, 1, 2))
    assert np.array_equal(cases.outcomes, again.outcomes)
    assert not np.array_equal(cases.outcomes, other.outcomes)
    assert np.bincount(cases.outcomes, minlength=5).min() > 10


def test_every_kind_of_line_is_found():
    track, course = small_track(), small_track().course()
    lines = CourseDrawing(track, course, track.direction().grid, None).lines
    assert all(len(each) for each in lines.values())
    assert (len(lines["lap line"]), len(lines["section gate"])) == (1, len(course.lanes.sections))


def test_paths_are_drawn_as_png(podrace, tmp_path):
    assert podrace("plot", "paths", "rustbelt", "--cases", 500, "-o", tmp_path / "a.PNG")[0] == 0
    picture = imread(tmp_path / "a.PNG")
    assert picture.shape[1] > 1500
    assert 0.05 < (picture[..., :3].min(axis=2) < 0.95).mean() < 0.5


def test_a_track_without_paths_is_drawn_but_has_no_cases(podrace, tmp_path):
    command = ("plot", "paths", shared("oddities/NOPATHS.BL4"), "-o", tmp_path / "a.svg")
    assert podrace(*command)[0] == 0
    assert "no race paths" in podrace(*command, "--cases", 5)[2]


def test_red_lines_stand_at_the_samples_whose_order_differs(tmp_path):
    truth = race_truth()
    table = sample(truth, at_rate(truth, 64), ("time", "car", "x", "y", "z", "lane", "place"))
    table["place"][[640, 1920]] = 9 - table["place"][[640, 1920]]
    replay = replay_file(write_trace(tmp_path / "trace.csv", table), small_track(), laps=2)
    [lines] = places_figure(replay).axes[0].collections
    assert to_hex(lines.get_color()[0]) == RED
    assert [segment[0, 0] for segment in lines.get_segments()] == [10, 30]


@pytest.mark.parametrize("frames", [1, 400])
def test_names_stay_text(podrace, tmp_path, frames):
    settings = RaceSettings(cars=2)
    names = zip(field_of(small_track(), settings), (r"$\x$", "<\x1b&車"), strict=True)
    race = Race(small_track(), settings, [replace(entrant, name=n) for entrant, n in names])
    recording = record(race, tmp_path / "race", frames)
    assert podrace("plot", "places", recording, "-o", tmp_path / "a.svg")[0] == 0
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


def test_an_unknown_format_is_refused(podrace, tmp_path):
    status, _, errors = podrace("plot", "paths", "rustbelt", "-o", tmp_path / "a.txt")
    assert (status, ".png, .svg" in errors, list(tmp_path.iterdir())) == (2, True, [])
