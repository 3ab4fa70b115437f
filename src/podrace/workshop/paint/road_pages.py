"""Textures of the road and what lines it. U runs along the road, and V from its middle outwards."""

import numpy as np

from podrace.support.records import Floats
from podrace.workshop.paint.brushes import (
    Random,
    U,
    V,
    band,
    cracks,
    gradient,
    noise,
    over,
    panels,
    plain,
    relief,
    shaded,
    stripes,
)
from podrace.workshop.paint.lettering import lettering
from podrace.workshop.themes import Theme

DARK, WHITE, WARNING, REPAIR_GREEN = 0x1C1A1E, 0xF0ECE4, 0xF8C818, 0x28C878
BANNER_TEXTS = (
    "PODRACE",
    "CHECK",
    "PIT",
    "IO MINING",
    "VOLT COLA",
    "HELIX FUEL",
    "KRAKEN",
    "ORBIT AIR",
)


def weathered(picture: Floats, theme: Theme, random: Random, amount: float = 0.3) -> Floats:
    stains = np.clip(noise(random, 40, 0.3) - 0.3, 0, 1.5)
    return shaded(over(picture, theme.stain, amount * stains), 0.045 * noise(random, 6))


def road(theme: Theme, random: Random) -> Floats:
    grain = 0.05 * noise(random, 2) + 0.035 * noise(random, 50) + 0.05 * noise(random, 30, 30)
    rubber = np.clip(noise(random, 8, 60), 0, 2) * np.exp(-(((V - 0.5) / 0.3) ** 2))
    picture = shaded(plain(theme.tarmac), grain - 0.1 * rubber)
    if theme.plated_road:
        picture = shaded(picture, 0.7 * panels(random, 4, 3))
    else:
        split = np.clip(1 - cracks(random, 5)[0] / 0.025, 0, 1) * np.clip(noise(random, 60), 0, 1)
        picture = shaded(picture, -0.35 * split - 0.14 * band(U, 0, 0.006))
    dust = np.clip((V - 0.7) * 1.1 + 0.08 * noise(random, 20, 6), 0, 1)
    picture = over(picture, theme.ground[2], 0.6 * dust)
    lines = band(V, 0, 0.016) * band(U, 0.1, 0.5) + band(V, 0.945, 0.975)
    return over(picture, theme.marking, lines * np.clip(0.85 + 0.15 * noise(random, 5), 0, 1))


def slippery(theme: Theme, random: Random) -> Floats:
    drifts = noise(random, 40, 4)
    dust = gradient(0.75 + 0.1 * drifts + 0.05 * noise(random, 3), *theme.ground)
    return over(road(theme, random), dust, 0.65 + 0.3 * drifts)


def shoulder(theme: Theme, random: Random) -> Floats:
    slabs = shaded(plain(theme.concrete), -0.38 - 0.2 * stripes(U, 6, 0.04) - 0.15 * V**3)
    return weathered(slabs, theme, random)


def kerb(theme: Theme, random: Random) -> Floats:
    blocks = over(plain(DARK if theme.plated_road else WHITE), theme.accent, stripes(U, 4))
    return weathered(shaded(blocks, -0.3 * np.abs(2 * V - 0.9) ** 3), theme, random, 0.15)


def barrier(theme: Theme, random: Random) -> Floats:
    """The top half faces the road, and the bottom half faces away."""
    picture = shaded(plain(theme.concrete), -0.5 * stripes(U, 4, 0.025) - 0.5 * V * (V < 0.51))
    if theme.plated_road:
        picture = shaded(picture, -0.35 * band(V, 0.06, 0.28))
        picture = over(
            weathered(picture, theme, random), theme.glow, band(V, 0.12, 0.2) * stripes(U, 2, 0.85)
        )
    else:
        picture = over(picture, theme.accent, band(V, 0.1, 0.28) * stripes(U, 2, 0.5))
        picture = weathered(
            over(picture, DARK, 0.7 * band(V, 0.1, 0.28) * stripes(U + 0.25, 2, 0.5)), theme, random
        )
    ledges = 0.25 * band(V, 0, 0.05) - 0.35 * band(V, 0.42, 0.51) - 0.3 * band(V, 0.76, 1)
    return over(shaded(picture, ledges), theme.accent, 0.8 * band(V, 0.68, 0.75))


