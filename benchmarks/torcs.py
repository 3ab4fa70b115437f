"""The race loop beside TORCS (Debian's `torcs`), in one run. Exits 1 if a target is missed.

    python benchmarks/torcs.py [TRACK...]

TORCS races eight `bt` drivers for ten laps of g-track-1, without graphics. Rates are simulated
seconds for each CPU second, and each figure is the best of a few runs. The two-core figure is by
the clock, so it needs two idle cores.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

from frame import large_track

from podrace import Race, RaceSettings, load_cars, load_track
from podrace.sim.batch import Fixture, run_batch
from podrace.sim.settings import FRAMES_PER_SECOND

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from helpers.shared import GAME_TRACKS, SHARED

RUNS = 3
BATCH_RACES = 60

DRIVER = """<section name="{place}">
  <attnum name="idx" val="{index}"/><attstr name="module" val="bt"/>
</section>"""
TORCS_RACE = f"""<?xml version="1.0" encoding="UTF-8"?>
<params name="Quick Race">
<section name="Header"><attstr name="name" val="Quick Race"/></section>
<section name="Tracks"><section name="1">
  <attstr name="name" val="g-track-1"/><attstr name="category" val="road"/>
</section></section>
<section name="Races"><section name="1"><attstr name="name" val="Quick Race"/></section></section>
<section name="Quick Race">
  <attstr name="type" val="race"/><attstr name="starting order" val="drivers list"/>
  <attnum name="laps" val="10"/>
  <section name="Starting Grid">
    <attnum name="rows" val="2"/><attnum name="distance to start" val="25"/>
    <attnum name="distance between columns" val="20"/>
    <attnum name="offset within a column" val="10"/><attnum name="initial height" val="0.2"/>
  </section>
</section>
<section name="Drivers">{"".join(DRIVER.format(place=n + 1, index=n) for n in range(8))}</section>
</params>"""


def command_cost(command, **environment):
    """CPU seconds, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def torcs_race():
    """Simulated seconds, to the last car's finish, and CPU seconds."""
    torcs = shutil.which("torcs", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    if torcs is None:
        sys.exit("This needs TORCS: apt-get install torcs")
    with tempfile.TemporaryDirectory() as home:
        race = Path(home, "race.xml")
        race.write_text(TORCS_RACE)
        seconds = min(command_cost([torcs, "-r", race], HOME=home)[0] for _ in range(RUNS))
        results = next(Path(home, ".torcs/results").glob("*/*.xml"))
        times = ElementTree.parse(results).findall(".//attnum[@name='time']")
    return max(float(each.get("val")) for each in times), seconds


def cpu_seconds(action):
    started = time.process_time()
    action()
    return time.process_time() - started


def frame_seconds(track):
    """For eight cars: physics, drivers and rules."""
    races = [Race(track, RaceSettings(laps=3, seed=seed)) for seed in range(RUNS)]
    return min(cpu_seconds(race.run) / race.frame for race in races)


def step_overhead(track, frames=8000):
    def best(action):
        races = [Race(track) for _ in range(RUNS)]
        return min(cpu_seconds(lambda race=race: action(race)) for race in races)

    one_by_one = best(lambda race: [race.step() for _ in range(frames)])
    return (one_by_one - best(lambda race: race.step(frames))) / frames


def two_core_gain(track):
    def clock_seconds(jobs):
        started = time.perf_counter()
        run_batch([Fixture(track, load_cars())], RaceSettings(laps=3), BATCH_RACES, jobs)
        return time.perf_counter() - started

    pairs = [(clock_seconds(1), clock_seconds(2)) for _ in range(RUNS)]
    return min(one for one, _ in pairs) / min(two for _, two in pairs)


def race_command(name):
    """CPU seconds and peak megabytes of `podrace race`, once compiled."""
    # A child's peak starts at its parent's size, so a small process stands between.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", measure, sys.executable, "-m", "podrace", "race", name]
    outputs = [command_cost([*command, "--laps", "3"])[1] for _ in range(RUNS)]
    return min(tuple(map(float, output.split())) for output in outputs)


def report(what, figure, least=0.0, most=float("inf")):
    target = f"at least {least}" if least else f"at most {most}"
    is_met = least <= figure <= most
    print(f"{what:62} {figure:7.2f}  {target}{'' if is_met else '  MISSED'}", flush=True)
    return is_met


def main(names):
    simulated, torcs_seconds = torcs_race()
    torcs_rate = simulated / torcs_seconds
    print(
        f"TORCS: {simulated:.0f} s simulated in {torcs_seconds:.2f} s, a rate of {torcs_rate:.0f}"
    )
    tracks, met, frames = [load_track(name) for name in names], [], []
    for track in tracks:
        frames.append(frame_seconds(track))
        rate = 1 / (frames[-1] * FRAMES_PER_SECOND)
        what = f"{track.name}: {frames[-1] / 8 * 1e9:.0f} ns a car-frame; times TORCS's rate"
        met.append(report(what, rate / torcs_rate, least=40))
    large, first = frame_seconds(large_track()), tracks[0]
    seconds, megabytes = race_command(names[0])
    met += [
        report(
            "A frame on a 30 km track, over the median of those", large / median(frames), most=1.3
        ),
        report("Two cores, over one", two_core_gain(first), least=1.8),
        report("Microseconds that a step from Python adds", step_overhead(first) * 1e6, most=10),
        report(f"podrace race: {seconds:.2f} s, over TORCS's", seconds / torcs_seconds, most=0.5),
        report("podrace race: megabytes", megabytes, most=300),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    shared = [str(SHARED / name) for name in GAME_TRACKS] if SHARED.exists() else ["rustbelt"]
    sys.exit(main(sys.argv[1:] or shared))
