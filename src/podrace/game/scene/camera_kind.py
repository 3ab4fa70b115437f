"""The cameras that can follow a car. It imports nothing heavy, so that `--help` stays quick."""

from enum import StrEnum


class CameraKind(StrEnum):
    CHASE = "chase"
    FAR = "far"
    BONNET = "bonnet"
    TRACKSIDE = "trackside"  # only in replays, since nobody could drive by it

    def following(self, in_replay: bool = False) -> "CameraKind":
        kinds = [kind for kind in CameraKind if in_replay or kind != CameraKind.TRACKSIDE]
        return kinds[(list(CameraKind).index(self) + 1) % len(kinds)]
