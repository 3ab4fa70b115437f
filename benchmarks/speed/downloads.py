"""How soon each download shows its menu, and ends its first race, for a player who is new to it.

It builds both, unless PODRACE_DOWNLOADS names a folder that has them. Windows' runs under Wine.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

import psutil

import inputs
from helpers.desktop import open_desktop
from helpers.waiting import wait_until
from report import Table, Target, UnavailableError
from timing import RUNS

PACKAGING = Path(__file__).parents[2] / "packaging"
sys.path.append(str(PACKAGING))


def archive_of(system, scratch):
    folder = Path(os.environ.get("PODRACE_DOWNLOADS", scratch))
    if not any(folder.glob(f"podrace-*-{system}.*")):
        command = [sys.executable, PACKAGING / "bundle.py", system, folder]
        subprocess.run(command, stdout=sys.stderr, check=True)
    return max(folder.glob(f"podrace-*-{system}.*"))


def as_new_player(environment, scratch):
    folder = mkdtemp(dir=scratch)
    return environment | {"PODRACE_CACHE": f"{folder}/cache", "PODRACE_HOME": f"{folder}/home"}


def seconds_to_menu(command, environment, screen):
    def menu():
        time.sleep(0.03)  # or xdotool would keep a core busy
        windows = screen.xdotool("search", "--onlyvisible", "--class", "").split()
        return next((each for each in windows if "Main menu" in screen.title(each)), None)

    started = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL):
        window = wait_until(menu, "the menu")
        shown = time.perf_counter() - started
        psutil.Process(int(screen.xdotool("getwindowpid", window))).kill()
    wait_until(lambda: not menu(), "the window to close")
    return shown


def seconds_to_race(command, environment):
    started = time.perf_counter()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)  # as Wine needs
    with subprocess.Popen([*command, "race"], env=environment, **pipes) as race:
        if race.wait():  # Wine's desktop may hold the pipes open for longer
            raise SystemExit(f"The download's race failed:\n{race.stderr.read().decode()}")
        return time.perf_counter() - started


def times(system, scratch, desktop):
    from wine import wine_environment

    archive = archive_of(system, scratch)
    shutil.unpack_archive(archive, scratch / system)
    (top,) = (scratch / system).iterdir()
    command = click = [top / "podrace"]
    environment = desktop.environment()
    if system == "windows":
        # Like a double click, `start` gives the program a console of its own.
        command = ["wine", top / "podrace.exe"]
        click = ["wine", "start", "/wait", f"Z:{top / 'podrace.exe'}"]
        prefix = scratch / "wine"
        with patch.dict(os.environ, DISPLAY=environment["DISPLAY"], SDL_AUDIODRIVER="dummy"):
            environment = wine_environment(prefix)
    players = [as_new_player(environment, scratch) for _ in range(2 * RUNS)]
    menu = min(seconds_to_menu(click, each, desktop.screen) for each in players[:RUNS])
    race = min(seconds_to_race(command, each) for each in players[RUNS:])
    return archive.stat().st_size / 1e6, menu, race


def run():
    if not all(map(shutil.which, ("Xvfb", "xdotool", "wine"))):
        raise UnavailableError("needs Xvfb, xdotool and Wine")
    names = {"linux": "Linux", "windows": "Windows, under Wine"}
    with TemporaryDirectory() as folder, open_desktop(Path(folder), inputs.PICTURE) as desktop:
        rows = [[name, *times(system, Path(folder), desktop)] for system, name in names.items()]
    header = ["Download", "MB", "A double click to the menu, s", "The first `race`, s"]
    yield Table("downloads", header, rows)
    for column, what, most in ((1, "MB", 175), (2, "to the menu, s", 3), (3, "first race, s", 3)):
        yield Target(f"A download, {what} (worst)", max(row[column] for row in rows), most=most)
