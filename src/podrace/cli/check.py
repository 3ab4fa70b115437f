"""`podrace check`"""

import json
import sys
from collections.abc import Iterable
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

    from podrace.check.checker import check_subjects, find_subjects
    from podrace.check.report import FileReport, report_json
    from podrace.cli.check_report import print_reports

    subjects = find_subjects(path, game)
    pending: Iterable[FileReport] = check_subjects(subjects, jobs)
    if len(subjects) > 1 and sys.stderr.isatty():
        console = Console(stderr=True)
        pending = with_progress(pending, "Checking", len(subjects), console=console, transient=True)
    reports = list(pending)
    if as_json:
        print(json.dumps(report_json(reports), indent=2))
    else:
        print_reports(reports)
    if any(report.faults for report in reports):
        raise Exit(FOUND_FAULTS)
