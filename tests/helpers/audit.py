"""What must be true of the geometry of every built track."""

import numpy as np

from podrace.files.scenery import ROAD, VISIBLE
from podrace.track.course import PIT_LANE, RECOVERY_LANE, SHORT_CUT_LANE
from podrace.track.decode.decoder import decode_track
from podrace.track.geometry import Triangles, first_hits

UP = np.array([0.0, 0.0, 1.0])
HALF_A_CAR = 1.4


def lane_lines(paths, wanted=lambda lane: True):
    """Each section's lanes, as arrays of points."""
    return [
        [
            paths.positions[lane.first_position :][: lane.position_count]
            for lane in lanes
            if wanted(lane)
        ]
        for lanes in paths.sections
    ]


def middle_line(file):
    """Points down the middle of the main road."""
    sections = lane_lines(
        file.directions[0].paths[0], lambda lane: lane.constraint == RECOVERY_LANE
    )
    return np.concatenate([lines[0] for lines in sections])


def height_above_road(road, points, reach=3.0):
    shares, _ = first_hits(road, points + reach * UP, points - reach * UP)
    return 2 * reach * shares - reach


def audit(file, falls=False):
    """`falls` is for a track whose gaps, drops and open edges are meant."""
    surfaces = decode_track(file, "built", "built").surfaces
    paths = file.directions[0].paths[2]
    lines = [line for lines in lane_lines(paths) for line in lines]
    starts = np.concatenate([line[:-1] for line in lines])
    ends = np.concatenate([line[1:] for line in lines])
    heights = height_above_road(surfaces.road, paths.positions)
    flying = np.isinf(heights) & falls
    _none(~flying & (np.abs(heights - 0.45) > 0.4), paths.positions, "a lane is off the road")
    is_level = (starts[:, 2] - ends[:, 2] < 3.5) | (not falls)
    starts, ends = starts[is_level], ends[is_level]
    aside = np.cross(UP, ends - starts)
    aside *= HALF_A_CAR / np.linalg.norm(aside, axis=1, keepdims=True)
    scenery = visible_scenery(file)
    in_plain_view = ~_on_short_cuts(paths)[is_level]
    for offset in (aside + UP, UP - aside):
        hits = first_hits(surfaces.walls, starts + offset, ends + offset)[1]
        _none(hits >= 0, starts, "a lane touches a wall")
        for lift in (0 * UP, 3 * UP):
            hits = first_hits(scenery, starts + offset + lift, ends + offset + lift)[1]
            _none((hits >= 0) & in_plain_view, starts, "scenery stands on the road")
    _none(first_hits(_gates(file), starts, ends)[1] >= 0, starts, "a gate reaches another road")
    if not falls:
        roam(surfaces, _starting_points(paths))


def _on_short_cuts(paths):
    """For each step of each lane. These pass through a false wall, and end their sections."""
    hidden = [
        np.logical_or.accumulate([lane.constraint == SHORT_CUT_LANE for lane in lanes])
        for lanes in paths.sections
    ]
    steps = [lane.position_count - 1 for lanes in paths.sections for lane in lanes]
    return np.repeat(np.concatenate(hidden), steps)


def _none(faults, points, complaint):
    assert not faults.any(), f"{complaint} at {points[faults][:3].round(1).tolist()}"


def _triangles(corners):
    return Triangles(corners, np.zeros((len(corners), 3)), np.zeros(len(corners), np.int64))


def visible_scenery(file):
    parts = []
    for mesh in (sector.mesh for sector in file.scenery.sectors):
        faces, slots = mesh.triangles()
        corners = mesh.vertices[mesh.corners[faces[:, None], slots]]
        parts.append(corners[mesh.properties[faces] & (VISIBLE | ROAD) == VISIBLE])
    return _triangles(np.concatenate(parts))


def _gates(file):
    """Those between sections. An event's gate stands in the middle of its lanes."""
    direction = file.directions[0]
    quads = np.array([gate.corners for gate in direction.gates[: len(direction.paths[2].sections)]])
    return _triangles(np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]]))


def _starting_points(paths):
    """Anywhere, but mostly on branches, whose mouths are where a gap would be."""
    sections = lane_lines(paths, lambda lane: lane.constraint in (RECOVERY_LANE, PIT_LANE))
    mains = [lines[0][::3] for lines in sections]
    return np.concatenate(
        mains + [np.tile(way, (12, 1)) for lines in sections for way in lines[1:]]
    )


def roam(surfaces, points, steps=24, stride=1.7):
    """Specks roll about and bounce off the walls. None may find a hole or a way out."""
    random = np.random.default_rng(0)
    bearings = random.uniform(0, 2 * np.pi, len(points))
    for _ in range(steps):
        step = stride * np.c_[np.cos(bearings), np.sin(bearings), 0 * bearings]
        blocked = first_hits(surfaces.walls, points + UP, points + 1.1 * step + UP)[1] >= 0
        points = np.where(blocked[:, None], points, points + step)
        bearings[blocked] = random.uniform(0, 2 * np.pi, blocked.sum())
        heights = height_above_road(surfaces.road, points)
        _none(~np.isfinite(heights), points, "the road has a hole, or its wall a gap,")
        points[:, 2] += 0.45 - heights
