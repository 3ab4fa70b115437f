"""A track for each seed: a ring of straights, bends and hairpins, with hills, dust and crates."""

import random
from dataclasses import replace
from math import cos, sin, tau
from typing import get_args

from podrace.files.track_file import TrackFile, as_stored
from podrace.sim.settings import LARGEST_SEED, check_number
from podrace.support.cache import content_digest
from podrace.track.model import Track


def generated_description(seed: int) -> str:
    """The text of a track description, which `podrace build` and `watch --track` take."""
    return _built(seed, bare=True)[0]


def generated_track(seed: int, *, bare: bool = False) -> Track:
    """With `bare` it has no scenery, and is quicker to make."""
    from podrace.track.decode.decoder import decode_track

    text, file = _built(seed, bare)
    track = decode_track(as_stored(file), f"generated-{seed}", f"generated-{seed}.toml")
    return replace(track, digest=content_digest(text.encode()))


def _built(seed: int, bare: bool) -> tuple[str, TrackFile]:
    from podrace.workshop.builder import RefusedLayout, build_text

    check_number("seed", seed, 0, LARGEST_SEED)
    # Python promises the same `random()` for a seed in every version.
    draws = random.Random(int(seed))
    while True:
        text = _described(draws)
        try:
            return text, build_text(text, bare=bare)
        except RefusedLayout:  # a bend is too tight, two stretches touch, or crates are in the way
            continue


def _described(draws: random.Random) -> str:
    from podrace.workshop.description import ThemeName

    def between(least: float, most: float) -> float:
        return least + (most - least) * draws.random()

    corners, size, way = int(between(8, 15)), between(420, 640), 1 if between(-1, 1) > 0 else -1
    spots = []
    for corner in range(corners):
        angle = way * tau * (corner + between(-0.25, 0.25)) / corners
        radius = size * between(0.45, 1.25)
        spots.append((round(radius * cos(angle)), round(radius * sin(angle))))
    # The lap line and the grid are on the longest straight.
    sides = [abs(complex(*spots[n]) - complex(*spots[n - 1])) for n in range(corners)]
    first = sides.index(max(sides))
    spots = spots[first:] + spots[:first]
    (x, y), (last_x, last_y) = spots[0], spots[-1]
    points, height = [f"{{ at = [{(x + last_x) / 2}, {(y + last_y) / 2}] }}"], 0.0
    for x, y in spots:
        height = 0.6 * height + between(-12, 12)
        shape = f"height = {height:.0f}, bank = {max(between(-8, 14), 0):.0f}"
        if between(0, 1) < 0.4:
            shape += f", radius = {between(30, 70):.0f}"
        points.append(f"{{ at = [{x}, {y}], width = {between(18, 34):.0f}, {shape} }}")
    themes = get_args(ThemeName)
    theme, road = themes[int(between(0, len(themes)))], "".join(f"  {p},\n" for p in points)
    lap = 0.8 * sum(sides)  # at the least, once the corners are rounded
    dust, slip = between(0.1, 0.8) * lap, between(0, 140)
    crates = ", ".join(
        f'{{ kind = "crates", at = {between(0.1, 0.9) * lap:.0f}, left = {between(-7, 7):.0f} }}'
        for _ in range(int(between(0, 3)))
    )
    return (
        f'theme = "{theme}"\nscatter = 0\nroad = [\n{road}]\nobstacle = [{crates}]\n'
        f"surface = [{{ from = {dust:.0f}, to = {dust + 0.15 * lap:.0f}, slip = {slip:.0f} }}]\n"
    )
