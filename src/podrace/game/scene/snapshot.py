"""Still pictures of a track, for people who make tracks.

with Snapshots(track.scenery, cars) as pictures:
    pictures.place_cars(track.direction().grid)
    pictures.behind_car(7, Path("grid.png"))
    pictures.from_point((0, -300, 200), (0, 0, 0), Path("above.png"))
"""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from podrace.files.car_file import Car
from podrace.files.scenery import Scenery
from podrace.game.scene.camera import looking_at
from podrace.game.scene.offscreen import Offscreen
from podrace.game.scene.poses import standing
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.support.records import Floats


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
        self.save(path)

    def from_point(self, eye: ArrayLike, target: ArrayLike, path: Path) -> None:
        self.scene.draw(looking_at(eye, target), self.viewport)
        self.save(path)
