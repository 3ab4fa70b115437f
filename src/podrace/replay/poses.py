"""Rebuilds the cars' bodies for drawing, from as much as a file holds."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from podrace.replay.drive import Stretch
from podrace.replay.ghost import GhostRun
from podrace.sim.state import Body
from podrace.support.fixed import ONE
from podrace.support.records import Floats, Table
from podrace.track.geometry import dots, in_units, lengths

Poses = dict[str, NDArray[Any]]
"""Fields of a body, each [frame, car]."""

_FORWARD, _LEFT, _UP = np.eye(3)
_LEAST_STEP = 0.01 * ONE


def make_bodies(stretch: Stretch, poses: Poses) -> Table[Body]:
    bodies = np.zeros(stretch.moves.shape, Body.dtype)
    positions = in_units(stretch.moves, "to_")
    steps = positions - in_units(stretch.moves, "from_")
    velocities = steps * ONE / np.maximum(stretch.lengths, 1)[:, None, None]
    forward = _unit(poses.get("forward", steps), _FORWARD)
    left = _unit(np.cross(poses.get("up", _UP), forward), _LEFT)
    bodies["speed"], bodies["wheels_down"] = dots(velocities, forward), 4
    for field, numbers in poses.items():
        bodies[field] = numbers
    bodies["position"], bodies["velocity"] = positions, velocities
    bodies["forward"], bodies["left"], bodies["up"] = forward, left, np.cross(forward, left)
    bodies["velocity"][bodies["rescued"] != 0] = 0
    for field in ("damage", "slip"):
        bodies[field] = np.clip(bodies[field], 0, 1)
    return cast("Table[Body]", bodies)


def ghost_poses(ghost: GhostRun) -> Poses:
    cars, first = ghost.sequence.cars[: len(ghost.drive.drivers)], ghost.first_frame
    forward = np.stack([car.forward[first:] for car in cars], axis=1)
    left = np.stack([car.left[first:] for car in cars], axis=1)
    positions = np.stack([car.positions[first:] for car in cars], axis=1)
    up = np.cross(forward, left)
    # Whether the second axis points left or right is not known, but cars are mostly upright.
    up *= -1 if np.median(up[..., 2]) < 0 else 1
    return {"forward": forward, "up": up, "rolled": _rolled(_steps(positions))}


def travel_poses(positions: NDArray[Any], facing: Floats) -> Poses:
    """Each car faces the way that it last moved, and at first the way given."""
    steps = _steps(positions)
    rolled = _rolled(steps)
    steps[0] = facing
    moved = lengths(steps) > _LEAST_STEP
    latest = np.maximum.accumulate(moved * np.arange(len(steps))[:, None])
    return {"forward": np.take_along_axis(steps, latest[..., None], axis=0), "rolled": rolled}


def _steps(positions: NDArray[Any]) -> Floats:
    return np.diff(positions.astype(float), axis=0, prepend=positions[:1])


def _rolled(steps: Floats) -> Floats:
    return np.cumsum(lengths(steps), axis=0) / ONE


def _unit(vectors: Floats, otherwise: Floats) -> Floats:
    sizes = lengths(vectors)[..., None]
    return np.where(sizes > 1e-6, vectors / np.maximum(sizes, 1e-6), otherwise)
