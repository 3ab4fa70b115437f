"""Small tracks for tests. Each starts at the origin, heading along +X."""

from functools import cache

from podrace.track.decode.decoder import decode_track
from podrace.workshop.builder import build_text

# 1,040 units a lap and 28 wide: straights along y = 0 and y = 140, from x = -150 to 150.
OVAL = """
road = [
  { at = [0, 0] },
  { at = [220, 0] }, { at = [220, 140] }, { at = [-220, 140] }, { at = [-220, 0] },
]
"""

# A pit lane to the right of the first straight, and a fork that swings out from the second.
FORK_AND_PIT = """
road = [
  { at = [0, 0] },
  { at = [60, 0], name = "pit in" },
  { at = [400, 0], name = "pit out" },
  { at = [520, 0], radius = 80 }, { at = [520, 160], radius = 80 },
  { at = [400, 160], name = "split" },
  { at = [-100, 160], name = "merge" },
  { at = [-220, 160], radius = 80 }, { at = [-220, 0], radius = 80 },
]

[pit]
from = "pit in"
to = "pit out"

[[fork]]
from = "split"
to = "merge"
width = 20
road = [{ at = [220, 240] }, { at = [80, 240] }]
"""

# The second pass through (200, 0) is a bridge, 11 units above the first.
FIGURE_OF_EIGHT = """
road = [
  { at = [0, 0] },
  { at = [500, 0], radius = 100 }, { at = [500, 260], radius = 100 },
  { at = [200, 260], radius = 100 }, { at = [200, -260], radius = 100 },
  { at = [-220, -260], radius = 100 }, { at = [-220, 0], radius = 100 },
]
"""

# A jump in the middle of the back straight, at (0, 160).
JUMP = """
road = [
  { at = [0, 0] },
  { at = [340, 0] }, { at = [340, 160] },
  { at = [0, 160], name = "jump" },
  { at = [-340, 160] }, { at = [-340, 0] },
]

[[jump]]
at = "jump"
"""

# Every kind of event that a description can have.
EVENTS = """
event = [
  { at = 40, run = ["if player", "wrong way off", "else", "limit 90", "end", "macro a"] },
  { at = 80, run = ["if lap 2", "damage off", "break", "end", "damage on", "swap a b"] },
  { at = 120, run = ["if chance 50", "disable a", "end", "macro c"], back = ["wrong way on"] },
  { at = 600, run = ["if computer", "require 150", "end", "replace c b", "macros off"] },
  { at = 640, run = ["macros on", "reset c", "enable a", "stop animation 2"] },
]
macro = { a = ["start animation 2"], b = ["freeze animation 2"], c = ["macro a", "macro c"] }
"""
EVENTFUL = OVAL + "tunnel = [{ from = 420, to = 560 }]" + EVENTS


@cache
def built_track(text):
    """The decoded track. It is shared between tests, so copy it before changing it."""
    return decode_track(build_text(text), "built", "built")
