"""Arguments and options that several commands share."""

import re
from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Context, Option

from podrace.replay.conventions import MEANINGS, Convention
from podrace.track.choices import LARGEST_SEED as LARGEST_SEED
from podrace.track.choices import MOST_CARS, MOST_LAPS, Damage, Difficulty, Edition, offered_damage

if TYPE_CHECKING:
    from podrace.sim.settings import RaceSettings

Command = Callable[..., None]

TRACK_HELP = "A track file, a built-in track, or the name of a track in the game folder."
ELIMINATION_HELP = "The last car on each lap is out."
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
SeedOption = Annotated[
    int, Option("--seed", min=0, max=LARGEST_SEED, help="The same seed gives the same result.")
]
SizeOption = Annotated[str | None, Option("--size", metavar="WIDTHxHEIGHT", help="Of the window.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
ForceOption = Annotated[
    bool, Option("--force", help="Let an output replace a file of another kind, or an input.")
]
RecordOption = Annotated[
    Path | None, Option("--record", metavar="FILE", help="Write a recording of the race.")
]


def option_group(
    name: str, gather: Callable[..., object], options: Iterable[Parameter] = ()
) -> Callable[[Command], Command]:
    """Gives a command the options of `gather`, and passes it what that returns as `name`."""
    group = list(options or signature(gather).parameters.values())

    def expanded(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            gathered = gather(**{each.name: given.pop(each.name) for each in group})
            command(**given, **{name: gathered})

        listed = [
            each.replace(kind=Parameter.KEYWORD_ONLY)
            for own in signature(command).parameters.values()
            for each in (group if own.name == name else [own])
        ]
        run.__signature__ = Signature(listed)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in listed}
        return run

    return expanded


def _race_settings(
    laps: LapsOption = None,
    cars: CarsOption = MOST_CARS,
    difficulty: DifficultyOption = Difficulty.NORMAL,
    reverse: ReverseOption = False,
    edition: EditionOption = Edition.GOLD,
    seed: SeedOption = 0,
    damage: DamageOption = Damage.SECTOR,
    elimination: Annotated[bool, Option("--elimination", help=ELIMINATION_HELP)] = False,
) -> "RaceSettings":
    from podrace.sim.settings import RaceSettings

    damage = offered_damage(damage, difficulty)
    return RaceSettings(laps, cars, difficulty, reverse, edition, seed, damage, elimination)


def _flag(convention: Convention) -> Parameter:
    option = Annotated[bool, Option(f"--{convention}", help=MEANINGS[convention])]
    return Parameter(convention.name, Parameter.KEYWORD_ONLY, default=False, annotation=option)


with_race_settings = option_group("settings", _race_settings)
with_conventions = option_group(
    "conventions", lambda **flags: [c for c in Convention if flags[c.name]], map(_flag, Convention)
)


def parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([1-9]\d{0,4})[xX]([1-9]\d{0,4})", text.strip())):
        raise BadParameter("give it like 1280x720", param_hint="--size")
    return int(match[1]), int(match[2])
