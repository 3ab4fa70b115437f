"""Centre lines as GeoJSON and GPX, and descriptions that start from a centre line."""

import json

import numpy as np
import pytest

from podrace import InputError, load_track
from podrace.workshop.builder import build_source
from podrace.workshop.layout.centre_line import read_centre_line

from helpers.random_tracks import centre_line_text

TURNS = np.linspace(0, 2 * np.pi, 120, endpoint=False)
METRES = np.c_[500 * np.sin(TURNS), 250 * (1 - np.cos(TURNS))]
# A degree at 45° north is 78,847 m eastwards and 111,132 m northwards on WGS 84.
LAP = (METRES / [78_847, 111_132] + [7, 45]).tolist()


def feature(kind, coordinates):
    return {"type": "Feature", "geometry": {"type": kind, "coordinates": coordinates}}


def collection(*features):
    return json.dumps({"type": "FeatureCollection", "features": features})


def gpx(points, tag="trkpt"):
    body = "".join(f'<{tag} lat="{y}" lon="{x}"><ele>310</ele></{tag}>' for x, y in points)
    body = f"<trk><trkseg>{body}</trkseg></trk>" if tag == "trkpt" else f"<rte>{body}</rte>"
    space = "http://www.topografix.com/GPX/1/1"
    return f'<?xml version="1.0" encoding="UTF-8"?><gpx version="1.1" xmlns="{space}">{body}</gpx>'


SAME_LAP = {
    "line.geojson": json.dumps({"type": "LineString", "coordinates": LAP + LAP[:1]}),
    "polygon.json": "\ufeff" + collection(feature("Point", LAP[0]), feature("Polygon", [LAP])),
    "pieces.geojson": collection(
        feature("LineString", LAP[69:100][::-1]),
        feature("LineString", [LAP[69], [7, 45.002]]),
        feature("MultiLineString", [LAP[:70], LAP[99:] + LAP[:1]]),
        {"type": "Feature", "geometry": None},
    ),
    "track.gpx": gpx(LAP),
    "route.GPX": gpx(LAP, "rtept"),
    "three laps.gpx": gpx(LAP * 3),
}


@pytest.mark.parametrize("name", SAME_LAP)
def test_a_map_gives_the_lap_in_metres(tmp_path, name):
    (tmp_path / name).write_text(SAME_LAP[name], encoding="utf-8")
    assert read_centre_line(tmp_path / name).rows[:, :2] == pytest.approx(METRES, abs=0.1)


def test_a_log_from_the_pits_gives_its_first_whole_lap(tmp_path):
    way_in = np.linspace([6.998, 44.997], LAP[0], 20, endpoint=False).tolist()
    (tmp_path / "a.gpx").write_text(gpx(way_in + LAP * 2))
    rows = read_centre_line(tmp_path / "a.gpx").rows
    assert np.ptp(rows[:, :2], axis=0) == pytest.approx([1000, 500], abs=1)
    assert len(rows) == pytest.approx(len(LAP), abs=1) and set(rows[:, 4]) == {310}


def test_a_lap_may_cross_the_date_line(tmp_path):
    moved = [[(x + 353) % 360 - 180, y] for x, y in LAP]
    (tmp_path / "a.json").write_text(collection(feature("LineString", moved)))
    assert read_centre_line(tmp_path / "a.json").rows[:, :2] == pytest.approx(METRES, abs=0.1)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.geojson", "{", "not valid JSON"),
        ("a.geojson", "[" * 100_000, "not GeoJSON"),
        ("a.geojson", collection(feature("Point", LAP[0])), "holds 0 lines"),
        ("a.geojson", collection(feature("LineString", [1, 2])), "not GeoJSON"),
        ("a.geojson", collection(feature("LineString", METRES.tolist())), "in degrees"),
        ("a.geojson", collection(feature("LineString", LAP[:60])), "not a lap"),
        ("a.geojson", collection(feature("LineString", [*LAP, [0, 0]])), "km across"),
        ("a.gpx", gpx(LAP)[:-40], "not valid GPX"),
        ("a.gpx", gpx([("east", 45)] * 3), "not valid GPX"),
        ("a.gpx", '<!DOCTYPE a [<!ENTITY a "a">]><gpx/>', "XML entities"),
    ],
    ids=range(10),
)
def test_a_bad_map_is_refused_with_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        build_source(tmp_path / name)


def test_a_description_adds_a_pit_heights_and_a_theme_to_a_line(tmp_path):
    (tmp_path / "lap.gpx").write_text(gpx(LAP))
    (tmp_path / "a.toml").write_text("""
        centre_line = "lap.gpx"
        theme = "frost"
        width = 30
        heights = [{ at = 0, height = 0 }, { at = 1200, height = 40 }]
        pit = { from = 20, to = 380 }
    """)
    track, layout = build_source(tmp_path / "a.toml")
    assert (len(track.pits), track.scenery.atmosphere.colour) == (1, 0x88A8D8)
    assert layout.main.height[[0, layout.main.station_at(1200)]] == pytest.approx([0, 40], abs=0.1)
    assert layout.main.half == pytest.approx(15)


def test_a_changed_line_is_built_again(tmp_path):
    (source := tmp_path / "a.toml").write_text('centre_line = "lap.csv"\nscatter = 0')
    laps = []
    for size in (0.3, 0.6):
        (tmp_path / "lap.csv").write_text(centre_line_text(size * METRES))
        laps.append(load_track(source).course().paths.lap_length)
    assert laps[1] / laps[0] == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("../lap.csv", "same folder"), ("a.toml", "must end in"), ("none.csv", "none.csv: ")],
)
def test_a_description_reads_only_a_centre_line_beside_it(tmp_path, name, cause):
    (tmp_path / "lap.csv").write_text(centre_line_text(METRES))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a.toml").write_text(f'centre_line = "{name}"')
    with pytest.raises(InputError, match=cause):
        load_track(tmp_path / "mine/a.toml")
