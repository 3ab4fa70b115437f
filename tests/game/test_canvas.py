import moderngl
import numpy as np
import pytest

from podrace.game.hud.canvas import WHITE, Canvas
from podrace.game.scene.snapshot import Offscreen
from podrace.support.errors import InputError

from helpers.scenes import screen  # noqa: F401


@pytest.fixture
def canvas(screen):  # noqa: F811
    """A unit is a pixel. `drawn()` gives the red channel, and starts a new picture."""
    canvas = Canvas(screen.context)

    def drawn():
        canvas.end()
        pixels = screen.pixels()[..., 0]
        screen.context.clear()
        return pixels

    canvas.drawn, canvas.viewport = drawn, screen.viewport
    canvas.begin(screen.viewport, (160, 90))
    drawn()
    return canvas


def bounds(pixels):
    rows, columns = np.nonzero(pixels > 127)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def test_units_scale_to_the_viewport(canvas):
    canvas.begin(canvas.viewport, (40, 45))
    assert (canvas.width, canvas.height, canvas.scale) == (80, 45, 2)
    canvas.panel(5, 10, 20, 4, WHITE)
    assert bounds(canvas.drawn()) == (10, 20, 50, 28)


def test_shapes_have_their_areas(canvas):
    def area():
        return canvas.drawn().sum() / 255

    canvas.disc(50, 45, 20, WHITE)
    assert area() == pytest.approx(np.pi * 400, rel=0.01)
    canvas.disc(50, 45, 20, WHITE, outline=5)
    assert area() == pytest.approx(np.pi * (400 - 225), rel=0.01)
    canvas.arrow(50, 45, 40, 1, WHITE)
    assert area() == pytest.approx(800, rel=0.02)
    canvas.line([(10, 10), (70, 55)], 4, WHITE)
    assert area() == pytest.approx(75 * 4 + np.pi * 4, rel=0.02)


@pytest.mark.parametrize(("align", "share"), [("left", 0), ("centre", 0.5), ("right", 1)])
def test_text_stands_where_it_is_put(canvas, align, share):
    width = canvas.text("HALT", 80, 40, 24, align=align)
    left, top, right, bottom = bounds(canvas.drawn())
    assert (left, right) == pytest.approx((80 - width * share, 80 + width * (1 - share)), abs=3)
    assert (top + bottom) / 2 == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    "name", ["W" * 100_000, "a\0\x1b[2J\n\ud800\U0001f600中" * 9, "Twelve chars"]
)
def test_any_name_keeps_to_its_room(canvas, name):
    assert canvas.text(name, 10, 40, 20, fit=100) <= 100.001
    assert 60 < bounds(canvas.drawn())[2] <= 111


def test_text_survives_a_full_atlas(canvas):
    canvas.text("Lap", 10, 40, 20)
    before = canvas.drawn()
    for letter in range(33, 600):
        canvas.text(chr(letter), 900, 900, 300)
    canvas.text("Lap", 10, 40, 20)
    assert (canvas.drawn() == before).all()


def test_a_screen_of_text_and_panels_is_one_call(canvas, monkeypatch):
    calls = []
    monkeypatch.setattr(Canvas, "_draw", lambda *arguments: calls.append(arguments))
    for row in range(50):
        canvas.panel(0, row, 50, 1, WHITE)
        canvas.text(f"row {row}", 0, row, 9 + row % 5)
    canvas.end()
    assert len(calls) == 1


def test_an_image_is_upright_and_keeps_its_turn(canvas):
    pixels = np.zeros((20, 20, 3), np.uint8)
    pixels[:10, :10] = 255
    canvas.panel(10, 10, 20, 20, WHITE)
    canvas.image(canvas.load_image(pixels), 10, 10, 20, 20)
    assert bounds(canvas.drawn()) == (10, 10, 20, 20)


def test_without_opengl_the_message_says_what_to_install(monkeypatch):
    def refuse(**_):
        raise Exception("libEGL.so not found")

    monkeypatch.setattr(moderngl, "create_context", refuse)
    with pytest.raises(InputError, match=r"OpenGL 3\.3.*libEGL\.so not found.*libegl1"):
        Offscreen((8, 8))


def test_a_part_is_drawn_alike_from_memory_and_after_the_atlas_has_filled(canvas):
    def sign(canvas, words):
        canvas.panel(5, 5, 20, 8, WHITE)
        canvas.text(words, 10, 40, 20)

    sign(canvas, "Lap")
    wanted = canvas.drawn()
    for letters in (range(0), range(0), range(33, 600)):
        for letter in letters:
            canvas.recall(Canvas.text, chr(letter), 900, 900, 300)
        canvas.recall(sign, "Lap")
        assert (canvas.drawn() == wanted).all()
