"""`podrace race`"""

import json
from dataclasses import asdict

from podrace.cli.options import (
    CarsOption,
    DifficultyOption,
    EditionOption,
    ForceOption,
    GameOption,
    JsonOption,
    LapsOption,
    RecordOption,
    ReverseOption,
    SeedOption,
    TrackArgument,
)
from podrace.track.choices import MOST_CARS, Difficulty, Edition


def race(
    track: TrackArgument = None,
    game: GameOption = None,
    laps: LapsOption = None,
    cars: CarsOption = MOST_CARS,
    difficulty: DifficultyOption = Difficulty.NORMAL,
    reverse: ReverseOption = False,
    edition: EditionOption = Edition.GOLD,
    seed: SeedOption = 0,
    record: RecordOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Race computer cars without a window, and print the results."""
    from podrace.files.outputs import RaceFile, check_output

    file = RaceFile(record) if record else None

    from podrace.library import load_cars, load_track
    from podrace.sim.settings import RaceSettings

    loaded = load_track(track, game)
    if record is not None:
        from podrace.replay.outputs import RECORDING

        check_output(record, RECORDING, game, loaded.source, force=force)

    from podrace.sim.entrants import field_of
    from podrace.sim.race import Race

    settings = RaceSettings(laps, cars, difficulty, reverse, edition, seed)
    running = Race(loaded, settings, field_of(loaded, settings, cars=load_cars(game, loaded)))
    if file is None:
        running.run()
    else:
        from podrace.replay.recorder import Recorder

        with Recorder(running, file, game, force=force) as recorder:
            recorder.run()
    if as_json:
        results = [asdict(result) for result in running.results()]
        print(json.dumps({"track": loaded.name, "results": results, "digest": running.digest()}))
    else:
        from podrace.cli.results_table import print_results

        print_results(running.results())
