"""Animations, menu pictures and music, of which no shared file has a sample."""

import io
import wave
from dataclasses import replace

import numpy as np
from ubipod.images import Image, ImageFile

from podrace.files.scenery import AnimationModel, MovingMesh, PlacedAnimation, SectorAnimation

from helpers.games import plain_bytes
from helpers.scenes import BLUE, RED, box


def turn(angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def sliding(mesh, ys, first_frame=0):
    positions = np.array([[0, y, 0] for y in ys], float)
    return MovingMesh(mesh, first_frame, np.tile(np.eye(3), (len(ys), 1, 1)), positions)


def animated(track):
    """With two blocks that slide above the grid, and a first sector that bobs."""
    scenery, place = track.scenery, track.directions[0].grid[0, 0] + [0, 0, 4]
    blocks = [box((-1, -1, -1), (1, 1, 1), colour) for colour in (RED, BLUE)]
    parts = [sliding(blocks[0], range(-8, 8)), sliding(blocks[1], [3, 2, 1], first_frame=2)]
    scenery.animation_models = [AnimationModel("blocks.ani", parts)]
    scenery.animations = [
        PlacedAnimation(0, place, np.eye(3), speed=10),
        PlacedAnimation(0, place + 2, np.eye(3)[[1, 2, 0]], paused=True),
    ]
    mesh, steps = scenery.sectors[0].mesh, np.array([0, 1])
    keys = [mesh, replace(mesh, vertices=mesh.vertices + np.array([0, 0, 0.25]))]
    scenery.sector_animations = [SectorAnimation(0, keys, steps / 2, steps, 1.0)]
    return track


def quartered(width, height):
    """Red at the top left, green beside it, and blue below: as a palette's entries 0 to 2."""
    rows, columns = np.indices((height, width))
    return np.where(rows >= height // 2, 2, columns >= width // 2).astype(np.uint8)


def picture_file(*sizes, paletted=False):
    colours = np.array([31 << 10, 31 << 5, 31] + [0] * 253, "<u2")
    stored = ImageFile(palettes=[colours.tobytes()] * paletted)
    for number, size in enumerate(sizes):
        stored.images.append(Image(*size, number, len(stored.data), 0 if paletted else -1))
        stored.data += (quartered(*size) if paletted else colours[quartered(*size)]).tobytes()
    return stored


def picture_bytes(*sizes, paletted=False):
    return plain_bytes(picture_file(*sizes, paletted=paletted))


def tone_file(hertz):
    """A fifth of a second, as a CD's track would be ripped."""
    samples = 20000 * np.sin(2 * np.pi * hertz * np.arange(8820) / 44100)
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((2, 2, 44100, 0, "NONE", ""))
        sound.writeframes(samples.repeat(2).astype("<i2").tobytes())
    return file.getvalue()
