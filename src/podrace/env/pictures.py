"""Draws an environment's races with the game's own scene, and no window."""

from dataclasses import dataclass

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


@dataclass
class Shot:
    lineup: Lineup
    race: Race
    scene: Scene
    rig: CameraRig


class Pictures:
    def __init__(self, size: tuple[int, int], camera: str) -> None:
        self._screen, self._camera = Offscreen(size), camera
        self._shots: dict[int, Shot] = {}
        self._screen.context.__exit__(None, None, None)  # type: ignore[no-untyped-call]

    def draw(self, number: int, lineup: Lineup, state: Ints, car: int) -> NDArray[np.uint8]:
        # Another environment's context may be the current one.
        with self._screen.context:
            shot = self._shot(number, lineup)
            before = shot.race.frame
            load_state(shot.race, state)
            seconds = (shot.race.frame - before) * FRAME_SECONDS
            if not 0 <= seconds <= LONGEST_PAN:
                shot.rig.reset()
            bodies = shot.race.bodies.copy()
            shot.scene.update(bodies, shot.race.frame * FRAME_SECONDS, shot.race.standings)
            shot.scene.draw(shot.rig.follow(car % len(bodies), seconds), self._screen.viewport)
            return self._screen.pixels().copy()

    def _shot(self, number: int, lineup: Lineup) -> Shot:
        shot = self._shots.get(number)
        if shot is None or shot.lineup is not lineup:
            cars = [entrant.car for entrant in lineup.entrants]
            is_alike = shot and shot.lineup.track is lineup.track and len(cars) == 1
            if shot and is_alike:
                scene = shot.scene
            else:
                if shot:
                    shot.scene.release()
                scene = Scene(self._screen.context, lineup.track.scenery, cars)
            shot = Shot(lineup, lineup.race(), scene, CameraRig(scene, self._camera))
            self._shots[number] = shot
        return shot

    def close(self) -> None:
        self._screen.context.__enter__()  # type: ignore[no-untyped-call]
        self._screen.__exit__()
