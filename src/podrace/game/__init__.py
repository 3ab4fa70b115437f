"""The game: window, renderer, HUD, input, sound and menus."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
