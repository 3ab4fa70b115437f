"""The files in ../shared. Tests that need them skip where it is absent, except in CI."""

from pathlib import Path

from helpers.needs import missing

SHARED = Path(__file__).resolve().parents[3] / "shared"
CIRCUITS = "game/Data/BINARY/Circuits"
GAME_TRACKS = [
    f"{CIRCUITS}/{name}"
    for name in ("FOLDBACK.BL4", "MONZA.BL4", "Suzuka.bl4", "SPA.BL4", "zandvoor.bl4")
]
FOLDBACK, MONZA, SUZUKA, SPA, ZANDVOORT = GAME_TRACKS
ROUGH_TRACKS = [
    f"rough/{name}.BL4"
    for name in ("STAIRS", "STAIRS2", "LEAP", "DROP", "WALLFLOR", "TWOWAY", "CROSSING", "ONLINE")
]
SMALL = "oddities/SMALL.BL4"
RACEABLE_ODDITIES = [SMALL, "oddities/SMALL.BL3", "oddities/SMALL.BL9", "oddities/ARCADE.BL4"]


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        missing(f"../shared/{relative}")
    return path
