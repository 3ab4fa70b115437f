"""Picks the solid triangles out of a track's scenery."""

import numpy as np

from podrace.files.scenery import ROAD, TERRAIN_SHIFT, WALL, Scenery
from podrace.track.model import Surfaces, Triangles
from podrace.track.rays import dots, lengths

_LEAST_AREA = 1e-6


def decode_surfaces(scenery: Scenery) -> Surfaces:
    corner_parts, normal_parts = [np.zeros((0, 3, 3))], [np.zeros((0, 3))]
    property_parts = [np.zeros(0, np.int64)]
    for mesh in (sector.mesh for sector in scenery.sectors if sector.collidable):
        faces, slots = mesh.triangles()
        corner_parts.append(mesh.vertices[mesh.corners[faces[:, None], slots]])
        normal_parts.append(mesh.normals[faces])
        property_parts.append(mesh.properties[faces])
    corners, properties = np.concatenate(corner_parts), np.concatenate(property_parts)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    has_area = lengths(normals) > _LEAST_AREA

    def triangles(bit: int, front: np.ndarray) -> Triangles:
        kept = has_area & (properties & bit != 0)
        scale = np.where(front[kept] < 0, -1.0, 1.0) / lengths(normals[kept])
        terrain = (properties[kept] >> TERRAIN_SHIFT) & 0xFF
        return Triangles(corners[kept], normals[kept] * scale[:, None], terrain)

    stored_front = dots(normals, np.concatenate(normal_parts))
    return Surfaces(triangles(ROAD, normals[:, 2]), triangles(WALL, stored_front))
