"""What a track or a car looks like. Lengths are track units, and +Z is up."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from podrace.support.records import Floats, Ints

# Bits of a face's property word.
VISIBLE = 1 << 0
ROAD = 1 << 3
WALL = 1 << 5
BLACK_IS_CLEAR = 1 << 8
TWO_SIDED = 1 << 10
TERRAIN_SHIFT = 16

NO_PAGE = -1
NO_CORNER = -1
NO_MODEL = -1

USUAL_HAZE = 0xC08050

Page = NDArray[np.uint8]
"""A square texture: rows from the top, columns, RGB."""


@dataclass
class Mesh:
    vertices: Floats  # (vertices, 3)
    brightness: NDArray[np.uint8]  # (vertices,); 255 is fully lit
    corners: Ints  # (faces, 4), anticlockwise from the front; a triangle's last is NO_CORNER
    normals: Floats  # (faces, 3)
    pages: Ints  # (faces,); NO_PAGE for a face of one colour
    colours: Ints  # (faces,), 0xRRGGBB
    uvs: Ints  # (faces, 4, 2), 0-255 across the page, V downwards
    properties: Ints  # (faces,)

    def triangles(self) -> tuple[Ints, Ints]:
        """Each triangle's face, and which three of its corners. Quads split from corner 0."""
        quads = np.flatnonzero(self.corners[:, 3] != NO_CORNER)
        faces = np.concatenate([np.arange(len(self.corners)), quads])
        slots = np.repeat([[0, 1, 2], [0, 2, 3]], [len(self.corners), len(quads)], axis=0)
        return faces, slots


@dataclass
class Sector:
    mesh: Mesh
    collidable: bool = True


@dataclass
class PropModel:
    name: str
    mesh: Mesh
    pages: list[Page]


@dataclass
class Prop:
    model: int
    position: Floats
    rotation: Floats  # rows are the model's axes: world = vertex @ rotation + position


@dataclass
class TextureAnimation:
    """Faces that show a sequence of keys, each a page and four UVs."""

    key_pages: Ints  # (keys,)
    key_uvs: Ints  # (keys, 4, 2)
    step_times: Floats  # (steps,), seconds into the loop
    step_keys: Ints  # (steps,)
    duration: float
    faces: Ints  # (faces, 2): sector, face within it


@dataclass
class SectorAnimation:
    """Whole meshes, shown in turn in a sector's place. Cars still meet the sector's own."""

    sector: int
    keys: list[Mesh]
    step_times: Floats  # (steps,), seconds into the loop
    step_keys: Ints  # (steps,)
    duration: float


@dataclass
class MovingMesh:
    """A rigid mesh on the track's pages. It shows only in the frames that it has poses for."""

    mesh: Mesh
    first_frame: int
    rotations: Floats  # (frames, 3, 3), as a prop's
    positions: Floats  # (frames, 3)


@dataclass
class AnimationModel:
    name: str
    parts: list[MovingMesh]

    @property
    def frames(self) -> int:
        return max((part.first_frame + len(part.positions) for part in self.parts), default=0)


@dataclass
class PlacedAnimation:
    model: int  # NO_MODEL for one that cannot be drawn, which keeps its number for events
    position: Floats
    rotation: Floats
    paused: bool = False  # it waits for an event
    speed: int = 0  # as stored


@dataclass
class Atmosphere:
    fog_distance: float = 900.0  # and the least that a file is believed to mean
    colour: int = 0  # of the fog and the background
    backdrop: list[Page] = field(default_factory=list)  # side by side round the horizon
    backdrop_span: tuple[float, float] = (0.0, 0.0)
    sky: Page | None = None
    sky_height: float = 300.0
    sky_speed: int = 0
    sun_colour: int = 0
    light_direction: tuple[float, float, float] | None = None  # the way the light travels


@dataclass
class Scenery:
    sectors: list[Sector]
    pages: list[Page]
    prop_models: list[PropModel] = field(default_factory=list)
    props: list[Prop] = field(default_factory=list)
    texture_animations: list[TextureAnimation] = field(default_factory=list)
    atmosphere: Atmosphere = field(default_factory=Atmosphere)
    sector_animations: list[SectorAnimation] = field(default_factory=list)
    animation_models: list[AnimationModel] = field(default_factory=list)
    # The file's global list, and then each sector's.
    animations: list[PlacedAnimation] = field(default_factory=list)
