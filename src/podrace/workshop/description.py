"""A track description, as its TOML file spells it. docs/tracks.md explains each key."""

from typing import Annotated, Literal

from pydantic import Field, Strict

from podrace.files.toml_file import TomlTable

FARTHEST = 20_000
NARROWEST, WIDEST = 10, 80
MOST_ROAD = 64_000  # units, with all branches
MOST_POINTS = 5_000
MOST_OF_A_KIND = 200

Coordinate = Annotated[float, Field(ge=-FARTHEST, le=FARTHEST)]
Spot = Annotated[tuple[Coordinate, Coordinate], Strict(False)]
Width = Annotated[float, Field(ge=NARROWEST, le=WIDEST)]
Name = Annotated[str, Field(min_length=1, max_length=40)]
# A point's name, or a distance from the lap line.
Place = Name | Annotated[float, Field(ge=0, le=40_000)]
Side = Literal["left", "right"]
ThemeName = Literal["rust", "sulphur", "industry"]
FEW = Field(max_length=MOST_OF_A_KIND)


class Impossible(Exception):
    """The track cannot be built. The message names the place."""


class Point(TomlTable):
    at: Spot
    name: Name | None = None
    radius: Annotated[float, Field(gt=0, le=FARTHEST)] | None = None
    height: Annotated[float, Field(ge=-2_000, le=2_000)] | None = None
    width: Width | None = None
    bank: Annotated[float, Field(ge=-30, le=30)] = 0.0


class Stretch(TomlTable):
    start: Place = Field(alias="from")
    end: Place = Field(alias="to")


class Bridge(Stretch):
    depth: Annotated[float, Field(ge=2, le=200)] = 20.0


class Canyon(Stretch):
    height: Annotated[float, Field(ge=4, le=200)] = 40.0


class Surface(Stretch):
    slip: Annotated[int, Field(ge=0, le=255)]


class Jump(TomlTable):
    at: Place
    height: Annotated[float, Field(ge=1, le=4)] = 2.0


class Fork(TomlTable):
    start: Place = Field(alias="from")
    end: Place | None = Field(alias="to", default=None)
    road: Annotated[list[Point], Field(min_length=1, max_length=MOST_OF_A_KIND)]
    width: Width | None = None


class PitLane(Stretch):
    side: Side = "right"
    repair_seconds: Annotated[float, Field(gt=0, le=60)] = 3.0


class Pool(TomlTable):
    at: Spot
    radius: Annotated[float, Field(ge=15, le=400)] = 60.0


class Landmark(TomlTable):
    kind: Literal["tower", "tank", "chimney", "hall", "dome", "spire", "crystals", "derrick"]
    at: Spot
    size: Annotated[float, Field(ge=0.3, le=5)] = 1.0
    turn: Annotated[float, Field(ge=-360, le=360)] = 0.0


class Roadside(Stretch):
    kind: Literal["pipes", "fence", "lamps", "arches", "stands"]
    side: Literal[Side, "both"] = "both"


Chain = Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=50)]


class EventGate(TomlTable):
    at: Place
    run: Chain = []  # for a car that goes the way the road is described
    back: Chain = []


class Description(TomlTable):
    road: Annotated[list[Point], Field(min_length=3, max_length=MOST_POINTS)]
    width: Width = 28.0
    theme: ThemeName = "rust"
    seed: Annotated[int, Field(ge=0, le=1 << 32)] = 0
    scatter: Annotated[float, Field(ge=0, le=3)] = 1.0
    pit: PitLane | None = None
    fork: Annotated[list[Fork], Field(max_length=32)] = []
    bridge: Annotated[list[Bridge], FEW] = []
    tunnel: Annotated[list[Stretch], FEW] = []
    canyon: Annotated[list[Canyon], FEW] = []
    surface: Annotated[list[Surface], FEW] = []
    jump: Annotated[list[Jump], FEW] = []
    pool: Annotated[list[Pool], Field(max_length=32)] = []
    landmark: Annotated[list[Landmark], FEW] = []
    roadside: Annotated[list[Roadside], Field(max_length=64)] = []
    event: Annotated[list[EventGate], FEW] = []
    macro: Annotated[dict[Name, Chain], FEW] = {}
