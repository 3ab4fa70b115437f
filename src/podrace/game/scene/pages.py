"""Texture pages, as the layers of one array texture."""

from collections.abc import Sequence

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from podrace.files.scenery import Page
from podrace.game.scene.gpu import Gpu
from podrace.support.records import Ints

PLAIN_LAYER = 0  # white, for faces of one colour
_LARGEST_SIDE = 512
_MOST_TEXELS = 1 << 25


class Layers:
    """Gathers lists of pages. A page that comes again shares its layer."""

    def __init__(self) -> None:
        self._pages: list[Page] = [np.full((1, 1, 3), 255, np.uint8)]
        self._layer_of: dict[bytes, int] = {}

    def add(self, pages: Sequence[Page]) -> Ints:
        """The layer of each page. One more entry follows, so that NO_PAGE (-1) finds white."""
        layers = []
        for page in pages:
            layers.append(self._layer_of.setdefault(page.tobytes(), len(self._pages)))
            if layers[-1] == len(self._pages):
                self._pages.append(page)
        return np.array([*layers, PLAIN_LAYER])

    def upload(self, gpu: Gpu) -> moderngl.TextureArray:
        # OpenGL gives a layer past the last the last one's texels.
        pages = self._pages[: gpu.context.info["GL_MAX_ARRAY_TEXTURE_LAYERS"]]
        side = min(max(len(page) for page in pages), _LARGEST_SIDE)
        while side * side * len(pages) > _MOST_TEXELS:
            side //= 2
        texels = np.stack([_resized(with_black_clear(page), side) for page in pages])
        array = gpu.context.texture_array((side, side, len(pages)), 4, texels)
        array.repeat_x = array.repeat_y = False
        array.build_mipmaps()
        return gpu.keep(array)


def with_black_clear(page: Page) -> NDArray[np.uint8]:
    """RGBA. Clear texels are black, so filtering gives colours multiplied by their opacity."""
    lit = (page[..., 0] | page[..., 1] | page[..., 2]) > 0
    return np.dstack([page, lit * np.uint8(255)])


def _resized(texels: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    if len(texels) == side:
        return texels
    # As CMYK, the four channels are filtered alike; as RGBA they would be multiplied again.
    picture = Image.frombytes("CMYK", (texels.shape[1], len(texels)), texels.tobytes())
    return np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR))
