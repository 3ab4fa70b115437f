"""The choices before a time attack: its ghost, the medals, and ghosts to and from files."""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

from platformdirs import user_downloads_path

from podrace.game import ghosts
from podrace.game.background import OnDemand
from podrace.game.best_times import BestTimes, Contest, Time
from podrace.game.catalogue import Catalogue
from podrace.game.ghosts import MEDALS, GhostChoice, MedalRun, RacedGhost
from podrace.game.hud.canvas import GREY, Canvas
from podrace.game.screens import style
from podrace.game.screens.menu import Item, choice
from podrace.game.screens.prompts import FilesPage
from podrace.game.screens.screen import Flow, Ui, WaitingScreen
from podrace.game.screens.setup import SetupPage
from podrace.game.session import RacePlan
from podrace.rules.clock import format_time
from podrace.support.errors import InputError, printable

_MEDALS_TOP, _MEDALS_HEIGHT = 332, 100
_GHOST_HELP = "The original's ghosts of this track are listed too, and those that you import."
_IMPORT_HELP = "A podrace recording, or one of the original's ghosts."
_EXPORT_HELP = "Save your best run, to send to a friend."

log = logging.getLogger(__name__)


class TimeAttackPage(SetupPage):
    def __init__(self, ui: Ui, plan: RacePlan, catalogue: Catalogue, best_times: BestTimes) -> None:
        super().__init__(ui, plan, catalogue, best_times)
        self._ghost: GhostChoice | Path | None = None  # None until the player has chosen
        self._folder: Path | None = None  # where the latest ghost came from or went
        self._found_files = OnDemand(self._find_files, keep=2)
        self._found_medals = OnDemand(self._drive_medals, keep=2)

    @property
    def plan(self) -> RacePlan:
        """A ghost from a file holds only while the track and the direction are its own."""
        plan, files = super().plan, self._files()
        if isinstance(self._ghost, GhostChoice):
            return plan._replace(ghost=self._ghost)
        if self._ghost in files and files[self._ghost].reverse == plan.choices.reverse:
            return plan._replace(ghost=self._ghost)
        return plan._replace(ghost=GhostChoice.BEST if self._own_run() else GhostChoice.BRONZE)

    def rival_items(self) -> list[Item]:
        files, medals = self._files(), self._medals()
        undriven = () if medals is None else MEDALS.keys() - medals.keys()
        options = [each for each in (*GhostChoice, *files) if each not in undriven]
        now = self.plan.ghost if self.plan.ghost in options else GhostChoice.NONE

        def text(ghost: GhostChoice | Path) -> str:
            if isinstance(ghost, Path):
                total = files[ghost].total
                return f"{format_time(total) if total else ''} {ghost.stem}"
            is_old = ghost is GhostChoice.BEST and self._own_run() and not self._best()
            return "Your run, older physics" if is_old else str(ghost)

        export = self.link("Export your ghost", self._export, _EXPORT_HELP)
        return [
            choice("Ghost", options, now, self._choose, text, _GHOST_HELP),
            self.link("Import a ghost", self._import, _IMPORT_HELP),
            export.only_if(self._own_run(), "Finish a run here first."),
        ]

    def draw_side(self, canvas: Canvas) -> None:
        super().draw_side(canvas)
        if not (medals := self._medals()):
            return
        best, top = self._best(), _MEDALS_TOP
        left, width = style.card(canvas, top, _MEDALS_HEIGHT, padding=0)
        width /= len(medals)
        for column, (medal, run) in enumerate(medals.items()):
            x, colour = left + (column + 0.5) * width, MEDALS[medal]
            won = best is not None and best.ticks <= run.total
            canvas.disc(x, top + 32, 19, colour, outline=0 if won else 2)
            ink = style.INK if won else colour
            canvas.text("WON" if won else medal[0], x, top + 32, 12 if won else 17, ink, "centre")
            canvas.text(medal.upper(), x, top + 64, 10, GREY, "centre")
            canvas.text(format_time(run.total), x, top + 82, 18, colour, "centre", fit=width - 12)

    def _choose(self, ghost: GhostChoice | Path) -> None:
        self._ghost = ghost
        if isinstance(ghost, Path):
            self._race_against(self._files()[ghost])

    def _race_against(self, ghost: RacedGhost) -> None:
        self._ghost = ghost.path
        self.catalogue.choose(reverse=ghost.reverse, laps=ghost.laps)

    def _import(self) -> Flow[None]:
        path = yield from self._browse("Import a ghost", ghosts.IMPORTED_SUFFIXES)
        waiting = WaitingScreen(self.ui, "Importing", printable(path.stem) if path else "")
        if path and (found := (yield from waiting.work(partial(self._import_to_its_track, path)))):
            self.catalogue.choose(track=found[0])
            self._race_against(found[1])
            self._found_files.forget()
            log.info("%s is imported.", path.name)

    def _import_to_its_track(self, path: Path) -> tuple[str, RacedGhost]:
        from podrace.replay.playback import open_playback

        def import_to(name: str) -> tuple[str, RacedGhost]:
            return name, ghosts.import_ghost(path, catalogue.load(name).track, catalogue.game)

        catalogue = self.catalogue
        try:
            return import_to(catalogue.choices.track)
        except InputError:
            with suppress(InputError):
                if own := catalogue.called(open_playback(path, game=catalogue.game).track.name):
                    return import_to(own)
            raise

    def _export(self) -> Flow[None]:
        run, best, track = self._own_run(), self._best(), self.catalogue.choices.track
        if run and (folder := (yield from self._browse("Export your ghost", ()))):
            words = f"{best.driver} {format_time(best.ticks)}" if best else "older physics"
            words = f"{self.catalogue.label(track)[:40]} {words}"
            path = ghosts.export_ghost(run, folder, words, self.catalogue.game)
            log.info("The ghost is in %s.", path)

    def _browse(self, name: str, suffixes: tuple[str, ...]) -> Flow[Path | None]:
        page = FilesPage(self.ui, name, self._folder or user_downloads_path(), suffixes)
        chosen = yield from page.show()
        self._folder = page.folder
        return chosen

    def _contest(self) -> Contest | None:
        loaded = self.catalogue.loaded
        return loaded and super().plan.total_contest(loaded.track)

    def _best(self) -> Time | None:
        contest = self._contest()
        return contest and self.best_times.best(contest)

    def _own_run(self) -> Path | None:
        contest = self._contest()
        return contest and self.best_times.ghost(contest)

    def _files(self) -> dict[Path, RacedGhost]:
        found = self.catalogue.loaded and self._found_files.ready(self.catalogue.choices.track)
        return {ghost.path: ghost for ghost in found or ()}

    def _medals(self) -> dict[GhostChoice, MedalRun] | None:
        """None until they have been driven."""
        choices = self.catalogue.choices
        key = choices.track, choices.reverse, choices.laps
        return self.catalogue.loaded and self._found_medals.ready(key)

    def _find_files(self, track: str) -> list[RacedGhost]:
        self.ui.warm_up.wait()
        return ghosts.ghosts_on(self.catalogue.load(track).track, self.catalogue.game)

    def _drive_medals(self, key: tuple[str, bool, int | None]) -> dict[GhostChoice, MedalRun]:
        self.ui.warm_up.wait()
        track = self.catalogue.load(key[0]).track
        return ghosts.medal_runs(track, key[1], key[2] or track.laps)
