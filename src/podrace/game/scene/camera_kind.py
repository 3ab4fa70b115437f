"""The cameras that can follow a car. It imports nothing heavy, so that `--help` stays quick."""

from enum import StrEnum


class CameraKind(StrEnum):
    CHASE = "chase"
    FAR = "far"
    BONNET = "bonnet"

    def following(self) -> "CameraKind":
        kinds = list(CameraKind)
        return kinds[(kinds.index(self) + 1) % len(kinds)]