def hazard(theme: Theme, random: Random) -> Floats:
    return weathered(over(plain(WARNING), DARK, stripes(U + V, 3)), theme, random)


def ramp(theme: Theme, random: Random) -> Floats:
    tread = stripes(U + V, 32, 0.3) * stripes(U - V, 32, 0.6)
    deck = shaded(plain(theme.metal), 0.2 * relief(tread) + panels(random, 4, 2) - 0.25)
    warned = band(V, 0.72, 1) + stripes(U, 2, 0.14)
    return over(
        weathered(deck, theme, random), over(plain(WARNING), DARK, stripes(U + V / 2, 8)), warned
    )


def repair(theme: Theme, random: Random) -> Floats:
    along = np.abs(U * 2 % 1 - 0.5)
    cross = band(along, 0, 0.07) * band(V, 0, 0.6) + band(along, 0, 0.24) * band(V, 0, 0.2)
    floor = shaded(plain(REPAIR_GREEN), panels(random, 4, 2) - 0.25)
    return weathered(over(floor, WHITE, cross + band(V, 0.88, 1)), theme, random, 0.1)


def chequer(theme: Theme, random: Random) -> Floats:
    squares = np.abs(stripes(U, 9) - stripes(V, 5))
    return weathered(over(plain(WHITE), DARK, squares), theme, random, 0.1)


def tunnel(theme: Theme, random: Random) -> Floats:
    """From the middle of the roof down to the road."""
    lining = shaded(
        plain(theme.concrete), panels(random, 4, 6) - 0.2 - 0.4 * stripes(U + 0.02, 2, 0.08)
    )
    lining = over(lining, over(plain(theme.accent), DARK, stripes(U + V, 12)), band(V, 0.9, 0.96))
    lining = weathered(lining, theme, random)
    along = np.maximum(np.abs(U - 0.5) - 0.2, 0)
    for row, width in ((0.2, 0.025), (0.66, 0.012)):
        away = np.hypot(along, np.maximum(np.abs(V - row) - width, 0))
        lining = over(over(lining, theme.glow, 0.8 * np.exp(-away * 16)), 0xFFFFFF, away == 0)
    return lining


def chevron(theme: Theme, random: Random) -> Floats:
    """Points to the right."""
    arrows = stripes(U + 0.4 * np.abs(V - 0.5) - 0.33, 2, 0.42)
    frame = np.maximum(np.abs(U - 0.5) * 1.03, np.abs(V - 0.5)) > 0.47
    return weathered(over(over(plain(DARK), WARNING, arrows), WHITE, frame), theme, random, 0.1)


def banners(theme: Theme, random: Random) -> Floats:
    """One row for each of BANNER_TEXTS."""
    inks = [
        (DARK, WHITE),
        (DARK, WARNING),
        (REPAIR_GREEN, WHITE),
        (WARNING, DARK),
        (0xC81820, WHITE),
        (0x1848B0, 0xFFE060),
        (0x102820, 0x60F090),
        (WHITE, 0xD03818),
    ]
    picture = plain(DARK)
    height = len(picture) // len(BANNER_TEXTS)
    across, down = U[:height], V[:height] * len(BANNER_TEXTS)
    for row, (text, (paper, ink)) in enumerate(zip(BANNER_TEXTS, inks, strict=True)):
        width = len(text) * 6 * (4 if len(text) < 10 else 3.5) / 256
        board = shaded(plain(paper)[:height], 0.15 - 0.4 * down)
        flashes = stripes(across + down / 30, 32) * (np.abs(across - 0.5) > width / 2 + 0.03)
        board = over(board, theme.accent if row == 0 else ink, flashes * band(down, 0.25, 0.75))
        board = over(
            board, ink, lettering(text, (across - 0.5) / width + 0.5, (down - 0.19) / 0.625)
        )
        picture[row * height : (row + 1) * height] = over(board, DARK, np.abs(down - 0.5) > 0.45)
    return shaded(picture, 0.02 * noise(random, 8))
