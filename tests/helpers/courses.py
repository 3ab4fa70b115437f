"""The tracks that the promises are tested on."""

from functools import cache

from podrace.track.builtin.tracks import BUILTIN_TRACKS
from podrace.track.library import load_track

from helpers.roads import roads_of
from helpers.shared import GAME_TRACKS, SMALL, shared

TRACKS = [*GAME_TRACKS, SMALL, *BUILTIN_TRACKS]


@cache
def course_and_roads(name, reverse):
    track = load_track(name if name in BUILTIN_TRACKS else shared(name))
    course = track.course(reverse, "hard")
    return course, roads_of(track, course)
