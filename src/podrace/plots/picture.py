"""The look that the pictures share, and saving them."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from podrace.files.installed import GameChoice
from podrace.files.outputs import PICTURE, check_output
from podrace.support.atomic import atomic_file
from podrace.support.errors import InputError, printable

INK, MUTED, FAINT, RED = "#1d2329", "#66707a", "#d9dde2", "#e5182d"
WIDTH = 13.0  # inches

_FORMATS = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_DOTS_PER_INCH = 150
_STYLE = {
    "text.parse_math": False,  # names come from users' files
    "svg.hashsalt": "podrace",
    "font.size": 10,
    "axes.edgecolor": FAINT,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "legend.frameon": False,
    "text.color": INK,
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), MUTED),
}


def check_picture_path(
    output: Path, game: GameChoice, inputs: Sequence[str | Path | None], force: bool
) -> None:
    if output.suffix.lower() not in _FORMATS:
        raise InputError(output, f"a picture's name must end in one of {', '.join(_FORMATS)}")
    check_output(output, PICTURE, game, *inputs, force=force)


def save_picture(draw: Callable[[], Figure], output: Path) -> None:
    suffix = output.suffix.lower()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw()
        with atomic_file(output) as file:
            figure.savefig(file, format=suffix[1:], dpi=_DOTS_PER_INCH, metadata=_FORMATS[suffix])


def headed_figure(height: float, title: str, subtitle: str) -> Figure:
    figure = Figure(figsize=(WIDTH, height))
    figure.text(0.6 / WIDTH, 1 - 0.42 / height, title, size=16, weight="bold")
    figure.text(0.6 / WIDTH, 1 - 0.68 / height, subtitle, color=MUTED)
    return figure


def short_name(name: str, longest: int = 18) -> str:
    shown = printable(name)
    return shown if len(shown) <= longest else f"{shown[: longest - 1]}…"
