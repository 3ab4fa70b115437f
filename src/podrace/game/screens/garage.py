"""A player's car, and its five settings."""

from functools import partial
from typing import Any

import moderngl

from podrace.files.car_file import MOST_IN_TOTAL, MOST_PER_SETTING, Car, CarSettings
from podrace.game.catalogue import LoadedTrack, car_key, stock_car, tuned_car, usable_picture
from podrace.game.hud.canvas import Canvas
from podrace.game.player_settings import LONGEST_NAME
from podrace.game.scene.scene import Turntable
from podrace.game.screens import style
from podrace.game.screens.menu import Item, choice, slider
from podrace.game.screens.screen import Flow, Page, Ui
from podrace.game.screens.text_entry import TextPage

_POINTS = range(0, MOST_PER_SETTING + 1, 5)
_PORTRAIT_WIDTH = 180
_MEANINGS = {
    "acceleration": "How hard the car pulls out of a bend.",
    "brakes": "How late it can brake.",
    "grip": "How fast it can corner.",
    "handling": "How quickly it answers the wheel.",
    "speed": "How fast it goes on a long straight.",
}


def car_choice(ui: Ui, player: int, cars: list[Car], label: str) -> Item:
    def choose(place: int) -> None:
        key = car_key(cars[place])
        ui.stored.change(lambda settings: setattr(settings.players[player], "car", key))

    current = stock_car(ui.settings.players, player, cars)
    place = next(place for place, car in enumerate(cars) if car is current)
    return choice(label, range(len(cars)), place, choose, lambda place: cars[place].name)


def name_item(page: Page[Any], player: int, shared: bool) -> Item:
    now = page.ui.settings.players[player].called(player, shared)

    def rename() -> Flow[None]:
        help = "It goes on the results and in the top tens."
        name = yield from TextPage(page.ui, "Your name", now, LONGEST_NAME, help).show()
        if name not in (None, now):
            page.ui.stored.change(lambda settings: setattr(settings.players[player], "name", name))

    return page.link(f"Player {player + 1}'s name" if shared else "Name", rename, value=now)


class GaragePage(Page[None]):
    name = "Garage"

    def __init__(self, ui: Ui, player: int, loaded: LoadedTrack, note: str) -> None:
        super().__init__(ui)
        self.note = note
        self._player, self._cars, self._game = player, loaded.garage, loaded.game
        self._portrait: moderngl.Texture | None = None
        self._shown: tuple[str, Turntable] | None = None
        self._seconds = 0.0

    @property
    def car(self) -> Car:
        return tuned_car(self.ui.settings.players, self._player, self._cars)

    def items(self) -> list[Item]:
        setup = self.car.settings
        spare = MOST_IN_TOTAL - sum(setup)
        full = (
            "" if spare else f"  All {MOST_IN_TOTAL} points are in use: lower one to raise another."
        )
        model = car_choice(self.ui, self._player, self._cars, "Car")
        model.accept = self.finish
        return [
            model,
            *(
                slider(
                    name,
                    _POINTS,
                    now,
                    partial(self._set, name),
                    _MEANINGS[name] + full,
                    now + spare,
                )
                for name, now in setup._asdict().items()
            ),
            Item("Factory settings", accept=partial(self._keep, None)),
            self.answer("Done", None),
        ]

    def update(self, seconds: float) -> None:
        super().update(seconds)
        self._seconds += seconds

    def draw_side(self, canvas: Canvas) -> None:
        car = self.car
        if self._shown is None or self._shown[0] != car_key(car):
            self.leave()
            self._shown = car_key(car), Turntable(self.ui.window.context, car)
            picture = usable_picture(self._game, car.file_name)
            self._portrait = None if picture is None else canvas.load_image(picture)
        spare = MOST_IN_TOTAL - sum(car.settings)
        left, top, height = style.card(canvas, style.LIST_TOP, 300), style.LIST_TOP, 300
        canvas.text(f"{spare} of {MOST_IN_TOTAL} points to spare", left + 20, top + height - 24, 15)
        style.bar(canvas, left + 230, top + height - 24, 146, spare / MOST_PER_SETTING, style.RUST)
        taken = _PORTRAIT_WIDTH + 12 if self._portrait else 0
        if self._portrait:
            style.picture(canvas, self._portrait, left + 12, top + 8, _PORTRAIT_WIDTH, height - 50)
        canvas.end()
        stand = style.part_of(canvas, left + taken, top + 8, style.CARD_WIDTH - taken, height - 50)
        self._shown[1].draw(stand, self._seconds)

    def leave(self) -> None:
        if self._shown:
            self._shown[1].release()
        if self._portrait:
            self._portrait.release()
        self._shown = self._portrait = None

    def _set(self, name: str, points: int) -> None:
        self._keep(self.car.settings._replace(**{name: points}))

    def _keep(self, setup: CarSettings | None) -> None:
        player, key = self._player, car_key(self.car)
        self.ui.stored.change(lambda stored: stored.players[player].tune(key, setup))
