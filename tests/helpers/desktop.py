"""A screen of the test's own, and the real game on it, worked by real key presses."""

import os
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from helpers.needs import missing
from helpers.waiting import PATIENCE_SECONDS, wait_until
from helpers.windows_desktop import Windows

_TURN_AT_THE_DESKTOP = FileLock(Path(tempfile.gettempdir(), "podrace-tests-desktop.lock"))


@contextmanager
def open_desktop(folder, size):
    """Windows has only the user's own, so there the processes of a run take turns at it."""
    if sys.platform == "win32":
        with _TURN_AT_THE_DESKTOP:
            yield Desktop(Windows(), size)
        return
    for program in ("Xvfb", "xdotool"):
        if not shutil.which(program):
            missing(program)
    screen = ["-screen", "0", f"{size[0]}x{size[1]}x24", "-fbdir", str(folder)]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            number = server.stdout.readline().decode().strip()
            assert number, "Xvfb did not start"
            yield Desktop(Xvfb(f":{number}", folder), size)
        finally:
            server.terminate()


@contextmanager
def own_desktop(folder, size=(320, 200)):
    """One on which this process opens its windows."""
    with open_desktop(folder, size) as desktop, pytest.MonkeyPatch.context() as patch:
        for name, value in desktop.environment(SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS="1").items():
            if name.startswith(("DISPLAY", "SDL_")):
                patch.setenv(name, value)
        yield desktop


class Xvfb:
    def __init__(self, display, folder):
        self.variables = {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
        self._picture = folder / "Xvfb_screen0"

    def xdotool(self, *arguments):
        command, environment = ["xdotool", *map(str, arguments)], os.environ | self.variables
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.stdout.strip()

    def find(self, pid):
        return self.xdotool("search", "--onlyvisible", "--pid", pid).partition("\n")[0]

    def title(self, window):
        return self.xdotool("getwindowname", window)

    def focus(self, window):
        self.xdotool("windowfocus", "--sync", window)

    def press(self, *keys):
        # SDL takes a press in the same millisecond as a release for the keyboard repeating.
        self.xdotool("key", "--delay", 20, *keys)

    def hold(self, *keys):
        self.xdotool("keydown", *keys)

    def let_go(self, *keys):
        self.xdotool("keyup", *keys)

    def pixels(self):
        """Rows, columns, RGB. The server keeps its screen as an XWD file, pixels last."""
        content = self._picture.read_bytes()
        width, height = struct.unpack_from(">2I", content, 16)
        stored = np.frombuffer(content[-4 * width * height :], np.uint8)
        return stored.reshape(height, width, 4)[..., 2::-1].astype(int)


class Desktop:
    def __init__(self, screen, size):
        self.screen, self.size, self.pixels = screen, size, screen.pixels

    def environment(self, **more):
        return os.environ | self.screen.variables | {"SDL_AUDIODRIVER": "dummy"} | more

    @contextmanager
    def play(self, *arguments, command="play", **environment):
        size = "x".join(map(str, self.size))
        words = [sys.executable, "-m", "podrace", command, "--size", size, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(words, env=self.environment(**environment), **pipes) as process:
            try:
                yield RunningGame(self, process)
            finally:
                process.kill()


class RunningGame:
    def __init__(self, desktop, process):
        self._screen, self._process = desktop.screen, process
        self.press, self.hold = self._screen.press, self._screen.hold
        self.let_go = self._screen.let_go
        self.window = None

        def has_drawn():
            self.window = self._screen.find(process.pid)
            return self.window and self.title.startswith("podrace - ")

        self.until(has_drawn, "the window")
        # There is no window manager to give it the keyboard.
        self._screen.focus(self.window)

    @property
    def title(self):
        return self._screen.title(self.window)

    def until(self, condition, what):
        def while_running():
            assert self._process.poll() is None, f"the game ended: {self._process.stderr.read()}"
            time.sleep(0.05)  # most conditions start xdotool, which would keep a core busy
            return condition()

        return wait_until(while_running, what)

    def shows(self, words):
        """Waits for these words in the title bar, which changes once the screen has been drawn."""
        self.until(lambda: words in self.title, f"{words!r} in the title")

    def ended(self):
        """Its status, output and errors."""
        output, errors = self._process.communicate(timeout=PATIENCE_SECONDS)
        return self._process.returncode, output, errors
