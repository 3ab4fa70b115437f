"""`podrace race` and `podrace batch`"""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from podrace.cli import options

if TYPE_CHECKING:
    from podrace.replay.recorder import Recorder
    from podrace.sim.race import Race
    from podrace.sim.settings import RaceSettings

MOST_RACES = 100_000
MOST_JOBS = 256
INTERRUPTED = 130

log = logging.getLogger(__name__)


@options.with_race_settings
def race(
    track: options.TrackArgument = None,
    game: options.GameOption = None,
    *,
    settings: "RaceSettings",
    record: options.RecordOption = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Race computer cars without a window, and print the results."""
    recorder_for = recorders(record, game, track, force)

    from podrace.library import load_cars, load_raceable_track
    from podrace.sim.entrants import field_of

    loaded = load_raceable_track(track, game, bare=True, ways=[settings.reverse])
    field = field_of(loaded, settings, cars=load_cars(game, loaded, bare=True))

    from podrace.sim.race import Race

    running = Race(loaded, settings, field)
    with recorder_for(running) or nullcontext(running) as runner:
        runner.run()
    print_race(running, as_json)


def recorders(
    path: Path | None, game: list[Path] | None, track: str | None, force: bool
) -> "Callable[[Race], Recorder | None]":
    """The first race goes in the file, and later ones in NAME-2 and so on."""
    if path is None:
        return lambda race: None
    from podrace.files.outputs import RaceFile, check_output, unused_like
    from podrace.replay.file_kinds import RECORDING

    first = [RaceFile(path)]
    check_output(path, RECORDING, game, track, force=force)

    def recorder_for(race: "Race") -> "Recorder":
        from podrace.replay.recorder import Recorder

        return Recorder(race, first.pop() if first else unused_like(path), game, force=force)

    return recorder_for


def print_race(race: "Race", as_json: bool) -> None:
    if as_json:
        results = [asdict(result) for result in race.results()]
        print(json.dumps({"track": race.track.name, "results": results, "digest": race.digest()}))
    else:
        from podrace.cli.tables import print_results

        print_results(race.results())


@options.with_race_settings
def batch(
    tracks: Annotated[
        list[str] | None,
        Argument(metavar="[TRACK]...", help="Files or names; they take turns.", show_default=False),
    ] = None,
    races: Annotated[int, Option(min=1, max=MOST_RACES, help="How many in all.")] = 100,
    jobs: Annotated[
        int | None, Option(min=1, max=MOST_JOBS, help="Races at once. Default: one for each core.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="OUT.csv", help="A row for each car and race."),
    ] = None,
    game: options.GameOption = None,
    *,
    settings: "RaceSettings",
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Run many races over tracks and seeds, and sum them up."""
    from podrace.files.outputs import RaceFile, check_output

    file = RaceFile(output) if output else None

    from podrace.cli.tables import GROUPS, print_tallies, progress_bar
    from podrace.library import load_cars, load_raceable_track
    from podrace.sim.batch import OUTCOMES, Fixture, csv_bytes, run_batch, tallies
    from podrace.support.signals import collecting_stops

    names: Sequence[str | None] = tracks or [None]
    loaded = [load_raceable_track(name, game, bare=True, ways=[settings.reverse]) for name in names]
    fixtures = [Fixture(track, load_cars(game, track, bare=True)) for track in loaded]
    if output is not None:
        check_output(output, OUTCOMES, game, *(track.source for track in loaded), force=force)
    finished = []
    try:
        with progress_bar("Racing", races) as on_race:
            finished = run_batch(fixtures, settings, races, jobs, on_race)
            # Before anything is printed, since the terminal may have gone.
            if file is not None and finished:
                with collecting_stops():
                    may_replace = len(finished) == races or not OUTCOMES.matches(file.asked)
                    file.write(csv_bytes(finished), may_replace)
    finally:  # a full disk does not cost the summary too
        sums = {field: tallies(finished, field) for field in GROUPS}
        if as_json and finished:
            rows = {f"{field}s": [tally._asdict() for tally in sums[field]] for field in GROUPS}
            print(json.dumps({"races": len(finished), **rows}))
        elif finished:
            print_tallies(sums)
    if len(finished) < races:
        log.warning("Stopped after %d of %d races, which are kept.", len(finished), races)
        raise Exit(INTERRUPTED)
