"""What a picture costs, with eight cars and the race display, at 960 x 540.

It follows the last car of a live race, one picture to a step, in stretches round a lap. Each
track is measured twice: with Mesa's do-nothing driver (GALLIUM_NOOP), which leaves our own work,
the race's steps included; and with llvmpipe.
"""

import time

import numpy as np

from podrace import Race, load_track
from podrace.game.hud.canvas import Canvas
from podrace.game.hud.hud import Hud
from podrace.game.hud.readings import Moment
from podrace.game.scene.bodies import between, copy_of
from podrace.game.scene.rig import CameraRig
from podrace.game.scene.scene import Scene
from podrace.game.scene.snapshot import Offscreen
from podrace.workshop.builtin import BUILTIN_TRACKS

import inputs
from report import Table, Target
from timing import in_child

STRETCHES, FRAMES_A_STRETCH, FRAMES_SKIPPED = 12, 15, 300


def measure(name):
    track = load_track(name)
    race = Race(track)
    race.step(0)
    car, costs, walls = len(race.entrants) - 1, [], []
    with Offscreen(inputs.PICTURE) as screen:
        started = time.process_time()
        scene = Scene(screen.context, track.scenery, [entrant.car for entrant in race.entrants])
        names = [entrant.name for entrant in race.entrants]
        hud = Hud(Canvas(screen.context), track, race.course, names, scene.cars.colours)
        loading = time.process_time() - started
        rig = CameraRig(scene)
        for _ in range(STRETCHES):
            for _ in range(FRAMES_A_STRETCH):
                started, wall = time.process_time(), time.perf_counter()
                before = copy_of(race.bodies)
                race.step()
                bodies, seconds = between(before, race.bodies, 0.5), race.frame / 64
                scene.update(bodies, seconds, race.standings)
                scene.draw(rig.follow(car, 1 / 64), screen.viewport)
                hud.draw(screen.viewport, Moment(race.standings, bodies, seconds), car)
                screen.context.finish()
                costs.append(time.process_time() - started)
                walls.append(time.perf_counter() - wall)
            race.step(FRAMES_SKIPPED)
    # The first frames compile shaders.
    costs, walls = np.array(costs[2:]) * 1000, np.array(walls[2:])
    return {
        "name": track.name,
        "loading": loading,
        "mean": costs.mean(),
        "slow": np.percentile(costs, 99),
        "rate": 1 / walls.mean(),
    }


def run():
    rows, costs, rates = [], [], []
    for name in [*BUILTIN_TRACKS, inputs.LARGE.track_file]:
        own = in_child(measure, name, LIBGL_ALWAYS_SOFTWARE="1", GALLIUM_NOOP="1")
        whole = in_child(measure, name, LIBGL_ALWAYS_SOFTWARE="1")
        costs.append(own["mean"])
        rates.append(whole["rate"])
        rows.append([own["name"], whole["loading"], own["mean"], own["slow"], whole["rate"]])
    header = ["Track", "Loading, s", "Our work, ms", "99% under", "llvmpipe, frames a second"]
    yield Table("drawing", header, rows)
    yield Target("Our work on a picture, ms (worst track)", max(costs), most=3)
    yield Target("Frames a second on llvmpipe (worst track)", min(rates), least=30)
