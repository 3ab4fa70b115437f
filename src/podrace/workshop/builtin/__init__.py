"""Tracks and cars of our own, so that podrace runs with no game. A track is a description here."""

from pathlib import Path

# Best times are kept under these: each is the digest of the first file that had the track's road.
# Change one only with the road.
ROAD_DIGESTS = {
    "rustbelt": "6f832a782105095c77af1c2cd2c4e52ed3c7a6263e81ca2c865688f494986913",
    "foundry": "f9138e870eaa2d0c62998d99560953505613508f4e24fa2c5127443f76650be3",
    "brimstone": "db60f7b4126415067936b574422702ad88320476177e9c57738ba23d3b7aba58",
    "caldera": "30acd9bf99bc774677379ecfc7366030fb0566a2acb45e644b0b1744cd891a67",
    "curfew": "ec52a6a347cb58e95b6d35bc75d8aabad715613476ac8719375a2609e7d34c6b",
    "exodus": "4d74528b31dcb5592a4ceae8aba3769507affcaa5a667d3c42baeab74ba88521",
    "icefall": "c48dc0f06ade62578c380b8c9e203afade780f661e97b4fd4bb5134b972c64de",
    "canker": "d4993a284a5611fbd6710b35824b7ee80d08392169fadea6be7dea151e8968c7",
}
BUILTIN_TRACKS = tuple(ROAD_DIGESTS)  # the first is the default


def builtin_source(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.toml")
