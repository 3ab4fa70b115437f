"""A track for each seed: a ring of straights, bends and hairpins, with hills and some hazards."""

import random
from collections.abc import Sequence
from dataclasses import replace
from math import cos, sin, tau
from typing import TypeVar, get_args

from podrace.files.track_file import TrackFile, as_stored
from podrace.sim.settings import LARGEST_SEED, check_number
from podrace.support.cache import content_digest
from podrace.track.model import Track

OBSTACLES = ("crates", "wreck", "pillar", "boulder")

Choice = TypeVar("Choice")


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

    def pick(choices: Sequence[Choice]) -> Choice:
        return choices[int(between(0, len(choices)))]

    between, spots = draws.uniform, _corners(draws)
    sides = [abs(spot - spots[n - 1]) for n, spot in enumerate(spots)]
    ways = [(spot - spots[n - 1]) / sides[n] for n, spot in enumerate(spots)]
    lap = 0.8 * sum(sides)  # at the least, once the corners are rounded
    # The lap line and the grid are on the longest straight, and a leap on the next longest.
    leap = sides.index(max(sides[1:]), 1) if draws.random() < 0.6 else None
    side_road = int(between(1, len(spots))) if draws.random() < 0.7 else None
    is_tight = draws.random() < 0.4  # as real circuits are, with slow corners and chicanes
    width, height = between(14, 20) if is_tight else between(10, 30), 0.0
    road = [_point((spots[0] + spots[-1]) / 2)]
    for n, spot in enumerate(spots):
        middle, way = (spot + spots[n - 1]) / 2, ways[n]
        if n in (leap, side_road):
            road.append(_point(middle, name=f'"straight {n}"'))
        elif is_tight and n > 0 and sides[n] > 260 and draws.random() < 0.5:
            aside = pick((1j, -1j)) * between(16, 26) * way
            road += [_point(middle + end * (14 * way + aside), radius=width) for end in (-1, 1)]
        height = 0.6 * height + between(-12, 12)
        shape = {"width": width * between(1, 1.35), "height": height}
        shape["bank"] = max(between(-8, 14), 0)
        if is_tight:
            shape["radius"] = between(1, 2.5) * width
        elif draws.random() < 0.4 or {leap, side_road} & {n, n + 1}:  # which leaves a straight
            shape["radius"] = between(1.2 * width, 70)
        road.append(_point(spot, name=f'"bend {n}"', **shape))

    def stretch(share: float, **keys: float) -> list[str]:
        start = between(0.1, 0.8) * lap
        return [_table(**{"from": start, "to": start + share * lap}, **keys)]

    def obstacle(at: str | float, left: float, size: float) -> str:
        return _table(kind=f'"{pick(OBSTACLES)}"', at=at, left=left, size=between(1, size))

    features = {"road": road, "surface": stretch(0.15, slip=between(0, 140))}
    obstacles = [
        obstacle(between(0.1, 0.9) * lap, between(-0.35, 0.35) * width, 1)
        for _ in range(int(between(0, width / 4 - 2)))
    ]
    if draws.random() < 0.3:
        features["open_edge"] = stretch(0.1)
    if leap and draws.random() < 0.6:
        features["gap"] = [_table(at=f'"straight {leap}"', length=between(22, 44))]
    elif leap:
        features["jump"] = [_table(at=f'"straight {leap}"', height=between(1, 2))]
    if side_road:
        end = f"[{_point(spots[side_road] + between(100, 180) * ways[side_road])}]"
        features["dead_end"] = [_table(**{"from": f'"straight {side_road}"'}, road=end)]
    if draws.random() < 0.5:
        bend, radius = f'"bend {int(between(1, len(spots) - 1))}"', between(50, 110)
        features["plaza"] = [_table(at=bend, radius=radius)]
        obstacles += [obstacle(bend, between(-0.6, 0.6) * radius, 3) for _ in range(4)]
    text = f'theme = "{pick(get_args(ThemeName))}"\nscatter = 0\n'
    text += f"width = {round(width)}\n" if is_tight else ""
    for name, tables in (features | {"obstacle": obstacles}).items():
        text += f"{name} = [\n" + "".join(f"  {table},\n" for table in tables) + "]\n"
    return text


def _corners(draws: random.Random) -> list[complex]:
    """Round a ring, either way, from the end of its longest side."""
    between = draws.uniform
    count, size, way = int(between(8, 15)), between(420, 640), 1 if between(-1, 1) > 0 else -1
    spots = []
    for corner in range(count):
        angle = way * tau * (corner + between(-0.25, 0.25)) / count
        radius = size * between(0.45, 1.25)
        spots.append(complex(round(radius * cos(angle)), round(radius * sin(angle))))
    first = max(range(count), key=lambda n: abs(spots[n] - spots[n - 1]))
    return spots[first:] + spots[:first]


def _point(spot: complex, **keys: str | float) -> str:
    return _table(at=f"[{spot.real:.1f}, {spot.imag:.1f}]", **keys)


def _table(**keys: str | float) -> str:
    """In TOML, with its numbers rounded."""
    values = [value if isinstance(value, str) else round(value) for value in keys.values()]
    return "{ " + ", ".join(map("{} = {}".format, keys, values)) + " }"
