"""The end of a championship: the podium, and the last ship off Io."""

import math
from collections.abc import Sequence
from functools import partial
from random import Random

from podrace.files.car_file import Car
from podrace.game.catalogue import car_key
from podrace.game.championship import Standing
from podrace.game.ghosts import MEDALS
from podrace.game.hud.canvas import AMBER, BLUE, GREY, ITALIC, WHITE, Canvas, faded
from podrace.game.hud.readings import ordinal
from podrace.game.scene.camera import Viewport
from podrace.game.scene.gpu import Colour
from podrace.game.scene.scene import Turntable
from podrace.game.screens import style
from podrace.game.screens.backdrop import HORIZON, draw_dusk
from podrace.game.screens.screen import Screen, Ui, WidePage
from podrace.game.sound.cues import CarSound, Effect

_STEP_WIDTH, _FLOOR = 250, 430
_STEPS = ((0, 150), (-1, 112), (1, 84))  # by place: steps from the middle, and height
_CONFETTI = 110

_LIFT_OFF, _ERUPTION = 3.0, 5.0  # seconds into the ending
_HULL: Colour = (0.82, 0.84, 0.9, 1.0)
_HULL_SHADE: Colour = (0.3, 0.27, 0.33, 1.0)
_SMOKE: Colour = (0.5, 0.33, 0.26, 1.0)
_VOLCANOES = ((0.1, 150, 52), (0.56, 110, 30), (0.88, 170, 62))  # across, half width, height


class _Ceremony(WidePage[None]):
    back = ""

    def __init__(self, ui: Ui, table: Sequence[Standing], button: str) -> None:
        super().__init__(ui)
        self.table = table
        self.fixed_items = [self.answer(button, None)]

    def update(self, seconds: float) -> None:
        Screen.update(self, seconds)  # the backdrop is hidden, so it rests

    def draw_behind(self, viewport: Viewport) -> None:
        self.ui.canvas.begin(viewport, style.LEAST_AREA)
        draw_dusk(self.ui.canvas, 1.0)


class PodiumPage(_Ceremony):
    name = "Podium"

    def __init__(self, ui: Ui, table: Sequence[Standing], cars: Sequence[Car]) -> None:
        super().__init__(ui, table, "Continue")
        by_key = {car_key(car): car for car in cars}
        self._cars = [by_key.get(each.contender.car, cars[0]) for each in table]
        ui.sound.play(Effect.FINISH)

    def draw_body(self, canvas: Canvas, left: float) -> None:
        winner = self.table[0].contender
        style.veil(canvas, 0.2, 0.7)
        style.heading(canvas, f"{winner.name} wins", "Championship", left)
        podium = zip(self.table, self._cars, _STEPS, reversed(MEDALS.values()), strict=False)
        for place, (standing, car, (side, height), colour) in enumerate(podium):
            edge, top = (canvas.width - _STEP_WIDTH) / 2 + side * (_STEP_WIDTH + 6), _FLOOR - height
            step = edge, top, _STEP_WIDTH, height
            canvas.panel(*step, style.INK)
            canvas.panel(*step, faded(colour, 0.5), bottom=faded(colour, 0.04))
            canvas.panel(edge, top, _STEP_WIDTH, 4, colour)
            canvas.text(str(place + 1), edge + 32, top + 40, 46, colour, "centre", slant=ITALIC)
            canvas.text(standing.contender.name, edge + 68, top + 29, 22, fit=_STEP_WIDTH - 78)
            canvas.text(f"{standing.points} points", edge + 68, top + 55, 15, GREY)
            canvas.end()
            turntable = self.kept(place, car, partial(Turntable, self.ui.window.context, car))
            stand = style.part_of(canvas, edge, top - 128, _STEP_WIDTH, 140)
            turntable.draw(stand, self.seconds + place)
        self._draw_confetti(canvas)

    def _draw_confetti(self, canvas: Canvas) -> None:
        random = Random(0)
        for _ in range(_CONFETTI):
            x, phase = random.random() * canvas.width, random.random()
            speed, colour = random.uniform(50, 110), random.choice((AMBER, WHITE, style.RUST, BLUE))
            turn = 4 * self.seconds + 9 * phase
            fallen = speed * self.seconds - phase * canvas.height
            if fallen > 0:
                x, y = x + 14 * math.sin(turn / 3), fallen % canvas.height
                canvas.panel(x, y, 6, 1 + 6 * abs(math.sin(turn)), colour, slant=math.cos(turn))


