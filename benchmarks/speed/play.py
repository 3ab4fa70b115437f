"""How soon `podrace play` shows its menu and pages, and what a frame of its race screen costs.

Frames are measured with Mesa's do-nothing driver (GALLIUM_NOOP), which leaves our own work: input,
the race's steps, recording, sound, scene and display.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import inputs
from helpers.desktop import open_desktop
from report import Table, Target, UnavailableError
from timing import RUNS, in_child

FRAMES = 1200
PAGES = [
    *([page] for page in ("Single race", "Time attack", "Top tens", "Replays", "Network")),
    ["Single race", "Track"],
    ["Single race", "Car"],
    ["Championship", "Start"],
]
TRACKS = ("rustbelt", "caldera")  # the usual one, and the most animated of those at night


def seconds_to_menu(desktop, **environment):
    started = time.perf_counter()
    with desktop.play(**environment) as game:
        shown = time.perf_counter() - started
        game.press("Escape", "Return")
        game.ended()
    return shown


def frame_costs(track):
    """Milliseconds of CPU on the drawing thread, with a computer driver in the player's car."""
    from helpers.game_in_process import game_in_process

    with game_in_process(inputs.PICTURE, track=track, seed=0) as hands:
        hands.reach("Lap 1")
        session, costs = hands.screen.session, []
        session.race.hand_over(session.players[0])
        # Or the results would come up, as they do when no player is left driving.
        type(session).driving = session.players
        for _ in range(FRAMES):
            started = time.thread_time()
            session.controllers[session.players[0]].drive(1 / 64)  # as if the keys were in use
            hands.frames(1, 1 / 60)
            costs.append(time.thread_time() - started)
        assert hands.screen.session is session
    return np.array(costs) * 1000


def page_costs(game, recording, count):
    """Milliseconds of CPU on the drawing thread, for the frame in which each page opens."""
    from podrace.game.recordings import Recordings

    from helpers.game_in_process import game_in_process

    Recordings().folder.mkdir(parents=True)
    for number in range(count):
        shutil.copyfile(recording, Recordings().folder / f"{number}.podrec")
    costs = {}
    with game_in_process(inputs.PICTURE, game=game) as hands:
        hands.loop.ui.warm_up.wait()
        hands.until(lambda: hands.app.catalogue.loaded, "the track")
        hands.frames(3, 1)
        for *way, page in PAGES:
            hands.select(*way)
            hands.go_to(page)
            started = time.thread_time()
            hands.press("return")
            costs[page] = 1000 * (time.thread_time() - started)
            hands.press(*["escape"] * (len(way) + 1))
    return costs


def run():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        raise UnavailableError("needs Xvfb and xdotool")
    tracks = {name: name for name in TRACKS} | {inputs.LARGE.name: str(inputs.LARGE.track_file)}
    with TemporaryDirectory() as folder, open_desktop(Path(folder), inputs.PICTURE) as desktop:
        quiet = desktop.environment(GALLIUM_NOOP="1")
        runs = [[in_child(frame_costs, t, **quiet) for t in tracks.values()] for _ in range(RUNS)]
        pages = []
        for size in inputs.SIZES:
            home = quiet | {"PODRACE_HOME": f"{folder}/{size.name}"}
            given = size.game, inputs.SMALL.recording, 20 * size.times
            pages.append(in_child(page_costs, *given, **home))
        starts = {
            "First run, while it compiles": {"PODRACE_CACHE": f"{folder}/empty"},
            "Later": {},
            "With the large game": {"PODRACE_GAME": str(inputs.LARGE.game)},
        }
        menus = {name: seconds_to_menu(desktop, **start) for name, start in starts.items()}
    # The race is the same each time, so a frame's least cost is free of the host's other work.
    least, single = np.min(runs, axis=0), np.percentile(runs, 99, axis=2).max(axis=0)
    rows = [
        [name, each.mean(), np.percentile(each, 99), each.max(), noisy]
        for name, each, noisy in zip(tracks, least, single, strict=True)
    ]
    header = ["Track", "A frame, ms", "99% under", "Worst", "99% under, in the noisiest run"]
    yield Table("play", header, rows)
    yield Table("menu", ["Start", "To the menu, s"], list(menus.items()))
    header = ["Opening, ms", "20 tracks and recordings", "200"]
    yield Table("pages", header, [[page, *(each[page] for each in pages)] for page in pages[0]])
    slowest = max(row[2] for row in rows)
    yield Target("A frame of the race screen, 99% under, ms (worst track)", slowest, most=3)
    yield Target("To the menu, s (worst start)", max(menus.values()), most=2)
