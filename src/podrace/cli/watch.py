"""`podrace watch`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from podrace.cli.options import ForceOption, GameOption, TrackOption, parse_size
from podrace.game.scene.camera_kind import CameraKind
from podrace.game.watch.choices import WatchChoices


def watch(
    file: Annotated[Path, Argument(help="A recording, a ghost or a trace.", show_default=False)],
    at: Annotated[float, Option(metavar="SECONDS", help="Where to start in the race.")] = 0,
    screenshot: Annotated[
        Path | None, Option(metavar="OUT.png", help="Save one picture, with no window.")
    ] = None,
    car: Annotated[
        int | None, Option(metavar="N", help="The car to follow, from 0 in grid order.")
    ] = None,
    camera: Annotated[CameraKind, Option(case_sensitive=False)] = CameraKind.CHASE,
    size: Annotated[
        str | None, Option(metavar="WIDTHxHEIGHT", help="Of the window or the picture.")
    ] = None,
    hud: Annotated[bool, Option(help="Show the race display.")] = True,
    overlay: Annotated[bool, Option("--overlay", help="Show paths, gates and trackers.")] = False,
    track: TrackOption = None,
    reverse: Annotated[bool, Option("--reverse", help="The trace ran the other way.")] = False,
    game: GameOption = None,
    force: ForceOption = False,
) -> None:
    """View a recording or a ghost in 3D."""
    choices = WatchChoices(file, at, car, camera, hud, overlay, parse_size(size))
    from podrace.files.outputs import PICTURE, check_output
    from podrace.game.watch.run import save_screenshot, watch_in_window
    from podrace.replay.playback import open_playback
    from podrace.support.text import printable

    if screenshot is not None:
        check_output(screenshot, PICTURE, game, file, track, force=force)
    playback = open_playback(file, track, game, reverse=reverse or None)
    if screenshot is None:
        watch_in_window(playback, choices, game)
    else:
        save_screenshot(playback, choices, screenshot)
        print(f"Wrote {printable(str(screenshot))}")
