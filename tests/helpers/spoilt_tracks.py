"""Spoils a tidy track in the ways that a real one may be untidy."""

from dataclasses import replace

import numpy as np

from podrace.support.fixed import ONE
from podrace.track.geometry import Triangles
from podrace.track.model import Surfaces


def _kept(triangles, keep):
    return Triangles(*(column[keep] for column in triangles))


def _with_corners(triangles, corners):
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    normals *= np.sign((normals * triangles.normals).sum(axis=1, keepdims=True))
    return Triangles(corners, normals, triangles.terrain)


def _with_lanes(track, change):
    """`change` takes a course's Lanes, and returns new ones."""
    directions = {
        reverse: replace(
            direction,
            courses={d: c._replace(lanes=change(c.lanes)) for d, c in direction.courses.items()},
        )
        for reverse, direction in track.directions.items()
    }
    return replace(track, directions=directions)


def overlapping(track):
    """Each lane starts a step early and ends a step late."""

    def lengthened(lanes):
        points, first = lanes.lane_points.copy(), lanes.lanes["first_point"]
        last = first + lanes.lanes["point_count"] - 1
        for axis in "xyz":
            points[axis][first] += points[axis][first] - points[axis][first + 1]
            points[axis][last] += points[axis][last] - points[axis][last - 1]
        return lanes._replace(lane_points=points)

    return _with_lanes(track, lengthened)


def without_walls(track):
    road, walls = track.surfaces
    return replace(track, surfaces=Surfaces(road, _kept(walls, slice(0))))


def without_road(track, where):
    """`where` takes the x and y of each face's centre."""
    road, walls = track.surfaces
    x, y, _ = road.corners.mean(axis=1).T
    return replace(track, surfaces=Surfaces(_kept(road, ~where(x, y)), walls))


def with_walls(track, quads):
    road, walls = track.surfaces
    corners = np.array(quads, float)[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3, 3)
    facing = Triangles(
        corners, np.tile([0.3, 0.7, 0.1], (len(corners), 1)), np.zeros(len(corners), int)
    )
    added = _with_corners(facing, corners)
    joined = Triangles(*(np.concatenate(pair) for pair in zip(walls, added, strict=True)))
    return replace(track, surfaces=Surfaces(road, joined))


def bumpy(track):
    """Warped quads, with cracks and small steps between them."""
    road, walls = track.surfaces
    x, y = road.corners[..., 0], road.corners[..., 1]
    corners = road.corners + np.random.default_rng(1).uniform(-0.04, 0.04, road.corners.shape)
    corners[..., 2] += 0.25 * np.sin(0.21 * x + 0.13 * y) * np.cos(0.17 * y - 0.05 * x)
    return replace(track, surfaces=Surfaces(_with_corners(road, corners), walls))


def icy(track):
    """Stretches of every slipperiness."""
    road, walls = track.surfaces
    x, y, _ = road.corners.mean(axis=1).T
    terrain = (np.sin(x / 70 + y / 45) * 255).clip(0).astype(int)
    return replace(track, surfaces=Surfaces(road._replace(terrain=terrain), walls))


def uneven_lanes(track):
    """Half the lane points gone, at random, and the rest up to a unit out of place."""

    def change(lanes):
        rng = np.random.default_rng(2)
        table, points = lanes.lanes.copy(), lanes.lane_points.copy()
        for lane in table:
            run = points[lane.first_point : lane.first_point + lane.point_count]
            keep = rng.random(len(run)) < 0.5
            keep[[0, -1]] = True
            lane.point_count = keep.sum()
            run[: lane.point_count] = run[keep]
        for axis in "xyz":
            points[axis] += rng.integers(-ONE, ONE, len(points))
        return lanes._replace(lanes=table, lane_points=points)

    return _with_lanes(track, change)


def shifted_lanes(track):
    """Every lane five units to the north-east, which puts some in the walls."""

    def change(lanes):
        points = lanes.lane_points.copy()
        points["x"] += 4 * ONE
        points["y"] += 3 * ONE
        return lanes._replace(lane_points=points)

    return _with_lanes(track, change)


ROUGHNESSES = (without_walls, bumpy, icy, uneven_lanes, shifted_lanes)
