"""A driver in plain NumPy, which starts last and beats the easy field."""

import numpy as np

import podrace

CORNERING, BRAKING = 30.0, 16.0  # units a second, each second

track = podrace.load_track()
settings = podrace.RaceSettings(difficulty="easy")
you = podrace.Entrant("You", podrace.load_cars()[0], player=True)
race = podrace.Race(track, settings, podrace.field_of(track, settings, [you]))
controls, body = race.controls[-1], race.bodies[-1]

# Learn a line by watching a computer driver's second lap, alone on the track.
practice = podrace.Race(track, podrace.RaceSettings(laps=2), [podrace.Entrant("Coach", you.car)])
log = podrace.FrameLog.empty(frames=30_000, cars=1)
practice.run(log=log)
lap = log.bodies[log.cars["lap"] == 2][::4]
line = lap["position"]
bend = np.abs(lap["rotation"][:, 2]) / lap["speed"] + 1e-6
steps = np.linalg.norm(np.roll(line, -1, axis=0) - line, axis=1)

while not race.over:
    here = np.argmin(np.linalg.norm(line - body.position, axis=1))
    ahead = (here + np.arange(80)) % len(line)
    distance = np.cumsum(steps[ahead])

    aim = line[ahead[np.searchsorted(distance, 10 + 0.35 * body.speed)]] - body.position
    for other in race.bodies["position"][:-1] - body.position:
        if 0 < other @ body.forward < 30 and abs(other @ body.left) < 4:
            aim -= np.copysign(4, other @ body.left) * body.left
    controls.steer = 2 * (aim @ body.left) / (aim @ aim) * max(body.speed, 20) ** 2 / CORNERING

    # The fastest speed from which every bend in sight can still be braked for.
    speed = np.sqrt(np.min(CORNERING / bend[ahead] + 2 * BRAKING * distance))
    controls.throttle, controls.brake = speed - body.speed, 0.3 * (body.speed - speed)
    race.step(4)

for result in race.results():
    print(f"{result.place} {result.driver:10} {result.total} s")
