"""Dresses a layout, and packs its faces into sectors."""

import numpy as np

from podrace.files.scenery import ROAD, WALL, Scenery, Sector
from podrace.track.build.dressing.faces import joined, welded, with_area
from podrace.track.build.dressing.roadway import noses, road_surface, walls
from podrace.track.build.dressing.sweep import Sweep
from podrace.track.build.layout.road import Layout


def dress(layout: Layout) -> Scenery:
    batches = [faces for branch in layout.branches for faces in noses(branch)]
    for road in layout.roads:
        sweep = Sweep(road)
        batches += [*road_surface(sweep, np.ones(road.last + 1)), *walls(sweep)]
    faces = with_area(joined(batches))
    faces.light[:] = 1
    solid = faces.properties & (ROAD | WALL) != 0
    faces.pages[:] = np.where(faces.pages < 0, -1, np.where(solid, 0, 1))
    pages = [np.full((256, 256, 3), shade, np.uint8) for shade in (80, 160)]
    return Scenery([Sector(welded(faces[solid])), Sector(welded(faces[~solid]), False)], pages)
