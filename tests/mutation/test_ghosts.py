import numpy as np
from ubipod.binary import BinaryReader
from ubipod.ghost import Ghost

from podrace.files.ghost_file import read_ghost

from helpers.games import GHOST, plain_bytes
from helpers.mutation import mutate_bytes, survive_mutations
from helpers.shared import shared


def test_damaged_ghosts(tmp_path):
    with BinaryReader(shared(GHOST).open("rb")) as reader:
        ghost = reader.any(Ghost)
    del ghost.sequences[0].frames[500:]

    def use(path):
        for run in read_ghost(path).sequences:
            assert (np.diff(run.times) >= 0).all()
            assert run.cars[0].positions.shape == (len(run.times), 3)

    outcomes = survive_mutations(plain_bytes(ghost), mutate_bytes, tmp_path / "g.ght", use, 200)
    assert outcomes["accepted"] and outcomes["refused"]
