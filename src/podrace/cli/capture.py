"""`podrace capture`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from podrace.cli.measure import PROFILE_HELP
from podrace.cli.options import CarsOption, ForceOption, GameOption, JsonOption
from podrace.measure.experiment import USUAL_RATE
from podrace.track.choices import MOST_CARS


def capture(
    pid: Annotated[int, Option("--pid", min=1, metavar="PID", help="The game's process.")],
    profile: Annotated[str, Option("--profile", metavar="FILE", help=PROFILE_HELP)],
    output: Annotated[
        Path, Option("-o", "--output", metavar="OUT.csv", help="The trace to write.")
    ],
    rate: Annotated[int, Option(min=1, max=1000, help="Samples a second.")] = USUAL_RATE,
    seconds: Annotated[float | None, Option(min=0.01, help="Stop after this long.")] = None,
    cars: CarsOption = MOST_CARS,
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Record a trace from a running game's memory, until its race ends or Ctrl-C."""
    from podrace.cli.measure_report import listing_gaps, print_capture
    from podrace.measure import capturing
    from podrace.measure.profile import load_profile

    with listing_gaps():
        captured = capturing.capture(
            pid,
            load_profile(profile),
            output,
            rate=rate,
            seconds=seconds,
            cars=cars,
            game=game,
            force=force,
        )
    print_capture(captured, as_json)
