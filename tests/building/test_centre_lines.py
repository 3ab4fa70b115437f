import json

import numpy as np
import pytest
from scipy.spatial import KDTree
from ubipod.pbdf import PbdfFormat, PbdfReader, PbdfRelease
from ubipod.track import Track

from podrace.check.track_check import track_faults
from podrace.files.read_track import read_track
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.track.decode.decoder import decode_track
from podrace.workshop.builder import build_file, build_source
from podrace.workshop.layout.centre_line import read_centre_line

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
    rows = read_centre_line(saved(tmp_path, AS_SAVED[form])).rows
    assert np.array_equal(rows, read_centre_line(saved(tmp_path, CLEAN)).rows)
    assert rows == pytest.approx(np.c_[ELLIPSE, np.full((120, 2), 5.5), np.zeros(120)], abs=1e-4)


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
    surveyed = read_centre_line(tmp_path / "line.csv").rows[:, :2]
    assert KDTree(middle_line(file)[:, :2]).query(surveyed)[0].max() < 60
    finishes(file)


@pytest.mark.parametrize("name", ["spaces", "hash-label"])
def test_an_ordinary_sheet_keeps_its_eight_points(name):
    clean = read_centre_line(shared("sheets/thousands-clean.csv")).rows
    rows = read_centre_line(shared(f"sheets/{name}.csv")).rows
    assert len(rows) == 8
    assert np.array_equal(rows[:, 1:], clean[:, 1:])


@pytest.mark.parametrize(("name", "row"), [("ditto", 4), ("open-quote", 6), ("thousands", 5)])
def test_a_doubtful_sheet_is_refused_at_its_row(name, row):
    with pytest.raises(InputError, match=f"row {row}.*(quote mark|thousands separator)"):
        read_centre_line(shared(f"sheets/{name}.csv"))


def with_heights(text, name, heights):
    cells = [name, *heights]
    return "".join(f"{row},{cell}\n" for row, cell in zip(text.splitlines(), cells, strict=True))


@pytest.mark.parametrize(
    ("name", "base", "built_base"), [("z", 400, 400), ("Elevation (m)", 2240, 0)]
)
def test_heights_are_used_and_gaps_in_them_filled(name, base, built_base, tmp_path):
    heights = [base + 12 * np.sin(turn) if n % 7 < 6 else "NA" for n, turn in enumerate(TURNS)]
    file = build_file(saved(tmp_path, with_heights(CLEAN, name, heights)))
    line = middle_line(file)
    assert line[:, 2] == pytest.approx(built_base + 12 * line[:, 1] / 90, abs=1)
    finishes(file)


@pytest.mark.parametrize("name", ["Norisring", "SaoPaulo", "Shanghai"])
def test_a_model_circuit_is_refused_until_it_is_scaled(name, podrace, tmp_path):
    full, model, output = shared(f"circuits/{name}.csv"), tmp_path / "model.csv", tmp_path / "A.BL4"
    np.savetxt(model, np.loadtxt(full, delimiter=",") / 10)
    status, _, errors = podrace("build", model, "-o", output)
    assert status == 2
    assert "change the lap's length by -" in errors and "--scale" in errors
    built = json.loads(podrace("build", model, "-o", output, "--scale", 10, "--json")[1])
    assert built["lap_length"] == pytest.approx(built["centre_line_length"], rel=0.005)
    assert built["centre_line_length"] == pytest.approx(read_centre_line(full).length, abs=0.01)


@pytest.mark.parametrize(
    ("points", "scale", "complaint"),
    [
        (ELLIPSE / 100_000 + [9.3, 45.6], 10_000, "not degrees"),
        (ELLIPSE, 20, "from 0 to 4 at a scale of 20, not 5.5"),
        (ELLIPSE * [5, 0] + [512_000, 5_400_000], 2, r"at \(51\d{4}[.\d]*, 5400000\).* near row"),
        *((ELLIPSE, scale, "--scale: must be") for scale in (0, -1, np.nan, np.inf)),
    ],
)
def test_a_refusal_quotes_the_files_own_numbers_at_any_scale(points, scale, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        build_source(saved(tmp_path, centre_line_text(points, 5.5)), scale)


def test_unequal_widths_move_the_road_to_the_wider_side(tmp_path):
    line = middle_line(build_file(saved(tmp_path, CLEAN.replace("5.5,5.5", "11,3"))))
    assert line[:, 1].max() == pytest.approx(90 + 4, abs=0.3)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CLEAN.replace("5.5", "-1", 1), "row 2: a width must be from 0 to 80, not -1"),
        (centre_line_text([(0, 0), (0, 0), (9, 0)]), "three different points"),
        (centre_line_text(ELLIPSE * 40), "16.16"),
        (centre_line_text(ELLIPSE / 10), "at least 200"),
        (centre_line_text(ELLIPSE / 100_000 + [9.3, 45.6]), "in metres, not degrees"),
        (BARE.replace("5.5,5.5", "0,5.5,5.5"), "over four columns, so it needs a header"),
        (centre_line_text(ELLIPSE * [5, 0]), r"folds over at \("),
        (with_heights(CLEAN, "z (ft)", 0 * TURNS), r"column 'z \(ft\)' must be in m"),
        (with_heights(CLEAN, "z", 60 * (abs(TURNS - 2) < 1)), r"too steep at .* near row \d+"),
    ],
    ids=["width", "few", "long", "short", "degrees", "heights", "flat", "feet", "steep"],
)
def test_an_impossible_line_is_refused(text, complaint, tmp_path):
    with pytest.raises(InputError, match=f"line.csv: .*{complaint}"):
        build_file(saved(tmp_path, text))
