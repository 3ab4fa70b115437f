"""Makes installed games, list files and changed copies of the shared files."""

import io
import shutil

import numpy as np
from ubipod.binary import BinaryWriter
from ubipod.car import Car
from ubipod.pbdf import PbdfFormat, PbdfReader, PbdfRelease
from ubipod.scripts import CarInfo, CarScript, TrackInfo, TrackScript
from ubipod.track import Track

from podrace.files.container import record_bytes
from podrace.files.scenery import TextureAnimation
from podrace.files.track_file import EventType, StoredEvent

from helpers.shared import SMALL, shared

SLAB = "game/Data/BINARY/VOITURES/SLAB.BV4"
DART = "game/Data/BINARY/VOITURES/Dart.bv4"
GHOST = "game/Data/GHOSTS/FOLDBACK.GHT"


def record_of(relative, release=PbdfRelease.RETAIL):
    """A shared track or car, as plain ubipod reads it."""
    path = shared(relative)
    with PbdfReader(path.open("rb")) as reader:
        reader.format = PbdfFormat(path.name, release)
        return reader.any(Track if reader.format.type == "L" else Car)


def write_record(record, path, release=PbdfRelease.RETAIL):
    return put(path, record_bytes(record, PbdfFormat(path.name, release)))


def plain_bytes(record):
    """A ubipod list file or ghost as bytes."""
    file = io.BytesIO()
    BinaryWriter(file).any(record)
    return file.getvalue()


def track_list(*records):
    """Each record is a name, a level name and laps."""
    infos = [
        TrackInfo(name, level, laps=laps, id=n) for n, (name, level, laps) in enumerate(records)
    ]
    return plain_bytes(TrackScript(infos))


def car_list(*records):
    """Each record is a name and a file's name."""
    return plain_bytes(CarScript([CarInfo(*names) for names in records]))


def decorated(track):
    """The track, with each kind of thing that the shared ones lack added."""
    scenery = track.scenery
    scenery.atmosphere.backdrop = scenery.pages[:2]
    scenery.atmosphere.backdrop_span = (-10.0, 80.5)
    scenery.atmosphere.light_direction = (0.5, 0.5, -0.75)
    keys, uvs = np.array([0, 1]), np.arange(16).reshape(2, 4, 2)
    faces = np.array([[0, face] for face in range(len(scenery.sectors[0].mesh.corners))])
    scenery.texture_animations = [TextureAnimation(keys, uvs, keys / 2, keys[::-1], 1.0, faces)]
    track.event_types.append(EventType("Macro", (b"\0\0\0\0", b"\1\0\0\0")))
    track.macro_events, track.macros = [StoredEvent(1, 0, -1)], [0]
    return track


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def small_game(top):
    """A game of one two-lap track, "Little Loop", and the two shared cars. Returns its BINARY."""
    binary = top / "data" / "Binary"
    put(binary / "CIRCUITS/Loop.Bl4", shared(SMALL).read_bytes())
    put(binary / "scripts/Circuits.bin", track_list(("LOOP", "Little Loop", 2)))
    put(binary / "scripts/VOITURES.BIN", car_list(("The Dart", "DART"), ("The Slab", "SLAB")))
    shutil.copytree(shared(SLAB).parent, binary / "voitures", copy_function=shutil.copyfile)
    (binary / "voitures").chmod(0o755)
    return binary
