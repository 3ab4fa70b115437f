"""`podrace measure`"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from podrace.cli import options
from podrace.measure.experiment import USUAL_CASES, USUAL_PATIENCE, Experiment, Mistake, Progress
from podrace.support.errors import InputError, printable
from podrace.track.choices import Difficulty, Edition

MOST_CASES = 10_000_000
SET_NAMES = "normalise, gate, tracker, order, relocate, fold, human, frame, lane, tangle"
PROFILE_HELP = "What is particular to the executable: a TOML file, `gold` or `first`."

_EXE = Option(metavar="FILE", help="Your copy of the game. Default: the stand-in.")
_SET = Option(
    "--set", metavar="NAME", help=f"Run only this set, or these if repeated: {SET_NAMES}."
)
_CASES = Option(min=1, max=MOST_CASES, metavar="N", help="Cases in each set.")
_CASE = Option(min=1, max=MOST_CASES, metavar="N", help="Run and show one case of a set.")
_EDITION = Option(
    case_sensitive=False,
    help="Whose tracker ours follows. Default: the profile's, and both for the stand-in.",
)
_SAVE = Option(metavar="OUT.jsonl", help="Save the cases with the answers.")
_CHECK = Option(metavar="FILE", help="Compare with saved answers, and run no x86 code.")
_AGAINST = Option(metavar="FILE", help="A second case file, to compare with --check's.")
_PORT = Option(
    metavar="COMMAND", help="Compare this program with our rules, or with --exe or --check."
)
_TIMEOUT = Option(min=0.01, max=86_400, metavar="SECONDS", help="How long a port may be silent.")
_WATCH = Option(
    metavar="WHAT",
    help="List what touches a value, STRUCTURE+OFFSET, an address or a whole STRUCTURE.",
)
_PLANT = Option(
    case_sensitive=False,
    metavar="NAME",
    help=f"Build the stand-in with a mistake in it: {', '.join(Mistake)}.",
)


def measure(
    exe: Annotated[Path | None, _EXE] = None,
    profile: Annotated[str | None, Option(metavar="FILE", help=PROFILE_HELP)] = None,
    sets: Annotated[list[str] | None, _SET] = None,
    cases: Annotated[int, _CASES] = USUAL_CASES,
    case: Annotated[int | None, _CASE] = None,
    track: options.TrackOption = None,
    reverse: options.ReverseOption = False,
    difficulty: options.DifficultyOption = Difficulty.NORMAL,
    edition: Annotated[Edition | None, _EDITION] = None,
    seed: options.SeedOption = 0,
    save: Annotated[Path | None, _SAVE] = None,
    check: Annotated[Path | None, _CHECK] = None,
    against: Annotated[Path | None, _AGAINST] = None,
    port: Annotated[str | None, _PORT] = None,
    port_timeout: Annotated[float, _TIMEOUT] = USUAL_PATIENCE,
    watch: Annotated[list[str] | None, _WATCH] = None,
    plant: Annotated[Mistake | None, _PLANT] = None,
    game: options.GameOption = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Compare the rules, x86 code under an emulator, a port or saved answers."""
    from podrace.measure.run import run_experiment
    from podrace.measure.summary import summary_of

    asked = Experiment(
        exe=exe,
        profile=profile,
        track=track,
        game=game,
        plant=plant,
        port=port,
        port_timeout=port_timeout,
        check=check,
        against=against,
        difficulty=difficulty,
        edition=edition,
        seed=seed,
        reverse=reverse,
        sets=[name.lower() for name in sets or ()],
        cases=cases,
        case=case,
        watch=watch or (),
        save=save,
        force=force,
    )
    with listing_gaps(), _progress_bar(None if check else cases) as progress:
        result = run_experiment(asked, progress)
    if as_json:
        report = asdict(result)
        for name, tally in report["sets"].items():
            for trouble in filter(None, (tally["first_mismatch"], tally["fault"])):
                trouble["run_again"] = asked.command_for(name, trouble["case"])
    print(json.dumps(report) if as_json else summary_of(result, asked.command_for))
    raise Exit(0 if result.agrees else 1)


@contextmanager
def _progress_bar(cases: int | None) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bars:
        task_for = cache(lambda name: bars.add_task(name, total=cases))
        yield lambda name, done: bars.advance(task_for(name), done)


@contextmanager
def listing_gaps() -> Iterator[None]:
    from podrace.measure.needs import IncompleteProfileError
    from podrace.measure.summary import gap_lines

    try:
        yield
    except IncompleteProfileError as error:
        for line in gap_lines(error.gaps):
            print(printable(line), file=sys.stderr)
        cause = "lacks what is listed above. Add it to a copy, as docs/measuring.md shows"
        raise InputError(error.source, cause) from error
