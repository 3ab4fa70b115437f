"""Builds a track again from nothing but its faces and a rough route, and races both."""

from pathlib import Path

import numpy as np

from podrace import Race, RaceSettings
from podrace.files.track_file import as_stored
from podrace.sim.drivers.routes import Router
from podrace.track.decode.decoder import decode_track
from podrace.workshop.layout.curves import distances_along, interpolate
from podrace.workshop.meshes.markers import route_through
from podrace.workshop.meshes.mesh_file import Finish, MeshFile, Piece
from podrace.workshop.meshes.mesh_track import mesh_track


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


def rebuilt(corners, route):
    """The track that bare triangles and a route's points make, and the layout found."""
    mesh = MeshFile(Path("bare.glb"), [Piece("", corners, Finish(), None, None)])
    file, layout, _ = mesh_track(mesh, route_through(mesh.path, route))
    return decode_track(as_stored(file), "rebuilt", "rebuilt"), layout


def raced(track, laps=3, **settings):
    """The cars that did not finish, the rescues, and the mean time of a lap after the first."""
    race = Race(track, RaceSettings(laps, **settings))
    race.run()
    results = race.results()
    times = [time for result in results for time in result.laps[1:]]
    return sum(not r.finished for r in results), sum(r.rescues for r in results), np.mean(times)
