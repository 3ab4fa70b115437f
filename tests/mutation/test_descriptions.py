"""Damaged descriptions and centre lines, taken through to a race."""

import numpy as np
import pytest

from podrace.files.write_track import track_bytes
from podrace.sim.race import Race
from podrace.sim.settings import FRAMES_PER_SECOND, RaceSettings
from podrace.track.decode.decoder import decode_track
from podrace.workshop.builder import build_file

from helpers.mutation import mutate_text, survive_mutations
from helpers.random_tracks import centre_line_text

DESCRIPTION = """
width = 26
seed = 2
scatter = 0.5
road = [
  { at = [0, 0], height = 0, name = "line" },
  { at = [420, 0], radius = 60, bank = 8, height = 4, name = "first" },
  { at = [420, 150], radius = 60, width = 30, name = "second" },
  { at = [200, 150], height = 4, name = "leap" },
  { at = [40, 150], name = "split" },
  { at = [-340, 150], name = "merge" },
  { at = [-440, 150], radius = 70 },
  { at = [-440, 0], radius = 70 },
  { at = [-330, 0], height = 0, name = "pit in" },
]
pit = { from = "pit in", to = "line", repair_seconds = 4 }
jump = [{ at = "leap", height = 1.5 }]
tunnel = [{ from = "first", to = "second" }]
bridge = [{ from = 100, to = 250, depth = 12 }]
canyon = [{ from = 1300, to = 1500, height = 30 }]
surface = [{ from = 300, to = 350, slip = 60 }]
pool = [{ at = [170, 60], radius = 40 }]
roadside = [{ kind = "pipes", from = 20, to = 200 }]
landmark = [{ kind = "tower", at = [0, 70], size = 1, turn = 10 }]

[[fork]]
from = "split"
to = "merge"
width = 16
road = [{ at = [-100, 205], height = 5 }, { at = [-200, 205] }]
"""
HAZARDS = """
name = "Test"
laps = 2
scatter = 0
road = [
  { at = [0, 0] },
  { at = [400, 0], radius = 70 },
  { at = [400, 220], radius = 70, name = "square" },
  { at = [200, 220], radius = 60 },
  { at = [200, -200], radius = 60 },
  { at = [-40, -200], name = "hole" },
  { at = [-230, -200], drop = 5 },
  { at = [-400, -200], radius = 80 },
  { at = [-400, 0], radius = 80 },
]
crossing = [{ at = 200 }]
plaza = [{ at = "square", radius = 50 }]
gap = [{ at = "hole", length = 20 }]
open_edge = [{ from = 20, to = 120, side = "left" }]
dead_end = [{ from = 290, road = [{ at = [520, 0] }], width = 20 }]
obstacle = [{ kind = "wreck", at = "square", left = 9, size = 1.2 }]
landmark = [{ kind = "crane", at = [0, 70] }]
"""
TURNS = np.linspace(0, 2 * np.pi, 40, endpoint=False) + 1
FIGURE_OF_EIGHT = centre_line_text(np.c_[220 * np.sin(TURNS), 80 * np.sin(2 * TURNS)])


def use(path):
    file = build_file(path)
    assert track_bytes(file, str(path))
    track = decode_track(file, "t", str(path))
    # Whatever the builder accepts, the decoder must too.
    assert len(track.directions) == len(file.directions)
    race = Race(track, RaceSettings(laps=1))
    race.run(10 * FRAMES_PER_SECOND)
    assert np.isfinite(race.bodies["position"]).all()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "text", "usual"),
    [
        ("t.toml", DESCRIPTION, 24),
        ("h.toml", HAZARDS, 12),
        ("t.csv", FIGURE_OF_EIGHT, 8),
    ],  # most damaged lines still build
    ids=["toml", "hazards", "csv"],
)
def test_damaged_sources(tmp_path, name, text, usual):
    outcomes = survive_mutations(text.encode(), mutate_text, tmp_path / name, use, usual)
    assert outcomes["accepted"] and outcomes["refused"]
