"""Time attack: alone against a ghost, a time to beat, and three medals."""

import logging
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from podrace.game.best_times import TIME_ATTACK
from podrace.game.catalogue import LoadedTrack
from podrace.game.controllers import Controller
from podrace.game.ghosts import MEDALS, GhostChoice, RacedGhost, medal_for, medal_runs
from podrace.game.modes import Mode
from podrace.game.screens.time_attack_page import TimeAttackPage
from podrace.game.session import RaceOutcome, RacePlan, Session
from podrace.support.errors import InputError
from podrace.track.model import Track

log = logging.getLogger(__name__)


class TimeAttack(Mode):
    name = "Time attack"
    help = "Alone against the clock and a ghost, for bronze, silver and gold."
    setup_page = TimeAttackPage

    @property
    def plan(self) -> RacePlan:
        return super().plan._replace(event=TIME_ATTACK, ghost=GhostChoice.BEST)

    def session(self, plan: RacePlan, loaded: LoadedTrack, seats: Sequence[Controller]) -> Session:
        """A ghost from a file decides the direction, and the laps unless they were chosen."""
        track, game, ghost = loaded.track, self.app.catalogue.game, None
        if isinstance(plan.ghost, Path):
            ghost = RacedGhost(plan.ghost, track, game)
            laps = plan.choices.laps or ghost.laps
            plan = plan._replace(choices=replace(plan.choices, reverse=ghost.reverse, laps=laps))
        self._medals = medal_runs(track, plan.choices.reverse, plan.laps(track))
        session = super().session(plan, loaded, seats)
        session.ghost = ghost or self._own_ghost(plan, track)
        session.to_beat = self._time_to_beat(session)
        return session

    def take(self, session: Session, outcome: RaceOutcome) -> RaceOutcome:
        total = None if outcome.handed_over else int(session.confirmed.race.standings.cars[0].total)
        medal = medal_for(total, self._medals)
        return outcome._replace(records=[f"{medal} medal", *outcome.records]) if medal else outcome

    def _own_ghost(self, plan: RacePlan, track: Track) -> RacedGhost | None:
        game, best = self.app.catalogue.game, self.app.best_times.ghost(plan.total_contest(track))
        try:
            if isinstance(plan.ghost, GhostChoice) and plan.ghost in self._medals:
                ghost = self._medals[plan.ghost].ghost(game)
                ghost.tint = MEDALS[plan.ghost]
                return ghost
            if best and plan.ghost is GhostChoice.BEST:
                return RacedGhost(best, track, game)
        except InputError as error:
            log.warning("%s. You race without that ghost.", error)
        return None

    def _time_to_beat(self, session: Session) -> int | None:
        """The ghost's, or else the player's best, or else the easiest medal's."""
        ghost, race = session.ghost, session.race
        if ghost and ghost.total and ghost.laps == race.laps:
            return ghost.total
        best = self.app.best_times.best(session.plan.total_contest(race.track))
        return best.ticks if best else next((run.total for run in self._medals.values()), None)
