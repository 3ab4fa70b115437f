"""Builds every built-in track and real circuit, and checks the file. `racing` races them."""

from podrace import load_track
from podrace.check.track_check import track_faults
from podrace.workshop.builder import build_source, write_build
from podrace.workshop.builtin import BUILTIN_TRACKS, builtin_source

import inputs
from report import Table, Target


def run():
    rows, output = [], inputs.FOLDER / "OUT.BL4"
    made_up = [size.description for size in inputs.SIZES]
    for source in [*map(builtin_source, BUILTIN_TRACKS), *inputs.circuits(), *made_up]:
        built = write_build(build_source(source), source, output)
        faults = len(track_faults(load_track(output)))
        rows.append([source.name, built.lap_length, built.faces, faults])
    yield Table("building", ["Source", "Lap", "Faces", "Faults"], rows)
    yield Target("Faults in built tracks", sum(row[-1] for row in rows), most=0)
