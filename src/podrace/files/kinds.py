"""Tells the game's files apart by name, and fetches their bytes. It does not need ubipod."""

from pathlib import Path

from podrace.support.errors import InputError

# Best first: full colour before a palette, and 7 after those with a property word.
LAYOUTS = (4, 9, 3, 6, 8, 7)
TRACK_SUFFIXES = tuple(f".bl{layout}" for layout in LAYOUTS)
CENTRE_LINE_SUFFIXES = (".csv", ".geojson", ".json", ".gpx")
CAR_SUFFIXES = tuple(f".bv{layout}" for layout in (4, 9, 7, 3, 6, 8))
MESH_SUFFIXES = (".glb", ".obj")
GHOST_SUFFIXES = (".ght", ".seq")

MEGABYTE = 1 << 20
LARGEST_FILE = 32 * MEGABYTE


def file_content(path: Path, largest: int = LARGEST_FILE) -> bytes:
    try:
        if path.is_dir():
            raise InputError(path, "is a folder, not a file")
        if path.exists() and not path.is_file():
            raise InputError(path, "is not a regular file")
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size, largest) + 1)
    except (FileNotFoundError, ValueError):
        raise InputError(path, "there is no such file") from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    if not content:
        raise InputError(path, "the file is empty")
    if len(content) > largest:
        raise InputError(path, f"is larger than the limit of {largest // MEGABYTE} MB")
    return content


def require_suffix(path: Path, suffixes: tuple[str, ...], kind: str) -> None:
    if path.suffix.lower() not in suffixes:
        endings = ", ".join(sorted(suffixes)).upper()
        raise InputError(path, f"is not a POD {kind}: a {kind}'s name ends in one of {endings}")
