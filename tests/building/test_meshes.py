"""`podrace build` of a mesh: its routes, names, textures and limits; and cars."""

import json
import struct

import numpy as np
import pytest
from PIL import Image

from podrace import load_cars, load_track
from podrace.files.read_car import read_car
from podrace.files.scenery import NO_PAGE
from podrace.track.course import CHECKPOINT, gate_numbers
from podrace.track.geometry import in_units, lengths
from podrace.workshop.glb import LINE_STRIP, Y_UP, Glb, glb_bytes

from helpers.needs import symlink
from helpers.regenerate import raced, ring, write_mesh, write_route
from helpers.shared import FOLDBACK, shared

CORNERS, ROUTE = ring()
RED, BLUE = (250, 0, 0), (0, 0, 250)


@pytest.fixture
def build(podrace, tmp_path):
    """The track, or else the refusal."""

    def run(mesh, *options, route=True):
        if route is True:
            route = write_route(tmp_path / "route.csv", ROUTE)
        output = tmp_path / "OUT.BL4"
        status, _, errors = podrace(
            "build", mesh, "-o", output, *options, *["--route", route] * bool(route)
        )
        assert (status, output.exists()) in ((0, True), (2, False))
        return errors if status else load_track(output)

    return run


def glb_with(path, **lines):
    glb = Glb()
    nodes = [glb.marker("ground", "other", CORNERS.reshape(-1, 3))]
    nodes += [glb.marker(name, "racing", *line) for name, line in lines.items()]
    path.write_bytes(glb.to_bytes("ring", nodes))
    return path


def obj_with(folder, texture="paint.png", tail=""):
    """Every face shows the texture, which is red on the left and blue on the right, four times."""
    picture = Image.new("RGB", (64, 64), RED)
    picture.paste(BLUE, (32, 0, 64, 64))
    picture.save(folder / "paint.png")
    (folder / "ring.mtl").write_text(f"newmtl paint\nmap_Kd {texture}\n")
    text = "mtllib ring.mtl\no ground\nusemtl paint\nvt 5 1\nvt 9 1\nvt 9 2\n"
    text += "".join(f"v {x} {y} {z}\n" for x, y, z in np.vstack([*CORNERS, ROUTE]) @ Y_UP)
    text += "".join(f"f {n}/1 {n + 1}/2 {n + 2}/3\n" for n in range(1, 3 * len(CORNERS), 3))
    (folder / "ring.obj").write_text(text + tail, newline="\r\n")
    return folder / "ring.obj"


def assert_follows_the_route(track):
    place, forward, _ = track.direction().grid[0]
    assert lengths(place - ROUTE[0]) < 20 and forward @ (ROUTE[1] - ROUTE[0]) > 100
    assert raced(track, 2)[:2] == (0, 0)


def test_a_bare_mesh_and_a_route_make_a_track_at_any_scale(build, tmp_path):
    mesh = write_mesh(tmp_path / "small.glb", CORNERS / 10)
    track = build(mesh, "--scale", 10, route=write_route(tmp_path / "small.csv", ROUTE / 10))
    assert_follows_the_route(track)
    assert [len(kind.corners) for kind in track.surfaces] == [120, 240]


@pytest.mark.parametrize("kind", ["strip", "loose edges", "obj"])
def test_the_route_may_be_a_line_in_the_mesh(build, tmp_path, kind):
    edges = np.stack([ROUTE, np.roll(ROUTE, -1, axis=0)], axis=1)[[0, 5, 3, 1, 7, 2, 6, 4]]
    edges[2] = edges[2, ::-1]
    numbers = " ".join(str(3 * len(CORNERS) + n + 1) for n in range(len(ROUTE)))
    if kind == "obj":
        mesh = obj_with(tmp_path, tail=f"o Route\nl {numbers}\n")
    else:
        line = (ROUTE, LINE_STRIP) if kind == "strip" else (edges.reshape(-1, 3), 1)
        mesh = glb_with(tmp_path / "ring.glb", route=line, wire=(ROUTE[:3] + 9, LINE_STRIP))
    assert_follows_the_route(build(mesh, route=None))


def test_the_route_may_be_a_recording(build, podrace, tmp_path):
    mesh = write_mesh(tmp_path / "ring.glb", CORNERS)
    podrace("race", build(mesh).source, "--laps", 1, "--record", tmp_path / "race.podrec")
    assert_follows_the_route(build(mesh, route=tmp_path / "race.podrec"))


@pytest.mark.parametrize("route", [None, "game/Data/GHOSTS/FOLDBACK.GHT"])
def test_an_exported_track_builds_again_by_its_gates_or_a_ghost(build, podrace, tmp_path, route):
    podrace("export", shared(FOLDBACK), "-o", tmp_path / "fold.glb")
    old = load_track(shared(FOLDBACK))
    new = build(tmp_path / "fold.glb", route=route and shared(route))

    def places(track):
        gates = track.course().gates
        checkpoints = in_units(gates.quads[list(gate_numbers(gates, CHECKPOINT))], "corner_")
        centres = [quad.mean(axis=0)[:2] for quad in (*checkpoints, track.pits[0].corners)]
        return np.r_[np.ravel(centres), track.direction().grid.ravel()]

    assert np.allclose(places(new), places(old), atol=1)
    for ours, theirs in zip(new.surfaces, old.surfaces, strict=True):
        assert np.array_equal(np.bincount(ours.terrain), np.bincount(theirs.terrain))
    assert raced(new, 2, reverse=True)[0] == 0


