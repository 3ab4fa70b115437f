"""Digests that hold the physics and the rules to their version numbers.

They are taken on the tracks that the kept recordings carry, so neither the builder nor the decoder
moves them. After raising a number in podrace/replay/versions.py, run from tests/:

    python -m helpers.pins

With --unreleased it also pins again a number that no release has had.
"""

import hashlib
import json
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from podrace import Race, Recorder
from podrace.replay.drive import blocks_through
from podrace.replay.recording.columns import RECORD_FIELDS, state_digest
from podrace.replay.recording.recording_file import Recording
from podrace.replay.versions import PHYSICS_VERSION, RULES_VERSION
from podrace.sim.state import FrameLog
from podrace.support.fixed import ONE
from podrace.track.choices import Edition
from podrace.track.geometry import points_of

from helpers.replays import race_with_player, turn_round
from helpers.rough_tracks import rough_track
from helpers.tracks import EVENTFUL, built_track

PINS = Path(__file__).parents[1] / "replay/pins.json"
KEPT = PINS.with_name("recordings")
# What must be raised before each kind of digest may change.
VERSIONS = {
    "rules": [RULES_VERSION],
    "physics": [PHYSICS_VERSION],
    "races": [PHYSICS_VERSION, RULES_VERSION],
}
TRACKS = {"events": lambda: built_track(EVENTFUL), "rough": lambda: rough_track(1)}
ANSWERS = (
    *(*RECORD_FIELDS, "wrong_way_off", "damage_off", "in_tunnel", "reverb", "camera_ceiling"),
    *("speed_limit", "required_speed", "attack_off"),
)


def digest(arrays):
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update((np.asarray(array, "<f8") + 0).tobytes())
    return hashed.hexdigest()[:16]


def rules_digest(recording):
    """The stored moves, then the same paths driven badly. No physics runs."""
    drive = recording.drive()
    path = np.vstack([points_of(load().moves, "to_") for load in drive.blocks])
    frames = np.arange(len(path))
    weave = np.abs(frames % 1200 - 600)[:, None, None] * ONE
    there_and_back = np.r_[frames[: len(path) // 2], frames[len(path) // 2 : 0 : -3], frames]
    paths = [
        path[there_and_back],
        path[::-1],
        path[::40],
        path[::2] + weave[::2] * [0, 0, 1] // 50,
        path + weave * [1, 1, 0] // 15,
        path[np.r_[frames[: len(path) // 4], frames[len(path) // 2 :], frames]],
    ]
    drives, cars = [drive], range(path.shape[1])
    for edition in Edition:
        settings = replace(drive.settings, laps=2, edition=edition, elimination=False)
        raced = replace(drive, settings=settings, levels=cars)
        for players in (cars, cars[1::2]):
            for driven in paths:
                blocks = blocks_through(np.arange(len(driven)) * 1024, driven)
                drives.append(replace(raced, blocks=blocks, grid=driven[0], players=players))
    return digest(answers for each in drives for answers in answers_to(each))


def answers_to(drive):
    standings = deepcopy(drive.start)
    for ruled in (drive.run(load(), standings) for load in drive.blocks):
        yield from (ruled.order, *(ruled.cars[name] for name in ANSWERS))
        yield from (standings.animations[name] for name in ("motion", "since", "played"))
    yield standings.stamps


def physics_digest(recording):
    """Players who slide, brake, and hit walls and each other. The bodies alone count."""
    entrants = [replace(car.entrant(), player=True) for car in recording.header.cars]
    race = Race(recording.track, recording.header.race_settings(), entrants)
    log = FrameLog.empty(900, len(entrants))
    script = log.controls.copy()
    frames, cars = np.indices(script.shape)
    script["throttle"] = frames % 450 < 380
    script["brake"] = frames % 450 >= 400
    script["steer"] = np.where(frames > 200, (frames // 50 + 2 * cars) % 5 / 2 - 1, 0)
    script["handbrake"] = frames % 300 > 280
    race.step(len(script), log, script)
    return digest(log.bodies[name] for name in ("position", "forward", "up", "damage"))


def race_digest(recording):
    """A full grid of computer cars, and a player who is rescued."""
    settings = replace(recording.header.race_settings(), cars=8, laps=2)
    stored = [car.entrant() for car in recording.header.cars]
    entrants = [
        replace(stored[car % len(stored)], player=car == 7, level=car, behaviour=car % 3 + 1)
        for car in range(8)
    ]
    race = Race(recording.track, settings, entrants)
    turn_round(race, race)
    race.run(15_000)
    return state_digest(race.bodies, race.standings.cars)


DIGESTS = {"rules": rules_digest, "physics": physics_digest, "races": race_digest}


def drifted(kind, pinned):
    return [
        name
        for name, expected in pinned["digests"].items()
        if DIGESTS[kind](Recording(KEPT / name)) != expected
    ]


def pin(unreleased):
    for kind, pinned in ({} if unreleased else json.loads(PINS.read_text())).items():
        if pinned["versions"] == VERSIONS[kind] and (names := drifted(kind, pinned)):
            sys.exit(f"The {kind} changed on {', '.join(names)}. Raise the version first.")
    for name, track in TRACKS.items():
        path = KEPT / f"physics-{PHYSICS_VERSION}-rules-{RULES_VERSION}-{name}.podrec"
        if unreleased or not path.exists():
            path.unlink(missing_ok=True)
            race = race_with_player(track(), laps=1, cars=2)
            with Recorder(race, path) as recorder:
                turn_round(race, recorder)
                recorder.run(10_000)
    recordings = [Recording(path) for path in sorted(KEPT.glob("*.podrec"))]
    pins = {
        kind: {"versions": VERSIONS[kind], "digests": {r.path.name: take(r) for r in recordings}}
        for kind, take in DIGESTS.items()
    }
    PINS.write_text(json.dumps(pins, indent=2) + "\n")


if __name__ == "__main__":
    pin(unreleased=sys.argv[1:] == ["--unreleased"])
