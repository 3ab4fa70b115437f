"""Damaged ghosts, taken on through the rules."""

import io
import json

import pytest
from ubipod.binary import BinaryReader
from ubipod.ghost import Ghost, Sequence, Times

from podrace import load_track, replay_file
from podrace.check.checker import check_ghost
from podrace.check.report import FileReport
from podrace.replay.playback import open_playback

from helpers.games import GHOST, plain_bytes
from helpers.mutation import mutate_bytes, survive_mutations
from helpers.replays import computer_sequence, small_track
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


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_damaged_sequences_with_lanes_a_start_time_and_an_old_name(tmp_path):
    with BinaryReader(io.BytesIO(computer_sequence(1))) as reader:
        sequence = reader.any(Sequence)
    sequence.frames = sequence.frames[::12]
    sequence.info.times = Times(61, [1, 20, 20, 20], [[5] * 4] * 3)
    content = bytearray(plain_bytes(sequence))
    at = content.index(b"Zed") + 5
    content[at : at + 59] = range(100, 159)

    def use(path):
        check_ghost(FileReport(path.name, "ghost"), path, None)
        json.dumps(replay_file(path, small_track()).as_json())
        open_playback(path, small_track()).frame(20)

    outcomes = survive_mutations(bytes(content), mutate_bytes, tmp_path / "g.seq", use)
    assert outcomes["accepted"] and outcomes["refused"]
