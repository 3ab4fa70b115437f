"""Reads a lap from a GeoJSON or GPX file, in metres east and north of its first point."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from podrace.files.kinds import MEGABYTE, file_content
from podrace.support.records import Floats, Ints
from podrace.track.geometry import unit
from podrace.workshop.description import Impossible
from podrace.workshop.layout.curves import distances_along, interpolate

MOST_BYTES = 16 * MEGABYTE
MOST_LINES = 1000
WIDEST_MAP = 30_000  # metres from the first point
EQUATOR_RADIUS, ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_990_14e-3  # WGS 84
SAME_END = 1.0
LONGEST_CLOSING = 0.2  # of the lap: the most that is left to a straight between the two ends
# A logged lap is over when the trace comes back this near, going the same way, from so far off.
STEP, RETURN_DISTANCE, LEAST_EXCURSION = 5.0, 10.0, 50.0

Line = list[tuple[float, float, float | None]]  # longitude, latitude and height


def read_map_line(path: Path) -> tuple[Floats, Ints]:
    """Rows of x, y and z, which is NaN where it is not given; and the number of each point."""
    content, is_gpx = file_content(path, MOST_BYTES), path.suffix.lower() == ".gpx"
    lines = [line for line in (_gpx_lines if is_gpx else _geojson_lines)(content) if len(line) > 1]
    if not 0 < len(lines) <= MOST_LINES:
        raise Impossible(f"holds {len(lines):,} lines, and a lap is made of 1 to {MOST_LINES:,}")
    origin = max(lines, key=len)[0]
    pieces = [_projected(np.array(line, np.float64), origin) for line in lines]
    points = _joined(pieces)
    if np.abs(points[:, :2] - points[0, :2]).max() > WIDEST_MAP:
        raise Impossible(f"its line is over {WIDEST_MAP // 1000} km across, too far for a lap")
    kept = _first_lap(points[:, :2]) if is_gpx else np.arange(len(points))
    points = points[kept]
    points[:, :2] = np.round(points[:, :2] - points[0, :2], 2)
    apart = np.linalg.norm(points[-1, :2])
    if len(points) > 12 and apart > LONGEST_CLOSING * (distances_along(points[:, :2])[-1] + apart):
        raise Impossible(f"its line is not a lap: the ends are {apart:,.0f} metres apart")
    return points, kept + 1


def _gpx_lines(content: bytes) -> list[Line]:
    """A track's segments are one line, broken only by pauses in the logging."""
    import gpxpy
    from gpxpy.gpx import GPXException

    is_utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    if "<!ENTITY" in text:
        raise Impossible("defines XML entities, which GPX has no use for")
    try:
        gpx = gpxpy.parse(text.strip())
    except (GPXException, ValueError, OverflowError, RecursionError) as error:
        raise Impossible(f"is not valid GPX: {str(error)[:200]}") from error
    tracks = [[point for part in track.segments for point in part.points] for track in gpx.tracks]
    lines: list[Any] = [*tracks, *(route.points for route in gpx.routes)]
    return [[(p.longitude, p.latitude, p.elevation) for p in line] for line in lines]


def _geojson_lines(content: bytes) -> list[Line]:
    try:
        lines = _coordinates(json.loads(content))
        return [[(float(x), float(y), float(z[0]) if z else None) for x, y, *z in c] for c in lines]
    except json.JSONDecodeError as error:
        raise Impossible(f"is not valid JSON: {error}") from error
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        cause = "is not GeoJSON, whose positions are lists of two or three numbers"
        raise Impossible(cause) from error


def _coordinates(shape: Any) -> Iterator[Any]:
    match shape:
        case {"features": parts} | {"geometries": parts}:
            for part in parts:
                yield from _coordinates(part)
        case {"geometry": geometry}:
            yield from _coordinates(geometry)
        case {"type": "LineString", "coordinates": line}:
            yield line
        case {"type": "Polygon", "coordinates": [outline, *_]}:
            yield outline
        case {"type": "MultiLineString", "coordinates": lines}:
            yield from lines
        case {"type": "MultiPolygon", "coordinates": polygons}:
            yield from (rings[0] for rings in polygons)


def _projected(line: Floats, origin: tuple[float, float, float | None]) -> Floats:
    """On the plane that touches the Earth at the origin, true to centimetres over a lap."""
    if not (np.abs(line[:, :2]) <= [360, 90]).all():
        raise Impossible("its positions must be longitude and latitude, in degrees")
    east, north = np.radians(np.vstack([origin[:2], line[:, :2]]) - [origin[0], 0]).T
    radius = EQUATOR_RADIUS / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(north) ** 2)
    out, up = radius * np.cos(north), radius * (1 - ECCENTRICITY_SQUARED) * np.sin(north)
    y = up * np.cos(north[0]) - out * np.cos(east) * np.sin(north[0])
    return np.asarray(np.c_[(out * np.sin(east))[1:], y[1:] - y[0], line[:, 2]])


def _joined(pieces: list[Floats]) -> Floats:
    """The longest, and then whichever piece carries on from it most nearly straight."""
    pieces = sorted(pieces, key=lambda piece: -distances_along(piece[:, :2])[-1])
    lap, ways = [pieces[0]], [way for piece in pieces[1:] for way in (piece, piece[::-1])]
    starts = np.array([way[:2, :2] for way in ways]).reshape(-1, 2, 2)
    headings, free = unit(starts[:, 1] - starts[:, 0]), np.ones(len(ways), np.bool_)
    while np.linalg.norm((end := lap[-1][-2:, :2])[1] - lap[0][0, :2]) > SAME_END:
        apart = np.linalg.norm(starts[:, 0] - end[1], axis=1)
        next_ones = np.flatnonzero(free & (apart < SAME_END))
        if len(next_ones) == 0:
            break
        best = next_ones[(headings[next_ones] @ (end[1] - end[0])).argmax()]
        free[[best, best ^ 1]] = False
        lap.append(ways[best])
    return np.concatenate(lap)


def _first_lap(plan: Floats) -> Ints:
    """The points of the first whole lap in a log, which may start in the pits and go on."""
    along = distances_along(plan)
    at = np.arange(0, min(along[-1], 4 * WIDEST_MAP), STEP)
    if len(at) < 3:
        return np.arange(len(plan))
    even = interpolate(at, along, plan)
    headings = unit(np.gradient(even, axis=0))
    away, others = KDTree(even).query(even, k=16, distance_upper_bound=RETURN_DISTANCE)
    for later, nth in np.argwhere(np.isfinite(away) & (others < np.arange(len(at))[:, None] - 40)):
        earlier = others[later, nth]
        has_left = np.ptp(even[earlier:later], axis=0).max() > LEAST_EXCURSION
        if has_left and headings[later] @ headings[earlier] > 0.95:
            return np.flatnonzero((along >= at[earlier]) & (along < at[later]))
    return np.arange(len(plan))
