from contextlib import suppress

import pytest
from ubipod.track import AnimationList

from podrace.check.track_check import track_faults
from podrace.files.read_track import read_track
from podrace.files.write_track import track_bytes
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.support.errors import InputError
from podrace.track.choices import Difficulty
from podrace.track.decode.decoder import decode_track
from podrace.workshop.builder import build_text
from podrace.workshop.glb import track_glb

from helpers.field_mutation import field_mutator
from helpers.games import decorated, put, record_of, write_record
from helpers.mutation import survive_mutations
from helpers.shared import SMALL, shared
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


def damage(intact, folder, usual):
    mutate, path = field_mutator(intact, read_track), folder / f"t{intact.suffix}"
    return survive_mutations(intact.read_bytes(), mutate, path, use, usual)


@pytest.mark.parametrize("source", ["built", SMALL])
def test_damaged_tracks(tmp_path, source):
    intact = built_source(tmp_path) if source == "built" else shared(source)
    assert damage(intact, tmp_path, usual=6)["accepted"]


@pytest.mark.parametrize("layout", [3, 6, 7, 8, 9])
def test_damaged_tracks_of_other_layouts(tmp_path, layout):
    record = record_of(SMALL if layout in (7, 9) else "oddities/SMALL.BL3")
    # Layouts 8 and 9 always hold a list of animations for each sector.
    record.animation_file.sector_lists = [AnimationList() for _ in record.route_file.sectors]
    intact = write_record(record, tmp_path / f"intact.bl{layout}")
    assert damage(intact, tmp_path, usual=2).total()


@pytest.mark.parametrize(
    "source", ["oddities/ARCADE", "quirks/OEMRACE", "quirks/ODDCOUNT", "quirks/EMPTY"]
)
def test_damaged_tracks_of_other_releases_and_quirks(tmp_path, source):
    assert damage(shared(f"{source}.BL4"), tmp_path, usual=2).total()
