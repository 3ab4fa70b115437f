"""A part of the screen."""

from typing import NamedTuple


class Viewport(NamedTuple):
    """In pixels from the bottom left, as OpenGL counts."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def whole(cls, size: tuple[int, int]) -> "Viewport":
        return cls(0, 0, max(size[0], 1), max(size[1], 1))

    @property
    def aspect(self) -> float:
        return self.width / self.height

    def halves(self) -> tuple["Viewport", "Viewport"]:
        """For two players: top and bottom, or left and right on a very wide screen."""
        x, y, width, height = self
        if self.aspect > 2:
            left = width // 2
            return Viewport(x, y, left, height), Viewport(x + left, y, width - left, height)
        low = height // 2
        return Viewport(x, y + low, width, height - low), Viewport(x, y, width, max(low, 1))
