import pytest

from podrace.files.write_track import track_bytes
from podrace.workshop.meshes.mesh_file import read_mesh_file
from podrace.workshop.meshes.mesh_track import mesh_track, route_through

from helpers.mutation import mutate_bytes, mutate_text, survive_mutations
from helpers.regenerate import ring, write_mesh


@pytest.mark.parametrize(("kind", "mutate"), [("glb", mutate_bytes), ("obj", mutate_text)])
def test_a_damaged_mesh_builds_or_is_refused(tmp_path, kind, mutate):
    corners, route = ring(500, 20, 8)

    def use(path):
        assert track_bytes(mesh_track(read_mesh_file(path), route_through(path, route)).track)

    content = write_mesh(tmp_path / f"whole.{kind}", corners).read_bytes()
    outcomes = survive_mutations(content, mutate, tmp_path / f"ring.{kind}", use, 16)
    assert outcomes["refused"]
