"""How soon `podrace play` shows its menu, and what a frame of its race screen costs.

    python benchmarks/play.py

It needs Xvfb and xdotool. Frames are measured with Mesa's do-nothing driver (GALLIUM_NOOP), which
leaves our own work: input, the race's steps, recording, sound, scene and display.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers.desktop import open_desktop

SIZE = (960, 540)
FRAMES = 1200
MENU_TARGET_SECONDS, FRAME_TARGET_MS = 2.0, 3.0


def seconds_to_menu(desktop, **environment):
    started = time.perf_counter()
    with desktop.play(**environment) as game:
        shown = time.perf_counter() - started
        game.press("Escape", "Return")
        game.ended()
    return shown


def frame_costs(desktop):
    """Milliseconds of CPU on the drawing thread, with a computer driver in the player's car."""
    from helpers.game_in_process import game_in_process

    os.environ.update(desktop.environment(GALLIUM_NOOP="1"))
    with game_in_process(SIZE, track="rustbelt", seed=0) as hands:
        hands.reach("Lap 1")
        session, costs = hands.screen.session, []
        session.race.hand_over(session.players[0])
        for _ in range(FRAMES):
            started = time.thread_time()
            hands.frames(1, 1 / 60)
            costs.append(time.thread_time() - started)
    return np.array(costs) * 1000


def main():
    with TemporaryDirectory() as folder, open_desktop(Path(folder), SIZE) as desktop:
        os.environ["PODRACE_HOME"] = f"{folder}/home"
        first = seconds_to_menu(desktop, PODRACE_CACHE=f"{folder}/empty")
        costs = frame_costs(desktop)
        del os.environ["GALLIUM_NOOP"]
        later = seconds_to_menu(desktop)
    print(f"menu: {first:.2f} s on a first run, {later:.2f} s later")
    slow = np.percentile(costs, 99)
    print(f"frame: {costs.mean():.2f} ms, 99% under {slow:.2f} ms, worst {costs.max():.2f} ms")
    return int(max(first, later) > MENU_TARGET_SECONDS or costs.mean() > FRAME_TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
