"""Tracks and cars as glTF.

It works from the stored file, so a track that cannot be raced can still be looked at.
"""

import numpy as np

from podrace.files.car_file import BODY_PARTS, WHEELS, Car
from podrace.files.scenery import ROAD, VISIBLE, WALL, Scenery
from podrace.files.track_file import StoredDirection, StoredPaths, TrackFile
from podrace.track import course
from podrace.track.choices import Difficulty
from podrace.track.decode.gate_sides import gate_sides
from podrace.track.decode.graph import MOST_LANE_POINTS
from podrace.track.model import Findings
from podrace.workshop.glb import LINE_STRIP, Glb, Painter, triangle_corners

_LANE_KINDS = {course.RECOVERY_LANE: "recovery", course.PIT_LANE: "pit", course.START_LANE: "start"}
GATE_KINDS = {
    course.LAP_LINE: "lap line",
    course.CHECKPOINT: "checkpoint",
    course.NEW_SECTION: "section",
}
_QUAD = [0, 1, 2, 0, 2, 3]
_CLEAR_OF_THE_ROAD = np.array([0.0, 0.0, 0.05])

NOSE_TO_THE_FRONT = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


def track_glb(file: TrackFile, name: str, reverse: bool, difficulty: Difficulty) -> bytes:
    glb = Glb()
    direction = file.directions[reverse]
    paths = direction.paths[list(Difficulty).index(difficulty)]
    pits = [
        glb.marker(f"repair zone {n}", "repair zone", pit.corners[_QUAD] + _CLEAR_OF_THE_ROAD)
        for n, pit in enumerate(file.pits)
    ]
    groups = {
        "sectors": _sectors(glb, file.scenery),
        "props": _props(glb, file.scenery),
        "invisible": _invisible_solids(glb, file.scenery),
        "lanes": _lanes(glb, paths) if paths else [],
        "gates": _gates(glb, file, direction),
        "grid": _grid(glb, direction),
        "pits": pits,
    }
    return glb.to_bytes(name, [top for group in groups.items() for top in glb.group(*group)])


def _sectors(glb: Glb, scenery: Scenery) -> list[int]:
    painter = Painter(glb, "track", scenery.pages, names_kinds=True)
    return [
        glb.node(f"sector {number}", mesh)
        for number, sector in enumerate(scenery.sectors)
        if (mesh := painter.mesh(f"sector {number}", sector.mesh, sector.collidable)) is not None
    ]


def _props(glb: Glb, scenery: Scenery) -> list[int]:
    models = {prop.model: scenery.prop_models[prop.model] for prop in scenery.props}
    meshes = {n: Painter(glb, m.name, m.pages).mesh(m.name, m.mesh) for n, m in models.items()}
    return [
        glb.node(f"prop {n} ({models[p.model].name})", meshes[p.model], p.position, p.rotation)
        for n, p in enumerate(scenery.props)
    ]


def _invisible_solids(glb: Glb, scenery: Scenery) -> list[int]:
    nodes = []
    for name, bit in (("invisible roads", ROAD), ("invisible walls", WALL)):
        meshes = [sector.mesh for sector in scenery.sectors if sector.collidable]
        chosen = [(mesh, mesh.properties & (bit | VISIBLE) == bit) for mesh in meshes]
        parts = [triangle_corners(mesh, faces) for mesh, faces in chosen if faces.any()]
        if sum(map(len, parts)):
            nodes.append(glb.marker(name, "invisible", np.concatenate(parts)))
    return nodes


def _lanes(glb: Glb, paths: StoredPaths) -> list[int]:
    sections, points_left = [], MOST_LANE_POINTS
    for section, lanes in enumerate(paths.sections):
        nodes = []
        for number, (_, first, count, constraint) in enumerate(lanes):
            if 2 <= count <= points_left and 0 <= first <= len(paths.positions) - count:
                points_left -= count
                kind = _LANE_KINDS.get(constraint & course.LANE_TYPE_MASK, "racing")
                kind = "disabled" if constraint & course.DISABLED_LANE else kind
                name = f"section {section} lane {number} ({kind})"
                nodes.append(glb.marker(name, kind, paths.positions[first:][:count], LINE_STRIP))
        sections += glb.group(f"section {section}", nodes)
    return sections


def _gates(glb: Glb, file: TrackFile, direction: StoredDirection) -> list[int]:
    nodes, sides = [], gate_sides(file, direction, Findings()).sides
    for number, gate in enumerate(direction.gates):
        action = next(
            (a for a in GATE_KINDS if number < len(sides) and sides[number].runs(a)), None
        )
        kind = "other" if action is None else GATE_KINDS[action]
        way = gate.normal if action is None else sides[number].forwards(action)
        # Its front faces the way that cars go through it.
        a, b, c, d = gate.corners
        corners = gate.corners[::-1] if np.cross(c - a, d - b) @ way < 0 else gate.corners
        nodes.append(glb.marker(f"gate {number} ({kind})", kind, corners[_QUAD]))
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
        glb.node(name, mesh, place @ NOSE_TO_THE_FRONT + on_the_ground, NOSE_TO_THE_FRONT)
        for name, piece, place in pieces
        if (mesh := painter.mesh(name, piece)) is not None
    ]
    return glb.to_bytes(car.name, glb.group(car.name, nodes))
