"""A documented second address for two of `podrace`'s own names."""

from podrace.library import load_cars as load_cars
from podrace.library import load_track as load_track
