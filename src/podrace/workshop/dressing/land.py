"""The shape of the land round the roads."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from podrace.support.records import Floats
from podrace.workshop.description import Pool
from podrace.workshop.layout.curves import smoothed, smoothstep
from podrace.workshop.layout.road import Layout, Road

UNDER_ROAD = 0.5
TUNNEL_CUTTING = 26.0  # a tunnel lies in a canyon at least this deep
STEEPEST_SIDE = 3.2
LAND_REACH = 620.0  # from the road to the far side of the mountains that close the view
SHORE = 1.25  # of a pool's radius: where the land has its own height again
FINE, COARSE = 2, 16  # stations


class Lake(NamedTuple):
    centre: Floats
    radius: float
    level: float


class Land:
    def __init__(self, layout: Layout, pools: list[Pool], hills: float, seed: int) -> None:
        self._hills = hills
        self._lattice = np.random.default_rng(seed).uniform(-1, 1, (64, 64))
        self._stations = np.concatenate([_stations(road)[::FINE] for road in layout.roads])
        self._coarse = self._stations[:: COARSE // FINE]
        self._fine_tree = KDTree(self._stations["plan"])
        self._coarse_tree = KDTree(self._coarse["plan"])
        self.lakes: list[Lake] = []
        self.lakes = [self._lake(pool) for pool in pools]

    def clearance(self, spots: Floats) -> Floats:
        """The level distance to the edge of the nearest road; negative on it or under it."""
        away, nearest = self._fine_tree.query(spots[..., :2], k=4)
        return np.asarray((away - self._stations["half"][nearest]).min(axis=-1))

    def roads_below(self, points: Floats, margin: float) -> Floats:
        """How far each point is above the lowest road within the margin, seen from above."""
        away, nearest = self._fine_tree.query(points[:, :2], k=48)
        near = self._stations[nearest]
        drops = points[:, 2:] - near["height"]
        return np.asarray(np.where(away < near["half"] + margin, drops, -np.inf).max(axis=1))

    def waves(self, spots: Floats, length: float) -> Floats:
        """Smooth noise, from about -1 to 1."""
        at = spots[:, :2].T / length + length
        return np.asarray(map_coordinates(self._lattice, at, order=2, mode="grid-wrap"))

    def heights(self, spots: Floats) -> Floats:
        away, nearest = self._fine_tree.query(spots, k=32)
        near = self._stations[nearest]
        across = ((spots[:, None] - near["plan"]) * near["left"]).sum(axis=2)
        edges = near["height"] + near["bank"] * np.clip(across, -near["half"], near["half"])
        gaps = away - near["half"]
        gap = gaps.min(axis=1)
        beside = edges[:, 0] - near["drop"][:, 0] - UNDER_ROAD
        height = beside + smoothstep(2, 50, gap) * (self._spread(spots, "ground") - beside)
        height += self._relief(spots, gap)
        for lake in self.lakes:
            out = np.linalg.norm(spots - lake.centre, axis=1) / lake.radius
            height += (1 - smoothstep(0.8, SHORE, out)) * (lake.level - 3 - height)
        ceiling = edges - UNDER_ROAD + STEEPEST_SIDE * np.maximum(gaps - 3, 0)
        return np.asarray(np.minimum(height, ceiling.min(axis=1)))

    def _relief(self, spots: Floats, gap: Floats) -> Floats:
        rough, ridges = self.waves(spots, 31), 1 - np.abs(self.waves(spots, 260))
        rolling = np.maximum(self.waves(spots, 170) + 0.25, -0.1)
        mesas = smoothstep(0.3, 0.5, rolling)
        canyon = self._spread(spots, "cliffs") * (0.95 + 0.25 * rough + 0.3 * self.waves(spots, 90))
        return np.asarray(
            canyon * smoothstep(7, 23, gap) * (1 - smoothstep(70, 220, gap))
            + 2.2 * (rough + 0.6) * smoothstep(5, 26, gap)
            + self._hills * (0.5 * rolling + 0.5 * mesas) * smoothstep(45, 190, gap)
            + (30 + 1.4 * self._hills) * (0.25 + ridges**2) * smoothstep(260, 500, gap)
        )

    def _spread(self, spots: Floats, name: str) -> Floats:
        """A property of the roads, averaged with the nearest counting most."""
        away, nearest = self._coarse_tree.query(spots, k=min(8, len(self._coarse)))
        weights = (away**2 + 400) ** -2
        return np.asarray((weights * self._coarse[name][nearest]).sum(axis=1) / weights.sum(axis=1))

    def _lake(self, pool: Pool) -> Lake:
        """Its surface lies below all of its shore, and below any road that crosses it."""
        centre, turns = np.array(pool.at), np.linspace(0, 2 * np.pi, 48)
        shore = centre + SHORE * pool.radius * np.stack([np.cos(turns), np.sin(turns)], axis=1)
        crossing = self._stations[
            self._fine_tree.query_ball_point(centre, SHORE * pool.radius + 40)
        ]
        edges = crossing["height"] - np.abs(crossing["bank"]) * crossing["half"]
        return Lake(centre, pool.radius, float(np.append(self.heights(shore), edges).min()) - 1.2)


def _stations(road: Road) -> np.ndarray:
    numbers = ("half", "height", "bank", "drop", "ground", "cliffs")
    table = np.zeros(
        road.last + 1, [("plan", "f8", 2), ("left", "f8", 2), *((n, "f8") for n in numbers)]
    )
    for name in ("plan", "left", "half", "height", "bank", "drop"):
        table[name] = getattr(road, name)
    table["ground"] = road.height - road.drop
    cutting = np.minimum(2 * smoothed(road.tunnel.astype(np.float64), 20, road.closed), 1)
    table["cliffs"] = np.maximum(road.cliffs, TUNNEL_CUTTING * cutting)
    return table