class EndingPage(_Ceremony):
    name = "Ending"

    def __init__(self, ui: Ui, table: Sequence[Standing]) -> None:
        super().__init__(ui, table, "Main menu")

    def update(self, seconds: float) -> None:
        super().update(seconds)
        loudness = min(self.seconds / _LIFT_OFF, 1) / (1 + self._altitude() / 200)
        self.ui.sound.cars = [CarSound(revs=0.05, load=1, wind=1, loudness=loudness, doppler=0.6)]

    def draw_behind(self, viewport: Viewport) -> None:
        super().draw_behind(viewport)
        canvas = self.ui.canvas
        ground = HORIZON * canvas.height + 4
        for number, (across, half, height) in enumerate(_VOLCANOES):
            erupting = self.seconds - _ERUPTION - number
            _draw_volcano(canvas, across * canvas.width, ground, half, height, erupting)
        x = 0.7 * canvas.width
        _draw_ship(canvas, x, ground - 14 - self._altitude(), self.seconds)
        canvas.panel(x - 40, ground, 80, canvas.height, style.INK)  # the flame ends at the ground
        _draw_gantry(canvas, x - 52, ground)
        _draw_smoke(canvas, x, ground, self.seconds)

    def draw_body(self, canvas: Canvas, left: float) -> None:
        for line, words in enumerate(self._story()):
            shown = min(max(self.seconds - 0.5 - 2.2 * line, 0), 1)
            y, size = (86 + 32 * line, 19) if line else (70, 34)
            ink, slant = (WHITE, 0) if line else (AMBER, ITALIC)
            canvas.text(words, left, y, size, faded(ink, shown), slant=slant, shadow=True, fit=500)

    def _altitude(self) -> float:
        return 7 * max(self.seconds - _LIFT_OFF, 0) ** 2

    def _story(self) -> list[str]:
        winner = self.table[0].contender
        if winner.player:
            return [
                "THE SEAT IS YOURS",
                "The hatch closes, and the last ship lifts off.",
                "Far below, the roads that you won on go under the lava.",
                f"You are going home, {winner.name}.",
            ]
        players = (place for place, each in enumerate(self.table, 1) if each.contender.player)
        place = next(players, len(self.table))
        short = self.table[0].points - self.table[place - 1].points
        margin = f"{style.counted(short, 'point')} short" if short else "level on points"
        return [
            f"{winner.name.upper()} TAKES THE SEAT",
            "You watch the last ship lift off.",
            f"You came {ordinal(place)}, {margin}.",
            "There is fuel in the tank, and a little road left.",
        ]


def _draw_volcano(
    canvas: Canvas, x: float, ground: float, half: float, height: float, erupting: float
) -> None:
    """`erupting` is for how many seconds it has been."""
    random, top = Random(x), ground - height
    for _ in range(70):
        across, upward = random.uniform(-26, 26), random.uniform(50, 105)
        delay = random.random() * 3
        if erupting > delay:
            age = (erupting - delay) % 3
            colour = faded(AMBER if age < 1 else style.RUST, 1 - age / 3)
            y = min(top - upward * age + 30 * age**2, ground)
            canvas.disc(x + across * age, y, 2.2, colour)
    for row in range(int(height)):
        reach = 12 + (half - 12) * (row / height) ** 1.6
        canvas.panel(x - reach, top + row, 2 * reach, 2, style.INK)
    glow = faded(style.RUST, min(max(erupting + 2, 0.3), 1))
    canvas.panel(x - 12, top - 1, 24, 3, glow, radius=2)


def _draw_gantry(canvas: Canvas, x: float, ground: float) -> None:
    braces = [(x + 16 * (rung % 2), ground - 15 * rung) for rung in range(11)]
    posts = [[(post, ground), (post, ground - 150)] for post in (x, x + 16)]
    for points in (braces, *posts):
        canvas.line(points, 2.5, style.INK)
    canvas.panel(x - 14, ground - 12, 130, 14, style.INK)


def _draw_ship(canvas: Canvas, x: float, base: float, seconds: float) -> None:
    thrust = min(max(seconds - _LIFT_OFF + 1.5, 0) / 2, 1) * (1 + 0.08 * math.sin(seconds * 47))
    for width, length, colour in ((34, 190, style.RUST), (20, 120, AMBER), (10, 70, WHITE)):
        flame = x - width / 2, base - 8, width, length * thrust
        canvas.panel(*flame, colour, radius=width / 2, bottom=faded(colour, 0))
    for side in (-1, 1):
        canvas.panel(x + side * 23 - 7, base - 44, 14, 46, style.RUST, slant=-side * 0.4)
    canvas.arrow(x, base - 142, 34, -math.pi / 2, style.RUST)
    canvas.panel(x - 17, base - 126, 34, 122, _HULL, radius=3, right=_HULL_SHADE)
    canvas.panel(x - 17, base - 52, 34, 6, style.RUST)
    canvas.disc(x, base - 102, 8, _HULL_SHADE)
    canvas.disc(x, base - 102, 5.5, AMBER)


def _draw_smoke(canvas: Canvas, x: float, ground: float, seconds: float) -> None:
    random = Random(1)
    for _ in range(46):
        age, outward = seconds - _LIFT_OFF + 1 - random.random() * 4, random.uniform(-90, 90)
        if 0 < age < 6:
            spread, colour = math.sqrt(age), faded(_SMOKE, 0.3 * (1 - age / 6))
            canvas.disc(x + outward * spread, ground - 9 * spread, 6 + 13 * spread, colour)
