import pytest

from podrace.files.media import read_picture

from helpers.media import picture_bytes
from helpers.mutation import mutate_bytes, survive_mutations


@pytest.mark.parametrize("paletted", [False, True])
def test_a_damaged_picture_is_whole_or_refused(tmp_path, paletted):
    def use(path):
        height, width, channels = read_picture(path).shape
        assert min(height, width) >= 2 and channels == 3

    content = picture_bytes((68, 17), (288, 167), paletted=paletted)
    outcomes = survive_mutations(content, mutate_bytes, tmp_path / "a.img", use, 200)
    assert outcomes["accepted"] and outcomes["refused"]
