"""Builds a track again from nothing but its faces and a rough route, and races both."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import trimesh

from podrace import Race, RaceSettings
from podrace.files.track_file import as_stored
from podrace.sim.drivers.routes import Router
from podrace.track.decode.decoder import decode_track
from podrace.track.geometry import QUAD_HALVES
from podrace.workshop.dressing.faces import between, yawed
from podrace.workshop.glb import Y_UP
from podrace.workshop.layout.curves import distances_along, interpolate
from podrace.workshop.meshes.mesh_file import Finish, MeshFile, Piece
from podrace.workshop.meshes.mesh_track import mesh_track, route_through


def solid_faces(track):
    return np.concatenate([track.surfaces.road.corners, track.surfaces.walls.corners])


def rough_route(track, spacing=150.0, level=4, seed=None):
    """Points along one of its lanes, from the lap line. A seed gives them errors in height."""
    router = Router(track.course())
    lap = router.lap_points(router.route(level))
    lap = np.vstack([lap, lap[:1]])
    along = distances_along(lap)
    points = interpolate(np.arange(0, along[-1] - spacing / 3, spacing), along, lap)
    if seed is not None:
        points[:, 2] += np.random.default_rng(seed).uniform(-7, 7, len(points))
    return points


def write_mesh(path, corners):
    """Bare triangles, with +Y up."""
    vertices = np.reshape(corners, (-1, 3)) @ Y_UP
    trimesh.Trimesh(vertices, np.arange(len(vertices)).reshape(-1, 3), process=False).export(path)
    return path


def write_route(path, points):
    np.savetxt(path, points, "%.3f", ",", header="x,y,z", comments="")
    return path


def ring(length=1200.0, pieces=60, half=14.0):
    """A walled, wavy ring: six triangles a piece, in order round it; and a route."""
    turns = np.linspace(0, 2 * np.pi, pieces + 1)
    radius = length / (2 * np.pi) + 18 * np.sin(turns * round(length / 600))

    def line(out, up=0.0):
        heights = 4 * np.cos(turns * round(length / 500)) + up
        return np.c_[(radius + out) * np.cos(turns), (radius + out) * np.sin(turns), heights]

    lines = [line(half, 3), line(half), line(-half), line(-half, 3)]
    quads = np.stack([between(a, b) for a, b in pairwise(lines)], axis=1).reshape(-1, 4, 3)
    route = interpolate(np.arange(0, 1, 150 / length), turns / turns[-1], line(0))
    return quads[:, QUAD_HALVES].reshape(-1, 3, 3), route


def rebuilt_at_an_angle(track, seed):
    """Turned, since the generator works on a grid, and by one of its lanes."""
    turn, route = yawed(seed * 0.7), rough_route(track, level=1 + seed % 7, seed=seed)
    return rebuilt(solid_faces(track) @ turn, route @ turn)


def rebuilt(corners, route):
    """The track that bare triangles and a route's points make, and the layout found."""
    mesh = MeshFile(Path("bare.glb"), [Piece("", corners, Finish(), None, None)])
    file, layout = mesh_track(mesh, route_through(mesh.path, route))
    return decode_track(as_stored(file), "rebuilt", "rebuilt"), layout


def raced(track, laps=3, **settings):
    """The cars that did not finish, the rescues, and the mean time of a lap after the first."""
    race = Race(track, RaceSettings(laps, **settings))
    race.run()
    results = race.results()
    times = [time for result in results for time in result.laps[1:]]
    return sum(not r.finished for r in results), sum(r.rescues for r in results), np.mean(times)
