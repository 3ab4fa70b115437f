"""Reads the game's lists of tracks and of cars."""

from pathlib import Path
from typing import Any

from ubipod.scripts import CarInfo, TrackInfo

from podrace.files.bounded import BoundedReader, DamageError, refusing_damage
from podrace.files.listing import Listed

# A record's size, and the byte that it is enciphered with.
_STORED = {TrackInfo: (140, 0x50), CarInfo: (128, 0x68)}


def parse_track_list(content: bytes, path: Path) -> list[Listed]:
    records = _records(content, path, TrackInfo)
    return [Listed((track.name, track.lev_name), track.laps, track.id) for track in records]


def parse_car_list(content: bytes, path: Path) -> list[Listed]:
    records = _records(content, path, CarInfo)
    return [Listed((car.car_name, car.name)) for car in records]


def _records(content: bytes, path: Path, record: type) -> list[Any]:
    size, key = _STORED[record]
    with refusing_damage(path, "list file"):
        count = int.from_bytes(content[:4], "little")
        if len(content) < 4 + count * size:
            raise DamageError(f"it is too short for the {count:,} records that it claims")
        reader = BoundedReader(bytes(byte ^ key for byte in content[4 : 4 + count * size]))
        return [reader.any(record) for _ in range(count)]
