"""Watches in a window, or saves one picture without one."""

from contextlib import closing
from pathlib import Path

import pygame

from podrace.files.installed import GameChoice
from podrace.files.media import music_files
from podrace.game.player_settings import open_settings
from podrace.game.scene.camera import Viewport
from podrace.game.scene.snapshot import Offscreen
from podrace.game.sound.cues import Sound
from podrace.game.watch.remote import Remote
from podrace.game.watch.viewer import Viewer, WatchChoices, check_choices
from podrace.game.window import Window
from podrace.library import game_of
from podrace.replay.playback import Playback
from podrace.support.errors import printable

SCREENSHOT_SIZE = (1280, 720)
_MOST_PIXELS_OVERSAMPLED = 2560 * 1440
_KEY_REPEAT_MILLISECONDS = (350, 80)


def save_screenshot(playback: Playback, choices: WatchChoices, output: Path) -> None:
    check_choices(playback, choices)
    size = choices.size or SCREENSHOT_SIZE
    with Offscreen(size, 2 if size[0] * size[1] <= _MOST_PIXELS_OVERSAMPLED else 1) as screen:
        viewer = Viewer(screen.context, playback, choices)
        viewer.draw(screen.viewport)
        screen.save(output)


def watch_in_window(playback: Playback, choices: WatchChoices, game: GameChoice = None) -> None:
    check_choices(playback, choices)
    settings = open_settings().content
    music = music_files(game_of(playback.track, game))
    with Window(size=choices.size) as window, closing(Sound(music)) as sound:
        viewer = Viewer(window.context, playback, choices)
        remote = Remote(viewer)
        pygame.key.set_repeat(*_KEY_REPEAT_MILLISECONDS)
        while not (window.closed or remote.done):
            for event in window.events():
                remote.handle(event)
            window.set_title(_title(viewer, choices.path))
            window.begin()
            remote.draw(Viewport.whole(window.size))
            seconds = window.present()
            remote.advance(seconds)
            viewer.make_noise(sound, seconds)
            sound.send(settings.volume / 100, settings.music_volume / 100)


def _title(viewer: Viewer, path: Path) -> str:
    paused = " (paused)" if viewer.transport.paused else ""
    return printable(f"podrace - {path.name}: {viewer.playback.drivers[viewer.car]}{paused}")
