"""`podrace play`"""

import json
import signal
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from podrace.cli.options import (
    CarsOption,
    DifficultyOption,
    EditionOption,
    ForceOption,
    GameOption,
    JsonOption,
    LapsOption,
    RecordOption,
    ReverseOption,
    SeedOption,
    TrackArgument,
    parse_size,
)
from podrace.track.choices import MOST_CARS, Difficulty, Edition


def play(
    context: Context,
    track: TrackArgument = None,
    game: GameOption = None,
    laps: LapsOption = None,
    cars: CarsOption = MOST_CARS,
    difficulty: DifficultyOption = Difficulty.NORMAL,
    reverse: ReverseOption = False,
    edition: EditionOption = Edition.GOLD,
    seed: SeedOption = 0,
    record: RecordOption = None,
    ghost: Annotated[
        Path | None, Option(metavar="FILE", help="Time attack against this ghost or recording.")
    ] = None,
    size: Annotated[str | None, Option(metavar="WIDTHxHEIGHT", help="Of the window.")] = None,
    full_screen: Annotated[
        bool | None, Option("--full-screen/--windowed", help="Default: as last time.")
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Drive. With a TRACK the race starts at once; without one, the menu opens."""
    from podrace.game.launch import Launch
    from podrace.game.play import play

    def given(option: str) -> bool:
        source = context.get_parameter_source(option)
        return source is not None and source.name != "DEFAULT"

    choices = {"laps": laps, "cars": cars, "difficulty": difficulty, "reverse": reverse}
    launch = Launch(
        track=track,
        game=game,
        choices={option: choice for option, choice in choices.items() if given(option)},
        edition=edition,
        seed=seed if given("seed") else None,
        record=record,
        force=force,
        ghost=ghost,
        size=parse_size(size),
        full_screen=full_screen,
    )
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # which SDL then turns into quitting
    last = play(launch)
    if as_json:
        results = [asdict(result) for result in last.results] if last else []
        print(json.dumps({"results": results, "digest": last and last.digest}))
