"""All that a host and its clients say to each other. Decoding checks every type and limit."""

from importlib.metadata import version
from typing import Annotated

from msgspec import Meta, Struct

from podrace.files.car_file import MOST_PER_SETTING
from podrace.files.track_file import Manoeuvre
from podrace.net import LONGEST_NICKNAME
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.rules.clock import COUNTDOWN_REAL_SECONDS, TICKS_PER_REAL_MILLISECOND
from podrace.sim.settings import RaceSettings
from podrace.support.fixed import LARGEST, ONE
from podrace.track.choices import MOST_CARS

PROTOCOL_VERSION = 1
LONGEST_TEXT = 400
FRAMES_PER_DIGEST = 32
GAME_SECONDS_PER_REAL = 1000 * TICKS_PER_REAL_MILLISECOND / ONE

Text = Annotated[str, Meta(max_length=LONGEST_TEXT)]
Digest = Annotated[str, Meta(max_length=64)]
Key = Annotated[bytes, Meta(max_length=64)]
Count = Annotated[int, Meta(ge=0, le=LARGEST)]
Points = Annotated[int, Meta(ge=0, le=MOST_PER_SETTING)]
Setup = tuple[Points, Points, Points, Points, Points]
_A_GRID = Meta(max_length=MOST_CARS)


def our_version() -> str:
    """Only equal versions race together."""
    parts = f"physics {PHYSICS_VERSION}, rules {RULES_VERSION}, network {PROTOCOL_VERSION}"
    return f"podrace {version('podrace')} ({parts})"


class Part(Struct, array_like=True, frozen=True):
    pass


class TrackId(Part, frozen=True):
    name: Text
    file: Text  # without a folder
    digest: Digest


class CarId(Part, frozen=True):
    name: Text
    digest: Digest


class Offer(Part, frozen=True):
    """The race that the host has picked."""

    track: TrackId
    settings: RaceSettings
    cars: Annotated[list[CarId], Meta(max_length=2 * MOST_CARS)]  # that computer drivers may take
    round: Count = 0  # of a championship, from 1
    rounds: Count = 0
    table: Annotated[list[tuple[Text, Count]], _A_GRID] = []  # its drivers' points so far


class Member(Part, frozen=True):
    name: Text
    car: CarId | None  # None until the host has accepted one
    setup: Setup
    ping: Count  # milliseconds
    ready: bool
    racing: bool
    problem: Text  # why it cannot be ready


class GridPlace(Part, frozen=True):
    """A place on the grid. `Entrant` checks the numbers."""

    name: Text
    car: CarId
    setup: Setup
    player: bool
    level: int
    behaviour: int
    manoeuvres: tuple[Manoeuvre, ...]
    steady: bool


# Hello and Refusal must keep their shape for good, so that any two versions can tell each other so.
class Hello(Part, frozen=True, tag=0):
    version: Text
    key: Key


class Refusal(Part, frozen=True, tag=1):
    reason: Text


class Proof(Part, frozen=True, tag=2):
    proof: Key


class Status(Part, frozen=True, tag=3):
    """All that a client has to say about itself, sent whenever some of it changes."""

    name: Annotated[str, Meta(max_length=LONGEST_NICKNAME)]
    car: CarId | None = None
    setup: Setup = (0, 0, 0, 0, 0)
    lacks: Text = ""
    ready_for: Count = 0  # the number of an offer
    loaded: Count = 0  # the number of a race
    has_results: Count = 0  # the same


class Driven(Part, frozen=True, tag=4):
    """A datagram of a player's latest controls. With none, it shows that the player is there."""

    race: Count
    first: Count
    controls: bytes


class Lobby(Part, frozen=True, tag=5):
    number: Count  # of the offer; whoever was ready for an earlier one has to say so again
    offer: Offer
    members: Annotated[list[Member], _A_GRID]
    you: Count


class Start(Part, frozen=True, tag=6):
    race: Count
    track: TrackId
    settings: RaceSettings
    grid: Annotated[list[GridPlace], Meta(min_length=1, max_length=MOST_CARS)]
    digest: Digest  # on the grid
    car: Count = 0  # the receiver's


class Confirmed(Part, frozen=True, tag=7):
    """The next frames' controls, and the digests that fall among them."""

    controls: bytes
    digests: list[Digest]


class Latest(Part, frozen=True, tag=8):
    """A datagram of the last few confirmed frames, which a lost packet does not hold up."""

    race: Count
    clock: Annotated[int, Meta(ge=-2 * int(COUNTDOWN_REAL_SECONDS) * ONE, le=LARGEST)]
    first: Count
    controls: bytes


class RaceOver(Part, frozen=True, tag=9):
    digest: Digest  # after the last frame


FromClient = Hello | Proof | Status | Driven
FromHost = Hello | Refusal | Proof | Lobby | Start | Confirmed | Latest | RaceOver
DATAGRAMS = (Driven, Latest)
