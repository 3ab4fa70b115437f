"""`podrace replay` and `podrace plot`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from podrace.cli.options import (
    TRACK_HELP,
    DifficultyOption,
    ForceOption,
    GameOption,
    JsonOption,
    LapsOption,
    ReverseOption,
    SeedOption,
    TrackOption,
)
from podrace.track.choices import Difficulty, Edition

FileArgument = Annotated[Path, Argument(help="A recording, a trace (CSV) or a ghost (GHT, SEQ).")]
HumansOption = Annotated[
    list[int] | None,
    Option("--human", metavar="CAR", help="Move this car of a trace with the player's follower."),
]
TraceDifficultyOption = Annotated[
    Difficulty | None,
    Option("--difficulty", case_sensitive=False, help="A trace's. Default: normal."),
]
TraceEditionOption = Annotated[
    Edition | None, Option("--edition", case_sensitive=False, help="A trace's. Default: gold.")
]

MOST_CASES = 200_000

OutputOption = Annotated[
    Path, Option("-o", "--output", metavar="OUT", help="A PNG, SVG or PDF file.")
]

plot = Typer(no_args_is_help=True, help="Draw a track's race paths, or the places through a race.")


def replay(
    file: FileArgument,
    track: TrackOption = None,
    game: GameOption = None,
    humans: HumansOption = None,
    laps: LapsOption = None,
    difficulty: TraceDifficultyOption = None,
    reverse: ReverseOption = False,
    edition: TraceEditionOption = None,
    run: Annotated[int | None, Option(min=1, help="Which of a ghost's runs, from 1.")] = None,
    require: Annotated[
        float,
        Option(min=0, max=1, metavar="SHARE", help="Exit 1 if any field agrees in less than this."),
    ] = 1.0,
    simulate: Annotated[
        bool, Option(help="Also simulate a recording again from its controls.")
    ] = True,
    states: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write our state for each row of the file.")
    ] = None,
    trace: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Also write a recording as a trace.")
    ] = None,
    rate: Annotated[
        float | None, Option(help="That trace's samples a second. Default: every frame.")
    ] = None,
    lanes: Annotated[bool, Option(help="Give that trace the lanes and trackers.")] = True,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run the rules over a recording, a trace or a ghost, and compare."""
    from podrace.replay.replaying import replay_file
    from podrace.replay.written import Written

    written = Written(states, trace, rate, lanes)
    written.check(file, track, game, force)
    found = replay_file(
        file,
        track,
        game=game,
        humans=humans or (),
        laps=laps,
        reverse=reverse or None,
        difficulty=difficulty,
        edition=edition,
        run=run,
        simulate=simulate,
    )
    written.write(found)
    if as_json:
        print(json.dumps(found.as_json()))
    else:
        from podrace.cli.tables import print_replay

        print_replay(found)
    if not found.agrees(require):
        raise Exit(1)


@plot.command()
def paths(
    track: Annotated[str, Argument(help=TRACK_HELP)],
    output: OutputOption,
    cases: Annotated[
        int, Option(min=0, max=MOST_CASES, metavar="N", help="Follower cases to draw over them.")
    ] = 0,
    game: GameOption = None,
    difficulty: DifficultyOption = Difficulty.NORMAL,
    reverse: ReverseOption = False,
    seed: SeedOption = 0,
    force: ForceOption = False,
) -> None:
    """Draw the race paths."""
    from podrace.library import load_track
    from podrace.plots.picture import check_picture_path
    from podrace.plots.race_paths import plot_paths

    check_picture_path(output, game, [track], force)
    loaded = load_track(track, game)
    plot_paths(loaded, output, reverse=reverse, difficulty=difficulty, cases=cases, seed=seed)


@plot.command()
def places(
    file: FileArgument,
    output: OutputOption,
    track: TrackOption = None,
    game: GameOption = None,
    humans: HumansOption = None,
    laps: LapsOption = None,
    difficulty: TraceDifficultyOption = None,
    reverse: ReverseOption = False,
    edition: TraceEditionOption = None,
    force: ForceOption = False,
) -> None:
    """Draw the cars' places through a race."""
    from podrace.plots.picture import check_picture_path
    from podrace.plots.places import plot_places
    from podrace.replay.replaying import replay_file

    check_picture_path(output, game, [file, track], force)
    replay = replay_file(
        file,
        track,
        game=game,
        humans=humans or (),
        laps=laps,
        reverse=reverse or None,
        difficulty=difficulty,
        edition=edition,
        simulate=False,
    )
    plot_places(replay, output)
