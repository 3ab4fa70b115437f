"""Textures of buildings and steelwork."""

import numpy as np

from podrace.support.records import Floats
from podrace.workshop.paint.brushes import (
    SIZE,
    Random,
    U,
    V,
    band,
    gradient,
    noise,
    over,
    panels,
    plain,
    shaded,
    stripes,
)
from podrace.workshop.paint.lettering import lettering
from podrace.workshop.paint.road_pages import DARK, WHITE, weathered
from podrace.workshop.themes import Theme


def concrete(theme: Theme, random: Random) -> Floats:
    return weathered(
        shaded(plain(theme.concrete), 0.6 * panels(random, 2, 4) - 0.12), theme, random
    )


def metal(theme: Theme, random: Random) -> Floats:
    ribs = 0.1 * np.sin(U * 2 * np.pi * 32) * band(V, 0.25, 0.75)
    return weathered(shaded(plain(theme.metal), panels(random, 4, 4) + ribs), theme, random, 0.5)


def pipe(theme: Theme, random: Random) -> Floats:
    """U runs along it."""
    tube = over(plain(theme.metal), theme.accent, band(U, 0.2, 0.28))
    flanges = 0.25 * stripes(U, 2, 0.05) - 0.5 * stripes(U - 0.025, 2, 0.02)
    return weathered(shaded(tube, flanges + 0.2 * np.cos(V * 2 * np.pi - 2.5)), theme, random, 0.55)


def tank(theme: Theme, random: Random) -> Floats:
    """Wraps half way round a tank or a chimney."""
    shell = over(plain(WHITE), theme.metal, np.full_like(U, 0.4))
    shell = over(shell, theme.accent, band(V, 0.08, 0.2) + band(V, 0.24, 0.27))
    shell = over(shell, DARK, 0.85 * lettering("IO 7", (U - 0.3) / 0.4, (V - 0.38) / 0.16))
    ladder = band(U, 0.08, 0.12) * np.maximum(stripes(V, 40, 0.3), 1 - band(U, 0.086, 0.114))
    return weathered(shaded(shell, 0.6 * panels(random, 8, 5) - 0.6 * ladder), theme, random, 0.55)


def windows(theme: Theme, random: Random) -> Floats:
    columns, rows = 8, 16
    wall = weathered(shaded(plain(theme.metal), panels(random, 4, 4) - 0.4), theme, random)
    rooms = random.random((rows, columns)) * 0.7 + random.random((rows, 1)) * 0.4
    lit = rooms[(V * rows).astype(int), (U * columns).astype(int)]
    glass = gradient(lit, DARK, DARK, 0x303850, 0xFFC860, 0xFFF0C0, theme.glow)
    panes = stripes(U - 0.02, columns, 0.7) * stripes(V - 0.02, rows, 0.45) * (V > 0.06)
    return over(over(wall, glass, panes), theme.accent, band(V, 0.015, 0.04))


def crowd(theme: Theme, random: Random) -> Floats:
    columns, rows = 24, 10
    seat = (V * rows).astype(int), (U * columns).astype(int)
    across, down = U * columns % 1 - 0.5, V * rows % 1
    taken = (random.random((rows, columns)) < 0.85)[seat] * (1 - stripes(U, 2, 0.08))
    suits = gradient(
        random.random((rows, columns)), theme.accent, WHITE, 0x2850B0, 0xF0C020, 0x308848
    )
    steps = shaded(plain(theme.concrete), -0.45 - 0.4 * down)
    steps = over(steps, suits[seat], taken * (np.abs(across) < 0.4) * band(down, 0.4, 0.9))
    return over(steps, 0xE0D8D0, taken * (np.abs(across) < 0.25) * band(down, 0.12, 0.4))


def lamp(theme: Theme, random: Random) -> Floats:
    away = 2 * np.maximum(np.abs(U - 0.5), np.abs(V - 0.5))
    return gradient(away + 0.02 * noise(random, 8), 0xFFFFFF, 0xFFFFFF, theme.glow, theme.glow)


def fence_wires() -> Floats:
    mesh = stripes(4 * U + V, 6, 0.14) + stripes(4 * U - V, 6, 0.14)
    return np.asarray(mesh + stripes(U, 4, 0.05) + band(V, 0, 0.05) + band(V, 0.5, 0.53))


def truss_bars() -> Floats:
    """Two square bays across the page."""
    bay = U * 2 % 1
    diagonals = np.minimum(np.abs(bay - V), np.abs(1 - bay - V)) < 0.05
    frame = np.maximum(np.abs(bay - 0.5) - 0.04, np.abs(V - 0.5)) > 0.41
    return np.asarray(diagonals | frame, np.float64)


def steel(theme: Theme, random: Random) -> Floats:
    return weathered(np.full((SIZE, SIZE, 3), 0.8) * plain(theme.metal), theme, random, 0.4)


def painted_steel(theme: Theme, random: Random) -> Floats:
    return weathered(shaded(plain(theme.accent), -0.25 * V), theme, random, 0.5)
