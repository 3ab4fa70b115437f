import io
import json
import shutil
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image

from podrace.files.read_track import read_track
from podrace.files.scenery import BLACK_IS_CLEAR, VISIBLE, WALL
from podrace.files.write_track import track_bytes
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.games import SLAB, put, small_game
from helpers.needs import missing, symlink
from helpers.shared import FOLDBACK, SMALL, shared

VALIDATE = """
const validator = require('gltf-validator');
const reports = process.argv.slice(1).map(
    file => validator.validateBytes(new Uint8Array(require('fs').readFileSync(file))));
Promise.all(reports).then(all => console.log(JSON.stringify(all.map(report => report.issues))));
"""


class Exported:
    def __init__(self, path):
        self.path, content = path, path.read_bytes()
        (size,) = struct.unpack_from("<I", content, 12)
        self.json, self.binary = json.loads(content[20 : 20 + size]), content[28 + size :]
        self.nodes = {node["name"]: node for node in self.json["nodes"]}

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.binary[view["byteOffset"] :][: view["byteLength"]]

    def array(self, index, dtype="<f4"):
        accessor = self.json["accessors"][index]
        values = np.frombuffer(self.view(accessor["bufferView"]), dtype)
        return values.reshape(accessor["count"], -1)

    def primitives(self, name):
        return self.json["meshes"][self.nodes[name]["mesh"]]["primitives"]

    def points(self, name):
        """Where a node's vertices end up."""
        local = np.concatenate(
            [self.array(p["attributes"]["POSITION"]) for p in self.primitives(name)]
        )
        matrix = np.reshape(self.nodes[name].get("matrix", np.eye(4)), (4, 4))
        return local @ matrix[:3, :3] + matrix[3, :3]


@pytest.fixture
def export(podrace, tmp_path):
    def run(source, *options):
        output = tmp_path / f"{len(list(tmp_path.iterdir()))}.glb"
        status, _, errors = podrace("export", source, "-o", output, *options)
        assert status == 0, errors
        return Exported(output)

    return run


@pytest.fixture
def odd_track(tmp_path):
    """Invisible walls, a cut-out texture, a turned and sheared prop, and a prop of no size."""
    track = read_track(shared(SMALL))
    first, second = (sector.mesh for sector in track.scenery.sectors[:2])
    first.properties[first.properties & WALL != 0] &= ~VISIBLE
    second.properties |= BLACK_IS_CLEAR
    track.scenery.pages[0][:8] = 0
    track.scenery.props[0].rotation = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])
    track.scenery.props[1].rotation = np.array([[1, 0.5, 0], [0, -2, 0], [0, 0, 1]])
    track.scenery.props[2].rotation = np.zeros((3, 3))
    return put(tmp_path / "odd.bl4", track_bytes(track))


def y_up(points):
    return np.asarray(points)[..., [0, 2, 1]] * [1, 1, -1]


def khronos_reports(files):
    found = shutil.which("node") and subprocess.run(
        ["node", "-e", "require('gltf-validator')"], capture_output=True, check=False
    )
    if not found or found.returncode:
        missing("Node, with npm's gltf-validator on NODE_PATH")
    return json.loads(subprocess.check_output(["node", "-e", VALIDATE, *files]))


def test_the_khronos_validator_finds_nothing_wrong(export, odd_track):
    oddities = [shared(f"oddities/{name}") for name in ("OEM.BL4", "NOPATHS.BL4", "SMALL.BL3")]
    sources = [shared(FOLDBACK), *oddities, odd_track, shared(SLAB), BUILTIN_TRACKS[0]]
    files = [export(source).path for source in sources]
    broken = put(files[0].with_name("x"), files[0].read_bytes().replace(b'"VEC3"', b'"VEC2"', 1))
    *reports, control = khronos_reports([*files, broken])
    assert control["numErrors"] > 0
    for source, report in zip(sources, reports, strict=True):
        assert report["numErrors"] == report["numWarnings"] == 0, (source, report["messages"][:3])


