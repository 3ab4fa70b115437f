"""Turns a plan into a race that is ready to start."""

import logging
import secrets
from pathlib import Path

from podrace.files.installed import find_game
from podrace.game.best_times import BestTimes
from podrace.game.catalogue import LoadedTrack, tuned_car
from podrace.game.launch import Launch
from podrace.game.player_settings import Settings
from podrace.game.racing.plan import Ghost, Mode, Plan
from podrace.game.racing.rival import Rival
from podrace.game.racing.session import Session
from podrace.game.racing.tape import Tape
from podrace.game.recordings import Recordings
from podrace.sim.entrants import Entrant, field_of
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings
from podrace.support.errors import InputError
from podrace.track.model import Track

log = logging.getLogger(__name__)


def prepare_session(
    plan: Plan,
    venue: LoadedTrack,
    launch: Launch,
    settings: Settings,
    best_times: BestTimes,
    recordings: Recordings,
) -> Session:
    track, cars = venue.track, venue.cars
    rival = None
    if isinstance(plan.ghost, Path):
        rival = Rival(plan.ghost, track, find_game(launch.game))
        plan = plan.against(rival.reverse, rival.laps)
    elif plan.mode is Mode.TIME_ATTACK and plan.ghost is Ghost.BEST:
        rival = _best_run(plan, track, launch, best_times)
    names = ["Player 1", "Player 2"] if plan.mode is Mode.SPLIT_SCREEN else ["Player"]
    players = [
        Entrant(name, tuned_car(settings.players[number], number, venue.garage), player=True)
        for number, name in enumerate(names)
    ]
    rules = RaceSettings(
        laps=plan.laps(track),
        cars=plan.cars(track),
        difficulty=plan.choices.difficulty,
        reverse=plan.choices.reverse,
        edition=launch.edition,
        seed=secrets.randbits(32) if launch.seed is None else launch.seed,
    )
    race = Race(track, rules, field_of(track, rules, players, cars))
    return Session(plan, race, Tape(race, recordings), best_times, rival)


def _best_run(plan: Plan, track: Track, launch: Launch, best_times: BestTimes) -> Rival | None:
    path = best_times.ghost(plan.total_contest(track))
    try:
        return Rival(path, track, find_game(launch.game)) if path else None
    except InputError as error:
        log.warning("%s. You race without that ghost.", error)
        return None
