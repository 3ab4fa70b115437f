"""A screen of the test's own, and the real game on it, worked by real key presses."""

import os
import shutil
import struct
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

from helpers.needs import missing
from helpers.waiting import PATIENCE_SECONDS, wait_until


@contextmanager
def open_desktop(folder, size):
    for program in ("Xvfb", "xdotool"):
        if not shutil.which(program):
            missing(program)
    screen = ["-screen", "0", f"{size[0]}x{size[1]}x24", "-fbdir", str(folder)]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            number = server.stdout.readline().decode().strip()
            assert number, "Xvfb did not start"
            yield Desktop(f":{number}", folder, size)
        finally:
            server.terminate()


@contextmanager
def own_desktop(folder, size=(320, 200)):
    """One on which this process opens its windows. On Windows, that is the user's own."""
    if sys.platform == "win32":
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", "1")
            patch.setenv("SDL_AUDIODRIVER", "dummy")
            yield None
        return
    with open_desktop(folder, size) as desktop, pytest.MonkeyPatch.context() as patch:
        for name, value in desktop.environment(SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS="1").items():
            if name.startswith(("DISPLAY", "SDL_")):
                patch.setenv(name, value)
        yield desktop


class Desktop:
    def __init__(self, display, folder, size):
        self.display, self.size = display, size
        self._picture = folder / "Xvfb_screen0"

    def environment(self, **more):
        own = {"DISPLAY": self.display, "SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy"}
        return os.environ | own | more

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self.environment(), capture_output=True, text=True)
        return done.stdout.strip()

    def pixels(self):
        """Rows, columns, RGB. The server keeps its screen as an XWD file, pixels last."""
        content = self._picture.read_bytes()
        width, height = struct.unpack_from(">2I", content, 16)
        stored = np.frombuffer(content[-4 * width * height :], np.uint8)
        return stored.reshape(height, width, 4)[..., 2::-1].astype(int)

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
        self._desktop, self._process = desktop, process
        search = ("search", "--onlyvisible", "--pid", process.pid)
        self.window = None

        def has_drawn():
            self.window = desktop.xdotool(*search).partition("\n")[0]
            return self.window and self.title.startswith("podrace - ")

        self.until(has_drawn, "the window")
        # There is no window manager to give it the keyboard.
        desktop.xdotool("windowfocus", "--sync", self.window)

    @property
    def title(self):
        return self._desktop.xdotool("getwindowname", self.window)

    def until(self, condition, what):
        def while_running():
            assert self._process.poll() is None, f"the game ended: {self._process.stderr.read()}"
            time.sleep(0.05)  # most conditions start xdotool, which would keep a core busy
            return condition()

        return wait_until(while_running, what)

    def shows(self, words):
        """Waits for these words in the title bar, which changes once the screen has been drawn."""
        self.until(lambda: words in self.title, f"{words!r} in the title")

    def press(self, *keys):
        # SDL takes a press in the same millisecond as a release for the keyboard repeating.
        self._desktop.xdotool("key", "--delay", 20, *keys)

    def hold(self, *keys):
        self._desktop.xdotool("keydown", *keys)

    def let_go(self, *keys):
        self._desktop.xdotool("keyup", *keys)

    def ended(self):
        """Its status, output and errors."""
        output, errors = self._process.communicate(timeout=PATIENCE_SECONDS)
        return self._process.returncode, output, errors
