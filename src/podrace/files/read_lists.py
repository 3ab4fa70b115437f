"""Reads the game's lists of tracks and of cars."""

import io
from pathlib import Path
from typing import Any

from ubipod.binary import BinaryReader
from ubipod.scripts import CarScript, TrackScript

from podrace.files.bounded import DamageError, refusing_damage
from podrace.files.listing import Listed

_TRACK_RECORD_BYTES = 140
_CAR_RECORD_BYTES = 128


def parse_track_list(content: bytes, path: Path) -> list[Listed]:
    records = _records(content, path, TrackScript, _TRACK_RECORD_BYTES)
    return [Listed((track.name, track.lev_name), track.laps, track.id) for track in records]


def parse_car_list(content: bytes, path: Path) -> list[Listed]:
    records = _records(content, path, CarScript, _CAR_RECORD_BYTES)
    return [Listed((car.car_name, car.name)) for car in records]


def _records(content: bytes, path: Path, script: Any, record_bytes: int) -> list[Any]:
    with refusing_damage(path, "list file"):
        count = int.from_bytes(content[:4], "little")
        if len(content) < 4 + count * record_bytes:
            raise DamageError(f"it is too short for the {count:,} records that it claims")
        return list(BinaryReader(io.BytesIO(content)).any(script).infos)
