import pytest

from podrace.library import load_track

from helpers.tracks_to_play import RING


@pytest.fixture(scope="session")
def ring(tmp_path_factory):
    path = tmp_path_factory.mktemp("track") / "ring.toml"
    path.write_text(RING)
    return load_track(path)
