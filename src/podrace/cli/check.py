"""`podrace check`"""

import json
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
    from podrace.check.checker import check_subjects, find_subjects
    from podrace.check.report import report_json
    from podrace.cli.check_report import print_reports
    from podrace.cli.tables import progress_bar

    subjects, reports = find_subjects(path, game), []
    with progress_bar("Checking", len(subjects)) as advance:
        for report in check_subjects(subjects, jobs):
            reports.append(report)
            advance()
    if as_json:
        print(json.dumps(report_json(reports), indent=2))
    else:
        print_reports(reports)
    if any(report.faults for report in reports):
        raise Exit(FOUND_FAULTS)
