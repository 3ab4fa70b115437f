"""`podrace capture`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from podrace.cli.measure import PROFILE_HELP, listing_gaps
from podrace.cli.options import CarsOption, ForceOption, GameOption, JsonOption
from podrace.measure.experiment import Mistake
from podrace.support.errors import InputError, printable
from podrace.track.choices import MOST_CARS

USUAL_RATE = 100  # samples a second

_OUTPUT = Option("-o", "--output", metavar="OUT.csv", help="The trace to write.")
_PID = Option("--pid", min=1, metavar="PID", help="The game's process.")
_PROGRAM = Option(metavar="NAME", help="Or its program's name, such as pod.exe.")
_MOVES = Option(metavar="RECORDING", help="With no process: run its moves under the emulator.")
_EXE = Option(metavar="FILE", help="What runs those moves. Default: the stand-in.")
_PLANT = Option(
    case_sensitive=False, metavar="NAME", help="A mistake for the stand-in, as in `measure`."
)


def capture(
    output: Annotated[Path, _OUTPUT],
    pid: Annotated[int | None, _PID] = None,
    program: Annotated[str | None, _PROGRAM] = None,
    profile: Annotated[str | None, Option(metavar="FILE", help=PROFILE_HELP)] = None,
    rate: Annotated[int, Option(min=1, max=1000, help="Samples a second.")] = USUAL_RATE,
    seconds: Annotated[float | None, Option(min=0.01, help="Stop after this long.")] = None,
    cars: CarsOption = MOST_CARS,
    moves: Annotated[Path | None, _MOVES] = None,
    exe: Annotated[Path | None, _EXE] = None,
    plant: Annotated[Mistake | None, _PLANT] = None,
    game: GameOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Record a trace from a running game's memory, or from x86 code that is given our moves."""
    live = "--pid" if pid else program and "--program"
    sources = sum(map(bool, (pid, program, moves)))
    is_tuned = (rate, cars) != (USUAL_RATE, MOST_CARS)
    for is_wrong, option, cause in (
        (sources != 1, "--program, --pid and --moves", "give one of them"),
        ((live or exe) and not profile, live or "--exe", "needs --profile"),
        (live and (exe or plant), "--exe and --plant", f"go with --moves, not {live}"),
        (exe and plant, "--plant", "is for the stand-in, not --exe"),
        (moves and is_tuned, "--rate and --cars", "go with --pid or --program"),
    ):
        if is_wrong:
            raise InputError(option, cause)
    from podrace.measure import capturing
    from podrace.measure.processes import find_process
    from podrace.measure.profile import load_profile

    with listing_gaps():
        layout = load_profile(profile) if profile else None
        pid = find_process(program) if program else pid
        if pid and layout:
            captured = capturing.capture(pid, layout, output, rate, seconds, cars, game, force)
        elif moves:
            from podrace.measure.reference import load_reference

            code = load_reference("podrace capture --moves", exe, layout, plant)
            from podrace.measure.emulated_race import capture_emulated

            captured = capture_emulated(moves, code, output, seconds, game, force)
    if as_json:
        print(json.dumps(asdict(captured), default=str))
        return
    summary = f"{captured.samples:,} samples, to {captured.seconds:.2f} s of the race"
    print(printable(f"Wrote {captured.trace}: {summary}. Stopped by {captured.ended_by}."))
    if captured.results:
        print(printable(f"Wrote the race records to {captured.results}."))
    if captured.torn:
        print(f"Left out {captured.torn:,} readings made while the game was writing.")
