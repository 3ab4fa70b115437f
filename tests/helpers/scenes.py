"""Tiny sceneries and cars in flat colours, whose pictures a test can predict."""

from functools import cache

import numpy as np
import pytest

from podrace.files.car_file import Car, CarLook, CarSettings
from podrace.files.scenery import NO_PAGE, ROAD, VISIBLE, Atmosphere, Mesh, Scenery, Sector
from podrace.game.scene.bodies import standing
from podrace.game.scene.snapshot import Offscreen
from podrace.support.errors import InputError

from helpers.needs import missing

RED, GREEN, BLUE, WHITE = 0xFF0000, 0x00FF00, 0x0000FF, 0xFFFFFF
WHOLE_PAGE = [[0, 255], [255, 255], [255, 0], [0, 0]]


@cache
def _can_draw():
    try:
        with Offscreen((1, 1)):
            return True
    except InputError:
        return False


def require_opengl():
    if not _can_draw():
        missing("OpenGL 3.3 through EGL, such as Mesa's")


def offscreen_of(size):
    require_opengl()
    return Offscreen(size)


@pytest.fixture(scope="module")
def screen():
    with offscreen_of((160, 90)) as offscreen:
        yield offscreen


def quads(corners, colour=WHITE, page=NO_PAGE, properties=VISIBLE, uvs=WHOLE_PAGE):
    corners = np.array(corners, float).reshape(-1, 4, 3)
    count = len(corners)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return Mesh(
        vertices=corners.reshape(-1, 3),
        brightness=np.full(4 * count, 255, np.uint8),
        corners=np.arange(4 * count).reshape(-1, 4),
        normals=normals / np.linalg.norm(normals, axis=1, keepdims=True),
        pages=np.full(count, page),
        colours=np.full(count, colour),
        uvs=np.tile(uvs, (count, 1, 1)),
        properties=np.full(count, properties),
    )


def wall(x, half=5.0, **look):
    """It faces -X."""
    return quads([[x, half, -half], [x, -half, -half], [x, -half, half], [x, half, half]], **look)


def floor(z=0.0, half=200.0, **look):
    corners = [[-half, -half, z], [half, -half, z], [half, half, z], [-half, half, z]]
    return quads(corners, **{"properties": VISIBLE | ROAD, **look})


def box(low, high, colour):
    ends, faces = np.array([low, high], float), []
    for axis in range(3):
        for side, turn in ((0, -1), (1, 1)):
            picks = [np.roll([side, a, b], axis) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
            faces.append([ends[pick, [0, 1, 2]] for pick in picks][::turn])
    return quads(faces, colour)


def plain_scenery(*meshes, pages=(), **rest):
    """With a clear backdrop and a light of its own, so that the scene adds nothing to it."""
    air = Atmosphere(backdrop=[np.zeros((4, 4, 3), np.uint8)], light_direction=(0, 0, -1))
    return Scenery([Sector(mesh) for mesh in meshes], list(pages), atmosphere=air, **rest)


def plain_page(colour):
    return np.full((64, 64, 3), list(colour.to_bytes(3)), np.uint8)


def box_car():
    """Green when whole, blue when dented and red when wrecked, on white wheels."""
    spans = [(x, y) for x in (0.7, -0.7, -2.1) for y in (0, -0.8)]
    body = [
        [box((x, y, 0), (x + 1.4, y + 0.8, 0.7), colour) for x, y in spans]
        for colour in (GREEN, BLUE, RED)
    ]
    wheels = [box((-0.4, -0.1, -0.4), (0.4, 0.1, 0.4), WHITE)] * 4
    hubs = np.array([[1.3, 1.2, 0], [1.3, -1.2, 0], [-1.3, 1.2, 0], [-1.3, -1.2, 0]])
    return Car("Box", CarSettings(), hubs, 0.45, CarLook(body, wheels, []))


def parked(x=0.0, y=0.0, z=0.45, heading=0.0):
    cos, sin = np.cos(heading), np.sin(heading)
    return standing(np.array([[[x, y, z], [cos, sin, 0], [-sin, cos, 0]]], float))


def count_of(pixels, colour):
    """How many pixels are clearly of this primary colour."""
    channel = colour.to_bytes(3).index(255)
    others = np.delete(pixels, channel, axis=-1).max(axis=-1).astype(int)
    return int((pixels[..., channel] > others + 60).sum())
