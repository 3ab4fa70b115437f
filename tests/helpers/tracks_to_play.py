"""Tracks on which keys that are simply held down do something worth testing."""

# Wide enough to turn round on at full lock.
PLAIN = """
width = 70
scatter = 0
road = [
  { at = [0, 0] },
  { at = [300, 0], radius = 90 }, { at = [300, 200], radius = 90 },
  { at = [-300, 200], radius = 90 }, { at = [-300, 0], radius = 90 },
]
"""

# So short and round that its outer wall steers a car to the line.
RING = """
scatter = 0
road = [
  { at = [0, 0] },
  { at = [60, 0], radius = 45 }, { at = [60, 90], radius = 45 },
  { at = [-110, 90], radius = 45 }, { at = [-110, 0], radius = 45 },
]
"""
