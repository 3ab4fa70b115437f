"""For those who own POD: choosing its folder, and what a check of it finds."""

import json
import logging
import textwrap
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from podrace.files.installed import Game, refuse_output_in_game, require_game
from podrace.files.outputs import unused_like
from podrace.files.usual_places import games_in_usual_places
from podrace.game.background import in_background
from podrace.game.catalogue import Catalogue
from podrace.game.hud.canvas import AMBER, WHITE, Canvas
from podrace.game.screens import style
from podrace.game.screens.menu import Item
from podrace.game.screens.prompts import FilesPage
from podrace.game.screens.screen import Flow, Page, Ui
from podrace.support.atomic import write_atomically
from podrace.support.errors import InputError, printable

if TYPE_CHECKING:
    from podrace.check.report import FileReport

_CARD_HEIGHT, _PADDING, _LINE = 330, 20, 21
_LONGEST_LINE = 52  # letters
_REPORT_HELP = "It has counts and readings, and none of the game's content or your folders."

log = logging.getLogger(__name__)


class OwnerPage(Page[None]):
    """It starts looking for the game when it is made, and says so if it finds a first one."""

    name = "Your POD"

    def __init__(self, ui: Ui, catalogue: Catalogue, adopt: Callable[[Game], None]) -> None:
        super().__init__(ui)
        self._catalogue, self._adopt = catalogue, adopt
        self._install = catalogue.game and catalogue.game.folder  # which may lack its CD
        self._found = in_background(self._search)

    def items(self) -> list[Item]:
        game, found = self._catalogue.game, self._found.result() if self._found.done() else []
        items = []
        for folder in (each.folder for each in found if not game or each.folder != game.folder):
            label, help = f"Use {printable(folder.name)}", printable(str(folder))
            items.append(self.link(label, partial(self.use, folder), help, "Found"))
        items.append(self.link("Choose a folder", self._browse, "Or drop it on this window."))
        if self._install:
            help = "For an install that left its tracks there."
            items.append(self.link("Add its CD", partial(self._browse, self._install), help))
        if game:
            help = "Reads every file, and races each track."
            items.append(self.link("Check the game", lambda: CheckPage(self.ui, game).show(), help))
        return items

    def take_dropped(self, path: Path) -> None:
        self.open(self.use(path))

    def use(self, *folders: Path) -> Flow[None]:
        self._install = folders[0]
        try:
            game = require_game(folders)
        except InputError as error:
            cause = error.cause.replace("add --game CD", "choose Add its CD in Your POD")
            raise InputError(error.source, cause) from error
        self._adopt(game)
        self.cursor.row = 0
        yield from CheckPage(self.ui, game).show()

    def draw_side(self, canvas: Canvas) -> None:
        if game := self._catalogue.game:
            heading = f"Tracks: {len(game.tracks)}. Cars: {len(game.cars)}."
            lines = [str(folder) for folder in game.folders]
        else:
            heading = "No game is chosen"
            lines = ["If you own POD, podrace can race its tracks and cars, and play its music."]
        _draw_card(canvas, heading, [*lines, "podrace never changes the game's folder."])

    def _search(self) -> list[Game]:
        found = games_in_usual_places()
        if found and not self._catalogue.game:
            log.warning("Found POD in %s. To race its tracks, choose Your POD.", found[0].folder)
        return found

    def _browse(self, *under: Path) -> Flow[None]:
        name = "The CD" if under else "POD's folder"
        if folder := (yield from FilesPage(self.ui, name).show()):
            yield from self.use(*under, folder)


class CheckPage(Page[None]):
    """Lists the files as they are checked, with the faulty ones first."""

    name = "Checking"

    def __init__(self, ui: Ui, game: Game) -> None:
        super().__init__(ui)
        self._game, self._has_left = game, False
        self._reports: list[FileReport] = []
        self._total, self._saved = 0, ""
        self._work: Future[None] = ui.warm_up.then(self._check)

    def show(self) -> Flow[None]:
        for screen in super().show():
            if self._work.done():
                self._work.result()  # for its error
                self.name = "Checked"
            yield screen

    def items(self) -> list[Item]:
        first = Item("Save the report", accept=self._save, help=_REPORT_HELP)
        if not self._work.done():
            first = Item("Checking", f"{len(self._reports)} of {self._total}", dimmed=True)
        return [first] + [
            Item(printable(report.file), _faults(len(report.faults)), dimmed=not report.faults)
            for report in self._in_order()
        ]

    def draw_side(self, canvas: Canvas) -> None:
        reports = self._in_order()
        if 0 < self.cursor.row <= len(reports):
            report = reports[self.cursor.row - 1]
            heading, lines = report.file, [*map(str, report.faults), *report.notes]
        else:
            faulty = sum(bool(report.faults) for report in reports)
            heading = f"Faults in {faulty} of {len(reports)} files" if faulty else "No faults"
            kinds = Counter(report.kind for report in reports)
            lines = [", ".join(style.counted(n, kind) for kind, n in kinds.items())]
            lines.append(self._saved or "We do not have the game, so your report would help us.")
        _draw_card(canvas, heading, lines or ["No faults."])

    def leave(self) -> None:
        self._has_left = True

    def _in_order(self) -> list["FileReport"]:
        return sorted(self._reports, key=lambda report: not report.faults)

    def _check(self) -> None:
        from podrace.check.checker import check_subjects, find_subjects

        subjects = find_subjects(None, self._game)
        self._total = len(subjects)
        for report in check_subjects(subjects, jobs=1):
            self._reports.append(report)
            if self._has_left:
                return

    def _save(self) -> None:
        from podrace.check.report import report_json

        documents = platformdirs.user_documents_path()
        path = (documents if documents.is_dir() else documents.parent) / "podrace-report.json"
        path = unused_like(path) if path.exists() else path
        try:
            refuse_output_in_game(path, self._game)
            write_atomically(path, json.dumps(report_json(self._reports), indent=2).encode())
            self._saved = f"The report is saved as {path}"
        except InputError as error:
            log.warning("%s", error)


def _faults(count: int) -> str:
    return style.counted(count, "fault") if count else "No faults"


def _draw_card(canvas: Canvas, heading: str, paragraphs: list[str]) -> None:
    x, width = style.card(canvas, style.LIST_TOP, _CARD_HEIGHT, _PADDING)
    y = style.LIST_TOP + 30.0
    canvas.text(printable(heading), x, y, 20, AMBER, fit=width)
    y += 1.5 * _LINE
    for paragraph in paragraphs:
        for line in _lines(printable(paragraph), width):
            if y > style.LIST_TOP + _CARD_HEIGHT - _PADDING:
                return
            canvas.text(line, x, y, 15, WHITE, fit=width)
            y += _LINE
        y += _LINE / 2


def _lines(text: str, width: float) -> list[str]:
    """A path has few spaces, so one that is too long for a line is broken anywhere."""
    lines = style.wrapped(text, 15, width)
    return [part for line in lines for part in textwrap.wrap(line, _LONGEST_LINE)]
