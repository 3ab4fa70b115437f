"""Tracks and cars of our own, so that podrace runs with no game. A track is a description here."""

from pathlib import Path

# Best times are kept under these: each is the digest of the first file that had the track's road.
# Change one only with the road.
ROAD_DIGESTS = {
    "rustbelt": "6f832a782105095c77af1c2cd2c4e52ed3c7a6263e81ca2c865688f494986913",
    "foundry": "f9138e870eaa2d0c62998d99560953505613508f4e24fa2c5127443f76650be3",
    "brimstone": "db60f7b4126415067936b574422702ad88320476177e9c57738ba23d3b7aba58",
}
BUILTIN_TRACKS = (*ROAD_DIGESTS, "caldera", "curfew", "exodus", "icefall", "canker")


def builtin_source(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.toml")
