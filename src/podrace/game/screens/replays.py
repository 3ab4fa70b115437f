"""The last races, and the viewer of `podrace watch` as a screen of the game."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pygame

from podrace.files.installed import GameChoice
from podrace.game.background import in_background
from podrace.game.bindings import menu_buttons
from podrace.game.hud.canvas import AMBER, GREY, ITALIC, RED, WHITE, Canvas
from podrace.game.hud.readings import ordinal
from podrace.game.recordings import MOST_KEPT, Recordings, described
from podrace.game.scene.camera import Viewport
from podrace.game.screens import style
from podrace.game.screens.menu import Command, Item
from podrace.game.screens.screen import Flow, Page, Screen, Ui, WaitingScreen
from podrace.game.watch.remote import KEY_HINTS, SEEK_SECONDS, Remote
from podrace.game.watch.viewer import Viewer, WatchChoices
from podrace.rules.clock import format_seconds
from podrace.support.errors import InputError

if TYPE_CHECKING:
    from podrace.replay.comparison import FinalRecord
    from podrace.replay.playback import Playback
    from podrace.replay.recording.header import Header


class ReplaysPage(Page[None]):
    name = "Replays"
    note = f"The last {MOST_KEPT} races"

    def __init__(self, ui: Ui, recordings: Recordings, game: GameChoice) -> None:
        super().__init__(ui)
        self._paths = recordings.latest()
        self._read: dict[Path, tuple[Header, list[FinalRecord]] | InputError] = {}
        help = f"Rename one to keep it for good. They are in {recordings.folder}"
        self.fixed_items = [
            self.link(described(path)[0], partial(watch, ui, game, path), help)
            for path in self._paths
        ] or [Item("No races yet", dimmed=True, help="Every race is recorded.")]
        in_background(self._read_all)

    def draw_side(self, canvas: Canvas) -> None:
        path = self._paths[self.cursor.row] if self._paths else None
        if path is None or (summary := self._read.get(path)) is None:
            return
        top = style.LIST_TOP
        left, width = style.card(canvas, top, 300)
        if isinstance(summary, InputError):
            style.paragraph(canvas, f"It {summary.cause}."[:400], left, top + 30, width, RED)
            return
        header, records = summary
        facts = [_mode_of(header), style.counted(header.laps, "lap")]
        facts += [header.difficulty] if len(header.cars) > len(header.players) else []
        facts += ["reverse"] if header.reverse else []
        canvas.text(header.track.name.upper(), left, top + 26, 20, slant=ITALIC, fit=width - 120)
        canvas.text(described(path)[1], left + width, top + 26, 13, GREY, "right")
        canvas.text("  ·  ".join(facts).upper(), left, top + 52, 12, AMBER, fit=width)
        for row, record in enumerate(records):
            y, car, total = top + 84 + 27 * row, header.cars[record.car], record.finish()
            ink = AMBER if car.player else WHITE
            canvas.text(str(row + 1), left + 8, y, 16, ink, "centre", slant=ITALIC)
            canvas.text(car.driver, left + 30, y, 16, ink, fit=200)
            canvas.text(format_seconds(total) if total else "-", left + width, y, 16, ink, "right")

    def _read_all(self) -> None:
        from podrace.replay.recording.recording_file import Recording

        for path, item in zip(self._paths, self.fixed_items, strict=False):
            try:
                recording = Recording(path)
            except InputError as error:
                self._read[path], item.value = error, "Cannot be read"
                continue
            header, results = recording.header, recording.ending.results if recording.ending else []
            records = [record for record in results if record.car < len(header.cars)]
            self._read[path] = header, records
            item.value = f"{_mode_of(header)}  ·  {_result_of(header, records)}"


def _mode_of(header: "Header") -> str:
    """Recordings from 0.1.0, and from outside the game, name none."""
    return header.mode or "Race"


def _result_of(header: "Header", records: Sequence["FinalRecord"]) -> str:
    """The best of the players', or the winner's. Records are in the order of the race."""
    for place, record in enumerate(records, 1):
        if record.car in header.players or not header.players:
            if len(records) == 1 and (total := record.finish()):
                return format_seconds(total)
            if record.finish() or (header.elimination and records[0].finish()):
                return ordinal(place)
    return "unfinished"


def watch(ui: Ui, game: GameChoice, path: Path) -> Flow[None]:
    def load() -> "Playback":
        from podrace.replay.playback import open_playback

        return open_playback(path, game=game)

    if playback := (yield from WaitingScreen(ui, "Replay", described(path)[0]).work(load)):
        choices = WatchChoices(path, camera=ui.settings.players[0].camera)
        yield from ReplayScreen(ui, Viewer(ui.window.context, playback, choices)).show()


class ReplayScreen(Screen[None]):
    name = "Replay"

    def __init__(self, ui: Ui, viewer: Viewer) -> None:
        super().__init__(ui)
        self._viewer, self._remote = viewer, Remote(viewer)

    def obey(self, command: Command) -> None:
        """The viewer has keys of its own, so the other commands are for gamepads."""
        transport = self._viewer.transport
        if command == Command.BACK:
            self.finish()
        elif self.ui.devices.latest_pad is None:
            return
        elif command == Command.ACCEPT:
            transport.toggle()
        elif command in (Command.UP, Command.DOWN):
            self._viewer.change_car(1 if command == Command.DOWN else -1)
        else:
            direction = 1 if command == Command.RIGHT else -1
            transport.seek(transport.seconds + direction * SEEK_SECONDS)

    def handle(self, event: pygame.Event) -> None:
        self._remote.handle(event)

    def update(self, seconds: float) -> None:
        self._remote.advance(seconds)
        self._viewer.make_noise(self.ui.sound, seconds)

    def draw(self, viewport: Viewport) -> None:
        hints: Sequence[tuple[str, str]] = KEY_HINTS
        if pad := self.ui.devices.latest_pad:
            accept, back = menu_buttons(pad)
            hints = (accept, "pause"), ("Left/Right", "seek"), ("Up/Down", "car"), (back, "close")
        self._remote.draw(viewport, hints)

    def leave(self) -> None:
        self.ui.sound.muted = False
        self._viewer.release()
