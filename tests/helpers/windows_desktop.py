"""What Xvfb and xdotool do for the tests elsewhere, done on the user's own Windows desktop."""

import ctypes
import os
import time
from ctypes import byref, wintypes

import numpy as np
import psutil
from PIL import ImageGrab

_KEY_DOWN, _KEY_UP = 0x100, 0x101
_ARROWS = {"Left": 0x25, "Up": 0x26, "Right": 0x27, "Down": 0x28}
_KEYS = {"Return": 0x0D, "Escape": 0x1B, "space": 0x20, **_ARROWS}
_EXTENDED, _RELEASED = 1 << 24, 0b11 << 30


class Windows:
    def __init__(self):
        self._user32 = ctypes.windll.user32
        self._user32.SetProcessDPIAware()  # as the game is, so that both count in pixels
        self._latest = None
        self.variables = {}

    def find(self, pid):
        """In a virtual environment, Python runs as the child of a small program."""
        family = {pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))}
        window, owner = None, wintypes.DWORD()
        while window := self._user32.FindWindowExW(None, window, None, None):
            self._user32.GetWindowThreadProcessId(window, byref(owner))
            if owner.value in family and self._user32.IsWindowVisible(window):
                return window
        return None

    def title(self, window):
        text = ctypes.create_unicode_buffer(512)
        self._user32.InternalGetWindowText(window, text, len(text))
        return text.value

    def focus(self, window):
        self._latest = window

    def press(self, *keys):
        for key in keys:
            self.hold(key)
            self.let_go(key)

    def hold(self, *keys):
        self._post(_KEY_DOWN, 0, keys)

    def let_go(self, *keys):
        self._post(_KEY_UP, _RELEASED, keys)

    def pixels(self):
        """Of the window that has the focus, or else this process's."""
        window = self._latest or self.find(os.getpid())
        corner, inside = wintypes.POINT(), wintypes.RECT()
        self._user32.ClientToScreen(window, byref(corner))
        self._user32.GetClientRect(window, byref(inside))
        area = corner.x, corner.y, corner.x + inside.right, corner.y + inside.bottom
        return np.asarray(ImageGrab.grab(area)).astype(int)

    def _post(self, message, flags, keys):
        for key in keys:
            code = _KEYS.get(key) or ord(key.upper())
            position = self._user32.MapVirtualKeyW(code, 0) << 16 | _EXTENDED * (key in _ARROWS)
            self._user32.PostMessageW(self._latest, message, code, flags | position | 1)
            time.sleep(0.01)
