import numpy as np
import pytest
from scipy.spatial import KDTree
from ubipod.pbdf import PbdfFormat, PbdfReader, PbdfRelease
from ubipod.track import Track

from podrace.check.track_faults import track_faults
from podrace.files.read_track import read_track
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.track.build.layout.centre_line import read_centre_line
from podrace.track.build.source import build_file
from podrace.track.decode.track import decode_track

from helpers.audit import audit, middle_line
from helpers.random_tracks import centre_line_text, random_centre_line
from helpers.shared import shared

CIRCUITS = ["Austin", "Monza", "Norisring", "SaoPaulo", "Shanghai", "Spa", "Suzuka", "Zandvoort"]
TURNS = np.linspace(0, 2 * np.pi, 120, endpoint=False)
ELLIPSE = np.c_[200 * np.cos(TURNS), 90 * np.sin(TURNS)]
CLEAN = centre_line_text(ELLIPSE, 5.5)
BARE = CLEAN.split("\n", 1)[1]
AS_SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": f"\ufeff{CLEAN}",
    "header case": CLEAN.upper(),
    "blank rows": CLEAN.replace("\n", "\r\n\r\n"),
    "first point repeated": CLEAN + CLEAN.splitlines()[1],
    "every point twice": "".join(
        CLEAN.splitlines(True)[:1] + [2 * row for row in CLEAN.splitlines(True)[1:]]
    ),
    "no header": BARE,
    "no header, and empty cells": BARE.replace("\n", ",,\n"),
    "header in words": f"X (m),Y (m),Width right (m),Width to the left\n{BARE}",
}


def saved(folder, text):
    path = folder / "line.csv"
    path.write_bytes(text.encode())
    return path


def finishes(file):
    track = decode_track(file, "line", "line")
    assert track_faults(track) == []
    for reverse in (False, True):
        race = Race(track, RaceSettings(laps=1, reverse=reverse))
        race.run()
        assert [(result.finished, result.rescues) for result in race.results()] == [(True, 0)] * 8


@pytest.mark.parametrize("name", CIRCUITS)
def test_a_real_circuit_keeps_its_shape_loads_in_ubipod_and_is_raced(name, podrace, tmp_path):
    source, output = shared(f"circuits/{name}.csv"), tmp_path / "OUT.BL4"
    assert podrace("build", source, "-o", output)[0] == 0
    with output.open("rb") as stream, PbdfReader(stream) as reader:
        reader.format = PbdfFormat(output.name, PbdfRelease.RETAIL)
        length = reader.any(Track).direction_reverse.difficulty_hard.path_file.track_length
    surveyed = np.loadtxt(source, delimiter=",")[:, :2]
    steps = np.linalg.norm(surveyed - np.roll(surveyed, 1, axis=0), axis=1)
    assert length == pytest.approx(steps.sum(), rel=0.012)
    file = read_track(output)
    line = middle_line(file)
    assert KDTree(surveyed).query(line[:, :2])[0].max() < 12
    assert (line[:, 2].max() > 9) == (name == "Suzuka")
    finishes(file)


@pytest.mark.parametrize("form", AS_SAVED)
def test_the_way_it_was_saved_makes_no_difference(form, tmp_path):
    rows = read_centre_line(saved(tmp_path, AS_SAVED[form]))
    assert np.array_equal(rows, read_centre_line(saved(tmp_path, CLEAN)))
    assert rows == pytest.approx(np.c_[ELLIPSE, np.full((120, 2), 5.5)], abs=1e-4)


def polygon(*corners):
    """A point every two units along its sides."""
    sides = zip(corners, [*corners[1:], corners[0]], strict=True)
    return np.vstack(
        [np.linspace(a, b, int(np.hypot(*np.subtract(a, b)) / 2), False) for a, b in sides]
    )


AWKWARD = {
    "square corners": centre_line_text(polygon((0, 0), (300, 0), (300, 200), (0, 200))),
    "sharp tip": centre_line_text(polygon((0, 0), (400, 0), (-100, 160), (-100, 0))),
    "close legs": centre_line_text(polygon((0, 0), (300, 0), (300, 16), (-200, 16), (-200, 0))),
    "four points": centre_line_text([(0, 0), (200, 0), (200, 200), (0, 200)]),
    "map coordinates": centre_line_text(ELLIPSE + np.array([512_000, 5_400_000])),
    "noisy": centre_line_text(
        polygon((0, 0), (300, 0), (300, 200), (0, 200))
        + np.random.default_rng(1).normal(0, 0.7, (500, 2))
    ),
    **{f"random {seed}": random_centre_line(seed) for seed in (21, 22, 23)},
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_line_is_made_drivable(name, tmp_path):
    file = build_file(saved(tmp_path, AWKWARD[name]))
    audit(file)
    surveyed = read_centre_line(tmp_path / "line.csv")[:, :2]
    assert KDTree(middle_line(file)[:, :2]).query(surveyed)[0].max() < 60
    finishes(file)


def test_unequal_widths_move_the_road_to_the_wider_side(tmp_path):
    line = middle_line(build_file(saved(tmp_path, CLEAN.replace("5.5,5.5", "11,3"))))
    assert line[:, 1].max() == pytest.approx(90 + 4, abs=0.3)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CLEAN.replace("5.5", "-1", 1), "row 2: a width"),
        (centre_line_text([(0, 0), (0, 0), (9, 0)]), "three different points"),
        (centre_line_text(ELLIPSE * 40), "16.16"),
        (centre_line_text(ELLIPSE / 10), "at least 200"),
        (centre_line_text(ELLIPSE / 100_000 + [9.3, 45.6]), "in metres, not degrees"),
        (BARE.replace("5.5,5.5", "0,5.5,5.5"), "over four columns, so it needs a header"),
        (centre_line_text(ELLIPSE * [5, 0]), r"folds over at \("),
    ],
    ids=["width", "few", "long", "short", "degrees", "heights", "flat"],
)
def test_an_impossible_line_is_refused(text, complaint, tmp_path):
    with pytest.raises(InputError, match=f"line.csv: .*{complaint}"):
        build_file(saved(tmp_path, text))
