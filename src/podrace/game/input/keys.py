"""Names keys by where they are, so that W, A, S and D stay together on any layout."""

import pygame

from podrace.game import sdl

_PREFIX = "KSCAN_"
# Where pygame has two names for one key, the later in the alphabet wins.
_SCANCODES = {
    name.removeprefix(_PREFIX): getattr(pygame, name)
    for name in sorted(dir(pygame))
    if name.startswith(_PREFIX)
}
_NAMES = {scancode: name for name, scancode in _SCANCODES.items()}


def key_name(scancode: int) -> str:
    """What the key is called in stored bindings."""
    return _NAMES.get(scancode, f"key {scancode}")


def key_label(name: str) -> str:
    """What is printed on the key, on this keyboard."""
    if name not in _SCANCODES:
        return name
    return pygame.key.name(sdl.key_at(_SCANCODES[name]), use_compat=False) or name
