"""Network races at full size, in simulated time: on bad lines, and under floods and damage."""

import numpy as np

from podrace import RaceSettings, load_track
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.pestering import damage_messages, damage_packets, flood
from helpers.relay import AWFUL, POOR, Meeting, keys_online_and_off, share_on_time
from report import Table, Target

LAPS = 2
DAMAGED = 100_000


def totals(race):
    return np.array([each.total for each in sorted(race.results(), key=lambda each: each.car)])


def pestered_race_differs():
    calm, rough = (Meeting(load_track(), 1, settings=RaceSettings(LAPS)) for _ in range(2))
    calm.join(), rough.join()
    rough.run_to_frame(1)
    damage_messages(rough, DAMAGED)
    flood(rough, clients=200, knocks=20_000)
    left = damage_packets(rough, DAMAGED, copies=20)
    digests = {each.finish().race.digest() for each in (calm, rough)}
    assert left == [0]
    return len(digests) - 1


def run():
    rows, worst = [], 0
    for name, line in [*((name, POOR) for name in BUILTIN_TRACKS[:2]), (BUILTIN_TRACKS[0], AWFUL)]:
        meeting, official, offline = keys_online_and_off(load_track(name), 8, LAPS, line)
        online, alone = totals(official.race), totals(offline)
        mean, most = online.mean() / alone.mean() - 1, np.abs(online / alone - 1).max()
        worst = max(worst, abs(mean)) if line is POOR else worst
        conditions = f"{1e3 * line.round_trip:.0f} ms, {line.loss:.0%} lost"
        on_time = share_on_time(meeting, official.ledger)
        rows.append([name, conditions, f"{on_time:.2%}", f"{mean:+.2%}", f"{most:.2%}"])
    header = ["Track", "Line", "Controls in time", "Mean total, over offline", "Furthest off"]
    yield Table("bad_lines", header, rows, words=2)
    yield Target("Eight key drivers at 150 ms, off their offline mean, %", 100 * worst, most=1)
    yield Target("Results changed by floods and damaged messages", pestered_race_differs(), most=0)
