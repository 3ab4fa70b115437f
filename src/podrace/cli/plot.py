"""`podrace plot`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from podrace.cli.options import (
    TRACK_HELP,
    DifficultyOption,
    ForceOption,
    GameOption,
    LapsOption,
    ReverseOption,
    SeedOption,
    TrackOption,
)
from podrace.cli.replay import FileArgument, HumansOption, TraceDifficultyOption, TraceEditionOption
from podrace.track.choices import Difficulty

MOST_CASES = 200_000

OutputOption = Annotated[
    Path, Option("-o", "--output", metavar="OUT", help="A PNG, SVG or PDF file.")
]

plot = Typer(no_args_is_help=True, help="Draw a track's race paths, or the places through a race.")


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
    from podrace.plots.paths import plot_paths
    from podrace.plots.picture import check_picture_path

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
