"""Slanted block capitals for signs and liveries."""

import numpy as np

from podrace.support.records import Floats

# A character, then five rows of five bits, each row a digit in base 32.
_GLYPH_TABLE = """
    Aehvhh Buhuhu Cfgggf Duhhhu Evgugv Fvgugg Gfgjhf Hhhvhh Ie444e Khisih Lggggv Mhrlhh Nhpljh
    Oehhhe Puhugg Ruhuih Sfge1u Tv4444 Uhhhhe Vhhha4 Xha4ah Yha444
    14c44e 2u1egv 3u1e1u 4iiv22 5vgu1u 6eguhe 7v1244 8ehehe
"""
_GLYPHS = {" ": "00000"} | {entry[0]: entry[1:] for entry in _GLYPH_TABLE.split()}
SLANT = 0.22


def lettering(text: str, across: Floats, down: Floats) -> Floats:
    """A mask of the text, which fills the box where both coordinates run from 0 to 1."""
    rows = np.array([[int(digit, 32) for digit in _GLYPHS[letter]] for letter in text]).T
    bits = (rows[..., None] << 1 >> np.arange(5, -1, -1) & 1).reshape(5, -1)[:, :-1]
    columns = bits.shape[1]
    column = np.floor(across * columns + 5 * SLANT * (down - 0.5)).astype(int)
    row = np.floor(down * 5).astype(int)
    inside = (column >= 0) & (column < columns) & (row >= 0) & (row < 5)
    return np.asarray(inside * bits[row % 5, column % columns], np.float64)
