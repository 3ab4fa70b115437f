"""Tracks and cars as glTF.

It works from the stored file, so a track that cannot be raced can still be looked at.
"""

from functools import cache

import numpy as np

from podrace.files.car_file import BODY_PARTS, WHEELS, Car
from podrace.files.scenery import ROAD, VISIBLE, WALL, Scenery
from podrace.files.track_file import StoredDirection, StoredPaths, TrackFile
from podrace.support.records import Floats
from podrace.track.choices import Difficulty
from podrace.track.course import (
    CHECKPOINT,
    DISABLED_LANE,
    LANE_TYPE_MASK,
    LAP_LINE,
    NEW_SECTION,
    PIT_LANE,
    RECOVERY_LANE,
    START_LANE,
)
from podrace.track.decode.gate_sides import gate_sides
from podrace.track.decode.graph import MOST_LANE_POINTS
from podrace.track.model import Findings
from podrace.workshop.glb import LINE_STRIP, Glb, Painter, marker_material, triangle_corners

_LANE_KINDS = {RECOVERY_LANE: "recovery", PIT_LANE: "pit", START_LANE: "start"}
_GATE_KINDS = {LAP_LINE: "lap line", CHECKPOINT: "checkpoint", NEW_SECTION: "section"}
_COLOURS = {
    "racing": (1.0, 0.8, 0.1, 1.0),
    "disabled": (0.8, 0.1, 0.1, 1.0),
    "recovery": (0.6, 0.3, 0.9, 1.0),
    "pit": (0.1, 0.8, 0.3, 1.0),
    "start": (1.0, 1.0, 1.0, 1.0),
    "lap line": (1.0, 1.0, 1.0, 0.4),
    "checkpoint": (1.0, 0.6, 0.1, 0.4),
    "section": (0.1, 0.5, 1.0, 0.25),
    "other": (0.5, 0.5, 0.5, 0.25),
    "repair zone": (0.1, 0.8, 0.3, 0.4),
    "invisible": (0.9, 0.2, 0.9, 0.1),
}
_QUAD = [0, 1, 2, 0, 2, 3]
_CLEAR_OF_THE_ROAD = np.array([0.0, 0.0, 0.05])

_NOSE_TO_THE_FRONT = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


class _Markers:
    """Adds objects of one colour for things that the game does not draw."""

    def __init__(self, glb: Glb) -> None:
        self.glb = glb
        self._material = cache(lambda kind: marker_material(glb, kind, _COLOURS[kind]))

    def surface(self, name: str, kind: str, corners: Floats) -> int:
        primitive = self.glb.primitive(corners, self._material(kind))
        return self.glb.node(name, self.glb.mesh(name, [primitive]))

    def line(self, name: str, kind: str, points: Floats) -> int:
        primitive = self.glb.primitive(points, self._material(kind), LINE_STRIP)
        return self.glb.node(name, self.glb.mesh(name, [primitive]))


def track_glb(file: TrackFile, name: str, reverse: bool, difficulty: Difficulty) -> bytes:
    glb = Glb()
    markers, direction = _Markers(glb), file.directions[reverse]
    paths = direction.paths[list(Difficulty).index(difficulty)]
    pits = [
        markers.surface(f"repair zone {n}", "repair zone", pit.corners[_QUAD] + _CLEAR_OF_THE_ROAD)
        for n, pit in enumerate(file.pits)
    ]
    groups = {
        "sectors": _sectors(glb, file.scenery),
        "props": _props(glb, file.scenery),
        "invisible": _invisible_solids(markers, file.scenery),
        "lanes": _lanes(markers, paths) if paths else [],
        "gates": _gates(markers, file, direction),
        "grid": _grid(glb, direction),
        "pits": pits,
    }
    return glb.to_bytes(name, [top for group in groups.items() for top in glb.group(*group)])


def _sectors(glb: Glb, scenery: Scenery) -> list[int]:
    painter = Painter(glb, "track", scenery.pages)
    return [
        glb.node(f"sector {number}", mesh)
        for number, sector in enumerate(scenery.sectors)
        if (mesh := painter.mesh(f"sector {number}", sector.mesh)) is not None
    ]


def _props(glb: Glb, scenery: Scenery) -> list[int]:
    models = {prop.model: scenery.prop_models[prop.model] for prop in scenery.props}
    meshes = {n: Painter(glb, m.name, m.pages).mesh(m.name, m.mesh) for n, m in models.items()}
    return [
        glb.node(f"prop {n} ({models[p.model].name})", meshes[p.model], p.position, p.rotation)
        for n, p in enumerate(scenery.props)
    ]


def _invisible_solids(markers: _Markers, scenery: Scenery) -> list[int]:
    nodes = []
    for name, bit in (("invisible roads", ROAD), ("invisible walls", WALL)):
        meshes = [sector.mesh for sector in scenery.sectors if sector.collidable]
        chosen = [(mesh, mesh.properties & (bit | VISIBLE) == bit) for mesh in meshes]
        parts = [triangle_corners(mesh, faces) for mesh, faces in chosen if faces.any()]
        if sum(map(len, parts)):
            nodes.append(markers.surface(name, "invisible", np.concatenate(parts)))
    return nodes


def _lanes(markers: _Markers, paths: StoredPaths) -> list[int]:
    sections, points_left = [], MOST_LANE_POINTS
    for section, lanes in enumerate(paths.sections):
        nodes = []
        for number, (_, first, count, constraint) in enumerate(lanes):
            if 2 <= count <= points_left and 0 <= first <= len(paths.positions) - count:
                points_left -= count
                kind = _LANE_KINDS.get(constraint & LANE_TYPE_MASK, "racing")
                kind = "disabled" if constraint & DISABLED_LANE else kind
                name = f"section {section} lane {number} ({kind})"
                nodes.append(markers.line(name, kind, paths.positions[first : first + count]))
        sections += markers.glb.group(f"section {section}", nodes)
    return sections


def _gates(markers: _Markers, file: TrackFile, direction: StoredDirection) -> list[int]:
    nodes, sides = [], gate_sides(file, direction, Findings()).sides
    for number, gate in enumerate(direction.gates):
        kinds = (k for a, k in _GATE_KINDS.items() if number < len(sides) and sides[number].runs(a))
        kind = next(kinds, "other")
        nodes.append(markers.surface(f"gate {number} ({kind})", kind, gate.corners[_QUAD]))
    return nodes


def _grid(glb: Glb, direction: StoredDirection) -> list[int]:
    return [
        glb.node(f"grid slot {n}", None, place, np.array([forward, left, np.cross(forward, left)]))
        for n, (place, forward, left) in enumerate(direction.grid)
    ]


def car_glb(car: Car) -> bytes:
    glb = Glb()
    painter = Painter(glb, car.name, car.look.pages)
    on_the_ground = np.array([0.0, 0.0, car.wheel_radius])
    pieces = [
        *zip(map("body {}".format, BODY_PARTS), car.look.body[0], np.zeros((6, 3)), strict=True),
        *zip(map("wheel {}".format, WHEELS), car.look.wheels, car.wheel_positions, strict=True),
    ]
    nodes = [
        glb.node(name, mesh, place @ _NOSE_TO_THE_FRONT + on_the_ground, _NOSE_TO_THE_FRONT)
        for name, piece, place in pieces
        if (mesh := painter.mesh(name, piece)) is not None
    ]
    return glb.to_bytes(car.name, glb.group(car.name, nodes))
