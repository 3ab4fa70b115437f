"""`podrace check`"""

import json
import sys
from typing import Annotated

from typer import Argument, Exit, Option

from podrace.cli.options import GameOption, JsonOption

FOUND_FAULTS = 1
PATH_HELP = (
    "A track, car or ghost, a folder of them, or an installed game."
    " Default: your game, else the built-in tracks."
)


def check(
    path: Annotated[str | None, Argument(help=PATH_HELP, show_default=False)] = None,
    game: GameOption = None,
    jobs: Annotated[
        int | None, Option("--jobs", min=1, max=64, help="Default: as many cores as help.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List and validate a track, a car, a ghost or a whole installed game."""
    from rich.console import Console
    from rich.progress import track as with_progress

    from podrace.check.checker import check_targets, find_targets
    from podrace.check.report import report_json
    from podrace.cli.check_report import print_reports

    targets = find_targets(path, game)
    pending = check_targets(targets, jobs)
    if len(targets) > 1 and sys.stderr.isatty():
        console = Console(stderr=True)
        reports = list(
            with_progress(pending, "Checking", len(targets), console=console, transient=True)
        )
    else:
        reports = list(pending)
    if as_json:
        print(json.dumps(report_json(reports), indent=2))
    else:
        print_reports(reports)
    if any(report.faults for report in reports):
        raise Exit(FOUND_FAULTS)
