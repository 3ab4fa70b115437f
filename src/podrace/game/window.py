"""A resizable window with an OpenGL 3.3 context."""

import os
import time
from contextlib import suppress
from typing import Self

import moderngl
import pygame

from podrace.game import sdl
from podrace.game.scene.gpu import is_software
from podrace.support.errors import InputError, printable

_TITLE = "podrace"
SMALLEST = (320, 200)
_USUAL_SHARE_OF_DESKTOP = 0.75
_USUAL_REFRESH_RATE = 60
_SECONDS_TO_HIDE_POINTER = 2.0
_UNSEEN_DRIVERS = ("offscreen", "dummy", "evdev")
_NO_DISPLAY = "there is none to open a window on"
_SAMPLES = 4
_OPENGL = {
    pygame.GL_CONTEXT_MAJOR_VERSION: 3,
    pygame.GL_CONTEXT_MINOR_VERSION: 3,
    pygame.GL_CONTEXT_PROFILE_MASK: pygame.GL_CONTEXT_PROFILE_CORE,
    pygame.GL_CONTEXT_FLAGS: pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG,  # macOS gives no other
    pygame.GL_DEPTH_SIZE: 24,
    pygame.GL_DOUBLEBUFFER: 1,
}


class Window:
    """Each frame: read `events()`, draw into `begin()`, then `present()`.

    Its `size` is in pixels. ModernGL's own `screen.size` does not follow a resize.
    """

    def __init__(
        self, size: tuple[int, int] | None = None, full_screen: bool = False, vsync: bool = True
    ) -> None:
        _open_display()
        self._window, self._title = _open_window(size or _usual_size()), ""
        self.context = _current_context()
        self.closed = False  # the user has asked to close it
        self.windowed_size: tuple[int, int] = self._window.size
        self.full_screen = False  # for `set_full_screen` to change
        self._presented_at = self._pointed_at = time.perf_counter()
        self.set_vsync(vsync)
        self.set_full_screen(full_screen)
        self._measure()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._window.destroy()
        pygame.display.quit()

    @property
    def width_in_points(self) -> int:
        """What the mouse's position is counted in."""
        return max(self._window.size[0], 1)

    def set_full_screen(self, wanted: bool) -> None:
        """Full screen keeps the desktop's resolution."""
        if wanted == self.full_screen:
            return
        self.full_screen = wanted
        if wanted:
            self._window.set_fullscreen(desktop=True)
        else:
            self._window.set_windowed()

    def set_vsync(self, wanted: bool) -> None:
        accepted = sdl.set_vsync(wanted)
        rate = max(pygame.display.get_desktop_refresh_rates()) or _USUAL_REFRESH_RATE
        # Drivers also accept vsync and then ignore it, so a cap stays just above that rate.
        self._shortest_frame = 1 / (rate * (4 if not wanted else 1.1 if accepted else 1))

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title, self._window.title = title, f"{_TITLE} - {printable(title)}"

    def events(self) -> list[pygame.Event]:
        """What has happened, less what the window handles: closing, F11 and Alt+Enter."""
        arrived, events, now = pygame.event.get(), [], time.perf_counter()
        for event in arrived:
            if event.type == pygame.MOUSEMOTION:
                self._pointed_at = now
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.closed = True
            elif _toggles_full_screen(event):
                self.set_full_screen(not self.full_screen)
            else:
                events.append(event)
        in_use = now - self._pointed_at < _SECONDS_TO_HIDE_POINTER
        if in_use != pygame.mouse.get_visible():
            pygame.mouse.set_visible(in_use)
        if arrived:  # as one does with any change of size
            self._measure()
        return events

    def _measure(self) -> None:
        width, height = sdl.drawable_size()
        self.size = max(width, 1), max(height, 1)
        if not self.full_screen:
            self.windowed_size = self._window.size

    def begin(self) -> moderngl.Framebuffer:
        """The window's framebuffer: bound, with a viewport that covers it, and not cleared."""
        screen = self.context.screen
        screen.scissor = None  # type: ignore[assignment]
        screen.viewport = (0, 0, *self.size)
        screen.use()
        return screen

    def present(self) -> float:
        """Shows the frame, and returns the seconds since the one before."""
        self._window.flip()
        time.sleep(max(0.0, self._presented_at + self._shortest_frame - time.perf_counter()))
        before, self._presented_at = self._presented_at, time.perf_counter()
        return self._presented_at - before


def _open_display() -> None:
    os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
    os.environ["SDL_VIDEO_X11_WMCLASS"] = "podrace"  # pygame would call it __main__.py
    try:
        pygame.display.init()
    except pygame.error as error:
        raise InputError("display", f"{_NO_DISPLAY} ({error})") from error
    # With no display, SDL falls back on a driver whose windows nobody can see.
    if pygame.display.get_driver() in _UNSEEN_DRIVERS:
        pygame.display.quit()
        raise InputError("display", f"{_NO_DISPLAY} (check DISPLAY or WAYLAND_DISPLAY)")


def _open_window(size: tuple[int, int]) -> pygame.Window:
    width, height = map(min, size, pygame.display.get_desktop_sizes()[0])
    try:
        window = _smoothest_window((max(width, SMALLEST[0]), max(height, SMALLEST[1])))
    except pygame.error as error:
        pygame.display.quit()
        cause = f"this display does not have it; install a graphics driver or Mesa ({error})"
        raise InputError("OpenGL 3.3", cause) from error
    window.minimum_size = SMALLEST
    window.set_icon(_icon())
    window.show()
    pygame.key.stop_text_input()
    return window


def _smoothest_window(size: tuple[int, int]) -> pygame.Window:
    """Only a window can tell which renderer it has, and its samples are fixed when it is made."""
    plain = _hidden_window(size, samples=0)
    # Multisampling would cost a software renderer much of its frame rate.
    if is_software(_current_context()):
        return plain
    plain.destroy()
    with suppress(pygame.error):
        return _hidden_window(size, _SAMPLES)
    return _hidden_window(size, samples=0)


def _hidden_window(size: tuple[int, int], samples: int) -> pygame.Window:
    sampling = {pygame.GL_MULTISAMPLEBUFFERS: samples > 0, pygame.GL_MULTISAMPLESAMPLES: samples}
    for attribute, wanted in (_OPENGL | sampling).items():
        pygame.display.gl_set_attribute(attribute, wanted)
    kind = {"opengl": True, "resizable": True, "allow_high_dpi": True, "hidden": True}
    return pygame.Window(_TITLE, size, pygame.WINDOWPOS_CENTERED, **kind)


def _current_context() -> moderngl.Context:
    moderngl.init_context(sdl.FunctionLoader())
    return moderngl.get_context()


def _icon() -> pygame.Surface:
    """A chequered flag in the game's colours."""
    flag = pygame.Surface((4, 4))
    for square in range(16):
        row, column = divmod(square, 4)
        flag.set_at((column, row), "gray8" if (row + column) % 2 else "darkgoldenrod1")
    return pygame.transform.scale(flag, (64, 64))


def _usual_size() -> tuple[int, int]:
    width, height = pygame.display.get_desktop_sizes()[0]
    height = round(min(height, width * 9 / 16) * _USUAL_SHARE_OF_DESKTOP)
    return round(height * 16 / 9), height


def _toggles_full_screen(event: pygame.Event) -> bool:
    if event.type != pygame.KEYDOWN:
        return False
    alt_enter = event.key == pygame.K_RETURN and event.mod & pygame.KMOD_ALT
    return bool(event.key == pygame.K_F11 or alt_enter)
