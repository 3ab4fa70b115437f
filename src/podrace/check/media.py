"""Says why a menu picture or the music will be left out. Neither is ever a fault."""

import os
from pathlib import Path

from podrace.files.installed import Game
from podrace.files.media import menu_picture
from podrace.support.errors import InputError


def picture_notes(path: Path, game: Game | None) -> list[str]:
    """For a track's file or a car's."""
    try:
        menu_picture(game if game and game.holds(path) else None, path.stem)
    except InputError as error:
        return [f"its menu picture is left out: the .IMG file {error.cause}"]
    return []


def music_notes(path: Path) -> list[str]:
    """Opens it with the decoder that the game uses, on no real device."""
    os.environ.update(SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
    import pygame

    try:
        pygame.mixer.init()
        pygame.mixer.music.load(path)
    except (pygame.error, OSError):
        return ["is left out: it does not open as music"]
    finally:
        pygame.mixer.quit()
    return []
