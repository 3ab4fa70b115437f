"""Watches in a window, or saves pictures without one."""

import math
import os
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import pygame
from PIL import Image

from podrace.files.installed import GameChoice
from podrace.files.kinds import TRACK_SUFFIXES
from podrace.files.media import music_files
from podrace.game.player_settings import open_settings
from podrace.game.scene.camera import Viewport
from podrace.game.scene.snapshot import LONGEST_SIDE, Offscreen, save_image
from podrace.game.sound.cues import Sound, playlist
from podrace.game.watch.remote import Remote
from podrace.game.watch.tour import Tour
from podrace.game.watch.viewer import Viewer, Watchable, WatchChoices, check_choices
from podrace.game.window import Window
from podrace.library import DESCRIPTION_SUFFIXES, game_of, load_cars, load_raceable_track
from podrace.replay.conventions import Convention
from podrace.support.errors import InputError

SCREENSHOT_SIZE = (1280, 720)
_SHEET_PICTURE_SIZE, _MOST_ON_A_SHEET = (384, 216), 400
_MOST_PIXELS_OVERSAMPLED = 2560 * 1440
_KEY_REPEAT_MILLISECONDS = (350, 80)


def open_watchable(
    path: Path,
    track: str | None,
    game: GameChoice,
    reverse: bool | None = None,
    conventions: Collection[Convention] = (),
) -> Watchable:
    """A track is toured, and anything else is played. CSV is a trace, never a centre line."""
    suffix = path.suffix.lower()
    is_name = not (suffix or os.path.exists(path))  # noqa: PTH110 (which would raise)
    if is_name or (suffix in TRACK_SUFFIXES + DESCRIPTION_SUFFIXES and suffix != ".csv"):
        toured = load_raceable_track(path, game)
        return Tour(toured, load_cars(game, toured)[0], bool(reverse))
    from podrace.replay.playback import open_playback

    return open_playback(path, track, game, reverse=reverse, conventions=conventions)


def save_screenshot(
    playback: Watchable, choices: WatchChoices, output: Path, every: float | None = None
) -> None:
    """With `every`, a sheet of pictures so many seconds apart, from `choices.at` to the end."""
    check_choices(playback, choices)
    width, height = choices.size or (SCREENSHOT_SIZE if every is None else _SHEET_PICTURE_SIZE)
    count = 1 if every is None else _pictures_on_sheet(playback.duration - choices.at, every)
    columns = math.isqrt(count - 1) + 1
    rows = -(-count // columns)
    if count > 1 and max(columns * width, rows * height) > LONGEST_SIDE:
        cause = f"{count} pictures of {width}x{height} are over {LONGEST_SIDE} pixels a side"
        raise InputError(output, f"{cause}; raise --every or lower --size")
    oversample = 2 if width * height * count <= _MOST_PIXELS_OVERSAMPLED else 1
    with Offscreen((width, height), oversample) as screen:
        viewer = Viewer(screen.context, playback, choices)
        sheet = Image.new("RGB", (columns * width, rows * height))
        for number in range(count):
            if number:
                viewer.transport.seek(choices.at + number * (every or 0))
                viewer.run_up()
            viewer.draw(screen.viewport)
            sheet.paste(screen.picture(), (number % columns * width, number // columns * height))
    save_image(sheet, output)


def _pictures_on_sheet(seconds: float, every: float) -> int:
    if not every > seconds / _MOST_ON_A_SHEET:
        raise InputError(f"--every {every:g}", f"a sheet holds 1 to {_MOST_ON_A_SHEET} pictures")
    return int(seconds / every) + 1


def watch_in_window(playback: Watchable, choices: WatchChoices, game: GameChoice = None) -> None:
    check_choices(playback, choices)
    settings = open_settings().content
    music = playlist(settings.music_folder, music_files(game_of(playback.track, game)))
    with Window(size=choices.size) as window, closing(Sound(music)) as sound:
        viewer = Viewer(window.context, playback, choices)
        remote = Remote(viewer)
        pygame.key.set_repeat(*_KEY_REPEAT_MILLISECONDS)
        while not (window.closed or remote.done):
            for event in window.events():
                remote.handle(event)
            paused = " (paused)" * viewer.transport.paused
            window.set_title(f"{choices.path.name}: {playback.drivers[viewer.car]}{paused}")
            window.begin()
            remote.draw(Viewport.whole(window.size))
            seconds = window.present()
            remote.advance(seconds)
            viewer.make_noise(sound, seconds)
            sound.send(settings.volume / 100, settings.music_volume / 100)
