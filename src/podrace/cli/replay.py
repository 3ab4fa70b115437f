"""`podrace replay` and `podrace plot`"""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from podrace.cli import options
from podrace.replay.conventions import Convention
from podrace.support.errors import InputError
from podrace.track.choices import Difficulty, Edition

if TYPE_CHECKING:
    from podrace.replay.drive import ReplayOptions

MOST_CASES = 200_000

FileArgument = Annotated[Path, Argument(help="A recording, a trace (CSV) or a ghost (GHT, SEQ).")]
OutputOption = Annotated[
    Path, Option("-o", "--output", metavar="OUT", help="A PNG, SVG or PDF file.")
]
_HUMAN = Option(
    "--human", metavar="CAR", help="Move this car of a trace with the player's follower."
)
_DIFFICULTY = Option(case_sensitive=False, help="A trace's. Default: normal.")
_WAY = Option("--reverse/--forwards", help="The way that a trace ran. Default: as its cars drive.")
_EDITION = Option(case_sensitive=False, help="A trace's. Default: gold.")

plot = Typer(no_args_is_help=True, help="Draw a track's race paths, or the places through a race.")


def _replay_options(
    track: options.TrackOption = None,
    game: options.GameOption = None,
    humans: Annotated[list[int] | None, _HUMAN] = None,
    laps: options.LapsOption = None,
    difficulty: Annotated[Difficulty | None, _DIFFICULTY] = None,
    reverse: Annotated[bool | None, _WAY] = None,
    edition: Annotated[Edition | None, _EDITION] = None,
    run: Annotated[int | None, Option(min=1, help="Which of a ghost's runs, from 1.")] = None,
    conventions: Sequence[Convention] = (),
) -> "ReplayOptions":
    from podrace.replay.drive import ReplayOptions

    raced = laps, reverse, difficulty, edition
    return ReplayOptions(track, game, humans or (), *raced, run, conventions)


@options.with_conventions
@options.option_group("given", _replay_options)
def replay(
    file: FileArgument,
    given: "ReplayOptions",
    require: Annotated[
        float,
        Option(min=0, max=1, metavar="SHARE", help="Exit 1 if any field agrees in less than this."),
    ] = 1.0,
    simulate: Annotated[
        bool, Option(help="Also simulate a recording again from its controls.")
    ] = True,
    explain: Annotated[
        float | None,
        Option(metavar="TIME", help="Show the trackers, gates and scans round this many seconds."),
    ] = None,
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
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Run the rules over a recording, a trace or a ghost, and compare."""
    from podrace.replay.replaying import replay_with
    from podrace.replay.written import check_outputs, export_trace, write_states

    if trace is None and (rate is not None or not lanes):
        raise InputError("--rate and --no-lanes", "shape a trace, so they need --trace OUT.csv")
    check_outputs(file, given, states, trace, force)
    found = replay_with(file, given, simulate)
    moment = None if explain is None else found.explain(explain)
    if trace is not None:
        export_trace(file, trace, rate, lanes)
    if states is not None:
        write_states(found, states)
    if as_json:
        print(json.dumps(found.as_json() | ({"moment": asdict(moment)} if moment else {})))
    else:
        from podrace.cli.tables import print_moment, print_replay

        print_replay(found)
        if moment:
            print_moment(moment)
    if not found.agrees(require):
        raise Exit(1)


@plot.command()
def paths(
    track: Annotated[str, Argument(help=options.TRACK_HELP)],
    output: OutputOption,
    cases: Annotated[
        str, Option(metavar="N|FILE", help="So many follower cases, or those of a case file.")
    ] = "0",
    game: options.GameOption = None,
    difficulty: options.DifficultyOption = Difficulty.NORMAL,
    reverse: options.ReverseOption = False,
    seed: options.SeedOption = 0,
    force: options.ForceOption = False,
) -> None:
    """Draw the race paths."""
    from podrace.library import load_track
    from podrace.plots.follower_cases import PlottedCases
    from podrace.plots.paths import paths_figure
    from podrace.plots.picture import check_picture_path, save_picture

    check_picture_path(output, game, [track, cases], force)
    try:
        loaded = load_track(track, game)
    except InputError as error:
        from podrace.plots.refused_layout import refusal_figure
        from podrace.workshop.builder import RefusedLayout

        if isinstance(error, RefusedLayout):
            save_picture(partial(refusal_figure, error), output)
            logging.getLogger(__name__).info("The layout and its faults are drawn in %s.", output)
        raise
    drawn: int | PlottedCases
    if re.fullmatch(r"[-+]?\d{1,20}", cases):
        if not 0 <= (drawn := int(cases)) <= MOST_CASES:
            raise InputError("--cases", f"is a case file, or a number from 0 to {MOST_CASES:,}")
    else:
        from podrace.measure.case_places import case_places

        found = case_places(Path(cases), loaded, reverse, difficulty)
        reverse, difficulty, drawn = found.reverse, found.difficulty, PlottedCases(*found[2:])
    save_picture(lambda: paths_figure(loaded, reverse, difficulty, drawn, seed), output)


@plot.command()
@options.with_conventions
@options.option_group("given", _replay_options)
def places(
    file: FileArgument,
    output: OutputOption,
    given: "ReplayOptions",
    force: options.ForceOption = False,
) -> None:
    """Draw the cars' places through a race."""
    from podrace.plots.picture import check_picture_path, save_picture
    from podrace.plots.places import places_figure
    from podrace.replay.replaying import replay_with

    check_picture_path(output, given.game, [file, str(given.track or "")], force)
    save_picture(lambda: places_figure(replay_with(file, given, simulate=False)), output)
