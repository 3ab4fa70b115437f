"""Draws an environment's races with the game's own scene, and no window."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from podrace.env.lineups import Lineup, load_state
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.game.scene.snapshot import Offscreen
from podrace.sim.race import Race
from podrace.sim.settings import FRAME_SECONDS
from podrace.support.records import Ints

LONGEST_PAN = 1.5  # seconds between two pictures; after more, the camera cuts


class Shot(NamedTuple):
    race: Race
    scene: Scene
    rig: CameraRig


class Pictures:
    def __init__(self, size: tuple[int, int], camera: str) -> None:
        self._screen, self._camera = Offscreen(size), camera
        self._shots: dict[int, Shot] = {}
        self._screen.context.__exit__(None, None, None)  # type: ignore[no-untyped-call]

    def draw(self, number: int, lineup: Lineup, state: Ints, car: int) -> NDArray[np.uint8]:
        """`car` counts from the end."""
        # A track's lineups differ in grid order, so in this order one scene serves them all.
        cars = [(entrant.player, entrant.car.name) for entrant in lineup.entrants]
        order = sorted(range(len(cars)), key=cars.__getitem__)
        # Another environment's context may be the current one.
        with self._screen.context:
            race, scene, rig = self._shot(number, lineup, order)
            before = race.frame
            load_state(race, state)
            seconds = (race.frame - before) * FRAME_SECONDS
            if not 0 <= seconds <= LONGEST_PAN:
                rig.reset()
            standings = race.standings._replace(cars=race.standings.cars[order])
            scene.update(race.bodies[order], race.frame * FRAME_SECONDS, standings)
            scene.draw(rig.follow(len(cars) + car, seconds), self._screen.viewport)
            return self._screen.pixels().copy()

    def _shot(self, number: int, lineup: Lineup, order: list[int]) -> Shot:
        if number in self._shots and self._shots[number].race.track is not lineup.track:
            self._shots.pop(number).scene.release()
        if number not in self._shots:
            cars = [lineup.entrants[slot].car for slot in order]
            scene = Scene(self._screen.context, lineup.track.scenery, cars)
            self._shots[number] = Shot(lineup.race(), scene, CameraRig(scene, self._camera))
        return self._shots[number]

    def close(self) -> None:
        self._screen.context.__enter__()  # type: ignore[no-untyped-call]
        self._screen.__exit__()
