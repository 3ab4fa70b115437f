from contextlib import suppress

import pytest

from podrace.check.track_faults import track_faults
from podrace.files.read_track import read_track
from podrace.files.write_track import track_bytes
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.support.errors import InputError
from podrace.track.build.source import build_text
from podrace.track.choices import Difficulty
from podrace.track.decode.track import decode_track
from podrace.track.export.tracks import track_glb

from helpers.field_mutation import field_mutator
from helpers.games import decorated, put
from helpers.mutation import survive_mutations
from helpers.shared import shared
from helpers.tracks import EVENTS, FORK_AND_PIT


def use(path):
    file = read_track(path)
    assert track_glb(file, "t", False, Difficulty.NORMAL).startswith(b"glTF")
    track = decode_track(file, "t", str(path))
    track_faults(track)
    for reverse in track.directions:
        for difficulty in Difficulty:
            with suppress(InputError):
                race = Race(track, RaceSettings(1, difficulty=difficulty, reverse=reverse))
                race.run(20 * FRAMES_PER_SECOND)
                assert sorted(result.place for result in race.results()) == list(
                    range(1, len(race.entrants) + 1)
                )


def built_source(folder):
    track = decorated(build_text(EVENTS + FORK_AND_PIT))
    return put(folder / "intact.bl4", track_bytes(track))


@pytest.mark.parametrize("source", ["built", "SMALL.BL4"])
def test_damaged_tracks(tmp_path, source):
    intact = built_source(tmp_path) if source == "built" else shared(f"oddities/{source}")
    mutate = field_mutator(intact, read_track)
    outcomes = survive_mutations(intact.read_bytes(), mutate, tmp_path / "t.bl4", use, usual=6)
    assert outcomes["accepted"] and outcomes["refused"]
