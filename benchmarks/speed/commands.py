"""Every command, whole, on the small inputs and on the large ones. `play` has a part of its own."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from speed.measure import PORT

import inputs
from helpers.captured_game import GAME, PROFILE, short_race
from helpers.games import GHOST
from report import Table, Target
from timing import PODRACE, command_cost, least_cost

FIRST_RELEASE_RECORDING = Path(__file__).parents[2] / "tests/replay/recordings/0.1.0-foundry.podrec"


def command_lines(size):
    track, recording, out = size.track_file, size.recording, inputs.FOLDER / "out"
    picture = ["--size", "{}x{}".format(*inputs.PICTURE), "--screenshot", f"{out}.png"]
    moment = ["--explain", 40 * size.laps]
    return {
        "build": ["build", size.description, "-o", f"{out}.BL4"],
        "build LOG.gpx": ["build", size.gps_log, "-o", f"{out}.BL4"],
        "build CAR.glb": ["build", size.car_mesh, "-o", f"{out}.BV4"],
        "race TRACK": ["race", track],
        "race --record": ["race", "--laps", size.laps, "--record", f"{out}.podrec"],
        "batch": ["batch", "--races", 20 * size.times, "-o", f"{out}.csv"],
        "check TRACK": ["check", track],
        "check GAME": ["check", size.game],
        "export": ["export", track, "-o", f"{out}.glb"],
        "replay RECORDING": ["replay", recording],
        "replay --states --explain": [
            "replay",
            recording,
            "--states",
            f"{out}-states.csv",
            *moment,
        ],
        "replay --trace": ["replay", recording, "--trace", f"{out}-trace.csv"],
        "replay TRACE": ["replay", size.trace, "--track", "rustbelt", "--require", 0],
        "plot paths": ["plot", "paths", track, "-o", f"{out}.png"],
        "plot places": ["plot", "places", recording, "-o", f"{out}.png"],
        "watch --screenshot": ["watch", recording, "--at", 40 * size.laps, *picture],
        "measure": ["measure", "--track", track, "--cases", 200],
        **workbench_lines(size),
    }


def workbench_lines(size):
    """In this order, since `--save` makes the file that the next three read."""
    cases, many = inputs.FOLDER / f"{size.name}.jsonl", ["--cases", 500 * size.times]
    picture, trace = inputs.FOLDER / "cases.png", inputs.FOLDER / "moves.csv"
    moves = ["--moves", size.recording, "--seconds", 30 * size.times]
    return {
        "measure --port": ["measure", "--set", "lane", "--port", PORT, *many],
        "measure --watch": ["measure", "--set", "human", "--watch", "car", *many],
        "measure --save": ["measure", "--set", "frame", "--save", cases, *many],
        "measure --check": ["measure", "--check", cases],
        "measure --against": ["measure", "--check", cases, "--against", cases],
        "plot paths --cases": ["plot", "paths", "rustbelt", "--cases", cases, "-o", picture],
        "capture --moves": ["capture", *moves, "-o", trace],
    }


@contextmanager
def capture_line():
    """For a process that holds one moment of a race in its memory."""
    profile = inputs.made("game.toml", lambda path: path.write_text(PROFILE))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-S", "-c", GAME], **pipes) as game:
        print(short_race().images[20].tobytes().hex(), file=game.stdin, flush=True)
        game.stdout.readline()
        output = inputs.FOLDER / "captured.csv"
        yield ["capture", "--pid", game.pid, "--profile", profile, "-o", output, "--seconds", 1]


def run():
    for size in inputs.SIZES:
        size.track  # noqa: B018 (`tracks` times the first opening)
    small, large = map(command_lines, inputs.SIZES)
    rows, growths = [], []
    for name in small:
        # The first run may fill the cache.
        usual = least_cost([*PODRACE, *small[name]], runs=2)
        if name == "check GAME":
            command_cost([*PODRACE, *large[name]])
        tenfold = command_cost([*PODRACE, *large[name]])
        growths.append(tenfold.cpu / usual.cpu)
        rows.append(
            [
                f"`{name}`",
                usual.clock,
                usual.megabytes,
                tenfold.clock,
                tenfold.megabytes,
                growths[-1],
            ]
        )
    with capture_line() as capture:
        one_size = {
            "replay GHOST": ["replay", inputs.shared(GHOST)],
            "replay RECORDING-OF-0.1.0": ["replay", FIRST_RELEASE_RECORDING],
            "capture --seconds 1": capture,
        }
        for name, line in one_size.items():
            cost = least_cost([*PODRACE, *line], runs=2)
            rows.append([f"`{name}`", cost.clock, cost.megabytes, "", "", ""])
    header = ["Command", "Small, s", "MB", "Large, s", "MB", "Ratio of CPU times"]
    yield Table("commands", header, rows)
    yield Target(
        "A command on ten times the input (worst command)", max(growths), most=inputs.MOST_GROWTH
    )
    yield Target("`podrace --help`, s", least_cost([*PODRACE, "--help"], runs=5).clock, most=0.2)
