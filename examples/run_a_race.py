"""Runs a race, and then asks the rules alone to judge the same drive."""

import sys

import podrace

track = podrace.load_track(sys.argv[1] if len(sys.argv) > 1 else None)
settings = podrace.RaceSettings(laps=1, difficulty="hard", seed=7)
race = podrace.Race(track, settings)
referee = podrace.Referee(track, race.bodies["position"], settings)

log = podrace.FrameLog.empty(frames=1024, cars=8)
while frames := race.run(log=log):
    referee.move(log.bodies["position"][:frames])

for result, judged in zip(race.results(), referee.results(), strict=True):
    print(f"{result.place} {result.driver:10} {result.total} s; from positions {judged.total} s")
