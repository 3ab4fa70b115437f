import json

from helpers.games import put, small_game
from helpers.media import picture_bytes, tone_file


def test_pictures_and_music_that_do_not_decode_are_noted_and_are_no_fault(
    podrace, tmp_path, monkeypatch
):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none at all")
    binary = small_game(tmp_path / "pod")
    put(binary / "mimg/loop.img", picture_bytes((288, 167))[:-9])
    put(binary / "mimg/Dart.Img", picture_bytes((333, 257)))
    put(binary / "mimg/SLAB.IMG", b"")
    put(tmp_path / "pod/Track02.WAV", tone_file(440))
    put(tmp_path / "pod/track02.mp3", b"not music" * 99)
    status, output, _ = podrace("check", tmp_path / "pod", "--json")
    notes = {file["file"]: " ".join(file["notes"]) for file in json.loads(output)["files"]}
    assert status == 0 and "Track02.WAV" in notes
    assert {name for name in notes if "is left out" in notes[name]} == {
        "Loop.Bl4",
        "SLAB.BV4",
        "track02.mp3",
    }