def test_names_outrank_slope(build, tmp_path):
    glb, faces = Glb(), CORNERS.reshape(-1, 6, 3, 3)
    parts = {"Road.001": faces[:, 2:4], "invisible walls": faces[:, :2], "scenery": faces[:, 4:]}
    nodes = [glb.marker(name, "other", part.reshape(-1, 3)) for name, part in parts.items()]
    (tmp_path / "ring.glb").write_bytes(glb.to_bytes("ring", nodes))
    track = build(tmp_path / "ring.glb")
    shown = sum((sector.mesh.properties & 1).sum() for sector in track.scenery.sectors)
    assert [len(kind.corners) for kind in track.surfaces] == [120, 120] and shown == 240


def test_a_texture_repeats_as_it_does_in_the_mesh(build, tmp_path):
    scenery = build(obj_with(tmp_path)).scenery
    [page], mesh = scenery.pages, scenery.sectors[0].mesh
    (left, top), (right, _) = mesh.uvs[0, :3].min(axis=0), mesh.uvs[0, :3].max(axis=0)
    is_red = page[top, left : right + 1, 0] > 128
    assert is_red[0] and np.count_nonzero(np.diff(is_red)) == 7


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_mesh_names_no_file_outside_its_folder(build, tmp_path, way):
    Image.new("RGB", (8, 8), RED).save(tmp_path / "private.png")
    (folder := tmp_path / "download").mkdir()
    if way == "link":
        symlink(folder / "link.png", tmp_path / "private.png")
    name = {"relative": "../private.png", "absolute": tmp_path / "private.png", "link": "link.png"}
    assert "outside its own folder" in build(obj_with(folder, name[way]))


def test_a_missing_texture_is_reported_and_left_out(podrace, tmp_path):
    route, output = write_route(tmp_path / "route.csv", ROUTE), tmp_path / "OUT.BL4"
    _, _, errors = podrace("build", obj_with(tmp_path, "gone.png"), "--route", route, "-o", output)
    assert "gone.png is left out" in errors
    assert (load_track(output).scenery.sectors[0].mesh.pages == NO_PAGE).all()


def _many_copies(document):
    document["nodes"] *= 1000


def _circle(document):
    document["nodes"][0]["children"] = [0]


def _outside(document):
    document["buffers"][0]["uri"] = "../elsewhere.bin"


EDITS = {
    "360,000 triangles, and the limit is 150,000": _many_copies,
    "nested over 100 deep, or in a circle": _circle,
    "outside its own folder": _outside,
    "is compressed": lambda d: d.update(extensionsRequired=["KHR_draco_mesh_compression"]),
    "values, and the limit": lambda d: d["accessors"].append({"count": 1 << 40}),
    "over 32,767 from the origin": lambda d: d["nodes"][0].update(scale=[1e3] * 3),
    "is a damaged .glb file": lambda d: d["bufferViews"][0].update(byteLength=1 << 30),
    "has no faces": lambda d: d["nodes"][0].pop("mesh"),
}


@pytest.mark.parametrize("words", EDITS)
def test_a_mesh_that_cannot_be_used_is_refused_with_the_cause(build, tmp_path, words):
    content = glb_with(tmp_path / "ring.glb").read_bytes()
    [size] = struct.unpack_from("<I", content, 12)
    EDITS[words](document := json.loads(content[20 : 20 + size]))
    (tmp_path / "ring.glb").write_bytes(glb_bytes(document, content[28 + size :]))
    refusal = build(tmp_path / "ring.glb")
    assert words in refusal and "ring.glb" in refusal


def test_a_mesh_with_no_route_asks_for_one(build, tmp_path):
    assert "needs --route" in build(glb_with(tmp_path / "ring.glb"), route=None)


def test_an_exported_car_builds_again_with_other_settings(podrace, tmp_path):
    old, mesh, output = load_cars()[0], tmp_path / "car.glb", tmp_path / "Mine.BV4"
    podrace("export", old.name, "-o", mesh)
    assert podrace("build", mesh, "-o", output, "--settings", "10,20,30,40,100")[0] == 0
    new = read_car(output)
    assert (new.name, new.settings, new.flaws) == ("Mine", (10, 20, 30, 40, 100), [])
    assert np.allclose(new.wheel_positions, old.wheel_positions, atol=0.01)
    assert new.wheel_radius == pytest.approx(old.wheel_radius, abs=0.01)
    ours, theirs = (np.vstack([part.vertices for part in car.look.body[0]]) for car in (new, old))
    assert np.allclose([ours.min(0), ours.max(0)], [theirs.min(0), theirs.max(0)], atol=0.01)
    for options in (("--settings", "100,100,100,1,0"), ("--settings", "1,2"), ("--scale", 50)):
        assert podrace("build", mesh, "-o", output, *options)[0] == 2


def test_a_car_of_one_plain_piece_gets_the_usual_wheels(podrace, tmp_path):
    wedge = np.array([[(-1, 2, 0), (1, 2, 0), (0, -2, 0)], [(-1, 2, 1), (1, 2, 1), (0, -2, 0)]])
    podrace("build", write_mesh(tmp_path / "wedge.glb", wedge), "-o", tmp_path / "W.BV4")
    car = read_car(tmp_path / "W.BV4")
    points = np.vstack([part.vertices for part in car.look.body[0]])
    assert car.flaws == [] and np.allclose(points[points[:, 0].argmax()], (2, 0, -0.45), atol=0.01)
