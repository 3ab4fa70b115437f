"""Still pictures, drawn with no window and no display."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import moderngl
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from podrace.files.car_file import Car
from podrace.files.scenery import Scenery
from podrace.game.scene.bodies import standing
from podrace.game.scene.camera import Viewport, looking_at
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError
from podrace.support.records import Floats

LONGEST_SIDE = 8192
_JPEG: dict[str, Any] = {"format": "JPEG", "quality": 92, "subsampling": 0}
_FORMATS = {".png": {"format": "PNG", "compress_level": 3}, ".jpg": _JPEG, ".jpeg": _JPEG}


class Offscreen:
    """An OpenGL 3.3 context that draws into memory. Use it in a `with` block.

    It draws `oversample` times as large as `size`, and averages down for smooth edges.
    """

    def __init__(self, size: tuple[int, int], oversample: int = 1) -> None:
        if not 1 <= min(size) <= max(size) <= LONGEST_SIDE:
            raise InputError(f"{size[0]}x{size[1]}", f"each side must be 1 to {LONGEST_SIDE}")
        self.context = _headless_context()
        self._oversample = oversample if max(size) * oversample <= LONGEST_SIDE else 1
        self.viewport = Viewport.whole((size[0] * self._oversample, size[1] * self._oversample))
        self._target = self.context.simple_framebuffer(self.viewport[2:])
        self._target.use()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Releasing leaves it current, and X11 then refuses this thread a window's context.
        self.context.__exit__(None, None, None)  # type: ignore[no-untyped-call]
        self.context.release()

    def pixels(self) -> NDArray[np.uint8]:
        """Rows from the top, columns, RGB."""
        return np.asarray(self.picture())

    def picture(self) -> Image.Image:
        drawn = Image.frombytes("RGB", self._target.size, self._target.read())
        return drawn.reduce(self._oversample).transpose(Image.Transpose.FLIP_TOP_BOTTOM)


def save_image(picture: Image.Image, path: Path) -> None:
    if (options := _FORMATS.get(path.suffix.lower())) is None:
        raise InputError(path, "a picture's name must end in .png or .jpg")
    with atomic_file(path) as file:
        picture.save(file, **options)


def _headless_context() -> moderngl.Context:
    # Windows and macOS make a hidden context by themselves; X11's needs a display, and EGL none.
    backend: dict[str, Any] = {} if sys.platform in ("win32", "darwin") else {"backend": "egl"}
    try:
        return moderngl.create_context(require=330, standalone=True, **backend)
    except Exception as error:  # glcontext raises nothing narrower
        raise InputError(
            "OpenGL",
            f"drawing without a window needs OpenGL 3.3, through EGL on Linux ({error})."
            " On Debian or Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri",
        ) from error


class Snapshots(Offscreen):
    def __init__(
        self, scenery: Scenery, cars: Sequence[Car] = (), size: tuple[int, int] = (960, 540)
    ) -> None:
        super().__init__(size, oversample=2)
        self.scene = Scene(self.context, scenery, cars)

    def place_cars(self, slots: Floats, damage: float = 0.0, time: float = 0.0) -> None:
        """`slots` is like a grid: a position, a forward axis and a left axis for each car."""
        bodies = standing(slots[: len(self.scene.bodies)])
        bodies["damage"] = damage
        self.scene.update(bodies, time)

    def behind_car(self, car: int, path: Path) -> None:
        self.scene.draw(CameraRig(self.scene).follow(car, 0), self.viewport)
        save_image(self.picture(), path)

    def from_point(self, eye: ArrayLike, target: ArrayLike, path: Path) -> None:
        self.scene.draw(looking_at(eye, target), self.viewport)
        save_image(self.picture(), path)
