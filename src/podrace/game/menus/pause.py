"""The menu over a race that stands still."""

from typing import TYPE_CHECKING

from podrace.game.bindings import Action
from podrace.game.commands import Command
from podrace.game.menus.menu import Item
from podrace.game.menus.options import OptionsPage
from podrace.game.menus.page import Page

if TYPE_CHECKING:
    from podrace.game.app import App
    from podrace.game.racing.screen import RaceScreen

_DRIVEN_HOME = "A computer driver takes you to the line. The total is not a record of yours."
_LEFT_UNFINISHED = "This track has no race paths for a computer driver, so you will not finish."


class PausePage(Page):
    name = "Paused"
    back = "Resume"

    def __init__(self, app: "App", race: "RaceScreen") -> None:
        super().__init__(app, race)
        self._race = race
        track = race.session.race.track
        self.note = f"{track.name}  ·  {race.session.plan.summary(track)}"

    def items(self) -> list[Item]:
        app, race = self.app, self._race
        return [
            Item("Resume", accept=app.pop),
            Item("Restart", accept=race.restart),
            Item("Options", accept=lambda: app.push(OptionsPage(app, race))),
            Item(
                "Skip to the results",
                accept=self._skip,
                help=_DRIVEN_HOME
                if len(race.session.race.course.paths.points)
                else _LEFT_UNFINISHED,
            ),
            Item("Quit the race", accept=race.quit),
        ]

    def obey(self, command: Command) -> None:
        # Elsewhere Start selects. Here it resumes, wherever the cursor is.
        if not any(press.name == "start" for press in self.app.devices.presses):
            super().obey(command)

    def update(self, seconds: float) -> None:
        if self._race.pressed(Action.PAUSE):
            self.app.pop()

    def _skip(self) -> None:
        self.app.pop()
        self._race.show_results()
