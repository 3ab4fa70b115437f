"""What a frame of the game costs, with eight cars and the race display, at 960 x 540.

    python benchmarks/frame.py [TRACK...]

It follows the last car of a live race, one picture to a step, in stretches round a lap. Each
track is measured twice, in CPU time: with Mesa's do-nothing driver (GALLIUM_NOOP), which leaves
our own work, the race's steps included; and with llvmpipe, over all of its threads.
"""

import json
import os
import subprocess
import sys
import time

import numpy as np

SIZE = (960, 540)
STRETCHES, FRAMES_A_STRETCH, FRAMES_SKIPPED = 12, 25, 300
OWN_TARGET_MS, RATE_TARGET = 3.0, 30
LARGE = "large"


def large_track():
    """A winding ring of about 30 km, dressed as the built-in tracks are."""
    from podrace.track.build.source import build_text
    from podrace.track.decode.track import decode_track

    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    radii = 4200 + 70 * (-1) ** np.arange(len(angles))
    spots = np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]
    road = ", ".join(f"{{ at = [{x:.0f}, {y:.0f}] }}" for x, y in spots)
    return decode_track(build_text(f"road = [{road}]"), LARGE, LARGE)


def measure(name):
    from podrace.game.hud.canvas import Canvas
    from podrace.game.hud.hud import Hud
    from podrace.game.hud.readings import Moment
    from podrace.game.scene.offscreen import Offscreen
    from podrace.game.scene.poses import between
    from podrace.game.scene.rig import CameraRig
    from podrace.game.scene.scene import Scene
    from podrace.sim.race import Race
    from podrace.track.library import load_track

    track = large_track() if name == LARGE else load_track(name)
    race = Race(track)
    race.step(0)
    car, costs, walls = len(race.entrants) - 1, [], []
    with Offscreen(SIZE) as screen:
        started = time.process_time()
        scene = Scene(screen.context, track.scenery, [entrant.car for entrant in race.entrants])
        hud = Hud(Canvas(screen.context), track, race.course, [e.name for e in race.entrants])
        loading = time.process_time() - started
        rig = CameraRig(scene)
        for _ in range(STRETCHES):
            for _ in range(FRAMES_A_STRETCH):
                started, wall = time.process_time(), time.perf_counter()
                before = race.bodies.copy()
                race.step()
                bodies, seconds = between(before, race.bodies, 0.5), race.frame / 64
                scene.update(bodies, seconds)
                scene.draw(rig.follow(car, 1 / 64), screen.viewport)
                hud.draw(screen.viewport, Moment(race.standings, bodies, seconds), car)
                screen.context.finish()
                costs.append(time.process_time() - started)
                walls.append(time.perf_counter() - wall)
            race.step(FRAMES_SKIPPED)
    # The first frames compile shaders.
    costs, walls = np.array(costs[2:]) * 1000, np.array(walls[2:])
    return {
        "faces": sum(len(sector.mesh.corners) for sector in track.scenery.sectors),
        "loading": loading,
        "mean": costs.mean(),
        "slow": np.percentile(costs, 99),
        "rate": 1 / walls.mean(),
    }


def in_child(name, **environment):
    command = [sys.executable, __file__, "--one", name]
    environment = os.environ | {"LIBGL_ALWAYS_SOFTWARE": "1"} | environment
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output)


def main(names):
    from podrace.track.builtin.tracks import BUILTIN_TRACKS

    print(f"{'':24}{'our own, ms':>24}{'llvmpipe, CPU ms':>18}{'frames':>9}")
    print(f"{'track':14}{'faces':>7}{'load s':>9}", *["    mean      99%"] * 2, " a second")
    met = True
    for name in names or [*BUILTIN_TRACKS, LARGE]:
        own, whole = in_child(name, GALLIUM_NOOP="1"), in_child(name)
        print(
            f"{name[-14:]:14}{own['faces']:7}{whole['loading']:9.2f}",
            *(f"{run['mean']:8.2f} {run['slow']:8.2f}" for run in (own, whole)),
            f"{whole['rate']:9.0f}",
        )
        met &= own["mean"] < OWN_TARGET_MS and whole["rate"] >= RATE_TARGET
    print("Both targets are met." if met else "A target is missed. Is the machine busy?")
    return 0 if met else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2])))
    else:
        sys.exit(main(sys.argv[1:]))
