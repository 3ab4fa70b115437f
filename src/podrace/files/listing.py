"""Reads the lists of tracks and of cars in a game, and joins them to the files in its folders."""

from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from podrace.files.kinds import MEGABYTE, file_content
from podrace.support.cache import Cache, cached, content_digest

TRACK_LIST = "circuits.bin"
CAR_LISTS = ("voitures.bin", "voiture2.bin")  # the cars that race, and then the reserve
LISTS = (TRACK_LIST, *CAR_LISTS)
LARGEST_LIST = 8 * MEGABYTE

_LISTS = Cache("lists", ("podrace.files.listing",), keep=16)


class Listed(NamedTuple):
    """A list file's record. One of its names is a file's, and the other is for show."""

    names: tuple[str, str]
    laps: int = 0
    id: int | None = None


class GameFile(NamedTuple):
    """A track or a car of an installed game."""

    name: str
    path: Path  # the best of its layouts
    position: int  # in the list, from 0; add-ons follow the list, in order of name
    listed: bool
    laps: int = 0  # 0 where the list gives none
    id: int | None = None

    def is_called(self, name: str) -> bool:
        known = (self.name, self.path.stem)
        return name.casefold() in [own.casefold() for own in known]


def read_list(path: Path) -> list[Listed]:
    """The records of a list of tracks or of cars."""
    content = file_content(path, LARGEST_LIST)
    of_tracks = path.name.lower() == TRACK_LIST
    key = f"{of_tracks} {content_digest(content)}"
    return cached(_LISTS, key, lambda: _parse_list(content, path, of_tracks))


def _parse_list(content: bytes, path: Path, of_tracks: bool) -> list[Listed]:
    from ubipod.scripts import CarInfo, TrackInfo

    from podrace.files.bounded import BoundedReader, DamageError, refusing_damage

    record, size, cipher = (TrackInfo, 140, 0x50) if of_tracks else (CarInfo, 128, 0x68)
    with refusing_damage(path, "list file"):
        count = int.from_bytes(content[:4], "little")
        if len(content) < 4 + count * size:
            raise DamageError(f"it is too short for the {count:,} records that it claims")
        reader = BoundedReader(bytes(byte ^ cipher for byte in content[4 : 4 + count * size]))
        records = [reader.any(record) for _ in range(count)]
    if of_tracks:
        return [Listed((track.name, track.lev_name), track.laps, track.id) for track in records]
    return [Listed((car.car_name, car.name)) for car in records]


def best_layouts(files: list[Path], suffixes: tuple[str, ...]) -> dict[str, Path]:
    """For each name, the file whose suffix comes first."""
    best: dict[str, Path] = {}
    for path in sorted(files, key=lambda path: suffixes.index(path.suffix.lower())):
        best.setdefault(path.stem.casefold(), path)
    return best


def join_list(records: list[Listed], paths: list[Path], kinds: tuple[str, ...]) -> list[GameFile]:
    """The listed files that exist, and then the add-ons."""
    entries, files = [], best_layouts(paths, kinds)
    for position, record in enumerate(records):
        for file_name, shown in (record.names, record.names[::-1]):
            if path := _named_file(file_name, files):
                name = _shown_name(shown.strip(), path)
                entries.append(GameFile(name, path, position, True, record.laps, record.id))
                break
    listed = {entry.path for entry in entries}
    add_ons = [path for _, path in sorted(files.items()) if path not in listed]
    numbered = enumerate(add_ons, len(records))
    return entries + [GameFile(path.stem, path, position, False) for position, path in numbered]


def _named_file(name: str, files: dict[str, Path]) -> Path | None:
    stated = PureWindowsPath(name.strip().casefold())
    return files.get(stated.name) or files.get(stated.stem)


def _shown_name(name: str, path: Path) -> str:
    stem = PureWindowsPath(name).stem.casefold()
    is_a_file_name = name.casefold() != stem == path.stem.casefold()
    return name if name and not is_a_file_name else path.stem