def test_a_track_is_the_right_way_up_and_not_mirrored(export):
    track, glb = read_track(shared(SMALL)), export(shared(SMALL))
    gate = y_up(track.directions[0].gates[0].corners)
    assert np.allclose(
        glb.points("gate 0 (lap line)")[[5, 2, 1, 0]], gate
    )  # wound to face the way driven
    road = glb.primitives("sector 0")[0]
    corners = glb.array(road["attributes"]["POSITION"])[glb.array(road["indices"], "<u4")]
    a, b, c = np.moveaxis(corners.reshape(-1, 3, 3), 1, 0)
    assert (np.cross(b - a, c - a)[:, 1] > 0).all()


def test_lanes_gates_and_grid_are_named_objects_of_the_course_asked_for(export):
    stored = read_track(shared(FOLDBACK)).directions[1]
    glb = export(shared(FOLDBACK), "--reverse", "--difficulty", "hard")
    paths = stored.paths[2]
    assert sum(" lane " in name for name in glb.nodes) == sum(map(len, paths.sections))
    assert sum(name.startswith("gate ") for name in glb.nodes) == len(stored.gates)
    assert sum(name.endswith("(checkpoint)") for name in glb.nodes) == 3
    assert any(name.endswith("(pit)") for name in glb.nodes)
    lane = paths.sections[2][4]
    points = paths.positions[lane.first_position :][: lane.position_count]
    assert np.allclose(glb.points("section 2 lane 4 (racing)"), y_up(points), atol=1e-3)
    assert np.allclose(glb.nodes["grid slot 7"]["matrix"][12:15], y_up(stored.grid[7, 0]))


def test_textures_props_and_invisible_walls_are_kept(export, odd_track):
    scenery, glb = read_track(odd_track).scenery, export(odd_track)
    images = [
        np.array(Image.open(io.BytesIO(glb.view(i["bufferView"])))) for i in glb.json["images"]
    ]
    assert np.array_equal(images[0], scenery.pages[0])
    cut_out = next(image for image in images if image.shape[2] == 4)
    assert np.array_equal(cut_out[..., 3] == 0, ~scenery.pages[0].any(axis=2))
    prop = scenery.props[0]
    placed = y_up(scenery.prop_models[0].mesh.vertices @ prop.rotation + prop.position)
    assert np.allclose(glb.points("prop 0 (pylon.dec)").min(axis=0), placed.min(axis=0))
    assert len(glb.points("invisible walls")) > 0


@pytest.mark.parametrize("name", [SLAB, "quirks/UPRIGHT.BV4", "quirks/GOURAUD.BV4"])
def test_a_car_stands_on_its_wheels_facing_gltf_front(export, name):
    glb = export(shared(name))
    x, _, z = glb.points("wheel front left").mean(axis=0)
    assert (x, z) == pytest.approx((1.2, 1.6), abs=0.01)
    assert glb.points("wheel rear right")[:, 1].min() == pytest.approx(0, abs=1e-4)
    assert glb.points("body side left")[:, 1].max() == pytest.approx(1.45, abs=0.01)


def test_a_games_tracks_and_cars_are_exported_by_name(export, tmp_path):
    game = small_game(tmp_path / "pod")
    assert "lanes" in export("little loop", "--game", game).nodes
    assert "The Dart" in export("dart").nodes


def test_nothing_is_written_inside_a_game_or_over_the_input(podrace, tmp_path):
    track = small_game(tmp_path / "pod") / "CIRCUITS/Loop.Bl4"
    loose = put(tmp_path / "loose.bl4", track.read_bytes())
    symlink(tmp_path / "way-in", track.parent)
    symlink(tmp_path / "link.glb", loose)
    for output in ("pod/out.glb", "way-in/out.glb", "loose.bl4", "link.glb"):
        status, _, errors = podrace("export", loose, "-o", tmp_path / output)
        assert status == 2
        assert ("never changes" if "/" in output else "must end in .glb") in errors
    assert loose.read_bytes() == track.read_bytes()
    assert not list((tmp_path / "pod").rglob("*.glb"))


def test_a_direction_that_is_not_there_is_refused(podrace, tmp_path):
    oem = shared("oddities/OEM.BL4")
    status, _, errors = podrace("export", oem, "--reverse", "-o", tmp_path / "out.glb")
    assert (status, errors) == (2, f"podrace: {oem}: has no reverse direction\n")
