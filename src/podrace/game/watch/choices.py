"""What `podrace watch` is asked to show. It imports nothing heavy."""

from pathlib import Path
from typing import NamedTuple

from podrace.game.scene.camera_kind import CameraKind


class WatchChoices(NamedTuple):
    path: Path
    at: float = 0.0
    car: int | None = None
    camera: CameraKind = CameraKind.CHASE
    hud: bool = True
    overlay: bool = False
    size: tuple[int, int] | None = None
