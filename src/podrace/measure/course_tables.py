"""A course as the named tables and values of a profile's vocabulary."""

from typing import Any

import numpy as np

from podrace.measure.profile.vocabulary import CALL
from podrace.support.records import Ints
from podrace.track.cells import spread_runs
from podrace.track.course import NONE, Course

Columns = dict[str, Ints]
Tables = dict[str, Columns]


def _plain_tables(course: Course) -> Tables:
    """The course but for its chains, and nothing that follows from it. `call` has one row."""
    gates, lanes, paths = course.gates, course.lanes, course.paths
    tables = {
        "points": _columns(paths.points),
        "links": _columns(paths.links),
        "nodes": _columns(paths.nodes),
        "node_links": {"link": paths.node_links},
        "legs": _columns(paths.legs),
        "lap_ends": {"point": paths.lap_ends},
        "gates": _columns(gates.quads),
        "events": _columns(gates.events),
        "sections": _columns(lanes.sections),
        "lanes": _columns(lanes.lanes),
        "lane_points": _columns(lanes.lane_points),
    }
    values = {"lap_length": paths.lap_length, "checkpoints": gates.checkpoints}
    return tables | {CALL: {name: np.array([value], np.int64) for name, value in values.items()}}


def course_tables(course: Course) -> Tables:
    """The plain tables, with the other ways in which an executable might hold the same."""
    tables = _plain_tables(course)
    counts = {name: rows_in(columns) for name, columns in tables.items() if name != CALL}
    for name, count in counts.items():
        tables[name]["row"] = np.arange(count)
        tables[CALL][f"number_of_{name}"] = np.array([count])
    points, links, nodes = tables["points"], tables["links"], tables["nodes"]
    links["last_point"] = links["first_point"] + links["point_count"] - 1
    row = points["row"]
    points["point_number"] = row - links["first_point"][points["link"]]
    points["next"] = np.where(row < links["last_point"][points["link"]], row + 1, NONE)
    points["previous"] = np.where(points["point_number"] > 0, row - 1, NONE)
    for way in ("out", "in"):
        first, degree = nodes[f"first_{way}"], nodes[f"{way}_count"]
        node, place = spread_runs(degree)
        nodes[f"{way}_links"] = np.full((len(degree), degree.max(initial=1)), NONE)
        nodes[f"{way}_links"][node, place] = course.paths.node_links[first[node] + place]
    return tables


def rows_in(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def look_up(column: Ints, rows: Ints, otherwise: int = NONE) -> Ints:
    """The column at each row, or `otherwise` where there is no such row."""
    exists = (rows >= 0) & (rows < len(column))
    return (
        np.where(exists, column[rows * exists], otherwise) if len(column) else rows * 0 + otherwise
    )


def _columns(table: Any) -> Columns:
    return {name: table[name] for name in table.dtype.names}
