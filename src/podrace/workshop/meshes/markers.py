"""What a mesh says besides its faces: a route, gates, a grid and pits, by `export`'s names."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from podrace.files.track_file import Pit
from podrace.support.errors import InputError
from podrace.support.fixed import LARGEST_UNITS
from podrace.support.records import Floats
from podrace.support.sheets import METRES, Column, read_sheet
from podrace.track.geometry import LEVEL, UP, lengths, unit
from podrace.workshop.generator.generate import Route, RoutePoint
from podrace.workshop.meshes.mesh_file import MeshFile
from podrace.workshop.race_paths import PIT_HEIGHT

GATE = r"gate (\d{1,6}) ?\((lap line|checkpoint|section|other)\)"
PIT = r"repair zone"
MOST_ROUTE_POINTS = 1_000_000

_ROUTE_COLUMNS = [Column(axis, units=METRES) for axis in "xyz"]


class NamedGate(NamedTuple):
    kind: str
    point: RoutePoint


def read_route(path: Path, scale: float = 1.0) -> Route:
    sheet = read_sheet(path, _ROUTE_COLUMNS, header_optional=True, most_rows=MOST_ROUTE_POINTS)
    points = np.column_stack([sheet.columns[axis] for axis in "xyz"]) * scale
    return route_through(path, points, [f"the route's row {row}" for row in sheet.rows])


def route_through(path: Path, points: Floats, labels: list[str] | None = None) -> Route:
    if len(points) < 3:
        raise InputError(path, f"a route needs at least 3 points, and this has {len(points)}")
    if np.abs(points).max() > LARGEST_UNITS:
        raise InputError(path, f"the route has a point over {LARGEST_UNITS:,} from the origin")
    labels = labels or [f"the route's point {n}" for n in range(1, len(points) + 1)]
    return list(map(RoutePoint, labels, points))


def route_line(mesh: MeshFile) -> Route | None:
    """The line called `route`, or else the only one. It starts as its first edge does."""
    named = [name for name in mesh.lines if name.startswith("route")]
    if len(named or mesh.lines) != 1:
        return None
    segments = mesh.lines[next(iter(named or mesh.lines))]
    places, ends = np.unique(segments.reshape(-1, 3).round(3), axis=0, return_inverse=True)
    pairs = [(a, b) for a, b in ends.reshape(-1, 2).tolist() if a != b]
    if not pairs or all(b == a for (_, b), (a, _) in zip(pairs, pairs[1:], strict=False)):  # noqa: RUF007
        return route_through(mesh.path, np.concatenate([segments[:1, 0], segments[:, 1]]))
    joined: dict[int, list[int]] = {}
    for a, b in (*pairs, *((b, a) for a, b in pairs)):
        joined.setdefault(a, []).append(b)
    tips = [place for place in ends.ravel().tolist() if len(joined.get(place, [])) == 1]
    order = [tips[0], *joined[tips[0]]] if tips else list(pairs[0])
    while (
        len(order) < len(joined) and len(onward := joined[order[-1]]) == 2 and order[-1] != order[0]
    ):
        order.append(sum(onward) - order[-2])
    if len(set(order)) < len(joined):
        raise InputError(mesh.path, "its route must be one line, with no branches or breaks")
    return route_through(mesh.path, places[order])


def named_gates(mesh: MeshFile) -> list[NamedGate]:
    """In the order of their numbers, from the lap line. None count without one."""
    gates = []
    for found, piece in sorted(mesh.named(GATE), key=lambda each: int(each[0][1])):
        plan, low, high = _footprint(piece.corners)
        ends = (plan[0] + plan[3]) / 2, (plan[1] + plan[2]) / 2
        corners = np.array(
            [*(end + low * UP for end in ends), *(e + high * UP for e in ends[::-1])]
        )
        if high - low < 1 or lengths(ends[1] - ends[0]) < 1:
            raise InputError(mesh.path, f"'{found[0]}' must stand upright across the road")
        a, b, c = piece.corners.swapaxes(0, 1)
        way = unit(np.cross(ends[1] - ends[0], UP))
        way *= -1 if way @ np.cross(b - a, c - a).sum(axis=0) < 0 else 1
        if found[2] != "other":
            gates.append(NamedGate(found[2], RoutePoint.at_gate(found[0], corners, way)))
    first = next((n for n, gate in enumerate(gates) if gate.kind == "lap line"), None)
    if first is None and any(gate.kind == "checkpoint" for gate in gates):
        raise InputError(mesh.path, "has checkpoints, but no 'gate 0 (lap line)'")
    return [] if first is None else gates[first:] + gates[:first]


def named_grid(mesh: MeshFile) -> Floats:
    """(slots, 3, 3): position, forward axis, left axis."""
    slots = [
        (int(found[1]), [place, *unit(np.array(axes))])
        for name, (place, *axes) in mesh.empties.items()
        if (found := re.match(r"grid slot (\d{1,6})", name))
    ]
    return np.reshape([slot for _, slot in sorted(slots, key=lambda each: each[0])], (-1, 3, 3))


def named_pits(mesh: MeshFile) -> list[Pit]:
    boxes = [_footprint(piece.corners) for _, piece in mesh.named(PIT)]
    return [Pit(plan + low * UP, PIT_HEIGHT + high - low) for plan, low, high in boxes]


def _footprint(corners: Floats) -> tuple[Floats, float, float]:
    """The least rectangle round some triangles, with its long side first; their foot and top."""
    points = corners.reshape(-1, 3)
    sides = (np.roll(corners, 1, axis=1) - corners).reshape(-1, 3)[:600] * LEVEL
    ahead = unit(np.vstack([sides[lengths(sides) > 1e-3], [1.0, 0, 0]]))
    axes = np.stack([ahead, np.cross(UP, ahead)], axis=1)
    sizes = np.ptp(axes @ points.T, axis=2)
    best = (sizes + 0.01).prod(axis=1).argmin()
    axes = axes[best, np.argsort(-sizes[best])]
    (back, right), (front, left) = (points @ axes.T).min(axis=0), (points @ axes.T).max(axis=0)
    plan = np.array([(back, right), (front, right), (front, left), (back, left)]) @ axes
    return plan, float(points[:, 2].min()), float(points[:, 2].max())
