"""Makes installed games, list files and changed copies of the shared files."""

import io
import shutil

from ubipod.binary import BinaryWriter
from ubipod.car import Car
from ubipod.pbdf import PbdfFormat, PbdfReader, PbdfRelease
from ubipod.scripts import CarInfo, CarScript, TrackInfo, TrackScript
from ubipod.track import Track

from podrace.files.container import record_bytes

from helpers.shared import SMALL, shared

SLAB = "game/Data/BINARY/VOITURES/SLAB.BV4"
DART = "game/Data/BINARY/VOITURES/Dart.bv4"
GHOST = "game/Data/GHOSTS/FOLDBACK.GHT"


def record_of(relative):
    """A shared retail track or car, as plain ubipod reads it."""
    path = shared(relative)
    with PbdfReader(path.open("rb")) as reader:
        reader.format = PbdfFormat(path.name)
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
