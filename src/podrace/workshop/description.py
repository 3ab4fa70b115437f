"""A track description, as its TOML file spells it. docs/tracks.md explains each key."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from os.path import realpath
from pathlib import Path
from typing import Annotated, Literal, Self

from numpy.typing import ArrayLike
from pydantic import Field, Strict, model_validator

from podrace.files.kinds import CENTRE_LINE_SUFFIXES
from podrace.files.toml_file import TomlTable, parse_toml, toml_text
from podrace.support.errors import InputError
from podrace.track.choices import MOST_LAPS

FARTHEST = 20_000
NARROWEST, WIDEST = 10, 80
MOST_ROAD = 64_000  # units, with all branches
MOST_POINTS = 5_000
MOST_OF_A_KIND = 200
MOST_FAULTS = 50
LEAST_SCALE, MOST_SCALE = 0.0001, 10_000

Coordinate = Annotated[float, Field(ge=-FARTHEST, le=FARTHEST)]
Spot = Annotated[tuple[Coordinate, Coordinate], Strict(False)]
Width = Annotated[float, Field(ge=NARROWEST, le=WIDEST)]
Name = Annotated[str, Field(min_length=1, max_length=40)]
Height = Annotated[float, Field(ge=-2_000, le=2_000)]
Distance = Annotated[float, Field(ge=0, le=40_000)]  # from the lap line
Place = Name | Distance
Side = Literal["left", "right"]
ThemeName = Literal["rust", "sulphur", "industry", "basalt", "frost", "ruin", "port", "blight"]
StillKind = Literal["tower", "tank", "chimney", "hall", "dome", "spire", "crystals", "derrick"]
DecayKind = Literal["ruin", "hulk", "fungus", "rocket"]
MovingKind = Literal["crane", "dish", "pump", "wheel", "geyser", "shuttle"]
FEW = Field(max_length=MOST_OF_A_KIND)
FEWER = Field(max_length=32)


class Impossible(Exception):
    """The track cannot be built. The message names the places, and `spots` has their x and y.

    One with no message follows from a fault that is already known.
    """

    def __init__(self, message: str = "", *spots: ArrayLike) -> None:
        super().__init__(message)
        self.spots = spots


@contextmanager
def blaming(source: str | Path) -> Iterator[None]:
    """Says which file it is that cannot be built."""
    try:
        yield
    except Impossible as error:
        raise InputError(source, str(error)) from error


class Faults(dict[str, Impossible]):
    """All that is wrong with a source, by message, so that one run reports it."""

    def add(self, found: Iterable[Impossible]) -> None:
        room = max(MOST_FAULTS - len(self), 0)
        self.update((str(fault), fault) for fault in islice(found, room) if str(fault))

    @contextmanager
    def kept(self) -> Iterator[None]:
        """A fault ends the block, and the work after it goes on."""
        try:
            yield
        except Impossible as fault:
            self.add([fault])


class Point(TomlTable):
    at: Spot
    name: Name | None = None
    radius: Annotated[float, Field(gt=0, le=FARTHEST)] | None = None
    height: Height | None = None
    width: Width | None = None
    bank: Annotated[float, Field(ge=-30, le=30)] = 0.0
    drop: Annotated[float, Field(ge=4, le=18)] | None = None


class SpotHeight(TomlTable):
    at: Distance
    height: Height


class AtPlace(TomlTable):
    at: Place


class Stretch(TomlTable):
    start: Place = Field(alias="from")
    end: Place = Field(alias="to")


class Bridge(Stretch):
    depth: Annotated[float, Field(ge=2, le=200)] = 20.0


class Canyon(Stretch):
    height: Annotated[float, Field(ge=4, le=200)] = 40.0


class Surface(Stretch):
    slip: Annotated[int, Field(ge=0, le=255)]


class Jump(AtPlace):
    height: Annotated[float, Field(ge=1, le=4)] = 2.0


class Gap(AtPlace):
    length: Annotated[float, Field(ge=12, le=80)] = 40.0


class OpenEdge(Stretch):
    side: Literal[Side, "both"] = "both"


class Plaza(AtPlace):
    radius: Annotated[float, Field(ge=30, le=150)] = 70.0


class Obstacle(TomlTable):
    kind: Literal["pillar", "crates", "wreck", "boulder", "growth"]
    at: Place
    left: Annotated[float, Field(ge=-150, le=150)] = 0.0
    size: Annotated[float, Field(ge=0.5, le=6)] = 1.0


class DeadEnd(TomlTable):
    start: Place = Field(alias="from")
    road: Annotated[list[Point], Field(min_length=1, max_length=MOST_OF_A_KIND)]
    width: Width | None = None


class Fork(DeadEnd):
    end: Place | None = Field(alias="to", default=None)
    hidden: bool = False


class PitLane(Stretch):
    side: Side = "right"
    repair_seconds: Annotated[float, Field(gt=0, le=60)] = 3.0


class Pool(TomlTable):
    at: Spot
    radius: Annotated[float, Field(ge=15, le=400)] = 60.0


class Landmark(TomlTable):
    kind: Literal[StillKind, DecayKind, MovingKind]
    at: Spot
    size: Annotated[float, Field(ge=0.3, le=5)] = 1.0
    turn: Annotated[float, Field(ge=-360, le=360)] = 0.0


class Roadside(Stretch):
    kind: Literal["pipes", "fence", "lamps", "arches", "stands", "houses"]
    side: Literal[Side, "both"] = "both"


Chain = Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=50)]


class EventGate(AtPlace):
    run: Chain = []  # for a car that goes the way the road is described
    back: Chain = []


class Description(TomlTable):
    road: Annotated[list[Point], Field(min_length=3, max_length=MOST_POINTS)] = []
    centre_line: Annotated[str, Field(min_length=1, max_length=1000)] | None = None
    scale: Annotated[float, Field(ge=LEAST_SCALE, le=MOST_SCALE)] = 1.0
    heights: Annotated[list[SpotHeight], Field(max_length=MOST_POINTS)] = []
    name: Name | None = None
    laps: Annotated[int, Field(ge=1, le=MOST_LAPS)] | None = None
    width: Width = 28.0
    theme: ThemeName = "rust"
    seed: Annotated[int, Field(ge=0, le=1 << 32)] = 0
    scatter: Annotated[float, Field(ge=0, le=3)] = 1.0
    pit: PitLane | None = None
    fork: Annotated[list[Fork], FEWER] = []
    dead_end: Annotated[list[DeadEnd], FEWER] = []
    crossing: Annotated[list[AtPlace], FEWER] = []
    two_way: Annotated[list[Stretch], FEWER] = []
    plaza: Annotated[list[Plaza], FEWER] = []
    open_edge: Annotated[list[OpenEdge], FEW] = []
    gap: Annotated[list[Gap], FEW] = []
    obstacle: Annotated[list[Obstacle], FEW] = []
    bridge: Annotated[list[Bridge], FEW] = []
    tunnel: Annotated[list[Stretch], FEW] = []
    canyon: Annotated[list[Canyon], FEW] = []
    surface: Annotated[list[Surface], FEW] = []
    jump: Annotated[list[Jump], FEW] = []
    pool: Annotated[list[Pool], FEWER] = []
    landmark: Annotated[list[Landmark], FEW] = []
    roadside: Annotated[list[Roadside], Field(max_length=64)] = []
    event: Annotated[list[EventGate], FEW] = []
    macro: Annotated[dict[Name, Chain], FEW] = {}

    @model_validator(mode="after")
    def _has_one_lap(self) -> Self:
        if not (self.road or self.centre_line):
            raise ValueError("missing key `road`, or `centre_line` in its place")
        if self.road and self.centre_line:
            raise ValueError("give `road` or `centre_line`, not both")
        if self.road and (keys := {"scale", "heights"} & self.model_fields_set):
            raise ValueError(f"`{min(keys)}` is for a `centre_line`; a `road` has its own points")
        return self


def read_description(path: Path) -> tuple[Description, Path | None]:
    """And its centre line. Descriptions get shared, so one reads nothing outside its own folder."""
    description = parse_toml(toml_text(path), Description, str(path))
    if not (name := description.centre_line):
        return description, None
    line = path.parent / name
    if "\0" in name or not Path(realpath(line)).is_relative_to(realpath(path.parent)):
        raise InputError(path, "its `centre_line` must be in the same folder, or below it")
    if line.suffix.lower() not in CENTRE_LINE_SUFFIXES:
        kinds = ", ".join(CENTRE_LINE_SUFFIXES)
        raise InputError(path, f"its `centre_line` must end in one of {kinds}")
    return description, line
