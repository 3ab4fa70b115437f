"""The few SDL 2 calls that pygame does not pass on."""

import ctypes
import sys
from functools import cache

import pygame


@cache
def library() -> ctypes.CDLL:
    """The copy of SDL that pygame has loaded."""
    # Outside Windows, a library's handle also finds the symbols of those that it links to.
    return ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.base.__file__)


def keep_xinput_loaded() -> None:
    """SDL unloads it with the joysticks, though Wine's may have a thread that still runs in it."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.LoadLibraryW("xinput1_4.dll")


def set_vsync(wanted: bool) -> bool:
    """Whether the driver accepted it."""
    return bool(library().SDL_GL_SetSwapInterval(int(wanted)) == 0)


def drawable_size() -> tuple[int, int]:
    """The current window in pixels, which a high-DPI screen has more of than it has points."""
    current_window = library().SDL_GL_GetCurrentWindow
    current_window.restype = ctypes.c_void_p
    width, height = ctypes.c_int(), ctypes.c_int()
    library().SDL_GL_GetDrawableSize(
        ctypes.c_void_p(current_window()), ctypes.byref(width), ctypes.byref(height)
    )
    return width.value, height.value


def key_at(scancode: int) -> int:
    """The key code that the keyboard's layout gives to a position."""
    return int(library().SDL_GetKeyFromScancode(scancode))


class FunctionLoader:
    """Lets ModernGL use the OpenGL that SDL chose, whether that is GLX, EGL, WGL or CGL."""

    def load_opengl_function(self, name: str) -> int:
        address_of = library().SDL_GL_GetProcAddress
        address_of.restype = ctypes.c_void_p
        return address_of(name.encode()) or 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass

    def release(self) -> None:
        pass
