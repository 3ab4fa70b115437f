"""Uses a snapshot to try several futures: how far does each pressure on the brake take to stop?"""

import numpy as np

import podrace

you = podrace.Entrant("You", podrace.load_cars()[0], player=True)
race = podrace.Race(podrace.load_track(), entrants=[you])
controls, body = race.controls[0], race.bodies[0]

controls.throttle = 1
while body.speed < 40:
    race.step()
at_speed, start = race.snapshot(), body.position.copy()

for pressure in (0.25, 0.5, 1):
    race.restore(at_speed)
    controls.throttle, controls.brake = 0, pressure
    while body.speed > 1:
        race.step()
    print(f"brake {pressure:4}: {np.linalg.norm(body.position - start):5.1f} units")
