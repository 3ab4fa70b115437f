"""Runs the rules over positions, and keeps every frame's records."""

import numpy as np

from podrace.rules.clock import FRAME_LENGTH
from podrace.rules.frame import run_frames
from podrace.rules.start import start_standings
from podrace.rules.state import Move
from podrace.support.fixed import to_fixed
from podrace.track.course import NONE


def moves_through(positions):
    """`positions` is [frame, car, axis], in units."""
    fixed = to_fixed(positions)
    moves = Move.table((len(fixed) - 1, fixed.shape[1]), lane=NONE)
    for index, axis in enumerate("xyz"):
        moves[f"from_{axis}"], moves[f"to_{axis}"] = fixed[:-1, :, index], fixed[1:, :, index]
    return moves


def start(course, positions, players=(), levels=None, laps=99, **options):
    levels = range(1, positions.shape[1] + 1) if levels is None else levels
    return start_standings(course, to_fixed(positions[0]), levels, players, laps, **options)


def run(course, standings, positions):
    moves = moves_through(positions)
    run_frames(course, standings, moves, np.full(len(moves), FRAME_LENGTH))
    return standings


def observe(course, standings, positions, every=1):
    """The cars' records at positions 0, `every`, 2 * `every` and so on."""
    moves = moves_through(positions)
    lengths = np.full(every, FRAME_LENGTH)
    seen = np.empty((len(moves) // every + 1, len(standings.cars)), standings.cars.dtype)
    seen[0] = standings.cars
    for sample in range(1, len(seen)):
        run_frames(course, standings, moves[(sample - 1) * every : sample * every], lengths)
        seen[sample] = standings.cars
    return seen
