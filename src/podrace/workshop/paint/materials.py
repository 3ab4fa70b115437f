"""What faces can be made of. Each material is one generated texture page."""

from enum import IntEnum, auto
from functools import cache

import numpy as np

from podrace.files.scenery import Page
from podrace.support.records import Floats
from podrace.workshop.paint.brushes import (
    SIZE,
    Random,
    U,
    V,
    band,
    cracks,
    gradient,
    lettering,
    noise,
    over,
    page_of,
    panels,
    plain,
    relief,
    shaded,
    stripes,
    writable,
)
from podrace.workshop.paint.themes import Theme

DARK, WHITE, WARNING, REPAIR_GREEN = 0x1C1A1E, 0xF0ECE4, 0xF8C818, 0x28C878
RED, BLUE = 0xC81820, 0x1848B0
SIGN_COLOURS = ((WHITE, RED), (WARNING, DARK), (RED, WHITE), (BLUE, WARNING), (DARK, WHITE))
FIRST_ADVERT, BANNER_ROWS = 3, 8
LONGEST_TITLE = 14
HALF = (SIZE // 2, SIZE // 2)
POOL_FRAMES = 4  # in the page's quarters, row by row


class Banner(IntEnum):
    """The rows of that page above the advertisements."""

    TITLE, CHECK, PIT = range(FIRST_ADVERT)


class Material(IntEnum):
    """Each is painted by the function of its name."""

    ROAD = 0
    SLIPPERY = auto()
    SHOULDER = auto()
    KERB = auto()
    BARRIER = auto()
    HAZARD = auto()
    RAMP = auto()
    REPAIR = auto()
    CHEQUER = auto()
    CONCRETE = auto()
    GROUND = auto()
    CLIFF = auto()
    POOL = auto()
    TUNNEL = auto()
    METAL = auto()
    PIPE = auto()
    TANK = auto()
    WINDOWS = auto()
    CRYSTAL = auto()
    FENCE = auto()
    TRUSS = auto()
    CHEVRON = auto()
    BANNERS = auto()
    CROWD = auto()
    LAMP = auto()
    BRINK = auto()
    JUNCTION = auto()
    PAVING = auto()
    SCREEN = auto()
    SPORES = auto()
    PLUME = auto()


def weathered(picture: Floats, theme: Theme, random: Random, amount: float = 0.3) -> Floats:
    stains = np.clip(noise(random, 40, 0.3) - 0.3, 0, 1.5)
    return shaded(over(picture, theme.stain, amount * stains), 0.045 * noise(random, 6))


def warning_stripes(values: Floats, count: int) -> Floats:
    return over(plain(WARNING), DARK, stripes(values, count))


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
    if theme.barrier == "tin":
        picture = over(tin(theme, random), WARNING, band(V, 0.06, 0.14) * stripes(U, 8, 0.2))
    elif theme.barrier == "stone":
        picture = over(cliff(theme, random), theme.glow, band(V, 0.08, 0.13) * stripes(U, 4, 0.25))
    elif theme.barrier == "lit":
        picture = weathered(shaded(picture, -0.35 * band(V, 0.06, 0.28)), theme, random)
        picture = over(picture, theme.glow, band(V, 0.12, 0.2) * stripes(U, 2, 0.85))
    else:
        picture = over(picture, theme.accent, band(V, 0.1, 0.28) * stripes(U, 2, 0.5))
        picture = over(picture, DARK, 0.7 * band(V, 0.1, 0.28) * stripes(U + 0.25, 2, 0.5))
        picture = weathered(picture, theme, random)
    ledges = 0.25 * band(V, 0, 0.05) - 0.35 * band(V, 0.42, 0.51) - 0.3 * band(V, 0.76, 1)
    return over(shaded(picture, ledges), theme.accent, 0.8 * band(V, 0.68, 0.75))


def hazard(theme: Theme, random: Random) -> Floats:
    return weathered(warning_stripes(U + V, 3), theme, random)


def ramp(theme: Theme, random: Random) -> Floats:
    tread = stripes(U + V, 32, 0.3) * stripes(U - V, 32, 0.6)
    deck = shaded(plain(theme.metal), 0.2 * relief(tread) + panels(random, 4, 2) - 0.25)
    warned = band(V, 0.72, 1) + stripes(U, 2, 0.14)
    return over(weathered(deck, theme, random), warning_stripes(U + V / 2, 8), warned)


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
    shade = panels(random, 4, 6) - 0.2 - 0.4 * stripes(U + 0.02, 2, 0.08)
    lining = shaded(plain(theme.concrete), shade)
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
    """The title, the two signs of a race, and the theme's hoardings, one to a row."""
    title = (len(theme.title) <= LONGEST_TITLE and writable(theme.title)) or "PODRACE"
    signs = [(title, DARK, WHITE), ("CHECK", DARK, WARNING), ("PIT", REPAIR_GREEN, WHITE)]
    for turn, text in enumerate(theme.hoardings, theme.first_colours):
        signs.append((text, *SIGN_COLOURS[turn % len(SIGN_COLOURS)]))
    picture = plain(DARK)
    height = len(picture) // BANNER_ROWS
    across, down = U[:height], V[:height] * BANNER_ROWS
    for row, (text, paper, ink) in enumerate(signs):
        width = len(text) * 6 * min(4, 39 / len(text)) / 256
        board = shaded(plain(paper)[:height], 0.15 - 0.4 * down)
        flashes = stripes(across + down / 30, 32) * (np.abs(across - 0.5) > width / 2 + 0.03)
        board = over(board, theme.accent if row == 0 else ink, flashes * band(down, 0.25, 0.75))
        letters = lettering(text, (across - 0.5) / width + 0.5, (down - 0.19) / 0.625)
        board = over(board, ink, letters)
        picture[row * height : (row + 1) * height] = over(board, DARK, np.abs(down - 0.5) > 0.45)
    faded = np.clip(noise(random, 30, 0.4) - 0.5, 0, 1) * (V > FIRST_ADVERT / BANNER_ROWS)
    return shaded(over(picture, theme.stain, 0.7 * faded), 0.02 * noise(random, 8))


def concrete(theme: Theme, random: Random) -> Floats:
    slabs = shaded(plain(theme.concrete), 0.6 * panels(random, 2, 4) - 0.12)
    return weathered(slabs, theme, random)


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
    rooms *= np.where(random.random((rows, columns)) < theme.lived_in, 1, 0.35)
    lit = rooms[(V * rows).astype(int), (U * columns).astype(int)]
    glass = gradient(lit, DARK, DARK, 0x303850, 0xFFC860, 0xFFF0C0, theme.glow)
    panes = stripes(U - 0.02, columns, 0.7) * stripes(V - 0.02, rows, 0.45) * (V > 0.06)
    return over(over(wall, glass, panes), theme.accent, band(V, 0.015, 0.04))


def crowd(theme: Theme, random: Random) -> Floats:
    columns, rows = 24, 10
    seat = (V * rows).astype(int), (U * columns).astype(int)
    across, down = U * columns % 1 - 0.5, V * rows % 1
    aisles = stripes(U, 2, 0.08)
    taken = (random.random((rows, columns)) < 0.85 * theme.lived_in)[seat] * (1 - aisles)
    colours = theme.accent, WHITE, 0x2850B0, 0xF0C020, 0x308848
    suits = gradient(random.random((rows, columns)), *colours)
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


def fence(theme: Theme, random: Random) -> Floats:
    return weathered(0.8 * plain(theme.metal), theme, random, 0.4)


def truss(theme: Theme, random: Random) -> Floats:
    return weathered(shaded(plain(theme.accent), -0.25 * V), theme, random, 0.5)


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
    turns = np.arange(POOL_FRAMES) * 2 * np.pi / POOL_FRAMES
    heats = [np.cos(turn) * swell[0] + np.sin(turn) * swell[1] for turn in turns]
    frames = [gradient(0.2 + crust + 0.07 * heat, *theme.pool) for heat in heats]
    return np.vstack([np.hstack(frames[:2]), np.hstack(frames[2:])])


def crystal(theme: Theme, random: Random) -> Floats:
    down = np.linspace(1, 0, SIZE)[:, None]
    tone = 0.15 + 0.75 * down + 0.1 * noise(random, 200, 0.06) + 0.2 * (cracks(random, 4)[1] - 0.5)
    return gradient(tone, *theme.crystal, theme.glow)


def brink(theme: Theme, random: Random) -> Floats:
    return weathered(warning_stripes(U + V / 12, 8), theme, random, 0.1)


def junction(theme: Theme, random: Random) -> Floats:
    hatching = stripes(2 * U + V, 2, 0.08) + stripes(2 * U - V, 2, 0.08)
    return over(road(theme, random), WARNING, 0.8 * hatching.clip(0, 1))


def paving(theme: Theme, random: Random) -> Floats:
    squares = np.abs(stripes(U, 4) - stripes(V, 4))
    slabs = over(plain(theme.concrete), theme.tarmac, 0.45 + 0.2 * squares)
    return shaded(slabs, 0.7 * panels(random, 8, 8) + 0.05 * noise(random, 20))


def tin(theme: Theme, random: Random) -> Floats:
    ribs = 0.16 * np.sin(U * 2 * np.pi * 48) + random.normal(0, 0.12, 8)[(U * 8).astype(int)]
    return weathered(shaded(plain(theme.metal), ribs), theme, random, 0.8)


def screen(theme: Theme, random: Random) -> Floats:
    """Somebody has marked the way through with rings, which read from both sides."""
    ring = np.hypot((U * 2 % 1 - 0.5) * 3.9, V - 0.5) + 0.015 * noise(random, 12)
    return over(tin(theme, random), WHITE, 0.8 * (band(ring, 0.24, 0.33) + (ring < 0.08)))


def spores(theme: Theme, random: Random) -> Floats:
    split, plate = cracks(random, 9)
    cells = gradient(0.2 + 1.1 * split + 0.15 * plate, *theme.pool)
    return over(cells, theme.rock[1], np.clip(1.4 - split / 0.12, 0, 1))


def plume(theme: Theme, random: Random) -> Floats:
    return gradient(0.45 + 0.55 * V + 0.1 * noise(random, 40, 0.15), *theme.pool)


def plume_streaks() -> Floats:
    return np.asarray(1.9 * V - 0.3 + 0.6 * noise(np.random.default_rng(0), 30, 0.15))


_CUT_OUTS = {Material.FENCE: fence_wires, Material.TRUSS: truss_bars, Material.PLUME: plume_streaks}


@cache
def material_page(material: Material, theme: Theme) -> Page:
    picture = globals()[material.name.lower()](theme, np.random.default_rng(int(material)))
    return page_of(picture, _CUT_OUTS[material]() if material in _CUT_OUTS else None)
