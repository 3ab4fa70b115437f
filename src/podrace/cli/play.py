"""`podrace play` and `podrace watch`"""

import json
import signal
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from podrace.cli import options
from podrace.game.scene.camera_kind import CameraKind
from podrace.replay.conventions import Convention
from podrace.support.errors import InputError, printable
from podrace.track.choices import MOST_CARS, Damage, Difficulty, Edition, offered_damage

if TYPE_CHECKING:
    from podrace.game.app import Launch

_SEED = Option(min=0, max=options.LARGEST_SEED, help="Default: a new one for each race.")


def play(
    context: Context,
    track: options.TrackArgument = None,
    game: options.GameOption = None,
    laps: options.LapsOption = None,
    cars: options.CarsOption = MOST_CARS,
    difficulty: options.DifficultyOption = Difficulty.NORMAL,
    reverse: options.ReverseOption = False,
    damage: options.DamageOption = Damage.SECTOR,
    edition: options.EditionOption = Edition.GOLD,
    seed: Annotated[int | None, _SEED] = None,
    record: options.RecordOption = None,
    ghost: Annotated[
        Path | None, Option(metavar="FILE", help="Time attack against this ghost or recording.")
    ] = None,
    size: options.SizeOption = None,
    full_screen: Annotated[
        bool | None, Option("--full-screen/--windowed", help="Default: as last time.")
    ] = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
    dialogs: Annotated[bool, Option("--dialogs", help="Also show errors in a window.")] = False,
) -> None:
    """Drive. With a TRACK the race starts at once; without one, the menu opens."""
    from podrace.game.app import Launch

    def given(option: str) -> bool:
        source = context.get_parameter_source(option)
        return source is not None and source.name != "DEFAULT"

    if track or given("difficulty"):  # or else the menu's difficulty decides
        offered_damage(damage, difficulty)
    rules = {"laps": laps, "cars": cars, "difficulty": difficulty, "reverse": reverse}
    choices = rules | {"damage": damage}
    launch = Launch(
        track=track,
        game=game,
        choices={option: choice for option, choice in choices.items() if given(option)},
        edition=edition,
        seed=seed,
        record=record,
        force=force,
        ghost=ghost,
        size=options.parse_size(size),
        full_screen=full_screen,
    )
    run_game(launch, as_json, dialogs)


def run_game(launch: "Launch", as_json: bool, dialogs: bool = False) -> None:
    from podrace.game.crashes import reporting_crashes

    with reporting_crashes(dialogs):
        from podrace.game.main_loop import play

        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # which SDL then turns into quitting
        last = play(launch)
    if as_json:
        results = [asdict(result) for result in last.results] if last else []
        print(json.dumps({"results": results, "digest": last and last.digest}))


@options.with_conventions
def watch(
    file: Annotated[
        Path, Argument(help="A recording, a ghost, a trace, or a track.", show_default=False)
    ],
    at: Annotated[float, Option(metavar="SECONDS", help="Where to start in the race.")] = 0,
    screenshot: Annotated[
        Path | None, Option(metavar="OUT.png", help="Save one picture, with no window.")
    ] = None,
    every: Annotated[
        float | None, Option(metavar="SECONDS", help="Save a sheet of pictures so far apart.")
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
    track: options.TrackOption = None,
    reverse: Annotated[
        bool | None, Option("--reverse/--forwards", help="The way that a trace or a track goes.")
    ] = None,
    game: options.GameOption = None,
    force: options.ForceOption = False,
    conventions: Sequence[Convention] = (),
) -> None:
    """View a recording or a ghost in 3D, or fly round a track."""
    from podrace.files.outputs import PICTURE, check_output
    from podrace.game.watch.viewer import WatchChoices
    from podrace.game.watch.watching import open_watchable, save_screenshot, watch_in_window

    choices = WatchChoices(file, at, car, camera, hud, overlay, options.parse_size(size))
    if screenshot is not None:
        check_output(screenshot, PICTURE, game, file, track, force=force)
    elif every is not None:
        raise InputError("--every", "it needs --screenshot")
    playback = open_watchable(file, track, game, reverse, conventions)
    if screenshot is None:
        watch_in_window(playback, choices, game)
    else:
        save_screenshot(playback, choices, screenshot, every)
        print(f"Wrote {printable(str(screenshot))}")
