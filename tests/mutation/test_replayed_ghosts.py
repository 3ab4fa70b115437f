"""Damaged ghosts, taken on through the rules."""

import pytest
from ubipod.binary import BinaryReader
from ubipod.ghost import Ghost

from podrace import load_track, replay_file
from podrace.replay.playback import open_playback

from helpers.games import GHOST, plain_bytes
from helpers.mutation import mutate_bytes, survive_mutations
from helpers.shared import FOLDBACK, shared


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_damaged_ghosts_replay(tmp_path):
    with BinaryReader(shared(GHOST).open("rb")) as reader:
        ghost = reader.any(Ghost)
    ghost.sequences[0].frames = ghost.sequences[0].frames[::100]
    track = load_track(shared(FOLDBACK))

    def use(path):
        replay_file(path, track).as_json()
        open_playback(path, track).frame(50)

    outcomes = survive_mutations(plain_bytes(ghost), mutate_bytes, tmp_path / "g.ght", use)
    assert outcomes["accepted"] and outcomes["refused"]
