"""Arguments and options that several commands share."""

import re
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

from podrace.replay.conventions import MEANINGS
from podrace.track.choices import MOST_CARS, MOST_LAPS, Damage, Difficulty, Edition

TRACK_HELP = "A track file, a built-in track, or the name of a track in the game folder."
GAME_HELP = (
    "The folder of an installed POD. For an install that needs its CD, give that second."
    " It is remembered, until you give --game none."
)


def _remembered(context: Context, folders: list[Path] | None) -> list[Path] | None:
    if not folders:
        return None
    from podrace.files.game_setting import save_folders, trying_folders
    from podrace.files.installed import chosen_folders

    chosen = chosen_folders(folders)
    if chosen:
        context.obj.enter_context(trying_folders(chosen))
    else:
        save_folders([])
    return chosen or None


TrackArgument = Annotated[str | None, Argument(help=TRACK_HELP, show_default=False)]
TrackOption = Annotated[str | None, Option("--track", metavar="TRACK", help=TRACK_HELP)]
GameOption = Annotated[
    list[Path] | None, Option("--game", metavar="DIR", help=GAME_HELP, callback=_remembered)
]
LapsOption = Annotated[
    int | None, Option("--laps", min=1, max=MOST_LAPS, help="Default: the track's, else 3.")
]
CarsOption = Annotated[int, Option("--cars", min=1, max=MOST_CARS, help="How many cars race.")]
DifficultyOption = Annotated[
    Difficulty, Option("--difficulty", case_sensitive=False, help="Which drivers and lanes.")
]
ReverseOption = Annotated[bool, Option("--reverse", help="Drive the track the other way.")]
EditionOption = Annotated[
    Edition, Option("--edition", case_sensitive=False, help="Whose tracker to follow at forks.")
]
DamageOption = Annotated[
    Damage, Option("--damage", case_sensitive=False, help="Global up to normal; off only on easy.")
]
EliminationOption = Annotated[
    bool, Option("--elimination", help="The last car on each lap is out.")
]
SeedOption = Annotated[
    int, Option("--seed", min=0, max=(1 << 63) - 1, help="The same seed gives the same result.")
]
SizeOption = Annotated[str | None, Option("--size", metavar="WIDTHxHEIGHT", help="Of the window.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
ForceOption = Annotated[
    bool, Option("--force", help="Let an output replace a file of another kind, or an input.")
]
RecordOption = Annotated[
    Path | None, Option("--record", metavar="FILE", help="Write a recording of the race.")
]
TraceReverseOption = Annotated[
    bool | None,
    Option("--reverse/--forwards", help="The way that a trace ran. Default: as its cars drive."),
]


def with_conventions(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a flag for each convention, and passes those set as its `conventions`."""
    own = [each for each in signature(command).parameters.values() if each.name != "conventions"]
    flags = [
        Parameter(
            each.name,
            Parameter.KEYWORD_ONLY,
            default=False,
            annotation=Annotated[bool, Option(f"--{each}", help=meaning)],
        )
        for each, meaning in MEANINGS.items()
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        command(conventions=[each for each in MEANINGS if given.pop(each.name)], **given)

    run.__signature__ = Signature([*own, *flags])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in [*own, *flags]}
    return run


def parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([1-9]\d{0,4})[xX]([1-9]\d{0,4})", text.strip())):
        raise BadParameter("give it like 1280x720", param_hint="--size")
    return int(match[1]), int(match[2])
