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
from podrace.measure.experiment import (
    MOST_CASES,
    USUAL_CASES,
    USUAL_PATIENCE,
    Experiment,
    Mistake,
    SetName,
)
from podrace.track.choices import Difficulty, Edition

PROFILE_HELP = "What is particular to the executable: a TOML file, `gold` or `first`."

_EXE = Option("--exe", metavar="FILE", help="Your copy of the game. Default: the stand-in.")
_PROFILE = Option("--profile", metavar="FILE", help=PROFILE_HELP)
_SET = Option(
    "--set",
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
_SAVE = Option("--save", metavar="OUT.jsonl", help="Save the cases with the answers.")
_CHECK = Option("--check", metavar="FILE", help="Compare with saved answers, and run no x86 code.")
_AGAINST = Option(
    "--against", metavar="FILE", help="A second case file, to compare with --check's."
)
_PORT = Option(
    "--port",
    metavar="COMMAND",
    help="Compare this program with our rules, or with --exe or --check.",
)
_TIMEOUT = Option(
    "--port-timeout", min=0.01, max=86_400, metavar="SECONDS", help="How long a port may be silent."
)
_WATCH = Option(
    "--watch",
    metavar="WHAT",
    help="List what touches a value, STRUCTURE+OFFSET, an address or a whole STRUCTURE.",
)
_PLANT = Option(
    "--plant",
    case_sensitive=False,
    metavar="NAME",
    help=f"Build the stand-in with a mistake in it: {', '.join(Mistake)}.",
)


def measure(
    exe: Annotated[Path | None, _EXE] = None,
    profile: Annotated[str | None, _PROFILE] = None,
    sets: Annotated[list[str] | None, _SET] = None,
    cases: Annotated[int, _CASES] = USUAL_CASES,
    case: Annotated[int | None, _CASE] = None,
    track: TrackOption = None,
    reverse: ReverseOption = False,
    difficulty: DifficultyOption = Difficulty.NORMAL,
    edition: Annotated[Edition | None, _EDITION] = None,
    seed: SeedOption = 0,
    save: Annotated[Path | None, _SAVE] = None,
    check: Annotated[Path | None, _CHECK] = None,
    against: Annotated[Path | None, _AGAINST] = None,
    port: Annotated[str | None, _PORT] = None,
    port_timeout: Annotated[float, _TIMEOUT] = USUAL_PATIENCE,
    watch: Annotated[list[str] | None, _WATCH] = None,
    plant: Annotated[Mistake | None, _PLANT] = None,
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare the rules, x86 code under an emulator, a port or saved answers."""
    from podrace.cli.measure_report import listing_gaps, print_measurement, progress_bar
    from podrace.measure.run import run_experiment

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
        sets=[name.lower() for name in sets or []],
        cases=cases,
        case=case,
        watch=watch or (),
        save=save,
        force=force,
    )
    with listing_gaps(), progress_bar(None if check else cases) as progress:
        result = run_experiment(asked, progress)
    print_measurement(result, asked, as_json)
    raise Exit(0 if result.agrees else 1)
