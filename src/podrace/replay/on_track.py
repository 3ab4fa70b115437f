"""Tells whether positions lie on a track, so that the wrong one is refused and not compared."""

from pathlib import Path

import numpy as np

from podrace.support.errors import InputError
from podrace.support.records import Floats
from podrace.track.geometry import first_hits
from podrace.track.model import Track

LEAST_SHARE_ON_ROAD = 0.5

_PLACES_TRIED = 200
_CELL_UNITS = 16
_ABOVE, _BELOW = np.array([0, 0, 3.0]), np.array([0, 0, 30.0])


def share_on_road(track: Track, positions: Floats) -> float:
    """Of the places visited, so that a parked car counts once."""
    positions = positions[:: max(len(positions) // (100 * _PLACES_TRIED), 1) | 1]
    _, firsts = np.unique(positions[:, :2] // _CELL_UNITS, axis=0, return_index=True)
    places = positions[np.sort(firsts)][:: max(len(firsts) // _PLACES_TRIED, 1)]
    shares, _ = first_hits(track.surfaces.road, places + _ABOVE, places - _BELOW)
    return float(np.isfinite(shares).mean())


def require_on_road(path: Path, track: Track, positions: Floats) -> None:
    share = share_on_road(track, positions)
    if share < LEAST_SHARE_ON_ROAD:
        cause = f"only {share:.0%} of its positions are on the road of {track.name}"
        raise InputError(path, f"was driven on another track: {cause}")
