"""A player's car, and its five settings."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from podrace.files.car_file import MOST_IN_TOTAL, MOST_PER_SETTING, Car, CarSettings
from podrace.game.catalogue import LoadedTrack, car_key, stock_car, tuned_car, usable_picture
from podrace.game.hud.canvas import Canvas
from podrace.game.player_settings import LONGEST_NAME
from podrace.game.scene.scene import Turntable
from podrace.game.screens import style
from podrace.game.screens.menu import Item, choice, slider
from podrace.game.screens.prompts import TextPage
from podrace.game.screens.screen import Flow, Page, Ui

_POINTS = range(0, MOST_PER_SETTING + 1, 5)
_PORTRAIT_WIDTH = 180
_FULL = f"  All {MOST_IN_TOTAL} points are in use: lower one to raise another."
_MEANINGS = {
    "acceleration": "How hard the car pulls out of a bend.",
    "brakes": "How late it can brake.",
    "grip": "How fast it can corner.",
    "handling": "How quickly it answers the wheel.",
    "speed": "How fast it goes on a long straight.",
}


def _car_choice(ui: Ui, player: int, cars: list[Car], label: str) -> Item:
    def choose(place: int) -> None:
        key = car_key(cars[place])
        ui.stored.change(lambda settings: setattr(settings.players[player], "car", key))

    current = stock_car(ui.settings.players, player, cars)
    place = next(place for place, car in enumerate(cars) if car is current)
    return choice(label, range(len(cars)), place, choose, lambda place: cars[place].name)


def car_item(
    page: Page[Any],
    player: int,
    loaded: LoadedTrack | None,
    shared: bool = False,
    on_opening: Callable[[], None] = lambda: None,
) -> Item:
    """Selecting it opens the garage."""
    label = f"Player {player + 1}'s car" if shared else "Car"
    if loaded is None:
        return Item(label, "...", dimmed=True)

    def open_garage() -> None:
        on_opening()
        page.open(GaragePage(page.ui, player, loaded, label if shared else page.name).show())

    item = _car_choice(page.ui, player, loaded.garage, label)
    item.accept, item.help = open_garage, "Select it to see the car and change its five settings."
    return item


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
        self.note, self._player, self._cars = note, player, loaded.garage
        self._picture = lru_cache(1)(partial(usable_picture, loaded.game))

    @property
    def car(self) -> Car:
        return tuned_car(self.ui.settings.players, self._player, self._cars)

    def items(self) -> list[Item]:
        model = _car_choice(self.ui, self._player, self._cars, "Car")
        model.accept = self.finish
        factory = Item("Factory settings", accept=partial(self._keep, None))
        return [model, *map(self._slider, CarSettings._fields), factory, self.answer("Done", None)]

    def draw_side(self, canvas: Canvas) -> None:
        car, top = stock_car(self.ui.settings.players, self._player, self._cars), style.LIST_TOP
        left, width = style.card(canvas, top, 300, padding=0)
        spare = MOST_IN_TOTAL - sum(self.car.settings)
        canvas.text(f"{spare} of {MOST_IN_TOTAL} points to spare", left + 20, top + 276, 15)
        style.bar(canvas, left + 230, top + 276, 146, spare / MOST_PER_SETTING, style.RUST)
        if (picture := self._picture(car.file_name)) is not None:
            portrait = self.kept("portrait", picture, partial(canvas.load_image, picture))
            style.picture(canvas, portrait, left + 12, top + 8, _PORTRAIT_WIDTH, 250)
            left, width = left + _PORTRAIT_WIDTH + 12, width - _PORTRAIT_WIDTH - 12
        canvas.end()
        turntable = self.kept("turntable", car, partial(Turntable, self.ui.window.context, car))
        turntable.draw(style.part_of(canvas, left, top + 8, width, 250), self.seconds)

    def _slider(self, name: str) -> Item:
        def choose(points: int) -> None:
            self._keep(setup._replace(**{name: points}))

        setup = self.car.settings
        now, spare = getattr(setup, name), MOST_IN_TOTAL - sum(setup)
        help = _MEANINGS[name] + ("" if spare else _FULL)
        return slider(name, _POINTS, now, choose, help, limit=now + spare)

    def _keep(self, setup: CarSettings | None) -> None:
        player, key = self._player, car_key(self.car)
        self.ui.stored.change(lambda stored: stored.players[player].tune(key, setup))
