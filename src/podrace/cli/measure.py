"""`podrace measure`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from podrace.cli.options import (
    DifficultyOption,
    ForceOption,
    GameOption,
    JsonOption,
    ReverseOption,
    SeedOption,
    TrackOption,
)
from podrace.measure.experiment import MOST_CASES, USUAL_CASES, Experiment, Mistake, SetName
from podrace.track.choices import Difficulty, Edition

PROFILE_HELP = "What is particular to the executable: a TOML file, `gold` or `first`."

_EXE = Option("--exe", metavar="FILE", help="Your copy of the game. Default: the stand-in.")
_PROFILE = Option("--profile", metavar="FILE", help=PROFILE_HELP)
_SET = Option(
    "--set",
    case_sensitive=False,
    metavar="NAME",
    help=f"Run only this set, or these if repeated: {', '.join(SetName)}.",
)
_CASES = Option("--cases", min=1, max=MOST_CASES, metavar="N", help="Cases in each set.")
_CASE = Option("--case", min=1, max=MOST_CASES, metavar="N", help="Run and show one case of a set.")
_EDITION = Option(
    "--edition",
    case_sensitive=False,
    help="Whose tracker ours follows. Default: the profile's, and both for the stand-in.",
)
_SAVE = Option("--save", metavar="OUT.jsonl", help="Save the cases with the executable's answers.")
_CHECK = Option("--check", metavar="FILE", help="Compare with saved answers, and run no x86 code.")
_PLANT = Option(
    "--plant",
    case_sensitive=False,
    metavar="NAME",
    help=f"Build the stand-in with a mistake in it: {', '.join(Mistake)}.",
)


def measure(
    exe: Annotated[Path | None, _EXE] = None,
    profile: Annotated[str | None, _PROFILE] = None,
    sets: Annotated[list[SetName] | None, _SET] = None,
    cases: Annotated[int, _CASES] = USUAL_CASES,
    case: Annotated[int | None, _CASE] = None,
    track: TrackOption = None,
    reverse: ReverseOption = False,
    difficulty: DifficultyOption = Difficulty.NORMAL,
    edition: Annotated[Edition | None, _EDITION] = None,
    seed: SeedOption = 0,
    save: Annotated[Path | None, _SAVE] = None,
    check: Annotated[Path | None, _CHECK] = None,
    plant: Annotated[Mistake | None, _PLANT] = None,
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare the rules with x86 code under an emulator."""
    from podrace.cli.measure_report import listing_gaps, print_measurement, progress_bar
    from podrace.measure.run import run_experiment

    asked = Experiment(exe, profile, track, game, plant, check, difficulty, edition, seed, reverse)
    asked = asked._replace(
        sets=list(map(str, sets or [])), cases=cases, case=case, save=save, force=force
    )
    with listing_gaps(), progress_bar(None if check else cases) as progress:
        result = run_experiment(asked, progress)
    print_measurement(result, asked, as_json)
    raise Exit(0 if result.agrees else 1)
