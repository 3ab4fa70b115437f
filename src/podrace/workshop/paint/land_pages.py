"""Textures of the land. Ground and cliff repeat twice each way, so that faces can join up."""

import numpy as np

from podrace.support.records import Floats
from podrace.workshop.paint.brushes import SIZE, Random, cracks, gradient, noise, relief, shaded
from podrace.workshop.themes import Theme

HALF = (SIZE // 2, SIZE // 2)
POOL_FRAMES = 4  # in the page's quarters, row by row


def ground(theme: Theme, random: Random) -> Floats:
    patches, gravel = noise(random, 40, shape=HALF), noise(random, 5, shape=HALF)
    split, plate = cracks(random, 7, HALF[0])
    baked = np.clip(1 - split / 0.08, 0, 1) * np.clip(0.4 - patches, 0, 1)
    tone = 0.56 + 0.1 * patches + 0.04 * gravel + 0.06 * (plate - 0.5) - 0.2 * baked
    return np.tile(shaded(gradient(tone, *theme.ground), 0.035 * relief(gravel)), (2, 2, 1))


def cliff(theme: Theme, random: Random) -> Floats:
    strata, lumps = noise(random, 16, 14, HALF), noise(random, 24, 0.6, HALF, 1.7)
    split, plate = cracks(random, 6, HALF[0])
    tone = 0.58 + 0.13 * strata + 0.05 * lumps + 0.1 * (plate - 0.5)
    height = 0.5 * strata + lumps + 0.8 * np.clip(split / 0.12, 0, 1)
    return np.tile(shaded(gradient(tone, *theme.rock), 0.1 * relief(height)), (2, 2, 1))


def pool(theme: Theme, random: Random) -> Floats:
    """Plates of crust, with heat that wells up between them in a loop."""
    split, plate = cracks(random, 5, HALF[0])
    crust = np.exp(-split * 4.5) * 0.62 + 0.2 * plate + 0.05 * noise(random, 6, shape=HALF)
    swell = noise(random, 40, shape=HALF, roughness=2), noise(random, 40, shape=HALF, roughness=2)
    frames = [
        gradient(
            0.2 + crust + 0.07 * (np.cos(turn) * swell[0] + np.sin(turn) * swell[1]), *theme.pool
        )
        for turn in np.arange(POOL_FRAMES) * 2 * np.pi / POOL_FRAMES
    ]
    return np.vstack([np.hstack(frames[:2]), np.hstack(frames[2:])])


def crystal(theme: Theme, random: Random) -> Floats:
    down = np.linspace(1, 0, SIZE)[:, None]
    tone = 0.15 + 0.75 * down + 0.1 * noise(random, 200, 0.06) + 0.2 * (cracks(random, 4)[1] - 0.5)
    return gradient(tone, 0xA04808, 0xF09010, 0xFFE030, 0xFFFFE0, theme.glow)
